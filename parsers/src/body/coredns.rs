//! CoreDNS: `[ERROR] plugin/errors: text`, and its query log. It writes no time.

use nom::bytes::complete::tag;
use nom::character::complete::alpha1;
use nom::sequence::delimited;

use super::Body;
use crate::scratch::Context;
use crate::{Level, scan};

/// How the lines begin that come from the server itself, not from a plugin.
const SERVER_NOTICES: [&str; 6] =
    ["CoreDNS-", "Reloading", "Restart failed", "SIGTERM: ", "SIGINT: ", "No files matching"];

pub(super) fn read<'a>(line: &'a str, _: &mut Context<'a>) -> Option<Body<'a>> {
    let (level, message) = scan::read(delimited(tag("["), alpha1, tag("] ")), line)?;
    let level = Level::from_name(level)?;
    // Many scripts put a level in brackets, so the text has to be CoreDNS's too.
    let is_query = || message.contains(" - ") && message.contains(" IN ");
    let known = message.starts_with("plugin/") || SERVER_NOTICES.iter().any(|it| message.starts_with(it)) || is_query();
    known.then(|| Body { level: Some(level), ..Body::new("coredns", message) })
}
