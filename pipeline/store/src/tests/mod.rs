//! What the store's tests share: a store with a folder of logs beside it, and a way to make writes fail.

mod failures;
mod log;
mod once;
mod upkeep;

use std::fs;
use std::io::{self, Write as _};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use anyhow::Result;
use arrow::array::{Array, RecordBatch};
use arrow::util::display::{ArrayFormatter, FormatOptions};
use bytes::Bytes;
use logweir_core::{BatchBuilder, Origin, RAW_INPUTS, ReadOptions, rebuild_raw, schema};
use logweir_parsers::Record;
use logweir_patterns::Catalogue;
use logweir_sources::{Discovery, Limits, discover};
use object_store::{ObjectStore, ObjectStoreExt};
use tokio::sync::Notify;

use super::place::Place;
use super::{Append, DataFile, IngestSummary, SECOND, Store, rows};
use crate::ParquetEncoder;

/// 2026-03-14 at 09:20 in UTC.
const MORNING: i64 = 1_773_480_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Failure {
    /// The step does nothing, and the next ones work.
    Refused,
    /// The step is done, and reports an error all the same, as when an answer is lost.
    Unanswered,
    /// Neither this step nor any later one is done, as after `kill -9`.
    Killed,
    /// Nothing can be written from this step on, until a file has been deleted.
    DiskFull,
}

#[derive(Default)]
pub(super) struct Faults {
    steps: AtomicUsize,
    /// The step that fails, counted from 0, and how.
    plan: OnceLock<(usize, Failure)>,
    has_deleted: AtomicBool,
    /// A step before which the writer waits.
    pause: Mutex<Option<usize>>,
    paused: Notify,
    resumed: Notify,
}

impl Faults {
    pub(super) async fn around<T>(&self, verb: &str, work: impl Future<Output = Result<T>>) -> Result<T> {
        let step = self.steps.fetch_add(1, Ordering::SeqCst);
        if *self.pause.lock().unwrap() == Some(step) {
            self.paused.notify_one();
            self.resumed.notified().await;
        }
        match self.plan.get().copied().filter(|&(first, _)| step >= first) {
            Some((first, Failure::Unanswered)) if step == first => drop(work.await),
            Some((first, Failure::Refused)) if step == first => {}
            Some((_, Failure::Killed)) => {}
            Some((_, Failure::DiskFull)) if verb == "write" && !self.has_deleted.load(Ordering::SeqCst) => {
                return Err(io::Error::from(io::ErrorKind::StorageFull).into());
            }
            Some((_, Failure::DiskFull)) if verb == "delete" => {
                self.has_deleted.store(true, Ordering::SeqCst);
                return work.await;
            }
            _ => return work.await,
        }
        anyhow::bail!("an injected failure")
    }
}

struct Bench {
    folder: tempfile::TempDir,
    options: ReadOptions,
}

impl Bench {
    fn new() -> Bench {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("logs")).unwrap();
        let mut options = ReadOptions::new(Arc::new(Catalogue::empty()));
        (options.threads, options.year) = (2, Some(2026));
        Bench { folder, options }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// A handle of its own, as another process would have.
    async fn open(&self) -> Store {
        self.open_with(&Arc::default()).await.unwrap()
    }

    async fn open_with(&self, faults: &Arc<Faults>) -> Result<Store> {
        let mut place = Place::at(&self.path("store"))?.without_syncing();
        place.faults = faults.clone();
        Store::create_place(place).await
    }

    /// Makes these the only files in the folder of logs.
    fn set_logs(&self, files: &[(&str, &[u8])]) {
        fs::remove_dir_all(self.path("logs")).unwrap();
        for (name, content) in files {
            let path = self.path("logs").join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, content).unwrap();
        }
    }

    fn discover(&self) -> Discovery {
        discover(&[self.path("logs")], &Limits::default())
    }

    async fn ingest(&self, files: &[(&str, &[u8])]) -> IngestSummary {
        self.set_logs(files);
        self.open().await.ingest(&self.discover(), &self.options).await.unwrap()
    }

    /// The named columns of each row, joined by `|` and sorted.
    async fn rows(&self, columns: &[&str]) -> Vec<String> {
        let store = self.open().await;
        read(&*store.object_store(), store.snapshot().await.unwrap().files(), columns).await
    }

    async fn messages(&self) -> Vec<String> {
        self.rows(&["message"]).await
    }

    /// What a plain Parquet reader finds with `**/*.parquet`.
    fn globbed_messages(&self) -> Vec<String> {
        let files = self.files().into_iter().filter(|path| path.ends_with(".parquet"));
        let contents = files.map(|path| Bytes::from(fs::read(self.path("store").join(path)).unwrap()));
        sorted(contents.flat_map(|content| render(content, &["message"])))
    }

    /// The files in the store's folder, but for the log and those that are set aside.
    fn files(&self) -> Vec<String> {
        sorted(files_in(&self.path("store")).filter(|path| !path.starts_with("_log/") && !path.ends_with(".aside")))
    }

    async fn assert_has_only_listed_files(&self) {
        let snapshot = self.open().await.snapshot().await.unwrap();
        assert_eq!(self.files(), sorted(snapshot.files().map(|file| file.path.clone())));
    }

    /// An append of `numbers`, as [`records`] would have them.
    fn append_of(&self, writer: &str, numbers: Range<i64>) -> Append {
        let mut builder = BatchBuilder::new(schema::stored(), &self.options.catalogue);
        for number in numbers {
            builder.push(&Origin::default(), &Record::text((MORNING + number) * SECOND, &format!("record {number}")));
        }
        let (mut encoder, mut append) =
            (ParquetEncoder::new(), Append::new(writer, self.options.catalogue.fingerprint()));
        append.files = encoder.write(&builder.finish()).unwrap();
        append.files.extend(encoder.finish().unwrap());
        append
    }
}

fn files_in(root: &Path) -> impl Iterator<Item = String> {
    let files = walkdir::WalkDir::new(root).into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file());
    files.map(move |entry| entry.path().strip_prefix(root).unwrap().to_str().unwrap().to_owned())
}

async fn read(objects: &dyn ObjectStore, files: impl Iterator<Item = &DataFile>, columns: &[&str]) -> Vec<String> {
    let mut all = Vec::new();
    for file in files {
        let content = objects.get(&file.path.as_str().into()).await.unwrap().bytes().await.unwrap();
        all.extend(render(content, columns));
    }
    sorted(all)
}

fn render(content: Bytes, columns: &[&str]) -> Vec<String> {
    let column = |batch: &RecordBatch, name: &str| match name {
        "raw" => Arc::new(rebuild_raw(&RAW_INPUTS.map(|name| batch[name].clone())).unwrap()) as Arc<dyn Array>,
        "ts" => arrow::compute::cast(&batch[name], &arrow::datatypes::DataType::Int64).unwrap(),
        name => batch[name].clone(),
    };
    let mut rendered = Vec::new();
    for batch in
        rows::batches(content, Some(columns).filter(|columns| !columns.contains(&"raw"))).unwrap().map(Result::unwrap)
    {
        let (arrays, options) =
            (columns.iter().map(|name| column(&batch, name)).collect::<Vec<_>>(), FormatOptions::new());
        let cells: Vec<_> = arrays.iter().map(|array| ArrayFormatter::try_new(array, &options).unwrap()).collect();
        let row = |row| cells.iter().map(|cells| cells.value(row).to_string()).collect::<Vec<_>>().join("|");
        rendered.extend((0..batch.num_rows()).map(row));
    }
    rendered
}

fn sorted(texts: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut texts: Vec<_> = texts.into_iter().collect();
    texts.sort();
    texts
}

/// One line a second from [`MORNING`] on, each with its number in its message.
fn records(numbers: Range<i64>) -> Vec<u8> {
    let line = |number| format!("{{\"level\":\"warn\",\"ts\":{},\"msg\":\"record {number}\"}}\n", MORNING + number);
    numbers.map(line).collect::<String>().into_bytes()
}

fn messages(numbers: impl IntoIterator<Item = i64>) -> Vec<String> {
    sorted(numbers.into_iter().map(|number| format!("record {number}")))
}

fn gzip(text: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text).unwrap();
    encoder.finish().unwrap()
}
