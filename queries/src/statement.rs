//! SQL text to statements, and values into their placeholders.

use std::ops::ControlFlow;

use datafusion::common::{ScalarValue, plan_err};
use datafusion::error::Result;
use datafusion::prelude::lit;
use datafusion::sql::parser::{DFParser, Statement};
use datafusion::sql::sqlparser::ast::{self, Value, visit_expressions_mut};
use datafusion::sql::sqlparser::dialect::{Dialect, GenericDialect, PostgreSqlDialect};
use datafusion::sql::sqlparser::tokenizer::{Token, Tokenizer};
use datafusion::sql::unparser::expr_to_sql;

/// A chain such as `a OR b OR ...` is as deep as it is long, and too deep a one would overflow the stack.
const MAX_TERMS: usize = 4000;

pub(crate) fn parse(sql: &str) -> Result<Vec<Statement>> {
    check_length(sql)?;
    // Only PostgreSQL's dialect binds `->>` tighter than `=`; only the generic one has `SELECT * EXCLUDE` and the like.
    let parse = |dialect: &dyn Dialect| DFParser::parse_sql_with_dialect(sql, dialect);
    Ok(parse(&PostgreSqlDialect {}).or_else(|_| parse(&GenericDialect))?.into())
}

pub(crate) fn check_length(sql: &str) -> Result<()> {
    if sql.len() <= MAX_TERMS {
        return Ok(());
    }
    let tokens = Tokenizer::new(&GenericDialect, sql).tokenize().unwrap_or_default();
    let is_term = |token: &&Token| {
        use Token::{Comma, Number, Placeholder, SingleQuotedString, Whitespace};
        !matches!(token, Whitespace(_) | Comma | Number(..) | SingleQuotedString(_) | Placeholder(_))
    };
    if tokens
        .split(|token| *token == Token::SemiColon)
        .any(|statement| statement.iter().filter(is_term).count() > MAX_TERMS)
    {
        return plan_err!("a statement may have {MAX_TERMS} words and operators; use IN (...) for a long list");
    }
    Ok(())
}

/// Whether `sql` ends with the semicolon of a statement, and not inside a text or a comment.
pub fn is_complete(sql: &str) -> bool {
    let tokens = Tokenizer::new(&GenericDialect, sql).tokenize();
    match tokens {
        Ok(tokens) => tokens
            .iter()
            .rfind(|token| !matches!(token, Token::Whitespace(_)))
            .is_none_or(|last| *last == Token::SemiColon),
        Err(error) => !crate::workarounds::messages::is_unterminated(&error.message),
    }
}

/// Puts values in the place of `$name` or `$1`. They enter the parsed statement, so none is ever read as SQL.
pub(crate) fn bind(statement: &mut ast::Statement, value_of: impl Fn(&str) -> Option<ScalarValue>) -> Result<()> {
    bind_literals(statement, |name| value_of(name).map(literal))
}

pub(crate) fn bind_literals(
    statement: &mut ast::Statement,
    literal_of: impl Fn(&str) -> Option<Result<ast::Expr>>,
) -> Result<()> {
    let replaced = visit_expressions_mut(statement, |expr| {
        if let ast::Expr::Value(value) = expr
            && let Value::Placeholder(name) = &value.value
        {
            match literal_of(name).unwrap_or_else(|| plan_err!("no value was given for {name}")) {
                Ok(literal) => *expr = literal,
                Err(error) => return ControlFlow::Break(error),
            }
        }
        ControlFlow::Continue(())
    });
    replaced.break_value().map_or(Ok(()), Err)
}

pub(crate) fn literal(value: ScalarValue) -> Result<ast::Expr> {
    expr_to_sql(&lit(value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_semicolon_of_the_statement_completes_it() {
        for sql in ["SELECT 1;", "SELECT ';'\n; -- done", "", "-- nothing"] {
            assert!(is_complete(sql), "{sql}");
        }
        for sql in ["SELECT 1", "SELECT 'a;", "SELECT \"a;", "SELECT 1 -- ;", "SELECT 1; SELECT", "SELECT 1 /* ;"] {
            assert!(!is_complete(sql), "{sql}");
        }
    }
}
