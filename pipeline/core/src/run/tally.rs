//! Counts one chunk's records, and adds them to their parts' figures.

use std::sync::Mutex;

use logweir_parsers::nanos::Time;
use logweir_parsers::{Reading, Record};

use super::lock::lock;
use crate::PartStats;

pub(super) struct Tally<'a> {
    stats: &'a Mutex<Vec<PartStats>>,
    max_json_depth: usize,
    /// Records in a row of one part and one format, which is nearly all of a chunk.
    subtotal: Option<Subtotal>,
}

struct Subtotal {
    part: usize,
    format: &'static str,
    records: u64,
    unparsed: u64,
    inferred: u64,
    span: (Time, Time),
    /// The first line whose JSON nests too deeply.
    too_deep: Option<i64>,
}

impl<'a> Tally<'a> {
    pub(super) fn new(stats: &'a Mutex<Vec<PartStats>>, max_json_depth: usize) -> Self {
        Tally { stats, max_json_depth, subtotal: None }
    }

    #[inline]
    pub(super) fn count(&mut self, part: usize, record: &Record<'_>) {
        let (format, ts) = (record.format, record.ts);
        if self.subtotal.as_ref().is_some_and(|it| it.part != part || !std::ptr::eq(it.format, format)) {
            self.add_subtotal();
        }
        let empty = Subtotal { part, format, records: 0, unparsed: 0, inferred: 0, span: (ts, ts), too_deep: None };
        let subtotal = self.subtotal.get_or_insert(empty);
        subtotal.records += 1;
        subtotal.unparsed += u64::from(record.reading != Reading::Recognised || says_nothing(record));
        subtotal.inferred += u64::from(record.ts_inferred);
        subtotal.span = (subtotal.span.0.min(ts), subtotal.span.1.max(ts));
        if record.reading == Reading::TooDeep {
            subtotal.too_deep = subtotal.too_deep.or(record.line);
        }
    }

    fn add_subtotal(&mut self) {
        let Some(Subtotal { part, format, records, unparsed, inferred, span, too_deep }) = self.subtotal.take() else {
            return;
        };
        let stats = &mut lock(self.stats)[part];
        *stats.formats.entry(format).or_default() += records;
        stats.records += records;
        stats.unparsed += unparsed;
        stats.inferred += inferred;
        stats.span = Some(stats.span.map_or(span, |(first, last)| (first.min(span.0), last.max(span.1))));
        if let Some(line) = too_deep {
            stats.fault.get_or_insert_with(|| {
                format!(
                    "the JSON on line {line} nests deeper than {} levels and is kept as text; \
                     --max-json-depth raises the limit",
                    self.max_json_depth
                )
            });
        }
    }
}

/// JSON whose keys are all unknown is no better understood than text in an unknown format.
#[inline]
fn says_nothing(record: &Record<'_>) -> bool {
    record.message.is_empty() && record.level.is_none() && record.format == "json"
}

impl Drop for Tally<'_> {
    fn drop(&mut self) {
        self.add_subtotal();
    }
}
