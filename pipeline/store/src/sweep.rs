//! Deletes the files that are no longer part of the store, and sets aside those that the log does not know.

use std::sync::atomic::Ordering;

use anyhow::Result;
use futures::{StreamExt, TryStreamExt, stream};
use logweir_parsers::nanos::Nanos;

use super::commit::Commit;
use super::place::{Listed, REQUESTS, STAGING_PREFIX};
use super::{DAY, HOUR, MINUTE, Snapshot, Store, layout, now};
use crate::data_path;

/// How long a replaced file stays for the queries that began before it was replaced.
pub(super) const QUERY_GRACE: Nanos = HOUR;

/// How long a file that no commit lists is taken for the work of a writer that is still running.
pub(super) const WRITER_GRACE: Nanos = DAY;

/// How long a file that no commit lists is kept. If a commit has been lost, it may be the only copy of its records.
const ASIDE_GRACE: Nanos = 7 * DAY;

impl Store {
    /// Lists the store, and clears away what writers that failed have left, and replaced files that no query needs.
    pub(super) async fn sweep(&self) -> Result<()> {
        // In this order: a file that was there before the store was found deserted has no writer any more.
        let listed = self.place().list("").await?;
        let is_alone = self.shared.presence.is_alone();
        let snapshot = self.snapshot().await?;
        let is_stale = |file: &&Listed| is_alone || now().saturating_sub(file.modified) > WRITER_GRACE;
        let stale = listed.iter().filter(is_stale).map(|file| file.path.clone());
        let (orphans, others): (Vec<_>, Vec<_>) = stale.partition(|path| is_orphan(&snapshot, path));
        let retired = &snapshot.state.retired;
        let unhidden = listed.iter().map(|file| file.path.clone()).filter(|path| retired.contains_key(path)).collect();
        self.place().delete_all(others.into_iter().filter(|path| is_staged(path)).collect()).await?;
        let is_expired = |path: &String| layout::set_aside_at(path).is_some_and(|time| time < now() - ASIDE_GRACE);
        self.place().delete_all(listed.into_iter().map(|file| file.path).filter(is_expired).collect()).await?;
        self.abandon(orphans).await?;
        self.clear_retired().await?;
        self.hide(unhidden).await?;
        self.shared.swept.store(now(), Ordering::Relaxed);
        Ok(())
    }

    /// As [`Store::sweep`], but it lists the store no more than once an hour.
    pub(super) async fn sweep_if_due(&self) -> Result<()> {
        match now().saturating_sub(self.shared.swept.load(Ordering::Relaxed)) {
            0..HOUR => self.clear_retired().await,
            _ => self.sweep().await,
        }
    }

    /// The log hears of it first, so that a writer which is only slow fails to commit instead of listing lost files.
    async fn abandon(&self, orphans: Vec<String>) -> Result<()> {
        if orphans.is_empty() {
            return Ok(());
        }
        let commit = Commit { abandon: orphans.iter().map(|path| (path.clone(), now())).collect(), ..Commit::new() };
        let holds = |snapshot: &Snapshot| orphans.iter().all(|path| is_orphan(snapshot, path));
        if self.shared.journal.commit(commit, holds).await? {
            self.rename_all(orphans.into_iter().map(|path| (layout::aside_path(&path, now()), path)).collect()).await?;
        }
        Ok(())
    }

    /// Deletes the retired files that no query can need any more.
    pub(super) async fn clear_retired(&self) -> Result<()> {
        // In this order: whoever opens the store after it was found deserted sees these files as retired.
        let retired = self.snapshot().await?.state.retired.clone();
        if retired.is_empty() {
            return Ok(());
        }
        let limit = if self.shared.presence.is_alone() { i64::MAX } else { now() - QUERY_GRACE };
        // Waiting for one to be overdue lets one commit do for many.
        if retired.values().all(|&time| time > limit - MINUTE) {
            return Ok(());
        }
        self.delete_retired(retired.into_iter().filter(|&(_, time)| time <= limit).map(|(path, _)| path).collect())
            .await
    }

    pub(super) async fn delete_retired(&self, paths: Vec<String>) -> Result<()> {
        // The first name goes first, so that a rename under way cannot bring the second back.
        self.place().delete_all(paths.clone()).await?;
        self.place().delete_all(paths.iter().filter_map(|path| layout::retired_path(path)).collect()).await?;
        self.shared.journal.commit(Commit { deleted: paths, ..Commit::new() }, |_| true).await.map(drop)
    }

    /// Deletes files that have just been replaced if no query can need them, and else hides them.
    pub(super) async fn put_away(&self, paths: Vec<String>) -> Result<()> {
        if !paths.is_empty() && self.shared.presence.is_alone() {
            return self.delete_retired(paths).await;
        }
        self.hide(paths).await
    }

    /// Takes replaced files out of the sight of plain Parquet readers, who would count their records twice.
    async fn hide(&self, paths: Vec<String>) -> Result<()> {
        self.rename_all(paths.into_iter().filter_map(|path| Some((layout::retired_path(&path)?, path))).collect()).await
    }

    /// Each pair is a new name and an old one.
    async fn rename_all(&self, renames: Vec<(String, String)>) -> Result<()> {
        let rename = |(to, from): (String, String)| async move { self.place().rename(&from, &to).await };
        stream::iter(renames).map(Ok).try_for_each_concurrent(REQUESTS, rename).await
    }
}

/// Whether `path` is a data file by its name, and the log has no use for it.
pub(super) fn is_orphan(snapshot: &Snapshot, path: &str) -> bool {
    let path = layout::listed_path(path);
    let state = &snapshot.state;
    data_path::is_data_path(&path) && !state.files.contains_key(&path) && !state.retired.contains_key(&path)
}

fn is_staged(path: &str) -> bool {
    path.split_once('/').is_some_and(|(folder, name)| {
        ([layout::LOG, layout::STATE].contains(&folder) || folder.starts_with(data_path::DAY_PREFIX))
            && name.starts_with(STAGING_PREFIX)
    })
}
