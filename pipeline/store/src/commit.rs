//! One entry of the log, as it is written.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use logweir_parsers::nanos::Time;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Digest;
use super::layout::{self, FORMAT};
use super::source::{Growth, Source};
use crate::data_path;
use crate::index::{Index, rollups};

/// A Parquet file with the columns of [`logweir_core::schema::stored`] and records of one day in UTC.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DataFile {
    /// Relative to the store, and to the root of its `object_store`. It does not always end in `.parquet`.
    pub path: String,
    pub bytes: u64,
    pub rows: u64,
    /// The earliest `ts`.
    pub first_ts: Time,
    /// The latest `ts`.
    pub last_ts: Time,
    /// The fingerprint of the catalogue that tagged the records.
    pub catalogue: String,
    /// The clusters of its records. Either each record names one, or none does and the file lacks that column.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub clusters: BTreeSet<String>,
    /// It holds the records of lists of Events, and no others.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) events: bool,
    pub(super) digest: Digest,
    /// Eight hex digits for each block of 128 KiB, if it has several.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(super) blocks: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) index: Option<Index>,
}

impl DataFile {
    /// Whether it may hold a record from `first_ts` to `last_ts`, both included.
    pub fn overlaps(&self, first_ts: Time, last_ts: Time) -> bool {
        self.first_ts <= last_ts && first_ts <= self.last_ts
    }

    /// Whether it is one of the small files that `tail` writes and later merges.
    pub fn is_unmerged(&self) -> bool {
        self.path.ends_with(data_path::UNMERGED)
    }

    /// Whether it has the index that a compaction by this logweir would give it.
    pub fn is_indexed(&self) -> bool {
        self.index.as_ref().is_some_and(|index| index.version == rollups::version())
    }

    /// Whether it may hold a record that is the same as one of `cluster`.
    pub(super) fn may_be_of(&self, cluster: Option<&str>) -> bool {
        self.clusters.is_empty() || cluster.is_none_or(|cluster| self.clusters.contains(cluster))
    }

    pub(super) fn label(&self) -> Label {
        Label { catalogue: self.catalogue.clone(), events: self.events }
    }
}

/// What all rows of a file have in common. Only files with the same label are merged.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Label {
    pub(super) catalogue: String,
    pub(super) events: bool,
}

/// What a long-running writer keeps in the log. In a commit, it is the change to that.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct WriterState {
    /// The writer's newest append, by which a second attempt at it is recognised.
    pub(super) append: Digest,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) state: Option<Value>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) positions: BTreeMap<String, Value>,
}

/// A change to the store. A checkpoint is the one change that leads from an empty store to a version.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Commit {
    pub(super) format: u32,
    /// Tells a writer whether the commit that it finds under its number is its own.
    pub(super) id: Digest,
    pub(super) time: Time,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) add: Vec<Arc<DataFile>>,
    /// Files that leave the store, each with the time from which its grace for running queries counts.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) retire: BTreeMap<String, i64>,
    /// Retired files that have been deleted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) deleted: Vec<String>,
    /// Files that no commit listed and that none may list from now on, each with the time of that decision.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) abandon: BTreeMap<String, i64>,
    /// By id. Each takes the place of what was known of it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) sources: BTreeMap<String, Arc<Source>>,
    /// By id, for sources that have only grown. A commit with any is of [`layout::GROWTH_FORMAT`].
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) grown: BTreeMap<String, Growth>,
    /// The ids of sources whose records have long been pruned.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) forget: Vec<String>,
    /// Hashes of the metadata of inputs that the store has all of, each with the time at which that was so.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) stamps: BTreeMap<Digest, i64>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) writers: BTreeMap<String, WriterState>,
    /// Files of a cluster's state, by their digests, each with the time at which it was collected.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) looks: BTreeMap<Digest, i64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) forget_looks: Vec<Digest>,
}

impl Commit {
    /// Writes the sources that have only grown from what `before` has as their growth, if there are enough to matter.
    pub(super) fn shorten(&mut self, before: &BTreeMap<String, Arc<Source>>) {
        const FEW: usize = 16;
        let growth = |(id, new): (&String, &Arc<Source>)| Some((id.clone(), Growth::between(before.get(id)?, new)?));
        let grown: BTreeMap<_, _> = self.sources.iter().filter_map(growth).collect();
        if grown.len() > FEW {
            self.sources.retain(|id, _| !grown.contains_key(id));
            (self.format, self.grown) = (layout::GROWTH_FORMAT, grown);
        }
    }

    /// As it is written, with a format that keeps out the versions which would misread it.
    pub(super) fn into_json(mut self) -> serde_json::Result<Vec<u8>> {
        if self.add.iter().any(|file| !file.clusters.is_empty()) || self.sources.values().any(|it| it.cluster.is_some())
        {
            self.format = layout::CLUSTER_FORMAT;
        }
        serde_json::to_vec(&self)
    }

    pub(super) fn new() -> Commit {
        Commit {
            format: FORMAT,
            id: Digest::random(),
            time: super::now(),
            add: Vec::new(),
            retire: BTreeMap::new(),
            deleted: Vec::new(),
            abandon: BTreeMap::new(),
            sources: BTreeMap::new(),
            grown: BTreeMap::new(),
            forget: Vec::new(),
            stamps: BTreeMap::new(),
            writers: BTreeMap::new(),
            looks: BTreeMap::new(),
            forget_looks: Vec::new(),
        }
    }
}
