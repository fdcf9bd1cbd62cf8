//! Where results go, and what that place can show.

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;

use anyhow::Context;

/// The columns of standard output, if it is a terminal.
pub(crate) fn width() -> Option<usize> {
    let stdout = io::stdout();
    IsTerminal::is_terminal(&stdout)
        .then(|| terminal_size::terminal_size_of(stdout).map_or(80, |(width, _)| usize::from(width.0)))
}

/// The file that `-o` names, else standard output. Flush it: dropping it would hide a failed write.
///
/// Write results here and not with `println!`, which panics on a closed pipe.
pub(crate) fn output(file: Option<&Path>) -> anyhow::Result<BufWriter<Box<dyn Write + Send>>> {
    crate::progress::end();
    let target: Box<dyn Write + Send> = match file.filter(|path| *path != Path::new("-")) {
        Some(path) => Box::new(File::create(path).with_context(|| format!("cannot write {}", path.display()))?),
        None => Box::new(io::stdout()),
    };
    Ok(BufWriter::with_capacity(1 << 16, target))
}
