//! Kubernetes' text format: `E0509 08:14:12.315083       1 serve.go:10] "message" key="value"`, or printf text.

use memchr::memchr;

use super::Body;
use crate::Level;
use crate::scan::bytes::find_any;
use crate::scan::{after_space, quoted, skip_blanks, split_while};
use crate::scratch::Context;
use crate::time::scan::{digits, time_of_day};
use crate::time::{Local, Stamp};

/// Whether `line` begins as a header does.
pub(crate) fn is_header(line: &[u8]) -> bool {
    matches!(line, [b'I' | b'W' | b'E' | b'F', b'0' | b'1', b'0'..=b'9', _, _, b' ', _, _, b':', ..])
}

/// Reads one line, or one with the lines of its `key=<` blocks.
pub(super) fn read<'a>(text: &'a str, cx: &mut Context<'a>) -> Option<Body<'a>> {
    let bytes = text.as_bytes();
    if !is_header(bytes) {
        return None;
    }
    let level = match bytes[0] {
        b'I' => Level::Info,
        b'W' => Level::Warn,
        b'E' => Level::Error,
        _ => Level::Fatal,
    };
    let (month, day) = (digits::<2>(bytes, 1)?, digits::<2>(bytes, 3)?);
    let (nanos, rest) = time_of_day(&text[6..])?;
    let (pid, rest) = split_while(skip_blanks(rest), |byte| byte.is_ascii_digit());
    let rest = rest.strip_prefix(' ')?;
    let (caller, rest) = rest.split_at(find_any(rest.as_bytes(), *b"]")?);
    let message = after_space(&rest[1..])?;
    let mut body = Body {
        takes_prose: true,
        stamp: Some(Stamp::Local(Local::new(None, month as u8, day as u8, nanos)?)),
        level: Some(level),
        pid: pid.parse().ok(),
        caller: Some(caller),
        ..Body::new("klog", message)
    };
    if let Some(message) = structured(message, cx) {
        body.message = message;
        body.logger = cx.remove_field("logger");
        body.fields = cx.take_fields();
    }
    Some(body)
}

/// Reads a quoted message that nothing but pairs follow, and collects those in `cx.fields`.
fn structured<'a>(text: &'a str, cx: &mut Context<'a>) -> Option<&'a str> {
    let (message, mut rest) = quoted::split(text, cx)?;
    cx.fields.clear();
    while !rest.is_empty() {
        let pair = skip_blanks(rest.strip_prefix(' ')?);
        if pair.is_empty() {
            break;
        }
        let (key, after_key) = pair.split_at(find_any(pair.as_bytes(), *b"=\"\n")?);
        let (value, after_value) = split_value(after_key.strip_prefix('=').filter(|_| !key.is_empty())?, cx)?;
        cx.push_field(key, value);
        rest = after_value;
    }
    Some(message)
}

#[inline]
fn split_value<'a>(text: &'a str, cx: &Context<'a>) -> Option<(&'a str, &'a str)> {
    match text.as_bytes() {
        [b'"', ..] => quoted::split(text, cx),
        [b'<', b'\n', ..] => Some(split_block(&text[2..], cx)),
        bytes => Some(text.split_at(bare_length(bytes))),
    }
}

/// An unquoted value ends at the first space outside brackets; one whose brackets never close takes the whole line.
fn bare_length(bytes: &[u8]) -> usize {
    let (mut at, mut depth) = (0, 0usize);
    while let Some(skipped) = bytes.get(at..).and_then(|rest| find_any(rest, *b" {[(}])\"")) {
        at += skipped;
        match bytes[at] {
            b' ' if depth == 0 => return at,
            b'{' | b'[' | b'(' => depth += 1,
            b'}' | b']' | b')' => depth = depth.saturating_sub(1),
            // Newer versions write JSON here, whose strings may hold brackets.
            b'"' if depth > 0 => at += quoted::closing_quote(&bytes[at + 1..]).map_or(bytes.len(), |(end, _)| end + 1),
            _ => {}
        }
        at += 1;
    }
    bytes.len()
}

/// The lines of a block without their indentation, and the text after its ` >`.
fn split_block<'a>(mut text: &'a str, cx: &Context<'a>) -> (&'a str, &'a str) {
    let mut value = cx.string(0);
    while !text.is_empty() && !closes_block(text) {
        let (line, rest) = text.split_at(memchr(b'\n', text.as_bytes()).map_or(text.len(), |end| end + 1));
        // The journal shows a tab as eight spaces, and a paste may leave fewer.
        let spaces = line.bytes().take(8).take_while(|&byte| byte == b' ').count();
        value.push_str(line.strip_prefix('\t').unwrap_or(&line[spaces..]));
        text = rest;
    }
    let value = value.into_bump_str();
    (value.strip_suffix('\n').unwrap_or(value), text.split_once('>').map_or("", |(_, rest)| rest))
}

pub(crate) fn opens_block(line: &str) -> bool {
    line.ends_with("=<")
}

pub(crate) fn closes_block(line: &str) -> bool {
    line.starts_with(" >") || line.starts_with('>')
}

/// The length of the first line of `text`, with the lines of its blocks if it is klog's.
pub(super) fn head_length(text: &str) -> usize {
    let is_klog = is_header(text.as_bytes());
    let (mut end, mut in_block) = (0, false);
    for line in text.split('\n') {
        end += line.len();
        in_block = if in_block && !closes_block(line) { true } else { is_klog && opens_block(line) };
        if !in_block {
            break;
        }
        end += 1;
    }
    end.min(text.len())
}
