//! Typed access to batches of `logs`, whether the parsers or a query made them.

use anyhow::Context;
use datafusion::arrow::array::{
    Array, ArrayRef, AsArray, BooleanArray, Int32Array, Int64Array, ListArray, MapArray, RecordBatch, StringArray,
};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::{DataType, Int32Type, Int64Type};
use logweir_parsers::Level;

use super::{KindKey, Sample};

/// More of a record than any report shows, so that a secret is masked before it is cut.
const SAMPLE_BYTES: usize = 16 << 10;

fn column(batch: &RecordBatch, name: &str, kind: &DataType) -> anyhow::Result<ArrayRef> {
    Ok(cast(batch.column_by_name(name).with_context(|| format!("the rollup lacks the column {name}"))?, kind)?)
}

pub(in crate::report) fn strings(batch: &RecordBatch, name: &str) -> anyhow::Result<Strings> {
    match batch.column_by_name(name).and_then(|column| column.as_dictionary_opt::<Int32Type>()) {
        Some(column) => {
            let values = cast(column.values(), &DataType::Utf8)?.as_string().clone();
            Ok(Strings { values, keys: Some(column.keys().clone()) })
        }
        None => Ok(Strings { values: column(batch, name, &DataType::Utf8)?.as_string().clone(), keys: None }),
    }
}

/// A column of text, which the parsers give as a dictionary and a query as it is.
pub(in crate::report) struct Strings {
    values: StringArray,
    keys: Option<Int32Array>,
}

impl Strings {
    /// Rows with the same code have the same value. Codes are below [`Strings::codes`], and null has none.
    #[inline]
    pub(super) fn code(&self, row: usize) -> Option<usize> {
        match &self.keys {
            Some(keys) => keys.is_valid(row).then(|| keys.value(row) as usize),
            None => self.values.is_valid(row).then_some(row),
        }
    }

    pub(super) fn codes(&self) -> usize {
        self.values.len()
    }

    #[inline]
    pub(super) fn optional(&self, row: usize) -> Option<&str> {
        self.code(row).map(|code| self.values.value(code))
    }

    #[inline]
    pub(in crate::report) fn value(&self, row: usize) -> &str {
        self.optional(row).unwrap_or_default()
    }

    /// Whether it is plain, without looking at each row, that all have the same value.
    pub(super) fn is_constant(&self) -> bool {
        let rows: &dyn Array = match &self.keys {
            Some(keys) => keys,
            None => &self.values,
        };
        rows.null_count() == rows.len() || (rows.null_count() == 0 && self.codes() == 1)
    }
}

pub(in crate::report) fn integers(batch: &RecordBatch, name: &str) -> anyhow::Result<Int64Array> {
    Ok(column(batch, name, &DataType::Int64)?.as_primitive::<Int64Type>().clone())
}

pub(super) fn booleans(batch: &RecordBatch, name: &str) -> anyhow::Result<BooleanArray> {
    Ok(column(batch, name, &DataType::Boolean)?.as_boolean().clone())
}

/// The columns that make a record's kind.
pub(in crate::report) struct KindColumns {
    template_id: Strings,
    level: Strings,
    signature_lists: ListArray,
    signature_ids: StringArray,
}

impl KindColumns {
    pub(in crate::report) fn of(batch: &RecordBatch) -> anyhow::Result<KindColumns> {
        let lists = batch.column_by_name("signatures").and_then(|column| column.as_list_opt::<i32>());
        let signature_lists = lists.context("the rollup lacks the list of signatures")?.clone();
        Ok(KindColumns {
            template_id: strings(batch, "template_id")?,
            level: strings(batch, "level")?,
            signature_ids: cast(signature_lists.values(), &DataType::Utf8)?.as_string().clone(),
            signature_lists,
        })
    }

    pub(in crate::report) fn key(&self, row: usize) -> KindKey {
        let signatures = self.signatures(row).map(str::to_owned).collect();
        KindKey { template_id: self.template_id(row), level: self.level(row), signatures }
    }

    /// The codes of a row's template and level, unless it has signatures. Rows with the same codes are of one kind.
    #[inline]
    pub(super) fn codes(&self, row: usize) -> Option<(usize, Option<usize>)> {
        let template = self.template_id.code(row).filter(|_| self.signature_lists.value_length(row) == 0)?;
        Some((template, self.level.code(row)))
    }

    pub(super) fn template_codes(&self) -> usize {
        self.template_id.codes()
    }

    pub(super) fn template_hex(&self, row: usize) -> &str {
        self.template_id.value(row)
    }

    pub(super) fn template_id(&self, row: usize) -> u64 {
        u64::from_str_radix(self.template_hex(row), 16).unwrap_or_default()
    }

    /// The first letter tells the levels apart, and is cheaper to hash and compare than the name.
    pub(super) fn level_initial(&self, row: usize) -> Option<u8> {
        self.level.optional(row)?.bytes().next()
    }

    pub(super) fn level(&self, row: usize) -> Option<Level> {
        Level::from_name(self.level.optional(row)?)
    }

    pub(super) fn signatures(&self, row: usize) -> impl Iterator<Item = &str> {
        let offsets = self.signature_lists.value_offsets();
        (offsets[row]..offsets[row + 1]).map(|item| self.signature_ids.value(item as usize)).filter(|id| !id.is_empty())
    }
}

/// `message` and `fields`.
pub(in crate::report) struct Bodies {
    message: Strings,
    maps: MapArray,
    keys: StringArray,
    values: StringArray,
}

impl Bodies {
    pub(in crate::report) fn of(batch: &RecordBatch) -> anyhow::Result<Bodies> {
        let maps = batch.column_by_name("fields").and_then(|column| column.as_map_opt());
        let maps = maps.context("the rollup lacks the map of fields")?.clone();
        Ok(Bodies {
            message: strings(batch, "message")?,
            keys: cast(maps.keys(), &DataType::Utf8)?.as_string().clone(),
            values: cast(maps.values(), &DataType::Utf8)?.as_string().clone(),
            maps,
        })
    }

    pub(super) fn message(&self, row: usize) -> &str {
        self.message.value(row)
    }

    pub(super) fn fields(&self, row: usize) -> impl Iterator<Item = (&str, &str)> + Clone {
        let offsets = self.maps.value_offsets();
        let entry = |entry: i32| (self.keys.value(entry as usize), self.values.value(entry as usize));
        (offsets[row]..offsets[row + 1]).map(entry)
    }
}

/// The columns of a record that can serve as evidence.
pub(in crate::report) struct Texts {
    pub(super) bodies: Bodies,
    pub(in crate::report) ts: Int64Array,
    pub(in crate::report) seq: Int64Array,
    line: Int64Array,
    raw: Strings,
}

impl Texts {
    pub(in crate::report) fn of(batch: &RecordBatch) -> anyhow::Result<Texts> {
        Ok(Texts {
            bodies: Bodies::of(batch)?,
            ts: integers(batch, "ts")?,
            seq: integers(batch, "seq")?,
            line: integers(batch, "line")?,
            raw: strings(batch, "raw")?,
        })
    }

    /// False if the run left the record's text out.
    pub(super) fn has_text(&self, row: usize) -> bool {
        !self.raw.value(row).is_empty()
    }

    pub(in crate::report) fn line(&self, row: usize) -> Option<i64> {
        self.line.is_valid(row).then(|| self.line.value(row))
    }

    pub(in crate::report) fn sample(&self, row: usize) -> Sample {
        let fields = self.bodies.fields(row).filter(|(_, value)| !value.is_empty());
        let error = ["err", "error"].into_iter().find_map(|name| fields.clone().find(|(key, _)| *key == name));
        let statement = match (head(self.bodies.message(row)), error) {
            (message, None) => message.to_owned(),
            ("", Some((_, error))) => head(error).to_owned(),
            (message, Some((_, error))) => format!("{message}: {}", head(error)),
        };
        let pairs = fields.filter(|field| Some(*field) != error && field.0 != "stacktrace").take(16);
        let details: Vec<_> = pairs.map(|(key, value)| pair(head(key), head(value))).collect();
        Sample {
            ts: self.ts.value(row),
            seq: self.seq.value(row),
            line: self.line(row),
            raw: head(self.raw.value(row)).to_owned(),
            statement,
            details: details.join(" "),
        }
    }
}

fn pair(key: &str, value: &str) -> String {
    if value.contains(char::is_whitespace) { format!("{key}=\"{value}\"") } else { format!("{key}={value}") }
}

fn head(text: &str) -> &str {
    &text[..text.floor_char_boundary(SAMPLE_BYTES)]
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use datafusion::arrow::array::DictionaryArray;

    use super::*;

    #[test]
    fn a_dictionary_reads_as_its_values_and_is_constant_only_if_they_are() {
        let cases = [(vec![Some("a"), Some("a")], true), (vec![None, None], true), (vec![Some("a"), None], false)];
        for (values, is_constant) in cases.into_iter().chain([(vec![Some("a"), Some("b"), Some("a")], false)]) {
            let column: ArrayRef = Arc::new(values.iter().copied().collect::<DictionaryArray<Int32Type>>());
            let read = strings(&RecordBatch::try_from_iter([("text", column)]).unwrap(), "text").unwrap();
            assert_eq!((0..values.len()).map(|row| read.optional(row)).collect::<Vec<_>>(), values);
            assert_eq!(read.is_constant(), is_constant, "{values:?}");
        }
    }
}
