//! What the functions over text have in common.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray, StringViewArray};
use datafusion::arrow::datatypes::DataType;
use datafusion::common::{ScalarValue, exec_datafusion_err};
use datafusion::error::Result;
use datafusion::logical_expr::{ColumnarValue, ScalarUDF, Volatility, create_udf};

/// A function of `N` texts, computed a column at a time.
pub(crate) fn text_function<const N: usize>(
    name: &'static str,
    returns: DataType,
    compute: fn([&StringViewArray; N]) -> Result<ArrayRef>,
) -> ScalarUDF {
    let invoke = move |arguments: &[ColumnarValue]| {
        let arrays = ColumnarValue::values_to_arrays(arguments)?;
        let texts: Vec<_> = arrays.iter().filter_map(|array| array.as_string_view_opt()).collect();
        let texts = texts.try_into().map_err(|_| exec_datafusion_err!("{name} takes {N} texts"))?;
        let result = compute(texts)?;
        if arguments.iter().any(|argument| matches!(argument, ColumnarValue::Array(_))) {
            return Ok(ColumnarValue::Array(result));
        }
        ScalarValue::try_from_array(&result, 0).map(ColumnarValue::Scalar)
    };
    create_udf(name, vec![DataType::Utf8View; N], returns, Volatility::Immutable, Arc::new(invoke))
}
