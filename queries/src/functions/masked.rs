//! `masked(value)` and `masked(value, key)`: a text, a field or all fields, with secrets masked and in the same type.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, MapArray, StringArray, StructArray};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::{DataType, FieldRef};
use datafusion::common::{exec_datafusion_err, exec_err};
use datafusion::error::Result;
use datafusion::logical_expr::{
    ColumnarValue, ReturnFieldArgs, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility,
};
use foldhash::HashMap;
use logweir_patterns::{KnownSecrets, redact};

pub(crate) const MASKED: &str = "masked";

pub(crate) fn masked() -> ScalarUDF {
    Masked(Signature::variadic_any(Volatility::Immutable)).into()
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Masked(Signature);

impl ScalarUDFImpl for Masked {
    fn name(&self) -> &str {
        MASKED
    }

    fn signature(&self) -> &Signature {
        &self.0
    }

    fn return_type(&self, types: &[DataType]) -> Result<DataType> {
        types.first().cloned().ok_or_else(|| exec_datafusion_err!("{MASKED} takes a value"))
    }

    fn return_field_from_args(&self, call: ReturnFieldArgs) -> Result<FieldRef> {
        let value = call.arg_fields.first().ok_or_else(|| exec_datafusion_err!("{MASKED} takes a value"))?;
        Ok(Arc::new(value.as_ref().clone().with_name(MASKED)))
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let columns = call.args.iter().map(|it| it.to_array(call.number_rows)).collect::<Result<Vec<_>>>()?;
        Ok(ColumnarValue::Array(match &columns[..] {
            [values] => match values.as_map_opt() {
                Some(maps) => Arc::new(fields(maps)?),
                None => texts(values, None)?,
            },
            [values, keys] => texts(values, Some(keys))?,
            _ => return exec_err!("{MASKED} takes a value, and may take its key"),
        }))
    }
}

fn fields(maps: &MapArray) -> Result<MapArray> {
    let columns = vec![maps.keys().clone(), texts(maps.values(), Some(maps.keys()))?];
    let entries = StructArray::try_new(maps.entries().fields().clone(), columns, None)?;
    let (field, offsets, _, nulls, is_sorted) = maps.clone().into_parts();
    Ok(MapArray::try_new(field, offsets, entries, nulls, is_sorted)?)
}

fn texts(values: &ArrayRef, keys: Option<&ArrayRef>) -> Result<ArrayRef> {
    let plain = |texts: &ArrayRef| cast(texts, &DataType::Utf8View);
    let (texts, keys) = (plain(values)?, keys.map(plain).transpose()?);
    // Logs repeat themselves, and masking is slow.
    let mut known: HashMap<(Option<&str>, &str), String> = HashMap::default();
    let masked = texts.as_string_view().iter().enumerate().map(|(row, text)| {
        let key = keys.as_ref().map(|keys| keys.as_string_view().value(row));
        let masked = known.entry((key, text?)).or_insert_with_key(|(key, text)| match key {
            Some(key) => KnownSecrets::default().redact_field(key, text),
            None => redact(text).into_owned(),
        });
        Some(masked.clone())
    });
    Ok(cast(&masked.collect::<StringArray>(), values.data_type())?)
}
