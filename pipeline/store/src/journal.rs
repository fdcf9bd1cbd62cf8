//! Reads the log, adds to it, and keeps it short.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use futures::{StreamExt, TryStreamExt, stream};
use logweir_parsers::nanos::Nanos;
use tokio::sync::Mutex;

use super::commit::Commit;
use super::layout::{self, LOG, LogEntry, Lost};
use super::place::{Place, REQUESTS};
use super::{DataFile, MINUTE, Snapshot, now};
use crate::created::Created;
use crate::data_path;

const COMMITS_PER_CHECKPOINT: u64 = 100;

/// How long a commit is kept at least. Once it is deleted its number can be taken again, by a writer that is behind.
const COMMIT_LIFE: Nanos = 15 * MINUTE;

/// How long after seeing the end of the log a process may look for the next commit by its number alone.
/// The rest of [`COMMIT_LIFE`] is for clocks that disagree.
const TRUST: Nanos = 3 * MINUTE;

pub(super) struct Journal {
    place: Arc<Place>,
    head: Mutex<Head>,
}

struct Head {
    snapshot: Snapshot,
    /// The newest checkpoint that this process knows of.
    checkpoint: u64,
    /// A time at which `snapshot` was the newest.
    seen: i64,
}

impl Journal {
    pub(super) async fn open(place: Arc<Place>) -> Result<Journal> {
        let head = Mutex::new(load(&place).await?);
        Ok(Journal { place, head })
    }

    pub(super) async fn refresh(&self) -> Result<Snapshot> {
        let mut head = self.head.lock().await;
        self.catch_up(&mut head).await?;
        Ok(head.snapshot.clone())
    }

    /// What the log says of a data file that is in the store, or was until lately.
    pub(super) async fn file(&self, path: &str) -> Result<Option<Arc<DataFile>>> {
        let find = |it: &Snapshot| it.state.files.get(path).or_else(|| it.state.leaving.get(path)).cloned();
        let known = find(&self.head.lock().await.snapshot);
        if known.is_some() { Ok(known) } else { Ok(find(&self.refresh().await?)) }
    }

    /// Appends `commit` if `holds` for the version before it, and says whether it did.
    ///
    /// After an error the commit may be in the log all the same.
    pub(super) async fn commit(&self, commit: Commit, holds: impl Fn(&Snapshot) -> bool) -> Result<bool> {
        let json = bytes::Bytes::from(commit.clone().into_json()?);
        let mut head = self.head.lock().await;
        for attempt in 0..200 {
            self.catch_up(&mut head).await?;
            if !holds(&head.snapshot) {
                return Ok(false);
            }
            let version = head.snapshot.version() + 1;
            let created = self.place.create(&LogEntry::Commit(version).path(), json.clone()).await?;
            let is_ours = created == Created::Yes
                || read(&self.place, LogEntry::Commit(version)).await?.is_some_and(|found| found.id == commit.id);
            if !head.is_trusted() {
                self.check_not_overtaken(version).await?;
            }
            if is_ours {
                head.snapshot.apply(version, commit);
                if version - head.checkpoint >= COMMITS_PER_CHECKPOINT {
                    // The commit stands without it, and the next one tries again.
                    let _ = self.checkpoint(&mut head).await;
                }
                return Ok(true);
            }
            tokio::time::sleep(Duration::from_millis(fastrand::u64(0..=attempt))).await;
        }
        bail!("cannot commit to {}: other writers always came first", self.place)
    }

    #[cfg(test)]
    pub(super) async fn sleep_for_an_hour(&self) {
        self.head.lock().await.seen -= super::HOUR;
    }

    /// Makes sure that a commit which was held up for minutes took a new number, not that of a deleted commit.
    async fn check_not_overtaken(&self, version: u64) -> Result<()> {
        let entries = list(&self.place).await?;
        let is_overtaken = entries.iter().any(|(entry, _)| matches!(entry, LogEntry::Checkpoint(at) if *at >= version));
        ensure!(!is_overtaken, "a commit to {} was held up for minutes and may not count", self.place);
        Ok(())
    }

    async fn catch_up(&self, head: &mut Head) -> Result<()> {
        loop {
            let (version, asked) = (head.snapshot.version() + 1, now());
            let next = read(&self.place, LogEntry::Commit(version)).await?;
            if !head.is_trusted() {
                *head = load(&self.place).await?;
                return Ok(());
            }
            let Some(commit) = next else {
                head.seen = asked;
                return Ok(());
            };
            head.snapshot.apply(version, commit);
        }
    }

    /// Writes a checkpoint, and deletes what the one before it has made needless. That one stays, as a spare.
    async fn checkpoint(&self, head: &mut Head) -> Result<()> {
        let version = head.snapshot.version();
        let entries = list(&self.place).await?;
        let spare = checkpoints(&entries).into_iter().find(|&at| at < version).unwrap_or(0);
        head.checkpoint = spare;
        if version - spare < COMMITS_PER_CHECKPOINT {
            return Ok(());
        }
        let json = head.snapshot.checkpoint().into_json()?;
        self.place.create(&LogEntry::Checkpoint(version).path(), json.into()).await?;
        head.checkpoint = version;
        let needless = entries.into_iter().filter(|&(entry, written)| match entry {
            LogEntry::Commit(at) => at <= spare && now().saturating_sub(written) > COMMIT_LIFE,
            LogEntry::Checkpoint(at) => at < spare,
        });
        let paths: Vec<_> = needless.map(|(entry, _)| entry.path()).collect();
        self.place.delete_all(paths).await
    }
}

impl Head {
    fn is_trusted(&self) -> bool {
        (0..TRUST).contains(&now().saturating_sub(self.seen))
    }
}

/// The log's entries, each with the time at which it was written.
pub(super) async fn list(place: &Place) -> Result<Vec<(LogEntry, i64)>> {
    let files = place.list(LOG).await?;
    Ok(files.iter().filter_map(|file| Some((LogEntry::parse(&file.path)?, file.modified))).collect())
}

/// Newest first.
fn checkpoints(entries: &[(LogEntry, i64)]) -> Vec<u64> {
    let checkpoints = entries.iter().filter(|(entry, _)| matches!(entry, LogEntry::Checkpoint(_)));
    let mut versions: Vec<_> = checkpoints.map(|(entry, _)| entry.version()).collect();
    versions.sort_unstable_by(|a, b| b.cmp(a));
    versions
}

pub(super) async fn read(place: &Place, entry: LogEntry) -> Result<Option<Commit>> {
    let path = entry.path();
    let Some(json) = place.read(&path).await? else { return Ok(None) };
    let commit: Commit = layout::decode(place, &path, &json)?;
    let named = commit.add.iter().map(|file| &file.path).chain(commit.retire.keys());
    if let Some(stray) = named.into_iter().find(|path| !data_path::is_data_path(path)) {
        bail!(Lost(
            format!("{} is damaged: {stray:?} is not the name of a data file", place.name_of(&path)),
            place.to_string()
        ));
    }
    Ok(Some(commit))
}

/// Reads the log from its newest checkpoint. If that is damaged or has just been deleted, another way may be left.
async fn load(place: &Place) -> Result<Head> {
    let mut first_error = None;
    for skipped in [0, 0, 1] {
        let seen = now();
        let entries = list(place).await?;
        let checkpoint = checkpoints(&entries).get(skipped).copied().unwrap_or(0);
        let newest = entries.iter().map(|(entry, _)| entry.version()).max().unwrap_or(0);
        match replay(place, checkpoint, newest).await {
            Ok(snapshot) => return Ok(Head { snapshot, checkpoint, seen }),
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    Err(first_error.expect("every attempt left an error"))
}

async fn replay(place: &Place, checkpoint: u64, newest: u64) -> Result<Snapshot> {
    let start = (checkpoint > 0).then_some(LogEntry::Checkpoint(checkpoint));
    let entries = start.into_iter().chain((checkpoint..newest).map(|before| LogEntry::Commit(before + 1)));
    let reads = stream::iter(entries).map(|entry| async move {
        match read(place, entry).await? {
            Some(commit) => Ok((entry.version(), commit)),
            None => bail!(Lost(
                format!("{} is missing from the store's log", place.name_of(&entry.path())),
                place.to_string()
            )),
        }
    });
    let mut commits = reads.buffered(REQUESTS).boxed();
    let mut snapshot = Snapshot::default();
    while let Some((version, commit)) = commits.try_next().await? {
        snapshot.apply(version, commit);
    }
    Ok(snapshot)
}

/// If entries of the log are damaged or missing, ends it with a checkpoint of what the others tell, and names them.
pub(super) async fn mend(place: &Place) -> Result<Vec<String>> {
    let entries = list(place).await?;
    let newest = entries.iter().map(|(entry, _)| entry.version()).max().unwrap_or(0);
    let mut lost = Vec::new();
    let mut read_or_note = async |entry| match read(place, entry).await {
        Ok(Some(commit)) => Ok(Some(commit)),
        Err(error) if !error.is::<Lost>() => Err(error),
        _ => {
            lost.push(entry);
            Ok(None)
        }
    };
    let mut snapshot = Snapshot::default();
    for version in checkpoints(&entries) {
        if let Some(checkpoint) = read_or_note(LogEntry::Checkpoint(version)).await? {
            snapshot.apply(version, checkpoint);
            break;
        }
    }
    for version in snapshot.version() + 1..=newest {
        if let Some(commit) = read_or_note(LogEntry::Commit(version)).await? {
            snapshot.apply(version, commit);
        }
    }
    if !lost.is_empty() {
        place.create(&LogEntry::Checkpoint(newest + 1).path(), snapshot.checkpoint().into_json()?.into()).await?;
        for entry in &lost {
            place.rename(&entry.path(), &format!("{}.damaged", entry.path())).await?;
        }
    }
    Ok(lost.iter().map(|entry| place.name_of(&entry.path())).collect())
}
