//! Parquet, and Arrow's file format, in types that older readers know too.

use std::io::Write;
use std::ops::ControlFlow;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::{DataType, Field, FieldRef, Schema, SchemaRef};
use datafusion::arrow::error::ArrowError;
use datafusion::arrow::ipc::writer::FileWriter;
use datafusion::parquet::arrow::ArrowWriter;
use datafusion::parquet::basic::{Compression, ZstdLevel};
use datafusion::parquet::file::properties::WriterProperties;

use super::{Writer, json_texts};

type Out<'a> = &'a mut (dyn Write + Send);

/// A row group is held in memory until it is complete.
const ROW_GROUP_BYTES: usize = 64 << 20;

pub(super) struct Parquet<'a>(ArrowWriter<Out<'a>>, SchemaRef);

impl<'a> Parquet<'a> {
    pub(super) fn new(names: Vec<String>, schema: &Schema, out: Out<'a>) -> anyhow::Result<Parquet<'a>> {
        let schema = plain_schema(names, schema);
        let properties = WriterProperties::builder().set_compression(Compression::ZSTD(ZstdLevel::default())).build();
        Ok(Parquet(ArrowWriter::try_new(out, schema.clone(), Some(properties))?, schema))
    }
}

impl Writer for Parquet<'_> {
    fn write(&mut self, batch: &RecordBatch) -> anyhow::Result<ControlFlow<()>> {
        self.0.write(&plain_batch(batch, &self.1)?)?;
        if self.0.memory_size() > ROW_GROUP_BYTES {
            self.0.flush()?;
        }
        Ok(ControlFlow::Continue(()))
    }

    fn finish(self: Box<Self>) -> anyhow::Result<()> {
        self.0.close()?;
        Ok(())
    }
}

pub(super) struct Arrow<'a>(FileWriter<Out<'a>>, SchemaRef);

impl<'a> Arrow<'a> {
    pub(super) fn new(names: Vec<String>, schema: &Schema, out: Out<'a>) -> anyhow::Result<Arrow<'a>> {
        let schema = plain_schema(names, schema);
        Ok(Arrow(FileWriter::try_new(out, &schema)?, schema))
    }
}

impl Writer for Arrow<'_> {
    fn write(&mut self, batch: &RecordBatch) -> anyhow::Result<ControlFlow<()>> {
        self.0.write(&plain_batch(batch, &self.1)?)?;
        Ok(ControlFlow::Continue(()))
    }

    fn finish(mut self: Box<Self>) -> anyhow::Result<()> {
        Ok(self.0.finish()?)
    }
}

fn plain_schema(names: Vec<String>, schema: &Schema) -> SchemaRef {
    let field = |(name, field): (String, &FieldRef)| Field::new(name, plain_type(field.data_type()), true);
    Arc::new(Schema::new(names.into_iter().zip(schema.fields()).map(field).collect::<Vec<_>>()))
}

fn plain_type(data_type: &DataType) -> DataType {
    match data_type {
        DataType::Utf8View | DataType::Union(..) => DataType::Utf8,
        DataType::BinaryView => DataType::Binary,
        DataType::Dictionary(_, values) => plain_type(values),
        DataType::List(item) => {
            DataType::List(Arc::new(Field::clone(item).with_data_type(plain_type(item.data_type()))))
        }
        other => other.clone(),
    }
}

fn plain_batch(batch: &RecordBatch, schema: &SchemaRef) -> Result<RecordBatch, ArrowError> {
    let plain = |(column, field): (&ArrayRef, &FieldRef)| match column.data_type() {
        DataType::Union(..) => Ok(Arc::new(json_texts(column)?) as ArrayRef),
        _ => cast(column, field.data_type()),
    };
    let columns = batch.columns().iter().zip(schema.fields()).map(plain).collect::<Result<_, _>>()?;
    let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
    RecordBatch::try_new_with_options(schema.clone(), columns, &options)
}
