//! An `ExportLogsServiceRequest` in JSON.
//!
//! opentelemetry-proto's own forms refuse what senders write: `"arrayValue":{}`, a severity by its name, a `null`,
//! an id in base64, half a surrogate pair. These take any scalar as a string or bare.

use opentelemetry_proto::tonic::common::v1::any_value::Value as Kind;
use opentelemetry_proto::tonic::common::v1::{AnyValue, ArrayValue, InstrumentationScope, KeyValue, KeyValueList};
use opentelemetry_proto::tonic::logs::v1::{LogRecord, SeverityNumber};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{labels_of, push, scope_labels};
use crate::reject::Rejection;
use crate::wire::chunk::ChunkWriter;
use crate::wire::document::{each, open, parse, parse_whole, scalar};
use crate::wire::stream::Stream;

#[derive(Deserialize)]
struct Request<'a> {
    #[serde(borrow, alias = "resourceLogs")]
    resource_logs: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct ResourceLogs<'a> {
    #[serde(borrow)]
    resource: Option<&'a RawValue>,
    #[serde(alias = "scopeLogs")]
    scope_logs: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct ScopeLogs<'a> {
    #[serde(borrow)]
    scope: Option<&'a RawValue>,
    #[serde(alias = "logRecords")]
    log_records: Option<&'a RawValue>,
}

/// A resource has only the attributes.
#[derive(Deserialize)]
struct Scope<'a> {
    #[serde(borrow)]
    name: Option<&'a RawValue>,
    version: Option<&'a RawValue>,
    attributes: Option<Vec<Pair<'a>>>,
}

#[derive(Deserialize)]
struct Record<'a> {
    #[serde(borrow, alias = "timeUnixNano")]
    time_unix_nano: Option<&'a RawValue>,
    #[serde(alias = "observedTimeUnixNano")]
    observed_time_unix_nano: Option<&'a RawValue>,
    #[serde(alias = "severityNumber")]
    severity_number: Option<&'a RawValue>,
    #[serde(alias = "severityText")]
    severity_text: Option<&'a RawValue>,
    body: Option<Any<'a>>,
    attributes: Option<Vec<Pair<'a>>>,
    #[serde(alias = "traceId")]
    trace_id: Option<&'a RawValue>,
    #[serde(alias = "spanId")]
    span_id: Option<&'a RawValue>,
    #[serde(alias = "eventName")]
    event_name: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Pair<'a> {
    #[serde(borrow)]
    key: Option<&'a RawValue>,
    value: Option<Any<'a>>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object such as `stringValue` and a string")]
struct Any<'a> {
    #[serde(borrow, rename = "stringValue", alias = "string_value")]
    string: Option<&'a RawValue>,
    #[serde(rename = "boolValue", alias = "bool_value")]
    truth: Option<&'a RawValue>,
    #[serde(rename = "intValue", alias = "int_value")]
    integer: Option<&'a RawValue>,
    #[serde(rename = "doubleValue", alias = "double_value")]
    double: Option<&'a RawValue>,
    #[serde(rename = "bytesValue", alias = "bytes_value")]
    bytes: Option<&'a RawValue>,
    #[serde(rename = "arrayValue", alias = "array_value")]
    array: Option<List<Any<'a>>>,
    #[serde(rename = "kvlistValue", alias = "kvlist_value")]
    map: Option<List<Pair<'a>>>,
}

#[derive(Deserialize)]
struct List<T> {
    values: Option<Vec<T>>,
}

pub(in crate::wire) fn read(request: &[u8], chunk: &mut ChunkWriter) -> Result<(), Rejection> {
    let text = open(request)?;
    let request: Request<'_> = parse(&text)?;
    each(request.resource_logs, "resourceLogs", |of_resource| {
        let of_resource: ResourceLogs<'_> = parse(of_resource)?;
        let mut stream = Stream::new(labels_of(scope_of(of_resource.resource, "resource")?.attributes));
        each(of_resource.scope_logs, "scopeLogs", |of_scope| {
            let of_scope: ScopeLogs<'_> = parse(of_scope)?;
            stream.set_scope(scope_labels(scope_of(of_scope.scope, "scope")?));
            each(of_scope.log_records, "logRecords", |record| push(record_of(parse_whole(record)?)?, &stream, chunk))
        })
    })
}

fn scope_of(scope: Option<&RawValue>, name: &str) -> Result<InstrumentationScope, Rejection> {
    let Some(scope) = scope else { return Ok(InstrumentationScope::default()) };
    let scope: Scope<'_> = parse_whole(scope.get()).map_err(|fault| fault.within(name))?;
    Ok(InstrumentationScope {
        name: scalar(scope.name),
        version: scalar(scope.version),
        attributes: pairs_of(scope.attributes),
        ..InstrumentationScope::default()
    })
}

fn record_of(record: Record<'_>) -> Result<LogRecord, Rejection> {
    let severity = scalar(record.severity_number);
    let named = || SeverityNumber::from_str_name(&severity).map_or(0, |number| number as i32);
    Ok(LogRecord {
        time_unix_nano: nanoseconds(record.time_unix_nano, "timeUnixNano")?,
        observed_time_unix_nano: nanoseconds(record.observed_time_unix_nano, "observedTimeUnixNano")?,
        severity_number: severity.parse().unwrap_or_else(|_| named()),
        severity_text: scalar(record.severity_text),
        body: record.body.map(value_of),
        attributes: pairs_of(record.attributes),
        trace_id: id_of(&scalar(record.trace_id)),
        span_id: id_of(&scalar(record.span_id)),
        event_name: scalar(record.event_name),
        ..LogRecord::default()
    })
}

fn nanoseconds(time: Option<&RawValue>, name: &str) -> Result<u64, Rejection> {
    let text = scalar(time);
    if text.is_empty() {
        return Ok(0);
    }
    let number = text.parse::<u64>().or_else(|_| text.parse::<f64>().map(|number| number as u64));
    number.map_err(|_| Rejection::malformed(format!("{name} is not a number")))
}

/// OTLP asks for hex, and protobuf's own libraries write base64.
fn id_of(text: &str) -> Vec<u8> {
    let byte = |at: usize| u8::from_str_radix(text.get(at..at + 2)?, 16).ok();
    (0..text.len()).step_by(2).map(byte).collect::<Option<Vec<u8>>>().unwrap_or_else(|| from_base64(text))
}

/// What is not base64 stays as it is.
fn from_base64(text: &str) -> Vec<u8> {
    match serde_json::from_value::<AnyValue>(serde_json::json!({ "bytesValue": text })) {
        Ok(AnyValue { value: Some(Kind::BytesValue(bytes)) }) => bytes,
        _ => text.as_bytes().to_vec(),
    }
}

fn pairs_of(pairs: Option<Vec<Pair<'_>>>) -> Vec<KeyValue> {
    let pairs = pairs.unwrap_or_default().into_iter();
    pairs.map(|pair| KeyValue { key: scalar(pair.key), value: pair.value.map(value_of), key_strindex: 0 }).collect()
}

/// A scalar that is not what it claims to be is kept as a string.
fn value_of(any: Any<'_>) -> AnyValue {
    let read = |value: Option<&RawValue>, kind: fn(&str) -> Option<Kind>| {
        let text = scalar(Some(value?));
        Some(kind(&text).unwrap_or(Kind::StringValue(text)))
    };
    let array = any.array.map(|list| list.values.unwrap_or_default().into_iter().map(value_of).collect());
    let value = read(any.string, |_| None)
        .or_else(|| read(any.truth, |text| text.parse().ok().map(Kind::BoolValue)))
        .or_else(|| read(any.integer, |text| text.parse().ok().map(Kind::IntValue)))
        .or_else(|| read(any.double, |text| text.parse().ok().map(Kind::DoubleValue)))
        .or_else(|| read(any.bytes, |text| Some(Kind::BytesValue(from_base64(text)))))
        .or(array.map(|values| Kind::ArrayValue(ArrayValue { values })))
        .or(any.map.map(|map| Kind::KvlistValue(KeyValueList { values: pairs_of(map.values) })));
    AnyValue { value }
}
