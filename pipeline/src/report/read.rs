//! Gets batches to the diagnosis: loose files straight from the parsers, stores through their queries.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};
use arrow::array::RecordBatch;
use logweir_core::columns::Columns;
use logweir_core::retagged::retagged;
use logweir_core::{BatchSink, Log, PartStats, run, schema};
use logweir_diagnosis::{Accumulator, Partial, Rollup, Scope, Searches};
use logweir_patterns::Tagger;

use super::{Material, Scan, Selection};

/// The columns that a report has no use for, and that the parsers need not build unless the selection reads them.
const UNUSED_COLUMNS: [&str; 5] = ["container", "stream", "logger", "caller", "cluster"];
/// The columns that a report needs only of notable records.
const TEXT_COLUMNS: [&str; 3] = ["message", "fields", "raw"];

impl Material<'_> {
    /// The rollup, and what was found in each loose file.
    pub(super) async fn roll_up(&self, scope: Scope) -> Result<(Rollup, Vec<Vec<PartStats>>)> {
        let shared = Arc::new(Mutex::new(Accumulator::default()));
        let absorb = |is_summed: bool| {
            let (shared, mut scope) = (shared.clone(), scope);
            scope.is_summed = is_summed;
            move |batch: RecordBatch| {
                let partial = Partial::of(&Columns::of(&batch)?, scope);
                lock(&shared).absorb(partial);
                Ok(())
            }
        };
        if scope.is_paste || !self.stale_stores.is_empty() {
            self.scan(Scan::All, absorb(false)).await?;
        } else if let Some(stores) = self.stores {
            // A stored rollup is of all levels.
            let rest = match scope.level {
                None => stores.rollups(scope.census, &mut |partial| lock(&shared).absorb(partial)).await?,
                Some(_) => None,
            };
            if let Some(stores) = rest.as_deref().or(scope.level.map(|_| stores)) {
                stores.scan(Scan::Sums, &mut absorb(false)).await?;
                let templates = lock(&shared).take_deferred();
                stores.scan(Scan::Notable(&templates), &mut absorb(true)).await?;
            }
        }
        let text = if scope.is_paste { Text::OfAll } else { Text::OfNotable };
        let logs = self.files.in_cluster(self.options).logs.clone();
        let parts = self.parse(logs, text, absorb(false)).await?;
        let accumulator = std::mem::take(&mut *lock(&shared));
        Ok((accumulator.finish(), parts))
    }

    /// Finds what `searches` want. For loose files that means reading them again.
    pub(super) async fn search(&self, searches: Searches) -> Result<Searches> {
        let windows = searches.windows();
        if windows.is_empty() {
            return Ok(searches);
        }
        let ids: BTreeSet<_> = windows.iter().map(|window| &window.source_id).collect();
        let files = self.files.in_cluster(self.options);
        let logs = files.logs.iter().filter(|log| log.parts.iter().any(|part| ids.contains(&part.origin.id)));
        let (logs, shared) = (logs.cloned().collect(), Arc::new(Mutex::new(searches)));
        let offer = || {
            let shared = shared.clone();
            move |batch: RecordBatch| Columns::of(&batch).map(|columns| lock(&shared).offer(&columns))
        };
        self.scan(Scan::Within(&windows), offer()).await?;
        self.parse(logs, Text::OfAll, offer()).await?;
        Ok(std::mem::take(&mut *lock(&shared)))
    }

    /// Visits single records of the stores, with today's tags.
    async fn scan(&self, scan: Scan<'_>, visit: impl Fn(RecordBatch) -> Result<()> + Send) -> Result<()> {
        let Some(stores) = self.stores else { return Ok(()) };
        let mut tagger = (!self.stale_stores.is_empty()).then(|| Tagger::new(&self.options.catalogue));
        let mut visit = move |batch: RecordBatch| match &mut tagger {
            Some(tagger) => visit(retagged(&batch, tagger)?),
            None => visit(batch),
        };
        stores.scan(scan, &mut visit).await
    }

    /// Parses `logs` on all threads, each of which calls `visit` with the batches that it makes.
    async fn parse(
        &self,
        logs: Vec<Log>,
        text: Text,
        visit: impl Fn(RecordBatch) -> Result<()> + Send + Sync + 'static,
    ) -> Result<Vec<Vec<PartStats>>> {
        if logs.is_empty() {
            return Ok(Vec::new());
        }
        let (mut options, filter) = (self.files.informed(self.options), self.selection.clone());
        let read = filter.as_ref().map(|filter| filter.columns()).unwrap_or_default();
        options.text_of_notable_only = text == Text::OfNotable && !TEXT_COLUMNS.iter().any(|name| read.contains(*name));
        // The progress bar counts one pass.
        options.progress.take_if(|_| text == Text::OfAll);
        let all = schema::logs();
        let used: Vec<_> = (0..all.fields().len())
            .filter(|at| {
                let name = all.field(*at).name();
                read.contains(name) || !UNUSED_COLUMNS.contains(&name.as_str())
            })
            .collect();
        let columns = all.project(&used)?;
        // A filter is an expression over the plain types.
        let columns = if filter.is_some() { Arc::new(columns) } else { schema::with_dictionaries(&columns) };
        let work =
            move || Ok(run(&logs, &options, columns, || Visitor { filter: filter.as_deref(), visit: &visit })?.parts);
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
    filter: Option<&'a dyn Selection>,
    visit: &'a (dyn Fn(RecordBatch) -> Result<()> + Sync),
}

impl BatchSink for Visitor<'_> {
    fn write(&mut self, batch: RecordBatch) -> Result<()> {
        (self.visit)(match self.filter {
            Some(filter) => filter.rows(batch)?,
            None => batch,
        })
    }
}

/// A thread that panicked fails the whole run, so what it left behind is never reported.
fn lock<S>(shared: &Mutex<S>) -> MutexGuard<'_, S> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
