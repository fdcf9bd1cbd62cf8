//! A batch of `logs` as the rows that the diagnosis reads, whether the parsers or a query made it.

use anyhow::Context;
use arrow::array::{
    Array, ArrayRef, AsArray, BooleanArray, Int32Array, Int64Array, ListArray, MapArray, RecordBatch, StringArray,
};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Int32Type, Int64Type};
use logweir_diagnosis::{Row, Rows, Text};
use logweir_parsers::Level;

fn column(batch: &RecordBatch, name: &str, kind: &DataType) -> anyhow::Result<ArrayRef> {
    Ok(cast(batch.column_by_name(name).with_context(|| format!("the rollup lacks the column {name}"))?, kind)?)
}

fn strings(batch: &RecordBatch, name: &str) -> anyhow::Result<Strings> {
    Strings::of(batch.column_by_name(name).with_context(|| format!("the rollup lacks the column {name}"))?)
}

/// A column of text, which the parsers give as a dictionary and a query as it is.
struct Strings {
    values: StringArray,
    keys: Option<Int32Array>,
}

impl Strings {
    fn of(column: &ArrayRef) -> anyhow::Result<Strings> {
        let dictionary = column.as_dictionary_opt::<Int32Type>();
        let values = cast(dictionary.map_or(column, |it| it.values()), &DataType::Utf8)?.as_string().clone();
        Ok(Strings { values, keys: dictionary.map(|it| it.keys().clone()) })
    }

    /// Rows with the same code have the same value. Codes are below [`Strings::codes`], and null has none.
    #[inline]
    fn code(&self, row: usize) -> Option<usize> {
        match &self.keys {
            Some(keys) => keys.is_valid(row).then(|| keys.value(row) as usize),
            None => self.values.is_valid(row).then_some(row),
        }
    }

    fn codes(&self) -> usize {
        self.values.len()
    }

    #[inline]
    fn optional(&self, row: usize) -> Option<&str> {
        self.code(row).map(|code| self.values.value(code))
    }

    #[inline]
    fn value(&self, row: usize) -> &str {
        self.optional(row).unwrap_or_default()
    }

    /// Whether it is plain, without looking at each row, that all have the same value.
    fn is_constant(&self) -> bool {
        let rows: &dyn Array = match &self.keys {
            Some(keys) => keys,
            None => &self.values,
        };
        rows.null_count() == rows.len() || (rows.null_count() == 0 && self.codes() == 1)
    }
}

fn integers(batch: &RecordBatch, name: &str) -> anyhow::Result<Int64Array> {
    Ok(column(batch, name, &DataType::Int64)?.as_primitive::<Int64Type>().clone())
}

fn booleans(batch: &RecordBatch, name: &str) -> anyhow::Result<BooleanArray> {
    Ok(column(batch, name, &DataType::Boolean)?.as_boolean().clone())
}

/// In the order of [`Rows::writer`].
pub const WRITER_COLUMNS: [&str; 7] = ["source", "source_id", "component", "namespace", "pod", "host", "app"];

/// Single records, or sums of them that have `last_ts` in place of their text.
pub struct Columns {
    writer: Vec<Strings>,
    template_id: Strings,
    template: Strings,
    level: Strings,
    signature_lists: ListArray,
    signature_ids: StringArray,
    format: Strings,
    ts: Int64Array,
    ts_inferred: BooleanArray,
    repeats: Int64Array,
    pid: Int64Array,
    line: Int64Array,
    shape: Shape,
}

enum Shape {
    Records(Box<Texts>),
    Sums { last_ts: Int64Array },
}

struct Texts {
    message: Strings,
    maps: MapArray,
    keys: Strings,
    values: StringArray,
    seq: Int64Array,
    raw: Strings,
}

impl Columns {
    pub fn of(batch: &RecordBatch) -> anyhow::Result<Columns> {
        let lists = batch.column_by_name("signatures").and_then(|column| column.as_list_opt::<i32>());
        let signature_lists = lists.context("the rollup lacks the list of signatures")?.clone();
        Ok(Columns {
            writer: WRITER_COLUMNS.iter().map(|name| strings(batch, name)).collect::<Result<_, _>>()?,
            template_id: strings(batch, "template_id")?,
            template: strings(batch, "template")?,
            level: strings(batch, "level")?,
            signature_ids: cast(signature_lists.values(), &DataType::Utf8)?.as_string().clone(),
            signature_lists,
            format: strings(batch, "format")?,
            ts: integers(batch, "ts")?,
            ts_inferred: booleans(batch, "ts_inferred")?,
            repeats: integers(batch, "repeats")?,
            pid: integers(batch, "pid")?,
            line: integers(batch, "line")?,
            shape: match batch.column_by_name("last_ts") {
                Some(_) => Shape::Sums { last_ts: integers(batch, "last_ts")? },
                None => Shape::Records(Box::new(Texts::of(batch)?)),
            },
        })
    }

    fn texts(&self) -> Option<&Texts> {
        match &self.shape {
            Shape::Records(texts) => Some(texts),
            Shape::Sums { .. } => None,
        }
    }
}

impl Texts {
    fn of(batch: &RecordBatch) -> anyhow::Result<Texts> {
        let maps = batch.column_by_name("fields").and_then(|column| column.as_map_opt());
        let maps = maps.context("the rollup lacks the map of fields")?.clone();
        Ok(Texts {
            message: strings(batch, "message")?,
            keys: Strings::of(maps.keys())?,
            values: cast(maps.values(), &DataType::Utf8)?.as_string().clone(),
            maps,
            seq: integers(batch, "seq")?,
            raw: strings(batch, "raw")?,
        })
    }
}

impl Rows for Columns {
    fn count(&self) -> usize {
        self.ts.len()
    }

    fn are_sums(&self) -> bool {
        self.texts().is_none()
    }

    fn has_one_writer(&self) -> bool {
        self.writer.iter().all(Strings::is_constant)
    }

    #[inline]
    fn have_same_writer(&self, one: usize, other: usize) -> bool {
        self.writer.iter().all(|column| column.code(one) == column.code(other))
    }

    fn writer(&self, row: usize) -> [Option<&str>; 7] {
        std::array::from_fn(|column| self.writer[column].optional(row))
    }

    #[inline]
    fn row(&self, row: usize) -> Row {
        let ts = self.ts.value(row);
        Row {
            ts,
            last_ts: if let Shape::Sums { last_ts } = &self.shape { last_ts.value(row) } else { ts },
            ts_inferred: self.ts_inferred.value(row),
            repeats: self.repeats.value(row).max(1).unsigned_abs(),
            pid: if self.pid.is_valid(row) { self.pid.value(row) } else { 0 },
        }
    }

    fn line(&self, row: usize) -> Option<i64> {
        self.line.is_valid(row).then(|| self.line.value(row))
    }

    #[inline]
    fn format(&self, row: usize) -> &str {
        self.format.value(row)
    }

    fn level(&self, row: usize) -> Option<Level> {
        Level::from_name(self.level.optional(row)?)
    }

    fn template(&self, row: usize) -> &str {
        self.template.value(row)
    }

    fn template_id(&self, row: usize) -> &str {
        self.template_id.value(row)
    }

    fn signatures(&self, row: usize) -> impl Iterator<Item = &str> {
        let offsets = self.signature_lists.value_offsets();
        (offsets[row]..offsets[row + 1]).map(|item| self.signature_ids.value(item as usize)).filter(|id| !id.is_empty())
    }

    #[inline]
    fn codes(&self, row: usize) -> Option<(usize, Option<usize>)> {
        let template = self.template_id.code(row).filter(|_| self.signature_lists.value_length(row) == 0)?;
        Some((template, self.level.code(row)))
    }

    fn template_codes(&self) -> usize {
        self.template_id.codes()
    }

    fn text(&self, row: usize) -> Option<Text<'_>> {
        let texts = self.texts()?;
        let raw = Some(texts.raw.value(row)).filter(|raw| !raw.is_empty())?;
        Some(Text { message: texts.message.value(row), raw, seq: texts.seq.value(row) })
    }

    fn fields(&self, row: usize) -> impl Iterator<Item = (&str, &str)> + Clone {
        self.texts().into_iter().flat_map(move |texts| {
            let offsets = texts.maps.value_offsets();
            let entry = |entry: i32| (texts.keys.value(entry as usize), texts.values.value(entry as usize));
            (offsets[row]..offsets[row + 1]).map(entry)
        })
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow::array::DictionaryArray;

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
