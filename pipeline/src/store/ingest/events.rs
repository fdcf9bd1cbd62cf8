//! Counts each Kubernetes Event once, though every list that is collected repeats it with its count so far.
//!
//! The store's own rows say how much of an Event it has. They lie in files of their own, so they are quick to read.

use std::sync::Arc;

use anyhow::Result;
use arrow::array::{Int64Array, StringArray};
use bytes::Bytes;
use foldhash::HashMap;
use logweir_parsers::Record;
use xxhash_rust::xxh3::Xxh3;

use crate::RecordReader;
use crate::store::rows::{self, FieldsColumn, column};
use crate::store::{Snapshot, Store};

/// For each Event of some lists, the sum of its `repeats` in the store.
#[derive(Default)]
pub(super) struct Counted(HashMap<u128, i64>);

impl Counted {
    pub(super) async fn load(store: &Store, snapshot: &Snapshot, lists: Vec<RecordReader>) -> Result<Arc<Counted>> {
        if lists.is_empty() || !snapshot.files().any(|file| file.events) {
            return Ok(Arc::default());
        }
        let (mut counted, earliest) = rows::blocking(move || Ok(Counted::none_of(&lists))).await?;
        for file in snapshot.files().filter(|file| file.events && file.last_ts >= earliest) {
            let content = store.fetch_listed(file).await?;
            counted = rows::blocking(move || counted.with_file(content)).await?;
        }
        Ok(Arc::new(counted))
    }

    /// Also gives the earliest time at which one of the Events may have been stored.
    fn none_of(lists: &[RecordReader]) -> (Counted, i64) {
        let (mut counted, mut earliest) = (Counted::default(), i64::MAX);
        for list in lists {
            // The run meets the same fault, and reports it.
            let _ = list(&mut |event| {
                counted.0.insert(identity(event), 0);
                let first = event.field("firstTimestamp").and_then(logweir_parsers::parse_time);
                let is_single = event.repeats == 1 && !event.ts_inferred;
                earliest = earliest.min(event.ts).min(first.unwrap_or(if is_single { event.ts } else { i64::MIN }));
            });
        }
        (counted, earliest)
    }

    fn with_file(mut self, content: Bytes) -> Result<Counted> {
        for batch in rows::batches(content, Some(&["namespace", "message", "fields", "repeats"]))? {
            let batch = batch?;
            let (namespaces, messages): (&StringArray, &StringArray) =
                (column(&batch, "namespace")?, column(&batch, "message")?);
            let (all_fields, repeats): (_, &Int64Array) = (FieldsColumn::of(&batch)?, column(&batch, "repeats")?);
            for (row, namespace) in namespaces.iter().enumerate() {
                let fields: Vec<_> = all_fields.of_row(row).collect();
                let mut event = Record::text(0, messages.value(row));
                (event.namespace, event.fields) = (namespace, &fields);
                if let Some(count) = self.0.get_mut(&identity(&event)) {
                    *count = count.saturating_add(repeats.value(row));
                }
            }
        }
        Ok(self)
    }

    /// The Events of `list` that are new or have happened again, with only the new repeats.
    pub(super) fn news_in(self: &Arc<Self>, list: RecordReader) -> RecordReader {
        let counted = self.clone();
        Arc::new(move |emit| {
            list(&mut |event| {
                let mut news = *event;
                news.repeats -= counted.0.get(&identity(event)).copied().unwrap_or(0);
                if news.repeats > 0 {
                    emit(&news);
                }
            })
        })
    }
}

/// The uid, or all that stays the same about an Event which has none.
fn identity(event: &Record<'_>) -> u128 {
    let mut hasher = Xxh3::new();
    let mut add = |text: &str| {
        hasher.update(text.as_bytes());
        hasher.update(&[0]);
    };
    if let Some(uid) = event.field("uid") {
        add(uid);
    } else {
        add(event.namespace.unwrap_or_default());
        add(event.message);
        event.fields.iter().flat_map(|field| [field.key, field.value]).for_each(add);
    }
    hasher.digest128()
}
