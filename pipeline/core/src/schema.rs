//! The columns of `logs`, and of the Parquet files behind it.

use std::sync::{Arc, LazyLock};

use arrow::array::RecordBatch;
use arrow::compute::cast;
use arrow::datatypes::{DataType, Field, FieldRef, Fields, Schema, SchemaRef, TimeUnit};
use arrow::error::ArrowError;

/// The last column of both schemas.
pub const CLUSTER: &str = "cluster";

/// The table that users query; docs/record.md describes each column.
pub fn logs() -> SchemaRef {
    static SCHEMA: LazyLock<SchemaRef> = LazyLock::new(|| shared_and([text("raw")]));
    SCHEMA.clone()
}

/// What the Parquet files hold: `logs`, with `frame` and `frame_clock` in place of `raw`.
///
/// A file of records that name no cluster lacks the last column, `cluster`.
pub fn stored() -> SchemaRef {
    static SCHEMA: LazyLock<SchemaRef> = LazyLock::new(|| {
        shared_and([Field::new("frame", DataType::Binary, false), Field::new("frame_clock", DataType::Int64, true)])
    });
    SCHEMA.clone()
}

/// [`stored`], as a file has it whose records name their cluster, or do not.
pub fn of_file(is_named: bool) -> SchemaRef {
    static UNNAMED: LazyLock<SchemaRef> = LazyLock::new(|| {
        let all = stored();
        let others: Fields = all.fields().iter().filter(|field| field.name() != CLUSTER).cloned().collect();
        Arc::new(Schema::new(others))
    });
    if is_named { stored() } else { UNNAMED.clone() }
}

/// `schema` with its columns of few distinct values as dictionaries, which are much cheaper to build and to encode.
pub fn with_dictionaries(schema: &Schema) -> SchemaRef {
    let convert = |field: &FieldRef| match (field.name().as_str(), field.data_type()) {
        ("message" | "raw", _) => field.clone(),
        ("fields", _) => field.as_ref().clone().with_data_type(map_of(as_dictionary(&text("key")))).into(),
        (_, DataType::Utf8 | DataType::Binary) => as_dictionary(field).into(),
        _ => field.clone(),
    };
    Arc::new(Schema::new(schema.fields().iter().map(convert).collect::<Fields>()))
}

/// Rows of [`stored`] in its plain types.
pub fn without_dictionaries(batch: &RecordBatch) -> Result<RecordBatch, ArrowError> {
    let schema = of_file(batch.column_by_name(CLUSTER).is_some());
    let column = |field: &FieldRef| cast(batch.column(batch.schema_ref().index_of(field.name())?), field.data_type());
    RecordBatch::try_new(schema.clone(), schema.fields().iter().map(column).collect::<Result<_, _>>()?)
}

fn as_dictionary(field: &Field) -> Field {
    field.clone().with_data_type(DataType::Dictionary(DataType::Int32.into(), field.data_type().clone().into()))
}

fn shared_and(own: impl IntoIterator<Item = Field>) -> SchemaRef {
    let shared = [
        Field::new("ts", DataType::Timestamp(TimeUnit::Nanosecond, Some("UTC".into())), false),
        Field::new("ts_inferred", DataType::Boolean, false),
        optional_text("level"),
        text("format"),
        optional_text("host"),
        optional_text("app"),
        Field::new("pid", DataType::Int64, true),
        optional_text("namespace"),
        optional_text("pod"),
        optional_text("container"),
        optional_text("stream"),
        text("component"),
        optional_text("logger"),
        optional_text("caller"),
        text("message"),
        Field::new("fields", map_of(text("key")), false),
        Field::new("repeats", DataType::Int64, false),
        text("template"),
        text("template_id"),
        Field::new("signatures", DataType::List(signature_item()), false),
        text("source"),
        Field::new("line", DataType::Int64, true),
        text("source_id"),
        Field::new("seq", DataType::Int64, false),
    ];
    Arc::new(Schema::new(shared.into_iter().chain(own).chain([optional_text(CLUSTER)]).collect::<Fields>()))
}

fn map_of(key: Field) -> DataType {
    DataType::Map(Field::new_struct("key_value", vec![key, optional_text("value")], false).into(), false)
}

pub(crate) fn signature_item() -> FieldRef {
    Arc::new(optional_text("element"))
}

fn text(name: &str) -> Field {
    Field::new(name, DataType::Utf8, false)
}

fn optional_text(name: &str) -> Field {
    Field::new(name, DataType::Utf8, true)
}
