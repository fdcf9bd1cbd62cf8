//! Values as text and as JSON, the same in every format.

use std::fmt::Write;
use std::sync::{Arc, LazyLock};

use datafusion::arrow::array::{Array, ArrayRef, AsArray, RecordBatch, StringArray, StringBuilder};
use datafusion::arrow::buffer::NullBuffer;
use datafusion::arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::arrow::error::ArrowError;
use datafusion::arrow::json::writer::{Encoder, EncoderFactory, EncoderOptions, NullableEncoder, make_encoder};
use datafusion::arrow::util::display::{ArrayFormatter, FormatOptions};
use datafusion_functions_json::{JsonUnionEncoder, JsonUnionValue};

/// A time without a zone is in UTC here, like every other.
const ZONELESS_TIME: &str = "%Y-%m-%dT%H:%M:%S%.fZ";

/// One column, read as text. Maps, lists and structs are JSON.
pub(crate) struct Cells<'a> {
    values: Values<'a>,
    nulls: Option<NullBuffer>,
    text: String,
}

enum Values<'a> {
    Plain(ArrayFormatter<'a>),
    Json(StringArray),
}

impl<'a> Cells<'a> {
    pub(crate) fn of_batch(batch: &'a RecordBatch) -> Result<Vec<Cells<'a>>, ArrowError> {
        batch.columns().iter().map(Cells::new).collect()
    }

    pub(crate) fn new(column: &'a ArrayRef) -> Result<Cells<'a>, ArrowError> {
        let values = if column.data_type().is_nested() {
            Values::Json(json_texts(column)?)
        } else {
            let options = FormatOptions::new().with_timestamp_format(Some(ZONELESS_TIME));
            Values::Plain(ArrayFormatter::try_new(column, &options)?)
        };
        Ok(Cells { values, nulls: column.logical_nulls(), text: String::new() })
    }

    pub(crate) fn get(&mut self, row: usize) -> Option<&str> {
        if self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
            return None;
        }
        match &self.values {
            Values::Json(texts) => Some(texts.value(row)),
            Values::Plain(formatter) => {
                self.text.clear();
                // A value that cannot be formatted writes the reason in its place.
                let _ = write!(self.text, "{}", formatter.value(row));
                Some(&self.text)
            }
        }
    }
}

pub(super) fn json_encoder(column: &ArrayRef) -> Result<NullableEncoder<'_>, ArrowError> {
    // An encoder asks for the field only to pass it to the factory, which has no use for it.
    static FIELD: LazyLock<FieldRef> = LazyLock::new(|| Arc::new(Field::new("", DataType::Null, true)));
    static OPTIONS: LazyLock<EncoderOptions> = LazyLock::new(|| {
        EncoderOptions::default()
            .with_explicit_nulls(true)
            .with_timestamp_format(ZONELESS_TIME.into())
            .with_encoder_factory(Arc::new(JsonValues))
    });
    make_encoder(&FIELD, column, &OPTIONS)
}

/// Each value of `column` as JSON text.
pub(crate) fn json_texts(column: &ArrayRef) -> Result<StringArray, ArrowError> {
    let mut encoder = json_encoder(column)?;
    let mut texts = StringBuilder::new();
    let mut text = Vec::new();
    for row in 0..column.len() {
        if encoder.is_null(row) {
            texts.append_null();
        } else {
            text.clear();
            encoder.encode(row, &mut text);
            texts.append_value(String::from_utf8_lossy(&text));
        }
    }
    Ok(texts.finish())
}

/// Encodes what `->` and `json_get` return: a union of the JSON types.
#[derive(Debug)]
struct JsonValues;

impl EncoderFactory for JsonValues {
    fn make_default_encoder<'a>(
        &self,
        _: &'a FieldRef,
        array: &'a dyn Array,
        _: &'a EncoderOptions,
    ) -> Result<Option<NullableEncoder<'a>>, ArrowError> {
        let values = array.as_union_opt().and_then(|union| JsonUnionEncoder::from_union(union.clone()));
        Ok(values.map(|values| NullableEncoder::new(Box::new(JsonValue(values)), array.logical_nulls())))
    }
}

struct JsonValue(JsonUnionEncoder);

impl Encoder for JsonValue {
    fn encode(&mut self, row: usize, out: &mut Vec<u8>) {
        let value = match self.0.get_value(row) {
            JsonUnionValue::JsonNull => serde_json::Value::Null,
            JsonUnionValue::Bool(value) => value.into(),
            JsonUnionValue::Int(value) => value.into(),
            JsonUnionValue::Float(value) => value.into(),
            JsonUnionValue::Str(value) => value.into(),
            JsonUnionValue::Array(json) | JsonUnionValue::Object(json) => {
                // Line ends in valid JSON are only layout, and would break one row into several lines.
                return out.extend(json.bytes().filter(|byte| !b"\r\n".contains(byte)));
            }
        };
        out.extend_from_slice(value.to_string().as_bytes());
    }
}

/// The rows of `batch`, as text.
pub(crate) fn texts(batch: &RecordBatch) -> Result<Vec<Vec<Option<String>>>, ArrowError> {
    let mut columns = Cells::of_batch(batch)?;
    let row = |row| columns.iter_mut().map(|cells| cells.get(row).map(String::from)).collect();
    Ok((0..batch.num_rows()).map(row).collect())
}
