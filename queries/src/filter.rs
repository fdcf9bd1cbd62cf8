//! Which records a command looks at.

use datafusion::arrow::array::{AsArray, RecordBatch};
use datafusion::arrow::compute::filter_record_batch;
use datafusion::common::DFSchema;
use datafusion::logical_expr::execution_props::ExecutionProps;
use datafusion::logical_expr::physical_planning_context::PhysicalPlanningContext;
use datafusion::physical_expr::create_physical_expr;
use datafusion::prelude::{Expr, col, lit};
use logweir_objects::Object;
use logweir_parsers::Level;
use logweir_parsers::nanos::Time;

use crate::Condition;
use crate::scalars::timestamp;

/// Conditions that a record must all meet. The default lets every record through.
///
/// Of a list of names, one must match; `*` in a name stands for any text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Filter {
    /// The earliest `ts`, in nanoseconds since 1970.
    pub since: Option<Time>,
    /// The first `ts` that is too late.
    pub until: Option<Time>,
    /// The least severe level. A record without a level does not reach any.
    pub level: Option<Level>,
    pub namespace: Vec<String>,
    pub pod: Vec<String>,
    pub component: Vec<String>,
    pub host: Vec<String>,
    /// Of those on one key, one `KEY=VALUE` must hold, and every `KEY!=VALUE`. The lists of names count among them.
    pub conditions: Vec<Condition>,
}

impl Filter {
    /// The conditions as an expression over the columns of `logs`, if there are any.
    pub fn expr(&self) -> Option<Expr> {
        let level = self.level.map(|least| {
            let levels = Level::ALL.into_iter().filter(|level| *level >= least);
            col("level").in_list(levels.map(|level| lit(level.as_str())).collect(), false)
        });
        let terms = groups(self.with_names(self.conditions.iter())).into_iter().filter_map(|group| group.expr());
        self.period().into_iter().chain(level).chain(terms).reduce(Expr::and)
    }

    /// The part of [`Filter::expr`] that `since` and `until` make.
    pub(crate) fn period(&self) -> Option<Expr> {
        let since = self.since.map(|since| col("ts").gt_eq(lit(timestamp(since))));
        let until = self.until.map(|until| col("ts").lt(lit(timestamp(until))));
        since.into_iter().chain(until).reduce(Expr::and)
    }

    /// The rows of `batch` that pass. It must have the columns that the conditions name, with their types in `logs`.
    pub fn apply(&self, batch: RecordBatch) -> anyhow::Result<RecordBatch> {
        let Some(expr) = self.expr() else { return Ok(batch) };
        let schema = DFSchema::try_from(batch.schema())?;
        let predicate =
            create_physical_expr(&expr, &schema, &ExecutionProps::new(), &PhysicalPlanningContext::default())?;
        let passes = predicate.evaluate(&batch)?.into_array(batch.num_rows())?;
        Ok(filter_record_batch(&batch, passes.as_boolean())?)
    }

    /// Whether an object has the names that are asked for. All other conditions are for records only.
    pub(crate) fn selects(&self, object: &Object) -> bool {
        let (id, pod) = (&object.id, object.pod());
        let named = |kind| (id.kind == kind).then_some(&id.name);
        let containers = pod.into_iter().flat_map(|pod| &pod.template.containers).map(|container| &container.name);
        let own: [(&str, Vec<&String>); 4] = [
            ("namespace", id.namespace.iter().collect()),
            ("pod", named("Pod").into_iter().collect()),
            ("component", containers.collect()),
            ("host", named("Node").or(pod.and_then(|pod| pod.node.as_ref())).into_iter().collect()),
        ];
        let conditions = self.conditions.iter().filter(|it| !it.is_on("component"));
        let groups = groups(self.with_names(conditions));
        own.into_iter().all(|(column, names)| {
            let names: Vec<&str> = names.into_iter().map(String::as_str).collect();
            groups.iter().filter(|group| group.0[0].is_on(column)).all(|group| group.holds_for(&names))
        })
    }

    /// Whether the conditions on `cluster` let through the records that have this name, or none.
    pub fn selects_cluster(&self, name: Option<&str>) -> bool {
        let conditions = self.conditions.iter().filter(|it| it.is_on("cluster")).cloned();
        Group(conditions.collect()).holds_for(name.as_slice())
    }

    pub(crate) fn selects_namespace(&self, name: &str) -> bool {
        let conditions = self.with_names(self.conditions.iter()).into_iter().filter(|it| it.is_on("namespace"));
        Group(conditions.collect()).holds_for(&[name])
    }

    /// The same, and of those only the records of this time.
    pub(crate) fn between(&self, since: Option<Time>, until: Option<Time>) -> Filter {
        Filter { since: self.since.max(since), until: self.until.into_iter().chain(until).min(), ..self.clone() }
    }

    pub(crate) fn at_any_level(&self) -> Filter {
        Filter { level: None, ..self.clone() }
    }

    pub(crate) fn at_any_time(&self) -> Filter {
        Filter { since: None, until: None, ..self.clone() }
    }

    pub(crate) fn in_any_cluster(&self) -> Filter {
        let conditions = self.conditions.iter().filter(|it| !it.is_on("cluster")).cloned().collect();
        Filter { conditions, ..self.clone() }
    }

    /// The lists of names as conditions, and then `conditions`.
    fn with_names<'a>(&self, conditions: impl Iterator<Item = &'a Condition>) -> Vec<Condition> {
        let lists =
            [("namespace", &self.namespace), ("pod", &self.pod), ("component", &self.component), ("host", &self.host)];
        let names =
            lists.into_iter().flat_map(|(column, names)| names.iter().map(move |name| Condition::named(column, name)));
        names.chain(conditions.cloned()).collect()
    }
}

/// The conditions on one key.
struct Group(Vec<Condition>);

/// None of them is empty.
fn groups(conditions: Vec<Condition>) -> Vec<Group> {
    let mut groups: Vec<Group> = Vec::new();
    for condition in conditions {
        match groups.iter_mut().find(|group| group.0[0].key == condition.key) {
            Some(group) => group.0.push(condition),
            None => groups.push(Group(vec![condition])),
        }
    }
    groups
}

impl Group {
    fn expr(&self) -> Option<Expr> {
        let any = |is_negated: bool| {
            self.0.iter().filter(|it| it.is_negated == is_negated).map(Condition::test).reduce(Expr::or)
        };
        // Unlike `NOT`, this keeps the records that have no value.
        any(false).into_iter().chain(any(true).map(Expr::is_not_true)).reduce(Expr::and)
    }

    /// The same as [`Group::expr`], for something that has these names.
    fn holds_for(&self, names: &[&str]) -> bool {
        let (refused, wanted): (Vec<&Condition>, Vec<&Condition>) = self.0.iter().partition(|it| it.is_negated);
        (wanted.is_empty() || wanted.iter().any(|it| it.is_among(names)))
            && !refused.iter().any(|it| it.is_among(names))
    }
}
