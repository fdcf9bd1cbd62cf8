//! Runs of records as fluent-bit's outputs write them: MessagePack entries, JSON in three layouts, or lines.

use logweir_parsers::nanos::SECOND;
use serde::Deserializer;
use serde::de::{SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::Framer;
use super::chunk::ChunkWriter;
use super::event::Event;
use super::json::JsonFramer;
use super::msgpack::{Reader, Token, starts_array};
use super::value::{Value, read_members, utf8};
use crate::reject::Rejection;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Notation {
    MessagePack,
    Json,
    Lines,
}

impl Notation {
    /// Tells by the first bytes, if they are enough.
    pub(crate) fn of(bytes: &[u8]) -> Option<Notation> {
        match bytes.trim_ascii_start() {
            [] => None,
            [b'{', ..] => Some(Notation::Json),
            [b'[', rest @ ..] => match rest.trim_ascii_start().first()? {
                b'{' | b']' => Some(Notation::Json),
                _ => Some(Notation::Lines),
            },
            [marker, ..] if starts_array(*marker) => Some(Notation::MessagePack),
            _ => Some(Notation::Lines),
        }
    }

    pub(crate) fn read(self, bytes: &[u8], chunk: &mut ChunkWriter) -> Result<(), Rejection> {
        match self {
            Notation::MessagePack => read_entries(bytes, chunk),
            Notation::Json => read_json(bytes, chunk),
            Notation::Lines => bytes.split(|&byte| byte == b'\n').try_for_each(|line| chunk.push_line(line)),
        }
    }
}

fn read_entries(bytes: &[u8], chunk: &mut ChunkWriter) -> Result<(), Rejection> {
    let mut reader = Reader::new(bytes);
    while !reader.is_empty() {
        read_entry(&mut reader, chunk)?;
    }
    Ok(())
}

/// `[time, record]`, or `[[time, metadata], record]`.
pub(super) fn read_entry(reader: &mut Reader<'_>, chunk: &mut ChunkWriter) -> Result<(), Rejection> {
    match reader.token()? {
        Token::Array(2) => read_time_and_record(reader, chunk),
        _ => Err(Rejection::malformed("an entry is not an array of a time and a record")),
    }
}

pub(super) fn read_time_and_record(reader: &mut Reader<'_>, chunk: &mut ChunkWriter) -> Result<(), Rejection> {
    let mut time = Reader::new(reader.value()?);
    let time = match time.token()? {
        Token::Array(1..) => time.token()?,
        time => time,
    };
    let (seconds, nanoseconds) = match time {
        Token::Extension(0, &[a, b, c, d, e, f, g, h]) => {
            (i64::from(u32::from_be_bytes([a, b, c, d])), i64::from(u32::from_be_bytes([e, f, g, h])))
        }
        Token::Float(seconds) => (seconds as i64, (seconds.fract() * 1e6).round() as i64 * 1000),
        Token::Nil => (0, 0),
        time => (time.integer().ok_or_else(|| Rejection::malformed("an entry's time is not a time"))?, 0),
    };
    let members = read_members(reader)?;
    // These open and close an OpenTelemetry group, and are no records.
    if matches!(seconds, 0xffff_ffff | 0xffff_fffe | -1 | -2) {
        return Ok(());
    }
    let received = from_epoch(seconds).and_then(|whole| whole.checked_add(nanoseconds));
    chunk.push(&Event::new(received, members)?)
}

/// Seconds, milliseconds, microseconds or nanoseconds, by their size. 0 is how senders say "no time".
pub(super) fn from_epoch(number: i64) -> Option<i64> {
    match number {
        ..=0 => None,
        1..100_000_000_000 => number.checked_mul(SECOND),
        100_000_000_000..100_000_000_000_000 => number.checked_mul(1_000_000),
        100_000_000_000_000..100_000_000_000_000_000 => number.checked_mul(1000),
        _ => Some(number),
    }
}

fn read_json(mut bytes: &[u8], chunk: &mut ChunkWriter) -> Result<(), Rejection> {
    while !bytes.trim_ascii_start().is_empty() {
        let length = JsonFramer::default().frame(bytes)?;
        let (value, rest) = bytes.split_at(length.ok_or_else(|| Rejection::malformed("the JSON is cut short"))?);
        bytes = rest;
        let text = utf8(value.trim_ascii_start(), "\\\\");
        if text.starts_with('[') {
            let read = serde_json::Deserializer::from_str(&text).deserialize_seq(Objects(chunk));
            read.map_err(|error| Rejection::malformed(format!("invalid JSON: {error}")))??;
        } else if !text.is_empty() {
            read_object(&text, chunk)?;
        }
    }
    Ok(())
}

/// Reads an array's objects one at a time.
struct Objects<'a>(&'a mut ChunkWriter);

impl<'de> Visitor<'de> for Objects<'_> {
    type Value = Result<(), Rejection>;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("an array of objects")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut objects: A) -> Result<Self::Value, A::Error> {
        let mut outcome = Ok(());
        while let Some(object) = objects.next_element::<&RawValue>()? {
            outcome = outcome.and_then(|()| read_object(object.get(), self.0));
        }
        Ok(outcome)
    }
}

fn read_object(text: &str, chunk: &mut ChunkWriter) -> Result<(), Rejection> {
    let mut members = Value::Json(text).members()?;
    members.retain(|(key, _)| **key != *b"__internal__");
    let time_under = |name: &[u8]| {
        let index = members.iter().position(|(key, _)| **key == *name)?;
        Some((index, read_date(str::from_utf8(&members[index].1.text().ok()?).ok()?)?))
    };
    // The other two are common values of `json_date_key`, but also common keys of a body, so they stay.
    let received = match time_under(b"date") {
        Some((index, time)) => {
            members.remove(index);
            Some(time)
        }
        None => time_under(b"@timestamp").or_else(|| time_under(b"timestamp")).map(|(_, time)| time),
    };
    chunk.push(&Event::new(received, members)?)
}

/// Every `json_date_format`. A fraction is read as decimal text, because a double would round it.
pub(super) fn read_date(text: &str) -> Option<i64> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    if let Ok(whole) = whole.parse::<i64>() {
        let start = from_epoch(whole)?;
        let billionths: i64 = format!("{fraction:0<9.9}").parse().ok()?;
        return start.checked_add(billionths / (SECOND / (start / whole)));
    }
    let stated = text.parse::<jiff::Timestamp>();
    let in_utc = || jiff::tz::Offset::UTC.to_timestamp(text.parse().ok().filter(|_| text.contains(':'))?).ok();
    stated.ok().or_else(in_utc)?.as_nanosecond().try_into().ok()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn every_date_format_gives_the_same_time() {
        for text in ["1773480370.123", "1773480370123", "2026-03-14T09:26:10.123000Z", "2026-03-14 09:26:10.123000"] {
            assert_eq!(read_date(text), Some(1_773_480_370_123_000_000), "{text}");
        }
        for text in ["yesterday", "2026-03-14", "0", "99999999999", "1.é"] {
            assert_eq!(read_date(text), None, "{text}");
        }
    }

    #[test]
    fn text_that_is_not_unicode_does_not_spoil_a_chunk() {
        let mut chunk = ChunkWriter::new(b"http", 1, 1000).unwrap();
        read_json(b"[{\"log\":\"caf\xe9\"},{\"log\":\"half \\ud83d\"}]", &mut chunk).unwrap();
        let mut texts = Vec::new();
        chunk.finish().unwrap().read(|_, entries| texts.extend(entries.iter().map(|e| e.text.to_vec()))).unwrap();
        assert_eq!(texts, [&b"caf\\xe9"[..], b"half \xed\xa0\xbd"]);
    }

    proptest! {
        #[test]
        fn a_damaged_message_is_refused_or_readable(changes in prop::collection::vec((0..400_usize, any::<u8>()), 1..4)) {
            for (notation, sample) in [
                (Notation::MessagePack, &b"\x92\x92\xd7\x00i\xb5)\xa9#)-\xb2\x80\x83\xa3msg\xa2hi\xa1a\x92\x01\x81\x02\xc3\
                    \xaakubernetes\x81\xa6labels\x81\xa1k\xa1v"[..]),
                (Notation::Json, br#"[{"date":1773480361.5,"log":"a\u00e9","kubernetes":{"labels":{"k":[1]}}}]"#),
            ] {
                let mut bytes = sample.to_vec();
                for &(at, byte) in &changes {
                    bytes[at % sample.len()] = byte;
                }
                let mut writer = ChunkWriter::new(b"tag", 1, 10_000).unwrap();
                if notation.read(&bytes, &mut writer).is_ok() && let Some(chunk) = writer.finish() {
                    prop_assert_eq!(chunk.read(|_, _| {}), Ok(()));
                }
            }
        }
    }
}
