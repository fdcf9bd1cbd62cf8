//! New files on their way into the store.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use futures::{Stream, StreamExt, future, stream};

use super::commit::{Commit, Label};
use super::place::Presence;
use super::snapshot::ABANDONED_MEMORY;
use super::{Amount, DataFile, Digest, Rewritten, Snapshot, Store, now};
use crate::encode::footer;
use crate::{EncodedFile, data_path};

/// Files written at once, so that one's sync or upload does not hold up the next.
const WRITES: usize = 4;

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

    /// After an error, all files of this write have been given up.
    pub(super) async fn put_all(&mut self, files: Vec<EncodedFile>, extension: &str, label: &Label) -> Result<()> {
        self.put_stream(stream::iter(files), extension, label).await
    }

    /// As [`Write::put_all`], for files that are still being made.
    pub(super) async fn put_stream(
        &mut self,
        files: impl Stream<Item = EncodedFile> + Send,
        extension: &str,
        label: &Label,
    ) -> Result<()> {
        let (place, listed) = (self.store.place(), &mut self.files);
        let has_failed = &AtomicBool::new(false);
        // The writes under way are waited for even after one has failed, or they could land after the clean-up.
        let writes = files.take_while(|_| future::ready(!has_failed.load(Ordering::Relaxed))).map(|file| {
            let entry = Arc::new(describe(&file, extension, label));
            listed.push(entry.clone());
            async move {
                let created = place.create(&entry.path, file.bytes).await;
                created.map(drop).inspect_err(|_| has_failed.store(true, Ordering::Relaxed))
            }
        });
        let outcomes: Vec<_> = writes.buffer_unordered(WRITES).boxed().collect().await;
        self.or_discard(outcomes.into_iter().collect()).await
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

    /// Commits the files in place of `old`, unless another writer has taken one of those, and adds that to `outcome`.
    pub(super) async fn replace(self, old: &[DataFile], outcome: &mut Rewritten) -> Result<()> {
        let (store, after) = (self.store.clone(), self.amount());
        let commit = Commit { retire: old.iter().map(|file| (file.path.clone(), now())).collect(), ..Commit::new() };
        if !old.is_empty() && self.commit(commit, |_| true).await? {
            outcome.before += Amount::of(old);
            outcome.after += after;
            store.put_away(old.iter().map(|file| file.path.clone()).collect()).await?;
        }
        Ok(())
    }

    pub(super) fn amount(&self) -> Amount {
        Amount::of(self.files.iter().map(Arc::as_ref))
    }
}

fn describe(file: &EncodedFile, extension: &str, label: &Label) -> DataFile {
    let (clusters, index) = footer::of(&file.bytes);
    DataFile {
        path: data_path::new_data_path(file.day, extension),
        bytes: file.bytes.len() as u64,
        rows: file.rows,
        first_ts: file.first_ts,
        last_ts: file.last_ts,
        catalogue: label.catalogue.clone(),
        clusters,
        index,
        events: label.events,
        digest: Digest::of(&file.bytes),
        blocks: super::checked::sums(&file.bytes),
    }
}
