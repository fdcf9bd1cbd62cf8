//! `findings(from, to)`, `floods(from, to)` and `templates(from, to)`: those tables under `--since` and `--until`.

use std::fmt;
use std::sync::Arc;

use datafusion::arrow::datatypes::{DataType, TimeUnit};
use datafusion::catalog::{TableFunctionArgs, TableFunctionImpl, TableProvider};
use datafusion::common::tree_node::TreeNode;
use datafusion::common::{ScalarValue, plan_err};
use datafusion::error::{DataFusionError, Result};
use datafusion::prelude::{Expr, SessionContext};
use futures::FutureExt;

use super::computed::Computed;
use super::{findings, masked, totals};
use crate::Session;
use crate::minutes::with_seconds;

/// The tables whose rows sum up a time, so that a condition on them cannot choose another.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Ranged {
    Findings,
    Floods,
    Templates,
}

impl Ranged {
    pub(crate) const ALL: [Ranged; 3] = [Ranged::Findings, Ranged::Floods, Ranged::Templates];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Ranged::Findings => "findings",
            Ranged::Floods => "floods",
            Ranged::Templates => "templates",
        }
    }

    /// Over the `logs` of `base`.
    pub(super) async fn table(self, base: Session) -> Result<Arc<dyn TableProvider>> {
        Ok(match self {
            Ranged::Findings => Computed::table(base, findings::FINDINGS, |base| Box::pin(findings::findings(base))),
            Ranged::Floods => Computed::table(base, findings::FLOODS, |base| Box::pin(findings::floods(base))),
            Ranged::Templates => totals::view(&base, include_str!("../../sql/templates.sql")).await?,
        })
    }
}

pub(super) fn register(base: &Session, context: &SessionContext) {
    for table in Ranged::ALL {
        context.register_udtf(table.name(), Arc::new(Function { table, base: base.clone() }));
    }
}

struct Function {
    table: Ranged,
    base: Session,
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.table.name())
    }
}

impl TableFunctionImpl for Function {
    fn call_with_args(&self, args: TableFunctionArgs<'_, '_>) -> Result<Arc<dyn TableProvider>> {
        let name = self.table.name();
        let [from, to] = args.exprs() else {
            return plan_err!("{name}(from, to) takes two times; NULL leaves an end open");
        };
        // A prepared statement is planned without its values for the sake of its columns.
        if has_placeholder(from)? || has_placeholder(to)? {
            let schema = self.table_of(self.base.clone())?.schema();
            return Ok(Computed::with_schema(self.base.clone(), schema, |_| Box::pin(unbound())));
        }
        let (from, to) = (self.time(from)?, self.time(to)?);
        if from.zip(to).is_some_and(|(from, to)| from > to) {
            return plan_err!("{name}(from, to) takes the earlier time first");
        }
        self.table_of(self.base.refiltered(self.base.filter().between(from, to), None)?)
    }
}

impl Function {
    fn table_of(&self, session: Session) -> Result<Arc<dyn TableProvider>> {
        // DataFusion cannot wait here, and need not: planning only looks up a view, which is in memory.
        let (name, table) = (self.table.name(), self.table.table(session).now_or_never());
        let table = table.ok_or_else(|| DataFusionError::Internal(format!("planning {name} had to wait")))??;
        if self.base.is_masked() { masked::table(name, table) } else { Ok(table) }
    }

    /// DataFusion has reduced a constant argument to its value.
    fn time(&self, argument: &Expr) -> Result<Option<i64>> {
        let value = match argument {
            Expr::Literal(value, _) if value.is_null() => return Ok(None),
            Expr::Literal(value, _) => match value.try_as_str().flatten() {
                Some(text) => Some(ScalarValue::from(with_seconds(text).as_deref().unwrap_or(text))),
                None => matches!(value.data_type(), DataType::Timestamp(..) | DataType::Date32 | DataType::Date64)
                    .then(|| value.clone()),
            },
            _ => None,
        };
        match value.map(|value| value.cast_to(&DataType::Timestamp(TimeUnit::Nanosecond, None))) {
            Some(Ok(ScalarValue::TimestampNanosecond(Some(time), _))) => Ok(Some(time)),
            _ => plan_err!(
                "{}(from, to) takes times from 1678 to 2261, such as '2023-10-26 13:45' or now() - INTERVAL '1 hour', \
                 or NULL; {} is none",
                self.table.name(),
                argument.human_display()
            ),
        }
    }
}

fn has_placeholder(argument: &Expr) -> Result<bool> {
    argument.exists(|expr| Ok(matches!(expr, Expr::Placeholder(_))))
}

async fn unbound() -> anyhow::Result<Vec<serde_json::Value>> {
    anyhow::bail!(
        "the time range of a table has a parameter without a value; only a client of `logweir serve` can give one"
    )
}
