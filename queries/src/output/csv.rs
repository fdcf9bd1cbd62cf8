//! CSV as in RFC 4180, with lines that end in `\n`. Null is an empty cell, and the empty text is `""`.

use std::io::{self, Write};
use std::ops::ControlFlow;

use datafusion::arrow::array::RecordBatch;
use logweir_patterns::printable;

use super::{Cells, Style, Writer};

pub(super) struct Csv<'a> {
    style: Style,
    out: &'a mut dyn Write,
}

impl<'a> Csv<'a> {
    pub(super) fn new(names: &[String], style: &Style, out: &'a mut dyn Write) -> io::Result<Csv<'a>> {
        let mut csv = Csv { style: *style, out };
        csv.line(names.iter().map(|name| Some(name.as_str())), &mut String::new())?;
        Ok(csv)
    }

    fn line<'c>(&mut self, cells: impl Iterator<Item = Option<&'c str>>, line: &mut String) -> io::Result<()> {
        line.clear();
        for (index, cell) in cells.enumerate() {
            if index > 0 {
                line.push(',');
            }
            match cell {
                Some(text) if self.style.width.is_some() => self.cell(&printable(text), line),
                Some(text) => self.cell(text, line),
                None => {}
            }
        }
        line.push('\n');
        self.out.write_all(line.as_bytes())
    }

    fn cell(&self, text: &str, line: &mut String) {
        let guard = if !self.style.allow_formulas && is_formula(text) { "'" } else { "" };
        // Spreadsheets also split at semicolons and tabs, which would start a new cell past the guard.
        if text.is_empty() || text.bytes().any(|byte| matches!(byte, b',' | b'"' | b'\n' | b'\r' | b';' | b'\t')) {
            line.extend(["\"", guard, &text.replace('"', "\"\""), "\""]);
        } else {
            line.extend([guard, text]);
        }
    }
}

impl Writer for Csv<'_> {
    fn write(&mut self, batch: &RecordBatch) -> anyhow::Result<ControlFlow<()>> {
        let mut columns = Cells::of_batch(batch)?;
        let mut line = String::new();
        for row in 0..batch.num_rows() {
            self.line(columns.iter_mut().map(|cells| cells.get(row)), &mut line)?;
        }
        Ok(ControlFlow::Continue(()))
    }

    fn finish(self: Box<Self>) -> anyhow::Result<()> {
        Ok(())
    }
}

/// Whether a spreadsheet would compute `text`. A number with a sign stays a number.
fn is_formula(text: &str) -> bool {
    let starts = text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    starts && !text.parse::<f64>().is_ok_and(f64::is_finite)
}
