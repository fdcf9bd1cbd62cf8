//! A DataFusion context over some inputs.

use std::sync::Arc;

use anyhow::{Context, Result};
use datafusion::datasource::provider_as_source;
use datafusion::error::DataFusionError;
use datafusion::logical_expr::{LogicalPlan, LogicalPlanBuilder};
use datafusion::prelude::{DataFrame, Expr, SessionContext, col, lit};
use logweir_diagnosis::Rules;
use logweir_patterns::Catalogue;
use logweir_pipeline::RAW_INPUTS;
use logweir_pipeline::source::SourceSummary;
use logweir_pipeline::store::Store;
use tempfile::TempDir;

use crate::clusters::{Clusters, Name};
use crate::scan::StoredTable;
use crate::view::{View, with_only};
use crate::{Filter, Inputs, engine, functions};

/// The table `logs` over some inputs, with their filter applied, and our functions. Clones share everything.
///
/// Each query sees the stores as they are when it starts. Text columns are `Utf8View`; the text in `fields` and
/// `signatures` is `Utf8`.
#[derive(Clone)]
pub struct Session {
    context: SessionContext,
    filter: Arc<Filter>,
    /// The one cluster that `logs` is kept to, beside the filter.
    only: Option<Name>,
    stored: Arc<StoredTable>,
    is_masked: bool,
    shared: Arc<Shared>,
}

struct Shared {
    /// The stores that were given.
    stores: Vec<Store>,
    catalogue: Arc<Catalogue>,
    rules: Arc<Rules>,
    clusters: Clusters,
    loose_sources: Vec<SourceSummary>,
    /// The folder of the store that holds the loose files.
    _temporary: Option<TempDir>,
}

impl Session {
    /// Opens all of `inputs`. The loose files are parsed now, once, into a temporary store.
    pub async fn open(inputs: &Inputs) -> Result<Session> {
        if inputs.discovery.logs.is_empty() {
            return Session::new(inputs, None, inputs.discovery.summaries(&[]));
        }
        let scratch = inputs.resources.scratch();
        let folder = TempDir::with_prefix_in("logweir-", &scratch)
            .with_context(|| format!("cannot make a temporary store in {}; set TMPDIR", scratch.display()))?;
        let store = Store::temporary(folder.path()).await?;
        let summary = store.ingest(&inputs.discovery, &inputs.options).await?;
        Session::new(inputs, Some((store, folder)), summary.sources)
    }

    /// Opens the stores of `inputs`, and leaves out the loose files.
    pub async fn of_stores(inputs: &Inputs) -> Result<Session> {
        Session::new(inputs, None, Vec::new())
    }

    /// Opens the stores of `inputs`, and reads the loose files only for [`Session::sources`]: `logs` lacks them.
    pub async fn of_sources(inputs: &Inputs) -> Result<Session> {
        let (discovery, options) = (inputs.discovery.clone(), inputs.options.clone());
        let sources = tokio::task::spawn_blocking(move || discovery.survey(&options)).await??;
        Session::new(inputs, None, sources)
    }

    fn new(inputs: &Inputs, temporary: Option<(Store, TempDir)>, loose_sources: Vec<SourceSummary>) -> Result<Session> {
        let (temporary_store, folder) = temporary.unzip();
        let context = engine::context(inputs.options.threads, &inputs.resources)?;
        let all: Vec<Store> = inputs.stores.iter().cloned().chain(temporary_store).collect();
        for store in &all {
            context.register_object_store(&store.url(), store.object_store());
        }
        let threads = if inputs.resources.cluster.is_some() { 0 } else { inputs.options.threads.max(1) };
        let stored = Arc::new(StoredTable::new(all, threads));
        context.register_table("logs", Arc::new(View::new(logs(stored.clone(), inputs.filter.expr())?)))?;
        let (stores, catalogue) = (inputs.stores.clone(), inputs.options.catalogue.clone());
        Ok(Session {
            context,
            filter: Arc::new(inputs.filter.clone()),
            only: None,
            stored,
            is_masked: false,
            shared: Arc::new(Shared {
                stores,
                catalogue,
                rules: inputs.options.rules.clone(),
                clusters: Clusters::of(inputs),
                loose_sources,
                _temporary: folder,
            }),
        })
    }

    /// The same inputs with the tables of `context`.
    pub(crate) fn with_context(&self, context: SessionContext) -> Session {
        Session { context, ..self.clone() }
    }

    pub fn context(&self) -> &SessionContext {
        &self.context
    }

    /// Plans one statement of our own. For what a user typed, [`Session::run`] gives better errors.
    pub async fn sql(&self, sql: &str) -> Result<DataFrame> {
        Ok(self.context.sql(sql).await?)
    }

    pub fn catalogue(&self) -> &Arc<Catalogue> {
        &self.shared.catalogue
    }

    pub(crate) fn rules(&self) -> &Arc<Rules> {
        &self.shared.rules
    }

    pub(crate) fn filter(&self) -> &Filter {
        &self.filter
    }

    pub(crate) fn clusters(&self) -> &Clusters {
        &self.shared.clusters
    }

    /// A session on the same inputs with another filter, and with the records of `only` one cluster or of all.
    pub(crate) fn refiltered(&self, filter: Filter, only: Option<Name>) -> datafusion::error::Result<Session> {
        Session { filter: Arc::new(filter), only, ..self.clone() }.reading(self.stored().clone())
    }

    /// A session whose only table is `logs`, with the records of `stored` that this one's would have.
    pub(crate) fn reading(&self, stored: StoredTable) -> datafusion::error::Result<Session> {
        self.viewing(logs(Arc::new(stored.clone()), self.condition())?, stored)
    }

    /// A session whose only table is `logs`, with the rows of `plan`, which are among those of `stored`.
    pub(crate) fn viewing(&self, plan: LogicalPlan, stored: StoredTable) -> datafusion::error::Result<Session> {
        let context = with_only(self.context(), "logs", View::new(plan))?;
        Ok(Session { context, stored: Arc::new(stored), ..self.clone() })
    }

    pub(crate) fn stored(&self) -> &StoredTable {
        &self.stored
    }

    /// Its tables are to mask their secrets.
    pub(crate) fn masking(&self) -> Session {
        Session { is_masked: true, ..self.clone() }
    }

    pub(crate) fn is_masked(&self) -> bool {
        self.is_masked
    }

    /// What the records of `logs` meet.
    pub(crate) fn condition(&self) -> Option<Expr> {
        let of_cluster = self.only.as_ref().map(|name| match name {
            Some(name) => col("cluster").eq(lit(name)),
            None => col("cluster").is_null(),
        });
        self.filter.expr().into_iter().chain(of_cluster).reduce(Expr::and)
    }

    /// Whether `logs` may have records of this cluster.
    pub(crate) fn selects_cluster(&self, name: &Name) -> bool {
        self.only.as_ref().is_none_or(|only| only == name) && self.filter.selects_cluster(name.as_deref())
    }

    /// What became of each loose file.
    pub fn loose_sources(&self) -> &[SourceSummary] {
        &self.shared.loose_sources
    }

    /// What the stores were filled from, then the loose files.
    pub async fn sources(&self) -> Result<Vec<SourceSummary>> {
        let mut sources: Vec<_> = self.stored_sources().await?.into_iter().map(|(source, _)| source).collect();
        sources.extend_from_slice(self.loose_sources());
        Ok(sources)
    }

    /// Each with its cluster.
    pub(crate) async fn stored_sources(&self) -> Result<Vec<(SourceSummary, Name)>> {
        let mut sources = Vec::new();
        for store in &self.shared.stores {
            let snapshot = store.snapshot().await?;
            sources.extend(snapshot.sources_with_clusters().map(|(it, name)| (it.clone(), name.map(str::to_owned))));
        }
        Ok(sources)
    }

    /// The stores that hold records tagged with another catalogue than this session's.
    pub async fn stale_stores(&self) -> Result<Vec<String>> {
        let ours = self.catalogue().fingerprint();
        let mut stale = Vec::new();
        for store in &self.shared.stores {
            if store.snapshot().await?.catalogues().iter().any(|theirs| *theirs != ours) {
                stale.push(store.to_string());
            }
        }
        Ok(stale)
    }

    /// Names the damaged file, if that is why a query failed with `error`.
    pub(crate) async fn damage(&self, error: &DataFusionError) -> Option<String> {
        self.stored.damage(error).await
    }
}

/// The stored columns with `raw` in place of its frame, of the records that meet `condition`.
pub(crate) fn logs(stored: Arc<StoredTable>, condition: Option<Expr>) -> datafusion::error::Result<LogicalPlan> {
    let schema = logweir_pipeline::schema::logs();
    let columns = schema.fields().iter().map(|field| match field.name().as_str() {
        "raw" => functions::rebuild_raw().call(RAW_INPUTS.iter().map(|name| col(*name)).collect()).alias("raw"),
        name => col(name),
    });
    let mut plan = LogicalPlanBuilder::scan("stored", provider_as_source(stored), None)?.project(columns)?;
    if let Some(condition) = condition {
        plan = plan.filter(condition)?;
    }
    plan.build()
}
