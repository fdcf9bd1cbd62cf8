//! Loki's `PushRequest`, in protobuf and in the JSON of either of its paths.

#[cfg(test)]
mod tests;

use logweir_sources::labels;
use prost::Message;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::body::read_date;
use super::chunk::ChunkWriter;
use super::document::{self, parse, scalar};
use super::protobuf;
use super::stream::{Labels, Line, Stream, labels_of};
use super::value::{MAX_KEYS, Value, too_many_values, utf8};
use crate::reject::Rejection;

/// Loki's strings are bytes here, since its senders do not hold them to UTF-8.
#[derive(Message)]
struct Entry {
    #[prost(message, optional, tag = "1")]
    timestamp: Option<Timestamp>,
    #[prost(bytes = "vec", tag = "2")]
    line: Vec<u8>,
}

#[derive(Message)]
struct Timestamp {
    #[prost(int64, tag = "1")]
    seconds: i64,
    #[prost(int32, tag = "2")]
    nanos: i32,
}

#[derive(Message)]
struct LabelPair {
    #[prost(bytes = "vec", tag = "1")]
    name: Vec<u8>,
    #[prost(bytes = "vec", tag = "2")]
    value: Vec<u8>,
}

#[derive(Deserialize)]
struct JsonRequest<'a> {
    #[serde(borrow)]
    streams: Option<&'a RawValue>,
}

/// The aliases are the keys of `/api/prom/push`.
#[derive(Deserialize)]
#[serde(expecting = "an object with `stream` and `values`")]
struct JsonStream<'a> {
    #[serde(borrow, alias = "labels")]
    stream: Option<&'a RawValue>,
    #[serde(alias = "entries")]
    values: Option<&'a RawValue>,
}

/// An array of these, or on `/api/prom/push` an object.
#[derive(Deserialize)]
#[serde(expecting = "a time and a line")]
struct JsonEntry<'a> {
    #[serde(borrow, alias = "timestamp")]
    ts: &'a RawValue,
    line: &'a RawValue,
    #[serde(default, rename = "structuredMetadata")]
    metadata: Option<&'a RawValue>,
}

pub(super) fn read_protobuf(request: &[u8], chunk: &mut ChunkWriter) -> Result<(), Rejection> {
    protobuf::each(request, (1, "streams"), |message| {
        let labels = protobuf::single(message, (1, "labels"))?;
        let stream = Stream::new(parse_labels(&utf8(&labels, "\\\\"))?);
        protobuf::each(message, (2, "entries"), |message| {
            let entry = Entry::decode(message)?;
            let time = entry.timestamp.and_then(nanoseconds);
            stream.push(line_of(&entry.line, time, metadata_of(message)?), chunk)
        })
    })
}

fn nanoseconds(time: Timestamp) -> Option<i64> {
    time.seconds.checked_mul(1_000_000_000)?.checked_add(time.nanos.into()).filter(|&time| time > 0)
}

fn metadata_of(entry: &[u8]) -> Result<Labels, Rejection> {
    let mut labels = Labels::new();
    protobuf::each(entry, (3, "structuredMetadata"), |pair| {
        let pair = LabelPair::decode(pair)?;
        labels.push((utf8(&pair.name, "\\").into_owned(), utf8(&pair.value, "\\").into_owned()));
        if labels.len() > MAX_KEYS { Err(too_many_values()) } else { Ok(()) }
    })?;
    Ok(labels)
}

pub(super) fn read_json(request: &[u8], chunk: &mut ChunkWriter) -> Result<(), Rejection> {
    let text = document::open(request)?;
    let request: JsonRequest<'_> = parse(&text)?;
    document::each(request.streams, "streams", |object| {
        let object: JsonStream<'_> = parse(object)?;
        let stream = Stream::new(json_labels(object.stream)?);
        document::each(object.values, "values", |entry| {
            let entry: JsonEntry<'_> = parse(entry)?;
            let stated = scalar(Some(entry.ts));
            let time = read_date(&stated);
            if time.is_none() && stated != "0" {
                return Err(Rejection::malformed("the time is not a count of nanoseconds"));
            }
            let text = Value::Json(entry.line.get()).string();
            let text = text.ok_or_else(|| Rejection::malformed("the line is not a string"))?;
            stream.push(line_of(&text, time, json_labels(entry.metadata)?), chunk)
        })
    })
}

fn line_of(text: &[u8], time: Option<i64>, labels: Labels) -> Line<'_> {
    Line { text, time, is_exact: true, labels, ..Line::default() }
}

/// An object, or a string as in protobuf.
fn json_labels(labels: Option<&RawValue>) -> Result<Labels, Rejection> {
    match labels.map(|labels| Value::Json(labels.get())) {
        Some(map) if map.is_map() => labels_of(&map.members()?, ""),
        _ => parse_labels(&scalar(labels)),
    }
}

/// `{pod="cart-0", container="app"}`
fn parse_labels(text: &str) -> Result<Labels, Rejection> {
    if memchr::memchr_iter(b'=', text.as_bytes()).count() > MAX_KEYS {
        return Err(too_many_values());
    }
    let text = text.trim_ascii();
    match labels::split(text) {
        Some((labels, "")) => Ok(labels),
        _ if text.is_empty() => Ok(Labels::new()),
        // Go has escapes that JSON lacks, and Vector escapes nothing. That is no reason to lose the lines.
        _ if text.starts_with('{') && text.ends_with("\"}") => Ok(vec![("labels".to_owned(), text.to_owned())]),
        _ => Err(Rejection::malformed("the labels are not of the form {name=\"value\"}")),
    }
}
