//! Makes few large files of many small ones.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{MutexGuard, PoisonError};

use anyhow::Result;
use futures::{StreamExt, future, stream};

use super::merge_plan::{Group, choose};
use super::rows::{Fetched, Rewriter};
use super::write::Write;
use super::{DataFile, Store, now};
use crate::amount::Rewritten;
use crate::merge_plan::Merge;

/// Files fetched ahead of the one that is being merged.
const READS: usize = 4;

impl Store {
    /// Merges files of the same day, catalogue and cluster, and clears away those that are no longer needed.
    ///
    /// It is safe beside any other work on the store, and the encoding runs on a blocking thread.
    pub async fn merge(&self, which: Merge) -> Result<Rewritten> {
        self.merge_on(which, 1).await
    }

    /// [`Merge::All`], of up to `threads` days at once. Each day has a commit of its own.
    pub async fn compact(&self, threads: usize) -> Result<Rewritten> {
        self.merge_on(Merge::All, threads.max(1)).await
    }

    async fn merge_on(&self, which: Merge, threads: usize) -> Result<Rewritten> {
        let groups = {
            let snapshot = self.snapshot().await?;
            let damaged = self.known_damage();
            choose(snapshot.files().filter(|file| !damaged.contains(&file.path)), which, now())
        };
        // After a failure, the groups that are under way still end, and so leave no files behind.
        let has_failed = &AtomicBool::new(false);
        let groups = stream::iter(groups).take_while(|_| future::ready(!has_failed.load(Ordering::Relaxed)));
        let merges = groups.map(|group| async move {
            self.merge_group(group).await.inspect_err(|_| has_failed.store(true, Ordering::Relaxed))
        });
        let mut outcome = Rewritten::default();
        for merged in merges.buffer_unordered(threads).boxed().collect::<Vec<_>>().await {
            outcome.absorb(merged?);
        }
        self.sweep_if_due().await?;
        Ok(outcome)
    }

    async fn merge_group(&self, Group { files, effort }: Group) -> Result<Rewritten> {
        let mut outcome = Rewritten::default();
        let Some(label) = files.first().map(DataFile::label) else { return Ok(outcome) };
        let mut write = Write::begin(self);
        let mut rewriter = Rewriter::new(&mut write, label, effort);
        let mut merged = Vec::new();
        let fetches = stream::iter(files).map(|file| async { (self.fetch(&file).await, file) });
        let mut fetches = fetches.buffered(READS).boxed();
        while let Some((fetched, file)) = fetches.next().await {
            match fetched? {
                Fetched::Whole(content) => {
                    rewriter.add_unchanged(&file, content).await?;
                    merged.push(file);
                }
                Fetched::Damaged(damage) => {
                    self.known_damage().insert(file.path);
                    outcome.damaged.push(damage);
                }
                Fetched::Gone => {}
            }
        }
        rewriter.finish().await?;
        write.replace(&merged, &mut outcome).await?;
        Ok(outcome)
    }

    fn known_damage(&self) -> MutexGuard<'_, BTreeSet<String>> {
        self.shared.damaged.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
