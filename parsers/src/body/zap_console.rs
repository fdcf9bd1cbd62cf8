//! zap's console encoding: time, level, logger, caller, message and a JSON object, with tabs between them.
//!
//! The logger, the caller and the object may be missing, and the journal or a paste may have made spaces of the tabs.

use super::Body;
use super::header::level_of;
use crate::scan::json::collect_members;
use crate::scan::{is_blank, is_caller, split_while, split_word};
use crate::scratch::Context;
use crate::time::{self, Stamp};

pub(super) fn read<'a>(line: &'a str, cx: &mut Context<'a>) -> Option<Body<'a>> {
    let (stamp, rest) = time::scan::iso(line).or_else(|| time::scan::epoch(line))?;
    let (gap, rest) = split_while(rest, is_blank);
    let tabs = gap == "\t";
    // With spaces only, a time without a zone is some other library's.
    if gap.is_empty() || !(tabs || matches!(stamp, Stamp::Exact { .. })) {
        return None;
    }
    let (level, _, rest) = cell(rest);
    let level = level_of(level, cx).filter(|_| !level.starts_with(|first: char| first.is_ascii_digit()))?;
    let mut body = Body { takes_prose: true, stamp: Some(stamp), level: Some(level), ..Body::new("zap", rest) };
    if let Some(before) = split_context(rest, tabs, cx) {
        body.message = before;
        body.fields = cx.take_fields();
    }
    let (first, first_gap, after_first) = cell(body.message);
    let (second, second_gap, after_second) = cell(after_first);
    let ends_cell = |gap: &str| !tabs || gap != " ";
    if is_caller(first) && ends_cell(first_gap) {
        (body.caller, body.message) = (Some(first), after_first);
    } else if is_caller(second) && ends_cell(first_gap) && ends_cell(second_gap) {
        (body.logger, body.caller, body.message) = (Some(first), Some(second), after_second);
    } else if !after_first.is_empty() && if tabs { first_gap.starts_with('\t') } else { first_gap.len() > 1 } {
        (body.logger, body.message) = (Some(first), after_first);
    }
    Some(body)
}

/// A word, the white space after it, and the rest.
fn cell(text: &str) -> (&str, &str, &str) {
    let (word, rest) = split_word(text);
    let (gap, rest) = if rest.starts_with('\t') { rest.split_at(1) } else { split_while(rest, is_blank) };
    (word, gap, rest)
}

/// Collects the members of the object that ends `text`, and returns what comes before it.
fn split_context<'a>(text: &'a str, tabs: bool, cx: &mut Context<'a>) -> Option<&'a str> {
    /// A message may hold JSON too, but trying every brace would take quadratic time.
    const TRIES: usize = 4;
    if !text.ends_with('}') {
        return None;
    }
    if tabs {
        let (before, object) = text.rsplit_once('\t')?;
        return collect_members(object, cx).map(|()| before);
    }
    let (at, _) =
        text.match_indices(" {\"").take(TRIES).find(|(at, _)| collect_members(&text[at + 1..], cx).is_some())?;
    Some(text[..at].trim_ascii_end())
}
