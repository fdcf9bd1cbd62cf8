//! The tables as a browser or an assistant sees them.
//!
//! Masking only a query's result would miss `fields['password']` and `substr(raw, 40)`, so the columns are masked.

use std::sync::Arc;

use datafusion::catalog::TableProvider;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::datasource::provider_as_source;
use datafusion::error::Result;
use datafusion::logical_expr::{Expr, LogicalPlan, LogicalPlanBuilder};
use datafusion::optimizer::{ApplyOrder, OptimizerConfig, OptimizerRule};
use datafusion::prelude::ident;

use crate::functions::{MASKED, masked};
use crate::view::View;

/// The columns, of any table, that hold what a program or a person wrote.
const WRITTEN: [&str; 4] = ["message", "fields", "raw", "template"];

pub(super) fn table(name: &str, table: Arc<dyn TableProvider>) -> Result<Arc<dyn TableProvider>> {
    let schema = table.schema();
    let columns = schema.fields().iter().map(|field| match field.name().as_str() {
        name if WRITTEN.contains(&name) => masked().call(vec![ident(name)]).alias(name),
        name => ident(name),
    });
    let plan = LogicalPlanBuilder::scan(name, provider_as_source(table), None)?.project(columns)?;
    Ok(Arc::new(View::new(plan.build()?)))
}

/// Masks no more than comes out: a condition tests the text as it is stored, with the help of the indexes.
#[derive(Debug)]
pub(super) struct MaskLess;

impl OptimizerRule for MaskLess {
    fn name(&self) -> &str {
        "mask_less"
    }

    fn apply_order(&self) -> Option<ApplyOrder> {
        Some(ApplyOrder::TopDown)
    }

    fn rewrite(&self, plan: LogicalPlan, _: &dyn OptimizerConfig) -> Result<Transformed<LogicalPlan>> {
        if !matches!(plan, LogicalPlan::Filter(_)) {
            return Ok(Transformed::no(plan));
        }
        let stored = |expr: Expr| Ok(unmasked(&expr).cloned().map_or(Transformed::no(expr), Transformed::yes));
        plan.map_expressions(|condition| condition.transform_up(stored))
    }
}

fn unmasked(expr: &Expr) -> Option<&Expr> {
    match expr {
        Expr::ScalarFunction(call) if call.name() == MASKED => call.args.first(),
        _ => None,
    }
}
