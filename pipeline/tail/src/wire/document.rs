//! Reads a request that is one JSON object piece by piece, so that no more than a record is decoded at a time.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserialize, Deserializer, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::Framer;
use super::json::JsonFramer;
use super::value::{MAX_KEYS, Value, too_many_values, utf8};
use crate::reject::Rejection;

/// Whether `bytes` begin with an object that has one of `keys`. If that key comes first, the rest may be damaged.
pub(super) fn has_key(bytes: &[u8], keys: &[&str]) -> bool {
    let bytes = bytes.trim_ascii_start();
    let [b'{', rest @ ..] = bytes else { return false };
    let is_wanted = |key: &[u8]| keys.iter().any(|wanted| wanted.as_bytes() == key);
    if rest.split(|&byte| byte == b'"').nth(1).is_some_and(is_wanted) {
        return true;
    }
    let Ok(Some(length)) = JsonFramer::default().frame(bytes) else { return false };
    let text = utf8(&bytes[..length], "\\\\");
    let members = Value::Json(&text).members().unwrap_or_default();
    members.iter().any(|(key, _)| is_wanted(key))
}

/// The request as text, unless it nests too deeply.
pub(super) fn open(bytes: &[u8]) -> Result<Cow<'_, str>, Rejection> {
    JsonFramer::default().frame(bytes.trim_ascii_start())?;
    Ok(utf8(bytes, "\\\\"))
}

/// For a `T` that leaves its lists raw.
pub(super) fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, Rejection> {
    serde_json::from_str(text).map_err(invalid)
}

/// For a `T` that decodes lists of objects, each of which takes far more memory than its text.
pub(super) fn parse_whole<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, Rejection> {
    if text.len() > MAX_KEYS && count_brackets(text) > MAX_KEYS { Err(too_many_values()) } else { parse(text) }
}

fn count_brackets(text: &str) -> usize {
    let (mut count, mut in_string, mut is_escaped) = (0, false, false);
    for byte in text.bytes() {
        match byte {
            b'"' if !is_escaped => in_string = !in_string,
            b'{' | b'[' if !in_string => count += 1,
            _ => {}
        }
        is_escaped = byte == b'\\' && !is_escaped;
    }
    count
}

/// Hands over the items of `list`, if there is one. An error names the item by `name` and its index.
pub(super) fn each<'a>(
    list: Option<&'a RawValue>,
    name: &str,
    take: impl FnMut(&'a str) -> Result<(), Rejection>,
) -> Result<(), Rejection> {
    let Some(list) = list else { return Ok(()) };
    let mut deserializer = serde_json::Deserializer::from_str(list.get());
    deserializer.deserialize_seq(Items { name, take }).map_err(|error| invalid(error).within(name))?
}

struct Items<'n, F> {
    name: &'n str,
    take: F,
}

impl<'de, F: FnMut(&'de str) -> Result<(), Rejection>> Visitor<'de> for Items<'_, F> {
    type Value = Result<(), Rejection>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self::Value, A::Error> {
        let (mut outcome, mut index): (Self::Value, usize) = (Ok(()), 0);
        while let Some(item) = items.next_element::<&'de RawValue>()? {
            if outcome.is_ok() {
                outcome = (self.take)(item.get()).map_err(|fault| fault.within(format_args!("{}[{index}]", self.name)));
            }
            index += 1;
        }
        Ok(outcome)
    }
}

/// The content of a string, and any other value as it is written: a number may come as either.
pub(super) fn scalar(value: Option<&RawValue>) -> String {
    let Some(text) = value.map(RawValue::get) else { return String::new() };
    Value::Json(text).string().map_or_else(|| text.to_owned(), |content| utf8(&content, "\\").into_owned())
}

/// The syntax is checked on the whole request. Other faults lie in a piece, whose own columns would mislead.
fn invalid(error: serde_json::Error) -> Rejection {
    let text = error.to_string();
    let placeless = text.rsplit_once(" at line ").filter(|_| error.is_data());
    Rejection::malformed(format!("invalid JSON: {:.200}", placeless.map_or(text.as_str(), |(fault, _)| fault)))
}
