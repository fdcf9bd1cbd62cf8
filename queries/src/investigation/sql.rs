//! A user's SQL, which may only read.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use datafusion::arrow::datatypes::DataType;

use super::inputs::Investigation;
use crate::output::texts;
use crate::rows::only_reads;
use crate::{Filter, parse_script};

const TIME_LIMIT: Duration = Duration::from_secs(60);
const CELL_BYTES: usize = 4000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnKind {
    Time,
    Number,
    Other,
}

/// The first rows of a result, as text.
pub struct Table {
    pub columns: Vec<(String, ColumnKind)>,
    pub rows: Vec<Vec<Option<String>>>,
    pub has_more: bool,
}

impl Investigation {
    /// Runs one query on the records of the time that `period` asks for. Secrets are masked, unless asked otherwise.
    pub async fn sql(&self, sql: &str, period: &Filter, most_rows: usize) -> Result<Table> {
        let answer = tokio::time::timeout(TIME_LIMIT, self.table(sql, period, most_rows)).await;
        answer.ok().with_context(|| {
            format!("the query was stopped after {} s; `logweir sql` has no such limit", TIME_LIMIT.as_secs())
        })?
    }

    async fn table(&self, sql: &str, period: &Filter, most_rows: usize) -> Result<Table> {
        let session = self.session.refiltered(self.shared.filter.between(period.since, period.until), None)?;
        let session = if self.shared.options.keep_secrets {
            session.with_helper_tables()?
        } else {
            session.with_masked_tables()?
        };
        let Ok([statement]) = <[_; 1]>::try_from(parse_script(sql)?) else { bail!("give one statement") };
        let refusal = "only queries are run here; `logweir sql` can also write";
        // Planning a statement that names a file may already read it.
        ensure!(statement.has_rows() && statement.copy_target().is_none(), refusal);
        let plan = session.plan(statement).await?;
        ensure!(only_reads(&plan), refusal);
        let mut result = session.run_plan(plan, sql.into()).await?;
        let kind = |of: &DataType| match of {
            DataType::Timestamp(..) => ColumnKind::Time,
            of if of.is_numeric() => ColumnKind::Number,
            _ => ColumnKind::Other,
        };
        let columns = result.schema().fields().iter().map(|it| (it.name().clone(), kind(it.data_type()))).collect();
        let mut rows = Vec::new();
        while rows.len() <= most_rows
            && let Some(batch) = result.next().await?
        {
            rows.extend(texts(&batch.slice(0, batch.num_rows().min(most_rows + 1 - rows.len())))?);
            tokio::task::yield_now().await;
        }
        let has_more = rows.len() > most_rows;
        rows.truncate(most_rows);
        for cell in rows.iter_mut().flatten().flatten() {
            *cell = self.masked(&cell[..cell.floor_char_boundary(2 * CELL_BYTES)]);
            if cell.len() > CELL_BYTES {
                cell.replace_range(cell.floor_char_boundary(CELL_BYTES).., "…");
            }
        }
        Ok(Table { columns, rows, has_more })
    }
}
