//! What log services export: rows that each hold a line of some log, with its time and its writer.
//!
//! `table`, `document` and `lines` cut a file into objects, and `row` finds the text, the time and the writer in each
//! by the table in `keys`. The rows are spooled one to a line, in an envelope that the parsers know, and `order` sorts
//! them if need be. From there on an export is a text like any other.

mod document;
mod keys;
mod lines;
mod members;
mod order;
mod row;
mod table;
mod time;

use std::io::{self, BufReader, Read};

pub use self::keys::Role;
pub use self::members::Member;
use self::order::Trend;
use self::row::Row;
pub use self::row::{as_level, as_name, best};
use super::blob::{Blob, HEAD_BYTES};
use super::codec::Explained;
use super::spool::{Spool, Spooled};

/// How many rows decide whether a file is an export.
const SAMPLE_ROWS: usize = 24;
/// A row is held in memory. No service takes one of more than a few MiB.
const MOST_ROW_BYTES: u64 = 128 << 20;
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

type Sink<'a> = &'a mut dyn FnMut(Row) -> io::Result<()>;

#[derive(Clone, Copy)]
enum Shape {
    /// With its delimiter.
    Table(u8),
    Lines(lines::Form),
    Document,
}

impl Shape {
    fn read(self, text: impl Read, sink: Sink<'_>) -> io::Result<()> {
        let text = BufReader::with_capacity(HEAD_BYTES, text);
        match self {
            Shape::Table(delimiter) => table::read(text, delimiter, sink),
            Shape::Lines(form) => lines::read(text, form, sink),
            Shape::Document => document::read(text, sink),
        }
    }

    /// Whether most of the first rows are plainly those of an export.
    fn fits(self, head: &[u8]) -> bool {
        let (mut rows, mut telling) = (0, 0);
        let outcome = self.read(head, &mut |row| {
            rows += 1;
            telling += usize::from(row.is_telling());
            if rows < SAMPLE_ROWS { Ok(()) } else { Err(io::ErrorKind::Other.into()) }
        });
        // A head may end within a row, but a log that only begins with JSON is no document.
        telling * 2 > rows && !outcome.is_err_and(|error| error.kind() == io::ErrorKind::InvalidData)
    }
}

pub(super) struct Export {
    shape: Shape,
    /// The length of the byte order mark.
    start: u64,
}

impl Export {
    /// The export that begins with `head`, if it is one.
    pub(super) fn of(head: &[u8]) -> Option<Export> {
        let text = head.strip_prefix(BYTE_ORDER_MARK).unwrap_or(head);
        let is_json = matches!(text.trim_ascii_start(), [b'{' | b'[', ..]);
        let tables = table::delimiter(text).map(Shape::Table).into_iter();
        let mut shapes = tables.chain(lines::forms(text).map(Shape::Lines)).chain(is_json.then_some(Shape::Document));
        Some(Export { shape: shapes.find(|shape| shape.fits(text))?, start: (head.len() - text.len()) as u64 })
    }

    /// One line for each row, oldest first.
    pub(super) fn convert(&self, blob: &Blob, spool: &Spool) -> io::Result<Spooled> {
        let (text, mut trend) = (blob.starting_at(self.start).open()?, Trend::default());
        let Spooled { span, error } = spool.fill(|out| {
            self.shape.read(text, &mut |row| {
                let order = trend.follow(row.nanos());
                if row.is_empty() { Ok(()) } else { row.write(order, out) }
            })
        })?;
        Ok(Spooled { span: trend.put_in_order(span, spool)?, error })
    }
}

fn too_large(line: u64) -> io::Error {
    Explained::error(format!("the row at line {line} is larger than {} MiB", MOST_ROW_BYTES >> 20))
}
