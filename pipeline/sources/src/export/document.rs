//! Rows in JSON: a list of them, an API's reply around such a list, or one after another. Only one is in memory.

use std::cell::Cell;
use std::fmt;
use std::io::{self, Read};

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::keys::{self, Role};
use super::members::{Member, Object, flatten, plain};
use super::row::Row;
use super::{MOST_ROW_BYTES, Sink, too_large};
use crate::codec::Explained;

const TOP: &str = "";
/// Stands for the key of the items of a list at the top.
const ITEM: &str = "[]";

/// The ways to the rows: under each key, the keys that lead further.
const WAYS: [(&str, &[&str]); 15] = [
    (
        TOP,
        &[
            "data",
            "entries",
            "events",
            "hits",
            "logEvents",
            "logs",
            "messages",
            "rawResponse",
            "records",
            "resourceLogs",
            "responses",
            "result",
            "results",
            "rows",
            "streams",
            "tables",
            "value",
            "values",
        ],
    ),
    (ITEM, &["logEvents", "resourceLogs", "values"]),
    ("account", &["nrql"]),
    ("actor", &["account"]),
    ("data", &["actor", "result"]),
    ("hits", &["hits"]),
    ("nrql", &["results"]),
    ("rawResponse", &["hits"]),
    ("resourceLogs", &["scopeLogs", "instrumentationLibraryLogs"]),
    ("instrumentationLibraryLogs", &["logRecords"]),
    ("responses", &["hits"]),
    ("result", &["records", "values"]),
    ("scopeLogs", &["logRecords"]),
    ("streams", &["values"]),
    ("tables", &["rows"]),
];

/// The keys beside a list that tell of all its rows.
const SHARED: [&str; 4] = ["stream", "labels", "resource", "logStream"];

pub(super) fn read(text: impl Read, sink: Sink<'_>) -> io::Result<()> {
    let progress = Progress::at(1);
    let mut walk = Walk { sink, progress: &progress, failure: None };
    let mut json = serde_json::Deserializer::from_reader(Counted { text, progress: &progress });
    loop {
        match json.end() {
            Ok(()) => return Ok(()),
            Err(error) if error.is_io() => return Err(error.into()),
            Err(_) => walk.top(&mut json)?,
        }
    }
}

/// Reads the rows of an object that stands on one line, which may be a row itself.
pub(super) fn read_object(object: Object, line: u64, sink: Sink<'_>) -> io::Result<()> {
    if has_text(&object) {
        return sink(Row::new(line, flatten(object), false));
    }
    let progress = Progress::at(line);
    let mut walk = Walk { sink, progress: &progress, failure: None };
    walk.top(Value::Object(object))
}

fn has_text(object: &Object) -> bool {
    object.iter().any(|(key, value)| value.is_string() && keys::known(key).is_some_and(|key| key.role == Role::Text))
}

struct Progress {
    line: Cell<u64>,
    bytes_since_row: Cell<u64>,
}

impl Progress {
    fn at(line: u64) -> Self {
        Progress { line: Cell::new(line), bytes_since_row: Cell::new(0) }
    }
}

/// The JSON parser takes one byte at a time, so this knows where it is.
struct Counted<'a, R> {
    text: R,
    progress: &'a Progress,
}

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Progress { line, bytes_since_row } = self.progress;
        if bytes_since_row.get() > MOST_ROW_BYTES {
            return Err(too_large(line.get()));
        }
        let count = self.text.read(buffer)?;
        line.set(line.get() + buffer[..count].iter().map(|&byte| u64::from(byte == b'\n')).sum::<u64>());
        bytes_since_row.set(bytes_since_row.get() + count as u64);
        Ok(count)
    }
}

struct Walk<'s, 'p> {
    sink: Sink<'s>,
    progress: &'p Progress,
    /// The sink's error, which cannot pass through the JSON parser.
    failure: Option<io::Error>,
}

impl Walk<'_, '_> {
    fn top<'de>(&mut self, json: impl Deserializer<'de, Error = serde_json::Error>) -> io::Result<()> {
        let shared = Shared::default();
        let node = Node { walk: &mut *self, key: TOP, shared: &shared, is_listed: false };
        let Err(error) = node.deserialize(json) else { return Ok(()) };
        Err(match self.failure.take() {
            Some(failure) => failure,
            None if error.is_io() => error.into(),
            None if error.is_eof() => Explained::error(format!("cut off at line {}", error.line())),
            None => io::Error::new(io::ErrorKind::InvalidData, format!("line {} is not valid JSON", error.line())),
        })
    }

    fn emit<E: de::Error>(&mut self, row: Row) -> Result<(), E> {
        self.progress.bytes_since_row.set(0);
        (self.sink)(row).map_err(|failure| {
            self.failure = Some(failure);
            E::custom("stopped")
        })
    }
}

/// What the objects around a list say of its rows.
#[derive(Clone, Default)]
struct Shared {
    members: Vec<Member>,
    /// The names of the values, if a row is a list of them.
    columns: Vec<String>,
}

impl Shared {
    fn with(&self, object: &Object) -> Shared {
        let telling = object.iter().filter(|(key, _)| SHARED.contains(&key.as_str()));
        let mut members = flatten(telling.map(|(key, value)| (key.clone(), value.clone())).collect());
        members.extend_from_slice(&self.members);
        let columns = ["columns", "fields"].iter().find_map(|key| object.get(*key)?.as_array());
        let name = |column: &Value| column.get("name").unwrap_or(column).as_str().unwrap_or_default().to_owned();
        Shared { members, columns: columns.into_iter().flatten().map(name).collect() }
    }

    fn row(&self, line: u64, object: Object, is_listed: bool) -> Row {
        let mut members = flatten(object);
        members.extend_from_slice(&self.members);
        Row::new(line, members, is_listed)
    }

    /// Names the values of a row that is a list.
    fn named(&self, values: Vec<Value>) -> Object {
        if !self.columns.is_empty() {
            return self.columns.iter().cloned().zip(values).collect();
        }
        match plain(Value::Array(values)) {
            Value::Object(object) => object,
            // Loki's lines have their times as strings, and Prometheus' samples as numbers.
            Value::Array(values) if values.first().is_some_and(Value::is_string) => {
                ["timestamp", "line", "labels"].map(str::to_owned).into_iter().zip(values).collect()
            }
            other => [("values".to_owned(), other)].into_iter().collect(),
        }
    }
}

/// A value on the way to the rows. Reading it gives the value back, unless it was a row or held some.
struct Node<'n, 's, 'p> {
    walk: &'n mut Walk<'s, 'p>,
    /// Its own key, or that of its list.
    key: &'static str,
    shared: &'n Shared,
    is_listed: bool,
}

impl<'de> DeserializeSeed<'de> for Node<'_, '_, '_> {
    type Value = Option<Value>;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<Option<Value>, D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Node<'_, '_, '_> {
    type Value = Option<Value>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Option<Value>, A::Error> {
        let Node { walk, key: own_key, shared, is_listed } = self;
        let ways = WAYS.iter().find(|(from, _)| *from == own_key).map(|(_, ways)| *ways).unwrap_or_default();
        let (line, mut object, mut has_rows) = (walk.progress.line.get(), Object::new(), false);
        while let Some(key) = map.next_key::<String>()? {
            let value = match ways.iter().copied().find(|way| *way == key.as_str()).filter(|_| !has_text(&object)) {
                Some(way) => {
                    let shared = shared.with(&object);
                    map.next_value_seed(Node { walk: &mut *walk, key: way, shared: &shared, is_listed: false })?
                }
                None => Some(map.next_value::<Value>()?),
            };
            has_rows |= value.is_none();
            object.extend(value.map(|value| (key, value)));
        }
        if !is_listed && own_key != TOP {
            return Ok((!has_rows).then_some(Value::Object(object)));
        }
        let row = shared.row(line, object, is_listed);
        if !has_rows || row.is_telling() {
            walk.emit::<A::Error>(row)?;
        }
        Ok(None)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Option<Value>, A::Error> {
        let Node { walk, key, shared, is_listed } = self;
        let (line, mut values, mut has_rows) = (walk.progress.line.get(), Vec::new(), false);
        if is_listed {
            while let Some(value) = list.next_element::<Value>()? {
                values.push(value);
            }
            walk.emit::<A::Error>(shared.row(line, shared.named(values), true))?;
            return Ok(None);
        }
        let key = if key == TOP { ITEM } else { key };
        while let Some(item) = list.next_element_seed(Node { walk: &mut *walk, key, shared, is_listed: true })? {
            has_rows |= item.is_none();
            values.extend(item.filter(|_| !has_rows));
        }
        Ok((!has_rows && !values.is_empty()).then_some(Value::Array(values)))
    }

    fn visit_str<E: de::Error>(self, value: &str) -> Result<Option<Value>, E> {
        Ok(Some(value.into()))
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<Option<Value>, E> {
        Ok(Some(value.into()))
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Option<Value>, E> {
        Ok(Some(value.into()))
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Option<Value>, E> {
        Ok(Some(value.into()))
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<Option<Value>, E> {
        Ok(Some(value.into()))
    }

    fn visit_unit<E: de::Error>(self) -> Result<Option<Value>, E> {
        Ok(Some(Value::Null))
    }
}
