//! nginx's error log: `2024/02/01 09:30:00 [error] 31#31: *77 text, client: 10.0.0.9, server: shop, ...`.

use nom::bytes::complete::tag;
use nom::character::complete::{alpha1, digit1, u32 as number};
use nom::combinator::opt;
use nom::sequence::delimited;

use super::{Body, golog};
use crate::scratch::Context;
use crate::{Level, scan};

pub(super) fn read<'a>(line: &'a str, cx: &mut Context<'a>) -> Option<Body<'a>> {
    let body = golog::read_header(line)?;
    let header = (
        delimited(tag("["), alpha1, tag("] ")),
        number,
        delimited(tag("#"), digit1, tag(": ")),
        opt(delimited(tag("*"), digit1, tag(" "))),
    );
    let ((level, pid, _thread, connection), text) = scan::read(header, body.message)?;
    let level = Level::from_name(level)?;
    cx.fields.clear();
    if let Some(connection) = connection {
        cx.push_field("connection", connection);
    }
    let message = match text.find(", client: ") {
        Some(at) if collect_request(&text[at..], cx).is_some() => &text[..at],
        _ => {
            cx.fields.truncate(usize::from(connection.is_some()));
            text
        }
    };
    Some(Body { format: "nginx", level: Some(level), pid: Some(pid), message, fields: cx.take_fields(), ..body })
}

/// Collects `, key: value` pairs. nginx quotes some values, and escapes nothing in them.
fn collect_request<'a>(mut text: &'a str, cx: &mut Context<'a>) -> Option<()> {
    while !text.is_empty() {
        let (key, rest) = text.strip_prefix(", ")?.split_once(": ")?;
        let (value, rest) = match rest.strip_prefix('"') {
            Some(rest) => {
                let end = rest.find("\", ").or_else(|| rest.strip_suffix('"').map(str::len))?;
                (&rest[..end], &rest[end + 1..])
            }
            None => rest.split_at(rest.find(", ").unwrap_or(rest.len())),
        };
        cx.push_field(key, value);
        text = rest;
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use crate::support::only;

    #[test]
    fn its_lines_are_read() {
        assert_eq!(
            only(
                r#"2024/02/01 09:30:00 [crit] 31#31: *77 no live upstreams, client: 10.0.0.9, request: "GET /a,b HTTP/2.0""#
            ),
            "2024-02-01T09:30:00Z fatal nginx | no live upstreams | connection=77, client=10.0.0.9, request=GET /a,b HTTP/2.0"
        );
        assert_eq!(
            only("2024/02/01 09:30:00 [notice] 1#1: start worker"),
            "2024-02-01T09:30:00Z info nginx | start worker | "
        );
    }
}
