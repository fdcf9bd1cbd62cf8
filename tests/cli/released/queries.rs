//! `logweir_queries`

use std::fmt::Debug;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use datafusion::arrow::array::RecordBatch;
use datafusion::prelude::{DataFrame, Expr, SessionContext};
use logweir_parsers::Level;
use logweir_patterns::Catalogue;
use logweir_pipeline::ReadOptions;
use logweir_pipeline::source::{Discovery, SourceSummary};
use logweir_pipeline::store::Store;
use logweir_queries::{Cluster, Filter, Inputs, Resources, Rows, Session, Statement, is_complete, parse_script};

implements!(Resources: Clone + Debug + Default);
fields!(Resources { memory_limit: Option<u64>, scratch: Option<PathBuf>, cluster: Option<Cluster>, .. });
implements!(Cluster: Clone + Debug);
fields!(Cluster { scheduler: String, partitions: usize, .. });
fn cluster_new(scheduler: &str, partitions: usize) -> anyhow::Result<Cluster> {
    Cluster::new(scheduler, partitions)
}
fn cluster_not_built() -> anyhow::Error {
    Cluster::not_built()
}

implements!(Filter: Clone + Debug + Default + PartialEq + Eq);
fields!(Filter { since: Option<i64>, until: Option<i64>, level: Option<Level>, namespace: Vec<String>, pod: Vec<String>, component: Vec<String>, host: Vec<String>, .. });
fn filter_expr(it: &Filter) -> Option<Expr> {
    Filter::expr(it)
}
fn filter_apply(it: &Filter, batch: RecordBatch) -> anyhow::Result<RecordBatch> {
    Filter::apply(it, batch)
}

implements!(Inputs: Clone);
fields!(Inputs { stores: Vec<Store>, discovery: Discovery, options: ReadOptions, filter: Filter, resources: Resources, .. });
fn inputs_new(stores: Vec<Store>, discovery: Discovery, options: ReadOptions) -> Inputs {
    Inputs::new(stores, discovery, options)
}

fn statement_has_rows(it: &Statement) -> bool {
    Statement::has_rows(it)
}
fn call_parse_script(sql: &str) -> Result<Vec<Statement>> {
    parse_script(sql)
}
async fn session_run(it: &Session, statement: Statement) -> Result<Rows> {
    Session::run(it, statement).await
}

implements!(Session: Clone);
async fn session_open(inputs: &Inputs) -> Result<Session> {
    Session::open(inputs).await
}
async fn session_of_stores(inputs: &Inputs) -> Result<Session> {
    Session::of_stores(inputs).await
}
async fn session_of_sources(inputs: &Inputs) -> Result<Session> {
    Session::of_sources(inputs).await
}
fn session_with_helper_tables(it: &Session) -> Result<Session> {
    Session::with_helper_tables(it)
}
fn session_context(it: &Session) -> &SessionContext {
    Session::context(it)
}
async fn session_sql(it: &Session, sql: &str) -> Result<DataFrame> {
    Session::sql(it, sql).await
}
fn session_catalogue(it: &Session) -> &Arc<Catalogue> {
    Session::catalogue(it)
}
fn session_loose_sources(it: &Session) -> &[SourceSummary] {
    Session::loose_sources(it)
}
async fn session_sources(it: &Session) -> Result<Vec<SourceSummary>> {
    Session::sources(it).await
}
async fn session_stale_stores(it: &Session) -> Result<Vec<String>> {
    Session::stale_stores(it).await
}

fn call_is_complete(sql: &str) -> bool {
    is_complete(sql)
}

fn session_table_names(it: &Session) -> Vec<String> {
    Session::table_names(it)
}
async fn session_columns(it: &Session, table: &str) -> Result<Vec<(String, String)>> {
    Session::columns(it, table).await
}
fn session_function_names(it: &Session) -> Vec<String> {
    Session::function_names(it)
}
