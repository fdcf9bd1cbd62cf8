//! The records themselves, as they were written.

use std::borrow::Cow;
use std::io::{self, Write};

use anyhow::Result;
use foldhash::HashMap;
use logweir_patterns::printable;

use super::{Query, Selection, place, texts};
use crate::Session;

/// Some records, from all sources in time order, with their neighbours.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Show {
    pub selection: Selection,
    /// How many records before and after each match, in its source, come with it.
    pub context: u32,
    pub places: Places,
    /// Whether the neighbours are dimmed.
    pub colour: bool,
    /// Whether control characters are printed as they are, and not made visible.
    pub verbatim: bool,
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
}

impl Show {
    pub fn new(selection: Selection) -> Show {
        Show { selection, context: 0, places: Places::Nowhere, colour: false, verbatim: false }
    }

    /// Rows of `ts`, `source`, `line` and `raw`; with context also `matched`, and `record`, which counts in the source.
    pub fn query(&self) -> Query {
        let mut query = match self.context {
            0 => Query::new(include_str!("../../sql/show.sql")),
            _ => Query::new(include_str!("../../sql/show_context.sql")),
        };
        query.set("context", i64::from(self.context));
        self.selection.fill(&mut query);
        query
    }

    /// Prints the records, and says whether there were any.
    pub async fn print(&self, session: &Session, out: &mut dyn Write) -> Result<bool> {
        let mut rows = self.query().run(session).await?;
        let mut current: Option<String> = None;
        let mut latest_records: HashMap<String, u64> = HashMap::default();
        while let Some(batch) = rows.next().await? {
            for row in texts(&batch)? {
                let [_, Some(source), line, Some(raw), context @ ..] = &row[..] else { continue };
                let (is_match, follows_gap) = match context {
                    [Some(matched), Some(record)] => {
                        let record: u64 = record.parse()?;
                        (
                            matched == "true",
                            latest_records.insert(source.clone(), record).map(|last| last + 1) != Some(record),
                        )
                    }
                    _ => (true, false),
                };
                if self.places == Places::Headings && current.as_ref() != Some(source) {
                    writeln!(out, "{}==> {} <==", if current.is_some() { "\n" } else { "" }, printable(source))?;
                } else if follows_gap && current.is_some() {
                    writeln!(out, "--")?;
                }
                self.record(source, line.as_deref(), raw, is_match, out)?;
                current = Some(source.clone());
            }
        }
        Ok(current.is_some())
    }

    fn record(
        &self,
        source: &str,
        line: Option<&str>,
        raw: &str,
        is_match: bool,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let mark = if is_match { ':' } else { '-' };
        let prefix = match (self.places, line) {
            (Places::Prefixes, _) => format!("{}{mark}", place(source, line)),
            (Places::Headings, Some(line)) => format!("{line}{mark}"),
            _ => String::new(),
        };
        let text = if self.verbatim { raw.into() } else { keeping_layout(raw) };
        match (self.colour, is_match) {
            (false, _) => writeln!(out, "{prefix}{text}"),
            (true, true) => writeln!(out, "\x1b[32m{prefix}\x1b[0m{text}"),
            (true, false) => writeln!(out, "\x1b[2m{prefix}{text}\x1b[0m"),
        }
    }
}

/// Makes control characters visible, except line ends and tabs.
fn keeping_layout(raw: &str) -> Cow<'_, str> {
    let piece = |piece| match str::strip_suffix(piece, ['\n', '\t']) {
        Some(text) => printable(text) + &piece[text.len()..],
        None => printable(piece),
    };
    raw.split_inclusive(['\n', '\t']).map(piece).reduce(|text, piece| text + piece).unwrap_or_default()
}
