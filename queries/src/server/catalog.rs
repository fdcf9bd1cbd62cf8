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
use crate::configuration::{CATALOG, SCHEMA};
use crate::functions::text_function;

/// What clients ask about comments, sizes, definitions and the types of extensions, to which the answer is null.
const UNKNOWABLE: [&str; 9] = [
    "col_description",
    "obj_description",
    "shobj_description",
    "pg_get_function_result",
    "pg_get_viewdef",
    "pg_my_temp_schema",
    "pg_size_pretty",
    "pg_table_size",
    "to_regtype",
];
/// What drivers call to tidy a connection, and which has nothing to do here.
const IDLE: [&str; 2] = ["pg_advisory_unlock_all", "set_config"];
const ALWAYS_TRUE: [&str; 3] = ["pg_collation_is_visible", "pg_function_is_visible", "pg_type_is_visible"];

/// `session` with the helper tables, `pg_catalog`, and the functions that clients call as they connect.
pub(super) fn with_pg_catalog(session: &Session) -> anyhow::Result<Session> {
    let session = session.with_helper_tables()?;
    let context = session.context();
    setup_pg_catalog(context, CATALOG, EmptyContextProvider)?;
    let version = format!("PostgreSQL {SERVER_VERSION} (logweir {})", env!("CARGO_PKG_VERSION"));
    context.register_udf(constant("version", ScalarValue::Utf8(Some(version))));
    for name in UNKNOWABLE.into_iter().chain(IDLE) {
        context.register_udf(constant(name, ScalarValue::Utf8(None)));
    }
    for name in ALWAYS_TRUE {
        context.register_udf(constant(name, true.into()));
    }
    context.register_udf(constant("pg_is_in_recovery", false.into()));
    context.register_udf(text_function("like_escape", DataType::Utf8, |[patterns, escapes]| {
        let pairs = patterns.iter().zip(escapes.iter());
        Ok(Arc::new(pairs.map(|(pattern, escape)| Some(like_escape(pattern?, escape?))).collect::<StringArray>()))
    }));
    context.register_udf(text_function("current_setting", DataType::Utf8, |[names]| {
        Ok(Arc::new(names.iter().map(|name| settings::fixed(name?)).collect::<StringArray>()))
    }));
    Ok(session)
}

/// A function of any arguments that always gives `value`.
fn constant(name: &str, value: ScalarValue) -> ScalarUDF {
    let signature = Signature::one_of(vec![TypeSignature::Nullary, TypeSignature::VariadicAny], Volatility::Immutable);
    let data_type = value.data_type();
    let give = move |_: &[ColumnarValue]| Ok(ColumnarValue::Scalar(value.clone()));
    SimpleScalarUDF::new_with_signature(name, signature, data_type, Arc::new(give)).into()
}

/// The pattern of `LIKE pattern ESCAPE escape`, with the backslash as its escape.
fn like_escape(pattern: &str, escape: &str) -> String {
    let (mut rewritten, mut characters) = (String::new(), pattern.chars());
    while let Some(first) = characters.next() {
        let escaped = if escape.starts_with(first) { characters.next() } else { None };
        let character = escaped.unwrap_or(first);
        if character == '\\' || escaped.is_some() && matches!(character, '%' | '_') {
            rewritten.push('\\');
        }
        rewritten.push(character);
    }
    rewritten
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
