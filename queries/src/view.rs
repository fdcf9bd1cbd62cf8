//! A plan as a table, and a context that has only some tables.

use std::borrow::Cow;
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::catalog::{
    CatalogProvider, CatalogProviderList, MemoryCatalogProvider, MemoryCatalogProviderList, MemorySchemaProvider,
    SchemaProvider, TableProvider,
};
use datafusion::datasource::ViewTable;
use datafusion::error::Result;
use datafusion::logical_expr::{Expr, LogicalPlan, TableType};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::prelude::SessionContext;

use crate::configuration::{CATALOG, SCHEMA};

/// A context like `base` whose only table is this one.
pub(crate) fn with_only(base: &SessionContext, name: &str, table: View) -> Result<SessionContext> {
    let schema = MemorySchemaProvider::new();
    schema.register_table(name.to_owned(), Arc::new(table))?;
    with_schema(base, Arc::new(schema))
}

pub(crate) fn with_schema(base: &SessionContext, schema: Arc<dyn SchemaProvider>) -> Result<SessionContext> {
    let catalog = MemoryCatalogProvider::new();
    catalog.register_schema(SCHEMA, schema)?;
    let catalogs = MemoryCatalogProviderList::new();
    catalogs.register_catalog(CATALOG.into(), Arc::new(catalog));
    let mut state = base.state();
    state.register_catalog_list(Arc::new(catalogs));
    Ok(SessionContext::new_with_state(state))
}

/// A view that calls itself a table, since that is what clients list when they browse.
#[derive(Debug)]
pub(crate) struct View(ViewTable);

impl View {
    pub(crate) fn new(plan: LogicalPlan) -> View {
        View(ViewTable::new(plan, None))
    }
}

#[async_trait]
impl TableProvider for View {
    fn schema(&self) -> SchemaRef {
        self.0.schema()
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    fn get_logical_plan(&self) -> Option<Cow<'_, LogicalPlan>> {
        self.0.get_logical_plan()
    }

    async fn scan(
        &self,
        state: &dyn datafusion::catalog::Session,
        projection: Option<&Vec<usize>>,
        filters: &[Expr],
        limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        self.0.scan(state, projection, filters, limit).await
    }
}
