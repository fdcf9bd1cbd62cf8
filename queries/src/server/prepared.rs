//! What the extended protocol keeps between messages.

use std::sync::Arc;

use datafusion::arrow::datatypes::SchemaRef;
use datafusion::logical_expr::LogicalPlan;
use datafusion_postgres::pgwire::api::Type;
use datafusion_postgres::pgwire::api::results::QueryResponse;

use super::request::{Action, Request};
use super::wire::Columns;

pub(super) struct Prepared {
    /// `None` for an empty statement.
    pub(super) request: Option<Request>,
    pub(super) types: Vec<Option<Type>>,
    /// The columns that the client was promised before it gave any values.
    pub(super) described: Option<SchemaRef>,
}

pub(super) enum Portal {
    Empty,
    Action(Action),
    Planned(Columns, Box<LogicalPlan>, Arc<str>),
    Running(Columns, QueryResponse),
    Copy(Columns, Box<LogicalPlan>, Arc<str>),
}
