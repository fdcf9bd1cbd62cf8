//! `totals`, which the tables of templates are made of: stored totals, and each other record as a total of one.

use std::sync::Arc;

use datafusion::catalog::TableProvider;
use datafusion::datasource::provider_as_source;
use datafusion::error::Result;
use datafusion::logical_expr::LogicalPlanBuilder;
use datafusion::prelude::col;
use logweir_pipeline::report::totals_schema;

use crate::Session;
use crate::scan::{Summed, Sums, TotalsTable};
use crate::session::logs;
use crate::view::{View, with_only};

/// `sql` as a table. It reads `totals`, which users cannot.
pub(super) async fn view(base: &Session, sql: &str) -> Result<Arc<dyn TableProvider>> {
    let summed = Summed::new(Sums::Totals, base.filter());
    let (rest, schema) = (base.stored().without(summed), totals_schema());
    let columns = schema.fields().iter().map(|field| match field.name().as_str() {
        name @ "last_ts" => col("ts").alias(name),
        name => col(name),
    });
    let mut totals = LogicalPlanBuilder::from(logs(Arc::new(rest.clone()), base.condition())?).project(columns)?;
    if summed.may_cover_any() {
        let stored = LogicalPlanBuilder::scan("summed", provider_as_source(Arc::new(TotalsTable(rest))), None)?;
        let stored = base.condition().into_iter().try_fold(stored, LogicalPlanBuilder::filter)?;
        totals = totals.union(stored.build()?)?;
    }
    let context = with_only(base.context(), "totals", View::new(totals.build()?))?;
    Ok(Arc::new(View::new(context.state().create_logical_plan(sql).await?)))
}
