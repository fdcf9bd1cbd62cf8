//! `logweir_queries::output`

use std::fmt::Debug;
use std::io::Write;
use std::path::Path;
use std::str::FromStr;

use logweir_queries::Rows;
use logweir_queries::output::{Format, Style, write};

implements!(Format: Clone + Copy + Debug + Default + PartialEq + Eq);
fn format(it: Format) {
    match it {
        Format::Table
        | Format::Csv
        | Format::Json
        | Format::Jsonl
        | Format::Markdown
        | Format::Parquet
        | Format::Arrow => {}
        _ => {}
    }
}
fn format_of_file(path: &Path) -> Option<Format> {
    Format::of_file(path)
}
fn format_is_binary(it: Format) -> bool {
    Format::is_binary(it)
}
const _: [&str; 7] = Format::NAMES;
implements!(Format: FromStr);
implements!(Style: Clone + Copy + Debug + Default);
fields!(Style { format: Format, width: Option<usize>, colour: bool, max_rows: Option<usize>, expanded: bool, allow_formulas: bool, in_shell: bool, .. });
async fn call_write(rows: Rows, style: &Style, out: &mut (dyn Write + Send)) -> anyhow::Result<()> {
    write(rows, style, out).await
}
