//! A table for people to read, which fits the terminal and says what it left out.

use std::io::{self, Write};
use std::ops::ControlFlow;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::Schema;
use logweir_diagnosis::phrases::number;
use logweir_patterns::printable;
use unicode_width::UnicodeWidthStr;

use super::{Cells, Style, Writer};
use crate::fit::cut;

/// The rows that are held back to settle the widths.
const SAMPLE_ROWS: usize = 1000;
/// The rows that are counted beyond those shown. Counting them all could mean reading a whole store.
const MOST_COUNTED: u64 = 100_000;
/// A text column narrower than this says too little.
const NARROWEST: usize = 12;
/// In a file nothing is cut, and one huge value must not pad every other row.
const WIDEST_PADDING: usize = 120;
/// So few rows are shown whole, value by value, rather than cut.
const FEW_ROWS: usize = 2;
const GAP: &str = "  ";

type Row = Vec<String>;

pub(super) struct Table<'a> {
    columns: Vec<Column>,
    style: Style,
    /// `None` while rows are held back.
    layout: Option<Layout>,
    held: Vec<Row>,
    shown: usize,
    total: u64,
    has_cut: bool,
    out: &'a mut dyn Write,
}

struct Column {
    name: String,
    is_number: bool,
    /// Numbers and times are never cut.
    is_whole: bool,
}

enum Layout {
    Grid(Vec<usize>),
    /// One value on each line.
    Records,
}

impl<'a> Table<'a> {
    pub(super) fn new(names: Vec<String>, schema: &Schema, style: &Style, out: &'a mut dyn Write) -> Table<'a> {
        let columns = names.iter().zip(schema.fields()).map(|(name, field)| {
            let is_number = field.data_type().is_numeric();
            Column { name: one_line(name), is_number, is_whole: is_number || field.data_type().is_temporal() }
        });
        let columns = columns.collect();
        Table { columns, style: *style, layout: None, held: Vec::new(), shown: 0, total: 0, has_cut: false, out }
    }

    fn is_full(&self) -> bool {
        self.style.max_rows.is_some_and(|most| self.shown + self.held.len() >= most)
    }

    /// Chooses the layout from the rows that were held back, and prints them.
    fn settle(&mut self) -> io::Result<()> {
        let layout = self.grid().map_or(Layout::Records, Layout::Grid);
        if let Layout::Grid(widths) = &layout {
            let names: Row = self.columns.iter().map(|column| column.name.clone()).collect();
            let rules: Row = widths.iter().map(|width| "─".repeat(*width)).collect();
            let header = self.grid_line(&names, widths);
            let bold = if self.style.colour { anstyle::Style::new().bold() } else { anstyle::Style::new() };
            writeln!(self.out, "{bold}{header}{bold:#}\n{}", rules.join(GAP))?;
        }
        self.layout = Some(layout);
        std::mem::take(&mut self.held).into_iter().try_for_each(|row| self.print(&row))
    }

    /// The widths of the columns, unless the rows are better shown value by value.
    fn grid(&self) -> Option<Vec<usize>> {
        let is_few = (1..=FEW_ROWS).contains(&self.held.len());
        if self.style.expanded || is_few && self.held.iter().flatten().any(|value| value.contains('\n')) {
            return None;
        }
        let of_values = |index: usize| self.held.iter().map(|row| one_line(&row[index]).width()).max().unwrap_or(0);
        let bounds = self.columns.iter().enumerate().map(|(index, column)| {
            let values = of_values(index);
            let widest = values.max(column.name.width());
            (widest.min(if column.is_whole { values.max(NARROWEST) } else { NARROWEST }), widest)
        });
        let bounds: Vec<(usize, usize)> = bounds.collect();
        let capped = |cap: usize| bounds.iter().map(move |&(narrowest, widest)| widest.min(cap).max(narrowest));
        let Some(width) = self.style.width else { return Some(capped(WIDEST_PADDING).collect()) };
        let room = width.saturating_sub(GAP.len() * bounds.len().saturating_sub(1));
        let cap = (0..=width).rev().find(|cap| capped(*cap).sum::<usize>() <= room)?;
        (!is_few || capped(cap).eq(capped(usize::MAX))).then(|| capped(cap).collect())
    }

    fn print(&mut self, row: &Row) -> io::Result<()> {
        match &self.layout {
            Some(Layout::Grid(widths)) => {
                let is_cut = |(value, width): (&String, &usize)| one_line(value).width() > *width;
                self.has_cut |= self.style.width.is_some() && row.iter().zip(widths).any(is_cut);
                let line = self.grid_line(row, widths);
                writeln!(self.out, "{line}")?;
            }
            _ => self.print_record(row)?,
        }
        self.shown += 1;
        Ok(())
    }

    fn grid_line(&self, row: &Row, widths: &[usize]) -> String {
        let cells = row.iter().zip(widths).zip(&self.columns).map(|((value, width), column)| {
            let value = one_line(value);
            let value = if self.style.width.is_some() && !(column.is_whole && value != column.name) {
                cut(&value, *width).into_owned()
            } else {
                value
            };
            let padding = " ".repeat(width.saturating_sub(value.width()));
            if column.is_number { padding + &value } else { value + &padding }
        });
        cells.collect::<Vec<_>>().join(GAP).trim_end().to_owned()
    }

    fn print_record(&mut self, row: &Row) -> io::Result<()> {
        let longest_name = self.columns.iter().map(|column| column.name.width()).max().unwrap_or(0);
        let indent = longest_name.min(self.style.width.map_or(usize::MAX, |width| width / 3));
        let room = self.style.width.map_or(usize::MAX, |width| width.saturating_sub(indent + GAP.len()).max(1));
        writeln!(self.out, "── row {} ──", number(self.shown as u64 + 1))?;
        for (column, value) in self.columns.iter().zip(row) {
            let mut name = cut(&column.name, indent);
            for line in value.split('\n').map(|line| printable(&line.replace('\t', "    ")).into_owned()) {
                for piece in textwrap::wrap(&line, room) {
                    let padding = " ".repeat(indent.saturating_sub(name.width()));
                    writeln!(self.out, "{}", format!("{name}{padding}{GAP}{piece}").trim_end())?;
                    name = "".into();
                }
            }
        }
        Ok(())
    }

    fn footer(&self) -> Option<String> {
        let (shown, total) = (number(self.shown as u64), number(self.total));
        let (all, whole) = if self.style.in_shell { (".rows 0", ".expanded") } else { ("--max-rows 0", "-x") };
        let rows = if self.total > self.shown as u64 + MOST_COUNTED {
            format!("{shown} of more than {} rows; {all} shows all", number(MOST_COUNTED))
        } else if self.total > self.shown as u64 {
            format!("{shown} of {total} rows; {all} shows all")
        } else if self.style.width.is_some() {
            format!("{total} {}", if self.total == 1 { "row" } else { "rows" })
        } else {
            return None;
        };
        Some(if self.has_cut { format!("{rows}; {whole} cuts nothing") } else { rows })
    }
}

impl Writer for Table<'_> {
    fn write(&mut self, batch: &RecordBatch) -> anyhow::Result<ControlFlow<()>> {
        self.total += batch.num_rows() as u64;
        let mut columns = if self.is_full() { Vec::new() } else { Cells::of_batch(batch)? };
        for index in 0..batch.num_rows() {
            if self.is_full() {
                break;
            }
            let row = columns.iter_mut().map(|cells| cells.get(index).unwrap_or("").to_owned()).collect();
            match self.layout {
                Some(_) => self.print(&row)?,
                None => self.held.push(row),
            }
            if self.held.len() == SAMPLE_ROWS {
                self.settle()?;
            }
        }
        let has_counted_enough = self.total > (self.shown + self.held.len()) as u64 + MOST_COUNTED;
        Ok(if has_counted_enough { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    }

    fn finish(mut self: Box<Self>) -> anyhow::Result<()> {
        if self.layout.is_none() {
            self.settle()?;
        }
        if let Some(footer) = self.footer() {
            writeln!(self.out, "({footer})")?;
        }
        Ok(())
    }
}

fn one_line(text: &str) -> String {
    printable(&text.replace('\n', "\\n").replace('\t', " ")).into_owned()
}
