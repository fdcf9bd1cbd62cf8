//! Events as records. The server repeats an Event with its count so far, and only what is new in that is kept.

use std::collections::BTreeSet;

use foldhash::HashMap;
use logweir_core::Origin;
use logweir_diagnosis::Arrival;
use logweir_kube::{Change, List, Manifest};
use logweir_objects::{Entry, Wanted, read_manifests};
use logweir_parsers::Record;
use logweir_sources::{event_as_record, source_id};
use serde_json::Value;

use super::{Positions, covers};
use crate::follow::Outlet;
use crate::now;

const BATCH_EVENTS: usize = 1000;

pub(super) struct Events {
    origin: Origin,
    counts: Counts,
    /// Since the last sending.
    seen: Vec<Manifest>,
    gone: Vec<String>,
    /// Some of `seen` are from a list, which has old Events too.
    has_listed: bool,
}

struct Counts {
    /// Before a name, it makes the key of a position.
    prefix: String,
    /// The repeats that have been sent, by `NAMESPACE/UID`.
    sent: HashMap<String, i64>,
    records: i64,
}

fn name_of(event: &Manifest) -> String {
    format!("{}/{}", event.namespace, event.uid)
}

impl Events {
    pub(super) fn new(url: &str, positions: &Positions) -> Events {
        let (name, prefix) = (format!("{url}/state/events.json"), format!("{url}#events/"));
        let mut origin = Origin { name, component: "events".to_owned(), modified: now(), ..Origin::default() };
        // Each run numbers its records from 0.
        origin.id = source_id(&origin, format!("{url} {}", origin.modified).as_bytes());
        let own =
            positions.iter().filter_map(|(key, count)| Some((key.strip_prefix(&prefix)?.to_owned(), count.as_i64()?)));
        let sent = own.collect();
        Events {
            origin,
            counts: Counts { prefix, sent, records: 0 },
            seen: Vec::new(),
            gone: Vec::new(),
            has_listed: false,
        }
    }

    pub(super) fn take(&mut self, list: &List, change: Change) {
        match change {
            Change::Listed { manifests, .. } => {
                let listed: BTreeSet<String> = manifests.iter().map(name_of).collect();
                let gone = self.counts.sent.keys().filter(|name| covers(list, name) && !listed.contains(*name));
                self.gone.extend(gone.cloned());
                self.seen.extend(manifests);
                self.has_listed = true;
            }
            Change::Put(event) => self.seen.push(event),
            Change::Deleted(event) => self.gone.push(name_of(&event)),
            Change::Failed(_) | Change::Refused(_) => {}
        }
    }

    /// It blocks.
    pub(super) fn send(&mut self, outlet: &mut Outlet) {
        let arrival = if std::mem::take(&mut self.has_listed) { Arrival::Backlog } else { Arrival::Live };
        for events in std::mem::take(&mut self.seen).chunks(BATCH_EVENTS) {
            let mut positions = Positions::new();
            let rows = outlet.rows(&self.origin, |emit| {
                for event in events {
                    self.counts.emit_news(event, emit, &mut positions);
                }
            });
            if !positions.is_empty() {
                outlet.send(rows.map(|rows| (rows, arrival)), positions);
            }
        }
        let mut forgotten = Positions::new();
        for name in std::mem::take(&mut self.gone) {
            self.counts.sent.remove(&name);
            forgotten.insert(format!("{}{name}", self.counts.prefix), Value::Null);
        }
        if !forgotten.is_empty() {
            outlet.send(None, forgotten);
        }
    }
}

impl Counts {
    fn emit_news(&mut self, manifest: &Manifest, emit: &mut dyn FnMut(&Record<'_>), positions: &mut Positions) {
        let name = name_of(manifest);
        // The text was written from parsed JSON, so reading it cannot fail.
        let _ = read_manifests(manifest.text.as_bytes(), 1, Wanted::Events, &mut |entry| {
            let Entry::Event(mut event) = entry else { return };
            let sent = self.sent.entry(name.clone()).or_default();
            if event.count > *sent {
                positions.insert(format!("{}{name}", self.prefix), event.count.into());
                (event.count, *sent) = (event.count - *sent, event.count);
                event_as_record(&event, self.records, now(), &mut *emit);
                self.records += 1;
            }
        });
    }
}
