//! Changes to a plan, without which it would go wrong once it is cut into stages and tasks.

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::error::Result;
use datafusion::logical_expr::JoinType::{Inner, Right, RightAnti, RightMark, RightSemi};
use datafusion::physical_expr::expressions::lit;
use datafusion::physical_expr::{LexOrdering, PhysicalSortExpr};
use datafusion::physical_plan::joins::{HashJoinExec, NestedLoopJoinExec};
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::sorts::sort::SortExec;
use datafusion::physical_plan::windows::{BoundedWindowAggExec, WindowAggExec};
use datafusion::physical_plan::{ExecutionPlan, ExecutionPlanProperties, Partitioning, replace_children_if_necessary};

type Plan = Arc<dyn ExecutionPlan>;

pub(super) fn mend(plan: Plan) -> Result<Plan> {
    Ok(plan.transform_up(keep_join_in_one_task)?.data.transform_up(sort_by_constant_keys)?.data)
}

/// Some joins know which left rows have no partner only once they have seen every partition on their right.
/// If those were tasks of their own, each would give out the left rows that it had found no partner for.
fn keep_join_in_one_task(node: Plan) -> Result<Transformed<Plan>> {
    let is_driven_by_right = |kind| matches!(kind, Inner | Right | RightSemi | RightAnti | RightMark);
    let needs_all =
        node.downcast_ref::<NestedLoopJoinExec>().is_some_and(|join| !is_driven_by_right(*join.join_type()))
            || node.downcast_ref::<HashJoinExec>().is_some_and(|join| join.null_aware);
    let children: Vec<_> = node.children().into_iter().cloned().collect();
    let ([left, right], true) = (children.as_slice(), needs_all) else { return Ok(Transformed::no(node)) };
    // A shuffle, since the scheduler would optimise a mere coalescing away.
    let right: Plan = Arc::new(RepartitionExec::try_new(right.clone(), Partitioning::Hash(vec![lit(0i32)], 1))?);
    let in_one = replace_children_if_necessary(node.clone(), vec![left.clone(), right])?;
    // What follows may count on the partitions that the join had.
    let restored: Plan = match node.output_partitioning() {
        hashed @ Partitioning::Hash(..) => Arc::new(RepartitionExec::try_new(in_one, hashed.clone())?),
        _ => in_one,
    };
    Ok(Transformed::yes(restored))
}

/// A window's input is not sorted by keys that are known to be constant, but a later stage no longer knows that.
fn sort_by_constant_keys(node: Plan) -> Result<Transformed<Plan>> {
    let whole = node.downcast_ref::<WindowAggExec>().map(|window| (window.window_expr(), window.input()));
    let bounded = node.downcast_ref::<BoundedWindowAggExec>().map(|window| (window.window_expr(), window.input()));
    let Some(([window, ..], input)) = whole.or(bounded) else { return Ok(Transformed::no(node)) };
    let keys =
        window.partition_by().iter().filter(|key| input.equivalence_properties().is_expr_constant(key).is_some());
    let Some(mut order) = LexOrdering::new(keys.cloned().map(PhysicalSortExpr::new_default)) else {
        return Ok(Transformed::no(node));
    };
    order.extend(input.output_ordering().into_iter().flatten().cloned());
    let sorted: Plan = Arc::new(SortExec::new(order, input.clone()).with_preserve_partitioning(true));
    replace_children_if_necessary(node, vec![sorted]).map(Transformed::yes)
}
