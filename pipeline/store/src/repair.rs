//! Mends a log that has lost commits, and brings back the records of the files that it does not know.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, ensure};
use arrow::array::{BooleanArray, Int64Array, RecordBatch, StringArray, TimestampNanosecondArray};
use arrow::compute::filter_record_batch;
use bytes::Bytes;
use foldhash::HashSet;
use logweir_core::arrays::column;
use logweir_core::retagged::retagged;
use logweir_core::schema::CLUSTER;
use logweir_parsers::nanos::Time;
use logweir_patterns::{Catalogue, Tagger};
use xxhash_rust::xxh3::xxh3_128_with_seed;

use super::commit::{Commit, Label, WriterState};
use super::place::{Place, Presence};
use super::rows::{self, Fetched, Rewriter};
use super::source::may_be_one;
use super::sweep::is_orphan;
use super::write::Write;
use super::{Amount, Digest, Store, journal, layout, now};
use crate::encode::Effort;

/// Stands among the writers of a store that has records of which its log lists no source.
pub(super) const REPAIRER: &str = "repair";

/// What a repair did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Repair {
    /// The files of the log that were damaged or missing.
    pub lost_commits: Vec<String>,
    /// The files that the log listed and that are gone. A lost commit may have replaced them.
    pub missing: Vec<String>,
    /// What came back from files that the log did not know.
    pub recovered: Amount,
    /// Such files that cannot be read, and stay where they are.
    pub unreadable: Vec<String>,
}

impl Store {
    /// Makes the store at `location` open again, with every record that its files hold, each once.
    ///
    /// Nothing else may use the store meanwhile. On S3 that cannot be checked.
    pub async fn repair(location: impl AsRef<std::path::Path>, catalogue: &Arc<Catalogue>) -> Result<Repair> {
        let place = Place::at(location.as_ref())?;
        layout::mend_marker(&place).await?;
        let is_alone = place.folder().is_none() || Arc::new(Presence::announce(&place, layout::MARKER)).is_alone();
        ensure!(is_alone, "another process has {place} open; stop it before a repair");
        let mut repair = Repair { lost_commits: journal::mend(&place).await?, ..Repair::default() };
        let store = Store::open_place(place).await?;
        let mut paths: Vec<_> = store.place().list("").await?.into_iter().map(|file| file.path).collect();
        paths.sort();
        if !repair.lost_commits.is_empty() {
            store.settle_losses(&paths, &mut repair).await?;
        }
        let snapshot = store.snapshot().await?;
        for path in paths.iter().filter(|path| is_orphan(&snapshot, path) || layout::set_aside_at(path).is_some()) {
            store.recover(path, catalogue, &mut repair).await?;
        }
        Ok(repair)
    }

    /// Forgets the files that are gone, and lists the state that is there.
    async fn settle_losses(&self, paths: &[String], repair: &mut Repair) -> Result<()> {
        let (snapshot, mut commit) = (self.snapshot().await?, Commit::new());
        let gone = snapshot.files().map(|file| &file.path).filter(|path| paths.binary_search(path).is_err());
        commit.retire = gone.map(|path| (path.clone(), now())).collect();
        repair.missing = commit.retire.keys().map(|path| self.place().name_of(path)).collect();
        let looks = paths.iter().filter_map(|path| layout::state_digest(path));
        commit.looks = looks.filter(|it| !snapshot.state.looks.contains_key(it)).map(|it| (it, now())).collect();
        self.shared.journal.commit(commit, |_| true).await.map(drop)
    }

    /// A killed writer's records may have been stored again since, so only those that the store lacks come back.
    async fn recover(&self, path: &str, catalogue: &Arc<Catalogue>, repair: &mut Repair) -> Result<()> {
        let Some(content) = self.place().read(path).await? else { return Ok(()) };
        let found = content.clone();
        let Ok(mut stray) = rows::blocking(move || Stray::of(found)).await else {
            repair.unreadable.push(self.place().name_of(path));
            return Ok(());
        };
        let (first, last) = stray.span;
        for file in self.snapshot().await?.files().filter(|file| file.overlaps(first, last)) {
            if let Fetched::Whole(stored) = self.fetch(file).await? {
                stray = rows::blocking(move || stray.without(stored)).await?;
            }
        }
        if stray.keys.values().any(|keys| !keys.is_empty()) {
            let (mut write, mut tagger) = (Write::begin(self), Tagger::new(catalogue));
            let mut rewriter = Rewriter::new(
                &mut write,
                Label { catalogue: catalogue.fingerprint(), events: stray.is_of_events },
                Effort::Quick,
            );
            let keep = move |batch: RecordBatch| {
                let is_new: BooleanArray = keys(&batch)?
                    .zip(rows::clusters(&batch))
                    .map(|(key, cluster)| Some(stray.has(key, cluster)))
                    .collect();
                retagged(&filter_record_batch(&batch, &is_new)?, &mut tagger)
            };
            rewriter.add(content, keep).await?;
            rewriter.finish().await?;
            repair.recovered += write.amount();
            let mark = WriterState { append: Digest::random(), state: None, positions: BTreeMap::new() };
            let commit = Commit { writers: [(REPAIRER.to_owned(), mark)].into(), ..Commit::new() };
            ensure!(
                write.commit(commit, |_| true).await?,
                "another process is writing to {self}; stop it and repair again"
            );
        }
        self.place().delete(path).await
    }
}

/// The records of a file that the log does not know.
struct Stray {
    /// By cluster.
    keys: BTreeMap<Option<String>, HashSet<u128>>,
    span: (Time, Time),
    is_of_events: bool,
}

impl Stray {
    /// It decodes every column, so that damage shows before anything is written.
    fn of(content: Bytes) -> Result<Stray> {
        let mut stray = Stray { keys: BTreeMap::new(), span: (i64::MAX, i64::MIN), is_of_events: true };
        for batch in rows::batches(content, None)? {
            let batch = batch?;
            for (key, cluster) in keys(&batch)?.zip(rows::clusters(&batch)) {
                stray.keys.entry(cluster.map(str::to_owned)).or_default().insert(key);
            }
            let times = column::<TimestampNanosecondArray>(&batch, "ts")?.values();
            stray.span = times.iter().fold(stray.span, |(first, last), ts| (first.min(*ts), last.max(*ts)));
            stray.is_of_events &= column::<StringArray>(&batch, "format")?.iter().all(|format| format == Some("event"));
        }
        Ok(stray)
    }

    fn without(mut self, stored: Bytes) -> Result<Stray> {
        for batch in rows::batches(stored, Some(&["source_id", "seq", CLUSTER]))? {
            let batch = batch?;
            for (key, cluster) in keys(&batch)?.zip(rows::clusters(&batch)) {
                for (_, keys) in self.keys.iter_mut().filter(|(own, _)| may_be_one(own.as_deref(), cluster)) {
                    keys.remove(&key);
                }
            }
        }
        Ok(self)
    }

    fn has(&self, key: u128, cluster: Option<&str>) -> bool {
        self.keys.iter().any(|(own, keys)| own.as_deref() == cluster && keys.contains(&key))
    }
}

/// A record is known by its source and its place in that.
fn keys(batch: &RecordBatch) -> Result<impl Iterator<Item = u128>> {
    let (sources, seqs): (&StringArray, &Int64Array) = (column(batch, "source_id")?, column(batch, "seq")?);
    let key = |(source, seq): (Option<&str>, &i64)| {
        xxh3_128_with_seed(source.unwrap_or_default().as_bytes(), seq.cast_unsigned())
    };
    Ok(sources.iter().zip(seqs.values()).map(key))
}
