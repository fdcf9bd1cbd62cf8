//! The tables beside `logs`. None costs anything until a query names it.

mod computed;
mod findings;
mod masked;
mod ranged;
mod signatures;
mod sources;
mod state;
mod totals;

use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::catalog::{MemorySchemaProvider, SchemaProvider, TableProvider};
use datafusion::common::plan_err;
use datafusion::error::Result;
use datafusion::prelude::SessionContext;

use self::computed::Computed;
pub(crate) use self::ranged::Ranged;
use crate::Session;
use crate::view::with_schema;

pub(crate) const NAMES: [&str; 11] = [
    "logs",
    "findings",
    "floods",
    "first_seen",
    "templates",
    "signatures",
    "sources",
    "objects",
    "pods",
    "nodes",
    "conditions",
];
/// The tables of the state came after views did, so a view may take the name of one.
const RESERVED: usize = 7;

impl Session {
    /// A session that also has `signatures`, `templates`, `sources`, `floods`, `first_seen`, `findings`, and the
    /// tables of the state.
    ///
    /// Each is computed when a query reads it. `findings`, `floods` and `templates` are also functions of a time range.
    pub fn with_helper_tables(&self) -> anyhow::Result<Session> {
        Ok(self.with_context(with_helpers(self)?))
    }

    /// [`Session::with_helper_tables`], whose secrets are masked before a query can take them apart.
    pub(crate) fn with_masked_tables(&self) -> anyhow::Result<Session> {
        self.masking().with_helper_tables()
    }
}

/// A context like that of `base`, with the helper tables, in which a user may also create views.
fn with_helpers(base: &Session) -> Result<SessionContext> {
    let tables = Tables { base: base.clone(), created: MemorySchemaProvider::new() };
    let context = with_schema(base.context(), Arc::new(tables))?;
    ranged::register(base, &context);
    if base.is_masked() {
        context.add_optimizer_rule(Arc::new(masked::MaskLess));
    }
    Ok(context)
}

struct Tables {
    /// Has only `logs`, and so does not refer back to this.
    base: Session,
    created: MemorySchemaProvider,
}

impl fmt::Debug for Tables {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.table_names()).finish()
    }
}

#[async_trait]
impl SchemaProvider for Tables {
    fn table_names(&self) -> Vec<String> {
        NAMES
            .into_iter()
            .filter(|name| !self.created.table_exist(name))
            .map(String::from)
            .chain(self.created.table_names())
            .collect()
    }

    fn table_exist(&self, name: &str) -> bool {
        NAMES[..RESERVED].contains(&name) || self.created.table_exist(name)
    }

    async fn table(&self, name: &str) -> Result<Option<Arc<dyn TableProvider>>> {
        let base = self.base.clone();
        let table = match name {
            "logs" => base.context().table_provider(name).await?,
            "templates" => Ranged::Templates.table(base).await?,
            "first_seen" => totals::view(&base, include_str!("../../sql/first_seen.sql")).await?,
            "findings" => Ranged::Findings.table(base).await?,
            "floods" => Ranged::Floods.table(base).await?,
            "signatures" => Computed::table(base, signatures::COLUMNS, |base| Box::pin(signatures::rows(base))),
            "sources" => Computed::table(base, sources::COLUMNS, |base| Box::pin(sources::rows(base))),
            _ if self.created.table_exist(name) => return self.created.table(name).await,
            "objects" => Computed::table(base, state::OBJECTS, |base| Box::pin(state::objects(base))),
            "pods" => Computed::table(base, state::PODS, |base| Box::pin(state::pods(base))),
            "nodes" => Computed::table(base, state::NODES, |base| Box::pin(state::nodes(base))),
            "conditions" => Computed::table(base, state::CONDITIONS, |base| Box::pin(state::conditions(base))),
            _ => return Ok(None),
        };
        Ok(Some(if self.base.is_masked() { masked::table(name, table)? } else { table }))
    }

    fn register_table(&self, name: String, table: Arc<dyn TableProvider>) -> Result<Option<Arc<dyn TableProvider>>> {
        refuse_built_in(&name)?;
        self.created.register_table(name, table)
    }

    fn deregister_table(&self, name: &str) -> Result<Option<Arc<dyn TableProvider>>> {
        refuse_built_in(name)?;
        self.created.deregister_table(name)
    }
}

fn refuse_built_in(name: &str) -> Result<()> {
    if NAMES[..RESERVED].contains(&name) { plan_err!("the table {name} cannot be changed") } else { Ok(()) }
}
