//! A web server's access log: `10.0.0.9 - - [01/Feb/2024:09:30:00 +0000] "GET /api HTTP/1.1" 502 157 ...`.

use nom::bytes::complete::{is_not, tag};
use nom::character::complete::{alpha1, digit1, i16 as year, u8 as day};
use nom::sequence::{delimited, preceded, terminated};

use super::{Body, status};
use crate::scan::{self, skip_blanks};
use crate::scratch::Context;
use crate::time::{self, Local, month};

pub(super) fn read<'a>(line: &'a str, cx: &mut Context<'a>) -> Option<Body<'a>> {
    let word = || terminated(is_not(" "), tag(" "));
    let date = (preceded(tag("["), day), delimited(tag("/"), alpha1, tag("/")), terminated(year, tag(":")));
    let ((client, _, _user, (day, name, year)), rest) = scan::read((word(), word(), word(), date), line)?;
    let (nanos, rest) = time::scan::time_of_day(rest)?;
    let (offset, rest) = time::scan::offset(rest.strip_prefix(' ')?)?;
    let stamp = Local::new(Some(year), month::number(name)?, day, nanos)?.at_offset(offset);
    let ((request, code), rest) = scan::read((delimited(tag("] \""), is_not("\""), tag("\" ")), digit1), rest)?;
    cx.fields.clear();
    cx.push_field("client", client);
    cx.push_field("status", code);
    cx.push_field("rest", skip_blanks(rest));
    cx.fields.extend(status::reason(code));
    Some(Body { stamp, level: Some(status::level(code)), fields: cx.take_fields(), ..Body::new("access", request) })
}
