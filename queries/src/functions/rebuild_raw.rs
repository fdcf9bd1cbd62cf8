//! `rebuild_raw(...)`: the `raw` column, from the stored columns that `RAW_INPUTS` names.

use std::sync::Arc;

use datafusion::arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::error::Result;
use datafusion::logical_expr::{
    ColumnarValue, ReturnFieldArgs, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility,
};
use logweir_pipeline::RAW_INPUTS;

pub(crate) fn rebuild_raw() -> ScalarUDF {
    RebuildRaw(Signature::any(RAW_INPUTS.len(), Volatility::Immutable)).into()
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct RebuildRaw(Signature);

impl ScalarUDFImpl for RebuildRaw {
    fn name(&self) -> &str {
        "rebuild_raw"
    }

    fn signature(&self) -> &Signature {
        &self.0
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(DataType::Utf8)
    }

    fn return_field_from_args(&self, _: ReturnFieldArgs) -> Result<FieldRef> {
        Ok(Arc::new(Field::new(self.name(), DataType::Utf8, false)))
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let columns = call.args.into_iter().map(|column| column.into_array(call.number_rows));
        Ok(ColumnarValue::Array(Arc::new(logweir_pipeline::rebuild_raw(&columns.collect::<Result<Vec<_>>>()?)?)))
    }
}
