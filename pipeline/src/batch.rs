//! Records to Arrow batches.

use std::sync::Arc;

use arrow::array::{
    ArrayBuilder, ArrayRef, BinaryBuilder, BooleanBuilder, Int64Builder, ListArray, MapArray, RecordBatch,
    RecordBatchOptions, StringBuilder, StructArray, TimestampNanosecondBuilder,
};
use arrow::buffer::OffsetBuffer;
use arrow::datatypes::SchemaRef;
use logweir_parsers::{Level, Record};
use logweir_patterns::{Catalogue, Tagger};

use crate::frame::Cutter;
use crate::{Origin, schema};

/// Tags records and collects them in columns. It does no work for a column that its schema lacks.
pub struct BatchBuilder {
    schema: SchemaRef,
    tagger: Tagger,
    cutter: Cutter,
    text_of_notable_only: bool,
    rows: usize,
    raw_bytes: usize,
    columns: Columns,
}

/// One builder for each column of the schema; `None` for the others.
struct Columns {
    ts: Option<TimestampNanosecondBuilder>,
    ts_inferred: Option<BooleanBuilder>,
    numbers: [Option<Int64Builder>; NUMBERS.len()],
    texts: [Option<StringBuilder>; TEXTS.len()],
    fields: Option<Lists<2>>,
    signatures: Option<Lists<1>>,
    frame: Option<BinaryBuilder>,
}

/// The order in which `push` gives the values.
const NUMBERS: [&str; 5] = ["pid", "repeats", "line", "seq", "frame_clock"];
#[rustfmt::skip]
const TEXTS: [&str; 17] = [
    "level", "format", "host", "app", "namespace", "pod", "container", "stream", "component", "logger", "caller",
    "message", "template", "template_id", "source", "source_id", "raw",
];

impl BatchBuilder {
    /// `schema` has any of the columns of [`schema::logs`] and [`schema::stored`], in any order.
    pub fn new(schema: SchemaRef, catalogue: &Arc<Catalogue>) -> Self {
        let has = |name| schema.column_with_name(name).is_some();
        let columns = Columns {
            ts: has("ts").then(|| TimestampNanosecondBuilder::new().with_timezone("UTC")),
            ts_inferred: has("ts_inferred").then(BooleanBuilder::new),
            numbers: NUMBERS.map(|name| has(name).then(Int64Builder::new)),
            texts: TEXTS.map(|name| has(name).then(StringBuilder::new)),
            fields: has("fields").then(Lists::new),
            signatures: has("signatures").then(Lists::new),
            frame: has("frame").then(BinaryBuilder::new),
        };
        let (tagger, cutter) = (Tagger::new(catalogue), Cutter::default());
        BatchBuilder { schema, tagger, cutter, text_of_notable_only: false, rows: 0, raw_bytes: 0, columns }
    }

    /// See [`ReadOptions::text_of_notable_only`](crate::ReadOptions::text_of_notable_only).
    pub(crate) fn with_text_of_notable_only(self, text_of_notable_only: bool) -> Self {
        BatchBuilder { text_of_notable_only, ..self }
    }

    pub fn len(&self) -> usize {
        self.rows
    }

    pub fn is_empty(&self) -> bool {
        self.rows == 0
    }

    /// Whether the batch is as large as is good for the processor's cache. Arrow cannot hold 2 GiB in one column.
    pub fn is_full(&self) -> bool {
        self.rows >= 8192 || self.raw_bytes >= 4 << 20
    }

    pub fn push(&mut self, origin: &Origin, record: &Record<'_>) {
        self.rows += 1;
        self.raw_bytes += record.raw.len();
        let Columns { ts, ts_inferred, numbers, texts, fields, signatures, frame } = &mut self.columns;
        let tags = self.tagger.tag(record);
        let is_routine = record.level.is_some_and(|level| level < Level::Warn) && tags.signatures.is_empty();
        let (message, pairs, raw) = match self.text_of_notable_only && is_routine {
            true => ("", &[][..], ""),
            false => (record.message, record.fields, record.raw),
        };

        if let Some(column) = ts {
            column.append_value(record.ts);
        }
        if let Some(column) = ts_inferred {
            column.append_value(record.ts_inferred);
        }
        if let Some(column) = fields {
            column.push(pairs.iter().map(|pair| [pair.key, pair.value]));
        }
        if let Some(column) = signatures {
            column.push(tags.signatures.ids().map(|id| [id]));
        }
        let frame_clock = frame.as_mut().and_then(|column| {
            let (frame, clock) = self.cutter.cut(record);
            column.append_value(frame);
            clock
        });
        let values = [record.pid, Some(record.repeats), record.line, Some(record.seq), frame_clock];
        for (column, value) in numbers.iter_mut().zip(values) {
            if let Some(column) = column {
                column.append_option(value);
            }
        }

        let (app, container) = (record.app.or(origin.app.as_deref()), record.container.or(origin.container.as_deref()));
        let template_id = tags.template_id.to_hex();
        let values = [
            record.level.map(Level::as_str),
            Some(record.format),
            record.host.or(origin.host.as_deref()),
            app,
            record.namespace.or(origin.namespace.as_deref()),
            record.pod.or(origin.pod.as_deref()),
            container,
            record.stream,
            container.or(app).or_else(|| record.section.map(section_component)).or(Some(&origin.component)),
            record.logger,
            record.caller,
            Some(message),
            Some(tags.template),
            Some(str::from_utf8(&template_id).unwrap_or_default()),
            Some(&origin.name),
            Some(&origin.id),
            Some(raw),
        ];
        for (column, value) in texts.iter_mut().zip(values) {
            if let Some(column) = column {
                column.append_option(value);
            }
        }
    }

    /// The rows so far. The builder is then empty, and can be used again.
    ///
    /// # Panics
    ///
    /// If the schema has a column that neither [`schema::logs`] nor [`schema::stored`] has.
    pub fn finish(&mut self) -> RecordBatch {
        let arrays = self.schema.fields().iter().filter_map(|field| self.columns.finish(field.name())).collect();
        let options = RecordBatchOptions::new().with_row_count(Some(self.rows));
        (self.rows, self.raw_bytes) = (0, 0);
        RecordBatch::try_new_with_options(self.schema.clone(), arrays, &options).expect("the schema has known columns")
    }
}

impl Columns {
    fn finish(&mut self, name: &str) -> Option<ArrayRef> {
        if let Some(at) = TEXTS.iter().position(|text| *text == name) {
            return self.texts[at].as_mut().map(finish_text);
        }
        if let Some(at) = NUMBERS.iter().position(|number| *number == name) {
            return self.numbers[at].as_mut().map(ArrayBuilder::finish);
        }
        match name {
            "ts" => self.ts.as_mut().map(ArrayBuilder::finish),
            "ts_inferred" => self.ts_inferred.as_mut().map(ArrayBuilder::finish),
            "frame" => self.frame.as_mut().map(ArrayBuilder::finish),
            "fields" => {
                let (offsets, members) = self.fields.as_mut()?.finish();
                let entries = StructArray::new(schema::field_entry_members(), members.to_vec(), None);
                Some(Arc::new(MapArray::new(schema::field_entry(), offsets, entries, None, false)))
            }
            "signatures" => {
                let (offsets, [ids]) = self.signatures.as_mut()?.finish();
                Some(Arc::new(ListArray::new(schema::signature_item(), offsets, ids, None)))
            }
            _ => None,
        }
    }
}

/// Finishes a column, and makes room for the next batch's, which will be about as large.
fn finish_text(column: &mut StringBuilder) -> ArrayRef {
    let bytes = column.values_slice().len().min(4 << 20);
    let next = StringBuilder::with_capacity(column.len(), bytes + bytes / 8);
    Arc::new(std::mem::replace(column, next).finish())
}

/// A list for each row, whose items are `N` texts.
struct Lists<const N: usize> {
    lengths: Vec<usize>,
    items: [StringBuilder; N],
}

impl<const N: usize> Lists<N> {
    fn new() -> Self {
        Lists { lengths: Vec::new(), items: std::array::from_fn(|_| StringBuilder::new()) }
    }

    #[inline]
    fn push<'a>(&mut self, items: impl ExactSizeIterator<Item = [&'a str; N]>) {
        self.lengths.push(items.len());
        for item in items {
            self.items.iter_mut().zip(item).for_each(|(column, text)| column.append_value(text));
        }
    }

    fn finish(&mut self) -> (OffsetBuffer<i32>, [ArrayRef; N]) {
        (OffsetBuffer::from_lengths(self.lengths.drain(..)), self.items.each_mut().map(finish_text))
    }
}

/// What a person would call the log that a paste names `logs/kubelet.log.1`.
fn section_component(section: &str) -> &str {
    let name = section.rsplit(['/', '\\']).next().unwrap_or(section);
    let stem = name.split_once(".log").or_else(|| name.split_once(".txt")).map_or(name, |(stem, _)| stem);
    if stem.is_empty() { section } else { stem }
}
