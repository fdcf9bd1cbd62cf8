//! Any other line that begins with a date and time, as Python's and Java's loggers write: `2024-02-01 09:30:00,123 WARN text`.

use super::Body;
use crate::scan::{skip_blanks, split_word};
use crate::scratch::Context;
use crate::{Level, time};

pub(super) fn read<'a>(line: &'a str, _: &mut Context<'a>) -> Option<Body<'a>> {
    let (stamp, rest) = match line.strip_prefix('[') {
        Some(rest) => time::scan::iso(rest).and_then(|(stamp, rest)| Some((stamp, rest.strip_prefix(']')?)))?,
        None => time::scan::iso(line)?,
    };
    if !(rest.is_empty() || rest.starts_with([' ', '\t'])) {
        return None;
    }
    let text = skip_separator(rest);
    // Only the word right after the time can be a level, and only where it is marked as one.
    let (word, after_word) = split_word(text);
    let name = word.trim_matches(['[', ']', ':']);
    let is_marked = name.len() < word.len() || name.bytes().all(|byte| byte.is_ascii_uppercase());
    let level = Level::from_name(name).filter(|_| is_marked);
    let message = if level.is_some() { skip_separator(after_word) } else { text };
    Some(Body { stamp: Some(stamp), level, ..Body::new("dated", message) })
}

fn skip_separator(text: &str) -> &str {
    let text = skip_blanks(text);
    text.strip_prefix("- ").or_else(|| text.strip_prefix("| ")).unwrap_or(text)
}
