//! Removes the oldest records.

use std::io;
use std::time::Duration;

use anyhow::Result;
use logweir_parsers::nanos::Nanos;

use super::commit::Commit;
use super::source::Source;
use super::{Amount, DAY, DataFile, Snapshot, Store, now};

/// How long a source is remembered even without records, so that the next ingest does not bring pruned ones back.
const SOURCE_MEMORY: Nanos = 90 * DAY;

/// What a store may keep. It applies to whole files, so a file stays for as long as its newest record may.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Retention {
    /// Counted from a record's `ts` to now.
    pub older_than: Option<Duration>,
    /// For the data files together. Those with the oldest records go first.
    pub max_bytes: Option<u64>,
}

impl Retention {
    fn oldest_kept(&self) -> i64 {
        let age = self.older_than.and_then(|age| i64::try_from(age.as_nanos()).ok());
        age.map_or(i64::MIN, |age| now().saturating_sub(age))
    }

    /// The files that [`Store::prune`] would remove, oldest first.
    pub fn excess<'a>(&self, snapshot: &'a Snapshot) -> Vec<&'a DataFile> {
        let oldest_kept = self.oldest_kept();
        let mut files: Vec<_> = snapshot.files().collect();
        files.sort_by_key(|file| file.last_ts);
        let mut bytes = Amount::of(snapshot.files()).bytes;
        let is_excess = |file: &&DataFile| {
            let is_too_much = self.max_bytes.is_some_and(|max| bytes > max);
            bytes = bytes.saturating_sub(file.bytes);
            is_too_much || file.last_ts < oldest_kept
        };
        files.into_iter().take_while(is_excess).collect()
    }
}

impl Store {
    /// Removes the files that `retention` does not allow, and returns them. State goes by its age too.
    ///
    /// They are deleted at once, since the space may be needed: a query that is still to read one fails and names it.
    pub async fn prune(&self, retention: &Retention) -> Result<Vec<DataFile>> {
        self.forget_state(|_, collected| collected < retention.oldest_kept()).await?;
        loop {
            let files: Vec<_> = retention.excess(&self.snapshot().await?).into_iter().cloned().collect();
            if files.is_empty() {
                return Ok(files);
            }
            let paths: Vec<_> = files.iter().map(|file| file.path.clone()).collect();
            let is_committed = match self.commit_removal(&paths).await {
                Err(error) if is_out_of_space(&error) => {
                    // Until the commit follows, queries name these files as missing; they never pass over them.
                    self.place().delete_all(paths.clone()).await?;
                    self.commit_removal(&paths).await?
                }
                outcome => outcome?,
            };
            if is_committed {
                self.delete_retired(paths).await?;
                self.forget_old_sources().await?;
                return Ok(files);
            }
        }
    }

    async fn forget_old_sources(&self) -> Result<()> {
        let forget = forgettable(&self.snapshot().await?);
        if !forget.is_empty() {
            let commit = Commit { forget: forget.clone(), ..Commit::new() };
            self.shared.journal.commit(commit, |snapshot| forgettable(snapshot) == forget).await?;
        }
        Ok(())
    }

    async fn commit_removal(&self, paths: &[String]) -> Result<bool> {
        let commit = Commit { retire: paths.iter().map(|path| (path.clone(), 0)).collect(), ..Commit::new() };
        let holds = |snapshot: &Snapshot| paths.iter().all(|path| snapshot.state.files.contains_key(path));
        self.shared.journal.commit(commit, holds).await
    }
}

fn forgettable(snapshot: &Snapshot) -> Vec<String> {
    let (first_ts, long_ago) = (snapshot.first_ts(), now() - SOURCE_MEMORY);
    let is_past = |source: &Source| source.time < long_ago && source.summary.last_ts.is_none_or(|last| last < first_ts);
    snapshot.state.sources.iter().filter(|(_, source)| is_past(source)).map(|(id, _)| id.clone()).collect()
}

fn is_out_of_space(error: &anyhow::Error) -> bool {
    let kind = error.downcast_ref::<io::Error>().map(io::Error::kind);
    matches!(kind, Some(io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded))
}
