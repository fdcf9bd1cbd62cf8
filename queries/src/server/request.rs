//! What a client's statement asks for. Whatever is not listed here is refused.

use std::ops::ControlFlow;
use std::sync::Arc;

use datafusion::logical_expr::LogicalPlan;
use datafusion::sql::parser;
use datafusion::sql::sqlparser::ast::{
    self, CopyLegacyOption, CopyOption, CopySource, CopyTarget, Expr, Set, Statement, visit_expressions,
    visit_relations,
};
use datafusion::sql::sqlparser::dialect::{GenericDialect, PostgreSqlDialect};
use datafusion::sql::sqlparser::parser::Parser;
use datafusion_postgres::pgwire::error::{PgWireError, PgWireResult};

use super::errors::{self, error};
use super::{Shared, catalog, rewrite};
use crate::mistake::Mistake;
use crate::rows::only_reads;
use crate::{Session, statement};

#[derive(Clone)]
pub(super) enum Request {
    Query(Query),
    /// A query whose rows go out as those of a binary `COPY`.
    Copy(Query),
    Show(String),
    Action(Action),
}

/// A statement without rows.
#[derive(Clone)]
pub(super) enum Action {
    Begin,
    Commit,
    Rollback,
    RollbackToSavepoint,
    /// `None` restores the default.
    Set(String, Option<String>),
    ResetAll,
    /// `None` means all.
    Deallocate(Option<String>),
    DiscardAll,
    /// Has no meaning where nothing changes, and is answered with this tag.
    Nothing(&'static str),
}

#[derive(Clone)]
pub(super) struct Query {
    pub(super) statement: Box<Statement>,
    /// The text that errors point into.
    pub(super) script: Arc<str>,
}

/// The statements of `sql`, each with its own verdict.
pub(super) fn parse(sql: &str, shared: &Shared) -> PgWireResult<Vec<PgWireResult<Request>>> {
    let mistake = |failure| errors::of_query(Mistake::new(&failure, sql, &[]));
    statement::check_length(sql).map_err(mistake)?;
    // The catalog's parser rewrites what DataFusion cannot run, to the point of putting NULL for a subquery. That is
    // good enough for browsing, but must never touch a query about logs.
    let for_catalog = || {
        let parsed = shared.catalog_parser.parse(sql);
        parsed.map(|all| all.into_iter().map(catalog::on_search_path).map(rewrite::replace_type_lookup).collect())
    };
    let plain = Parser::parse_sql(&PostgreSqlDialect {}, sql).or_else(|_| Parser::parse_sql(&GenericDialect, sql));
    let statements: Vec<Statement> = match plain {
        Ok(plain) if plain.iter().all(stays_as_written) => plain,
        Ok(plain) => match for_catalog().ok().filter(|rewritten: &Vec<_>| rewritten.len() == plain.len()) {
            Some(rewritten) => plain
                .into_iter()
                .zip(rewritten)
                .map(|(plain, other)| if stays_as_written(&plain) { plain } else { other })
                .collect(),
            None => plain,
        },
        Err(failure) => match for_catalog() {
            Ok(rewritten) if !rewritten.iter().any(reads_logs) => rewritten,
            _ if matches!(statement::parse(sql).as_deref(), Ok([_, ..])) => return Err(read_only()),
            _ => return Err(mistake(failure.into())),
        },
    };
    let script: Arc<str> = sql.into();
    Ok(statements.into_iter().map(|statement| classify(statement, &script)).collect())
}

/// Also true of `SELECT (SELECT $1)`, whose value the catalog's parser would drop.
fn stays_as_written(statement: &Statement) -> bool {
    let subquery = visit_expressions(statement, |expr| match expr {
        Expr::Subquery(_) => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    });
    reads_logs(statement) || subquery.is_break() && !rewrite::reads_catalog(statement)
}

fn reads_logs(statement: &Statement) -> bool {
    let found = visit_relations(statement, |relation| {
        let name = relation.to_string().to_lowercase().replace('"', "");
        let is_ours = crate::tables::NAMES.contains(&name.rsplit('.').next().unwrap_or(&name));
        if is_ours { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    found.is_break()
}

fn classify(statement: Statement, script: &Arc<str>) -> PgWireResult<Request> {
    let action = match &statement {
        Statement::Query(_)
        | Statement::Explain { .. }
        | Statement::ExplainTable { .. }
        | Statement::ShowTables { .. }
        | Statement::ShowColumns { .. } => {
            return Ok(Request::Query(Query { statement: Box::new(statement), script: script.clone() }));
        }
        Statement::Copy { source, to: true, target: CopyTarget::Stdout, options, legacy_options, .. } => {
            let (CopySource::Query(query), true) = (source, is_binary(options, legacy_options)) else {
                return Err(error(errors::UNSUPPORTED, "the only COPY is COPY (query) TO STDOUT (FORMAT binary)"));
            };
            let statement = Box::new(Statement::Query(query.clone()));
            return Ok(Request::Copy(Query { statement, script: script.clone() }));
        }
        Statement::ShowVariable { variable } => return Ok(Request::Show(setting_name(variable))),
        Statement::StartTransaction { statements, .. } if statements.is_empty() => Action::Begin,
        Statement::Commit { .. } => Action::Commit,
        Statement::Rollback { savepoint: None, .. } => Action::Rollback,
        Statement::Rollback { .. } => Action::RollbackToSavepoint,
        Statement::Savepoint { .. } => Action::Nothing("SAVEPOINT"),
        Statement::ReleaseSavepoint { .. } => Action::Nothing("RELEASE"),
        Statement::Set(Set::SingleAssignment { variable, values, .. }) => {
            let value = values.iter().map(setting_value).collect::<Vec<_>>().join(", ");
            Action::Set(
                variable.to_string().to_lowercase(),
                Some(value).filter(|value| !value.eq_ignore_ascii_case("default")),
            )
        }
        Statement::Set(_) => Action::Nothing("SET"),
        Statement::Reset(reset) => match &reset.reset {
            ast::Reset::ConfigurationParameter(name) => Action::Set(name.to_string().to_lowercase(), None),
            _ => Action::ResetAll,
        },
        Statement::Deallocate { name, .. } => {
            Action::Deallocate(Some(name.value.clone()).filter(|name| !name.eq_ignore_ascii_case("all")))
        }
        Statement::Discard { .. } => Action::DiscardAll,
        Statement::Close { .. } => Action::Nothing("CLOSE CURSOR"),
        Statement::UNLISTEN { .. } => Action::Nothing("UNLISTEN"),
        Statement::Declare { .. } | Statement::Fetch { .. } | Statement::Prepare { .. } | Statement::Execute { .. } => {
            return Err(error(
                errors::UNSUPPORTED,
                "cursors and PREPARE are not supported in SQL, only as the protocol has them",
            ));
        }
        _ => return Err(read_only()),
    };
    Ok(Request::Action(action))
}

fn is_binary(options: &[CopyOption], legacy_options: &[CopyLegacyOption]) -> bool {
    match (options, legacy_options) {
        ([CopyOption::Format(format)], []) => format.value.eq_ignore_ascii_case("binary"),
        ([], [CopyLegacyOption::Binary]) => true,
        _ => false,
    }
}

fn setting_name(words: &[ast::Ident]) -> String {
    let words: Vec<_> = words.iter().map(|word| word.value.to_lowercase()).collect();
    match words.join(" ").as_str() {
        "time zone" => "timezone".into(),
        "transaction isolation level" => "transaction_isolation".into(),
        _ => words.join("."),
    }
}

fn setting_value(value: &Expr) -> String {
    match value {
        Expr::Value(literal) => literal.value.clone().into_string().unwrap_or_else(|| literal.to_string()),
        other => other.to_string(),
    }
}

fn read_only() -> PgWireError {
    error(errors::READ_ONLY, "this server is read-only, and runs only queries")
}

impl Query {
    pub(super) async fn plan(mut self, session: &Session) -> PgWireResult<LogicalPlan> {
        rewrite::for_any_query(&mut self.statement);
        if !reads_logs(&self.statement) {
            rewrite::for_catalog(&mut self.statement);
        }
        let statement = crate::Statement { parsed: parser::Statement::Statement(self.statement), script: self.script };
        let plan = session.plan(statement).await.map_err(errors::of_query)?;
        if only_reads(&plan) { Ok(plan) } else { Err(read_only()) }
    }
}
