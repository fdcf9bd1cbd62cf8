//! `journalctl -o json`: one object for each entry, with the text in `MESSAGE`.

use super::Envelope;
use crate::scan::json;
use crate::scan::text::{clean, decode};
use crate::scratch::Context;
use crate::time::Stamp;
use crate::{Field, Level, journal_keys as keys};

pub(super) fn open<'a>(text: &'a str, envelope: &mut Envelope<'a>, cx: &mut Context<'a>) -> Option<&'a str> {
    // The keys come in any order, but all are in capitals.
    let [b'"', b'A'..=b'Z' | b'_', b'A'..=b'Z' | b'_', ..] = text.strip_prefix('{')?.trim_ascii_start().as_bytes()
    else {
        return None;
    };
    json::collect_members(text, cx)?;
    cx.field(keys::TIME)?.parse::<i64>().ok()?;
    let message = take_fields(envelope, cx);
    if message == "null" && (text.contains(r#""MESSAGE":null"#) || text.contains(r#""MESSAGE" : null"#)) {
        return Some("(journalctl left out a message of over 4 KiB: run it with --all)");
    }
    let is_array = text.contains(r#""MESSAGE":["#) || text.contains(r#""MESSAGE" : ["#);
    let message = if is_array { from_bytes(message, cx).unwrap_or(message) } else { message };
    Some(clean(message, cx))
}

/// Fills `envelope` from the entry's fields, which are in `cx.fields`, and returns its message.
pub(super) fn take_fields<'a>(envelope: &mut Envelope<'a>, cx: &mut Context<'a>) -> &'a str {
    let micros = cx.remove_field(keys::TIME).and_then(|micros| micros.parse::<i64>().ok());
    let message = cx.remove_field(keys::MESSAGE).unwrap_or_default();
    envelope.facts.set_stamp(micros.and_then(|micros| Stamp::from_nanos(micros.checked_mul(1000)?)));
    envelope.facts.level = cx.remove_field(keys::PRIORITY).and_then(|number| Level::from_syslog(number.parse().ok()?));
    envelope.facts.is_syslog = true;
    envelope.writer.host = cx.remove_field(keys::HOST);
    envelope.writer.app = cx.remove_field(keys::APP[0]).or_else(|| cx.field(keys::APP[1]));
    envelope.writer.pid =
        cx.remove_field(keys::PID[0]).or_else(|| cx.field(keys::PID[1])).and_then(|pid| pid.parse().ok());
    // Keys with two underscores only address the entry within the journal's files.
    cx.fields.retain(|Field { key, .. }| !key.starts_with("__"));
    envelope.fields = cx.take_fields();
    message
}

/// Text with control characters or bad UTF-8 is written as an array of its bytes.
fn from_bytes<'a>(array: &str, cx: &Context<'a>) -> Option<&'a str> {
    let numbers = array.strip_prefix('[')?.strip_suffix(']')?.split(',');
    let bytes: Vec<u8> = numbers.map(|number| number.trim().parse().ok()).collect::<Option<_>>()?;
    Some(decode(cx.keep_bytes(&bytes), cx))
}
