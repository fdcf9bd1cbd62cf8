//! An `ExportLogsServiceRequest` in protobuf.

use opentelemetry_proto::tonic::common::v1::KeyValueList;
use prost::Message;

use super::{labels_of, push, scope_labels};
use crate::reject::{MAX_NESTING, Rejection};
use crate::wire::chunk::ChunkWriter;
use crate::wire::protobuf::{Field, each, single};
use crate::wire::stream::Stream;
use crate::wire::value::{MAX_KEYS, too_many_values};

/// Turns the key of an `AnyValue`'s `string_value` into that of its `bytes_value`.
const STRING_TO_BYTES: u8 = (1 ^ 7) << 3;

/// The messages that hold values.
#[derive(Clone, Copy)]
enum Shape {
    LogRecord,
    Scope,
    KeyValueList,
    KeyValue,
    AnyValue,
    ArrayValue,
}

pub(in crate::wire) fn read(request: &[u8], chunk: &mut ChunkWriter) -> Result<(), Rejection> {
    each(request, (1, "resourceLogs"), |of_resource| {
        // Read as this, a `Resource` is its attributes and nothing else.
        let resource: KeyValueList = decode(single(of_resource, (1, "resource"))?, Shape::KeyValueList)?;
        let mut stream = Stream::new(labels_of(resource.values));
        each(of_resource, (2, "scopeLogs"), |of_scope| {
            stream.set_scope(scope_labels(decode(single(of_scope, (1, "scope"))?, Shape::Scope)?));
            each(of_scope, (2, "logRecords"), |record| push(decode(record.to_vec(), Shape::LogRecord)?, &stream, chunk))
        })
    })
}

fn decode<M: Message + Default>(mut message: Vec<u8>, shape: Shape) -> Result<M, Rejection> {
    prepare(&mut message, shape, 0, &mut 0)?;
    Ok(M::decode(message.as_slice())?)
}

/// Counts the messages within `message`, and marks as bytes each string that is not UTF-8. Collectors pass a log's
/// bytes on as they are, and for one such line prost would refuse them all.
fn prepare(message: &mut [u8], shape: Shape, depth: usize, count: &mut usize) -> Result<(), Rejection> {
    *count += 1;
    if *count > MAX_KEYS {
        return Err(too_many_values());
    }
    if depth == MAX_NESTING {
        return Err(Rejection::nesting());
    }
    let mut next = 0;
    while next < message.len() {
        let (start, field) = (next, Field::at(message, next)?);
        next = field.content.end;
        let inner = match (shape, field.number) {
            _ if !field.is_delimited => continue,
            (Shape::LogRecord, 5) | (Shape::KeyValue, 2) | (Shape::ArrayValue, 1) => Shape::AnyValue,
            (Shape::LogRecord, 6) | (Shape::Scope, 3) | (Shape::KeyValueList, 1) => Shape::KeyValue,
            (Shape::AnyValue, 5) => Shape::ArrayValue,
            (Shape::AnyValue, 6) => Shape::KeyValueList,
            (Shape::AnyValue, 1) => {
                if simdutf8::basic::from_utf8(&message[field.content]).is_err() {
                    message[start] ^= STRING_TO_BYTES;
                }
                continue;
            }
            _ => continue,
        };
        prepare(&mut message[field.content], inner, depth + 1, count)?;
    }
    Ok(())
}
