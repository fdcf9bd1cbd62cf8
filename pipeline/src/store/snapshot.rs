//! What the commits up to one version add up to.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::Value;

use super::commit::{Commit, WriterState};
use super::{DAY, DataFile, Digest, Receipt};

/// How long the log remembers an abandoned file. No writer commits a file that is half as old.
pub(super) const ABANDONED_MEMORY: i64 = 30 * DAY;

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
    pub(super) abandoned: BTreeMap<String, i64>,
    /// As expiry and id, so that the expired ones come first.
    receipts: BTreeSet<(i64, Digest)>,
    pub(super) writers: BTreeMap<String, WriterState>,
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

    /// The receipts of all writers that had not expired at the newest commit, soonest to expire first.
    pub fn receipts(&self) -> impl Iterator<Item = Receipt> {
        self.state.receipts.iter().map(|&(expires, id)| Receipt { id, expires })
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

    /// Moves on to `version`. Clones of this snapshot stay as they are.
    pub(super) fn apply(&mut self, version: u64, commit: Commit) {
        let state = Arc::make_mut(&mut self.state);
        state.version = version;
        state.files.extend(commit.add.into_iter().map(|file| (file.path.clone(), file)));
        for (path, time) in commit.retire {
            state.files.remove(&path);
            state.retired.insert(path, time);
        }
        for path in &commit.deleted {
            state.retired.remove(path);
        }
        state.abandoned.extend(commit.abandon);
        state.abandoned.retain(|_, time| commit.time.saturating_sub(*time) < ABANDONED_MEMORY);
        state.receipts.extend(commit.receipts.iter().map(|receipt| (receipt.expires, receipt.id)));
        while state.receipts.first().is_some_and(|&(expires, _)| expires < commit.time) {
            state.receipts.pop_first();
        }
        for (name, change) in commit.writers {
            state.update_writer(name, change);
        }
    }

    pub(super) fn checkpoint(&self) -> Commit {
        Commit {
            add: self.state.files.values().cloned().collect(),
            retire: self.state.retired.clone(),
            abandon: self.state.abandoned.clone(),
            receipts: self.receipts().collect(),
            writers: self.state.writers.clone(),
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
