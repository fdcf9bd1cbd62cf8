//! A Markdown table, in which log text stays text.

use std::io::{self, Write};
use std::ops::ControlFlow;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::Schema;
use logweir_patterns::printable;

use super::{Cells, Writer};

pub(super) struct Markdown<'a>(&'a mut dyn Write);

impl<'a> Markdown<'a> {
    pub(super) fn new(names: &[String], schema: &Schema, out: &'a mut dyn Write) -> io::Result<Markdown<'a>> {
        write_row(names.iter().map(|name| escape(name)), out)?;
        let rules = schema.fields().iter().map(|field| if field.data_type().is_numeric() { "---:" } else { "---" });
        write_row(rules.map(String::from), out)?;
        Ok(Markdown(out))
    }
}

impl Writer for Markdown<'_> {
    fn write(&mut self, batch: &RecordBatch) -> anyhow::Result<ControlFlow<()>> {
        let mut columns = Cells::of_batch(batch)?;
        for row in 0..batch.num_rows() {
            write_row(columns.iter_mut().map(|cells| escape(cells.get(row).unwrap_or(""))), self.0)?;
        }
        Ok(ControlFlow::Continue(()))
    }

    fn finish(self: Box<Self>) -> anyhow::Result<()> {
        Ok(())
    }
}

fn write_row(cells: impl Iterator<Item = String>, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "| {} |", cells.collect::<Vec<_>>().join(" | "))
}

fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for (index, line) in text.split('\n').enumerate() {
        if index > 0 {
            escaped.push_str("<br>");
        }
        for c in printable(line).chars() {
            match c {
                '<' => escaped.push_str("&lt;"),
                '&' => escaped.push_str("&amp;"),
                '\\' | '|' | '`' | '*' | '_' | '~' | '[' | ']' | '$' => escaped.extend(['\\', c]),
                _ => escaped.push(c),
            }
        }
    }
    escaped
}
