//! Rows in CSV, under a header that names a text and a time.

use std::io::{self, Read};

use csv::{ByteRecord, ReaderBuilder, Terminator};
use serde_json::Value;

use super::keys::{self, Role};
use super::members::{Object, flatten};
use super::row::Row;
use super::{MOST_ROW_BYTES, Sink, too_large};
use crate::place::escape;

/// The delimiter with which the first line of `head` is such a header.
pub(super) fn delimiter(head: &[u8]) -> Option<u8> {
    let mut lines = head.split(|&byte| byte == b'\n');
    let header = str::from_utf8(lines.next().filter(|line| !is_preamble(line)).or_else(|| lines.next())?).ok()?;
    b",;\t".iter().copied().find(|&delimiter| {
        let names = header.split(char::from(delimiter)).map(|name| keys::unwrapped(name.trim().trim_matches('"')));
        let known: Vec<_> = names.filter_map(keys::known).collect();
        let has = |role| known.iter().any(|key| key.role == role);
        !header.starts_with(['{', '[']) && has(Role::Text) && (has(Role::Time) || has(Role::Pod))
    })
}

/// What stands above the header for Excel, or from PowerShell's `Export-Csv`.
fn is_preamble(line: &[u8]) -> bool {
    line.starts_with(b"sep=") || line.starts_with(b"#TYPE ")
}

pub(super) fn read(text: impl Read, delimiter: u8, sink: Sink<'_>) -> io::Result<()> {
    // With CRLF as its terminator, the library would count each row's line before the LF of the row above.
    let mut table = ReaderBuilder::new()
        .delimiter(delimiter)
        .terminator(Terminator::Any(b'\n'))
        .flexible(true)
        .from_reader(text.take(MOST_ROW_BYTES));
    let mut header = table.byte_headers()?.clone();
    if is_preamble(header.as_slice()) {
        table.read_byte_record(&mut header)?;
    }
    let columns: Vec<String> = header.iter().map(|name| keys::unwrapped(escape(name).trim()).to_owned()).collect();
    let mut record = ByteRecord::new();
    while table.read_byte_record(&mut record)? {
        let line = record.position().map_or(0, |position| position.line());
        if table.get_ref().limit() == 0 {
            return Err(too_large(line));
        }
        table.get_mut().set_limit(MOST_ROW_BYTES);
        let cells = columns.iter().zip(&record);
        let object: Object = cells.filter_map(|(column, cell)| Some((column.clone(), value(column, cell)?))).collect();
        if !object.is_empty() {
            sink(Row::new(line, flatten(object), true))?;
        }
    }
    Ok(())
}

fn value(column: &str, cell: &[u8]) -> Option<Value> {
    let text = escape(cell.strip_suffix(b"\r").unwrap_or(cell));
    // Kibana writes a dash for a field that a row lacks.
    if matches!(text.as_str(), "" | "-") {
        return None;
    }
    let is_text = || keys::known(column).is_some_and(|key| key.role == Role::Text);
    if (keys::is_wrapper(column) || keys::is_nest(column))
        && !is_text()
        && let Ok(object) = serde_json::from_str::<Object>(&text)
    {
        return Some(Value::Object(object));
    }
    Some(Value::String(if column.ends_with("[UTC]") { format!("{text} UTC") } else { text }))
}
