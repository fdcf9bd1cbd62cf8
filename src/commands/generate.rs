//! `logweir generate`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Context;
use clap::CommandFactory;
use clap_complete::Shell;

use crate::cli::Cli;
use crate::{Outcome, terminal};

const EXAMPLES: &str = "\
Examples:
  logweir generate completions bash > ~/.local/share/bash-completion/completions/logweir
  logweir generate man ~/.local/share/man/man1";

/// Write shell completions or man pages
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(subcommand)]
    what: What,
}

#[derive(clap::Subcommand)]
enum What {
    /// Print the completions for a shell
    #[command(after_help = EXAMPLES)]
    Completions { shell: Shell },
    /// Write a man page for each command into a folder
    #[command(after_help = EXAMPLES)]
    Man { folder: PathBuf },
}

pub(crate) fn run(args: Args) -> anyhow::Result<Outcome> {
    match args.what {
        What::Completions { shell } => {
            // The generator panics if a write fails.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "logweir", &mut script);
            let mut out = terminal::output(None)?;
            out.write_all(&script)?;
            out.flush()?;
        }
        What::Man { folder } => std::fs::create_dir_all(&folder)
            .and_then(|()| clap_mangen::generate_to(Cli::command(), &folder))
            .with_context(|| format!("cannot write to {}", folder.display()))?,
    }
    Ok(Outcome::Done)
}
