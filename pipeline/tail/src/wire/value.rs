//! One view of a value in either of the two notations that collectors use.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::msgpack::{Reader, Token};
use crate::reject::{MAX_NESTING, Rejection};

/// The bytes of one whole, well-formed value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Value<'a> {
    Pack(&'a [u8]),
    Json(&'a str),
}

/// A map's keys and values in their order, with repeated keys kept.
pub(super) type Members<'a> = Vec<(Cow<'a, [u8]>, Value<'a>)>;

pub(super) const MAX_KEYS: usize = 65_536;

pub(super) fn too_many_values() -> Rejection {
    Rejection::malformed(format!("it has more than {MAX_KEYS} keys and values"))
}

impl<'a> Value<'a> {
    /// The content of a string.
    pub(super) fn string(self) -> Option<Cow<'a, [u8]>> {
        match self {
            Value::Pack(bytes) => Reader::new(bytes).bytes().ok().map(Cow::Borrowed),
            Value::Json(text) => {
                let content = text.strip_prefix('"')?.strip_suffix('"')?.as_bytes();
                if !content.contains(&b'\\') {
                    return Some(Cow::Borrowed(content));
                }
                serde_json::from_str(text).ok().map(|JsonString(content)| content)
            }
        }
    }

    /// The content of a string, and any other value as JSON.
    pub(super) fn text(self) -> Result<Cow<'a, [u8]>, Rejection> {
        if let Some(content) = self.string() {
            return Ok(content);
        }
        let mut json = Vec::new();
        self.write_json(&mut json)?;
        Ok(Cow::Owned(json))
    }

    pub(super) fn is_map(self) -> bool {
        match self {
            Value::Pack(bytes) => matches!(Reader::new(bytes).peek(), Ok(Token::Map(_))),
            Value::Json(text) => text.starts_with('{'),
        }
    }

    pub(super) fn members(self) -> Result<Members<'a>, Rejection> {
        match self {
            Value::Pack(bytes) => read_members(&mut Reader::new(bytes)),
            Value::Json(text) => match serde_json::from_str(text) {
                Ok(JsonMembers(members)) => Ok(members),
                Err(error) => Err(Rejection::malformed(format!("a record is not a JSON object: {error}"))),
            },
        }
    }

    pub(super) fn write_json(self, out: &mut Vec<u8>) -> Result<(), Rejection> {
        match self {
            Value::Pack(bytes) => write_packed(&mut Reader::new(bytes), out, 0),
            Value::Json(text) => {
                // A record is one line, and in JSON a line end can only be white space.
                out.extend(text.bytes().filter(|byte| !matches!(byte, b'\n' | b'\r')));
                Ok(())
            }
        }
    }
}

pub(super) fn read_members<'a>(reader: &mut Reader<'a>) -> Result<Members<'a>, Rejection> {
    let Token::Map(length @ 0..=MAX_KEYS) = reader.token()? else {
        return Err(Rejection::malformed(format!("a record is not a map of at most {MAX_KEYS} keys")));
    };
    let mut members = Vec::with_capacity(length.min(32));
    for _ in 0..length {
        members.push((Value::Pack(reader.value()?).text()?, Value::Pack(reader.value()?)));
    }
    Ok(members)
}

fn write_packed(reader: &mut Reader<'_>, out: &mut Vec<u8>, depth: usize) -> Result<(), Rejection> {
    let mut write = |text: fmt::Arguments<'_>| drop(std::io::Write::write_fmt(out, text));
    match reader.token()? {
        Token::Nil => write(format_args!("null")),
        Token::Bool(value) => write(format_args!("{value}")),
        Token::Signed(number) => write(format_args!("{number}")),
        Token::Unsigned(number) => write(format_args!("{number}")),
        Token::Float(number) => write(format_args!("{}", serde_json::Value::from(number))),
        Token::Bytes(text) | Token::Extension(_, text) => write_json_string(text, out),
        Token::Array(_) | Token::Map(_) if depth == MAX_NESTING => return Err(Rejection::nesting()),
        Token::Array(length) => {
            out.push(b'[');
            for index in 0..length {
                out.extend((index > 0).then_some(b','));
                write_packed(reader, out, depth + 1)?;
            }
            out.push(b']');
        }
        Token::Map(length) => {
            out.push(b'{');
            for index in 0..length {
                out.extend((index > 0).then_some(b','));
                // A key that is itself a map is not read as one: each level would double its escapes.
                let key = reader.value()?;
                match Reader::new(key).peek()? {
                    Token::Array(_) | Token::Map(_) => write_json_string(key, out),
                    _ => write_json_string(&Value::Pack(key).text()?, out),
                }
                out.push(b':');
                write_packed(reader, out, depth + 1)?;
            }
            out.push(b'}');
        }
    }
    Ok(())
}

pub(super) fn write_json_string(text: &[u8], out: &mut Vec<u8>) {
    // Writing a string to memory cannot fail.
    let _ = serde_json::to_writer(out, &utf8(text, "\\"));
}

/// `bytes` as text, with each byte that is not UTF-8 written as `backslash`, `x` and two digits.
pub(super) fn utf8<'a>(bytes: &'a [u8], backslash: &str) -> Cow<'a, str> {
    if let Ok(text) = simdutf8::basic::from_utf8(bytes) {
        return Cow::Borrowed(text);
    }
    let mut text = String::with_capacity(bytes.len());
    logweir_parsers::escape_invalid(bytes, backslash, &mut text);
    Cow::Owned(text)
}

/// Read as bytes, because half a surrogate pair is no reason to refuse a chunk.
struct JsonString<'a>(Cow<'a, [u8]>);

impl<'de> Deserialize<'de> for JsonString<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Content;
        impl<'de> Visitor<'de> for Content {
            type Value = JsonString<'de>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a string")
            }

            fn visit_borrowed_bytes<E>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
                Ok(JsonString(Cow::Borrowed(bytes)))
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self::Value, E> {
                Ok(JsonString(Cow::Owned(bytes.to_vec())))
            }
        }
        deserializer.deserialize_bytes(Content)
    }
}

struct JsonMembers<'a>(Members<'a>);

impl<'de> Deserialize<'de> for JsonMembers<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Pairs;
        impl<'de> Visitor<'de> for Pairs {
            type Value = JsonMembers<'de>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                let mut members = Vec::new();
                while let Some((JsonString(key), value)) = map.next_entry::<_, &RawValue>()? {
                    if members.len() == MAX_KEYS {
                        return Err(serde::de::Error::custom("it has too many keys"));
                    }
                    members.push((key, Value::Json(value.get())));
                }
                Ok(JsonMembers(members))
            }
        }
        deserializer.deserialize_map(Pairs)
    }
}
