//! The extended protocol: prepared statements, and the portals that run them.

use std::collections::HashMap;

use datafusion::logical_expr::LogicalPlan;
use datafusion::sql::sqlparser::ast::Expr;
use datafusion_postgres::pgwire::api::Type;
use datafusion_postgres::pgwire::api::portal::Format;
use datafusion_postgres::pgwire::api::query::send_partial_query_response;
use datafusion_postgres::pgwire::api::results::QueryResponse;
use datafusion_postgres::pgwire::error::{PgWireError, PgWireResult};
use datafusion_postgres::pgwire::messages::PgWireBackendMessage as Reply;
use datafusion_postgres::pgwire::messages::data::{NoData, ParameterDescription};
use datafusion_postgres::pgwire::messages::extendedquery::{
    Bind, BindComplete, Close, CloseComplete, Describe, Execute, Parse, ParseComplete, TARGET_TYPE_BYTE_STATEMENT,
};
use datafusion_postgres::pgwire::messages::response::EmptyQueryResponse;

use super::connection::Connection;
use super::errors::{self, error};
use super::parameters;
use super::prepared::{Portal, Prepared};
use super::request::{self, Query, Request};
use super::wire::{self, Columns};
use crate::mistake::Mistake;
use crate::{Session, statement};

const MOST_STATEMENTS: usize = 1000;
const MOST_PORTALS: usize = 100;

impl Connection {
    pub(super) async fn parse(&mut self, message: Parse) -> PgWireResult<()> {
        let mut requests = request::parse(&message.query, &self.shared)?;
        let request = requests.pop().transpose()?;
        if !requests.is_empty() {
            return Err(error(errors::SYNTAX, "a prepared statement cannot hold several"));
        }
        let stated = message.type_oids.iter().map(|oid| Type::from_oid(*oid).filter(|stated| *stated != Type::UNKNOWN));
        let mut types: Vec<_> = stated.collect();
        if let Some(Request::Query(query) | Request::Copy(query)) = &request {
            types = parameters::types(&query.statement, types);
        }
        keep(&mut self.statements, message.name, Prepared { request, types, described: None }, MOST_STATEMENTS)?;
        self.reply(Reply::ParseComplete(ParseComplete::new())).await
    }

    /// The statement is planned anew with its values, so that it can do all that one with literals can.
    pub(super) async fn bind(&mut self, message: Bind) -> PgWireResult<()> {
        let name = message.statement_name.clone().unwrap_or_default();
        let prepared = self.statements.get(&name).ok_or(PgWireError::StatementNotFound(name))?;
        prepared.request.iter().try_for_each(|request| self.check_transaction(request))?;
        let format = match &message.result_column_format_codes[..] {
            [] => Format::UnifiedText,
            [all] => Format::from(*all),
            each => Format::Individual(each.to_vec()),
        };
        let portal = match prepared.request.clone() {
            None => Portal::Empty,
            Some(Request::Action(action)) => Portal::Action(action),
            Some(Request::Show(name)) => {
                let columns = Columns::new(&wire::setting_schema(&name), &format)?;
                let row = columns.one_text(&self.settings.show(&name)?)?;
                Portal::Running(columns, row)
            }
            Some(Request::Query(query)) => {
                let (script, described) = (query.script.clone(), prepared.described.clone());
                let values = parameters::literals(&message, &prepared.types)?;
                let plan = plan_with(query, &values, &self.shared.session).await?;
                let columns = Columns::new(described.as_ref().unwrap_or(plan.schema().inner()), &format)?;
                Portal::Planned(columns, Box::new(plan), script)
            }
            Some(Request::Copy(query)) => {
                let (script, values) = (query.script.clone(), parameters::literals(&message, &prepared.types)?);
                let plan = plan_with(query, &values, &self.shared.session).await?;
                let columns = Columns::new(plan.schema().inner(), &Format::UnifiedBinary)?;
                Portal::Copy(columns, Box::new(plan), script)
            }
        };
        keep(&mut self.portals, message.portal_name, portal, MOST_PORTALS)?;
        self.reply(Reply::BindComplete(BindComplete::new())).await
    }

    pub(super) async fn describe(&mut self, message: Describe) -> PgWireResult<()> {
        let name = message.name.unwrap_or_default();
        let columns = if message.target_type == TARGET_TYPE_BYTE_STATEMENT {
            let prepared = self.statements.get_mut(&name).ok_or(PgWireError::StatementNotFound(name))?;
            let columns = prepared.describe(&self.shared.session).await?;
            let types = prepared.types.iter().map(|known| known.as_ref().unwrap_or(&Type::TEXT).oid()).collect();
            self.reply(Reply::ParameterDescription(ParameterDescription::new(types))).await?;
            columns
        } else {
            match self.portals.get(&name).ok_or(PgWireError::PortalNotFound(name))? {
                Portal::Planned(columns, ..) | Portal::Running(columns, _) => Some(columns.clone()),
                Portal::Empty | Portal::Action(_) | Portal::Copy(..) => None,
            }
        };
        self.reply(columns.map_or(Reply::NoData(NoData::new()), |columns| columns.description())).await
    }

    pub(super) async fn execute(&mut self, message: Execute) -> PgWireResult<()> {
        let name = message.name.unwrap_or_default();
        // It is put back only if all goes well, so a query that is cancelled ends here and frees its memory.
        let (name, portal) = self.portals.remove_entry(&name).ok_or(PgWireError::PortalNotFound(name))?;
        let (columns, mut rows) = match portal {
            Portal::Empty => return self.reply(Reply::EmptyQueryResponse(EmptyQueryResponse::new())).await,
            Portal::Action(action) => return self.act(action).await,
            Portal::Planned(columns, plan, script) => {
                let rows = columns.stream(self.shared.session.run_plan(*plan, script).await.map_err(errors::of_query)?);
                (columns, rows)
            }
            Portal::Running(columns, rows) => (columns, rows),
            Portal::Copy(columns, plan, script) => {
                let rows = columns.stream(self.shared.session.run_plan(*plan, script).await.map_err(errors::of_query)?);
                return self.copy_out(rows).await;
            }
        };
        let most = usize::try_from(message.max_rows).unwrap_or(0);
        if !send_partial_query_response(&mut self.socket, &mut rows, most).await? {
            rows = QueryResponse::new(rows.row_schema(), futures::stream::empty());
        }
        self.portals.insert(name, Portal::Running(columns, rows));
        Ok(())
    }

    pub(super) async fn close(&mut self, message: Close) -> PgWireResult<()> {
        let name = message.name.unwrap_or_default();
        if message.target_type == TARGET_TYPE_BYTE_STATEMENT {
            self.statements.remove(&name);
        } else {
            self.portals.remove(&name);
        }
        self.reply(Reply::CloseComplete(CloseComplete::new())).await
    }
}

impl Prepared {
    /// Settles the types of the values and of the columns.
    async fn describe(&mut self, session: &Session) -> PgWireResult<Option<Columns>> {
        self.described = match self.request.clone() {
            None | Some(Request::Action(_) | Request::Copy(_)) => None,
            Some(Request::Show(name)) => Some(wire::setting_schema(&name)),
            Some(Request::Query(query)) => {
                // With placeholders, not everything can be planned: `fields[$1]` needs its key.
                let open = query.clone().plan(session).await;
                open.iter().for_each(|plan| parameters::infer(plan, &mut self.types));
                parameters::infer_ranges(&query.statement, &mut self.types);
                let stand_ins = parameters::stand_ins(&self.types)?;
                let plan = plan_with(query, &stand_ins, session).await.or_else(|failure| open.map_err(|_| failure))?;
                Some(plan.schema().inner().clone())
            }
        };
        self.described.as_ref().map(|schema| Columns::new(schema, &Format::UnifiedText)).transpose()
    }
}

async fn plan_with(mut query: Query, values: &[Expr], session: &Session) -> PgWireResult<LogicalPlan> {
    statement::bind_literals(&mut query.statement, |name| values.get(parameters::index(name)?).cloned().map(Ok))
        .map_err(|failure| errors::of_query(Mistake::new(&failure, &query.script, &[])))?;
    query.plan(session).await
}

fn keep<T>(kept: &mut HashMap<String, T>, name: Option<String>, value: T, most: usize) -> PgWireResult<()> {
    let name = name.unwrap_or_default();
    if kept.len() >= most && !kept.contains_key(&name) {
        return Err(error(errors::TOO_LARGE, format!("a connection may keep {most} of these open; close some")));
    }
    kept.insert(name, value);
    Ok(())
}
