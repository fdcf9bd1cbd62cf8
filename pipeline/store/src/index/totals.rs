//! For each writer and kind of record in a file: how many there are, the first of them, and the time of the last.

use std::sync::{Arc, LazyLock};

use anyhow::Result;
use arrow::array::{ArrayRef, AsArray, Int64Array, RecordBatch, StringArray, TimestampNanosecondArray};
use arrow::datatypes::{Field, Int64Type, Schema, SchemaRef, TimestampNanosecondType};
use arrow::row::{RowConverter, SortField};
use bytes::Bytes;
use foldhash::HashMap;
use logweir_core::arrays::any_column;
use logweir_core::schema;
use logweir_parsers::nanos::Time;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::basic::{Compression, ZstdLevel};
use parquet::file::properties::{EnabledStatistics, WriterProperties};

use crate::encode::THOROUGH_LEVEL;

/// The columns in which the records of one total agree.
pub const TOTALS_KEYS: [&str; 14] = [
    "cluster",
    "source",
    "source_id",
    "component",
    "namespace",
    "pod",
    "container",
    "host",
    "app",
    "format",
    "template",
    "template_id",
    "level",
    "signatures",
];

/// With more text than this in its totals, a file has too many kinds of record for them to pay.
const MOST_BYTES: usize = 32 << 20;

/// [`TOTALS_KEYS`]; `ts`, `seq`, `line` and `message` of the first record; the sum of `repeats`; and `last_ts`.
pub fn totals_schema() -> SchemaRef {
    static SCHEMA: LazyLock<SchemaRef> = LazyLock::new(|| {
        let logs = schema::logs();
        let field = |name: &str| logs.field_with_name(name).expect("it is a column of logs").clone();
        let own = ["ts", "seq", "line", "message", "repeats"].map(field);
        let fields = TOTALS_KEYS.map(field).into_iter().chain(own).chain([field("ts").with_name("last_ts")]);
        Arc::new(Schema::new(fields.collect::<Vec<Field>>()))
    });
    SCHEMA.clone()
}

struct Total {
    /// `ts` and `seq`.
    first: (i64, i64),
    line: Option<i64>,
    message: String,
    repeats: i64,
    last_ts: Time,
}

pub(super) struct TotalsBuilder {
    keys: RowConverter,
    totals: HashMap<Box<[u8]>, Total>,
    /// Of their keys and messages. Past [`MOST_BYTES`], nothing more is counted.
    bytes: usize,
}

impl TotalsBuilder {
    pub(super) fn new() -> Result<TotalsBuilder> {
        let schema = totals_schema();
        let keys = schema.fields().iter().take(TOTALS_KEYS.len()).map(|it| SortField::new(it.data_type().clone()));
        Ok(TotalsBuilder { keys: RowConverter::new(keys.collect())?, totals: HashMap::default(), bytes: 0 })
    }

    /// Takes rows of `logs`.
    pub(super) fn add(&mut self, records: &RecordBatch) -> Result<()> {
        if self.bytes > MOST_BYTES {
            self.totals = HashMap::default();
            return Ok(());
        }
        let keys = TOTALS_KEYS.iter().map(|name| any_column(records, name).cloned()).collect::<Result<Vec<_>>>()?;
        let numbers = |name| any_column(records, name).map(|column| column.as_primitive::<Int64Type>());
        let (seqs, lines, repeats) = (numbers("seq")?, numbers("line")?, numbers("repeats")?);
        let times = any_column(records, "ts")?.as_primitive::<TimestampNanosecondType>();
        let messages = any_column(records, "message")?.as_string::<i32>();
        for (row, (key, line)) in self.keys.convert_columns(&keys)?.iter().zip(lines).enumerate() {
            let (ts, message) = (times.value(row), messages.value(row));
            let first = (ts, seqs.value(row));
            let Some(total) = self.totals.get_mut(key.data()) else {
                self.bytes += key.data().len() + message.len();
                let total =
                    Total { first, line, message: message.to_owned(), repeats: repeats.value(row), last_ts: ts };
                self.totals.insert(key.data().into(), total);
                continue;
            };
            if first < total.first {
                (total.first, total.line, total.message) = (first, line, message.to_owned());
            }
            // As SQL's `sum` does.
            total.repeats = total.repeats.wrapping_add(repeats.value(row));
            total.last_ts = total.last_ts.max(ts);
        }
        Ok(())
    }

    /// A Parquet file of its own.
    pub(super) fn finish(self) -> Result<Option<Vec<u8>>> {
        if self.bytes > MOST_BYTES {
            return Ok(None);
        }
        let mut sorted: Vec<_> = self.totals.into_iter().collect();
        sorted.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let parser = self.keys.parser();
        let mut columns = self.keys.convert_rows(sorted.iter().map(|(key, _)| parser.parse(key)))?;
        let totals = || sorted.iter().map(|(_, total)| total);
        let times = |time: fn(&Total) -> i64| -> ArrayRef {
            Arc::new(TimestampNanosecondArray::from_iter_values(totals().map(time)).with_timezone("UTC"))
        };
        columns.extend([
            times(|total| total.first.0),
            Arc::new(Int64Array::from_iter_values(totals().map(|total| total.first.1))),
            Arc::new(totals().map(|total| total.line).collect::<Int64Array>()),
            Arc::new(StringArray::from_iter_values(totals().map(|total| &total.message))),
            Arc::new(Int64Array::from_iter_values(totals().map(|total| total.repeats))),
            times(|total| total.last_ts),
        ]);
        let properties = WriterProperties::builder()
            .set_compression(Compression::ZSTD(ZstdLevel::try_new(THOROUGH_LEVEL)?))
            .set_dictionary_enabled(false)
            .set_offset_index_disabled(true)
            .set_statistics_enabled(EnabledStatistics::None);
        let options = ArrowWriterOptions::new().with_properties(properties.build()).with_skip_arrow_metadata(true);
        let mut writer = ArrowWriter::try_new_with_options(Vec::new(), totals_schema(), options)?;
        writer.write(&RecordBatch::try_new(totals_schema(), columns)?)?;
        Ok(Some(writer.into_inner()?))
    }
}

pub(crate) fn read(bytes: Bytes) -> Result<Vec<RecordBatch>> {
    let options = ArrowReaderOptions::new().with_schema(totals_schema());
    let reader =
        ParquetRecordBatchReaderBuilder::try_new_with_options(bytes, options)?.with_batch_size(8192).build()?;
    Ok(reader.collect::<Result<_, _>>()?)
}
