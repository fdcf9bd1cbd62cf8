//! What is wrong in a set of logs, since when, how often, and what to check.
//!
//! `read` feeds batches to the `rollup`, which holds counts over time in bounded memory. `diagnose` judges and ranks
//! them, `describe` joins each case with its evidence to make a [`Report`], and [`render`] writes that out.

mod describe;
mod diagnose;
mod model;
mod notes;
mod read;
mod render;
mod reproduce;
mod rollup;
#[cfg(test)]
mod tests;
mod time;
mod wording;

use anyhow::Result;
use logweir_patterns::Catalogue;
use logweir_pipeline::source::SourceSummary;

use self::describe::{Describer, Scrubber};
use self::diagnose::logs::Logs;
use self::diagnose::{Diagnosis, baseline};
pub use self::model::*;
use self::notes::Circumstances;
use self::read::{Exhibit, Reader};
pub use self::render::{Format, render};
use self::rollup::Rollup;
use self::rollup::names::Names;
use crate::{Inputs, Session};

/// The `version` of the JSON. New keys do not change it.
const VERSION: u32 = 1;

/// How many entries the page shows in full, which keeps it small however sick the cluster is.
const PAGE_ENTRIES: usize = 100;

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
}

/// A report, and what became of each loose file that was read for it, the baseline's included.
#[non_exhaustive]
pub struct Analysis {
    pub report: Report,
    pub loose_sources: Vec<SourceSummary>,
}

/// Reports on `inputs`. Loose files are rolled up as they are parsed, and never stored.
pub async fn analyse(inputs: &Inputs, options: &Options) -> Result<Analysis> {
    let survey = Survey::of(inputs, options.baseline.is_some()).await?;
    let baseline = match &options.baseline {
        Some(inputs) => Some(Survey::of(inputs, true).await?),
        None => None,
    };
    let report = survey.report(&inputs.options.catalogue, baseline.as_ref().map(|it| &it.rollup), options).await?;
    let mut loose_sources = survey.loose_sources;
    loose_sources.extend(baseline.into_iter().flat_map(|baseline| baseline.loose_sources));
    Ok(Analysis { report, loose_sources })
}

/// The report on a session's `logs`, with the text of the logs unmasked, as it is in that table.
pub async fn analyse_session(session: &Session) -> Result<Report> {
    let (rollup, _) = Reader { session: Some(session), files: None }.rollup(false).await?;
    let survey =
        Survey { session: Some(session.clone()), files: None, rollup, loose_sources: session.loose_sources().to_vec() };
    survey.report(session.catalogue(), None, &Options { keep_secrets: true, ..Options::default() }).await
}

/// Inputs that have been rolled up.
struct Survey<'a> {
    session: Option<Session>,
    files: Option<&'a Inputs>,
    rollup: Rollup,
    loose_sources: Vec<SourceSummary>,
}

impl<'a> Survey<'a> {
    async fn of(inputs: &'a Inputs, census: bool) -> Result<Survey<'a>> {
        let session = if inputs.stores.is_empty() { None } else { Some(Session::of_stores(inputs).await?) };
        let (rollup, parts) = Reader { session: session.as_ref(), files: Some(inputs) }.rollup(census).await?;
        Ok(Survey { session, files: Some(inputs), rollup, loose_sources: inputs.discovery.summaries(&parts) })
    }

    async fn report(&self, catalogue: &Catalogue, baseline: Option<&Rollup>, options: &Options) -> Result<Report> {
        let (logs, baseline) = (Logs::of(&self.rollup), baseline.map(Logs::of));
        let scrubber = Scrubber { redacts: !options.keep_secrets };
        let Diagnosis { findings, other, other_omitted } =
            diagnose::diagnose(&logs, baseline.as_ref(), catalogue, options.all);
        let cases: Vec<_> = findings.iter().chain(&other).collect();

        let reader = Reader { session: self.session.as_ref(), files: self.files };
        let mut exhibits: Vec<_> =
            cases.iter().map(|case| Exhibit::of(describe::witness(case), &self.rollup)).collect();
        reader.complete(&mut exhibits, &self.rollup).await?;
        if options.surroundings {
            reader.surround(&mut exhibits[..cases.len().min(PAGE_ENTRIES)], &self.rollup).await?;
        }
        let kinds: Vec<_> = cases.iter().flat_map(|case| case.group.kinds.clone()).collect();
        let stored_names = reader.stored_names(kinds).await?;
        let summary = self.summary(&logs, &exhibits[..findings.len()], scrubber).await?;

        let describer = Describer::new(&logs, catalogue, scrubber);
        let mut entries: Vec<Finding> = Vec::new();
        for (case, exhibit) in cases.iter().zip(&exhibits) {
            let mut names = Names::default();
            for kind in &case.group.kinds {
                names.include(&kind.names);
                stored_names.get(&kind.key).inspect(|stored| names.include(stored));
            }
            let symptom_of = case.symptom_of.and_then(|cause| entries.get(cause)).map(|cause| cause.id.clone());
            entries.push(Finding { symptom_of, ..describer.finding(case, exhibit, &names) });
        }
        let other = entries.split_off(findings.len());
        let baseline = baseline.map(|baseline| baseline::compare(&logs, &baseline, options.all, scrubber));
        Ok(Report { version: VERSION, summary, findings: entries, other, other_omitted, baseline })
    }

    async fn summary(&self, logs: &Logs<'_>, exhibits: &[Exhibit<'_>], scrubber: Scrubber) -> Result<Summary> {
        let stale_stores = match &self.session {
            Some(session) => session.stale_stores().await?,
            None => Vec::new(),
        };
        let loose_sources = &self.loose_sources;
        let notes =
            Circumstances { logs, exhibits, loose_sources, stale_stores: &stale_stores, inputs: self.files }.notes();
        let skipped = |source: &SourceSummary| {
            let reason = scrubber.whole(source.fault.as_ref().or(source.skipped.as_ref())?);
            Some(Skipped { source: scrubber.whole(&source.source), reason, fault: source.fault.is_some() })
        };
        let sources: foldhash::HashSet<_> = self.rollup.writers.iter().map(|writer| &writer.source_id).collect();
        Ok(Summary {
            records: logs.records,
            sources: sources.len(),
            first_ts: logs.span.map(|span| time::timestamp(span.first)),
            last_ts: logs.span.map(|span| time::timestamp(span.last)),
            repeated: self.rollup.repeated,
            skipped: loose_sources.iter().filter_map(skipped).collect(),
            notes: notes.iter().map(|note| scrubber.whole(note)).collect(),
        })
    }
}
