//! What the commits up to one version add up to.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use logweir_parsers::nanos::{Nanos, Time};
use logweir_sources::SourceSummary;
use serde_json::Value;

use super::commit::{Commit, WriterState};
use super::source::Source;
use super::{DAY, DataFile, Digest, now};

/// How long the log remembers an abandoned file. No writer commits a file that is half as old.
pub(super) const ABANDONED_MEMORY: Nanos = 30 * DAY;

/// How long a stamp saves its input from being read. After that, the input is read once more and stamped again.
const STAMP_LIFE: Nanos = 90 * DAY;

/// The store at one version. It never changes, and is cheap to clone.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    pub(super) state: Arc<State>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct State {
    pub(super) version: u64,
    /// By path, and so by day.
    pub(super) files: BTreeMap<String, Arc<DataFile>>,
    pub(super) retired: BTreeMap<String, i64>,
    /// Those of the retired that this process saw in the store, for the queries that still read them.
    pub(super) leaving: BTreeMap<String, Arc<DataFile>>,
    pub(super) abandoned: BTreeMap<String, i64>,
    pub(super) sources: BTreeMap<String, Arc<Source>>,
    stamps: BTreeMap<Digest, i64>,
    pub(super) writers: BTreeMap<String, WriterState>,
    pub(super) looks: BTreeMap<Digest, i64>,
}

impl Snapshot {
    /// The number of the newest commit, or 0.
    pub fn version(&self) -> u64 {
        self.state.version
    }

    /// The files that hold the records, each record once, oldest day first.
    pub fn files(&self) -> impl DoubleEndedIterator<Item = &DataFile> + ExactSizeIterator {
        self.state.files.values().map(Arc::as_ref)
    }

    /// The fingerprints of the catalogues that tagged the records.
    pub fn catalogues(&self) -> BTreeSet<&str> {
        self.files().map(|file| file.catalogue.as_str()).collect()
    }

    /// What `ingest` has read, but for the sources whose records have all been pruned.
    pub fn sources(&self) -> impl Iterator<Item = &SourceSummary> {
        self.sources_with_clusters().map(|(source, _)| source)
    }

    /// Each of the [`Snapshot::sources`], and the cluster that it was read as a log of.
    pub fn sources_with_clusters(&self) -> impl Iterator<Item = (&SourceSummary, Option<&str>)> {
        let first_ts = self.first_ts();
        let kept = self.state.sources.values().filter(move |source| !source.ends_before(first_ts));
        kept.map(|source| (&source.summary, source.cluster.as_deref()))
    }

    /// The values of the column `cluster`.
    pub fn clusters(&self) -> BTreeSet<Option<&str>> {
        let named = self.files().flat_map(|file| &file.clusters).map(|name| Some(name.as_str()));
        named.chain(self.files().any(|file| file.clusters.is_empty()).then_some(None)).collect()
    }

    /// Whether `tail` has written to the store. What it received is not among the [`Snapshot::sources`].
    pub fn has_appends(&self) -> bool {
        !self.state.writers.is_empty()
    }

    /// The last [`Append::state`](super::Append::state) that `writer` set.
    pub fn writer_state(&self, writer: &str) -> Option<&Value> {
        self.state.writers.get(writer)?.state.as_ref()
    }

    /// The [`Append::positions`](super::Append::positions) that `writer` has set and not removed.
    pub fn positions(&self, writer: &str) -> impl Iterator<Item = (&str, &Value)> {
        let positions = self.state.writers.get(writer).into_iter().flat_map(|writer| &writer.positions);
        positions.map(|(key, position)| (key.as_str(), position))
    }

    /// The earliest `ts` in the store, or the end of time.
    pub(super) fn first_ts(&self) -> Time {
        self.files().map(|file| file.first_ts).min().unwrap_or(i64::MAX)
    }

    /// The files that may hold records of `source`.
    pub(super) fn files_of(&self, source: &Source) -> impl Iterator<Item = &DataFile> {
        let span = source.summary.first_ts.zip(source.summary.last_ts);
        let cluster = source.cluster.as_ref();
        self.files().filter(move |file| {
            let is_of_cluster = file.clusters.is_empty() || cluster.is_some_and(|it| file.clusters.contains(it));
            is_of_cluster && span.is_some_and(|(first, last)| file.overlaps(first, last))
        })
    }

    /// The cluster of a stored record whose column says `named`: its source may have come under a name since.
    pub(super) fn cluster_of<'a>(&'a self, source_id: &str, named: Option<&'a str>) -> Option<&'a str> {
        named.or_else(|| self.state.sources.get(source_id)?.cluster.as_deref())
    }

    pub(super) fn stamps(&self) -> BTreeSet<Digest> {
        self.fresh_stamps().map(|(stamp, _)| stamp).collect()
    }

    fn fresh_stamps(&self) -> impl Iterator<Item = (Digest, i64)> {
        let oldest = now() - STAMP_LIFE;
        self.state.stamps.iter().map(|(&stamp, &time)| (stamp, time)).filter(move |&(_, time)| time > oldest)
    }

    /// Moves on to `version`. Clones of this snapshot stay as they are.
    pub(super) fn apply(&mut self, version: u64, commit: Commit) {
        let state = Arc::make_mut(&mut self.state);
        state.version = version;
        state.files.extend(commit.add.into_iter().map(|file| (file.path.clone(), file)));
        for (path, time) in commit.retire {
            state.leaving.extend(state.files.remove_entry(&path));
            state.retired.insert(path, time);
        }
        for path in &commit.deleted {
            state.retired.remove(path);
            state.leaving.remove(path);
        }
        state.abandoned.extend(commit.abandon);
        state.abandoned.retain(|_, time| commit.time.saturating_sub(*time) < ABANDONED_MEMORY);
        state.sources.extend(commit.sources);
        for (id, growth) in commit.grown {
            state.sources.entry(id).and_modify(|source| *source = Arc::new(growth.applied_to(source, commit.time)));
        }
        for id in &commit.forget {
            state.sources.remove(id);
        }
        state.stamps.extend(commit.stamps);
        state.looks.extend(commit.looks);
        state.looks.retain(|digest, _| !commit.forget_looks.contains(digest));
        for (name, change) in commit.writers {
            state.update_writer(name, change);
        }
    }

    pub(super) fn checkpoint(&self) -> Commit {
        Commit {
            add: self.state.files.values().cloned().collect(),
            retire: self.state.retired.clone(),
            abandon: self.state.abandoned.clone(),
            sources: self.state.sources.clone(),
            stamps: self.fresh_stamps().collect(),
            writers: self.state.writers.clone(),
            looks: self.state.looks.clone(),
            ..Commit::new()
        }
    }
}

impl State {
    fn update_writer(&mut self, name: String, change: WriterState) {
        let empty = WriterState { append: change.append, state: None, positions: BTreeMap::new() };
        let writer = self.writers.entry(name).or_insert(empty);
        writer.append = change.append;
        writer.state = change.state.or(writer.state.take());
        for (key, position) in change.positions {
            match position {
                Value::Null => writer.positions.remove(&key),
                position => writer.positions.insert(key, position),
            };
        }
    }
}
