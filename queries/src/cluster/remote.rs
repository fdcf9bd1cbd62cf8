//! The operator whose rows come from the cluster.

use std::fmt;
use std::future::ready;
use std::sync::Arc;

use ballista_core::execution_plans::execute_physical_plan;
use ballista_core::extension::SessionConfigExt;
use ballista_core::serde::BallistaPhysicalExtensionCodec;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, PlanProperties, displayable};
use datafusion_proto::protobuf::PhysicalPlanNode;
use futures::{TryStreamExt, stream};

use super::{MESSAGE_BYTES, Plan, trip};
use crate::workarounds::messages::JobFailure;

/// Stands for `whole`, with the same rows in the same order in each partition.
///
/// Each execution of a partition is a job of one task, and nothing is kept between them. So no partition waits for
/// another to be read, and a recursive query can execute one again.
#[derive(Debug)]
pub(super) struct ClusterExec {
    pub(super) scheduler: String,
    pub(super) whole: Plan,
    /// One for each partition of `whole`.
    pub(super) parts: Vec<Plan>,
    /// Has the functions that an executor has.
    pub(super) executor: Arc<TaskContext>,
}

impl ExecutionPlan for ClusterExec {
    fn name(&self) -> &str {
        "ClusterExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        self.whole.properties()
    }

    fn children(&self) -> Vec<&Plan> {
        Vec::new()
    }

    fn with_new_children(self: Arc<Self>, _: Vec<Plan>) -> Result<Plan> {
        Ok(self)
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&PhysicalExprRef) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let missing = || DataFusionError::Internal(format!("ClusterExec has no partition {partition}"));
        let job = trip::pack(self.parts.get(partition).ok_or_else(missing)?, &self.executor)?;
        let (scheduler, schema) = (self.scheduler.clone(), self.schema());
        let rows = stream::once(submit(format!("http://{scheduler}"), job, context))
            .try_flatten()
            .map_err(move |error| explain(&scheduler, &error))
            .and_then(move |batch| ready(trip::unpack(&batch, &schema)));
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), rows)))
    }
}

impl DisplayAs for ClusterExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ClusterExec: {} jobs on {}:", self.parts.len(), self.scheduler)?;
        let operators = displayable(self.whole.as_ref()).indent(false).to_string();
        operators.lines().try_for_each(|operator| write!(f, " [{}]", operator.trim()))
    }
}

async fn submit(url: String, job: Plan, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
    let config = context.session_config().clone().upgrade_for_ballista();
    let config = config.with_ballista_grpc_client_max_message_size(MESSAGE_BYTES as usize);
    let (ballista, codec) = (config.ballista_config(), BallistaPhysicalExtensionCodec::default());
    execute_physical_plan::<PhysicalPlanNode>(url, &ballista, job, &codec, context.session_id(), config).await
}

fn explain(scheduler: &str, error: &DataFusionError) -> DataFusionError {
    let message = error.message();
    let failure = |reason: &str| format!("the query failed on the cluster at {scheduler}: {reason}");
    match JobFailure::of(&message) {
        JobFailure::Unreachable => {
            DataFusionError::Execution(format!("cannot reach the cluster at {scheduler}: {message}"))
        }
        // Our scheduler cancels a job for one reason, and cannot send it along.
        JobFailure::Cancelled => DataFusionError::Execution(failure("it has no executor")),
        // An external error makes the session look for a damaged file, to name it.
        JobFailure::BadFile => DataFusionError::External(failure(&message).into()),
        JobFailure::Other => DataFusionError::Execution(failure(&message)),
    }
}
