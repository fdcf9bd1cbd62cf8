//! The `$1` of prepared statements.

use std::ops::ControlFlow;
use std::sync::Arc;

use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::common::{ParamValues, ScalarValue};
use datafusion::logical_expr::{Expr as PlannedExpr, LogicalPlan};
use datafusion::sql::sqlparser::ast::{DataType, Expr, Statement, Value, visit_expressions};
use datafusion_postgres::arrow_pg::datatypes::df::deserialize_parameters_with_server_types;
use datafusion_postgres::arrow_pg::datatypes::field_into_pg_type;
use datafusion_postgres::pgwire::api::Type;
use datafusion_postgres::pgwire::api::portal::Portal;
use datafusion_postgres::pgwire::api::stmt::StoredStatement;
use datafusion_postgres::pgwire::error::PgWireResult;
use datafusion_postgres::pgwire::messages::extendedquery::Bind;

use super::errors::{self, error};

/// The place, from 0, of a placeholder such as `$1`.
pub(super) fn index(name: &str) -> Option<usize> {
    usize::from(name.strip_prefix('$')?.parse::<u16>().ok()?).checked_sub(1)
}

/// The type of each value that `statement` takes: as `stated`, or a list of text where only a list can stand.
pub(super) fn types(statement: &Statement, stated: Vec<Option<Type>>) -> Vec<Option<Type>> {
    let mut types = stated;
    let _ = visit_expressions(statement, |expr| {
        let (operand, implied) = match expr {
            Expr::AnyOp { right, .. } | Expr::AllOp { right, .. } => (&**right, Some(Type::TEXT_ARRAY)),
            Expr::Cast { expr, data_type: DataType::Array(_), .. } => (&**expr, Some(Type::TEXT_ARRAY)),
            other => (other, None),
        };
        if let Expr::Value(value) = operand
            && let Value::Placeholder(name) = &value.value
            && let Some(index) = index(name)
        {
            types.resize(types.len().max(index + 1), None);
            types[index] = types[index].take().or(implied);
        }
        ControlFlow::<()>::Continue(())
    });
    types
}

/// Gives the types that the client left open those that the placeholders' places in `plan` call for.
pub(super) fn infer(plan: &LogicalPlan, types: &mut [Option<Type>]) {
    let mut settle = |name: &str, found: Option<Type>| {
        if let Some(open @ None) = index(name).and_then(|index| types.get_mut(index)) {
            *open = found.filter(|found| *found != Type::UNKNOWN);
        }
    };
    for (name, field) in plan.get_parameter_fields().unwrap_or_default() {
        settle(&name, field.and_then(|field| field_into_pg_type(&field).ok()));
    }
    // DataFusion learns nothing from `LIMIT $1` or from `$1::bigint`.
    let _ = plan.apply_with_subqueries(|node| {
        node.apply_expressions(|root| {
            root.apply(|expr| {
                if let (LogicalPlan::Limit(_), PlannedExpr::Placeholder(placeholder)) = (node, expr) {
                    settle(&placeholder.id, Some(Type::INT8));
                } else if let PlannedExpr::Cast(cast) = expr
                    && let PlannedExpr::Placeholder(placeholder) = &*cast.expr
                {
                    settle(&placeholder.id, field_into_pg_type(&cast.field).ok());
                }
                Ok(TreeNodeRecursion::Continue)
            })
        })
    });
}

/// A value of type `of`, with which a statement can be planned for the sake of its columns.
pub(super) fn stand_in(of: Option<&Type>) -> ScalarValue {
    match of {
        Some(&Type::BOOL) => false.into(),
        Some(&Type::INT2 | &Type::INT4 | &Type::INT8 | &Type::OID) => 1_i64.into(),
        Some(&Type::FLOAT4 | &Type::FLOAT8 | &Type::NUMERIC) => 1.5_f64.into(),
        Some(&Type::TIMESTAMP | &Type::TIMESTAMPTZ) => ScalarValue::TimestampNanosecond(Some(0), Some("UTC".into())),
        _ => "1".into(),
    }
}

/// The values in `bind`. One of no stated type is text, which is then read as a literal in its place would be.
pub(super) fn values(bind: &Bind, types: &[Option<Type>]) -> PgWireResult<Vec<ScalarValue>> {
    let (given, formats) = (bind.parameters.len(), bind.parameter_format_codes.len());
    if given != types.len() || formats > 1 && formats != given {
        let message = format!("the statement takes {} values, but {given} came, with {formats} formats", types.len());
        return Err(error(errors::PROTOCOL_VIOLATION, message));
    }
    let types = types.iter().map(|known| known.clone().or(Some(Type::TEXT))).collect();
    let portal = Portal::try_new(bind, Arc::new(StoredStatement::new(String::new(), (), types)))?;
    Ok(match deserialize_parameters_with_server_types(&portal, &[], &[])? {
        ParamValues::List(values) => values.into_iter().map(|value| value.value).collect(),
        ParamValues::Map(_) => Vec::new(),
    })
}
