//! Arrow's columns as PostgreSQL's. What has no counterpart there, such as a map, goes as JSON or as text.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, RecordBatch, RecordBatchOptions, StringBuilder};
use datafusion::arrow::compute::{CastOptions, cast_with_options};
use datafusion::arrow::datatypes::{DataType, Field, FieldRef, Schema, SchemaRef};
use datafusion::arrow::error::ArrowError;
use datafusion_postgres::arrow_pg::datatypes::{arrow_schema_to_pg_fields, into_pg_type};
use datafusion_postgres::arrow_pg::encode_recordbatch;
use datafusion_postgres::pgwire::api::Type;
use datafusion_postgres::pgwire::api::portal::Format;
use datafusion_postgres::pgwire::api::results::{FieldInfo, QueryResponse};
use datafusion_postgres::pgwire::error::{PgWireError, PgWireResult};
use datafusion_postgres::pgwire::messages::PgWireBackendMessage;
use datafusion_postgres::pgwire::messages::data::{DataRow, RowDescription};
use futures::{TryStreamExt, stream};

use super::errors::{self, error};
use crate::Rows;
use crate::output::Cells;

/// The columns of a result, as they are sent.
#[derive(Clone)]
pub(super) struct Columns {
    /// Types that the encoder knows.
    schema: SchemaRef,
    fields: Arc<Vec<FieldInfo>>,
    is_json: Vec<bool>,
}

impl Columns {
    pub(super) fn new(schema: &Schema, format: &Format) -> PgWireResult<Columns> {
        if matches!(format, Format::Individual(codes) if codes.len() != schema.fields().len()) {
            return Err(error(errors::PROTOCOL_VIOLATION, "the result has another number of columns than of formats"));
        }
        let is_json = |field: &FieldRef| field.data_type().is_nested() && sendable(field.data_type()).is_none();
        let sent = |field: &FieldRef| {
            Field::clone(field)
                .with_data_type(sendable(field.data_type()).unwrap_or(DataType::Utf8))
                .with_nullable(true)
        };
        let is_json = schema.fields().iter().map(is_json).collect();
        let schema = Schema::new(schema.fields().iter().map(sent).collect::<Vec<_>>());
        let fields = Arc::new(arrow_schema_to_pg_fields(&schema, format, None)?);
        Ok(Columns { schema: Arc::new(schema), fields, is_json })
    }

    pub(super) fn description(&self) -> PgWireBackendMessage {
        let describe = |(field, is_json): (&FieldInfo, &bool)| match is_json {
            true => (&FieldInfo::new(field.name().into(), None, None, Type::JSON, field.format())).into(),
            false => field.into(),
        };
        PgWireBackendMessage::RowDescription(RowDescription::new(
            self.fields.iter().zip(&self.is_json).map(describe).collect(),
        ))
    }

    /// Encodes `rows` as they are asked for.
    pub(super) fn stream(&self, rows: Rows) -> QueryResponse {
        let batches = stream::try_unfold((rows, self.clone()), |(mut rows, columns)| async move {
            let Some(batch) = rows.next().await.map_err(errors::of_query)? else { return Ok(None) };
            Ok::<_, PgWireError>(Some((stream::iter(columns.encode(&batch)?), (rows, columns))))
        });
        QueryResponse::new(self.fields.clone(), batches.try_flatten())
    }

    pub(super) fn encode(
        &self,
        batch: &RecordBatch,
    ) -> PgWireResult<impl Iterator<Item = PgWireResult<DataRow>> + use<>> {
        let converted =
            batch.columns().iter().zip(self.schema.fields()).map(|(column, field)| convert(column, field.data_type()));
        let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
        let batch = (converted.collect::<Result<_, _>>())
            .and_then(|columns| RecordBatch::try_new_with_options(self.schema.clone(), columns, &options));
        Ok(encode_recordbatch(self.fields.clone(), batch.map_err(errors::of_query)?))
    }

    pub(super) fn one_text(&self, text: &str) -> PgWireResult<QueryResponse> {
        let column: ArrayRef = Arc::new(datafusion::arrow::array::StringArray::from(vec![text]));
        let batch = RecordBatch::try_new(self.schema.clone(), vec![column]).map_err(errors::of_query)?;
        Ok(QueryResponse::new(self.fields.clone(), stream::iter(self.encode(&batch)?)))
    }
}

/// The columns of `SHOW name`.
pub(super) fn setting_schema(name: &str) -> SchemaRef {
    Arc::new(Schema::new(vec![Field::new(name, DataType::Utf8, true)]))
}

/// The type in which the encoder can send `data_type`, if there is one.
fn sendable(data_type: &DataType) -> Option<DataType> {
    match data_type {
        // As `numeric`, the result of `row_number()` would reach clients as a decimal.
        DataType::UInt64 => Some(DataType::Int64),
        DataType::Float16 => Some(DataType::Float32),
        DataType::Utf8View | DataType::LargeUtf8 => Some(DataType::Utf8),
        DataType::Dictionary(_, values) => sendable(values),
        DataType::List(item) | DataType::LargeList(item) | DataType::FixedSizeList(item, _)
            if !item.data_type().is_nested() =>
        {
            Some(DataType::new_list(sendable(item.data_type()).unwrap_or(DataType::Utf8), true))
        }
        DataType::Null => None,
        other => (!other.is_nested() && into_pg_type(other).is_ok()).then(|| other.clone()),
    }
}

fn convert(column: &ArrayRef, to: &DataType) -> Result<ArrayRef, ArrowError> {
    if *to != DataType::Utf8 || column.data_type().is_string() {
        return cast_with_options(column, to, &CastOptions { safe: false, ..CastOptions::default() });
    }
    let (mut cells, mut texts) = (Cells::new(column)?, StringBuilder::new());
    (0..column.len()).for_each(|row| texts.append_option(cells.get(row)));
    Ok(Arc::new(texts.finish()))
}
