//! OTLP's logs. `binary` and `json` decode one record at a time, and this makes a line of it.

pub(super) mod binary;
pub(super) mod json;
#[cfg(test)]
mod tests;

use logweir_parsers::Level;
use opentelemetry_proto::tonic::common::v1::any_value::Value as Kind;
use opentelemetry_proto::tonic::common::v1::{AnyValue, InstrumentationScope, KeyValue};
use opentelemetry_proto::tonic::logs::v1::LogRecord;
use serde_json::Value;

use super::body::from_epoch;
use super::chunk::ChunkWriter;
use super::stream::{Labels, Line, Stream};
use super::value::utf8;
use crate::reject::Rejection;

fn push(record: LogRecord, stream: &Stream, chunk: &mut ChunkWriter) -> Result<(), Rejection> {
    let level = level_of(record.severity_number).or_else(|| Level::from_name(&record.severity_text));
    let mut attributes = labels_of(record.attributes);
    let error = take_exception(&mut attributes);
    let body = text_of(record.body);
    let text = match (body, &error) {
        (Some(text), _) if !text.is_empty() => text,
        (_, Some(error)) => error.clone(),
        _ if !record.event_name.is_empty() => record.event_name.clone(),
        // A blank line of a file, which may stand within a traceback.
        (Some(blank), _) if level.is_none() => blank,
        _ if attributes.is_empty() && level.is_none() => return Ok(()),
        _ => attributes.iter().cloned().collect::<Value>().to_string(),
    };
    let stated = [
        ("error", error.unwrap_or_default()),
        ("event.name", record.event_name),
        ("severity", if level.is_none() { record.severity_text } else { String::new() }),
        ("trace_id", hex(&record.trace_id)),
        ("span_id", hex(&record.span_id)),
    ];
    attributes.extend(unless_empty(stated));
    let [written, observed] =
        [record.time_unix_nano, record.observed_time_unix_nano].map(|time| from_epoch(i64::try_from(time).ok()?));
    let (time, is_exact) = (written.or(observed), written.is_some());
    stream.push(Line { text: text.as_bytes(), time, is_exact, level, attributes, ..Line::default() }, chunk)
}

/// Each level has four numbers.
fn level_of(severity: i32) -> Option<Level> {
    Level::ALL.get(usize::try_from(severity).ok()?.checked_sub(1)? / 4).copied()
}

/// Gives an exception's trace the key that it has in a file's record, and returns what that has as its `error`.
fn take_exception(attributes: &mut Labels) -> Option<String> {
    let [class, message, trace] = ["exception.type", "exception.message", "exception.stacktrace"]
        .map(|name| attributes.iter().find(|(key, _)| key == name).map_or("", |(_, value)| value.as_str()));
    // The trace says more: it has Java's cause, and Python's `exception.message` may be an errno alone.
    let is_named = |line: &&str| {
        line.split_once(": ").is_some_and(|(name, _)| !class.is_empty() && name.ends_with(class) && !name.contains(' '))
    };
    let traced = trace.lines().rev().find_map(|line| line.strip_prefix("Caused by: ").or(Some(line).filter(is_named)));
    let error = match traced {
        Some(line) => line.to_owned(),
        None if class.is_empty() || message.is_empty() => format!("{class}{message}"),
        None => format!("{class}: {message}"),
    };
    if !attributes.iter().any(|(key, _)| key == "stacktrace")
        && let Some((key, _)) = attributes.iter_mut().find(|(key, _)| key == "exception.stacktrace")
    {
        *key = "stacktrace".to_owned();
    }
    (!error.is_empty()).then_some(error)
}

/// Empty for an id of zeros, which is how senders say "none".
fn hex(id: &[u8]) -> String {
    if id.iter().any(|&byte| byte != 0) { hex::encode(id) } else { String::new() }
}

fn unless_empty<const N: usize>(labels: [(&'static str, String); N]) -> impl Iterator<Item = (String, String)> {
    labels.into_iter().filter(|(_, value)| !value.is_empty()).map(|(key, value)| (key.to_owned(), value))
}

fn scope_labels(scope: InstrumentationScope) -> Labels {
    let names = [("otel.scope.name", scope.name), ("otel.scope.version", scope.version)];
    unless_empty(names).chain(labels_of(scope.attributes)).collect()
}

fn labels_of(attributes: Vec<KeyValue>) -> Labels {
    attributes.into_iter().map(|pair| (pair.key, text_of(pair.value).unwrap_or_default())).collect()
}

/// A string as it is, and anything else as JSON.
fn text_of(value: Option<AnyValue>) -> Option<String> {
    match json_of(value) {
        Value::Null => None,
        Value::String(text) => Some(text),
        other => Some(other.to_string()),
    }
}

fn json_of(value: Option<AnyValue>) -> Value {
    match value.and_then(|any| any.value) {
        Some(Kind::StringValue(text)) => Value::String(text),
        Some(Kind::BytesValue(bytes)) => Value::String(utf8(&bytes, "\\").into_owned()),
        Some(Kind::BoolValue(truth)) => Value::Bool(truth),
        Some(Kind::IntValue(number)) => Value::from(number),
        Some(Kind::DoubleValue(number)) if number.is_finite() => Value::from(number),
        Some(Kind::DoubleValue(number)) => Value::String(number.to_string()),
        Some(Kind::ArrayValue(list)) => Value::Array(list.values.into_iter().map(Some).map(json_of).collect()),
        Some(Kind::KvlistValue(map)) => {
            Value::Object(map.values.into_iter().map(|pair| (pair.key, json_of(pair.value))).collect())
        }
        Some(Kind::StringValueStrindex(_)) | None => Value::Null,
    }
}
