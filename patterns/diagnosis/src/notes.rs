//! What the reader must know to trust a report. Each thing is said once.

use std::collections::BTreeMap;

use foldhash::HashSet;

use crate::diagnose::logs::Logs;
use crate::model::Skipped;
use crate::phrases::{count, duration};
use crate::quote::EvidenceRecord;
use crate::rollup::{WriterId, cell};
use crate::time::{BUCKET, SECOND};

/// How the logs were read.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Reading {
    /// The files that were left out or cut short: the name, the reason, and whether that is a fault.
    pub skipped: Vec<(String, String, bool)>,
    /// How many files only repeated another.
    pub copies: u64,
    /// How many further records were left out because another input has them.
    pub repeated: u64,
    /// The stores that were tagged with another catalogue.
    pub stale_stores: Vec<String>,
    /// The files whose records came out without a time.
    pub without_times: Vec<String>,
    /// The files most of whose records came out without a message.
    pub without_messages: Vec<String>,
    pub is_filtered: bool,
    /// A filter on time was applied to a log whose times are all guessed.
    pub was_cut_by_guess: bool,
    /// Whether the user gave the year, and the zone. `None` if only stores were read.
    pub given: Option<(bool, bool)>,
}

impl Reading {
    pub(crate) fn skipped(&self, scrub: impl Fn(&str) -> String) -> Vec<Skipped> {
        let skipped = |(source, reason, fault): &(String, String, bool)| Skipped {
            source: scrub(source),
            reason: scrub(reason),
            fault: *fault,
        };
        self.skipped.iter().map(skipped).collect()
    }
}

fn lacking(sources: &[String], what: &str) -> Option<String> {
    let (first, others) = sources.split_first()?;
    let names = match others.len() as u64 {
        0 => first.clone(),
        more => format!("{first} and {}", count(more, "other log")),
    };
    Some(format!("The records of {names} came out without {what}."))
}

pub(crate) struct Circumstances<'a> {
    pub(crate) logs: &'a Logs<'a>,
    /// The evidence of the findings.
    pub(crate) evidence_records: &'a [Option<EvidenceRecord<'a>>],
    pub(crate) has_state: bool,
    pub(crate) reading: &'a Reading,
}

impl Circumstances<'_> {
    pub(crate) fn notes(&self) -> Vec<String> {
        let rollup = self.logs.rollup;
        let stale = self.reading.stale_stores.iter().map(|store| {
            format!(
                "The store {store} was tagged with another catalogue of signatures, so its records were tagged again for \
                 this report. `logweir store retag {store}` makes reports quicker, and gives SQL today's tags."
            )
        });
        let short = (self.logs.is_short() && self.selected() > 0 && !self.has_state)
            .then(|| "These logs are too short to tell what lasts, so every error is a finding.".to_owned());
        let coarse = (rollup.width > BUCKET).then(|| {
            format!(
                "To bound memory, records were counted in steps of {}. Counts are exact, but peaks and the edges of \
                 floods are estimates; --since and --until give a closer look.",
                duration(rollup.width / SECOND)
            )
        });
        let lossy = rollup.is_lossy.then(|| {
            "There are too many different messages to keep apart, so the rarest were counted together. A finding \
             without a signature may lack its first few records."
                .to_owned()
        });
        let emptied = (self.selected() == 0 && !self.has_state && self.reading.is_filtered)
            .then(|| "The filters left no records. `logweir sources` shows what the logs hold.".to_owned());
        let not_understood = self.not_understood().filter(|_| self.evidence_records.is_empty());
        let timeless = self.timeless();
        let is_told = not_understood.is_some() || timeless.is_some();
        let notes = [
            emptied,
            not_understood,
            lacking(&self.reading.without_messages, "a message, so trouble there may be missed"),
            lacking(&self.reading.without_times, "a time, and have their file's date").filter(|_| !is_told),
            self.guessed_times(),
            timeless,
            short,
            self.copies(),
            coarse,
            lossy,
        ];
        stale.chain(notes.into_iter().flatten()).collect()
    }

    /// The records that passed the filters.
    pub(crate) fn selected(&self) -> u64 {
        self.logs.rollup.activity.iter().fold(0, |sum, activity| sum.saturating_add(activity.selected))
    }

    /// Whether enough was read and understood for the lack of a finding to mean that nothing is wrong.
    pub(crate) fn is_conclusive(&self) -> bool {
        let rollup = self.logs.rollup;
        let unknown = rollup.activity.iter().fold(0_u64, |sum, activity| sum.saturating_add(activity.not_understood));
        // Someone picked a paste's lines for a reason, and in a short log a warning may be all that there is to see.
        let has_warnings =
            self.logs.is_short() && (self.logs.is_paste() || rollup.kinds.iter().any(|kind| kind.is_trouble));
        let do_logs_tell = self.logs.records > 0 && self.not_understood().is_none() && !has_warnings;
        let is_whole = self.reading.skipped.iter().all(|(.., is_fault)| !is_fault);
        is_whole && (do_logs_tell || self.has_state && unknown <= self.logs.records / 2)
    }

    /// "Nothing is wrong" says little of a log that could be judged only by its words.
    fn not_understood(&self) -> Option<String> {
        let rollup = self.logs.rollup;
        let mut sources: BTreeMap<&str, (u64, u64)> = BTreeMap::new();
        for (writer, activity) in rollup.writers.iter().zip(&rollup.activity) {
            let (unknown, all) = sources.entry(&writer.source).or_default();
            *unknown = unknown.saturating_add(activity.not_understood);
            *all = all.saturating_add(cell::total(&activity.cells));
        }
        let mut names = sources.into_iter().filter(|(_, (unknown, all))| *unknown > all / 2).map(|(name, _)| name);
        let first = names.next()?;
        let (subject, whose) = match names.count() as u64 {
            0 => (format!("{first} was"), "its"),
            more => (format!("{first} and {} were", count(more, "other log")), "their"),
        };
        Some(format!(
            "{subject} not understood: most of {whose} records are in no known format and have no time or level, so \
             trouble there may be missed. `logweir sources` shows how much of each log was parsed."
        ))
    }

    /// A guess matters when it dates a finding, or decides which records --since and --until let through.
    fn guessed_times(&self) -> Option<String> {
        let rollup = self.logs.rollup;
        let writers = || rollup.writers.iter().zip(&rollup.activity);
        // A source that states one time in full lends its year and zone to the others.
        let certain: HashSet<_> =
            writers().filter(|(_, it)| it.has_certain_time).map(|(it, _)| &it.source_id).collect();
        let is_guessed =
            |writer: WriterId| self.logs.is_timed(writer) && !certain.contains(&rollup.writers[writer].source_id);
        let dates_a_finding = self
            .evidence_records
            .iter()
            .flatten()
            .any(|it| is_guessed(it.writer) && !rollup.activity[it.writer].is_of_events);
        if !dates_a_finding && !self.reading.was_cut_by_guess {
            return None;
        }
        let advice = match self.reading.given {
            Some((true, true)) => return None,
            Some((true, false)) => "state no zone, and were read as UTC. If that is wrong, pass --timezone",
            Some((false, true)) => {
                "state no year, which was taken from the logs beside them or the file's date. If that is wrong, pass --year"
            }
            Some((false, false)) => {
                "lack a year or a zone, and were read as UTC with the year of the logs beside them or of the file's date. If that is wrong, \
                 pass --year or --timezone"
            }
            None => {
                "lacked a year or a zone, which ingest guessed. If they are wrong, ingest with --year or --timezone"
            }
        };
        Some(format!("Some of these times {advice}."))
    }

    fn timeless(&self) -> Option<String> {
        let any = self
            .evidence_records
            .iter()
            .flatten()
            .any(|it| it.evidence_slice.is_some() && !self.logs.is_timed(it.writer));
        any.then(|| {
            "Some logs state no times, so their findings have no onset or rate; `kubectl logs --timestamps` adds them."
                .to_owned()
        })
    }

    fn copies(&self) -> Option<String> {
        let files = self.reading.copies;
        let parts: Vec<_> = [
            (files > 0).then(|| format!("{} that only repeated another", count(files, "file"))),
            (self.reading.repeated > 0)
                .then(|| format!("{} found in more than one log", count(self.reading.repeated, "record"))),
        ]
        .into_iter()
        .flatten()
        .collect();
        (!parts.is_empty()).then(|| format!("Counted once: {}.", parts.join("; ")))
    }
}
