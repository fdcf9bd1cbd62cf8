//! What it means for a record to hold a wording.

use std::ops::Range;

use logweir_parsers::Record;
use memchr::memmem::Finder;

/// Mark the start of a [`Reading`] and the end of each text in it. Neither is a byte of UTF-8, so no piece can reach
/// from one text into the next.
const START: u8 = 0xfe;
const END: u8 = 0xff;

/// The longest wording. A longer one is a pasted record, which will not recur word for word.
const MAX_BYTES: usize = 1000;

/// A record's message and the values of its fields, in order, in lower case.
#[derive(Clone, Debug, Default)]
pub(super) struct Reading {
    text: Vec<u8>,
    /// Where each field's value stands in `text`.
    values: Vec<Range<usize>>,
}

impl Reading {
    pub(super) fn fill(&mut self, record: &Record<'_>) {
        self.text.clear();
        self.values.clear();
        self.text.push(START);
        self.push(record.message);
        for field in record.fields {
            let range = self.push(field.value);
            self.values.push(range);
        }
        self.text.make_ascii_lowercase();
    }

    fn push(&mut self, text: &str) -> Range<usize> {
        let start = self.text.len();
        self.text.extend_from_slice(text.trim_ascii().as_bytes());
        let end = self.text.len();
        self.text.push(END);
        start..end
    }

    pub(super) fn text(&self) -> &[u8] {
        &self.text
    }
}

/// Pieces of text that must all occur, in order.
#[derive(Clone, Debug)]
pub(crate) struct Wording {
    pieces: Vec<Piece>,
    /// The longest piece, in lower case and never empty. Every matching record holds it, as text or as a field.
    longest: String,
}

#[derive(Clone, Debug)]
struct Piece {
    /// Lower case, with [`START`] in place of `^` and [`END`] in place of `$`.
    literal: Finder<'static>,
    /// The key and value, if the piece has the form `key=value`.
    field: Option<(String, String)>,
}

impl Wording {
    pub(crate) fn new(text: &str) -> Result<Self, &'static str> {
        if text.len() > MAX_BYTES {
            return Err("this wording is over 1,000 bytes long; keep only the words that never change");
        }
        let lower = text.trim_ascii().to_ascii_lowercase();
        let (at_start, rest) = lower.strip_prefix('^').map_or((false, lower.as_str()), |rest| (true, rest));
        let (at_end, rest) = rest.strip_suffix('$').map_or((false, rest), |rest| (true, rest));
        let parts: Vec<&str> = rest.split("...").map(str::trim_ascii).collect();

        let mut wording = Wording { pieces: Vec::new(), longest: String::new() };
        for (index, part) in parts.iter().enumerate().filter(|(_, part)| !part.is_empty()) {
            let start: &[u8] = if at_start && index == 0 { &[START] } else { &[] };
            let end: &[u8] = if at_end && index + 1 == parts.len() { &[END] } else { &[] };
            let literal = [start, part.as_bytes(), end];
            let field = split_field(part).filter(|_| start.is_empty());
            if part.len() > wording.longest.len() {
                (*part).clone_into(&mut wording.longest);
            }
            wording.pieces.push(Piece {
                literal: Finder::new(&literal.concat()).into_owned(),
                field: field.map(|(key, value)| (key.to_owned(), value.to_owned())),
            });
        }
        if wording.pieces.is_empty() {
            return Err("this wording has no text, so it would match every record");
        }
        Ok(wording)
    }

    pub(super) fn longest(&self) -> &str {
        &self.longest
    }

    /// The key and value of a field that may stand for [`longest`](Self::longest).
    pub(super) fn longest_as_field(&self) -> Option<(&str, &str)> {
        split_field(&self.longest)
    }

    /// Text that the message or one value of every matching record holds.
    pub(super) fn anchor(&self) -> &str {
        self.longest_as_field().map_or(&self.longest, |(_, value)| value)
    }

    /// `reading` must have been filled from `record`.
    pub(super) fn is_in(&self, record: &Record<'_>, reading: &Reading) -> bool {
        // Taking each piece as early as it can end leaves the most room for the rest, so there is no backtracking.
        self.pieces.iter().try_fold(0, |from, piece| piece.end(record, reading, from)).is_some()
    }
}

impl Piece {
    fn end(&self, record: &Record<'_>, reading: &Reading, from: usize) -> Option<usize> {
        let as_text = self.literal.find(&reading.text[from..]).map(|at| from + at + self.literal.needle().len());
        let as_field = self.field.as_ref().and_then(|(key, value)| {
            let (_, range) = record.fields.iter().zip(&reading.values).find(|(field, range)| {
                range.start >= from
                    && field.key.eq_ignore_ascii_case(key)
                    && reading.text[(*range).clone()] == *value.as_bytes()
            })?;
            Some(range.end)
        });
        as_text.into_iter().chain(as_field).min()
    }
}

/// Splits `key=value` or `key="value"`.
fn split_field(piece: &str) -> Option<(&str, &str)> {
    let (key, value) = piece.split_once('=')?;
    let value = value.strip_prefix('"').and_then(|value| value.strip_suffix('"')).unwrap_or(value);
    let is_key = !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-./".contains(&byte));
    (is_key && !value.is_empty()).then_some((key, value))
}
