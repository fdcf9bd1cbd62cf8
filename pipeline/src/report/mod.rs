//! The report on loose files, and on stores if the caller can query them: this crate has no SQL engine.
//!
//! `read` feeds batches to the diagnosis. Loose files are rolled up as they are parsed, and never stored.
//!
//! This module serves logweir's other crates. Programs use `logweir_queries::report`, which is promised to stay.

mod read;

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;
use arrow::array::RecordBatch;
use async_trait::async_trait;
use logweir_diagnosis::{Draft, Observations, Partial, Reading, Report, Scope, Settings, Window};
use logweir_objects::{Object, State};
use logweir_parsers::Level;

use logweir_core::ReadOptions;
pub use logweir_core::columns::WRITER_COLUMNS;
use logweir_sources::{Discovery, SourceSummary};
pub use logweir_store::index::totals::{TOTALS_KEYS, totals_schema};

/// Which records and objects a report is on.
pub trait Selection: Send + Sync {
    /// The rows of a batch of loose files that pass, whatever their level.
    fn rows(&self, batch: RecordBatch) -> Result<RecordBatch>;
    /// The columns that [`Selection::rows`] reads.
    fn columns(&self) -> BTreeSet<String>;
    /// Records below it show only that their writer was alive.
    fn level(&self) -> Option<Level>;
    fn selects(&self, object: &Object) -> bool;
    /// The earliest time, and the first that is too late.
    fn times(&self) -> (Option<i64>, Option<i64>);
}

/// Queries stores. Their records have passed the selection already, whatever their level.
#[async_trait]
pub trait Stores: Send + Sync {
    /// Visits the stored rollups that can stand for their records, and returns the other records, if there are any.
    async fn rollups(&self, census: bool, visit: &mut (dyn FnMut(Partial) + Send)) -> Result<Option<Box<dyn Stores>>>;

    async fn scan(&self, scan: Scan<'_>, visit: &mut (dyn FnMut(RecordBatch) -> Result<()> + Send)) -> Result<()>;
}

/// Which rows of `logs` are wanted.
pub enum Scan<'a> {
    /// One for each writer, kind of record and 10 s, with `last_ts` in place of the text.
    Sums,
    /// Events, and the records at `warn` or worse, with a signature, or with one of these template ids.
    Notable(&'a [String]),
    Within(&'a [Window]),
    All,
}

/// What a report is on.
#[non_exhaustive]
pub struct Material<'a> {
    pub files: &'a Discovery,
    pub options: &'a ReadOptions,
    /// That of the files, unless the stores have some too.
    pub state: Arc<State>,
    pub stores: Option<&'a dyn Stores>,
    /// Those of the stores that were tagged with another catalogue. With any, all records are tagged again.
    pub stale_stores: Vec<String>,
    pub selection: Option<Arc<dyn Selection>>,
}

/// Material that has been rolled up.
pub struct Survey<'a> {
    material: Material<'a>,
    pub observations: Observations,
    /// What became of each loose file.
    pub sources: Vec<SourceSummary>,
    /// The logs that the stores have only a part of, and their files of state that are damaged.
    pub remembered: Vec<SourceSummary>,
}

impl<'a> Material<'a> {
    pub fn new(files: &'a Discovery, options: &'a ReadOptions) -> Self {
        Material {
            files,
            options,
            state: files.state().clone(),
            stores: None,
            stale_stores: Vec::new(),
            selection: None,
        }
    }

    /// With `census`, every template is counted, which a comparison with a baseline needs of both sides.
    pub async fn survey(self, census: bool) -> Result<Survey<'a>> {
        let mut scope = Scope::default();
        (scope.census, scope.level) = (census, self.selection.as_ref().and_then(|selection| selection.level()));
        let (mut rollup, parts) = self.roll_up(scope).await?;
        if rollup.has_few_records() && self.state.of_kind("Pod").is_empty() {
            scope.is_paste = true;
            rollup = self.roll_up(scope).await?.0;
            rollup.is_paste = true;
        }
        let mut observations = Observations::new(rollup, self.state.clone());
        if let Some(selection) = &self.selection {
            observations.narrow(&|object| selection.selects(object), selection.times().1);
        }
        observations.take_endings(self.search(observations.missing_endings()).await?);
        let sources = self.files.in_cluster(self.options).summaries(&parts);
        Ok(Survey { sources, remembered: Vec::new(), material: self, observations })
    }
}

impl Survey<'_> {
    /// With `surroundings`, the records around the evidence are fetched too, for which loose files are read again.
    pub async fn report(
        &self,
        baseline: Option<&Survey<'_>>,
        mut settings: Settings,
        surroundings: bool,
    ) -> Result<Report> {
        (settings.rules, settings.today) = (self.material.options.rules.clone(), jiff::Timestamp::now());
        let baseline = baseline.map(|baseline| &baseline.observations);
        let mut draft = Draft::new(&self.observations, baseline, &self.material.options.catalogue, settings);
        draft.take(self.material.search(draft.missing_records()).await?);
        if surroundings {
            draft.take(self.material.search(draft.surroundings()).await?);
        }
        Ok(draft.finish(&self.reading()))
    }

    fn reading(&self) -> Reading {
        let Material { options, selection, .. } = &self.material;
        let skipped = |it: &SourceSummary| {
            Some((it.source.clone(), it.fault.clone().or_else(|| it.skipped.clone())?, it.fault.is_some()))
        };
        let mut reading = Reading::default();
        reading.skipped = self.sources.iter().chain(&self.remembered).filter_map(skipped).collect();
        reading.copies = self.sources.iter().filter(|source| source.copy_of.is_some()).count() as u64;
        reading.repeated = self.material.files.repeated();
        reading.stale_stores.clone_from(&self.material.stale_stores);
        let names = |lacks: fn(&SourceSummary) -> bool| -> Vec<String> {
            self.sources.iter().filter(|it| lacks(it)).map(|it| it.source.clone()).collect()
        };
        reading.without_times = names(SourceSummary::lacks_times);
        reading.without_messages = names(SourceSummary::lacks_messages);
        reading.is_filtered = selection.is_some();
        reading.was_cut_by_guess = selection.as_ref().is_some_and(|selection| selection.times() != (None, None))
            && self.sources.iter().any(|it| it.records > 0 && it.inferred == it.records);
        reading.given = (!self.sources.is_empty()).then_some((options.year.is_some(), options.zone.is_some()));
        reading
    }
}
