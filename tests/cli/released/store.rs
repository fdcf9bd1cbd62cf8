//! `logweir_pipeline::store`

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::fmt::Debug;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use logweir_patterns::Catalogue;
use logweir_pipeline::source::{Discovery, Limits, SourceSummary};
use logweir_pipeline::store::{
    Amount, Append, Damage, DataFile, IngestSummary, Intake, Merge, Retention, Rewritten, Shard, Snapshot, Store,
    Verification, discover,
};
use logweir_pipeline::{EncodedFile, ReadOptions};
use object_store::ObjectStore;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

implements!(Append: Clone + Debug);
fields!(Append { files: Vec<EncodedFile>, positions: BTreeMap<String, Value>, state: Option<Value>, .. });
fn append_new(writer: impl Into<String>, catalogue: impl Into<String>) -> Append {
    Append::new(writer, catalogue)
}
async fn store_append(it: &Store, append: &Append) -> Result<()> {
    Store::append(it, append).await
}

implements!(DataFile: Clone + Debug + PartialEq + Eq + Serialize + DeserializeOwned);
fields!(DataFile { path: String, bytes: u64, rows: u64, first_ts: i64, last_ts: i64, catalogue: String, .. });
fn data_file_overlaps(it: &DataFile, first_ts: i64, last_ts: i64) -> bool {
    DataFile::overlaps(it, first_ts, last_ts)
}
fn data_file_is_unmerged(it: &DataFile) -> bool {
    DataFile::is_unmerged(it)
}

implements!(IngestSummary: Clone + Debug + Default);
fields!(IngestSummary { added: Amount, new: u64, grown: u64, unchanged: u64, sources: Vec<SourceSummary>, .. });
implements!(IngestSummary: std::ops::AddAssign);
async fn store_ingest(it: &Store, discovery: &Discovery, options: &ReadOptions) -> Result<IngestSummary> {
    Store::ingest(it, discovery, options).await
}

implements!(Merge: Clone + Copy + Debug + PartialEq + Eq);
fn merge(it: Merge) {
    match it {
        Merge::Due | Merge::Unmerged | Merge::All => {}
        _ => {}
    }
}
implements!(Rewritten: Clone + Debug + Default);
fields!(Rewritten { before: Amount, after: Amount, damaged: Vec<Damage>, .. });
async fn store_merge(it: &Store, which: Merge) -> Result<Rewritten> {
    Store::merge(it, which).await
}

implements!(Store: Clone);
async fn store_is_store(location: impl AsRef<std::path::Path>) -> Result<bool> {
    Store::is_store(location).await
}
async fn store_open(location: impl AsRef<std::path::Path>) -> Result<Store> {
    Store::open(location).await
}
async fn store_open_or_create(location: impl AsRef<std::path::Path>) -> Result<Store> {
    Store::open_or_create(location).await
}
async fn store_temporary(folder: impl AsRef<std::path::Path>) -> Result<Store> {
    Store::temporary(folder).await
}
async fn store_snapshot(it: &Store) -> Result<Snapshot> {
    Store::snapshot(it).await
}
fn store_object_store(it: &Store) -> Arc<dyn ObjectStore> {
    Store::object_store(it)
}
fn store_url(it: &Store) -> Url {
    Store::url(it)
}
fn store_object_store_at(url: &Url) -> Result<Arc<dyn ObjectStore>> {
    Store::object_store_at(url)
}
implements!(Store: fmt::Display);
implements!(Store: fmt::Debug);

implements!(Retention: Clone + Copy + Debug + Default + PartialEq + Eq);
fields!(Retention { older_than: Option<Duration>, max_bytes: Option<u64> });
fn retention_excess<'a>(it: &Retention, snapshot: &'a Snapshot) -> Vec<&'a DataFile> {
    Retention::excess(it, snapshot)
}
async fn store_prune(it: &Store, retention: &Retention) -> Result<Vec<DataFile>> {
    Store::prune(it, retention).await
}

async fn call_discover(inputs: &[PathBuf], limits: &Limits) -> Result<Discovery> {
    discover(inputs, limits).await
}
async fn intake_find(inputs: &[PathBuf], limits: &Limits, shard: Shard) -> Result<Intake> {
    Intake::find(inputs, limits, shard).await
}
fn intake_local(it: &Intake) -> &Discovery {
    Intake::local(it)
}
fn intake_is_empty(it: &Intake) -> bool {
    Intake::is_empty(it)
}
async fn intake_ingest(it: &Intake, store: &Store, options: &ReadOptions) -> Result<IngestSummary> {
    Intake::ingest(it, store, options).await
}

async fn store_retag(it: &Store, catalogue: &Arc<Catalogue>, threads: usize) -> Result<Rewritten> {
    Store::retag(it, catalogue, threads).await
}

implements!(Damage: Clone + Debug + PartialEq + Eq);
fields!(Damage { file: String, problem: String, .. });
implements!(Damage: fmt::Display);
implements!(Damage: std::error::Error);

implements!(Shard: Clone + Copy + Debug + PartialEq + Eq);
const _: Shard = Shard::WHOLE;
implements!(Shard: FromStr);

implements!(Snapshot: Clone + Debug + Default);
fn snapshot_version(it: &Snapshot) -> u64 {
    Snapshot::version(it)
}
fn snapshot_files(it: &Snapshot) -> impl DoubleEndedIterator<Item = &DataFile> + ExactSizeIterator {
    Snapshot::files(it)
}
fn snapshot_catalogues(it: &Snapshot) -> BTreeSet<&str> {
    Snapshot::catalogues(it)
}
fn snapshot_sources(it: &Snapshot) -> impl Iterator<Item = &SourceSummary> {
    Snapshot::sources(it)
}
fn snapshot_has_appends(it: &Snapshot) -> bool {
    Snapshot::has_appends(it)
}
fn snapshot_writer_state<'s>(it: &'s Snapshot, writer: &str) -> Option<&'s Value> {
    Snapshot::writer_state(it, writer)
}
fn snapshot_positions<'s>(it: &'s Snapshot, writer: &str) -> impl Iterator<Item = (&'s str, &'s Value)> {
    Snapshot::positions(it, writer)
}

implements!(Verification: Clone + Debug + Default);
fields!(Verification { whole: Amount, damaged: Vec<(DataFile, Damage)>, damaged_log: Vec<Damage>, unknown: Vec<String>, set_aside: Vec<String>, .. });
implements!(Amount: Clone + Copy + Debug + Default + PartialEq + Eq);
fields!(Amount { files: u64, rows: u64, bytes: u64, .. });
fn amount_of<'a>(files: impl IntoIterator<Item = &'a DataFile>) -> Amount {
    Amount::of(files)
}
implements!(Amount: std::ops::AddAssign);
async fn store_verify(it: &Store) -> Result<Verification> {
    Store::verify(it).await
}
async fn store_verify_files(it: &Store, files: Vec<DataFile>) -> Result<Verification> {
    Store::verify_files(it, files).await
}
async fn store_drop_damaged(it: &Store, verification: &Verification) -> Result<()> {
    Store::drop_damaged(it, verification).await
}
