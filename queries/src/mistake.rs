//! Turns DataFusion's errors into short messages that point at the place in the SQL.

use std::fmt;
use std::ops::Range;

use datafusion::common::{Column, SchemaError};
use datafusion::error::DataFusionError;
use datafusion::sql::sqlparser::parser::ParserError;
use logweir_patterns::printable;
use unicode_width::UnicodeWidthStr;

use crate::workarounds::messages::{self, Complaint, Place, shortened};

/// Why a statement failed.
#[derive(Debug)]
pub(crate) struct Mistake {
    pub(crate) kind: Kind,
    pub(crate) message: String,
    pub(crate) hint: Option<String>,
    /// The function that was called with the wrong arguments.
    pub(crate) function: Option<String>,
    /// Bytes of `sql`, on character boundaries.
    place: Option<Range<usize>>,
    sql: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Syntax,
    UnknownColumn,
    UnknownTable,
    Memory,
    Other,
}

impl Mistake {
    /// Explains the `error` that `sql` gave; `tables` are the names to suggest.
    pub(crate) fn new(error: &DataFusionError, sql: &str, tables: &[String]) -> Mistake {
        let error = error.iter().next().unwrap_or(error);
        let diagnostic = error.diagnostic();
        let place = diagnostic.and_then(|diagnostic| diagnostic.span).and_then(|span| {
            Some(offset(sql, span.start.line, span.start.column)?..offset(sql, span.end.line, span.end.column)?)
        });
        let hint = diagnostic.and_then(|diagnostic| diagnostic.helps.first()).map(|help| help.message.clone());
        let mut mistake =
            Mistake { kind: Kind::Other, message: String::new(), hint, function: None, place, sql: sql.to_owned() };
        match error.find_root() {
            DataFusionError::SQL(error, _) => mistake.syntax(error),
            DataFusionError::SchemaError(error, _) => match &**error {
                SchemaError::FieldNotFound { field, valid_fields } => mistake.unknown_column(field, valid_fields),
                other => mistake.message = other.to_string(),
            },
            DataFusionError::ResourcesExhausted(reason) if !messages::is_of_disk(reason) => {
                mistake.kind = Kind::Memory;
                mistake.message =
                    format!("the query needs more memory than --memory-limit allows: {}", shortened(reason));
                mistake.hint = Some("raise the limit, or choose fewer rows or columns".into());
            }
            DataFusionError::Plan(message) => mistake.planning(message, tables),
            DataFusionError::NotImplemented(message) => mistake.message = format!("not supported: {message}"),
            other => mistake.message = shortened(&other.message()),
        }
        if messages::is_failed_cast(&mistake.message) && sql.to_ascii_lowercase().contains("cast") {
            mistake.hint = Some("TRY_CAST gives null for such a value; conditions are tested in no fixed order".into());
        }
        mistake
    }

    /// The place, in characters from 1, as the PostgreSQL protocol gives it.
    pub(crate) fn position(&self) -> Option<usize> {
        Some(self.sql.get(..self.place.as_ref()?.start)?.chars().count() + 1)
    }

    fn syntax(&mut self, error: &ParserError) {
        self.kind = Kind::Syntax;
        let text = match error {
            ParserError::TokenizerError(text) | ParserError::ParserError(text) => text,
            ParserError::RecursionLimitExceeded => "the query is nested too deeply",
        };
        let (message, place) = messages::syntax(text);
        let start = match place {
            Place::At(line, column) => offset(&self.sql, line, column),
            Place::End => Some(self.sql.trim_end().len()),
            Place::Unknown => None,
        };
        if let Some(start) = start {
            let rest = &self.sql[start..];
            self.place = Some(start..start + rest.find(|c| !is_word(c)).unwrap_or(rest.len()));
        }
        self.message = message;
    }

    fn unknown_column(&mut self, column: &Column, known: &[Column]) {
        let name = &column.name;
        self.kind = Kind::UnknownColumn;
        self.message = format!("there is no column {}", column.flat_name());
        self.point_at(name);
        let mut names: Vec<&str> = Vec::new();
        for known in known.iter().map(|known| known.name.as_str()) {
            if !names.contains(&known) {
                names.push(known);
            }
        }
        let in_double_quotes = self.sql.contains(&format!("\"{name}\""));
        self.hint = match (known.iter().find(|known| known.name == *name), nearest(name, names.iter().copied())) {
            (Some(same), _) => Some(format!("did you mean {}?", same.flat_name())),
            (None, Some(near)) => Some(format!("did you mean {near}?")),
            (None, None) if in_double_quotes => Some(format!("text goes in single quotes: '{name}'")),
            (None, None) if names.contains(&"fields") => Some(format!("a key of the record is fields['{name}']")),
            (None, None) => (!names.is_empty()).then(|| format!("the columns are {}", names.join(", "))),
        };
    }

    fn planning(&mut self, message: &str, tables: &[String]) {
        match Complaint::of(message) {
            Some(Complaint::UnknownTable(name)) => {
                self.kind = Kind::UnknownTable;
                self.message = format!("there is no table {name}");
                self.point_at(name);
                self.hint = Some(match nearest(name, tables.iter().map(String::as_str)) {
                    Some(near) => format!("did you mean {near}?"),
                    None => format!("the tables are {}", tables.join(", ")),
                });
            }
            Some(Complaint::UnknownFunction { name, suggested }) => {
                self.message = format!("there is no function {name}");
                self.point_at(name);
                self.hint = nearest(name, suggested).map(|near| format!("did you mean {near}?"));
            }
            Some(Complaint::WrongArguments(call)) => {
                let name = call.split('(').next().unwrap_or(call);
                self.message =
                    format!("the arguments do not fit: {}", call.replace("Utf8View", "text").replace("Utf8", "text"));
                self.point_at(name);
                (self.hint, self.function) = (None, Some(name.to_owned()));
            }
            Some(Complaint::NotGrouped(name)) => {
                self.message = format!("{name} must be in GROUP BY, or inside an aggregate such as min()");
                self.hint = None;
            }
            Some(Complaint::JsonOfMap) => {
                self.message = "fields is a map, not JSON".into();
                self.hint =
                    Some("write fields['key']; a value that is JSON takes ->>, as in fields['pod']->>'name'".into());
            }
            Some(Complaint::SameColumnTwice) => {
                self.message = "the same column is selected twice".into();
                self.hint = Some("give one of them another name with AS".into());
            }
            None => self.message = shortened(message),
        }
    }

    /// Falls back on the first place where `name` stands as a word.
    fn point_at(&mut self, name: &str) {
        let (sql, name) = (self.sql.to_ascii_lowercase(), name.to_ascii_lowercase());
        let mut places = sql.match_indices(&name).map(|(start, _)| start..start + name.len());
        let word =
            places.find(|place| !sql[..place.start].ends_with(is_word) && !sql[place.end..].starts_with(is_word));
        self.place = self.place.take().or(word);
    }

    /// The line of the mistake, cut to what fits around it, and a line of carets.
    fn excerpt(&self, place: &Range<usize>) -> Option<String> {
        const AROUND: usize = 36;
        let (before, rest) = self.sql.split_at_checked(place.start)?;
        let number = before.matches('\n').count() + 1;
        let before = before.rsplit('\n').next()?;
        let rest = rest.lines().next().unwrap_or("");
        let marked = rest.get(..place.len()).unwrap_or(rest);
        let visible = |text: &str| printable(&text.replace('\t', " ")).into_owned();
        let before = match before.char_indices().nth_back(AROUND) {
            Some((start, _)) if before.len() + rest.len() > 2 * AROUND => format!("…{}", visible(&before[start..])),
            _ => visible(before),
        };
        let after =
            crate::fit::cut(&visible(rest), (2 * AROUND).saturating_sub(before.width()).max(AROUND)).into_owned();
        let gutter = " ".repeat(number.to_string().len());
        let carets = "^".repeat(visible(marked).width().clamp(1, AROUND));
        Some(format!("  {number} | {before}{after}\n  {gutter} | {}{carets}", " ".repeat(before.width())))
    }
}

impl fmt::Display for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        if let Some(excerpt) = self.place.as_ref().and_then(|place| self.excerpt(place)) {
            write!(f, "\n{excerpt}")?;
        }
        self.hint.iter().try_for_each(|hint| write!(f, "\n  {hint}"))
    }
}

impl std::error::Error for Mistake {}

/// The one of `names` that `typed` is most likely a slip for.
pub(crate) fn nearest<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let slips = typed.chars().count().div_ceil(4);
    let meant = match typed.as_str() {
        "time" | "timestamp" | "date" => "ts",
        "msg" => "message",
        "severity" => "level",
        "node" | "hostname" => "host",
        "file" | "path" => "source",
        other => other,
    };
    let distance = |name: &str| if name == meant { 0 } else { strsim::osa_distance(&typed, &name.to_lowercase()) };
    names
        .into_iter()
        .map(|name| (distance(name), name))
        .min()
        .filter(|(distance, _)| *distance <= slips)
        .map(|(_, name)| name)
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The byte at a line and a column of characters, both from 1.
fn offset(sql: &str, line: u64, column: u64) -> Option<usize> {
    let lines_before = usize::try_from(line.checked_sub(1)?).ok()?;
    let start: usize = sql.split_inclusive('\n').take(lines_before).map(str::len).sum();
    let mut boundaries = sql[start..].char_indices().map(|(index, _)| start + index).chain([sql.len()]);
    boundaries.nth(usize::try_from(column.checked_sub(1)?).ok()?)
}
