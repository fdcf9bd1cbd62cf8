//! Reads logs on every core: across logs, and within one.
//!
//! Each thread takes a chunk of some log and carries it all the way to its own sink, so the chunk stays in that
//! core's cache. Only reading a chunk, and [`Assembler::join`](logweir_parsers::Assembler::join), take turns.
//! A thread holds one chunk and one batch, so memory does not grow with the input.

mod chunks;
mod lock;
mod stream;
mod tally;

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use jiff::tz::TimeZone;
use logweir_diagnosis::Rules;
use logweir_parsers::nanos::Time;
use logweir_parsers::{Defaults, Record, Scratch};
use logweir_patterns::Catalogue;

pub(crate) use self::chunks::Chunks;
use self::lock::lock;
use self::stream::Stream;
use crate::clocks::Clocks;
use crate::repeats::Repeats;
use crate::{BatchBuilder, Log, Origin, PartStats};

/// How logs are read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ReadOptions {
    pub catalogue: Arc<Catalogue>,
    /// The year of each log's first record, where the log states none.
    pub year: Option<i16>,
    /// The zone of times that state none.
    pub zone: Option<TimeZone>,
    /// The `cluster` column. A store keeps equal logs apart if their clusters differ.
    pub cluster: Option<String>,
    /// Zero means one for each core.
    pub threads: usize,
    /// A longer line ends the reading of its file; a longer record of several lines is divided.
    /// Anything above [`ReadOptions::LARGEST_RECORD`] counts as that.
    pub max_record_bytes: usize,
    pub max_json_depth: usize,
    /// About how much text a thread takes at a time. The rows do not depend on it.
    pub chunk_bytes: usize,
    /// Counts the bytes of text that have been parsed.
    pub progress: Option<Arc<AtomicU64>>,
    /// Leaves `message`, `fields` and `raw` empty in records that are below `warn`, match no signature and are no Events.
    pub text_of_notable_only: bool,
    /// The rules file, which reports and alerts go by.
    #[doc(hidden)]
    pub rules: Arc<Rules>,
    #[doc(hidden)]
    pub clocks: Arc<Clocks>,
    #[doc(hidden)]
    pub repeats: Arc<Repeats>,
}

impl ReadOptions {
    /// Four times this, which is what `\xNN` can make of it, still fits an Arrow column.
    pub const LARGEST_RECORD: usize = 384 << 20;

    pub fn new(catalogue: Arc<Catalogue>) -> Self {
        ReadOptions {
            catalogue,
            year: None,
            zone: None,
            cluster: None,
            threads: 0,
            max_record_bytes: Defaults::MAX_RECORD_BYTES,
            max_json_depth: Defaults::MAX_JSON_DEPTH,
            chunk_bytes: 64 << 10,
            progress: None,
            text_of_notable_only: false,
            rules: Arc::default(),
            clocks: Arc::default(),
            repeats: Arc::default(),
        }
    }

    /// What the parsers need of these options, for a log that was last written at `reference`.
    #[doc(hidden)]
    pub fn defaults(&self, reference: Time) -> Defaults {
        let mut defaults = Defaults::new(reference);
        defaults.year = self.year;
        defaults.zone = self.zone.clone();
        defaults.max_record_bytes = self.max_record_bytes.clamp(1, Self::LARGEST_RECORD);
        defaults.max_json_depth = self.max_json_depth;
        defaults
    }

    /// Likewise for the log that begins with `origin`.
    #[doc(hidden)]
    pub fn defaults_for(&self, origin: &Origin) -> Defaults {
        let mut defaults = self.defaults(origin.modified);
        self.clocks.apply(&origin.name, &mut defaults);
        defaults
    }
}

/// Takes one thread's batches. They come in no order, and one may hold rows of several logs.
pub trait BatchSink: Send {
    fn write(&mut self, batch: RecordBatch) -> Result<()>;

    /// Called on the sink's own thread after its last batch, so that closing work runs in parallel too.
    fn flush(&mut self) -> Result<()> {
        Ok(())
    }
}

impl BatchSink for Vec<RecordBatch> {
    fn write(&mut self, batch: RecordBatch) -> Result<()> {
        self.push(batch);
        Ok(())
    }
}

#[non_exhaustive]
pub struct Run<S> {
    /// One for each thread.
    pub sinks: Vec<S>,
    /// `parts[i][j]` is of `logs[i].parts[j]`.
    pub parts: Vec<Vec<PartStats>>,
}

/// Parses and tags `logs` into batches of `schema`, as [`BatchBuilder::new`] takes it. It blocks.
///
/// A part that cannot be read is no error: its [`PartStats::fault`] tells. An error is a sink's.
pub fn run<S: BatchSink>(
    logs: &[Log],
    options: &ReadOptions,
    schema: SchemaRef,
    new_sink: impl Fn() -> S + Sync,
) -> Result<Run<S>> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(options.threads).thread_name(|n| format!("parse-{n}"));
    let pool = pool.build().context("cannot start the threads")?;
    let parts = logs.iter().map(|log| Mutex::new(vec![PartStats::default(); log.parts.len()])).collect();
    let shared = Shared { logs, options, parts, queue: Mutex::default(), failed: AtomicBool::new(false) };
    let sinks = pool.broadcast(|_| {
        let builder = BatchBuilder::new(schema.clone(), &options.catalogue);
        let mut builder = builder.with_text_of_notable_only(options.text_of_notable_only);
        builder.set_cluster(options.cluster.as_deref());
        shared.work(Output { builder, sink: new_sink(), failure: None })
    });
    let sinks = sinks.into_iter().collect::<Result<_>>()?;
    Ok(Run { sinks, parts: shared.parts.iter().map(|parts| std::mem::take(&mut *lock(parts))).collect() })
}

struct Shared<'r> {
    logs: &'r [Log],
    options: &'r ReadOptions,
    parts: Vec<Mutex<Vec<PartStats>>>,
    queue: Mutex<Queue<'r>>,
    /// A thread has given up, so the others need neither go on nor wait for it.
    failed: AtomicBool,
}

#[derive(Default)]
struct Queue<'r> {
    /// How many logs have been begun.
    begun: usize,
    /// The logs that have chunks left, by their index.
    reading: Vec<(usize, Arc<Stream<'r>>)>,
}

impl<'r> Shared<'r> {
    fn work<S: BatchSink>(&self, mut output: Output<S>) -> Result<S> {
        let alarm = Alarm(&self.failed);
        let (mut buffer, mut scratch) = (Vec::new(), Scratch::default());
        let mut finished = None;
        while let Some((index, stream)) = self.next_stream(finished) {
            while stream.read_chunk(&mut buffer, &mut scratch, &self.parts[index], &self.failed, &mut output) {
                output.failure.take().map_or(Ok(()), Err)?;
            }
            finished = Some(index);
        }
        if !output.builder.is_empty() {
            output.sink.write(output.builder.finish())?;
        }
        output.sink.flush()?;
        std::mem::forget(alarm);
        Ok(output.sink)
    }

    /// A log that nobody has begun; when there is none, the one that the fewest threads are on.
    fn next_stream(&self, finished: Option<usize>) -> Option<(usize, Arc<Stream<'r>>)> {
        let mut queue = lock(&self.queue);
        queue.reading.retain(|(index, _)| Some(*index) != finished);
        if self.failed.load(Ordering::Relaxed) {
            return None;
        }
        if let Some(log) = self.logs.get(queue.begun) {
            let begun = (queue.begun, Arc::new(Stream::new(log, self.options)));
            queue.reading.push(begun.clone());
            queue.begun += 1;
            return Some(begun);
        }
        queue.reading.iter().min_by_key(|(_, stream)| Arc::strong_count(stream)).cloned()
    }
}

/// Tells the other threads when this one leaves early, by an error or a panic.
struct Alarm<'a>(&'a AtomicBool);

impl Drop for Alarm<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// Where one thread's records go.
struct Output<S> {
    builder: BatchBuilder,
    sink: S,
    failure: Option<anyhow::Error>,
}

impl<S: BatchSink> Output<S> {
    #[inline]
    fn push(&mut self, origin: &Origin, record: &Record<'_>) {
        self.builder.push(origin, record);
        if self.builder.is_full() {
            let batch = self.builder.finish();
            self.failure = self.failure.take().or_else(|| self.sink.write(batch).err());
        }
    }
}
