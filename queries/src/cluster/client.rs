//! Sends a session's queries to a scheduler.

use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use ballista_core::execution_plans::execute_physical_plan;
use ballista_core::extension::SessionConfigExt;
use ballista_core::serde::BallistaPhysicalExtensionCodec;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::catalog::Session;
use datafusion::common::tree_node::TreeNode;
use datafusion::datasource::physical_plan::FileScanConfig;
use datafusion::datasource::source::DataSourceExec;
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::context::QueryPlanner;
use datafusion::execution::{SendableRecordBatchStream, SessionState, SessionStateBuilder, TaskContext};
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::streaming::{PartitionStream, StreamingTableExec};
use datafusion::physical_plan::{ExecutionPlan, ExecutionPlanProperties};
use datafusion::physical_planner::{DefaultPhysicalPlanner, PhysicalPlanner};
use datafusion::prelude::SessionContext;
use datafusion_proto::protobuf::PhysicalPlanNode;
use futures::{TryStreamExt, stream};

use crate::Cluster;

/// A context like `local`, whose queries run on `cluster` if they read a store.
pub(crate) fn attach(local: &SessionContext, cluster: &Cluster) -> SessionContext {
    let state = local.state();
    let config = state.config().clone().upgrade_for_ballista().with_target_partitions(cluster.partitions);
    let config = config.with_ballista_grpc_client_max_message_size(super::MESSAGE_BYTES as usize);
    let planner = Arc::new(Planner { scheduler: cluster.scheduler.clone() });
    let builder = SessionStateBuilder::new_from_existing(state).with_config(config).with_query_planner(planner);
    SessionContext::new_with_state(builder.build())
}

#[derive(Debug)]
struct Planner {
    scheduler: String,
}

#[async_trait]
impl QueryPlanner for Planner {
    async fn create_physical_plan(&self, logical: &LogicalPlan, state: &dyn Session) -> Result<Arc<dyn ExecutionPlan>> {
        if matches!(logical, LogicalPlan::Analyze(_) | LogicalPlan::Copy(_)) {
            return Err(DataFusionError::Plan("EXPLAIN ANALYZE and COPY do not work with --cluster".to_owned()));
        }
        let plan = DefaultPhysicalPlanner::default().create_physical_plan(logical, &for_tasks(state)?).await?;
        if !plan.exists(|node| Ok(reads_files(node.as_ref())))? {
            return Ok(plan);
        }
        let plan = super::mend::mend(plan)?;
        let job = Arc::new(Job { scheduler: self.scheduler.clone(), schema: plan.schema(), plan });
        Ok(Arc::new(StreamingTableExec::try_new(job.schema.clone(), vec![job], None, [], false, None)?))
    }
}

/// `state`, whatever was set in it since, with the joins that work when each partition is a task of its own.
fn for_tasks(state: &dyn Session) -> Result<SessionState> {
    let state = state.as_any().downcast_ref::<SessionState>();
    let mut state = state.ok_or_else(|| DataFusionError::Internal("a session of an unknown type".to_owned()))?.clone();
    let options = state.config_mut().options_mut();
    (options.optimizer.prefer_hash_join, options.optimizer.repartition_joins) = (false, true);
    options.execution.target_partitions = options.execution.target_partitions.max(2);
    Ok(state)
}

fn reads_files(node: &dyn ExecutionPlan) -> bool {
    node.downcast_ref::<DataSourceExec>().is_some_and(|scan| scan.data_source().is::<FileScanConfig>())
}

/// The rows of a plan that runs elsewhere.
struct Job {
    scheduler: String,
    schema: SchemaRef,
    plan: Arc<dyn ExecutionPlan>,
}

impl PartitionStream for Job {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn execute(&self, context: Arc<TaskContext>) -> SendableRecordBatchStream {
        let (scheduler, plan) = (self.scheduler.clone(), self.plan.clone());
        let url = format!("http://{scheduler}");
        let submitted = async move {
            let (config, codec) = (context.session_config().clone(), BallistaPhysicalExtensionCodec::default());
            let ballista = config.ballista_config();
            execute_physical_plan::<PhysicalPlanNode>(url, &ballista, plan, &codec, context.session_id(), config).await
        };
        let rows = stream::once(submitted).try_flatten().map_err(move |error| explain(&scheduler, &error));
        Box::pin(RecordBatchStreamAdapter::new(self.schema.clone(), rows))
    }
}

fn explain(scheduler: &str, error: &DataFusionError) -> DataFusionError {
    let message = error.message();
    if message.contains("ConnectError") && !message.starts_with("Job ") {
        return DataFusionError::Execution(format!("cannot reach the cluster at {scheduler}: {message}"));
    }
    let failure = format!("the query failed on the cluster at {scheduler}: {message}");
    // Only text comes back. An external error makes the session look for a damaged file, to name it.
    if message.contains("Parquet") {
        DataFusionError::External(failure.into())
    } else {
        DataFusionError::Execution(failure)
    }
}

impl fmt::Debug for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} partitions on {}", self.plan.output_partitioning().partition_count(), self.scheduler)
    }
}
