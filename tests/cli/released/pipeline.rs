//! `logweir_pipeline`

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::io;
use std::io::Read;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use anyhow::Result;
use arrow::array::{ArrayRef, RecordBatch, StringArray};
use arrow::datatypes::SchemaRef;
use arrow::error::ArrowError;
use bytes::Bytes;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use logweir_parsers::Record;
use logweir_patterns::Catalogue;
use logweir_pipeline::{
    BatchBuilder, BatchSink, Content, EncodedFile, Log, Origin, ParquetEncoder, Part, PartStats, RAW_INPUTS,
    ReadOptions, RecordReader, Run, TextOpener, rebuild_raw, run,
};

fn batch_builder_new(schema: SchemaRef, catalogue: &Arc<Catalogue>) -> BatchBuilder {
    BatchBuilder::new(schema, catalogue)
}
fn batch_builder_len(it: &BatchBuilder) -> usize {
    BatchBuilder::len(it)
}
fn batch_builder_is_empty(it: &BatchBuilder) -> bool {
    BatchBuilder::is_empty(it)
}
fn batch_builder_is_full(it: &BatchBuilder) -> bool {
    BatchBuilder::is_full(it)
}
fn batch_builder_push(it: &mut BatchBuilder, origin: &Origin, record: &Record<'_>) {
    BatchBuilder::push(it, origin, record)
}
fn batch_builder_finish(it: &mut BatchBuilder) -> RecordBatch {
    BatchBuilder::finish(it)
}

implements!(EncodedFile: Clone + Debug);
fields!(EncodedFile { day: Date, rows: u64, first_ts: i64, last_ts: i64, bytes: Bytes });
implements!(ParquetEncoder: Default);
fn parquet_encoder_new() -> ParquetEncoder {
    ParquetEncoder::new()
}
fn parquet_encoder_write(it: &mut ParquetEncoder, batch: &RecordBatch) -> Result<Vec<EncodedFile>> {
    ParquetEncoder::write(it, batch)
}
fn parquet_encoder_finish(it: &mut ParquetEncoder) -> Result<Vec<EncodedFile>> {
    ParquetEncoder::finish(it)
}
const _: usize = ParquetEncoder::FULL_FILE_BYTES;

const _: [&str; 7] = RAW_INPUTS;
fn call_rebuild_raw(columns: &[ArrayRef]) -> Result<StringArray, ArrowError> {
    rebuild_raw(columns)
}

implements!(Origin: Clone + Debug + Default + PartialEq + Eq);
fields!(Origin { name: String, id: String, host: Option<String>, app: Option<String>, namespace: Option<String>, pod: Option<String>, container: Option<String>, component: String, modified: i64 });
implements!(Log: Clone);
fields!(Log { parts: Vec<Part> });
implements!(Part: Clone);
fields!(Part { origin: Origin, first_line: i64, resumes_after: Option<i64>, content: Content });
fn text_opener(it: Arc<dyn Fn() -> io::Result<Box<dyn Read + Send>> + Send + Sync>) -> TextOpener {
    it
}
fn record_reader(it: Arc<dyn Fn(&mut dyn FnMut(&Record<'_>)) -> io::Result<()> + Send + Sync>) -> RecordReader {
    it
}
implements!(Content: Clone);
fn content(it: Content) {
    match it {
        Content::Text { .. } | Content::Records { .. } => {}
    }
}
implements!(PartStats: Clone + Debug + Default + PartialEq + Eq);
fields!(PartStats { bytes: u64, newlines: u64, records: u64, formats: BTreeMap<&'static str, u64>, unparsed: u64, inferred: u64, span: Option<(i64, i64)>, fault: Option<String> });

implements!(ReadOptions: Clone + Debug);
fields!(ReadOptions { catalogue: Arc<Catalogue>, year: Option<i16>, zone: Option<TimeZone>, threads: usize, max_record_bytes: usize, max_json_depth: usize, chunk_bytes: usize, progress: Option<Arc<AtomicU64>>, text_of_notable_only: bool, .. });
fn read_options_new(catalogue: Arc<Catalogue>) -> ReadOptions {
    ReadOptions::new(catalogue)
}
const _: usize = ReadOptions::LARGEST_RECORD;
struct OwnBatchSink;
impl BatchSink for OwnBatchSink {
    fn write(&mut self, batch: RecordBatch) -> Result<()> {
        unreachable!()
    }
}
fields!(Run as Run<()> { sinks: Vec<()>, parts: Vec<Vec<PartStats>>, .. });
fn call_run<S: BatchSink>(
    logs: &[Log],
    options: &ReadOptions,
    schema: SchemaRef,
    new_sink: impl Fn() -> S + Sync,
) -> Result<Run<S>> {
    run(logs, options, schema, new_sink)
}
