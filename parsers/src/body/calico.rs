//! Calico: `2024-02-01 09:30:00.123 [WARNING][65] felix/health.go 211: text key="value"`.

use nom::bytes::complete::{is_not, tag};
use nom::character::complete::{alpha1, digit1, u32 as number};
use nom::sequence::{delimited, terminated};

use super::{Body, logfmt};
use crate::Level;
use crate::scan::{self, after_space};
use crate::scratch::Context;
use crate::time::{self, Stamp};

pub(super) fn read<'a>(line: &'a str, cx: &mut Context<'a>) -> Option<Body<'a>> {
    let (local, rest) = time::scan::date_and_time(line, b'-')?;
    let header = (
        delimited(tag(" ["), alpha1, tag("]")),
        delimited(tag("["), number, tag("] ")),
        terminated(is_not(" "), tag(" ")),
        terminated(digit1, tag(":")),
    );
    let ((level, pid, file, number), rest) = scan::read(header, rest)?;
    let mut body = Body {
        stamp: Some(Stamp::Local(local)),
        level: Some(Level::from_name(level)?),
        pid: Some(pid),
        caller: Some(cx.concat(&[file, ":", number])),
        ..Body::new("calico", after_space(rest)?)
    };
    // The message is not quoted, so the pairs begin at the first word with a `=`, if nothing but pairs follow.
    if let Some(space) = body.message.split_once('=').and_then(|(before, _)| before.rfind(' '))
        && logfmt::collect_pairs(&body.message[space + 1..], cx).is_some()
    {
        body.message = &body.message[..space];
        body.fields = cx.take_fields();
    }
    Some(body)
}
