//! Turns plans into the logs that a run reads, and the run's findings into what the store remembers.

use std::sync::Arc;

use anyhow::{Context, Result};
use logweir_core::repeats::is_garbling;
use logweir_core::{Content, Log, Part, PartStats};
use logweir_sources::SourceSummary;

use super::compare::writer_of;
use super::events::Counted;
use super::meter::{Meter, Resumption};
use super::plan::{Plan, Verdict};
use super::retract::{Retracted, Unfinished};
use crate::source::Source;
use crate::{now, rows};

/// A part with its plan, and what came of it.
pub(super) struct Job {
    pub(super) plan: Plan,
    meter: Meter,
    pub(super) stats: PartStats,
}

/// Logs for one run, and for each of their parts in order, the index of its job.
#[derive(Default)]
pub(super) struct Batch {
    pub(super) logs: Vec<Log>,
    pub(super) jobs: Vec<usize>,
}

impl Batch {
    fn add(&mut self, job: usize, part: Part, continues: bool) {
        match self.logs.last_mut().filter(|_| continues && self.jobs.last().is_some_and(|last| last + 1 == job)) {
            Some(log) => log.parts.push(part),
            None => self.logs.push(Log { parts: vec![part] }),
        }
        self.jobs.push(job);
    }
}

/// The texts and the lists of Events that are to be read. `jobs` are those of the parts of `logs`, in order.
pub(super) fn batches(jobs: &[Job], logs: &[Log], counted: &Arc<Counted>) -> (Batch, Batch) {
    let (mut texts, mut lists) = (Batch::default(), Batch::default());
    let places_in_log = logs.iter().flat_map(|log| 0..log.parts.len());
    for (index, (job, place)) in jobs.iter().zip(places_in_log).enumerate() {
        let mut part = job.plan.part.clone();
        match (&job.plan.verdict, part.content.clone()) {
            (Verdict::Known { .. }, _) => {}
            (_, Content::Records(list)) => {
                part.content = Content::Records(counted.news_in(list));
                lists.add(index, part, false);
            }
            (Verdict::New, Content::Text(open)) => {
                part.content = Content::Text(job.meter.watch(open, None));
                texts.add(index, part, place > 0);
            }
            (Verdict::Grown { after, resume_point, .. }, Content::Text(open)) => {
                let resumption = Resumption { after: *after, again: resume_point.again.clone() };
                part.content = Content::Text(job.meter.watch(open, Some(resumption)));
                part.first_line = part.first_line.saturating_add_unsigned(resume_point.lines);
                part.resumes_after = resume_point.time;
                texts.add(index, part, false);
            }
        }
    }
    (texts, lists)
}

impl Job {
    pub(super) fn new(plan: Plan) -> Job {
        let mut stats = PartStats::default();
        if let Verdict::Known { fault, .. } = &plan.verdict {
            stats.fault.clone_from(fault);
        }
        Job { plan, meter: Meter::default(), stats }
    }

    /// Takes what the run found. If that gave up at a line that was too long, the rest must not count as read.
    pub(super) async fn finish(&mut self, stats: PartStats) -> Result<()> {
        let start = match &self.plan.verdict {
            Verdict::Grown { after, resume_point, .. } => after.bytes - resume_point.again.len() as u64,
            _ => 0,
        };
        self.stats = stats;
        if self.is_garbled_copy()
            && let Some(fault) = &mut self.stats.fault
        {
            fault.push_str("; it is a copy of a log in the store, and is left out");
        }
        let (Content::Text(open), Some(_)) = (&self.plan.part.content, &self.stats.fault) else { return Ok(()) };
        let (meter, open, end) = (self.meter.clone(), open.clone(), start + self.stats.bytes);
        let wound = rows::blocking(move || Ok(meter.wind_back(open, end)?)).await;
        wound.with_context(|| format!("cannot read {} again", self.plan.part.origin.name))
    }

    /// Whether it is a damaged text all of whose records were left out for those of another source.
    fn is_garbled_copy(&self) -> bool {
        let PartStats { bytes, records, fault, .. } = &self.stats;
        matches!(self.plan.verdict, Verdict::New)
            && *bytes > 0
            && *records == 0
            && fault.as_deref().is_some_and(is_garbling)
    }

    /// The stored records that the run has parsed again.
    pub(super) fn unfinished(&self) -> Option<Unfinished> {
        let Verdict::Grown { source, resume_point, .. } = &self.plan.verdict else { return None };
        let line = self.plan.part.first_line.saturating_add_unsigned(resume_point.lines);
        let was_read = resume_point.records > 0 && self.meter.reading().is_some();
        was_read.then(|| Unfinished { source: source.clone(), line, records: resume_point.records })
    }

    /// The length of the text that the store now has.
    pub(super) fn bytes(&self) -> u64 {
        match self.plan.verdict {
            Verdict::Known { bytes, .. } => bytes,
            _ => self.meter.reading().map_or(0, |reading| reading.end.bytes),
        }
    }

    /// What the log is to remember of the source from now on, if that has changed.
    pub(super) fn source(&self, retracted: &[Retracted]) -> Option<Source> {
        let Plan { part, verdict, .. } = &self.plan;
        let summary = SourceSummary::read(&part.origin, &self.stats);
        let mut source = match verdict {
            Verdict::Known { update, .. } => return update.as_deref().cloned(),
            Verdict::New if self.is_garbled_copy() => return None,
            Verdict::New => Source {
                summary,
                time: now(),
                head: None,
                marks: Vec::new(),
                journal: self.plan.journal.clone(),
                cluster: None,
            },
            Verdict::Grown { source, .. } => {
                let mut source = Source { time: now(), ..Source::clone(source) };
                source.learn_writer(writer_of(&part.origin));
                retracted.iter().for_each(|record| subtract(&mut source.summary, record));
                add(&mut source.summary, summary);
                source
            }
        };
        if let Content::Records(_) = part.content {
            return (self.stats.records > 0).then_some(source);
        }
        let reading = self.meter.reading()?;
        source.summary.bytes = reading.end.bytes;
        source.head.get_or_insert(reading.head);
        source.marks.retain(|mark| mark.bytes < reading.end.bytes);
        source.add_mark(reading.end);
        Some(source)
    }
}

fn add(total: &mut SourceSummary, more: SourceSummary) {
    (total.source, total.component, total.fault) = (more.source, more.component, more.fault);
    total.records += more.records;
    total.unparsed += more.unparsed;
    total.inferred += more.inferred;
    total.first_ts = total.first_ts.into_iter().chain(more.first_ts).min();
    total.last_ts = total.last_ts.max(more.last_ts);
    for (format, records) in more.formats {
        *total.formats.entry(format).or_default() += records;
    }
    total.formats.retain(|_, records| *records > 0);
}

fn subtract(total: &mut SourceSummary, record: &Retracted) {
    total.records = total.records.saturating_sub(1);
    if total.records == 0 {
        (total.first_ts, total.last_ts) = (None, None);
    }
    total.inferred = total.inferred.saturating_sub(record.was_inferred.into());
    // Plain text has a time of its own only if it had an envelope.
    total.unparsed = total.unparsed.saturating_sub((record.format == "text" && record.was_inferred).into());
    if let Some(records) = total.formats.get_mut(&record.format) {
        *records = records.saturating_sub(1);
    }
}
