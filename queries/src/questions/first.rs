//! The first and the last occurrence, with file and line.

use std::io::Write;

use anyhow::Result;
use logweir_diagnosis::phrases;
use logweir_patterns::printable;

use super::wording::{WIDTH, clock, place};
use super::{Key, Query, Selection};
use crate::Session;
use crate::fit::cut;
use crate::output::texts;

/// For each group of records, when and where it began and ended.
pub struct First {
    selection: Selection,
    by: Key,
}

impl First {
    pub fn new(selection: Selection, by: Key) -> First {
        First { selection, by }
    }

    /// A row for each group, the earliest first.
    pub fn query(&self) -> Query {
        let mut query = Query::new(include_str!("../../sql/first.sql"));
        let key = self.by.expression(&mut query);
        query.fill("key", &key);
        query.fill("name", &self.by.name());
        self.selection.fill(&mut query);
        query
    }

    /// Prints a paragraph for each group, and says whether there was any.
    pub async fn print(&self, session: &Session, width: Option<usize>, out: &mut dyn Write) -> Result<bool> {
        let mut rows = self.query().run(session).await?;
        let mut has_printed = false;
        while let Some(batch) = rows.next().await? {
            for row in texts(&batch)? {
                if has_printed {
                    writeln!(out)?;
                }
                self.paragraph(&row, width.unwrap_or(WIDTH), out)?;
                has_printed = true;
            }
        }
        Ok(has_printed)
    }

    fn paragraph(&self, row: &[Option<String>], width: usize, out: &mut dyn Write) -> Result<()> {
        let [key, Some(count), Some(first), Some(first_source), first_line, rest @ ..] = row else { return Ok(()) };
        let [Some(last), Some(last_source), last_line, level, Some(template_id), Some(message)] = rest else {
            return Ok(());
        };
        let by_template = matches!(&self.by, Key::Column(name) if name == "template");
        writeln!(out, "{}", two_lines(&printable(key.as_deref().unwrap_or("(none)")), width, ""))?;
        let level = level.as_deref().map_or(String::new(), |level| format!("{level}, "));
        let count = phrases::count(count.parse()?, "record");
        let about = if by_template {
            format!("  {count}, {level}template {template_id}")
        } else {
            format!("  {count}; the first: {level}{}", printable(message))
        };
        writeln!(out, "{}", two_lines(&about, width, "    "))?;
        let (first_place, last_place) =
            (place(first_source, first_line.as_deref()), place(last_source, last_line.as_deref()));
        writeln!(out, "  first {}Z  {first_place}", clock(first))?;
        if (first, &first_place) != (last, &last_place) {
            writeln!(out, "  last  {}Z  {last_place}", clock(last))?;
        }
        Ok(())
    }
}

/// One line would often cut a message just before its error.
fn two_lines(text: &str, width: usize, indent: &str) -> String {
    let options = textwrap::Options::new(width).subsequent_indent(indent);
    match &textwrap::wrap(&cut(text, 3 * width), options)[..] {
        [first, second, third, ..] => format!("{first}\n{}", cut(&format!("{second} {}", third.trim_start()), width)),
        lines => lines.join("\n"),
    }
}
