//! An object of any nesting as a flat list of members, which know their roles.

use serde_json::{Map, Value};

use super::keys::{self, Known, Role};

pub(super) type Object = Map<String, Value>;

#[derive(Clone)]
pub struct Member {
    pub key: String,
    pub value: Value,
    pub(super) known: Option<Known>,
}

impl Member {
    pub fn new(key: impl Into<String>, value: impl Into<Value>) -> Member {
        let key: String = key.into();
        Member { known: keys::known(&key), key, value: value.into() }
    }

    pub fn has(&self, role: Role) -> bool {
        self.known.is_some_and(|known| known.role == role)
    }

    pub fn is_telling(&self) -> bool {
        self.known.is_some_and(|known| known.is_telling)
    }
}

/// A string as it is, and anything else as JSON.
pub(super) fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

pub(super) fn flatten(object: Object) -> Vec<Member> {
    let mut members = Vec::with_capacity(object.len());
    add(object, "", &mut members);
    members
}

fn add(object: Object, path: &str, members: &mut Vec<Member>) {
    let mut wrapped = Vec::new();
    for (key, value) in object {
        let key = if path.is_empty() { key } else { format!("{path}.{key}") };
        match plain(value) {
            Value::Null => {}
            Value::Object(inner) if keys::is_wrapper(&key) || is_graylogs(&key, &inner) => wrapped.push(inner),
            Value::Object(inner) if keys::is_nest(&key) => add(inner, &key, members),
            // Datadog names the writer in tags such as `pod_name:cart-0`.
            Value::Array(tags) if key == "tags" && tags.iter().all(|tag| split_tag(tag).is_some()) => {
                members.extend(tags.iter().filter_map(split_tag).map(|(key, value)| Member::new(key, value)));
            }
            // Elasticsearch's `fields` has every value in a list.
            Value::Array(values) if values.len() == 1 && keys::known(&key).is_some() => {
                members.extend(values.into_iter().map(|value| Member::new(key.as_str(), value)));
            }
            value => members.push(Member::new(key, value)),
        }
    }
    wrapped.into_iter().for_each(|inner| add(inner, "", members));
}

/// Graylog wraps a row in `message`, under which others keep a program's own JSON.
fn is_graylogs(key: &str, inner: &Object) -> bool {
    key == "message" && ["message", "source", "timestamp"].iter().all(|key| inner.contains_key(*key))
}

fn split_tag(tag: &Value) -> Option<(&str, &str)> {
    tag.as_str()?.split_once(':')
}

/// Undoes the spelling of OTLP and CloudWatch, in which an object is a list of pairs and a value names its type.
pub(super) fn plain(value: Value) -> Value {
    const TYPES: [&str; 6] = ["stringValue", "intValue", "doubleValue", "boolValue", "bytesValue", "kvlistValue"];
    match value {
        Value::Object(typed) if typed.len() == 1 && TYPES.iter().any(|name| typed.contains_key(*name)) => {
            match typed.into_iter().next() {
                Some((_, Value::Object(mut list))) => plain(list.remove("values").unwrap_or_default()),
                Some((_, value)) => value,
                None => Value::Null,
            }
        }
        Value::Array(pairs) if !pairs.is_empty() && pairs.iter().all(|pair| name_of(pair).is_some()) => {
            let member = |mut pair: Value| {
                let name = name_of(&pair)?.to_owned();
                Some((name, plain(pair.get_mut("value")?.take())))
            };
            Value::Object(pairs.into_iter().filter_map(member).collect())
        }
        other => other,
    }
}

fn name_of(pair: &Value) -> Option<&str> {
    let pair = pair.as_object().filter(|pair| pair.len() == 2 && pair.contains_key("value"))?;
    pair.get("key").or_else(|| pair.get("field"))?.as_str()
}
