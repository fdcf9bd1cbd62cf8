//! The goproxy library: `2024/10/07 12:00:06 [002] WARN: Error dialing to ...`.

use nom::branch::alt;
use nom::bytes::complete::tag;
use nom::character::complete::digit1;
use nom::combinator::value;
use nom::sequence::delimited;

use super::{Body, golog};
use crate::Level;
use crate::scan::{self, after_space};
use crate::scratch::Context;

pub(super) fn read<'a>(line: &'a str, cx: &mut Context<'a>) -> Option<Body<'a>> {
    let body = golog::read_header(line)?;
    let level = alt((value(Level::Info, tag("INFO:")), value(Level::Warn, tag("WARN:"))));
    let ((padded, level), rest) = scan::read((delimited(tag("["), digit1, tag("] ")), level), body.message)?;
    let session = match padded.trim_start_matches('0') {
        "" => "0",
        session => session,
    };
    cx.fields.clear();
    cx.push_field("session", session);
    Some(Body { format: "goproxy", level: Some(level), message: after_space(rest)?, fields: cx.take_fields(), ..body })
}
