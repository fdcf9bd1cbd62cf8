//! Finds, in a batch, the values and the levels of one of Parquet's leaf columns of text.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use arrow::array::{Array, ArrayRef, AsArray, BinaryArray, RecordBatch};
use arrow::buffer::{NullBuffer, OffsetBuffer, ScalarBuffer};
use arrow::datatypes::{DataType, Int32Type};
use parquet::schema::types::ColumnDescriptor;

pub(super) struct Leaf {
    pub(super) values: BinaryArray,
    /// With these, `values` is a dictionary. There is one for each row or item that is not null.
    pub(super) keys: Option<ScalarBuffer<i32>>,
    shape: Shape,
}

enum Shape {
    Flat {
        rows: usize,
        nulls: Option<NullBuffer>,
    },
    /// Each row is a list, of which no item is null.
    Lists(OffsetBuffer<i32>),
}

impl Leaf {
    pub(super) fn of(batch: &RecordBatch, descriptor: &ColumnDescriptor) -> Result<Leaf> {
        let path = descriptor.path().parts();
        let leaf = batch.column_by_name(&path[0]).and_then(|column| match column.data_type() {
            DataType::Map(..) => {
                let map = column.as_map();
                Leaf::lists(map.offsets(), if path[2] == "key" { map.keys() } else { map.values() })
            }
            DataType::List(_) => Leaf::lists(column.as_list::<i32>().offsets(), column.as_list::<i32>().values()),
            _ => Leaf::flat(column),
        });
        let leaf = leaf.with_context(|| format!("a batch to be stored has no fitting column {}", descriptor.path()))?;
        let has_nulls = matches!(leaf.shape, Shape::Flat { nulls: Some(_), .. });
        ensure!(!has_nulls || descriptor.max_def_level() > 0, "{} must not be null", descriptor.path());
        Ok(leaf)
    }

    fn flat(column: &ArrayRef) -> Option<Leaf> {
        let nulls = column.nulls().filter(|nulls| nulls.null_count() > 0).cloned();
        let (values, keys) = match column.as_dictionary_opt::<Int32Type>() {
            Some(dictionary) => (as_bytes(dictionary.values())?, Some(dictionary.keys().values().clone())),
            None => (as_bytes(column)?, None),
        };
        // The rows of a plain column serve as its keys, to leave out the nulls in the same way.
        let keys = match &nulls {
            Some(nulls) => {
                Some(nulls.valid_indices().map(|row| keys.as_ref().map_or(row as i32, |it| it[row])).collect())
            }
            None => keys,
        };
        Some(Leaf { values, keys, shape: Shape::Flat { rows: column.len(), nulls } })
    }

    fn lists(offsets: &OffsetBuffer<i32>, items: &ArrayRef) -> Option<Leaf> {
        let (first, last) = (*offsets.first()? as usize, *offsets.last()? as usize);
        let items = Leaf::flat(&items.slice(first, last - first))?;
        matches!(items.shape, Shape::Flat { nulls: None, .. })
            .then(|| Leaf { shape: Shape::Lists(offsets.clone()), ..items })
    }

    /// Adds the values that its rows have to `names`. It is quick where neighbours are equal.
    pub(super) fn add_values_to(&self, names: &mut BTreeSet<String>) {
        let mut add = |at: usize| {
            let name = String::from_utf8_lossy(self.values.value(at));
            if !names.contains(&*name) {
                names.insert(name.into_owned());
            }
        };
        match &self.keys {
            Some(keys) => keys.chunk_by(|a, b| a == b).for_each(|run| add(run[0] as usize)),
            None => (0..self.values.len())
                .filter(|&at| at == 0 || self.values.value(at) != self.values.value(at - 1))
                .for_each(add),
        }
    }

    /// Appends a definition level for each value or gap, and for lists a repetition level too.
    pub(super) fn append_levels(&self, defined: u8, definitions: &mut Vec<u8>, repetitions: &mut Vec<u8>) {
        let start = definitions.len();
        match &self.shape {
            Shape::Flat { rows, nulls: None } => definitions.resize(start + rows, defined),
            Shape::Flat { rows, nulls: Some(nulls) } => {
                definitions.resize(start + rows, 0);
                nulls.valid_indices().for_each(|row| definitions[start + row] = defined);
            }
            Shape::Lists(offsets) => {
                // An empty list takes one place too.
                let places: usize = offsets.lengths().map(|length| length.max(1)).sum();
                definitions.resize(start + places, defined);
                repetitions.resize(start + places, 1);
                let mut at = start;
                for length in offsets.lengths() {
                    definitions[at] = if length == 0 { 0 } else { defined };
                    repetitions[at] = 0;
                    at += length.max(1);
                }
            }
        }
    }
}

fn as_bytes(column: &ArrayRef) -> Option<BinaryArray> {
    column.as_binary_opt().cloned().or_else(|| column.as_string_opt::<i32>().cloned().map(BinaryArray::from))
}
