//! Finds the records that a report quotes.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::diagnose::group::SeriesSlice;
use crate::rollup::{Identity, KindKey, RARE_TEMPLATES, Rollup, Rows, Sample, WriterId};
use crate::time::{MINUTE, Span};

/// How many records are shown on each side of the evidence, and how far from it they may be.
const NEIGHBOURS: usize = 3;
const NEAR_LINES: i64 = 60;
const NEAR_TIME: i64 = MINUTE;

/// How many of a log's last records are looked at for a crash's reason.
pub(crate) const ENDING: usize = 25;

/// The record that is one finding's evidence.
pub(crate) struct EvidenceRecord<'r> {
    pub(crate) writer: WriterId,
    /// Where the record is the first, if it may still have to be found.
    pub(crate) evidence_slice: Option<SeriesSlice<'r>>,
    /// `None` in the end only if the logs changed while they were read.
    pub(crate) record: Option<Sample>,
    pub(crate) before: Vec<Sample>,
    pub(crate) after: Vec<Sample>,
}

impl<'r> EvidenceRecord<'r> {
    pub(crate) fn of_record(writer: WriterId, record: &Sample) -> EvidenceRecord<'r> {
        EvidenceRecord {
            writer,
            evidence_slice: None,
            record: Some(record.clone()),
            before: Vec::new(),
            after: Vec::new(),
        }
    }

    /// With the record, if the rollup kept it.
    pub(crate) fn of(evidence_slice: SeriesSlice<'r>, rollup: &Rollup) -> EvidenceRecord<'r> {
        let writer = evidence_slice.series.writer;
        let place = Place::of(writer, rollup);
        let same_source = evidence_slice.kind.series.iter().filter(|series| {
            let writer = &rollup.writers[series.writer];
            writer.source == place.0 && writer.source_id == place.1 && series.topic == evidence_slice.series.topic
        });
        let samples =
            same_source.flat_map(|series| &series.samples).filter(|sample| sample.ts == evidence_slice.first());
        // No record stands at the times over which an Event's count was spread.
        let record = samples
            .min_by_key(|sample| sample.seq)
            .or(evidence_slice.series.sample().filter(|_| evidence_slice.series.step > 0));
        EvidenceRecord {
            writer,
            evidence_slice: Some(evidence_slice),
            record: record.cloned(),
            before: Vec::new(),
            after: Vec::new(),
        }
    }
}

impl EvidenceRecord<'_> {
    /// For a caller that cannot read the logs again: takes a record of the same series in place of a missing one.
    pub(crate) fn settle_for_nearest(&mut self) {
        let Some(evidence_slice) = self.evidence_slice.filter(|_| self.record.is_none()) else { return };
        self.record =
            evidence_slice.series.samples.iter().min_by_key(|it| it.ts.abs_diff(evidence_slice.first())).cloned();
    }
}

/// A source's name and id.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Place(String, String);

impl Place {
    fn of(writer: WriterId, rollup: &Rollup) -> Place {
        let writer = &rollup.writers[writer];
        Place(writer.source.clone(), writer.source_id.clone())
    }
}

/// What is sought for one evidence record, and the best that was found so far.
struct Search {
    /// The number of the evidence record, or for an ending that of the writer.
    owner: usize,
    target: Target,
    found: Vec<Sample>,
}

enum Target {
    /// The first record of this kind at this time.
    Record(KindKey, i64),
    /// The records around this one.
    Around { seq: i64, line: Option<i64>, ts: i64 },
    /// The last records of this writer, which lie in this time.
    Ending(Identity, Span),
}

/// Records that a report wants and the rollup did not keep. Offer it the rows of its [`windows`](Self::windows).
#[derive(Default)]
pub struct Searches(HashMap<Place, Vec<Search>>);

/// A part of a source, with both ends included.
pub struct Window {
    pub source_id: String,
    /// The ends are lines, as opposed to times.
    pub is_of_lines: bool,
    pub first: i64,
    pub last: i64,
}

impl Searches {
    /// For the ends of the logs of these writers.
    pub(crate) fn for_endings(writers: Vec<WriterId>, rollup: &Rollup) -> Searches {
        let ending = |writer: WriterId| {
            let end = rollup.activity[writer].cells.last()?.last;
            let span = Span { first: end, last: end }.widened(NEAR_TIME, 0);
            Some((writer.0, writer, Target::Ending(rollup.writers[writer].identity.clone(), span)))
        };
        Searches::new(writers.into_iter().filter_map(ending), rollup)
    }

    /// For the evidence records that lack their record.
    pub(crate) fn for_records(evidence_records: &[Option<EvidenceRecord<'_>>], rollup: &Rollup) -> Searches {
        let record = |(at, evidence_record): (usize, &Option<EvidenceRecord<'_>>)| {
            let evidence_slice = evidence_record.as_ref().filter(|it| it.record.is_none())?.evidence_slice?;
            Some((
                at,
                evidence_slice.series.writer,
                Target::Record(evidence_slice.kind.key.clone(), evidence_slice.first()),
            ))
        };
        Searches::new(evidence_records.iter().enumerate().filter_map(record), rollup)
    }

    /// For the records around each evidence record. The Events beside one in a list have nothing to do with it.
    pub(crate) fn for_surroundings(evidence_records: &[Option<EvidenceRecord<'_>>], rollup: &Rollup) -> Searches {
        let around = |(at, evidence_record): (usize, &Option<EvidenceRecord<'_>>)| {
            let evidence_record = evidence_record.as_ref().filter(|it| !rollup.activity[it.writer].is_of_events)?;
            let &Sample { seq, line, ts, .. } = evidence_record.record.as_ref()?;
            Some((at, evidence_record.writer, Target::Around { seq, line, ts }))
        };
        Searches::new(evidence_records.iter().enumerate().filter_map(around), rollup)
    }

    /// Each is an owner, a writer and a target.
    fn new(wanted: impl Iterator<Item = (usize, WriterId, Target)>, rollup: &Rollup) -> Searches {
        let mut searches = Searches::default();
        for (owner, writer, target) in wanted {
            searches.0.entry(Place::of(writer, rollup)).or_default().push(Search { owner, target, found: Vec::new() });
        }
        searches
    }

    /// Where the records are. Other rows do no harm.
    pub fn windows(&self) -> Vec<Window> {
        let searches = self.0.iter().flat_map(|(place, searches)| searches.iter().map(move |it| (place, it)));
        let windows = searches.map(|(place, search)| {
            let (is_of_lines, Span { first, last }) = match search.target {
                Target::Record(_, ts) => (false, Span { first: ts, last: ts }),
                Target::Around { line, ts, .. } => (line.is_some(), near(line, ts)),
                Target::Ending(_, span) => (false, span),
            };
            Window { source_id: place.1.clone(), is_of_lines, first, last }
        });
        windows.collect()
    }

    pub fn offer(&mut self, rows: &impl Rows) {
        let all: Vec<_> = (0..rows.count()).collect();
        let source = |row: &usize| {
            let [name, id, ..] = rows.writer(*row);
            (name.unwrap_or_default(), id.unwrap_or_default())
        };
        for run in all.chunk_by(|a, b| source(a) == source(b)) {
            let (name, id) = source(&run[0]);
            for search in self.0.get_mut(&Place(name.to_owned(), id.to_owned())).into_iter().flatten() {
                run.iter().for_each(|row| search.offer(rows, *row));
            }
        }
    }

    pub(crate) fn into_endings(self) -> BTreeMap<WriterId, Vec<Sample>> {
        self.0.into_values().flatten().map(|search| (WriterId(search.owner), search.found)).collect()
    }

    pub(crate) fn hand_over(self, evidence_records: &mut [Option<EvidenceRecord<'_>>]) {
        for Search { owner, target, found } in self.0.into_values().flatten() {
            let Some(Some(evidence_record)) = evidence_records.get_mut(owner) else { continue };
            match target {
                Target::Ending(..) => {}
                Target::Record(..) => evidence_record.record = found.into_iter().next(),
                Target::Around { seq, .. } => {
                    (evidence_record.before, evidence_record.after) =
                        found.into_iter().partition(|record| record.seq < seq);
                }
            }
        }
    }
}

/// The lines, or for want of lines the times, in which the neighbours of a record are sought.
fn near(line: Option<i64>, ts: i64) -> Span {
    let (middle, reach) = line.map_or((ts, NEAR_TIME), |line| (line, NEAR_LINES));
    Span { first: middle, last: middle }.widened(reach, reach)
}

impl Search {
    fn offer(&mut self, rows: &impl Rows, row: usize) {
        let Some(text) = rows.text(row) else { return };
        match self.target {
            Target::Record(ref key, ts) if rows.row(row).ts == ts => {
                let mut own = KindKey::of(rows, row);
                if key.template_id == RARE_TEMPLATES {
                    own.template_id = RARE_TEMPLATES;
                }
                if own == *key && self.found.first().is_none_or(|best| text.seq < best.seq) {
                    self.found = Sample::of(rows, row).into_iter().collect();
                }
            }
            Target::Ending(ref identity, span) if span.contains(rows.row(row).ts) => {
                let [_, _, component, _, pod, ..] = rows.writer(row);
                let is_late = self.found.len() < ENDING || self.found[0].seq < text.seq;
                if is_late && component == Some(&identity.component) && pod == identity.pod.as_deref() {
                    self.found.extend(Sample::of(rows, row));
                    self.found.sort_by_key(|record| record.seq);
                    self.found.drain(..self.found.len().saturating_sub(ENDING));
                }
            }
            Target::Record(..) | Target::Ending(..) => {}
            Target::Around { seq, line, ts } => {
                let position = if line.is_some() { rows.line(row) } else { Some(rows.row(row).ts) };
                if text.seq != seq && position.is_some_and(|position| near(line, ts).contains(position)) {
                    self.found.extend(Sample::of(rows, row));
                    self.found.sort_by_key(|record| record.seq);
                    self.found.dedup_by_key(|record| record.seq);
                    let before = self.found.partition_point(|record| record.seq < seq);
                    self.found.truncate(before + NEIGHBOURS);
                    self.found.drain(..before.saturating_sub(NEIGHBOURS));
                }
            }
        }
    }
}
