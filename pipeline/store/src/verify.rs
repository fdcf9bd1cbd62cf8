//! Finds the files that are not as they were written.

use anyhow::Result;
use futures::{StreamExt, TryStreamExt, stream};

use super::commit::Commit;
use super::rows::{self, Fetched};
use super::sweep::is_orphan;
use super::write::Write;
use super::{Damage, DataFile, Store, journal, layout, now};
use crate::amount::Amount;

/// Files read at once. Each is held whole in memory.
const READS: usize = 4;

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Verification {
    /// The data files that are as they were written.
    pub whole: Amount,
    /// The data files that are not.
    pub damaged: Vec<(DataFile, Damage)>,
    /// Data files that are whole, and for which the log has a wrong number of rows.
    pub miscounted: Vec<Damage>,
    /// Files of the log and of the state that are damaged, and that the store opens without.
    pub damaged_log: Vec<Damage>,
    /// The names of data files that the log does not know: a writer is running or was killed, or a commit is missing.
    pub unknown: Vec<String>,
    /// The names of such files that have been set aside, and will be deleted seven days after that.
    pub set_aside: Vec<String>,
}

impl Store {
    /// Reads every file, and compares each data file with the size, checksum and rows that the log has for it.
    pub async fn verify(&self) -> Result<Verification> {
        // In this order: a file that is committed in between is not taken for unknown.
        let mut paths: Vec<_> = self.place().list("").await?.into_iter().map(|file| file.path).collect();
        let snapshot = self.snapshot().await?;
        let mut verification = self.verify_files(snapshot.files().cloned().collect()).await?;
        paths.sort();
        for path in paths {
            if is_orphan(&snapshot, &path) {
                verification.unknown.push(self.place().name_of(&path));
            } else if layout::set_aside_at(&path).is_some() {
                verification.set_aside.push(self.place().name_of(&path));
            }
        }
        for (entry, _) in journal::list(self.place()).await? {
            let path = entry.path();
            let Some(json) = self.place().read(&path).await? else { continue };
            if let Err(error) = serde_json::from_slice::<Commit>(&json) {
                let problem = format!("is damaged: {error}");
                verification.damaged_log.push(Damage { file: self.place().name_of(&path), problem });
            }
        }
        verification.damaged_log.extend(self.states(None).await?.1);
        Ok(verification)
    }

    /// Checks only `files`: after a query has failed, this tells whether one of its files is to blame.
    pub async fn verify_files(&self, files: Vec<DataFile>) -> Result<Verification> {
        let fetches = stream::iter(files).map(|file| async { self.fetch(&file).await.map(|fetched| (file, fetched)) });
        let mut fetches = fetches.buffered(READS).boxed();
        let mut verification = Verification::default();
        while let Some((file, fetched)) = fetches.try_next().await? {
            match fetched {
                Fetched::Whole(content) => {
                    let rows = rows::count(content).unwrap_or(file.rows);
                    verification.whole += Amount { files: 1, rows, bytes: file.bytes };
                    if rows != file.rows {
                        let problem = format!("has a record count of {rows}, and the log says {}", file.rows);
                        verification.miscounted.push(Damage { file: self.place().name_of(&file.path), problem });
                    }
                }
                Fetched::Damaged(damage) => verification.damaged.push((file, damage)),
                Fetched::Gone => {}
            }
        }
        Ok(verification)
    }

    /// Gives up the records of the damaged data files, and the damaged files of the state, so that queries work again.
    pub async fn drop_damaged(&self, verification: &Verification) -> Result<()> {
        for (file, _) in &verification.damaged {
            let commit = Commit { retire: [(file.path.clone(), now())].into(), ..Commit::new() };
            Write::begin(self).commit(commit, |_| true).await?;
        }
        self.forget_state(|file, _| verification.damaged_log.iter().any(|damage| damage.file == file)).await?;
        self.clear_retired().await
    }
}
