//! Batches to Parquet files, one UTC day in each.

mod file;
mod hybrid;
mod leaf;
#[cfg(test)]
mod tests;
mod text;

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use arrow::array::{AsArray, RecordBatch, UInt32Array};
use arrow::compute::{max, min, take_record_batch};
use arrow::datatypes::TimestampNanosecondType;
use bytes::Bytes;
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;
use parquet::file::metadata::ParquetMetaDataReader;

use self::file::FileWriter;
use crate::schema;

const DAY: i64 = 86_400 * 1_000_000_000;
/// Row groups of this many rows compress and scan about as well as full ones.
const LARGE_ROW_GROUP: u64 = 16 << 10;
/// A writer holds megabytes of buffers, so the rows of further days wait as they are.
const MOST_WRITERS: usize = 2;
const MOST_WAITING_BYTES: usize = 32 << 20;
/// A day is taken to be over once this many rows of others have come, and its writer gives way at once.
const IDLE_ROWS: usize = 32 << 10;

/// A whole Parquet file in memory.
#[derive(Clone, Debug)]
pub struct EncodedFile {
    pub day: Date,
    pub rows: u64,
    pub first_ts: i64,
    pub last_ts: i64,
    pub bytes: Bytes,
}

/// Encodes batches of [`stored`](crate::schema::stored) rows in bounded memory; fastest if they come
/// [`with_dictionaries`](crate::schema::with_dictionaries).
#[derive(Default)]
pub struct ParquetEncoder {
    /// The one that was written to last is at the end.
    writers: Vec<DayWriter>,
    waiting: BTreeMap<i64, Vec<RecordBatch>>,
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

    /// Takes a batch, and returns the files that it completed.
    pub fn write(&mut self, batch: &RecordBatch) -> Result<Vec<EncodedFile>> {
        let mut files = Vec::new();
        for (day, rows) in split_by_day(batch)? {
            let has_writer = self.writers.iter().any(|writer| writer.day == day);
            let has_room = self.writers.len() < MOST_WRITERS || self.rows - self.writers[0].used >= IDLE_ROWS;
            self.rows += rows.num_rows();
            if has_writer || (has_room && !self.waiting.contains_key(&day)) {
                self.write_day(day, &rows, &mut files)?;
            } else {
                // A few rows would keep the whole batch's dictionaries, and soon fill the room for waiting.
                let is_few = rows.num_rows() < batch.num_rows() / 8;
                let rows = if is_few { schema::without_dictionaries(&rows)? } else { rows };
                self.waiting_bytes += rows.get_array_memory_size();
                self.waiting.entry(day).or_default().push(rows);
            }
        }
        while self.waiting_bytes > MOST_WAITING_BYTES {
            let largest = self.waiting.iter().max_by_key(|(_, batches)| memory_size(batches));
            let Some((&day, _)) = largest else { break };
            self.write_waiting(day, &mut files)?;
        }
        Ok(files)
    }

    /// Takes over the rows of one of our files, whose times are within `span`, if its row groups are so large that
    /// encoding them again would gain nothing. Returns the files that this completed, or `None` if it took nothing.
    pub(crate) fn adopt(&mut self, file: &Bytes, span: (i64, i64)) -> Result<Option<Vec<EncodedFile>>> {
        let metadata = ParquetMetaDataReader::new().parse_and_finish(file)?;
        let rows = u64::try_from(metadata.file_metadata().num_rows())?;
        if rows < LARGE_ROW_GROUP * metadata.num_row_groups().max(1) as u64 {
            return Ok(None);
        }
        let mut files = Vec::new();
        self.with_writer(span.0.div_euclid(DAY), &mut files, |writer| {
            writer.count(rows, span);
            writer.parquet.copy(file, &metadata)
        })?;
        Ok(Some(files))
    }

    /// The remaining files. The encoder is then empty, and can be used again.
    pub fn finish(&mut self) -> Result<Vec<EncodedFile>> {
        let mut files = Vec::new();
        while let Some(&day) = self.waiting.keys().next() {
            self.write_waiting(day, &mut files)?;
        }
        for writer in self.writers.drain(..) {
            files.push(writer.finish()?);
        }
        Ok(files)
    }

    fn write_waiting(&mut self, day: i64, files: &mut Vec<EncodedFile>) -> Result<()> {
        let batches = self.waiting.remove(&day).unwrap_or_default();
        self.waiting_bytes -= memory_size(&batches);
        batches.iter().try_for_each(|batch| self.write_day(day, batch, files))
    }

    fn write_day(&mut self, day: i64, batch: &RecordBatch, files: &mut Vec<EncodedFile>) -> Result<()> {
        self.with_writer(day, files, |writer| writer.write(batch))
    }

    fn with_writer(
        &mut self,
        day: i64,
        files: &mut Vec<EncodedFile>,
        write: impl FnOnce(&mut DayWriter) -> Result<()>,
    ) -> Result<()> {
        let mut writer = match self.writers.iter().position(|writer| writer.day == day) {
            Some(at) => self.writers.remove(at),
            None => DayWriter::new(day)?,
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

/// The rows of each day, which is counted from 1970.
fn split_by_day(batch: &RecordBatch) -> Result<Vec<(i64, RecordBatch)>> {
    let ts = times(batch)?;
    let Some((first, last)) = min(ts).zip(max(ts)) else { return Ok(Vec::new()) };
    if first.div_euclid(DAY) == last.div_euclid(DAY) {
        return Ok(vec![(first.div_euclid(DAY), batch.clone())]);
    }
    let mut rows = BTreeMap::<i64, Vec<u32>>::new();
    for (row, ts) in (0..).zip(ts.values()) {
        rows.entry(ts.div_euclid(DAY)).or_default().push(row);
    }
    rows.into_iter().map(|(day, rows)| Ok((day, take_record_batch(batch, &UInt32Array::from(rows))?))).collect()
}

struct DayWriter {
    day: i64,
    parquet: FileWriter,
    /// [`ParquetEncoder::rows`] at the last write.
    used: usize,
    rows: u64,
    first_ts: i64,
    last_ts: i64,
}

impl DayWriter {
    fn new(day: i64) -> Result<Self> {
        let parquet = FileWriter::new()?;
        Ok(DayWriter { day, parquet, used: 0, rows: 0, first_ts: i64::MAX, last_ts: i64::MIN })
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
