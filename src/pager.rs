//! Long output on a terminal goes through the user's pager.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::process::{Child, Command, Stdio};

/// Ends if all fits on one screen, shows colours, leaves the text on the screen, and ends on Ctrl-C as logweir does.
const LESS: &str = "FRXK";

/// Dropping it waits until the user has left the pager.
pub(crate) struct Pager(Child);

impl Pager {
    /// `None` without a terminal or a pager, and if the variable that names one is empty.
    pub(crate) fn start() -> Option<(Pager, BufWriter<Box<dyn Write + Send>>)> {
        let line = ["LOGWEIR_PAGER", "PAGER"].into_iter().find_map(|name| std::env::var(name).ok());
        let mut words = line.as_deref().unwrap_or("less").split_whitespace();
        let mut command = Command::new(words.next().filter(|_| io::stdout().is_terminal())?);
        command.args(words).stdin(Stdio::piped()).env("LESS", std::env::var_os("LESS").unwrap_or(LESS.into()));
        crate::progress::end();
        let mut child = command.spawn().ok()?;
        let input: Box<dyn Write + Send> = Box::new(child.stdin.take()?);
        Some((Pager(child), BufWriter::new(input)))
    }
}

impl Drop for Pager {
    fn drop(&mut self) {
        let _ = self.0.wait();
    }
}
