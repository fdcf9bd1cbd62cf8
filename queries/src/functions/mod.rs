//! The SQL functions that logweir adds to DataFusion's.

mod duration_seconds;
mod has_word;
mod in_cidr;
mod masked;
mod rebuild_raw;
mod text;
mod to_char;

use std::sync::Arc;

use datafusion::arrow::array::{Int64Array, StringArray};
use datafusion::arrow::datatypes::DataType;
use datafusion::error::Result;
use datafusion::execution::FunctionRegistry;
use logweir_parsers::Level;

pub(crate) use self::masked::{MASKED, masked};
pub(crate) use self::rebuild_raw::{RAW_NEAR, REBUILD_RAW, raw_near, rebuild_raw};
pub(crate) use self::text::text_function;

/// Adds every function. A plan names its functions, so each process that runs a part of one must call this.
pub(crate) fn register(registry: &mut dyn FunctionRegistry) -> Result<()> {
    datafusion_functions_json::register_all(registry)?;
    let functions = [
        rebuild_raw(),
        raw_near(),
        has_word::has_word(),
        masked(),
        duration_seconds::duration_seconds(),
        in_cidr::in_cidr(),
        to_char::to_char(),
        text_function("level_number", DataType::Int64, |[levels]| {
            Ok(Arc::new(levels.iter().map(|name| Some(Level::from_name(name?)? as i64)).collect::<Int64Array>()))
        }),
        text_function("innermost_error", DataType::Utf8, |[chains]| {
            Ok(Arc::new(
                chains.iter().map(|chain| chain.map(logweir_patterns::innermost_error)).collect::<StringArray>(),
            ))
        }),
        text_function("redact", DataType::Utf8, |[texts]| {
            Ok(Arc::new(texts.iter().map(|text| text.map(logweir_patterns::redact)).collect::<StringArray>()))
        }),
    ];
    functions.into_iter().try_for_each(|function| registry.register_udf(Arc::new(function)).map(drop))
}
