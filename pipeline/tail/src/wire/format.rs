//! What the body of an HTTP request is, by its path, its stated type and its first bytes.

use std::borrow::Cow;

use super::body::Notation;
use super::chunk::ChunkWriter;
use super::document::has_key;
use super::unpack::Encoding;
use super::{loki, otlp};
use crate::reject::Rejection;

const ONLY_LOGS: &str = "logweir takes logs, and no traces or metrics";
const WHOSE_PROTOBUF: &str = "protobuf is taken at /v1/logs, as OTLP, and at /loki/api/v1/push";

/// Whose path a request has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Route {
    Otlp,
    /// OTLP's traces and metrics.
    OtherSignal,
    Loki,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ContentType {
    Protobuf,
    Known(Notation),
    /// One that tells nothing, such as the one that curl sends by default.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Records(Notation),
    OtlpJson,
    OtlpProtobuf,
    LokiJson,
    LokiProtobuf,
}

impl ContentType {
    pub(crate) fn of(header: &[u8]) -> ContentType {
        let header = String::from_utf8_lossy(header).to_ascii_lowercase();
        let known = [
            ("msgpack", ContentType::Known(Notation::MessagePack)),
            ("json", ContentType::Known(Notation::Json)),
            ("text/plain", ContentType::Known(Notation::Lines)),
            ("protobuf", ContentType::Protobuf),
        ];
        known.into_iter().find(|(name, _)| header.contains(name)).map_or(ContentType::Unknown, |(_, stated)| stated)
    }
}

impl Route {
    /// The format of `body`, and its unpacked content.
    pub(crate) fn open(
        self,
        stated: ContentType,
        encoding: Encoding,
        body: &[u8],
        limit: usize,
    ) -> Result<(Format, Cow<'_, [u8]>), Rejection> {
        let content = encoding.unpack(body, limit)?;
        let format = self.format(stated, &content)?;
        // Loki's protobuf is always packed with snappy, which only some senders state.
        if format == Format::LokiProtobuf && encoding != Encoding::Snappy {
            let unpacked = Encoding::Snappy.unpack(&content, limit)?.into_owned();
            return Ok((format, Cow::Owned(unpacked)));
        }
        Ok((format, content))
    }

    fn format(self, stated: ContentType, content: &[u8]) -> Result<Format, Rejection> {
        let is_json = stated == ContentType::Known(Notation::Json);
        let is_empty_json = || is_json && content.iter().filter(|byte| !byte.is_ascii_whitespace()).eq(b"{}");
        // These bytes begin `resourceLogs` and `scopeLogs`, and text does not have the second.
        let looks_like_otlp = || content.first() == Some(&0x0a) && content.contains(&0x12);
        match (self, stated) {
            (Route::OtherSignal, _) => Err(Rejection::malformed(ONLY_LOGS)),
            (Route::Otlp, ContentType::Protobuf) => Ok(Format::OtlpProtobuf),
            (Route::Other, ContentType::Protobuf) => Err(Rejection::malformed(WHOSE_PROTOBUF)),
            (Route::Otlp | Route::Other, _) if has_key(content, &["resourceLogs", "resource_logs"]) => {
                Ok(Format::OtlpJson)
            }
            (Route::Otlp, _) if is_empty_json() => Ok(Format::OtlpJson),
            (Route::Otlp, _) if has_key(content, &["resourceSpans", "resourceMetrics"]) => {
                Err(Rejection::malformed(ONLY_LOGS))
            }
            (Route::Otlp, ContentType::Unknown) if looks_like_otlp() => Ok(Format::OtlpProtobuf),
            (Route::Loki, ContentType::Protobuf) => Ok(Format::LokiProtobuf),
            (Route::Loki, _) if has_key(content, &["streams"]) || is_empty_json() => Ok(Format::LokiJson),
            (Route::Loki, _) if is_json => Err(Rejection::malformed("the body is not a JSON object with `streams`")),
            (Route::Loki, _) => Ok(Format::LokiProtobuf),
            // `/v1/logs` is a natural path for other senders too.
            (Route::Otlp | Route::Other, ContentType::Known(notation)) => Ok(Format::Records(notation)),
            (Route::Otlp | Route::Other, _) => Ok(Format::Records(Notation::of(content).unwrap_or(Notation::Lines))),
        }
    }
}

impl Format {
    /// The `source` of a request without a tag.
    pub(crate) fn source(self) -> &'static str {
        match self {
            Format::Records(_) => "http",
            Format::OtlpJson | Format::OtlpProtobuf => "otlp",
            Format::LokiJson | Format::LokiProtobuf => "loki",
        }
    }

    pub(crate) fn read(self, content: &[u8], chunk: &mut ChunkWriter) -> Result<(), Rejection> {
        match self {
            Format::Records(notation) => notation.read(content, chunk),
            Format::OtlpJson => otlp::json::read(content, chunk),
            Format::OtlpProtobuf => otlp::binary::read(content, chunk),
            Format::LokiJson => loki::read_json(content, chunk),
            Format::LokiProtobuf => loki::read_protobuf(content, chunk),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::reject::Reason;

    const JSON: &str = "application/json; charset=utf-8";
    const FORM: &str = "application/x-www-form-urlencoded";

    #[test]
    fn a_body_that_is_plainly_not_otlp_is_read_as_on_any_path() {
        let (records, lines) = (Some(Format::Records(Notation::Json)), Some(Format::Records(Notation::Lines)));
        for (route, stated, body, expected) in [
            (Route::Otlp, JSON, r#" { "resourceLogs": [{"cut"#, Some(Format::OtlpJson)),
            (Route::Otlp, FORM, r#"{"later":{},"resourceLogs":[]}"#, Some(Format::OtlpJson)),
            (Route::Otlp, JSON, "{ }", Some(Format::OtlpJson)),
            (Route::Otlp, "application/x-protobuf", "", Some(Format::OtlpProtobuf)),
            (Route::Otlp, FORM, "\n\x02\x12\x00", Some(Format::OtlpProtobuf)),
            (Route::Otlp, JSON, r#"{"resourceSpans":[]}"#, None),
            (Route::Otlp, JSON, r#"[{"date":1,"log":"resourceLogs"}]"#, records),
            (Route::Otlp, JSON, r#"{"log":"a","inner":{"resourceLogs":[]}}{"log":"b"}"#, records),
            (Route::Otlp, FORM, "\na line", lines),
            (Route::Loki, FORM, r#"{"streams":[]}"#, Some(Format::LokiJson)),
            (Route::Loki, JSON, r#"{"log":"a"}"#, None),
            (Route::OtherSignal, JSON, "{}", None),
            (Route::Other, JSON, r#"{"resourceLogs":[]}"#, Some(Format::OtlpJson)),
            (Route::Other, "application/x-protobuf", "a line", None),
        ] {
            assert_eq!(route.format(ContentType::of(stated.as_bytes()), body.as_bytes()).ok(), expected, "{body}");
        }
    }

    #[test]
    fn lokis_protobuf_is_unpacked_once_whether_or_not_snappy_is_stated() {
        let content = [7_u8; 500];
        let packed = snap::raw::Encoder::new().compress_vec(&content).unwrap();
        let twice = zstd::encode_all(&packed[..], 1).unwrap();
        for (encoding, body) in [(Encoding::Identity, &packed), (Encoding::Snappy, &packed), (Encoding::Zstd, &twice)] {
            let (format, opened) = Route::Loki.open(ContentType::Unknown, encoding, body, 500).unwrap();
            assert_eq!((format, &*opened), (Format::LokiProtobuf, &content[..]));
            let refusal = Route::Loki.open(ContentType::Protobuf, encoding, body, 499).unwrap_err();
            assert_eq!(refusal.reason, Reason::UnpackedSize);
        }
    }
}
