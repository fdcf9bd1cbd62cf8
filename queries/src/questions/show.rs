//! The records themselves, as they were written.

use std::collections::BTreeMap;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use anyhow::Result;
use foldhash::HashMap;
use logweir_patterns::{printable, printable_lines};
use unicode_width::UnicodeWidthStr;

use super::query::Query;
use super::record::{Record, RecordKind};
use super::selection::Selection;
use crate::Session;

/// Red is left for the marked records.
const WRITER_COLOURS: [AnsiColor; 5] =
    [AnsiColor::Cyan, AnsiColor::Green, AnsiColor::Magenta, AnsiColor::Yellow, AnsiColor::Blue];
/// A longer name of a writer is not made up for by the others.
const MOST_PADDING: usize = 32;

/// Some records, from all sources in time order, with their neighbours.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Show {
    pub selection: Selection,
    /// How many records before and after each match, in its source, come with it.
    pub context: u32,
    pub places: Places,
    /// Whether writers have colours, and neighbours are dimmed.
    pub colour: bool,
    /// Whether control characters are printed as they are, and not made visible.
    pub verbatim: bool,
    /// Whether an Event is one line, and not its manifest. With [`Places::Writers`] it always is.
    pub brief_events: bool,
}

/// How the text says where a record stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Places {
    Nowhere,
    /// The source above its records, and the line before each.
    Headings,
    /// `file:line:` before each record.
    Prefixes,
    /// The writer and the line before each record, and at the end each writer's file.
    Writers,
}

impl Show {
    pub fn new(selection: Selection) -> Show {
        Show { selection, context: 0, places: Places::Nowhere, colour: false, verbatim: false, brief_events: false }
    }

    /// Rows of `ts`, `source`, `line` and `raw`; with context also `matched`, and `record`, which counts in the source.
    pub fn query(&self) -> Query {
        self.selecting(Record::WRITTEN)
    }

    pub(crate) fn selecting(&self, columns: &str) -> Query {
        let mut query = match self.context {
            0 => Query::new(include_str!("../../sql/show.sql")),
            _ => Query::new(include_str!("../../sql/show_context.sql")),
        };
        query.set("context", i64::from(self.context));
        query.fill("columns", columns);
        query.fill("order", if self.selection.is_one_log { "seq" } else { "ts, source_id, seq" });
        self.selection.fill(&mut query);
        query
    }

    fn style(&self, style: Style) -> Style {
        if self.colour { style } else { Style::new() }
    }

    /// Prints the records, and says whether there were any.
    pub async fn print(&self, session: &Session, out: &mut dyn Write) -> Result<bool> {
        let mut printer = Printer::default();
        printer.print(self, session, out).await?;
        Ok(printer.finish(self, out)?)
    }
}

/// Prints the records of one session after another, as one list.
#[derive(Default)]
pub struct Printer {
    /// The source of the record before.
    current: Option<String>,
    latest_records: HashMap<String, i64>,
    writer_width: usize,
    /// The files of each writer that was named, and its colour.
    files: BTreeMap<String, (Style, Vec<String>)>,
}

impl Printer {
    pub async fn print(&mut self, show: &Show, session: &Session, out: &mut dyn Write) -> Result<()> {
        let is_brief = show.brief_events || show.places == Places::Writers;
        let query = if is_brief { show.selecting(Record::WHOLE) } else { show.query() };
        // A program that reads the lines must get each once.
        let is_told = |it: &&Record| it.kind != RecordKind::Evidence || show.places == Places::Writers;
        let (mut rows, mut state) = (query.run(session).await?, show.selection.state().filter(is_told).peekable());
        while let Some(batch) = rows.next().await? {
            let records = Record::of_batch(&batch)?;
            if show.places == Places::Writers {
                let widths = records.iter().map(|it| it.writer().width()).filter(|width| *width <= MOST_PADDING);
                self.writer_width = widths.fold(self.writer_width, usize::max);
            }
            for record in &records {
                while let Some(earlier) = state.next_if(|it| it.ts <= record.ts) {
                    if earlier.kind != RecordKind::Evidence || earlier.place() != record.place() {
                        self.record(show, earlier, out)?;
                    }
                }
                self.record(show, record, out)?;
            }
        }
        Ok(state.try_for_each(|later| self.record(show, later, out))?)
    }

    /// Says whether there were any records.
    fn finish(self, show: &Show, out: &mut dyn Write) -> io::Result<bool> {
        let dim = show.style(Style::new().dimmed());
        out.write_all(if self.files.is_empty() { b"" } else { b"\n" })?;
        for (writer, (style, sources)) in &self.files {
            for (at, source) in sources.iter().enumerate() {
                writeln!(out, "{style}{}{style:#} {dim}{}{dim:#}", self.label(writer, at), printable(source))?;
            }
        }
        Ok(self.current.is_some())
    }

    fn record(&mut self, show: &Show, record: &Record, out: &mut dyn Write) -> io::Result<()> {
        let Record { source, line, .. } = record;
        let follows_gap = record.context.is_some_and(|(number, _)| {
            self.latest_records.insert(source.clone(), number).map(|last| last + 1) != Some(number)
        });
        let is_new_source = self.current.as_ref() != Some(source);
        if show.places == Places::Headings && is_new_source {
            writeln!(out, "{}==> {} <==", if self.current.is_some() { "\n" } else { "" }, printable(source))?;
        } else if follows_gap && self.current.is_some() {
            writeln!(out, "--")?;
        }
        if is_new_source {
            self.current = Some(source.clone());
        }
        let is_marked = record.is_marked || show.selection.marked.contains(&record.key);
        let (mark, style) = match record.context {
            Some((_, false)) => ('-', Style::new().dimmed()),
            _ if is_marked && show.places == Places::Writers => ('>', AnsiColor::Red.on_default().bold()),
            _ => (':', Style::new()),
        };
        let (style, green) = (show.style(style), show.style(AnsiColor::Green.on_default()));
        match (show.places, line) {
            (Places::Prefixes, _) => write!(out, "{green}{}{mark}{green:#}", printable(&record.place()))?,
            (Places::Headings, Some(line)) => write!(out, "{green}{line}{mark}{green:#}")?,
            (Places::Writers, _) => self.writer(show, record, mark, out)?,
            _ => {}
        }
        // An Event's manifest is long, and says the same as its message.
        let text = if record.kind == RecordKind::Log { &record.raw } else { &record.summary() };
        writeln!(out, "{style}{}{style:#}", if show.verbatim { text.into() } else { printable_lines(text) })
    }

    fn writer(&mut self, show: &Show, record: &Record, mark: char, out: &mut dyn Write) -> io::Result<()> {
        let (writer, dim) = (printable(&record.writer()).into_owned(), show.style(Style::new().dimmed()));
        let style = show.style(WRITER_COLOURS[record.colour(WRITER_COLOURS.len())].on_default());
        let (_, sources) = self.files.entry(writer.clone()).or_insert((style, Vec::new()));
        let at = sources.iter().position(|source| *source == record.source).unwrap_or(sources.len());
        sources.extend((at == sources.len()).then(|| record.source.clone()));
        let line = record.line.map(|line| line.to_string()).unwrap_or_default();
        write!(out, "{style}{}{style:#} {dim}{line:>5}{mark}{dim:#} ", self.label(&writer, at))
    }

    /// A writer's second file and those after it have a number, so that a label and a line lead to one place.
    fn label(&self, writer: &str, file: usize) -> String {
        let label = if file == 0 { writer.to_owned() } else { format!("{writer}#{}", file + 1) };
        format!("{label}{:1$}", "", (self.writer_width + "#2".len()).saturating_sub(label.width()))
    }
}
