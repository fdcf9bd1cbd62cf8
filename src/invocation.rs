//! The inputs and flags by which a report was made, so that the command which it suggests reads the same.

use std::sync::OnceLock;

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Args, Command};
use logweir_patterns::redact;

use crate::args::InputArgs;

/// They change how a report is made, and nothing in it.
const WITHOUT_EFFECT: [&str; 4] = ["threads", "memory_limit", "cluster", "partitions"];

static ARGUMENTS: OnceLock<Vec<String>> = OnceLock::new();

/// `matches` are those of the whole command line.
pub(crate) fn remember(matches: &ArgMatches) {
    let Some((_, matches)) = matches.subcommand() else { return };
    let flags = InputArgs::augment_args(Command::new("")).arg(Arg::new("baseline").long("baseline"));
    let is_given = |flag: &&Arg| {
        let id = flag.get_id().as_str();
        matches.try_contains_id(id).is_ok() && matches.value_source(id) == Some(ValueSource::CommandLine)
    };
    let mut words = Vec::new();
    for flag in flags.get_arguments().filter(is_given).filter(|it| !WITHOUT_EFFECT.contains(&it.get_id().as_str())) {
        for value in matches.get_raw(flag.get_id().as_str()).into_iter().flatten().map(|it| it.to_string_lossy()) {
            words.push(match flag.get_long() {
                Some(name) if flag.get_action().takes_values() => format!("--{name}={value}"),
                Some(name) => format!("--{name}"),
                None if value.starts_with('-') && value != "-" => format!("./{value}"),
                None => value.into_owned(),
            });
        }
    }
    ARGUMENTS.get_or_init(|| words);
}

pub(crate) fn arguments(keeps_secrets: bool) -> Vec<String> {
    let words = ARGUMENTS.get().into_iter().flatten();
    words.map(|word| if keeps_secrets { word.clone() } else { redact(word).into_owned() }).collect()
}
