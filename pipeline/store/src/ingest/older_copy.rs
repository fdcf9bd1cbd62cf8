//! Tells whether a text is an earlier state of a source, such as Monday's copy of a log that was ingested on Tuesday.
//!
//! No mark has its length, so its lines are compared with those in the store.

use std::sync::Arc;

use anyhow::Result;
use arrow::array::{Int64Array, RecordBatch, StringArray};
use arrow::compute::{filter_record_batch, kernels::cmp};
use bytes::Bytes;
use logweir_core::arrays::{any_column, column};
use logweir_core::{BatchSink, Log, Part, RAW_INPUTS, ReadOptions, rebuild_raw, schema};

use super::compare::Shorter;
use crate::source::Source;
use crate::{Snapshot, Store, rows};

/// The source among `shorter.than` that has every line of `part`.
pub(super) async fn original(
    store: &Store,
    snapshot: &Snapshot,
    part: &Part,
    shorter: &Shorter,
    options: &ReadOptions,
) -> Result<Option<Arc<Source>>> {
    let end = part.first_line.saturating_add_unsigned(shorter.newlines);
    let copy = {
        let (part, mut options) = (part.clone(), options.clone());
        options.progress = None;
        rows::blocking(move || Lines::of_part(part, end, &options)).await?
    };
    for source in &shorter.than {
        let mut stored = Lines::before(end);
        for file in snapshot.files_of(source) {
            let (content, id) = (store.fetch_listed(file).await?, source.id().to_owned());
            stored = rows::blocking(move || stored.with_file(content, &id)).await?;
        }
        if (stored.count, stored.sum) == (copy.count, copy.sum) && stored.last.starts_with(&copy.last) {
            return Ok(Some(source.clone()));
        }
    }
    Ok(None)
}

/// A hash of numbered lines that does not depend on the order in which they come.
struct Lines {
    /// The number of the line that the copy ends in, perhaps half way.
    end: i64,
    count: u64,
    sum: u128,
    /// The text of line `end`.
    last: String,
}

impl Lines {
    fn before(end: i64) -> Lines {
        Lines { end, count: 0, sum: 0, last: String::new() }
    }

    fn of_part(part: Part, end: i64, options: &ReadOptions) -> Result<Lines> {
        let all = schema::logs();
        let columns = Arc::new(all.project(&[all.index_of("line")?, all.index_of("raw")?])?);
        let run = logweir_core::run(&[Log { parts: vec![part] }], options, columns, || Lines::before(end))?;
        Ok(run.sinks.into_iter().fold(Lines::before(end), |total, sink| Lines {
            end,
            count: total.count + sink.count,
            sum: total.sum.wrapping_add(sink.sum),
            last: total.last.max(sink.last),
        }))
    }

    fn with_file(mut self, content: Bytes, source_id: &str) -> Result<Lines> {
        let columns: Vec<_> = RAW_INPUTS.into_iter().chain(["source_id", "line"]).collect();
        for batch in rows::batches(content, Some(&columns))? {
            let batch = batch?;
            let is_wanted = cmp::eq(any_column(&batch, "source_id")?, &StringArray::new_scalar(source_id))?;
            let batch = filter_record_batch(&batch, &is_wanted)?;
            let inputs = RAW_INPUTS.iter().map(|name| any_column(&batch, name).cloned());
            self.add(column(&batch, "line")?, &rebuild_raw(&inputs.collect::<Result<Vec<_>>>()?)?);
        }
        Ok(self)
    }

    fn add(&mut self, first_lines: &Int64Array, raws: &StringArray) {
        for (first, raw) in first_lines.iter().zip(raws).filter_map(|(first, raw)| first.zip(raw)) {
            for (number, line) in (first..=self.end).zip(raw.split('\n')) {
                if number == self.end {
                    line.clone_into(&mut self.last);
                } else {
                    self.count += 1;
                    let hash = xxhash_rust::xxh3::xxh3_128_with_seed(line.as_bytes(), number.unsigned_abs());
                    self.sum = self.sum.wrapping_add(hash);
                }
            }
        }
    }
}

impl BatchSink for Lines {
    fn write(&mut self, batch: RecordBatch) -> Result<()> {
        self.add(column(&batch, "line")?, column(&batch, "raw")?);
        Ok(())
    }
}
