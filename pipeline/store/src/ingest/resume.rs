//! Where a text that has grown is taken up again.
//!
//! The earlier run stored all that it found, even half a line or the start of a stack trace. If the new text goes on
//! with such a record, the record is taken out of the store and parsed again, so that the rows do not depend on when
//! the runs took place.

use std::collections::BTreeMap;

use logweir_parsers::Defaults;
use logweir_parsers::nanos::Time;

use crate::Digest;

/// How much is looked at on each side. It covers the 1,000 lines after which the parser closes any record.
pub(super) const WINDOW: usize = 256 << 10;

/// The end of what has gone by: at least [`WINDOW`] bytes if there are that many, from the start of a line.
#[derive(Clone, Default)]
pub(super) struct Trail {
    text: Vec<u8>,
    /// The lines before `text`.
    lines: u64,
    /// The length after the last cut.
    kept: usize,
}

impl Trail {
    pub(super) fn push(&mut self, bytes: &[u8]) {
        self.text.extend_from_slice(bytes);
        if self.text.len() > 4 * self.kept.max(WINDOW) {
            self.cut();
        }
    }

    fn cut(&mut self) {
        let cut = line_start(&self.text[..self.text.len().saturating_sub(WINDOW)]);
        self.lines += newlines(&self.text[..cut]);
        self.text.drain(..cut);
        self.kept = self.text.len();
    }

    pub(super) fn newlines(&self) -> u64 {
        self.lines + newlines(&self.text)
    }
}

pub(super) struct ResumePoint {
    /// The lines before the first that is parsed.
    pub(super) lines: u64,
    /// The time of the last record among those lines, unless none had any.
    pub(super) time: Option<Time>,
    /// The old text from there on.
    pub(super) again: Vec<u8>,
    /// The records that begin in `again`.
    pub(super) records: u64,
}

impl ResumePoint {
    /// Finds the last place in `old` that no record reaches across, now that `new` follows.
    ///
    /// `latest` is the latest time among the stored records, which tells the year of those in `old`.
    pub(super) fn find(mut old: Trail, new: &[u8], latest: Option<Time>, defaults: &Defaults) -> ResumePoint {
        old.cut();
        let (text, is_from_start) = (old.text.as_slice(), old.lines == 0);
        let mut defaults = defaults.clone();
        // No record has this time, unless it has none of its own.
        defaults.reference = latest.map_or(defaults.reference, |latest| latest.saturating_add(1));
        defaults.year = defaults.year.filter(|_| is_from_start);

        let (stored, whole) = (records(text, &defaults), records(&[text, new].concat(), &defaults));
        let first_changed = |records: &Records| {
            let is_changed =
                |(line, begun): &(&u64, &Begun)| whole.get(line).is_none_or(|now| now.texts != begun.texts);
            records.iter().find(is_changed).map_or(usize::MAX, |(&line, _)| start_of_line(text, line))
        };
        let mut cut = line_start(text).min(first_changed(&stored));
        // Another writer's record may in turn reach across the start of that one.
        while cut < text.len() {
            match first_changed(&records(&text[..cut], &defaults)) {
                earlier if earlier < cut => cut = earlier,
                _ => break,
            }
        }
        let lines = newlines(&text[..cut]);
        let own_time =
            stored.range(..=lines).next_back().map(|(_, begun)| begun.ts).filter(|&ts| ts != defaults.reference);
        ResumePoint {
            lines: old.lines + lines,
            time: own_time.or(latest.filter(|_| !is_from_start)),
            again: text[cut..].to_vec(),
            records: stored.range(lines + 1..).map(|(_, begun)| begun.texts.len() as u64).sum(),
        }
    }
}

/// By line.
type Records = BTreeMap<u64, Begun>;

/// The records that begin on one line.
#[derive(Default)]
struct Begun {
    texts: Vec<Digest>,
    ts: Time,
}

fn records(text: &[u8], defaults: &Defaults) -> Records {
    let mut records = Records::new();
    logweir_parsers::parse(text, defaults, |record| {
        let begun = records.entry(record.line.unwrap_or(1).unsigned_abs()).or_default();
        begun.texts.push(Digest::of(record.raw.as_bytes()));
        begun.ts = record.ts;
    });
    records
}

fn newlines(text: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', text).count() as u64
}

/// Where the line begins that the end of `text` lies in.
fn line_start(text: &[u8]) -> usize {
    memchr::memrchr(b'\n', text).map_or(0, |newline| newline + 1)
}

fn start_of_line(text: &[u8], line: u64) -> usize {
    let Some(before) = line.checked_sub(2) else { return 0 };
    memchr::memchr_iter(b'\n', text).nth(before as usize).map_or(text.len(), |newline| newline + 1)
}
