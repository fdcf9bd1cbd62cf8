//! Running statements, and reading their results a batch at a time.

use std::sync::Arc;

use anyhow::Result;
use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::error::DataFusionError;
use datafusion::execution::SendableRecordBatchStream;
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::prelude::{DataFrame, SQLOptions};
use datafusion::sql::parser;
use futures::StreamExt;

use crate::mistake::Mistake;
use crate::{Session, statement};

/// One statement of a script, parsed but not yet run.
pub struct Statement {
    pub(crate) parsed: parser::Statement,
    /// The whole script, which errors point into.
    pub(crate) script: Arc<str>,
}

impl Statement {
    /// Whether it asks for rows, unlike `CREATE VIEW` or `SET`.
    pub fn has_rows(&self) -> bool {
        use datafusion::sql::sqlparser::ast::Statement::{CreateTable, CreateView, Drop, Set};
        match &self.parsed {
            parser::Statement::Statement(statement) => {
                !matches!(**statement, CreateTable(_) | CreateView(_) | Drop { .. } | Set(_))
            }
            parser::Statement::CreateExternalTable(_) | parser::Statement::Reset(_) => false,
            _ => true,
        }
    }

    /// The path that it writes to, if it is a `COPY ... TO`.
    pub fn copy_target(&self) -> Option<&std::path::Path> {
        let mut statement = &self.parsed;
        while let parser::Statement::Explain(explain) = statement {
            statement = &*explain.statement;
        }
        let parser::Statement::CopyTo(copy) = statement else { return None };
        Some(std::path::Path::new(copy.target.strip_prefix("file://").unwrap_or(&copy.target)))
    }
}

/// Even a query can write, as `SELECT INTO` and `EXPLAIN ANALYZE INSERT` do.
pub(crate) fn only_reads(plan: &LogicalPlan) -> bool {
    let only_reading = SQLOptions::new().with_allow_ddl(false).with_allow_dml(false).with_allow_statements(false);
    only_reading.verify_plan(plan).is_ok()
}

/// The result of a statement that is running. Dropping it stops the statement.
pub struct Rows {
    first: Option<RecordBatch>,
    stream: SendableRecordBatchStream,
    session: Session,
    script: Arc<str>,
}

/// Parses SQL that a user wrote.
pub fn parse_script(sql: &str) -> Result<Vec<Statement>> {
    let script: Arc<str> = sql.into();
    let statements = statement::parse(sql).map_err(|error| Mistake::new(&error, sql, &[]))?;
    Ok(statements.into_iter().map(|parsed| Statement { parsed, script: script.clone() }).collect())
}

impl Session {
    /// Runs a statement as far as its first rows, so that most errors come before any output.
    pub async fn run(&self, statement: Statement) -> Result<Rows> {
        let script = statement.script.clone();
        self.run_plan(self.plan(statement).await?, script).await
    }

    pub(crate) async fn plan(&self, statement: Statement) -> Result<LogicalPlan> {
        match crate::workarounds::plan(self.context().state(), statement.parsed).await {
            Ok(plan) => Ok(plan),
            Err(error) => Err(self.explain(error, &statement.script).await),
        }
    }

    pub(crate) async fn run_plan(&self, plan: LogicalPlan, script: Arc<str>) -> Result<Rows> {
        let started = async {
            let frame = self.context().execute_logical_plan(plan).await?;
            match start(frame.clone(), Joins::Hash).await {
                Err(error)
                    if matches!(error.find_root(), DataFusionError::ResourcesExhausted(_)) && has_join(&frame) =>
                {
                    start(frame, Joins::SortMerge).await
                }
                started => started,
            }
        };
        match started.await {
            Ok((first, stream)) => Ok(Rows { first, stream, session: self.clone(), script }),
            Err(error) => Err(self.explain(error, &script).await),
        }
    }

    pub(crate) async fn explain(&self, error: DataFusionError, script: &str) -> anyhow::Error {
        if let Some(damage) = self.damage(&error).await {
            return anyhow::anyhow!(damage);
        }
        let mut mistake = Mistake::new(&error, script, &self.table_names());
        if let Some(usage) = mistake.function.as_ref().and_then(|name| self.usage(name)) {
            mistake.hint = Some(format!("usage: {usage}"));
        }
        mistake.into()
    }
}

/// A hash join is faster, but only a merge of sorted inputs can spill to disk.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Joins {
    Hash,
    SortMerge,
}

async fn start(
    frame: DataFrame,
    joins: Joins,
) -> datafusion::error::Result<(Option<RecordBatch>, SendableRecordBatchStream)> {
    let (mut state, plan) = frame.into_parts();
    let options = state.config_mut().options_mut();
    options.optimizer.prefer_hash_join = joins == Joins::Hash;
    // One table for all threads is complete before any row comes out, so running out of memory can still be retried.
    options.optimizer.repartition_joins = joins == Joins::SortMerge;
    if joins == Joins::SortMerge {
        options.execution.target_partitions = options.execution.target_partitions.max(2);
    }
    let stream = DataFrame::new(state, plan).execute_stream().await?;
    let mut stream: SendableRecordBatchStream = Box::pin(RecordBatchStreamAdapter::new(stream.schema(), stream.fuse()));
    Ok((stream.next().await.transpose()?, stream))
}

fn has_join(frame: &DataFrame) -> bool {
    use datafusion::common::tree_node::TreeNode;
    frame
        .clone()
        .into_optimized_plan()
        .and_then(|plan| plan.exists(|node| Ok(matches!(node, LogicalPlan::Join(_)))))
        .unwrap_or(false)
}

impl Rows {
    pub(crate) fn schema(&self) -> SchemaRef {
        self.stream.schema()
    }

    pub(crate) async fn next(&mut self) -> Result<Option<RecordBatch>> {
        if let Some(first) = self.first.take() {
            return Ok(Some(first));
        }
        match self.stream.next().await.transpose() {
            Ok(batch) => Ok(batch),
            Err(error) => Err(self.session.explain(error, &self.script).await),
        }
    }
}
