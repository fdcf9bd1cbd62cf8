//! `logweir signatures`: look at the catalogue, and test signatures.

mod list;
mod show;
mod test;
mod trial;

use std::io::Write;

use crate::{Outcome, colour, terminal};

const EXAMPLES: &str = "\
Examples:
  logweir signatures list etcd                        those that mention etcd
  logweir signatures show cidr-exhausted              its cause, what to check, its wordings
  logweir signatures test mine.toml                   run the examples and counter-examples of your own
  logweir signatures test mine.toml --on /var/log     and see what they match there
  logweir signatures test --line 'unknown flag: --x'  how a line is read, and what matches it";

/// List, show and test the signatures of known failures
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    List(list::Args),
    Show(show::Args),
    Test(test::Args),
}

pub(crate) async fn run(args: Args) -> anyhow::Result<Outcome> {
    let mut out = terminal::output(None)?;
    let outcome = match args.command {
        Command::List(args) => list::run(&args, &mut out).map(|()| Outcome::Done),
        Command::Show(args) => show::run(&args, &mut out).map(|()| Outcome::Done),
        Command::Test(args) => test::run(args, &mut out),
    }?;
    out.flush()?;
    Ok(outcome)
}

fn write_json(out: &mut impl Write, signatures: &[&logweir_patterns::Signature]) -> anyhow::Result<()> {
    serde_json::to_writer_pretty(&mut *out, signatures)?;
    Ok(writeln!(out)?)
}

/// The style of a heading on standard output.
fn bold() -> anstyle::Style {
    if colour::has_colour(&std::io::stdout()) { anstyle::Style::new().bold() } else { anstyle::Style::new() }
}
