//! A record to its frame.

use logweir_parsers::Record;
use memchr::memmem;

use super::clock::Clocks;
use super::{CALLER, ESCAPED, KEY, LOGGER, MESSAGE, MOST_ESCAPES, SKIP, VALUE, escape};

/// Makes frames, reusing its buffers.
#[derive(Default)]
pub(crate) struct Cutter {
    /// Room for a frame. It only grows, so that writing needs no care for its length.
    room: Vec<u8>,
    finder: Finder,
}

/// Where a piece stands in `raw`.
#[derive(Clone, Copy)]
struct Place {
    start: usize,
    end: usize,
    escapes: u32,
}

impl Place {
    const NOWHERE: Place = Place { start: usize::MAX, end: usize::MAX, escapes: 0 };
}

impl Cutter {
    /// The record's `frame` and `frame_clock`.
    pub(crate) fn cut(&mut self, record: &Record<'_>) -> (&[u8], Option<i64>) {
        let (raw, finder) = (record.raw.as_bytes(), &mut self.finder);
        // A piece takes no less of `raw` than its marks do of the frame, so only the skips can make that longer.
        let most = raw.len() + record.fields.len() + SHORT_GAP;
        if self.room.len() < most {
            self.room.resize(most, 0);
        }

        finder.misses_left = 8;
        let mut find = |piece: Option<&str>| finder.find(raw, 0, piece.unwrap_or_default()).unwrap_or(Place::NOWHERE);
        let mut columns =
            [(find(record.caller), CALLER), (find(Some(record.message)), MESSAGE), (find(record.logger), LOGGER)];
        for at in [0, 1, 0] {
            if columns[at].0.start > columns[at + 1].0.start {
                columns.swap(at, at + 1);
            }
        }

        let mut clocks = Clocks::new(record.ts);
        let mut pen = Pen { raw, read: 0, frame: &mut self.room, written: 0, clocks: &mut clocks, columns: &columns };
        // Fields are cut in their own order only, which is what lets the marks do without numbers.
        let (mut from, mut skips) = (0, 0);
        for field in record.fields {
            skips += 1;
            if let Some(key) = finder.find(raw, from, field.key) {
                (from, skips) = (key.end, if pen.cut_field(key, skips - 1, KEY) { 0 } else { skips });
            }
            if let Some(value) = finder.find(raw, from, field.value) {
                (from, skips) = (value.end, if pen.cut_field(value, skips, VALUE) { 0 } else { skips });
            }
        }
        pen.cut_columns_before(raw.len());
        pen.copy_to(raw.len());
        let length = pen.written;
        (&self.room[..length], clocks.other)
    }
}

/// No time fits in a gap that is shorter than this.
const SHORT_GAP: usize = 8;

/// Writes a frame from left to right.
struct Pen<'a> {
    raw: &'a [u8],
    read: usize,
    frame: &'a mut [u8],
    written: usize,
    clocks: &'a mut Clocks,
    /// The pieces other than fields that are still to come, in order, and their marks.
    columns: &'a [(Place, u8)],
}

impl Pen<'_> {
    #[inline(always)]
    fn cut_field(&mut self, place: Place, skips: usize, mark: u8) -> bool {
        self.cut_columns_before(place.start);
        self.cut(place, skips, mark)
    }

    #[inline(always)]
    fn cut_columns_before(&mut self, end: usize) {
        while let [(place, mark), rest @ ..] = self.columns
            && place.start < end
        {
            self.cut(*place, 0, *mark);
            self.columns = rest;
        }
    }

    /// Marks a piece, unless it overlaps the one before.
    #[inline(always)]
    fn cut(&mut self, place: Place, skips: usize, mark: u8) -> bool {
        if place.start < self.read {
            return false;
        }
        self.copy_to(place.start);
        if skips > 0 || place.escapes > 0 {
            self.written += write_prefix(skips, place.escapes as usize, &mut self.frame[self.written..]);
        }
        self.frame[self.written] = mark;
        (self.written, self.read) = (self.written + 1, place.end);
        true
    }

    #[inline(always)]
    fn copy_to(&mut self, end: usize) {
        let (text, length, frame) = (&self.raw[self.read..], end - self.read, &mut self.frame[self.written..]);
        if length >= SHORT_GAP {
            self.written += self.clocks.copy(text, length, frame);
            return;
        }
        // Copying too much takes two instructions, and the excess is written over.
        let ample = text.first_chunk().copied().unwrap_or_else(|| padded(text));
        frame[..SHORT_GAP].copy_from_slice(&ample);
        self.written += length;
    }
}

#[inline]
fn padded(short: &[u8]) -> [u8; SHORT_GAP] {
    short.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)).to_le_bytes()
}

#[cold]
fn write_prefix(skips: usize, escapes: usize, frame: &mut [u8]) -> usize {
    frame[..skips].fill(SKIP);
    frame[skips..skips + escapes].fill(ESCAPED);
    skips + escapes
}

#[derive(Default)]
struct Finder {
    needle: Vec<u8>,
    /// How many more pieces of this record may be looked for in vain. Each costs a pass over `raw`.
    misses_left: u32,
}

impl Finder {
    /// Where `piece` stands in `raw` at or after `from`.
    #[inline(always)]
    fn find(&mut self, raw: &[u8], from: usize, piece: &str) -> Option<Place> {
        // The parsers borrow whatever they can, so the address of a piece is usually its place.
        let start = piece.as_ptr().addr().wrapping_sub(raw.as_ptr().addr());
        if piece.is_empty() {
            None
        } else if start < raw.len() && piece.len() <= raw.len() - start {
            (start >= from).then_some(Place { start, end: start + piece.len(), escapes: 0 })
        } else {
            self.search(raw, from, piece.as_bytes())
        }
    }

    /// The same for a piece that was copied, and may be escaped in `raw`.
    #[inline(never)]
    fn search(&mut self, raw: &[u8], from: usize, piece: &[u8]) -> Option<Place> {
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
                return Some(Place { start: from + at, end: from + at + self.needle.len(), escapes });
            }
            if escapes == 1 && self.needle.len() == piece.len() {
                break;
            }
        }
        self.misses_left -= 1;
        None
    }
}

/// Preparing `memmem` takes longer than trying the few places at which the first byte of `needle` stands in a line.
fn find(text: &[u8], needle: &[u8]) -> Option<usize> {
    const TRIES: usize = 32;
    let mut places = memchr::memchr_iter(*needle.first()?, text);
    let early = places.by_ref().take(TRIES).find(|&at| text[at..].starts_with(needle));
    early.or_else(|| places.next().and_then(|at| Some(at + memmem::find(&text[at..], needle)?)))
}
