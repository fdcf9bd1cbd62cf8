//! A record to its frame.

use logweir_parsers::Record;
use memchr::memmem;

use super::clock::Clocks;
use super::{CALLER, ESCAPED, KEY, LOGGER, MESSAGE, MOST_ESCAPES, SKIP, VALUE, escape};

/// Makes frames, reusing its buffers.
#[derive(Default)]
pub(crate) struct Cutter {
    frame: Vec<u8>,
    cuts: Vec<Cut>,
    needle: Vec<u8>,
    /// How many more pieces of this record may be looked for in vain. Each costs a pass over `raw`.
    misses_left: u32,
}

#[derive(Clone, Copy)]
struct Cut {
    start: usize,
    end: usize,
    mark: u8,
    escapes: u32,
    /// Of a key or a value: how many fields there are up to and including its own.
    field: usize,
}

impl Cutter {
    /// The record's `frame` and `frame_clock`.
    pub(crate) fn cut(&mut self, record: &Record<'_>) -> (&[u8], Option<i64>) {
        let raw = record.raw.as_bytes();
        self.cuts.clear();
        self.misses_left = 8;
        for (mark, piece) in [(CALLER, record.caller), (MESSAGE, Some(record.message)), (LOGGER, record.logger)] {
            self.find(raw, 0, piece.unwrap_or_default().as_bytes(), mark, 0);
        }
        // Fields are cut in their own order only, which is what lets the marks do without numbers.
        let mut from = 0;
        for (field, pair) in (1..).zip(record.fields) {
            from = self.find(raw, from, pair.key.as_bytes(), KEY, field);
            from = self.find(raw, from, pair.value.as_bytes(), VALUE, field);
        }
        if !self.cuts.is_sorted_by_key(|cut| cut.start) {
            self.cuts.sort_unstable_by_key(|cut| cut.start);
        }
        let other_clock = self.write(raw, record.ts);
        (&self.frame, other_clock)
    }

    /// Notes where `piece` stands in `raw` at or after `from`. Returns where it ends, or `from`.
    #[inline(always)]
    fn find(&mut self, raw: &[u8], from: usize, piece: &[u8], mark: u8, field: usize) -> usize {
        // The parsers borrow whatever they can, so the address of a piece is usually its place.
        let start = piece.as_ptr().addr().wrapping_sub(raw.as_ptr().addr());
        let found = if piece.is_empty() {
            None
        } else if start < raw.len() && piece.len() <= raw.len() - start {
            (start >= from).then_some((start, piece.len(), 0))
        } else {
            self.search(raw, from, piece)
        };
        let Some((start, length, escapes)) = found else { return from };
        self.cuts.push(Cut { start, end: start + length, mark, escapes, field });
        start + length
    }

    /// The start and length of a copied piece, and how many times it is escaped there.
    #[inline(never)]
    fn search(&mut self, raw: &[u8], from: usize, piece: &[u8]) -> Option<(usize, usize, u32)> {
        if self.misses_left == 0 {
            return None;
        }
        let rest = &raw[from..];
        for escapes in [1, 0, MOST_ESCAPES] {
            self.needle.clear();
            escape(piece, escapes, &mut self.needle);
            // A value is two or three characters after its key: `key="` or `key":"`.
            let near = [2, 3].into_iter().find(|&at| rest.get(at..).is_some_and(|it| it.starts_with(&self.needle)));
            if let Some(at) = near.or_else(|| find(rest, &self.needle)) {
                let escapes = if self.needle.len() == piece.len() { 0 } else { escapes };
                return Some((from + at, self.needle.len(), escapes));
            }
            if escapes == 1 && self.needle.len() == piece.len() {
                break;
            }
        }
        self.misses_left -= 1;
        None
    }

    fn write(&mut self, raw: &[u8], ts: i64) -> Option<i64> {
        let frame = &mut self.frame;
        frame.clear();
        let mut clocks = Clocks::new(ts);
        let (mut at, mut field) = (0, 0);
        for cut in &self.cuts {
            if cut.start < at {
                continue;
            }
            clocks.append(&raw[at..cut.start], frame);
            for _ in field + usize::from(cut.mark == KEY)..cut.field {
                frame.push(SKIP);
            }
            for _ in 0..cut.escapes {
                frame.push(ESCAPED);
            }
            frame.push(cut.mark);
            (at, field) = (cut.end, field.max(cut.field));
        }
        clocks.append(&raw[at..], frame);
        clocks.other
    }
}

/// Preparing `memmem` takes longer than trying the few places at which the first byte of `needle` stands in a line.
fn find(text: &[u8], needle: &[u8]) -> Option<usize> {
    const TRIES: usize = 32;
    let mut places = memchr::memchr_iter(*needle.first()?, text);
    let early = places.by_ref().take(TRIES).find(|&at| text[at..].starts_with(needle));
    early.or_else(|| places.next().and_then(|at| Some(at + memmem::find(&text[at..], needle)?)))
}
