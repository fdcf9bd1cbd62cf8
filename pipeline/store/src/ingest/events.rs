//! Counts each Kubernetes Event once, though every list that is collected repeats it with its count so far.
//!
//! The store's own rows say how much of an Event it has. They lie in files of their own, so they are quick to read.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use arrow::array::{Int64Array, StringArray};
use bytes::Bytes;
use foldhash::HashMap;
use logweir_core::arrays::{FieldsColumn, column};
use logweir_core::{ReadOptions, RecordReader, schema};
use logweir_parsers::Record;
use xxhash_rust::xxh3::Xxh3;

use crate::source::may_be_one;
use crate::{Snapshot, Store, rows};

/// For each Event of some lists, the sum of its `repeats` in the store.
#[derive(Default)]
pub(super) struct Counted(HashMap<u128, Sums>);

#[derive(Default)]
struct Sums {
    unnamed: i64,
    by_cluster: BTreeMap<String, i64>,
}

impl Sums {
    fn add(&mut self, cluster: Option<&str>, repeats: i64) {
        let sum = match cluster {
            Some(name) => self.by_cluster.entry(name.to_owned()).or_default(),
            None => &mut self.unnamed,
        };
        *sum = sum.saturating_add(repeats);
    }

    /// A list that names no cluster may be of any, though of one only.
    fn total(&self) -> i64 {
        self.unnamed.saturating_add(self.by_cluster.values().copied().max().unwrap_or(0))
    }
}

impl Counted {
    pub(super) async fn load(
        store: &Store,
        snapshot: &Snapshot,
        lists: Vec<RecordReader>,
        options: &ReadOptions,
    ) -> Result<Arc<Counted>> {
        if lists.is_empty() || !snapshot.files().any(|file| file.events) {
            return Ok(Arc::default());
        }
        let (mut counted, earliest) = rows::blocking(move || Ok(Counted::none_of(&lists))).await?;
        let cluster = options.cluster.as_deref();
        for file in snapshot.files().filter(|file| file.events && file.last_ts >= earliest && file.may_be_of(cluster)) {
            let (content, snapshot, cluster) =
                (store.fetch_listed(file).await?, snapshot.clone(), options.cluster.clone());
            counted = rows::blocking(move || counted.with_file(content, &snapshot, cluster.as_deref())).await?;
        }
        Ok(Arc::new(counted))
    }

    /// Also gives the earliest time at which one of the Events may have been stored.
    fn none_of(lists: &[RecordReader]) -> (Counted, i64) {
        let (mut counted, mut earliest) = (Counted::default(), i64::MAX);
        for list in lists {
            // The run meets the same fault, and reports it.
            let _ = list(&mut |event| {
                counted.0.insert(identity(event), Sums::default());
                let first = event.field("firstTimestamp").and_then(logweir_parsers::parse_time);
                let is_single = event.repeats == 1 && !event.ts_inferred;
                earliest = earliest.min(event.ts).min(first.unwrap_or(if is_single { event.ts } else { i64::MIN }));
            });
        }
        (counted, earliest)
    }

    fn with_file(mut self, content: Bytes, snapshot: &Snapshot, cluster: Option<&str>) -> Result<Counted> {
        let columns = ["namespace", "message", "fields", "repeats", "source_id", schema::CLUSTER];
        for batch in rows::batches(content, Some(&columns))? {
            let batch = batch?;
            let (sources, clusters): (&StringArray, _) = (column(&batch, "source_id")?, rows::clusters(&batch));
            let (namespaces, messages): (&StringArray, &StringArray) =
                (column(&batch, "namespace")?, column(&batch, "message")?);
            let (all_fields, repeats): (_, &Int64Array) = (FieldsColumn::of(&batch)?, column(&batch, "repeats")?);
            for (row, namespace) in namespaces.iter().enumerate() {
                let fields: Vec<_> = all_fields.of_row(row).collect();
                let mut event = Record::text(0, messages.value(row));
                (event.namespace, event.fields) = (namespace, &fields);
                let own = snapshot.cluster_of(sources.value(row), clusters[row]);
                if let Some(sums) = self.0.get_mut(&identity(&event)).filter(|_| may_be_one(own, cluster)) {
                    sums.add(own, repeats.value(row));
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
                news.repeats -= counted.0.get(&identity(event)).map_or(0, Sums::total);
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
