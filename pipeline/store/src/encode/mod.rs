//! Batches to Parquet files, one UTC day in each. Records that name a cluster share no file with those that do not.

mod file;
pub(crate) mod footer;
mod hybrid;
mod leaf;
#[cfg(test)]
mod tests;
mod text;

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use arrow::array::{Array, AsArray, RecordBatch, UInt32Array};
use arrow::compute::{max, min, take_record_batch};
use arrow::datatypes::TimestampNanosecondType;
use bytes::Bytes;
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;
use logweir_core::schema;
use logweir_parsers::nanos::{DAY, Time};
use parquet::file::metadata::ParquetMetaDataReader;

use self::file::FileWriter;

/// Row groups of this many rows compress and scan about as well as full ones.
const LARGE_ROW_GROUP: u64 = 16 << 10;
/// A writer holds megabytes of buffers, so the rows of further days wait as they are.
const MOST_WRITERS: usize = 2;
const MOST_WAITING_BYTES: usize = 32 << 20;
/// A day is taken to be over once this many rows of others have come, and its writer gives way at once.
const IDLE_ROWS: usize = 32 << 10;

/// The zstd level of [`Effort::Thorough`].
pub(crate) const THOROUGH_LEVEL: i32 = 12;

/// How much time a file is worth.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Effort {
    /// Records are waiting.
    #[default]
    Quick,
    /// The file is packed more tightly and has an [`Index`](crate::index::Index). Batches must have the plain types.
    Thorough,
}

/// A whole Parquet file in memory.
#[derive(Clone, Debug)]
pub struct EncodedFile {
    pub day: Date,
    pub rows: u64,
    pub first_ts: Time,
    pub last_ts: Time,
    pub bytes: Bytes,
}

/// What the rows of one file have in common.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Partition {
    /// Counted from 1970.
    day: i64,
    /// They name their cluster, and so the file has that column.
    is_named: bool,
}

/// Encodes batches of [`stored`](logweir_core::schema::stored) rows in bounded memory; fastest if they come
/// [`with_dictionaries`](logweir_core::schema::with_dictionaries). A batch may lack `cluster`, and may have further columns.
#[derive(Default)]
pub struct ParquetEncoder {
    effort: Effort,
    /// The one that was written to last is at the end.
    writers: Vec<DayWriter>,
    waiting: BTreeMap<Partition, Vec<RecordBatch>>,
    waiting_bytes: usize,
    /// How many rows have come.
    rows: usize,
}

impl ParquetEncoder {
    /// A file is closed once it is this large.
    pub const FULL_FILE_BYTES: usize = 32 << 20;

    pub fn new() -> Self {
        Self::default()
    }

    pub(crate) fn with_effort(effort: Effort) -> Self {
        ParquetEncoder { effort, ..Self::default() }
    }

    /// Takes a batch, and returns the files that it completed.
    pub fn write(&mut self, batch: &RecordBatch) -> Result<Vec<EncodedFile>> {
        let mut files = Vec::new();
        for (partition, rows) in split(batch)? {
            let has_writer = self.writers.iter().any(|writer| writer.partition == partition);
            let has_room = self.writers.len() < MOST_WRITERS || self.rows - self.writers[0].used >= IDLE_ROWS;
            self.rows += rows.num_rows();
            if has_writer || (has_room && !self.waiting.contains_key(&partition)) {
                self.write_to(partition, &rows, &mut files)?;
            } else {
                // A few rows would keep the whole batch's dictionaries, and soon fill the room for waiting.
                let is_few = rows.num_rows() < batch.num_rows() / 8;
                let rows = if is_few { schema::without_dictionaries(&rows)? } else { rows };
                self.waiting_bytes += rows.get_array_memory_size();
                self.waiting.entry(partition).or_default().push(rows);
            }
        }
        while self.waiting_bytes > MOST_WAITING_BYTES {
            let largest = self.waiting.iter().max_by_key(|(_, batches)| memory_size(batches));
            let Some((&partition, _)) = largest else { break };
            self.write_waiting(partition, &mut files)?;
        }
        Ok(files)
    }

    /// Takes over the rows of one of our files, whose times are within `span`, if its row groups are so large that
    /// encoding them again would gain nothing. Returns the files that this completed, or `None` if it took nothing.
    pub(crate) fn adopt(&mut self, file: &Bytes, span: (Time, Time)) -> Result<Option<Vec<EncodedFile>>> {
        let metadata = ParquetMetaDataReader::new().parse_and_finish(file)?;
        let rows = u64::try_from(metadata.file_metadata().num_rows())?;
        if self.effort == Effort::Thorough || rows < LARGE_ROW_GROUP * metadata.num_row_groups().max(1) as u64 {
            return Ok(None);
        }
        let mut files = Vec::new();
        let partition = Partition { day: span.0.div_euclid(DAY), is_named: footer::is_named(&metadata) };
        self.with_writer(partition, &mut files, |writer| {
            writer.count(rows, span);
            writer.parquet.copy(file, &metadata)
        })?;
        Ok(Some(files))
    }

    /// The remaining files. The encoder is then empty, and can be used again.
    pub fn finish(&mut self) -> Result<Vec<EncodedFile>> {
        let mut files = Vec::new();
        while let Some(&partition) = self.waiting.keys().next() {
            self.write_waiting(partition, &mut files)?;
        }
        for writer in self.writers.drain(..) {
            files.push(writer.finish()?);
        }
        Ok(files)
    }

    fn write_waiting(&mut self, partition: Partition, files: &mut Vec<EncodedFile>) -> Result<()> {
        let batches = self.waiting.remove(&partition).unwrap_or_default();
        self.waiting_bytes -= memory_size(&batches);
        batches.iter().try_for_each(|batch| self.write_to(partition, batch, files))
    }

    fn write_to(&mut self, partition: Partition, batch: &RecordBatch, files: &mut Vec<EncodedFile>) -> Result<()> {
        self.with_writer(partition, files, |writer| writer.write(batch))
    }

    fn with_writer(
        &mut self,
        partition: Partition,
        files: &mut Vec<EncodedFile>,
        write: impl FnOnce(&mut DayWriter) -> Result<()>,
    ) -> Result<()> {
        let mut writer = match self.writers.iter().position(|writer| writer.partition == partition) {
            Some(at) => self.writers.remove(at),
            None => DayWriter::new(partition, self.effort)?,
        };
        if self.writers.len() == MOST_WRITERS {
            files.push(self.writers.remove(0).finish()?);
        }
        write(&mut writer)?;
        writer.used = self.rows;
        if writer.parquet.bytes_written() >= Self::FULL_FILE_BYTES {
            files.push(writer.finish()?);
        } else {
            self.writers.push(writer);
        }
        Ok(())
    }
}

fn memory_size(batches: &[RecordBatch]) -> usize {
    batches.iter().map(RecordBatch::get_array_memory_size).sum()
}

fn times(batch: &RecordBatch) -> Result<&arrow::array::TimestampNanosecondArray> {
    let ts = batch.column_by_name("ts").and_then(|column| column.as_primitive_opt::<TimestampNanosecondType>());
    ts.context("a batch to be stored has no ts column")
}

fn split(batch: &RecordBatch) -> Result<Vec<(Partition, RecordBatch)>> {
    let ts = times(batch)?;
    let Some((first, last)) = min(ts).zip(max(ts)) else { return Ok(Vec::new()) };
    let names = batch.column_by_name(schema::CLUSTER).filter(|names| names.null_count() < names.len());
    if first.div_euclid(DAY) == last.div_euclid(DAY) && names.is_none_or(|names| names.null_count() == 0) {
        return Ok(vec![(Partition { day: first.div_euclid(DAY), is_named: names.is_some() }, batch.clone())]);
    }
    let mut rows = BTreeMap::<Partition, Vec<u32>>::new();
    for (row, ts) in (0_u32..).zip(ts.values()) {
        let is_named = names.is_some_and(|names| names.is_valid(row as usize));
        rows.entry(Partition { day: ts.div_euclid(DAY), is_named }).or_default().push(row);
    }
    rows.into_iter().map(|(key, rows)| Ok((key, take_record_batch(batch, &UInt32Array::from(rows))?))).collect()
}

struct DayWriter {
    partition: Partition,
    parquet: FileWriter,
    /// [`ParquetEncoder::rows`] at the last write.
    used: usize,
    rows: u64,
    first_ts: Time,
    last_ts: Time,
}

impl DayWriter {
    fn new(partition: Partition, effort: Effort) -> Result<Self> {
        let parquet = FileWriter::new(partition.is_named, effort)?;
        Ok(DayWriter { partition, parquet, used: 0, rows: 0, first_ts: Time::MAX, last_ts: Time::MIN })
    }

    fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        let ts = times(batch)?;
        self.count(batch.num_rows() as u64, (min(ts).unwrap_or(i64::MAX), max(ts).unwrap_or(i64::MIN)));
        self.parquet.write(batch)
    }

    fn count(&mut self, rows: u64, (first, last): (i64, i64)) {
        self.rows += rows;
        (self.first_ts, self.last_ts) = (self.first_ts.min(first), self.last_ts.max(last));
    }

    fn finish(self) -> Result<EncodedFile> {
        let day = Offset::UTC.to_datetime(Timestamp::from_nanosecond(self.first_ts.into())?).date();
        let bytes = self.parquet.finish()?;
        Ok(EncodedFile { day, rows: self.rows, first_ts: self.first_ts, last_ts: self.last_ts, bytes })
    }
}
