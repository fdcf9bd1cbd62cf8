//! Builders for the kinds of column that `logs` has.

use std::sync::Arc;

use arrow::array::{
    ArrayBuilder, ArrayRef, BinaryArray, BinaryBuilder, DictionaryArray, Int32Array, Int64Array, ListArray, MapArray,
    StringArray, StringBuilder, StructArray,
};
use arrow::buffer::{BooleanBuffer, NullBuffer, OffsetBuffer};
use arrow::datatypes::{DataType, Field, FieldRef, Fields, Schema};

use logweir_parsers::Field as Pair;

use crate::interner::{Interner, same};

/// A column of text, or of frames, in the form that the schema asks for.
pub(super) enum Texts {
    Absent,
    Plain(StringBuilder),
    Binary(BinaryBuilder),
    Dictionary(Dictionary),
}

impl Texts {
    pub(super) fn new(schema: &Schema, name: &str) -> Self {
        schema.field_with_name(name).map_or(Texts::Absent, Texts::of)
    }

    fn of(field: &Field) -> Self {
        match field.data_type() {
            DataType::Binary => Texts::Binary(BinaryBuilder::new()),
            DataType::Dictionary(_, values) => {
                Texts::Dictionary(Dictionary { is_binary: **values == DataType::Binary, ..Dictionary::default() })
            }
            _ => Texts::Plain(StringBuilder::new()),
        }
    }

    pub(super) fn is_absent(&self) -> bool {
        matches!(self, Texts::Absent)
    }

    /// Appends a value that is most likely that of the row before.
    #[inline(always)]
    pub(super) fn push_steady(&mut self, value: Option<&str>) {
        match self {
            Texts::Dictionary(column) => column.push_steady(value.map(str::as_bytes)),
            _ => self.push(value),
        }
    }

    /// Appends `value` for each of `rows` rows.
    pub(super) fn push_run(&mut self, value: Option<&str>, rows: usize) {
        match self {
            Texts::Plain(column) => (0..rows).for_each(|_| column.append_option(value)),
            Texts::Dictionary(column) => {
                column.begin_run(value.map(str::as_bytes));
                column.run = rows;
            }
            Texts::Absent | Texts::Binary(_) => {}
        }
    }

    #[inline]
    pub(super) fn push(&mut self, value: Option<&str>) {
        match self {
            Texts::Plain(column) => column.append_option(value),
            Texts::Dictionary(column) => column.push(value.map(str::as_bytes)),
            Texts::Absent | Texts::Binary(_) => {}
        }
    }

    /// Appends a value that is most likely the one that last came with this `hint`.
    #[inline(always)]
    pub(super) fn push_hinted(&mut self, value: Option<&str>, hint: u64) {
        match (self, value) {
            (Texts::Dictionary(column), Some(value)) => column.push_hinted(value.as_bytes(), hint),
            (column, _) => column.push(value),
        }
    }

    #[inline]
    pub(super) fn push_bytes(&mut self, value: &[u8], hint: u64) {
        match self {
            Texts::Binary(column) => column.append_value(value),
            Texts::Dictionary(column) => column.push_hinted(value, hint),
            Texts::Absent | Texts::Plain(_) => {}
        }
    }

    /// Appends the text that the hash `id` stands for.
    #[inline]
    pub(super) fn push_by_id<V: AsRef<[u8]>>(&mut self, id: u64, text: impl FnOnce() -> V) {
        match self {
            Texts::Plain(column) => {
                column.append_value(simdutf8::basic::from_utf8(text().as_ref()).unwrap_or_default());
            }
            Texts::Dictionary(column) => column.keys.push(column.values.number_by_id(id, text) as i32),
            Texts::Absent | Texts::Binary(_) => {}
        }
    }

    pub(super) fn finish(&mut self, rows: usize) -> Option<ArrayRef> {
        match self {
            Texts::Absent => None,
            Texts::Plain(column) => Some(finish_text(column)),
            Texts::Binary(column) => Some(Arc::new(column.finish())),
            Texts::Dictionary(column) => column.finish(rows),
        }
    }
}

/// The key of a null.
const NULL: i32 = -1;

#[derive(Default)]
pub(super) struct Dictionary {
    values: Interner,
    keys: Vec<i32>,
    /// The value of the last `run` rows, which are not yet in `keys`.
    steady: Option<Vec<u8>>,
    run: usize,
    guesses: Guesses,
    is_binary: bool,
}

/// By hint, the key that came with it last. A guess is always checked, so it may be left from an earlier batch.
struct Guesses(Box<[u16; 1024]>);

impl Default for Guesses {
    fn default() -> Self {
        Guesses(Box::new([0; _]))
    }
}

impl Dictionary {
    #[inline]
    fn push(&mut self, value: Option<&[u8]>) {
        self.keys.push(value.map_or(NULL, |value| self.values.number(value) as i32));
    }

    #[inline(always)]
    fn push_hinted(&mut self, value: &[u8], hint: u64) {
        let Guesses(guesses) = &mut self.guesses;
        let guess = &mut guesses[hint as usize % guesses.len()];
        let mut number = u32::from(*guess);
        if !self.values.is_number_of(number, value) {
            number = self.values.number(value);
            *guess = number as u16;
        }
        self.keys.push(number as i32);
    }

    #[inline(always)]
    fn push_steady(&mut self, value: Option<&[u8]>) {
        match (value, &self.steady) {
            (None, None) => {}
            (Some(value), Some(steady)) if same(value, steady) => {}
            _ => self.begin_run(value),
        }
        self.run += 1;
    }

    #[inline(never)]
    fn begin_run(&mut self, value: Option<&[u8]>) {
        self.end_run();
        match value {
            Some(value) => value.clone_into(self.steady.get_or_insert_default()),
            None => self.steady = None,
        }
    }

    fn end_run(&mut self) {
        if self.run > 0 {
            let key = self.steady.as_ref().map_or(NULL, |value| self.values.number(value) as i32);
            self.keys.resize(self.keys.len() + std::mem::take(&mut self.run), key);
        }
    }

    fn finish(&mut self, rows: usize) -> Option<ArrayRef> {
        self.end_run();
        let mut keys = std::mem::replace(&mut self.keys, Vec::with_capacity(rows));
        let nulls = match self.values.len() {
            0 if rows > 0 => Some(NullBuffer::new_null(rows)),
            _ if keys.iter().fold(0, |signs, key| signs | key) >= 0 => None,
            _ => Some(BooleanBuffer::collect_bool(rows, |row| keys[row] != NULL).into()),
        };
        if nulls.is_some() {
            keys.iter_mut().for_each(|key| *key = (*key).max(0));
        }
        // Arrow's kernels look up the key under a null too, so there is always a value for it.
        let spare = (self.values.is_empty()).then_some(&[][..]);
        let values = BinaryArray::from_iter_values(self.values.values().chain(spare));
        self.values.clear();
        let values: ArrayRef =
            if self.is_binary { Arc::new(values) } else { Arc::new(StringArray::try_from_binary(values).ok()?) };
        Some(Arc::new(DictionaryArray::try_new(Int32Array::new(keys.into(), nulls), values).ok()?))
    }
}

/// A column of integers, if the schema has it.
pub(super) struct Numbers {
    values: Vec<i64>,
    /// The rows that are null.
    nulls: Vec<usize>,
    is_wanted: bool,
}

impl Numbers {
    pub(super) fn new(schema: &Schema, name: &str) -> Self {
        Numbers { values: Vec::new(), nulls: Vec::new(), is_wanted: schema.field_with_name(name).is_ok() }
    }

    #[inline(always)]
    pub(super) fn push(&mut self, value: Option<i64>) {
        if self.is_wanted {
            if value.is_none() {
                self.nulls.push(self.values.len());
            }
            self.values.push(value.unwrap_or(0));
        }
    }

    pub(super) fn finish(&mut self) -> Int64Array {
        let rows = self.values.len();
        let nulls = match self.nulls.len() {
            0 => None,
            all if all == rows => Some(NullBuffer::new_null(rows)),
            _ => {
                let mut valid = vec![true; rows];
                self.nulls.iter().for_each(|&row| valid[row] = false);
                Some(valid.into())
            }
        };
        self.nulls.clear();
        Int64Array::new(std::mem::replace(&mut self.values, Vec::with_capacity(rows)).into(), nulls)
    }
}

/// A map of texts for each row.
pub(super) struct Maps {
    entry: FieldRef,
    members: Fields,
    lengths: Vec<usize>,
    keys: Texts,
    values: StringBuilder,
}

impl Maps {
    pub(super) fn new(schema: &Schema, name: &str) -> Option<Self> {
        let DataType::Map(entry, _) = schema.field_with_name(name).ok()?.data_type() else { return None };
        let DataType::Struct(members) = entry.data_type().clone() else { return None };
        let keys = Texts::of(members.first()?);
        Some(Maps { entry: entry.clone(), members, lengths: Vec::new(), keys, values: StringBuilder::new() })
    }

    #[inline]
    pub(super) fn push(&mut self, pairs: &[Pair<'_>], hint: u64) {
        self.lengths.push(pairs.len());
        for (place, pair) in (0..).zip(pairs) {
            self.keys.push_hinted(Some(pair.key), hint.wrapping_add(place));
            self.values.append_value(pair.value);
        }
    }

    pub(super) fn finish(&mut self) -> Option<ArrayRef> {
        let columns = vec![self.keys.finish(self.values.len())?, finish_text(&mut self.values)];
        let entries = StructArray::new(self.members.clone(), columns, None);
        let offsets = OffsetBuffer::from_lengths(self.lengths.drain(..));
        Some(Arc::new(MapArray::new(self.entry.clone(), offsets, entries, None, false)))
    }
}

/// A list of texts for each row.
pub(super) struct Lists {
    item: FieldRef,
    lengths: Vec<usize>,
    items: StringBuilder,
}

impl Lists {
    pub(super) fn new(schema: &Schema, name: &str) -> Option<Self> {
        let DataType::List(item) = schema.field_with_name(name).ok()?.data_type() else { return None };
        Some(Lists { item: item.clone(), lengths: Vec::new(), items: StringBuilder::new() })
    }

    #[inline]
    pub(super) fn push<'a>(&mut self, items: impl ExactSizeIterator<Item = &'a str>) {
        self.lengths.push(items.len());
        items.for_each(|item| self.items.append_value(item));
    }

    pub(super) fn finish(&mut self) -> ArrayRef {
        let offsets = OffsetBuffer::from_lengths(self.lengths.drain(..));
        Arc::new(ListArray::new(self.item.clone(), offsets, finish_text(&mut self.items), None))
    }
}

/// Finishes a column, and makes room for the next batch's, which will be about as large.
fn finish_text(column: &mut StringBuilder) -> ArrayRef {
    let bytes = column.values_slice().len().min(4 << 20);
    let next = StringBuilder::with_capacity(column.len() + column.len() / 8, bytes + bytes / 8);
    Arc::new(std::mem::replace(column, next).finish())
}
