//! Kubernetes Events as records, each once however many files hold it.

use std::sync::Arc;

use foldhash::HashMap;
use logweir_core::RecordReader;
use logweir_objects::{Entry, Event, Wanted};
use logweir_parsers::nanos::Time;
use logweir_parsers::{Field, Level, Record};

use super::objects::Objects;
use crate::event_key::EventKey;

/// For each Event of each list, the list that it is read from, or `None` if that is this very place.
///
/// Of the places that have an Event, the one that tells the most is kept, and then the one that counted the most.
pub(super) fn repeated(lists: &[&Objects]) -> Vec<Vec<Option<usize>>> {
    let mut best: HashMap<u64, ((usize, i64), usize, usize)> = HashMap::default();
    for (list, objects) in lists.iter().enumerate() {
        for (index, event) in objects.events.iter().enumerate() {
            let claim = ((event.views.len(), event.count), list, index);
            for view in &event.views {
                let kept = best.entry(*view).or_insert(claim);
                if claim.0 > kept.0 {
                    *kept = claim;
                }
            }
        }
    }
    let in_list = |(list, objects): (usize, &&Objects)| {
        let elsewhere = |(index, event): (usize, &EventKey)| {
            let (_, there, at) = best[&event.identity()];
            // One table can have two Events that read the same, as those of two pods with one name do.
            let is_another = there == list && event.views.len() < 4;
            ((there, at) != (list, index) && !is_another).then_some(there)
        };
        objects.events.iter().enumerate().map(elsewhere).collect()
    };
    lists.iter().enumerate().map(in_list).collect()
}

/// Reads the Events of `objects` but those that are `repeated`.
pub(super) fn reader(objects: &Objects, repeated: Vec<Option<usize>>, modified: Time) -> RecordReader {
    let (listing, fault) = (objects.listing.clone(), objects.fault.clone());
    Arc::new(move |emit| {
        let mut index = 0;
        listing.read(Wanted::Events, &mut |entry| {
            if let Entry::Event(event) = entry {
                if repeated.get(index) == Some(&None) {
                    as_record(&event, index as i64, modified, emit);
                }
                index += 1;
            }
        })?;
        fault.clone().map_or(Ok(()), |fault| Err(std::io::Error::other(fault)))
    })
}

pub fn as_record(event: &Event<'_>, seq: i64, fallback_time: Time, emit: &mut dyn FnMut(&Record<'_>)) {
    let stated = |text| Some(text).filter(|text: &&str| !text.is_empty());
    let fields = [
        ("reason", event.reason),
        ("type", event.severity),
        ("kind", event.kind),
        ("name", event.name),
        ("fieldPath", event.field_path),
        ("action", event.action),
        ("firstTimestamp", &event.first),
        ("reportingInstance", event.instance),
        ("uid", event.uid),
    ];
    let fields: Vec<_> =
        fields.into_iter().filter_map(|(key, value)| Some(Field { key, value: stated(value)? })).collect();
    let mut record = Record::text(event.last.unwrap_or(fallback_time), event.raw);
    record.ts_inferred = event.last.is_none() || event.is_aged;
    record.format = "event";
    record.level = stated(event.severity).map(|kind| if kind == "Warning" { Level::Warn } else { Level::Info });
    (record.host, record.app, record.namespace) =
        (stated(event.host), stated(event.component), stated(event.namespace));
    (record.message, record.fields, record.repeats) = (event.message, &fields, event.count);
    (record.line, record.seq) = (Some(event.line), seq);
    emit(&record);
}
