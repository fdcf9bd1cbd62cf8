//! Rows in each output format. Every format is written as the rows arrive.

mod binary;
mod cells;
mod csv;
mod json;
mod markdown;
mod table;

use std::io::Write;
use std::ops::ControlFlow;
use std::path::Path;
use std::str::FromStr;

use datafusion::arrow::array::RecordBatch;

pub(crate) use self::cells::{Cells, json_texts, texts};
use crate::Rows;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    #[default]
    Table,
    Csv,
    Json,
    Jsonl,
    Markdown,
    Parquet,
    Arrow,
}

impl Format {
    /// The names that `from_str` takes.
    pub const NAMES: [&str; 7] = ["table", "csv", "json", "jsonl", "markdown", "parquet", "arrow"];

    /// The format that the name of a file suggests.
    pub fn of_file(path: &Path) -> Option<Format> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "md" => Some(Format::Markdown),
            "ndjson" => Some(Format::Jsonl),
            "feather" => Some(Format::Arrow),
            other => other.parse().ok(),
        }
    }

    pub fn is_binary(self) -> bool {
        matches!(self, Format::Parquet | Format::Arrow)
    }
}

impl FromStr for Format {
    type Err = String;

    fn from_str(name: &str) -> Result<Format, String> {
        Ok(match name {
            "table" => Format::Table,
            "csv" => Format::Csv,
            "json" => Format::Json,
            "jsonl" => Format::Jsonl,
            "markdown" => Format::Markdown,
            "parquet" => Format::Parquet,
            "arrow" => Format::Arrow,
            _ => return Err(format!("expected one of {}", Format::NAMES.join(", "))),
        })
    }
}

/// How rows are written.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Style {
    pub format: Format,
    /// The columns of the terminal that shows the rows; `None` for a file or a pipe.
    pub width: Option<usize>,
    pub colour: bool,
    /// How many rows a table shows.
    pub max_rows: Option<usize>,
    /// Whether a table gives each value a line of its own, even where columns would fit.
    pub expanded: bool,
    /// Whether a CSV cell may start as a spreadsheet formula does.
    pub allow_formulas: bool,
    /// Whether a table that leaves something out names the shell's commands, and not the flags.
    pub in_shell: bool,
}

trait Writer {
    /// Writes a batch, and says whether more are wanted.
    fn write(&mut self, batch: &RecordBatch) -> anyhow::Result<ControlFlow<()>>;
    fn finish(self: Box<Self>) -> anyhow::Result<()>;
}

/// Writes `rows` to `out`, and flushes it.
pub async fn write(mut rows: Rows, style: &Style, out: &mut (dyn Write + Send)) -> anyhow::Result<()> {
    let schema = rows.schema();
    let names = distinct_names(schema.fields().iter().map(|field| field.name()));
    let mut writer: Box<dyn Writer> = match style.format {
        Format::Table => Box::new(table::Table::new(names, &schema, style, out)),
        Format::Csv => Box::new(csv::Csv::new(&names, style, out)?),
        Format::Json => Box::new(json::Json::new(&names, json::Framing::Array, out)),
        Format::Jsonl => Box::new(json::Json::new(&names, json::Framing::Lines, out)),
        Format::Markdown => Box::new(markdown::Markdown::new(&names, &schema, out)?),
        Format::Parquet => Box::new(binary::Parquet::new(names, &schema, out)?),
        Format::Arrow => Box::new(binary::Arrow::new(names, &schema, out)?),
    };
    while let Some(batch) = rows.next().await? {
        if writer.write(&batch)?.is_break() {
            break;
        }
        // Batches may be ready without end, and whoever waits to cancel this must get a turn.
        tokio::task::yield_now().await;
    }
    writer.finish()?;
    Ok(out.flush()?)
}

/// Numbers the names that repeat, as a join's do; a JSON object would keep only one of them.
fn distinct_names<'a>(names: impl Iterator<Item = &'a String>) -> Vec<String> {
    let mut distinct: Vec<String> = Vec::new();
    for name in names {
        let candidates = std::iter::once(name.clone()).chain((2..).map(|number| format!("{name}_{number}")));
        let free = candidates.into_iter().find(|candidate| !distinct.contains(candidate));
        distinct.extend(free);
    }
    distinct
}
