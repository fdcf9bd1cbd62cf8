//! The names that a query can use, for completion, `.schema` and suggestions.

use anyhow::Result;
use datafusion::arrow::datatypes::DataType;

use crate::Session;
use crate::configuration::{CATALOG, SCHEMA};
use crate::functions::{RAW_NEAR, REBUILD_RAW};

impl Session {
    /// `logs` first.
    pub fn table_names(&self) -> Vec<String> {
        let schema = self.context().catalog(CATALOG).and_then(|catalog| catalog.schema(SCHEMA));
        schema.map(|schema| schema.table_names()).unwrap_or_default()
    }

    /// The name and the type of each column of `table`.
    pub async fn columns(&self, table: &str) -> Result<Vec<(String, String)>> {
        let schema = self.context().table_provider(datafusion::common::TableReference::bare(table)).await?.schema();
        Ok(schema.fields().iter().map(|field| (field.name().clone(), type_name(field.data_type()))).collect())
    }

    /// In order.
    pub fn function_names(&self) -> Vec<String> {
        let state = self.context().state();
        let names = state.scalar_functions().keys().chain(state.aggregate_functions().keys());
        let mut names: Vec<_> = names.chain(state.window_functions().keys()).cloned().collect();
        names.retain(|name| name != REBUILD_RAW && name != RAW_NEAR);
        names.sort();
        names.dedup();
        names
    }

    /// How to call a function, if it says.
    pub(crate) fn usage(&self, function: &str) -> Option<String> {
        let state = self.context().state();
        let scalar = state.scalar_functions().get(function).and_then(|function| function.documentation());
        let documentation = scalar.or_else(|| state.aggregate_functions().get(function)?.documentation())?;
        documentation.syntax_example.lines().next().map(String::from)
    }
}

fn type_name(data_type: &DataType) -> String {
    match data_type {
        DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View => "text".into(),
        DataType::Timestamp(..) => "timestamp".into(),
        DataType::List(item) => format!("list of {}", type_name(item.data_type())),
        DataType::Map(entry, _) => match entry.data_type() {
            DataType::Struct(pair) => {
                format!(
                    "map of {}",
                    pair.iter().map(|part| type_name(part.data_type())).collect::<Vec<_>>().join(" to ")
                )
            }
            _ => "map".into(),
        },
        number if number.is_integer() => "integer".into(),
        number if number.is_floating() => "float".into(),
        other => other.to_string().to_lowercase(),
    }
}
