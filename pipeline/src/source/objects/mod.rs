//! Kubernetes objects in JSON or YAML, taken one at a time, so that a list of any length needs little memory.

mod json;
mod yaml;

use std::io::{self, BufRead, BufReader};

use memchr::memmem;
use serde_json::Value;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::blob::Blob;
use super::codec::{Explained, reason};
use super::events::Event;

/// etcd takes no object of more than 1.5 MiB, and indentation makes it a few times that.
const MOST_ITEM_BYTES: usize = 16 << 20;

/// One object, as written.
pub(super) struct Item<'a> {
    pub(super) text: &'a [u8],
    pub(super) line: i64,
    syntax: Syntax,
}

#[derive(Clone, Copy)]
enum Syntax {
    Json,
    Yaml,
}

impl Item<'_> {
    /// Whether the text has `key` at any depth: a cheap way to pass over the objects that need no parsing.
    fn mentions(&self, key: &str) -> bool {
        memmem::find_iter(self.text, key).any(|at| {
            let rest = &self.text[at + key.len()..];
            rest.strip_prefix(b"\"").unwrap_or(rest).trim_ascii_start().starts_with(b":")
        })
    }

    pub(super) fn may_be_event(&self) -> bool {
        self.mentions("involvedObject") || self.mentions("regarding")
    }

    pub(super) fn parse(&self) -> Result<Value, String> {
        let text = String::from_utf8_lossy(self.text);
        let value = match self.syntax {
            Syntax::Json => serde_json::from_str(&text).map_err(|_| "JSON"),
            Syntax::Yaml => serde_saphyr::from_str(&text).map_err(|_| "YAML"),
        };
        match value.map_err(|syntax| format!("the object at line {} is not valid {syntax}", self.line))? {
            // An item of a YAML list comes with its dash.
            Value::Array(mut items) => Ok(items.pop().unwrap_or_default()),
            value => Ok(value),
        }
    }
}

/// Visits the items of each list in `blob`, and each object that stands alone.
pub(super) fn for_each_item(blob: &Blob, first_line: i64, visit: &mut dyn FnMut(&Item<'_>)) -> io::Result<()> {
    let mut text = BufReader::with_capacity(64 << 10, blob.open()?);
    if text.fill_buf()?.starts_with(b"\xef\xbb\xbf") {
        text.consume(3);
    }
    match text.fill_buf()?.trim_ascii_start().first() {
        Some(b'{' | b'[') => json::for_each_item(text, first_line, visit),
        _ => yaml::for_each_item(text, first_line, visit),
    }
}

fn too_large(line: i64) -> io::Error {
    Explained::error(format!("the object at line {line} is larger than any that Kubernetes keeps"))
}

/// What a file of objects has that is of use.
pub(super) struct Objects {
    pub(super) blob: Blob,
    pub(super) first_line: i64,
    /// False for a stretch of a dump.
    pub(super) is_whole_file: bool,
    pub(super) pods: Vec<PodNode>,
    /// In the order of the file.
    pub(super) events: Vec<EventKey>,
    /// Of the text of all the Events.
    pub(super) hash: u64,
    pub(super) fault: Option<String>,
}

pub(super) struct PodNode {
    pub(super) namespace: String,
    pub(super) name: String,
    pub(super) node: String,
}

/// Enough of an Event to know it again in another list.
pub(super) struct EventKey {
    pub(super) identity: u64,
    pub(super) count: i64,
}

impl Objects {
    /// `first_line` is given for a stretch of a dump.
    pub(super) fn survey(blob: Blob, first_line: Option<i64>) -> Box<Objects> {
        let (is_whole_file, first_line) = (first_line.is_none(), first_line.unwrap_or(1));
        let (mut pods, mut events, mut hasher, mut fault) = (Vec::new(), Vec::new(), Xxh3::new(), None);
        let outcome = for_each_item(&blob, first_line, &mut |item| {
            let may_be_event = item.may_be_event();
            if !may_be_event && !item.mentions("nodeName") {
                return;
            }
            let object = match item.parse() {
                Ok(object) => object,
                Err(why) => return fault = fault.take().or(may_be_event.then_some(why)),
            };
            if let Some(event) = Event::of(&object) {
                hasher.update(item.text);
                let identity = xxh3_64(event.uid().map_or(item.text, str::as_bytes));
                events.push(EventKey { identity, count: event.count() });
            }
            pods.extend(PodNode::of(&object));
        });
        let fault = outcome.err().map(|error| reason(&error)).or(fault);
        Box::new(Objects { blob, first_line, is_whole_file, pods, events, hash: hasher.digest(), fault })
    }
}

impl PodNode {
    fn of(object: &Value) -> Option<PodNode> {
        let text = |pointer| object.pointer(pointer).and_then(Value::as_str).map(str::to_owned);
        // The items of a PodList do not say their kind.
        object.get("kind").is_none_or(|kind| kind == "Pod").then_some(())?;
        Some(PodNode {
            namespace: text("/metadata/namespace")?,
            name: text("/metadata/name")?,
            node: text("/spec/nodeName")?,
        })
    }
}
