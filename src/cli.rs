//! The command line as a whole, where `logweir INPUT...` means `logweir report INPUT...`.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use clap::error::{ContextKind, ErrorKind};
use clap::{CommandFactory, FromArgMatches, Parser};

use crate::commands::Command;
use crate::{config, invocation, plugin};

const EXAMPLES: &str = "\
Examples:
  logweir must-gather.tar.gz                    what is wrong, since when, and what to check
  logweir show must-gather.tar.gz --finding 1   the lines of its first problem
  logweir ui must-gather.tar.gz                 the same in a browser
  logweir k8s://                                the same for the cluster of the current context
  kubectl logweir -n shop                       when linked as kubectl-logweir; also -A, --context, --kubeconfig
  kubectl logs etcd-0 | logweir -               the same from standard input
  logweir rate /var/log/pods --level error      errors per interval, with a chart
  logweir ingest --store weir /var/log          keep the records as Parquet
  logweir sql weir                              ask anything else

Exit codes: 0 done; 1 --fail-on was met; 2 nothing could be done; 3 done, but an input was damaged or unreadable.";

/// Finds what is wrong in a Kubernetes cluster, since when, how often, and what to check.
///
/// An INPUT holds logs, manifests or kubectl's text: a file, a folder, an archive, - for standard input, or a store. k8s://[CONTEXT][/NAMESPACE] is a running cluster. Without a command, logweir reports on it.
#[derive(Parser)]
#[command(name = "logweir", version, after_help = EXAMPLES, max_term_width = 120)]
#[command(override_usage = "logweir [OPTIONS] <INPUT>...\n       logweir <COMMAND> [OPTIONS] [ARGS]...")]
pub(crate) struct Cli {
    #[command(subcommand)]
    command: Command,
}

/// Reads the process's arguments. Exits after help, or with the reason why they are wrong.
pub(crate) fn parse() -> anyhow::Result<Command> {
    let mut arguments: Vec<OsString> = plugin::arguments(Cli::command, std::env::args_os().collect());
    let matches = Cli::command().try_get_matches_from(&arguments).unwrap_or_else(|error| {
        if !arguments.get(1).is_some_and(|first| means_report(first, &error)) {
            error.exit();
        }
        arguments.insert(1, "report".into());
        Cli::command().get_matches_from(&arguments)
    });
    invocation::remember(&matches);
    Ok(Cli::from_arg_matches(&config::apply(Cli::command, matches, &arguments)?)?.command)
}

/// Whether arguments that start with `first`, and gave `error` as they stand, are those of `report`.
fn means_report(first: &OsStr, error: &clap::Error) -> bool {
    if first == "help" || Cli::command().find_subcommand(first).is_some() {
        return false;
    }
    match error.kind() {
        ErrorKind::DisplayHelp | ErrorKind::DisplayVersion => false,
        ErrorKind::InvalidSubcommand => {
            let is_word = first.as_encoded_bytes().iter().all(u8::is_ascii_alphabetic);
            let is_misspelt = is_word && error.get(ContextKind::SuggestedSubcommand).is_some();
            !is_misspelt || Path::new(first).exists()
        }
        _ => true,
    }
}
