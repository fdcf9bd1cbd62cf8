//! Columns of a batch by their names and types.

use anyhow::{Context, Result};
use arrow::array::{Array, ArrayRef, AsArray, MapArray, RecordBatch, StringArray};
use logweir_parsers::Field;

pub fn any_column<'a>(batch: &'a RecordBatch, name: &str) -> Result<&'a ArrayRef> {
    batch.column_by_name(name).with_context(|| format!("the column {name} is missing"))
}

pub fn column<'a, A: Array + 'static>(batch: &'a RecordBatch, name: &str) -> Result<&'a A> {
    any_column(batch, name)?.as_any().downcast_ref().with_context(|| format!("the column {name} has another type"))
}

pub struct FieldsColumn<'a> {
    offsets: &'a [i32],
    keys: &'a StringArray,
    values: &'a StringArray,
}

impl<'a> FieldsColumn<'a> {
    pub fn of(batch: &'a RecordBatch) -> Result<FieldsColumn<'a>> {
        let map: &MapArray = column(batch, "fields")?;
        let texts = map.keys().as_string_opt().zip(map.values().as_string_opt());
        let (keys, values) = texts.context("the column fields has another type")?;
        Ok(FieldsColumn { offsets: map.value_offsets(), keys, values })
    }

    pub fn of_row(&self, row: usize) -> impl Iterator<Item = Field<'a>> {
        let entries = self.offsets[row] as usize..self.offsets[row + 1] as usize;
        entries.map(|entry| Field { key: self.keys.value(entry), value: self.values.value(entry) })
    }
}
