//! Rules that keep DataFusion from wrong answers and endless queries, and all that depends on its wordings and names.
//!
//! Each has a test that fails once DataFusion does without it. Delete the file then.

mod all_rows;
mod distinct_subquery;
mod fields_late;
mod filter_first;
mod forget;
pub(crate) mod messages;
mod plain_keys;
pub(crate) mod pool;
mod unknown_in;

use std::sync::Arc;

use datafusion::error::Result;
use datafusion::execution::{SessionState, SessionStateBuilder};
use datafusion::logical_expr::LogicalPlan;
use datafusion::sql::parser::Statement;

/// Plans a statement that a user wrote.
pub(crate) async fn plan(state: SessionState, mut statement: Statement) -> Result<LogicalPlan> {
    plain_keys::wrap_plain_keys(&mut statement);
    state.statement_to_plan(statement).await
}

/// Our analyzer rules run after DataFusion's, so they see expressions whose types agree.
pub(crate) fn add(state: SessionStateBuilder) -> SessionStateBuilder {
    let mut physical = filter_first::rules();
    physical.insert(0, Arc::new(forget::Forget));
    fields_late::add(state)
        .with_analyzer_rule(Arc::new(all_rows::AllRows))
        .with_analyzer_rule(Arc::new(unknown_in::UnknownIn))
        .with_optimizer_rule(Arc::new(distinct_subquery::DistinctSubquery))
        .with_physical_optimizer_rules(physical)
}

#[cfg(test)]
mod testing {
    use datafusion::arrow::util::display::array_value_to_string;
    use datafusion::error::Result;
    use datafusion::execution::SessionStateBuilder;
    use datafusion::prelude::{DataFrame, SessionContext};

    const TABLE: &str = "CREATE TABLE t (n BIGINT, v BIGINT, s TEXT) AS
        VALUES (1, 1, 'info'), (2, 1, 'info'), (3, 2, '7'), (4, NULL, 'warn')";

    fn state() -> SessionStateBuilder {
        SessionStateBuilder::new().with_config(crate::configuration::config(1)).with_default_features()
    }

    /// What DataFusion alone answers, over the table `t`. Spaces part the rows, and commas the values.
    pub(super) async fn plain(query: &str) -> Result<String> {
        let context = with_table(state()).await?;
        rows(context.sql(query).await?).await
    }

    /// As [`plain`], with the workarounds.
    pub(super) async fn mended(query: &str) -> String {
        let context = with_table(super::add(state())).await.unwrap();
        let plan = super::plan(context.state(), crate::statement::parse(query).unwrap().remove(0)).await.unwrap();
        rows(DataFrame::new(context.state(), plan)).await.unwrap()
    }

    pub(super) async fn is_right_only_when_mended(query: &str, rows: &str) {
        assert_eq!(mended(query).await, rows, "{query}");
        assert_ne!(plain(query).await.ok().as_deref(), Some(rows), "DataFusion no longer needs help with {query}");
    }

    async fn with_table(state: SessionStateBuilder) -> Result<SessionContext> {
        let context = SessionContext::from(state.build());
        context.sql(TABLE).await?;
        Ok(context)
    }

    async fn rows(query: DataFrame) -> Result<String> {
        let mut rows = Vec::new();
        for batch in query.collect().await? {
            for row in 0..batch.num_rows() {
                let values = batch.columns().iter().map(|column| array_value_to_string(column, row).unwrap());
                rows.push(values.collect::<Vec<_>>().join(","));
            }
        }
        Ok(rows.join(" "))
    }
}
