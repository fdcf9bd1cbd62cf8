//! What is wrong in stores and loose files, since when, how often, and what to check.
//!
//! The rules are in `logweir-diagnosis` and the formats in `logweir-render`. This module adds what needs SQL.

mod part;
mod stores;

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use datafusion::arrow::array::RecordBatch;
pub use logweir_diagnosis::{
    Change, ChangeKind, Chart, ClusterPart, ClusterSummary, Comparison, Difference, Evidence, Finding, Flood, Mention,
    Mute, Named, Noun, ObjectRef, Reason, Report, Severity, Skipped, Summary,
};
use logweir_diagnosis::{Settings, combine};
use logweir_objects::Object;
use logweir_parsers::Level;
use logweir_parsers::nanos::Time;
use logweir_pipeline::ReadOptions;
use logweir_pipeline::report::Selection;
use logweir_pipeline::source::{Discovery, SourceSummary};
pub use logweir_render::{Format, render};

pub(crate) use self::part::Inventory;
use self::part::Whole;
use crate::{Filter, Inputs, Session};

/// What a report should hold.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// List everything that needs no action, not only the first few.
    pub all: bool,
    /// Leave tokens, passwords and keys as they are.
    pub keep_secrets: bool,
    /// Fetch the records around each piece of evidence, which the HTML page shows. Loose files are read again for it.
    pub surroundings: bool,
    /// The logs of a good day.
    pub baseline: Option<Inputs>,
    /// In place of `baseline`, an earlier time of the same inputs: its start, and the first time that is too late.
    pub earlier: Option<(Time, Time)>,
}

/// A report, and what became of each loose file that was read for it, the baseline's included.
#[non_exhaustive]
pub struct Analysis {
    pub report: Report,
    pub loose_sources: Vec<SourceSummary>,
}

/// Reports on `inputs`, each cluster by itself. Loose files are rolled up as they are parsed, and never stored.
pub async fn analyse(inputs: &Inputs, options: &Options) -> Result<Analysis> {
    diagnose(Whole::open(inputs).await?, options, None).await
}

/// The report on a session's `logs`, with the text of the logs unmasked, as it is in that table.
pub async fn analyse_session(session: &Session) -> Result<Report> {
    let (files, mut reading) = (Discovery::default(), ReadOptions::new(session.catalogue().clone()));
    reading.rules = session.rules().clone();
    let whole = Whole::of_session(session, &files, &reading, session.filter().clone()).await?;
    let options = Options { keep_secrets: !session.is_masked(), ..Options::default() };
    Ok(diagnose(whole, &options, None).await?.report)
}

/// The report on the records of `session` that meet `filter`, and the objects of each cluster.
pub(crate) async fn with_objects(
    session: &Session,
    filter: &Filter,
    reading: &ReadOptions,
    options: &Options,
) -> Result<(Report, Vec<Inventory>)> {
    let (files, mut inventories) = (Discovery::default(), Vec::new());
    let whole = Whole::of_session(session, &files, reading, filter.clone()).await?;
    Ok((diagnose(whole, options, Some(&mut inventories)).await?.report, inventories))
}

async fn diagnose(
    mut today: Whole<'_>,
    options: &Options,
    mut inventories: Option<&mut Vec<Inventory>>,
) -> Result<Analysis> {
    let mut baseline = match (options.earlier, &options.baseline) {
        (Some(period), _) => Some(today.earlier(period).await?),
        (None, Some(inputs)) => Some(Whole::open(inputs).await?.in_any_cluster()),
        (None, None) => None,
    };
    let mut settings = Settings::default();
    (settings.all, settings.keep_secrets) = (options.all, options.keep_secrets);
    let names = today.selected();
    let mut reports = Vec::new();
    for name in &names {
        let part = today.part(name)?;
        let survey = part.survey(baseline.is_some()).await?;
        today.note_reading(&part, &survey);
        let usual_part;
        let usual = match &mut baseline {
            Some(baseline) => {
                usual_part = baseline.part(&baseline.counterpart(name, names.len() == 1))?;
                let usual = usual_part.survey(true).await?;
                baseline.note_reading(&usual_part, &usual);
                Some(usual)
            }
            None => None,
        };
        settings.cluster.clone_from(name);
        reports.push(survey.report(usual.as_ref(), settings.clone(), options.surroundings).await?);
        if let Some(inventories) = &mut inventories {
            inventories.push(part.inventory(name, &survey));
        }
    }
    let report = combine(reports, settings.all).context("there is nothing to report on")?;
    let mut loose_sources = today.into_sources();
    loose_sources.extend(baseline.filter(|_| options.earlier.is_none()).into_iter().flat_map(Whole::into_sources));
    Ok(Analysis { report, loose_sources })
}

/// That of each cluster which has state and is asked for. Events have a say in an object's health, so the logs are read.
pub(crate) async fn inventories(session: &Session) -> Result<Vec<Inventory>> {
    let (files, options) = (Discovery::default(), ReadOptions::new(session.catalogue().clone()));
    let whole = Whole::of_session(session, &files, &options, session.filter().at_any_level()).await?;
    let mut all = Vec::new();
    for cluster in whole.selected() {
        let part = whole.part(&cluster)?;
        if !part.state.is_empty() {
            all.push(part.inventory(&cluster, &part.survey(false).await?));
        }
    }
    Ok(all)
}

impl Selection for Filter {
    fn rows(&self, batch: RecordBatch) -> Result<RecordBatch> {
        self.at_any_level().apply(batch)
    }

    fn columns(&self) -> BTreeSet<String> {
        let Some(expr) = self.at_any_level().expr() else { return BTreeSet::new() };
        expr.column_refs().into_iter().map(|column| column.name.clone()).collect()
    }

    fn level(&self) -> Option<Level> {
        self.level
    }

    fn selects(&self, object: &Object) -> bool {
        Filter::selects(self, object)
    }

    fn times(&self) -> (Option<i64>, Option<i64>) {
        (self.since, self.until)
    }
}
