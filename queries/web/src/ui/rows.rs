//! Records as rows that open.

use askama::Template;
use logweir_queries::investigation::{Position, Record, RecordKind};

use super::address::Address;
use crate::times;

/// As many as `ui.css` has.
const WRITER_COLOURS: usize = 8;
/// A row shows three lines at most, and all when it is opened.
const ROW_BYTES: usize = 900;

#[derive(Template)]
#[template(path = "rows.html")]
pub(super) struct Rows<'a> {
    pub(super) address: &'a Address,
    pub(super) records: &'a [Record],
}

impl Rows<'_> {
    fn details(&self, record: &Record) -> String {
        self.address.in_view(self.address.view).with("at", Position::of(record)).part("record")
    }
}

fn level(record: &Record) -> &'static str {
    record.level.map_or("none", |level| level.as_str())
}

fn time(record: &Record, format: &str) -> String {
    record.ts.map(|ts| times::show(ts, format)).unwrap_or_default()
}

/// A long one loses its middle, since a trace ends in its cause.
fn statement(record: &Record) -> String {
    let text = record.statement();
    let lines: Vec<&str> = text.lines().collect();
    shortened(&if let [first, _, .., _, last] = lines[..] { format!("{first}\n…\n{last}") } else { text })
}

fn fields(record: &Record) -> String {
    let fields = record.fields.iter().filter(|_| record.kind == RecordKind::Log);
    shortened(&fields.map(|(key, value)| format!(" {key}={}", value.replace('\n', " "))).collect::<String>())
}

fn shortened(text: &str) -> String {
    if text.len() <= ROW_BYTES {
        text.to_owned()
    } else {
        format!("{}…", &text[..text.floor_char_boundary(ROW_BYTES)])
    }
}
