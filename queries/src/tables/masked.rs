//! The tables as a browser or an assistant sees them.
//!
//! Masking only a query's result would miss `fields['password']` and `substr(raw, 40)`, so the columns are masked.

use std::sync::Arc;

use datafusion::catalog::TableProvider;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::datasource::provider_as_source;
use datafusion::error::Result;
use datafusion::functions::core::get_field;
use datafusion::logical_expr::expr_rewriter::NamePreserver;
use datafusion::logical_expr::{Aggregate, Expr, LogicalPlan, LogicalPlanBuilder, Projection};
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

/// Masks no more than comes out: a condition tests the text as it is stored, with the help of the indexes, and of the
/// fields only those that are asked for are masked.
#[derive(Debug)]
pub(super) struct MaskLess;

impl OptimizerRule for MaskLess {
    fn name(&self) -> &str {
        "mask_less"
    }

    fn apply_order(&self) -> Option<ApplyOrder> {
        Some(ApplyOrder::TopDown)
    }

    fn rewrite(&self, plan: LogicalPlan, config: &dyn OptimizerConfig) -> Result<Transformed<LogicalPlan>> {
        let stored = |expr: Expr| Ok(unmasked(&expr).cloned().map_or(Transformed::no(expr), Transformed::yes));
        match &plan {
            LogicalPlan::Filter(_) => plan.map_expressions(|condition| condition.transform_up(stored)),
            // The keys of a ROLLUP could not keep their names.
            LogicalPlan::Aggregate(groups) if matches!(groups.group_expr[..], [Expr::GroupingSet(_)]) => {
                Ok(Transformed::no(plan))
            }
            LogicalPlan::Projection(Projection { input, .. }) | LogicalPlan::Aggregate(Aggregate { input, .. }) => {
                let input = input.as_ref().clone();
                mask_single_fields(plan, input, config)
            }
            _ => Ok(Transformed::no(plan)),
        }
    }
}

fn unmasked(expr: &Expr) -> Option<&Expr> {
    match expr {
        Expr::ScalarFunction(call) if call.name() == MASKED => call.args.first(),
        Expr::Alias(named) => unmasked(&named.expr),
        _ => None,
    }
}

/// Has `plan` take each `fields['key']` from a further column of its `input`, which it does not pass on.
fn mask_single_fields(
    plan: LogicalPlan,
    mut input: LogicalPlan,
    config: &dyn OptimizerConfig,
) -> Result<Transformed<LogicalPlan>> {
    let names = NamePreserver::new(&plan);
    let mut by_column = |expr: Expr| {
        let Expr::ScalarFunction(call) = &expr else { return Ok(Transformed::no(expr)) };
        if let [Expr::Column(map), key @ Expr::Literal(..)] = &call.args[..]
            && call.func == get_field()
            && let Some(at) = input.schema().maybe_index_of_column(map)
            && let Some(wider) = with_field(&input, at, key, &config.alias_generator().next("field"))?
        {
            input = wider;
            return Ok(Transformed::yes(last_column(&input)));
        }
        Ok(Transformed::no(expr))
    };
    let plan = plan.map_expressions(|expr| {
        let name = names.save(&expr);
        Ok(expr.transform_up(&mut by_column)?.update_data(|expr| name.restore(expr)))
    })?;
    if !plan.transformed {
        return Ok(plan);
    }
    plan.data.map_children(|_| Ok(Transformed::yes(input.clone())))
}

/// `plan` with one more column, which is one field of its column `at`. `None` unless that is a masked map.
fn with_field(plan: &LogicalPlan, at: usize, key: &Expr, name: &str) -> Result<Option<LogicalPlan>> {
    let (projection, wider) = match plan {
        LogicalPlan::Projection(projection) => match (&projection.expr[at], unmasked(&projection.expr[at])) {
            (_, Some(map)) => {
                let field = masked().call(vec![get_field().call(vec![map.clone(), key.clone()]), key.clone()]);
                (projection, Some((field.alias(name), projection.input.clone())))
            }
            (Expr::Column(map), _) => {
                let input = with_field(&projection.input, projection.input.schema().index_of_column(map)?, key, name)?;
                (projection, input.map(|input| (last_column(&input), Arc::new(input))))
            }
            _ => return Ok(None),
        },
        LogicalPlan::SubqueryAlias(_) | LogicalPlan::Filter(_) | LogicalPlan::Sort(_) | LogicalPlan::Limit(_) => {
            let input = with_field(plan.inputs()[0], at, key, name)?;
            return input.map(|input| plan.with_new_exprs(plan.expressions(), vec![input])).transpose();
        }
        _ => return Ok(None),
    };
    let columns = |field| projection.expr.iter().cloned().chain([field]).collect();
    wider.map(|(field, input)| Projection::try_new(columns(field), input).map(LogicalPlan::Projection)).transpose()
}

fn last_column(plan: &LogicalPlan) -> Expr {
    Expr::from(plan.schema().qualified_field(plan.schema().fields().len() - 1))
}
