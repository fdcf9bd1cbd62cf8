//! `<30>1 2024-09-13T04:00:06.647790+05:30 host app 77 - [id key="value"] text`

use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::{is_not, tag, take};
use nom::combinator::recognize;
use nom::multi::many0_count;
use nom::sequence::{delimited, preceded, terminated};

use super::Envelope;
use super::syslog::priority;
use crate::scan::{Parsed, after_space, read};
use crate::scratch::Context;
use crate::time;

pub(super) fn open<'a>(text: &'a str, envelope: &mut Envelope<'a>, cx: &mut Context<'a>) -> Option<&'a str> {
    let header = (terminated(priority, tag("1 ")), item, item, item, item, item);
    let ((level, stamp, host, app, process, message_id), rest) = read(header, text)?;
    let stamp = match stamp {
        Some(stamp) => Some(time::scan::whole(stamp)?),
        None => None,
    };
    // A sender that garbles its structured data still has a header and something to say.
    let inner = structured_data(rest, cx).and_then(after_space).unwrap_or_else(|| {
        cx.fields.clear();
        rest
    });
    if let Some(message_id) = message_id {
        cx.push_field("msgid", message_id);
    }
    envelope.fields = cx.take_fields();
    envelope.writer.host = host;
    envelope.writer.app = app;
    envelope.writer.pid = process.and_then(|pid| pid.parse().ok());
    envelope.facts.set_stamp(stamp);
    envelope.facts.level = level;
    envelope.facts.has_priority = true;
    envelope.facts.is_syslog = true;
    Some(inner.strip_prefix('\u{feff}').unwrap_or(inner))
}

/// One word of the header, where `-` means none.
fn item(text: &str) -> Parsed<'_, Option<&str>> {
    terminated(is_not(" "), tag(" ")).map(|word| (word != "-").then_some(word)).parse(text)
}

/// Collects the parameters in `cx.fields`, as `id.name`.
fn structured_data<'a>(mut text: &'a str, cx: &mut Context<'a>) -> Option<&'a str> {
    /// The RFC's bound on an id, which is copied for each of its parameters.
    const LONGEST_ID: usize = 32;
    cx.fields.clear();
    if let Some(rest) = text.strip_prefix('-') {
        return Some(rest);
    }
    while let Some((id, mut rest)) = read(preceded(tag("["), is_not(" ]=\"")), text) {
        if id.len() > 4 * LONGEST_ID {
            return None;
        }
        while let Some(((name, value), after)) = read(parameter, rest) {
            cx.push_field(cx.concat(&[id, ".", name]), unescape(value, cx));
            rest = after;
        }
        text = rest.trim_ascii_start().strip_prefix(']')?;
    }
    Some(text)
}

fn parameter(text: &str) -> Parsed<'_, (&str, &str)> {
    let value = recognize(many0_count(alt((is_not("\\\""), preceded(tag("\\"), take(1usize))))));
    (preceded(tag(" "), is_not(" ]=\"")), delimited(tag("=\""), value, tag("\""))).parse(text)
}

fn unescape<'a>(value: &'a str, cx: &Context<'a>) -> &'a str {
    if !value.contains('\\') {
        return value;
    }
    let mut plain = cx.string(value.len());
    let mut characters = value.chars().peekable();
    while let Some(character) = characters.next() {
        let escaped = characters.next_if(|next| character == '\\' && matches!(next, '"' | '\\' | ']'));
        plain.push(escaped.unwrap_or(character));
    }
    plain.into_bump_str()
}
