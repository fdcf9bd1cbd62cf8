//! What the tests of OTLP and Loki share.

pub(crate) use logweir_parsers::nanos::SECOND;
use logweir_parsers::{Defaults, Level, Record, parse_entries};
use serde_json::{Map, Value, json};

use super::chunk::ChunkWriter;
use super::format::Format;
use crate::reject::Rejection;

/// 2026-03-14T09:00:00Z
pub(super) const START: i64 = 1_773_478_800 * SECOND;
pub(super) const LIMIT: usize = 1 << 20;

/// The records of a request, without their nulls. `ts` counts from [`START`], and the request arrives a minute later.
pub(super) fn rows(format: Format, request: impl AsRef<[u8]>) -> Result<Vec<Value>, Rejection> {
    let mut writer = ChunkWriter::new(b"test", START + 60 * SECOND, LIMIT)?;
    format.read(request.as_ref(), &mut writer)?;
    let mut rows = Vec::new();
    if let Some(chunk) = writer.finish() {
        let read = chunk.read(|head, entries| {
            parse_entries(entries, &Defaults::new(head.arrival), |record| rows.push(row_of(record)));
        });
        assert_eq!(read, Ok(()));
    }
    Ok(rows)
}

fn row_of(record: &Record<'_>) -> Value {
    let fields: Map<String, Value> = record.fields.iter().map(|it| (it.key.to_owned(), json!(it.value))).collect();
    let mut row = json!({
        "ts": record.ts.saturating_sub(START), "level": record.level.map(Level::as_str), "format": record.format,
        "host": record.host, "app": record.app, "namespace": record.namespace, "pod": record.pod,
        "container": record.container, "stream": record.stream, "message": record.message, "fields": fields,
    });
    row.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    row
}

/// A field of protobuf that is a message, a string or bytes.
pub(super) fn field(number: u8, content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut bytes = vec![number * 8 + 2];
    prost::encode_length_delimiter(content.as_ref().len(), &mut bytes).unwrap();
    bytes.extend_from_slice(content.as_ref());
    bytes
}

/// Checks that `request` has records, and that changed or cut short it is refused or leaves a readable chunk.
pub(super) fn damage(format: Format, mut request: Vec<u8>, changes: &[(usize, u8)]) {
    assert!(!rows(format, &request).unwrap().is_empty());
    for &(place, byte) in changes {
        let at = place % request.len();
        let _ = rows(format, &request[..at]);
        request[at] = byte;
        let _ = rows(format, &request);
    }
}
