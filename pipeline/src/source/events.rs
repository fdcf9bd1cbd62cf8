//! Kubernetes Events as records, from the core API and from `events.k8s.io`.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashMap;
use logweir_parsers::{Field, Level, Record};
use serde_json::Value;

use super::found::escape;
use super::objects::{Item, Objects, for_each_item};
use crate::RecordReader;

/// Where an Event says when it was last seen, the most telling first.
const LAST_SEEN: [&str; 7] = [
    "/series/lastObservedTime",
    "/lastTimestamp",
    "/deprecatedLastTimestamp",
    "/eventTime",
    "/firstTimestamp",
    "/deprecatedFirstTimestamp",
    "/metadata/creationTimestamp",
];

const FIELDS: [(&str, &[&str]); 9] = [
    ("reason", &["/reason"]),
    ("type", &["/type"]),
    ("kind", &["/involvedObject/kind", "/regarding/kind"]),
    ("name", &["/involvedObject/name", "/regarding/name"]),
    ("fieldPath", &["/involvedObject/fieldPath", "/regarding/fieldPath"]),
    ("action", &["/action"]),
    ("firstTimestamp", &["/firstTimestamp", "/deprecatedFirstTimestamp", "/eventTime"]),
    ("reportingInstance", &["/reportingInstance"]),
    ("uid", &["/metadata/uid"]),
];

pub(super) struct Event<'a>(&'a Value);

impl<'a> Event<'a> {
    /// The items of an EventList do not say their kind, so an Event is known by the object that it is about.
    pub(super) fn of(object: &'a Value) -> Option<Self> {
        let is_about = object.get("involvedObject").or(object.get("regarding")).is_some_and(Value::is_object);
        (is_about && object.get("kind").is_none_or(|kind| kind == "Event")).then_some(Event(object))
    }

    pub(super) fn uid(&self) -> Option<&'a str> {
        self.text(&["/metadata/uid"])
    }

    pub(super) fn count(&self) -> i64 {
        let counts = ["/series/count", "/count", "/deprecatedCount"].into_iter();
        // The API's count has 32 bits; a larger one would only overflow the sums of a report.
        counts.filter_map(|pointer| whole_number(self.0.pointer(pointer)?)).max().unwrap_or(1).clamp(1, i32::MAX.into())
    }

    /// The first of `pointers` that leads to some text.
    fn text(&self, pointers: &[&str]) -> Option<&'a str> {
        pointers.iter().find_map(|pointer| self.0.pointer(pointer)?.as_str().filter(|text| !text.is_empty()))
    }

    fn last_seen(&self) -> Option<i64> {
        LAST_SEEN.iter().find_map(|pointer| {
            let time: jiff::Timestamp = self.text(&[pointer])?.parse().ok()?;
            i64::try_from(time.as_nanosecond()).ok()
        })
    }

    fn emit(&self, item: &Item<'_>, seq: i64, fallback_time: i64, emit: &mut dyn FnMut(&Record<'_>)) {
        let raw = str::from_utf8(item.text).map_or_else(|_| Cow::Owned(escape(item.text)), Cow::Borrowed);
        let fields: Vec<Field<'_>> =
            FIELDS.iter().filter_map(|&(key, pointers)| Some(Field { key, value: self.text(pointers)? })).collect();
        let time = self.last_seen();
        let mut record = Record::text(time.unwrap_or(fallback_time), &raw);
        record.ts_inferred = time.is_none();
        record.format = "event";
        record.level = self.text(&["/type"]).map(|kind| if kind == "Warning" { Level::Warn } else { Level::Info });
        record.host = self.text(&["/source/host", "/deprecatedSource/host"]);
        record.app = self.text(&[
            "/source/component",
            "/deprecatedSource/component",
            "/reportingComponent",
            "/reportingController",
        ]);
        record.namespace = self.text(&["/metadata/namespace"]);
        record.message = self.text(&["/message", "/note", "/reason"]).unwrap_or_default().trim_end();
        record.fields = &fields;
        record.repeats = self.count();
        (record.line, record.seq) = (Some(item.line), seq);
        emit(&record);
    }
}

/// Exporters that pass Events through other tools write `"3"` or `3.0`.
fn whole_number(value: &Value) -> Option<i64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok()).map(|number| number as i64)
}

/// For each Event of each list, the list that it is read from, or `None` if that is this very place.
///
/// An Event can stand in several lists, taken at different moments; the one that counted the most is kept.
pub(super) fn repeated(lists: &[&Objects]) -> Vec<Vec<Option<usize>>> {
    let mut best: HashMap<u64, (i64, usize, usize)> = HashMap::default();
    for (list, objects) in lists.iter().enumerate() {
        for (index, event) in objects.events.iter().enumerate() {
            let kept = best.entry(event.identity).or_insert((event.count, list, index));
            if event.count > kept.0 {
                *kept = (event.count, list, index);
            }
        }
    }
    let in_list = |(list, objects): (usize, &&Objects)| {
        let kept = objects.events.iter().map(|event| best[&event.identity]).enumerate();
        kept.map(|(index, (_, there, at))| ((there, at) != (list, index)).then_some(there)).collect()
    };
    lists.iter().enumerate().map(in_list).collect()
}

/// Reads the Events of `objects` but those that are `repeated`.
pub(super) fn reader(objects: &Objects, repeated: Vec<Option<usize>>, modified: i64) -> RecordReader {
    let (blob, first_line, fault) = (objects.blob.clone(), objects.first_line, objects.fault.clone());
    Arc::new(move |emit| {
        let mut index = 0;
        for_each_item(&blob, first_line, &mut |item| {
            let object = item.may_be_event().then(|| item.parse().ok()).flatten();
            if let Some(event) = object.as_ref().and_then(Event::of) {
                if repeated.get(index) == Some(&None) {
                    event.emit(item, index as i64, modified, emit);
                }
                index += 1;
            }
        })?;
        fault.clone().map_or(Ok(()), |fault| Err(std::io::Error::other(fault)))
    })
}
