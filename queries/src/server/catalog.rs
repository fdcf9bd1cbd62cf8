//! What clients need in order to browse the tables.

use std::ops::ControlFlow;
use std::sync::Arc;

use datafusion::arrow::array::StringArray;
use datafusion::arrow::datatypes::DataType;
use datafusion::common::ScalarValue;
use datafusion::logical_expr::{ColumnarValue, ScalarUDF, Signature, SimpleScalarUDF, TypeSignature, Volatility};
use datafusion::sql::sqlparser::ast::{Expr, Statement, Value, visit_expressions_mut};
use datafusion_postgres::datafusion_pg_catalog::pg_catalog::context::EmptyContextProvider;
use datafusion_postgres::datafusion_pg_catalog::setup_pg_catalog;

use super::settings::{self, SERVER_VERSION};
use crate::Session;
use crate::engine::{CATALOG, SCHEMA};
use crate::functions::text_function;

/// What clients ask about comments, sizes and the types of extensions, to which the answer is null.
const UNKNOWABLE: [&str; 6] =
    ["col_description", "obj_description", "shobj_description", "pg_size_pretty", "pg_table_size", "to_regtype"];

/// `session` with the helper tables, `pg_catalog`, and the functions that clients call as they connect.
pub(super) fn with_pg_catalog(session: &Session) -> anyhow::Result<Session> {
    let session = session.with_helper_tables()?;
    let context = session.context();
    setup_pg_catalog(context, CATALOG, EmptyContextProvider)?;
    let version = format!("PostgreSQL {SERVER_VERSION} (logweir {})", env!("CARGO_PKG_VERSION"));
    context.register_udf(constant("version", Some(version)));
    for name in UNKNOWABLE {
        context.register_udf(constant(name, None));
    }
    context.register_udf(text_function("current_setting", DataType::Utf8, |[names]| {
        Ok(Arc::new(names.iter().map(|name| settings::fixed(name?)).collect::<StringArray>()))
    }));
    Ok(session)
}

/// A function of any arguments that always gives `text`.
fn constant(name: &str, text: Option<String>) -> ScalarUDF {
    let signature = Signature::one_of(vec![TypeSignature::Nullary, TypeSignature::VariadicAny], Volatility::Immutable);
    let value = move |_: &[ColumnarValue]| Ok(ColumnarValue::Scalar(ScalarValue::Utf8(text.clone())));
    SimpleScalarUDF::new_with_signature(name, signature, DataType::Utf8, Arc::new(value)).into()
}

/// The catalog's parser answers Grafana's question for the search path with `''`, which would hide every table.
pub(super) fn on_search_path(mut statement: Statement) -> Statement {
    let _ = visit_expressions_mut(&mut statement, |expr| {
        if let Expr::InList { expr: tested, list, .. } = expr
            && tested.to_string() == "quote_ident(table_schema)"
            && matches!(&list[..], [only] if only.to_string() == "''")
        {
            *list = vec![Expr::value(Value::SingleQuotedString(SCHEMA.into()))];
        }
        ControlFlow::<()>::Continue(())
    });
    statement
}
