//! A record that is kept to be quoted.

use logweir_patterns::failure;
use serde::{Deserialize, Serialize};

use super::{KindKey, Rows};
use crate::time::Time;

/// More of a record than any report shows, so that a secret is masked before it is cut.
const SAMPLE_BYTES: usize = 16 << 10;

/// One record, kept as evidence.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Sample {
    pub(crate) ts: Time,
    pub(crate) seq: i64,
    pub(crate) line: Option<i64>,
    pub(crate) kind: KindKey,
    pub(crate) raw: String,
    /// The message and its error.
    pub(crate) statement: String,
    /// The other fields, as `key=value` pairs.
    pub(crate) details: String,
}

impl Sample {
    /// `None` if the row came without its text.
    pub(crate) fn of(rows: &impl Rows, row: usize) -> Option<Sample> {
        let text = rows.text(row)?;
        let fields = rows.fields(row).filter(|(_, value)| !value.is_empty());
        // The reason of an Event is a code, which its message says better.
        let error = failure::error_field(fields.clone()).filter(|_| rows.format(row) != "event");
        let statement = match (head(text.message), error) {
            (message, None) => message.to_owned(),
            ("", Some((_, error))) => head(error).to_owned(),
            // The frames of a trace stand between its first line and its exception.
            (message, Some((_, error))) if message.contains('\n') && message.contains(error) => {
                let first = message.lines().next().unwrap_or_default().trim_end_matches(':');
                if first.starts_with("Traceback") || first == error {
                    head(error).to_owned()
                } else {
                    format!("{first}: {}", head(error))
                }
            }
            (message, Some((_, error))) => format!("{message}: {}", head(error)),
        };
        let pairs = fields.filter(|field| Some(*field) != error && field.0 != "stacktrace").take(16);
        let details: Vec<_> = pairs.map(|(key, value)| pair(head(key), head(value))).collect();
        Some(Sample {
            ts: rows.row(row).ts,
            seq: text.seq,
            line: rows.line(row),
            kind: KindKey::of(rows, row),
            raw: head(text.raw).to_owned(),
            statement,
            details: details.join(" "),
        })
    }

    /// All that it says, for a signature's captures.
    pub(crate) fn text(&self) -> String {
        format!("{} {}", self.statement, self.details).trim().to_owned()
    }

    pub(crate) fn bytes(&self) -> usize {
        size_of::<Sample>() + self.raw.len() + self.statement.len() + self.details.len()
    }
}

fn pair(key: &str, value: &str) -> String {
    if value.contains(char::is_whitespace) { format!("{key}=\"{value}\"") } else { format!("{key}={value}") }
}

fn head(text: &str) -> &str {
    &text[..text.floor_char_boundary(SAMPLE_BYTES)]
}
