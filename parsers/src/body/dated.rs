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
    let body = Body { stamp: Some(stamp), ..Body::new("dated", text) };
    Some(with_level(body).unwrap_or(body))
}

/// A level counts only where it is marked as one and stands in the header: first, or after a thread in brackets or a
/// logger between dashes.
fn with_level(body: Body<'_>) -> Option<Body<'_>> {
    const MOST_CELLS: usize = 4;
    let (mut text, mut logger) = (body.message, None);
    for _ in 0..MOST_CELLS {
        let (word, rest) = split_word(text);
        let name = word.trim_matches(['[', ']', ':']);
        let is_marked = name.len() < word.len() || name.bytes().all(|byte| byte.is_ascii_uppercase());
        text = skip_separator(rest);
        if let Some(level) = Level::from_name(name).filter(|_| is_marked) {
            return Some(Body { takes_prose: true, level: Some(level), logger, message: text, ..body });
        } else if text.len() < skip_blanks(rest).len() {
            logger = Some(name);
        } else if !(word.starts_with('[') && word.ends_with(']')) {
            break;
        }
    }
    None
}

fn skip_separator(text: &str) -> &str {
    let text = skip_blanks(text);
    text.strip_prefix("- ").or_else(|| text.strip_prefix("| ")).unwrap_or(text)
}
