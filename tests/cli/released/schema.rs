//! `logweir_pipeline::schema`

use arrow::datatypes::{Schema, SchemaRef};
use logweir_pipeline::schema::{logs, stored, with_dictionaries};

fn call_logs() -> SchemaRef {
    logs()
}
fn call_stored() -> SchemaRef {
    stored()
}
fn call_with_dictionaries(schema: &Schema) -> SchemaRef {
    with_dictionaries(schema)
}
