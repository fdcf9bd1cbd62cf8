//! New files on their way into the store.

use std::sync::Arc;

use anyhow::Result;

use super::commit::Commit;
use super::place::Presence;
use super::snapshot::ABANDONED_MEMORY;
use super::{DataFile, Digest, EncodedFile, Snapshot, Store, layout, now};

/// Files that are in place and that no commit lists yet. If it is dropped, a later sweep clears them away.
pub(super) struct Write {
    store: Store,
    began: i64,
    files: Vec<Arc<DataFile>>,
    _presence: Arc<Presence>,
}

impl Write {
    pub(super) fn begin(store: &Store) -> Write {
        Write { store: store.clone(), began: now(), files: Vec::new(), _presence: store.shared.presence.clone() }
    }

    pub(super) async fn put(&mut self, file: EncodedFile, extension: &str, catalogue: &str) -> Result<()> {
        let listed = Arc::new(DataFile {
            path: layout::new_data_path(file.day, extension),
            bytes: file.bytes.len() as u64,
            rows: file.rows as u64,
            first_ts: file.first_ts,
            last_ts: file.last_ts,
            catalogue: catalogue.to_owned(),
            digest: Digest::of(&file.bytes),
        });
        // Noted first, since a write that fails may leave the file all the same.
        self.files.push(listed.clone());
        self.store.place().create(&listed.path, file.bytes).await.map(drop)
    }

    /// Passes on `result`, after giving up the files if it is an error.
    pub(super) async fn or_discard<T>(&mut self, result: Result<T>) -> Result<T> {
        if result.is_err() {
            self.discard().await;
        }
        result
    }

    async fn discard(&mut self) {
        let paths = self.files.drain(..).map(|file| file.path.clone()).collect();
        // Whatever cannot be deleted now is left to a sweep.
        let _ = self.store.place().delete_all(paths).await;
    }

    /// Commits the files together with `commit`, if `holds` and if the files that it retires are still in the store.
    ///
    /// Otherwise it deletes them and returns false. After an error they stay, since the commit may have been written.
    pub(super) async fn commit(mut self, mut commit: Commit, holds: impl Fn(&Snapshot) -> bool) -> Result<bool> {
        commit.add.clone_from(&self.files);
        let retired: Vec<_> = commit.retire.keys().cloned().collect();
        let still_holds = |snapshot: &Snapshot| {
            now().saturating_sub(self.began) < ABANDONED_MEMORY / 2
                && self.files.iter().all(|file| !snapshot.state.abandoned.contains_key(&file.path))
                && retired.iter().all(|path| snapshot.state.files.contains_key(path))
                && holds(snapshot)
        };
        let is_committed = self.store.shared.journal.commit(commit, still_holds).await?;
        if !is_committed {
            self.discard().await;
        }
        Ok(is_committed)
    }
}
