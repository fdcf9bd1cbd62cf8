//! When each log begins and ends, which is what "new" and "still going" are measured against.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashMap;

use crate::rollup::{Activity, Rollup, WriterId, cell};
use crate::time::{DAY, MINUTE, Nanos, Span, Time};

/// Logs that cover less time, or have fewer records, cannot show that something lasts.
const SHORT_SPAN: Nanos = 2 * MINUTE;
const SHORT_RECORDS: u64 = 30;
const STRAY_DAYS: i64 = 60;

pub(crate) struct Logs<'r> {
    pub(crate) rollup: &'r Rollup,
    pub(crate) records: u64,
    /// From the first record to the last, leaving out the sources that state no times, unless all are such.
    pub(crate) span: Option<Span>,
    /// The writers of each identity.
    pub(crate) streams: Vec<Range<usize>>,
    /// One for each writer.
    extents: Vec<Extent>,
    /// When the last of the logs of each namespace ends.
    namespace_ends: HashMap<&'r str, i64>,
}

#[derive(Clone, Copy)]
struct Extent {
    /// What the writer's source and its other sources cover.
    span: Span,
    is_timed: bool,
}

impl<'r> Logs<'r> {
    pub(crate) fn of(rollup: &'r Rollup) -> Logs<'r> {
        let core = core(rollup);
        let within_core = |activity: &Activity| cell::span(cell::within(&activity.cells, core));
        let spans: Vec<_> = rollup.activity.iter().map(|it| within_core(it).unwrap_or_else(|| span_of(it))).collect();
        let mut sources: HashMap<&str, Extent> = HashMap::default();
        for ((writer, activity), &span) in rollup.writers.iter().zip(&rollup.activity).zip(&spans) {
            let source = sources.entry(&writer.source_id).or_insert(Extent { span, is_timed: false });
            source.span = source.span.union(span);
            source.is_timed |= activity.has_certain_time || activity.has_header || source.span.length() > 0;
        }
        let mut extents: Vec<_> = rollup.writers.iter().map(|writer| sources[writer.source_id.as_str()]).collect();
        let mut streams: Vec<Range<usize>> = Vec::new();
        for writers in rollup.writers.chunk_by(|a, b| a.identity == b.identity) {
            let start = streams.last().map_or(0, |stream| stream.end);
            let stream = start..start + writers.len();
            if let Some(span) = timed_span(&extents[stream.clone()]) {
                extents[stream.clone()].iter_mut().filter(|it| it.is_timed).for_each(|extent| extent.span = span);
            }
            streams.push(stream);
        }
        let mut namespace_ends = HashMap::default();
        for (at, writer) in rollup
            .writers
            .iter()
            .enumerate()
            .filter(|(at, _)| extents[*at].is_timed && !rollup.activity[*at].is_of_events)
        {
            if let Some(namespace) = writer.identity.namespace.as_deref() {
                let end = namespace_ends.entry(namespace).or_insert(i64::MIN);
                *end = extents[at].span.last.max(*end);
            }
        }
        let in_core: Vec<_> = extents.iter().copied().filter(|extent| extent.span.touches(core)).collect();
        Logs {
            rollup,
            records: rollup.activity.iter().fold(0, |sum, activity| sum.saturating_add(cell::total(&activity.cells))),
            span: timed_span(&in_core)
                .or_else(|| timed_span(&extents))
                .or_else(|| spans.into_iter().reduce(Span::union)),
            streams,
            extents,
            namespace_ends,
        }
    }

    /// What the logs of these writers cover, leaving out those that state no times, unless all are such.
    pub(crate) fn extent(&self, writers: impl Iterator<Item = WriterId>) -> Option<Span> {
        let join = |a: Extent, b: Extent| match (a.is_timed, b.is_timed) {
            (true, false) => a,
            (false, true) => b,
            _ => Extent { span: a.span.union(b.span), ..a },
        };
        writers.map(|writer| self.extents[writer]).reduce(join).map(|extent| extent.span)
    }

    /// About when a log was collected, which a quiet one does not show: collectors take a namespace's logs together.
    pub(crate) fn read_at(&self, writer: WriterId) -> Option<Time> {
        let namespace = self.rollup.writers[writer].identity.namespace.as_deref();
        let together = namespace.and_then(|it| self.namespace_ends.get(it)).map(|end| end.saturating_sub(MINUTE));
        self.is_timed(writer).then(|| self.extents[writer].span.last.max(together.unwrap_or(i64::MIN)))
    }

    pub(crate) fn is_timed(&self, writer: WriterId) -> bool {
        self.extents[writer].is_timed
    }

    pub(crate) fn is_short(&self) -> bool {
        self.records < SHORT_RECORDS || self.span.is_none_or(|span| span.length() < SHORT_SPAN)
    }

    /// So few records that someone picked them out.
    pub(crate) fn is_paste(&self) -> bool {
        self.rollup.is_paste
    }

    /// From a stream's own first record to its last.
    pub(crate) fn life(&self, stream: &Range<usize>) -> Option<Span> {
        self.rollup.activity[stream.clone()].iter().map(span_of).reduce(Span::union)
    }
}

/// All time but that of a few records which lie months before or after all the others, as a date in a certificate or
/// a clock that was not yet set does.
fn core(rollup: &Rollup) -> Span {
    let mut days: BTreeMap<i64, u64> = BTreeMap::new();
    for cells in rollup.activity.iter().flat_map(|it| it.cells.chunk_by(|a, b| a.bucket(DAY) == b.bucket(DAY))) {
        let count = days.entry(cells[0].bucket(DAY)).or_default();
        *count = count.saturating_add(cell::total(cells));
    }
    let days: Vec<_> = days.into_iter().collect();
    let total = |days: &[(i64, u64)]| days.iter().fold(0_u64, |sum, day| sum.saturating_add(day.1));
    let all = total(&days);
    let eras = days.chunk_by(|earlier, later| later.0 - earlier.0 < STRAY_DAYS);
    let mut real = eras.filter(|era| total(era) > (all / 1000).max(3).min(all / 10));
    let Some(first) = real.next() else { return Span { first: Time::MIN, last: Time::MAX } };
    let last = real.next_back().unwrap_or(first);
    Span { first: first[0].0.saturating_mul(DAY), last: (last[last.len() - 1].0 + 1).saturating_mul(DAY) }
}

fn span_of(activity: &Activity) -> Span {
    cell::span(&activity.cells).unwrap_or(Span { first: 0, last: 0 })
}

fn timed_span(extents: &[Extent]) -> Option<Span> {
    extents.iter().filter(|extent| extent.is_timed).map(|extent| extent.span).reduce(Span::union)
}
