//! Text that arrives bit by bit, to rows.
//!
//! A read position must say exactly which records are stored, so the parser is flushed after each piece of text and
//! holds nothing back. The pieces are therefore cut where a record begins, and the rest waits here.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use arrow::array::RecordBatch;
use logweir_core::{BatchBuilder, Origin, ReadOptions};
use logweir_diagnosis::Arrival;
use logweir_parsers::nanos::Time;
use logweir_parsers::{Defaults, Parser, Record, parse};
use tokio::runtime::Handle;
use tokio::sync::watch;

use crate::backlog::{Backlog, Tagged, Work};
use crate::monitor::Monitor;
use crate::salvage;
use crate::salvage::{Lines, Salvage, attempt};

pub(crate) const READ_BYTES: usize = 256 << 10;
/// How much of the text's end is parsed to find its last record.
const WINDOW_BYTES: usize = 32 << 10;
/// A record that is still growing is closed at this size or age.
const HOLD_BYTES: usize = 1 << 20;
const HOLD_TIME: Duration = Duration::from_secs(1);
/// A line that is still growing is cut at this size.
const LINE_BYTES: usize = 16 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flow {
    /// More may be on its way, so the last record may be incomplete.
    Busy,
    /// Nothing has come for a while; only a line without its end is incomplete.
    Quiet,
    Ended,
}

pub(crate) struct Feed {
    parser: Parser,
    defaults: Defaults,
    /// What has been read and not yet parsed.
    pub(crate) pending: Vec<u8>,
    waiting_since: Option<Instant>,
    lines: i64,
    /// The `seq` of the records that the store has from `ingest`, ascending.
    pub(super) known: Vec<i64>,
}

impl Feed {
    pub(crate) fn new(read: &ReadOptions, reference: Time, lines_before: i64) -> Feed {
        let defaults = read.defaults(reference);
        let parser = parser_after(lines_before, &defaults);
        Feed { parser, defaults, pending: Vec::new(), waiting_since: None, lines: lines_before, known: Vec::new() }
    }

    /// Removes the text that is ready to be parsed.
    pub(crate) fn cut(&mut self, flow: Flow) -> Option<Vec<u8>> {
        let whole = memchr::memrchr(b'\n', &self.pending).map_or(0, |at| at + 1);
        let end = match flow {
            Flow::Ended => self.pending.len(),
            _ if self.pending.len() - whole >= LINE_BYTES => self.pending.len(),
            Flow::Busy if whole > 0 => {
                match attempt(|| last_record(&self.pending[..whole], &self.defaults)).unwrap_or(whole) {
                    0 if whole >= HOLD_BYTES
                        || self.waiting_since.get_or_insert_with(Instant::now).elapsed() >= HOLD_TIME =>
                    {
                        whole
                    }
                    start => start,
                }
            }
            _ => whole,
        };
        (end > 0).then(|| {
            self.waiting_since = None;
            let rest = self.pending.split_off(end);
            std::mem::replace(&mut self.pending, rest)
        })
    }

    /// `written` is about when the text was written.
    pub(crate) fn parse(&mut self, text: &[u8], origin: &Origin, written: i64, outlet: &mut Outlet) -> RecordBatch {
        let push = |builder: &mut BatchBuilder, record: &Record<'_>| {
            if self.known.binary_search(&record.seq).is_err() {
                builder.push(origin, record);
            }
        };
        outlet.reload();
        let (lines_before, builder) = (self.lines, &mut outlet.builder);
        self.lines += memchr::memchr_iter(b'\n', text).count() as i64;
        let parsed = attempt(|| {
            self.parser.set_reference(written);
            self.parser.feed(text, |record| push(builder, record));
            self.parser.flush(|record| push(builder, record));
            builder.finish()
        });
        parsed.unwrap_or_else(|| {
            (*builder, self.parser) = (builder_for(&outlet.read), parser_after(self.lines, &self.defaults));
            let lines = Lines::new(&origin.name, text, lines_before, &self.defaults);
            Salvage::new(&outlet.read.catalogue, &outlet.monitor).parse(&lines, &mut |record| push(builder, record));
            builder.finish()
        })
    }
}

fn parser_after(lines: i64, defaults: &Defaults) -> Parser {
    let mut parser = Parser::new(defaults.clone());
    parser.skip_lines(lines);
    parser
}

/// Where the last record of `lines` begins, or 0.
fn last_record(lines: &[u8], defaults: &Defaults) -> usize {
    let start = memchr::memrchr(b'\n', &lines[..lines.len().saturating_sub(WINDOW_BYTES)]).map_or(0, |at| at + 1);
    let mut last = None;
    parse(&lines[start..], defaults, |record| {
        // Plain text at the start of a window may be the middle of a record that began before it.
        if start == 0 || record.format != "text" {
            last = last.max(record.line);
        }
    });
    let lines_before = last.and_then(|line| usize::try_from(line - 1).ok());
    let mut line_starts = std::iter::once(0).chain(memchr::memchr_iter(b'\n', &lines[start..]).map(|at| at + 1));
    lines_before.and_then(|count| line_starts.nth(count)).map_or(0, |offset| start + offset)
}

/// Where a thread that reads text puts its rows.
pub(crate) struct Outlet {
    pub(crate) read: ReadOptions,
    reloads: watch::Receiver<ReadOptions>,
    builder: BatchBuilder,
    backlog: Backlog,
    pub(crate) runtime: Handle,
    pub(crate) monitor: Arc<Monitor>,
}

impl Outlet {
    pub(crate) fn new(reloads: watch::Receiver<ReadOptions>, backlog: Backlog, monitor: Arc<Monitor>) -> Outlet {
        let read = reloads.borrow().clone();
        Outlet { builder: builder_for(&read), read, reloads, backlog, runtime: Handle::current(), monitor }
    }

    fn reload(&mut self) {
        if self.reloads.has_changed().unwrap_or(false) {
            self.read = self.reloads.borrow_and_update().clone();
            self.builder = builder_for(&self.read);
        }
    }

    /// The rows of records that are not made of lines. `None` if one of them made the tagger panic.
    pub(crate) fn rows(
        &mut self,
        origin: &Origin,
        read: impl FnOnce(&mut dyn FnMut(&Record<'_>)),
    ) -> Option<RecordBatch> {
        self.reload();
        let builder = &mut self.builder;
        let rows = attempt(|| {
            read(&mut |record| builder.push(origin, record));
            builder.finish()
        });
        if rows.is_none() {
            self.builder = builder_for(&self.read);
            self.monitor.failed("parser", &anyhow::anyhow!("a bug in logweir drops some records of {}", origin.name));
        }
        rows
    }

    /// Blocks while the backlog is full.
    pub(crate) fn send(&self, batch: Option<(RecordBatch, Arrival)>, positions: BTreeMap<String, serde_json::Value>) {
        self.runtime.block_on(self.backlog.room());
        let ticket = self.backlog.ticket(batch.as_ref().map_or(0, |(rows, _)| rows.get_array_memory_size()));
        let batch = batch.map(|(rows, arrival)| Tagged { rows, arrival, catalogue: self.read.catalogue.clone() });
        self.backlog.push(Work::Rows { batch: batch.filter(|batch| batch.rows.num_rows() > 0), positions }, ticket);
    }
}

fn builder_for(read: &ReadOptions) -> BatchBuilder {
    let mut builder = salvage::builder(&read.catalogue);
    builder.set_cluster(read.cluster.as_deref());
    builder
}

#[cfg(test)]
mod tests {
    use logweir_patterns::Catalogue;

    use super::*;

    #[test]
    fn a_record_that_may_go_on_waits_until_the_text_is_quiet_and_half_a_line_until_it_ends() {
        let mut feed = Feed::new(&ReadOptions::new(Arc::new(Catalogue::empty())), 0, 0);
        let whole = "I0314 09:26:01.000000 1 a.go:1] fine\n".repeat(2000);
        let open = "E0314 09:26:02.000000 1 a.go:2] \"Probe failed\" output=<\n\tfirst\n";
        feed.pending = format!("{whole}{open}\tsec").into();
        assert_eq!(feed.cut(Flow::Busy), Some(whole.into()));
        assert_eq!(feed.cut(Flow::Busy), None);
        assert_eq!(feed.cut(Flow::Quiet), Some(open.into()));
        assert_eq!(feed.cut(Flow::Quiet), None);
        assert_eq!(feed.cut(Flow::Ended), Some("\tsec".into()));
    }
}
