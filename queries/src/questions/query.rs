//! SQL with its values beside it.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Result, bail};
use datafusion::common::ScalarValue;
use datafusion::sql::parser;
use logweir_patterns::printable;

use crate::output::texts;
use crate::{Rows, Session, Statement, statement};

/// One statement and the values of its placeholders. It displays as SQL that `logweir sql` can run.
#[derive(Clone, Debug)]
pub struct Query {
    sql: String,
    values: BTreeMap<String, ScalarValue>,
}

impl Query {
    pub(crate) fn new(sql: &str) -> Query {
        Query { sql: sql.to_owned(), values: BTreeMap::new() }
    }

    /// Gives `$name` its value.
    pub(crate) fn set(&mut self, name: &str, value: impl Into<ScalarValue>) {
        self.values.insert(format!("${name}"), value.into());
    }

    /// A new placeholder for `value`.
    pub(crate) fn placeholder(&mut self, value: impl Into<ScalarValue>) -> String {
        let name = format!("value{}", self.values.len());
        self.set(&name, value);
        format!("${name}")
    }

    /// Puts SQL of our own in the place of `{slot}`.
    pub(crate) fn fill(&mut self, slot: &str, sql: &str) {
        self.sql = self.sql.replace(&format!("{{{slot}}}"), sql);
    }

    /// All of its rows, as text.
    pub(crate) async fn texts(&self, session: &Session) -> Result<Vec<Vec<Option<String>>>> {
        let (mut rows, mut all) = (self.run(session).await?, Vec::new());
        while let Some(batch) = rows.next().await? {
            all.extend(texts(&batch)?);
        }
        Ok(all)
    }

    pub async fn run(&self, session: &Session) -> Result<Rows> {
        let Some(parser::Statement::Statement(mut parsed)) = statement::parse(&self.sql)?.pop() else {
            bail!("not a query: {}", self.sql);
        };
        statement::bind(&mut parsed, |name| self.values.get(name).cloned())?;
        session.run(Statement { parsed: parser::Statement::Statement(parsed), script: self.sql.as_str().into() }).await
    }
}

impl fmt::Display for Query {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rest = self.sql.trim_end();
        while let Some(start) = rest.find('$') {
            let name_length = rest[start + 1..].bytes().take_while(u8::is_ascii_alphanumeric).count();
            let (before, name) = rest[..start + 1 + name_length].split_at(start);
            match self.values.get(name) {
                Some(ScalarValue::Utf8(Some(text))) => write!(f, "{before}{}", quote(text))?,
                Some(number) => write!(f, "{before}{number}")?,
                None => write!(f, "{before}{name}")?,
            }
            rest = &rest[start + name.len()..];
        }
        writeln!(f, "{rest};")
    }
}

/// `text` as an SQL literal that is safe to print.
fn quote(text: &str) -> String {
    if printable(text) == text {
        return format!("'{}'", text.replace('\'', "''"));
    }
    let escape = |c: char| match c {
        '\'' | '\\' => format!("\\{c}"),
        ' '..='~' => c.to_string(),
        _ => format!("\\U{:08X}", u32::from(c)),
    };
    format!("E'{}'", text.chars().map(escape).collect::<String>())
}
