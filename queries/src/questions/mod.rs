//! The questions that have a command of their own: `rate`, `first` and `show`.
//!
//! Each makes a [`Query`] from a file in `sql/`, and prints its rows as text. They state their [`Selection`] in the
//! SQL, so give them a [`Session`](crate::Session) without a filter.

mod chart;
mod first;
mod key;
mod query;
mod rate;
mod selection;
mod show;

use datafusion::arrow::array::RecordBatch;

pub use self::first::First;
pub use self::key::Key;
pub use self::query::Query;
pub use self::rate::Rate;
pub use self::selection::Selection;
pub use self::show::{Places, Show};
use crate::output::Cells;

/// The width of text when there is no terminal to ask.
const WIDTH: usize = 80;

/// The rows of `batch`, as text.
fn texts(batch: &RecordBatch) -> anyhow::Result<Vec<Vec<Option<String>>>> {
    let mut columns = Cells::of_batch(batch)?;
    let row = |row| columns.iter_mut().map(|cells| cells.get(row).map(String::from)).collect();
    Ok((0..batch.num_rows()).map(row).collect())
}

/// `2023-10-26T13:45:01.5Z` as `2023-10-26 13:45:01`.
fn clock(time: &str) -> String {
    time.chars().take(19).map(|c| if c == 'T' { ' ' } else { c }).collect()
}

/// `file:line`, or only the source for a record from a collector.
fn place(source: &str, line: Option<&str>) -> String {
    let source = logweir_patterns::printable(source);
    line.map_or_else(|| source.to_string(), |line| format!("{source}:{line}"))
}
