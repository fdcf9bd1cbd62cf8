//! Gets batches to the rollup: loose files straight from the parsers, stores through SQL.

mod exhibits;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};
use datafusion::arrow::array::RecordBatch;
use datafusion::prelude::{Expr, col, lit};
use foldhash::HashMap;

use logweir_pipeline::{BatchSink, Log, PartStats, run, schema};

pub(super) use self::exhibits::Exhibit;
use super::rollup::columns::{Bodies, KindColumns, integers};
use super::rollup::names::Names;
use super::rollup::{Accumulator, Budget, Kind, KindKey, Partial, Rollup};
use crate::{Filter, Inputs, Session};

/// The columns that a report has no use for, and that the parsers therefore need not build.
const UNUSED_COLUMNS: [&str; 4] = ["container", "stream", "logger", "caller"];

#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    /// Answers for the stores.
    pub(super) session: Option<&'a Session>,
    /// Its loose files are read; its stores are the session's.
    pub(super) files: Option<&'a Inputs>,
}

impl Reader<'_> {
    /// The rollup, and what was found in each loose file.
    pub(super) async fn rollup(self, census: bool) -> Result<(Rollup, Vec<Vec<PartStats>>)> {
        let shared = Arc::new(Mutex::new(Accumulator::new(Budget::default())));
        let absorb = move |shared: &Mutex<Accumulator>, batch: &RecordBatch| {
            let partial = Partial::of(batch, census)?;
            lock(shared).absorb(partial);
            Ok(())
        };
        self.query(include_str!("../sql/rollup.sql"), None, |batch| absorb(&shared, batch)).await?;
        let logs = self.files.map(|inputs| inputs.discovery.logs.clone()).unwrap_or_default();
        let parts = self.parse(logs, Text::OfNotable, &shared, absorb).await?;
        let accumulator = std::mem::replace(&mut *lock(&shared), Accumulator::new(Budget::default()));
        Ok((accumulator.finish(), parts))
    }

    /// The names in the stores' records of these kinds. Those in loose files were counted on the way.
    pub(super) async fn stored_names(self, kinds: Vec<&Kind>) -> Result<HashMap<KindKey, Names>> {
        let notable = kinds.into_iter().filter(|kind| kind.is_notable() && self.session.is_some());
        let mut names: HashMap<_, _> = notable.map(|kind| (kind.key.clone(), Names::default())).collect();
        if names.is_empty() {
            return Ok(names);
        }
        let ids = names.keys().map(|key| lit(format!("{:016x}", key.template_id))).collect();
        let share = (Budget::default().names / names.len()).max(16);
        let count = |batch: &RecordBatch| {
            let (kinds, bodies, repeats) = (KindColumns::of(batch)?, Bodies::of(batch)?, integers(batch, "repeats")?);
            for row in 0..batch.num_rows() {
                let Some(names) = names.get_mut(&kinds.key(row)) else { continue };
                names.count(&bodies, row, repeats.value(row).max(1).unsigned_abs());
                if names.len() > share * 2 {
                    names.keep_most_frequent(share);
                }
            }
            Ok(())
        };
        self.query(include_str!("../sql/mentions.sql"), Some(col("template_id").in_list(ids, false)), count).await?;
        Ok(names)
    }

    /// Streams the rows of `sql` over the stores, if there are any.
    async fn query(
        self,
        sql: &str,
        condition: Option<Expr>,
        mut visit: impl FnMut(&RecordBatch) -> Result<()>,
    ) -> Result<()> {
        let Some(session) = self.session else { return Ok(()) };
        let mut rows = session.sql(sql).await?;
        if let Some(condition) = condition {
            rows = rows.filter(condition)?;
        }
        let mut batches = session.run_plan(rows.into_unoptimized_plan(), sql.into()).await?;
        while let Some(batch) = batches.next().await? {
            visit(&batch)?;
        }
        Ok(())
    }

    /// Parses `logs` on all threads, each of which calls `visit` with the batches that it makes.
    async fn parse<S: Send + 'static>(
        self,
        logs: Vec<Log>,
        text: Text,
        shared: &Arc<Mutex<S>>,
        visit: impl Fn(&Mutex<S>, &RecordBatch) -> Result<()> + Send + Sync + 'static,
    ) -> Result<Vec<Vec<PartStats>>> {
        let Some(inputs) = self.files.filter(|_| !logs.is_empty()) else { return Ok(Vec::new()) };
        let (mut options, filter, shared) = (inputs.options.clone(), inputs.filter.clone(), shared.clone());
        options.text_of_notable_only = text == Text::OfNotable;
        // The progress bar counts one pass.
        options.progress.take_if(|_| text == Text::OfAll);
        let all = schema::logs();
        let used: Vec<_> =
            (0..all.fields().len()).filter(|at| !UNUSED_COLUMNS.contains(&all.field(*at).name().as_str())).collect();
        let columns = all.project(&used)?;
        // A filter is an expression over the plain types.
        let columns = if filter.expr().is_some() { Arc::new(columns) } else { schema::with_dictionaries(&columns) };
        let work = move || {
            let visit = |batch: &RecordBatch| visit(&shared, batch);
            Ok(run(&logs, &options, columns, || Visitor { filter: &filter, visit: &visit })?.parts)
        };
        tokio::task::spawn_blocking(work).await.context("reading the logs failed")?
    }
}

/// Which records must come with their text.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Text {
    OfNotable,
    OfAll,
}

struct Visitor<'a> {
    filter: &'a Filter,
    visit: &'a (dyn Fn(&RecordBatch) -> Result<()> + Sync),
}

impl BatchSink for Visitor<'_> {
    fn write(&mut self, batch: RecordBatch) -> Result<()> {
        (self.visit)(&self.filter.apply(batch)?)
    }
}

/// A thread that panicked fails the whole run, so what it left behind is never reported.
fn lock<S>(shared: &Mutex<S>) -> MutexGuard<'_, S> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
