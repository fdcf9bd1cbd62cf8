//! What a compacted file holds beside its records, between its last row group and its footer.
//!
//! `words` say which row groups a search can skip, `totals` answer the tables of templates, and `rollups` the report.
//! All are made of the file's own records, so a file without them gives the same answers, only more slowly.

pub(crate) mod rollups;
pub mod totals;
pub(crate) mod words;

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use arrow::array::{ArrayRef, RecordBatch, new_null_array};
use arrow::datatypes::FieldRef;
use logweir_core::arrays::any_column;
use logweir_core::{RAW_INPUTS, rebuild_raw, schema};
use serde::{Deserialize, Serialize};

use self::rollups::RollupBuilder;
use self::totals::TotalsBuilder;
use self::words::WordsBuilder;

/// The totals and the rollups are each left out if they take more than this, and more than a quarter of what the
/// records do. Reading the records then costs little more.
const ALWAYS_KEPT_BYTES: usize = 64 << 10;

/// Where the parts lie in the file. Both its footer and the log say so.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Index {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) words: Option<Range<u64>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub totals: Option<Range<u64>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rollups: Option<Range<u64>>,
    /// The [`rollups::version`] of the logweir that wrote it.
    #[serde(default)]
    pub version: String,
}

pub(crate) struct IndexBuilder {
    words: WordsBuilder,
    totals: TotalsBuilder,
    rollups: RollupBuilder,
}

impl IndexBuilder {
    pub(crate) fn new() -> Result<IndexBuilder> {
        Ok(IndexBuilder { words: Default::default(), totals: TotalsBuilder::new()?, rollups: Default::default() })
    }

    /// Takes [`stored`](schema::stored) rows in their plain types.
    pub(crate) fn add(&mut self, stored: &RecordBatch) -> Result<()> {
        let records = as_logs(stored)?;
        self.words.add(&records);
        self.totals.add(&records)?;
        self.rollups.add(&records)
    }

    pub(crate) fn close_row_group(&mut self) -> Result<()> {
        self.words.close_row_group()
    }

    /// The bytes that are to follow the first `start` of the file.
    pub(crate) fn finish(self, start: usize) -> Result<(Vec<u8>, Index)> {
        let mut bytes = Vec::new();
        let mut place = |part: Vec<u8>| {
            let first = (start + bytes.len()) as u64;
            bytes.extend_from_slice(&part);
            first..first + part.len() as u64
        };
        let pays = |part: &Vec<u8>| part.len() <= ALWAYS_KEPT_BYTES.max(start / 4);
        let index = Index {
            words: Some(place(self.words.finish())),
            totals: self.totals.finish()?.filter(pays).map(&mut place),
            rollups: self.rollups.finish()?.filter(pays).map(&mut place),
            version: rollups::version().to_owned(),
        };
        Ok((bytes, index))
    }
}

fn as_logs(stored: &RecordBatch) -> Result<RecordBatch> {
    let column = |field: &FieldRef| -> Result<ArrayRef> {
        Ok(match stored.column_by_name(field.name()) {
            Some(column) => column.clone(),
            None if field.name() == "raw" => {
                let inputs = RAW_INPUTS.iter().map(|name| any_column(stored, name).cloned());
                Arc::new(rebuild_raw(&inputs.collect::<Result<Vec<_>>>()?)?)
            }
            None => new_null_array(field.data_type(), stored.num_rows()),
        })
    };
    let logs = schema::logs();
    Ok(RecordBatch::try_new(logs.clone(), logs.fields().iter().map(column).collect::<Result<_>>()?)?)
}
