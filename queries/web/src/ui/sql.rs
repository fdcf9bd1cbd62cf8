//! A query, its table and its chart.

use anyhow::Result;
use askama::Template;
use logweir_diagnosis::phrases;
use logweir_queries::investigation::{ColumnKind, Investigation, Table};

use super::address::Address;
use super::chart::Chart;
use super::frame::failure;

const MOST_ROWS: usize = 1000;
const EXAMPLES: [(&str, &str); 4] = [
    (
        "Errors by writer",
        "SELECT component, sum(repeats) AS errors\nFROM logs\nWHERE level IN ('error', 'fatal')\nGROUP BY 1\nORDER BY 2 DESC\nLIMIT 20",
    ),
    (
        "Levels by minute",
        "SELECT date_trunc('minute', ts) AS minute, level, count(*) AS records\nFROM logs\nGROUP BY 1, 2\nORDER BY 1",
    ),
    ("Restarts", "SELECT name, restarts, namespace, reason\nFROM pods\nWHERE restarts > 0\nORDER BY restarts DESC"),
    ("Tables and columns", "SELECT table_name, column_name, data_type\nFROM information_schema.columns"),
];

#[derive(Template)]
#[template(path = "sql.html")]
struct Answer<'a> {
    table: &'a Table,
    chart: Option<Chart>,
}

#[derive(Template)]
#[template(path = "examples.html")]
struct Examples<'a> {
    address: &'a Address,
}

pub(super) async fn content(investigation: Investigation, address: Address) -> Result<String> {
    let examples = Examples { address: &address }.render()?;
    let Some(sql) = address.get("sql") else { return Ok(examples) };
    Ok(match investigation.sql(sql, &address.period()?, MOST_ROWS).await {
        Ok(table) => examples + &Answer { table: &table, chart: Chart::of(&table) }.render()?,
        Err(error) => examples + &failure(&error, &investigation),
    })
}

impl Answer<'_> {
    fn rows(&self) -> String {
        phrases::count(self.table.rows.len() as u64, "row")
    }

    fn class(&self, column: usize) -> &'static str {
        if self.table.columns[column].1 == ColumnKind::Number { "number" } else { "" }
    }
}
