//! The commit of a long-running writer.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde_json::Value;

use super::commit::{Commit, Label, WriterState};
use super::write::Write;
use super::{Digest, Snapshot, Store};
use crate::{EncodedFile, data_path};

/// Records, and all that says where they came from, to enter the store together or not at all.
#[derive(Clone, Debug)]
pub struct Append {
    id: Digest,
    writer: String,
    catalogue: String,
    /// They are stored under the extension `.unmerged`, until a merge makes `.parquet` files of them.
    pub files: Vec<EncodedFile>,
    /// How far each followed file was read, in any form and under any key; see [`Snapshot::positions`].
    /// A key that is not given keeps its value, and `Null` removes one.
    pub positions: BTreeMap<String, Value>,
    /// Replaces [`Snapshot::writer_state`] if it is set. Every checkpoint repeats it, so it should be small.
    pub state: Option<Value>,
}

impl Append {
    /// `writer` names the owner of the positions and the state: it must stay the same across restarts, and only one
    /// process may use it at a time. `catalogue` is the fingerprint of the catalogue that tagged the records.
    pub fn new(writer: impl Into<String>, catalogue: impl Into<String>) -> Append {
        Append {
            id: Digest::random(),
            writer: writer.into(),
            catalogue: catalogue.into(),
            files: Vec::new(),
            positions: BTreeMap::new(),
            state: None,
        }
    }

    fn is_in(&self, snapshot: &Snapshot) -> bool {
        snapshot.state.writers.get(&self.writer).is_some_and(|writer| writer.append == self.id)
    }
}

impl Store {
    /// Commits `append`. On success it is on disk, and every later snapshot in any process has it.
    ///
    /// An error leaves open whether it was committed. Call again with the same `Append`, unchanged, until that
    /// succeeds, and before any other of that writer: it then counts exactly once.
    pub async fn append(&self, append: &Append) -> Result<()> {
        let mut write = Write::begin(self);
        let label = Label { catalogue: append.catalogue.clone(), events: false };
        write.put_all(append.files.clone(), data_path::UNMERGED, &label).await?;
        let change =
            WriterState { append: append.id, state: append.state.clone(), positions: append.positions.clone() };
        let commit = Commit { writers: BTreeMap::from([(append.writer.clone(), change)]), ..Commit::new() };
        let is_committed = write.commit(commit, |snapshot| !append.is_in(snapshot)).await?;
        ensure!(
            is_committed || append.is_in(&self.snapshot().await?),
            "new files in {self} were cleared away before they were committed"
        );
        Ok(())
    }
}
