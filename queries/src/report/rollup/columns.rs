//! Typed access to batches of `logs`, whether the parsers or a query made them.

use anyhow::Context;
use datafusion::arrow::array::{
    Array, ArrayRef, AsArray, BooleanArray, Int64Array, ListArray, MapArray, RecordBatch, StringArray,
};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::{DataType, Int64Type};
use logweir_parsers::Level;

use super::{KindKey, Sample};

/// More of a record than any report shows, so that a secret is masked before it is cut.
const SAMPLE_BYTES: usize = 16 << 10;

fn column(batch: &RecordBatch, name: &str, kind: &DataType) -> anyhow::Result<ArrayRef> {
    Ok(cast(batch.column_by_name(name).with_context(|| format!("the rollup lacks the column {name}"))?, kind)?)
}

pub(in crate::report) fn strings(batch: &RecordBatch, name: &str) -> anyhow::Result<StringArray> {
    Ok(column(batch, name, &DataType::Utf8)?.as_string().clone())
}

pub(in crate::report) fn integers(batch: &RecordBatch, name: &str) -> anyhow::Result<Int64Array> {
    Ok(column(batch, name, &DataType::Int64)?.as_primitive::<Int64Type>().clone())
}

pub(super) fn booleans(batch: &RecordBatch, name: &str) -> anyhow::Result<BooleanArray> {
    Ok(column(batch, name, &DataType::Boolean)?.as_boolean().clone())
}

pub(in crate::report) fn optional(column: &StringArray, row: usize) -> Option<&str> {
    column.is_valid(row).then(|| column.value(row))
}

/// The columns that make a record's kind.
pub(in crate::report) struct KindColumns {
    template_id: StringArray,
    level: StringArray,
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

    pub(super) fn template_hex(&self, row: usize) -> &str {
        self.template_id.value(row)
    }

    pub(super) fn template_id(&self, row: usize) -> u64 {
        u64::from_str_radix(self.template_hex(row), 16).unwrap_or_default()
    }

    /// The first letter tells the levels apart, and is cheaper to hash and compare than the name.
    pub(super) fn level_initial(&self, row: usize) -> Option<u8> {
        optional(&self.level, row)?.bytes().next()
    }

    pub(super) fn level(&self, row: usize) -> Option<Level> {
        Level::from_name(optional(&self.level, row)?)
    }

    pub(super) fn signatures(&self, row: usize) -> impl Iterator<Item = &str> {
        let offsets = self.signature_lists.value_offsets();
        (offsets[row]..offsets[row + 1]).map(|item| self.signature_ids.value(item as usize)).filter(|id| !id.is_empty())
    }
}

/// `message` and `fields`.
pub(in crate::report) struct Bodies {
    message: StringArray,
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
    raw: StringArray,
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
