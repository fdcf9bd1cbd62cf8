//! Finds the rules file, and lets its defaults stand in for flags that were not given.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use clap::{Arg, ArgMatches, Command};
use etcetera::BaseStrategy;
use logweir_diagnosis::Rules;

const FILE_NAME: &str = "logweir.toml";

/// A file that comes with a folder must not decide where logs are sent or what is written, so these are all.
const DEFAULTS: [&str; 7] =
    ["cluster-name", "memory-limit", "resend-every", "resolve-after", "threads", "timezone", "year"];

/// As it was when the process began. It is read once, since it may be a pipe.
static RULES: OnceLock<Arc<Rules>> = OnceLock::new();

/// Makes the flags that the defaults in the file are checked against.
static COMMAND_LINE: OnceLock<fn() -> Command> = OnceLock::new();

pub(crate) fn rules() -> Arc<Rules> {
    RULES.get().cloned().unwrap_or_default()
}

/// `chosen` if there is one, else the file in the working folder, else the user's, else no rules.
pub(crate) fn read(chosen: Option<&Path>) -> Result<Arc<Rules>> {
    let own = etcetera::choose_base_strategy().ok().map(|folders| folders.config_dir().join("logweir").join(FILE_NAME));
    let found = || [PathBuf::from(FILE_NAME)].into_iter().chain(own).find(|path| path.exists());
    let Some(path) = chosen.map(Path::to_owned).or_else(found) else { return Ok(Arc::default()) };
    let text = std::fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
    let rules = Rules::from_toml(&path.to_string_lossy(), &text)?;
    let command = COMMAND_LINE.get().context("the command line has not been read")?();
    for (name, setting) in &rules.defaults {
        let flag = flag(&command, name).filter(|_| DEFAULTS.contains(&name.as_str())).ok_or_else(|| {
            rules.mistake(setting, &format!("{name} can have no default here; these can: {}", DEFAULTS.join(", ")))
        })?;
        let alone = Command::new("").arg(Arg::new("value").long("value").value_parser(flag.get_value_parser().clone()));
        if let Err(error) = alone.try_get_matches_from([String::new(), format!("--value={}", setting.value)]) {
            let reason =
                std::error::Error::source(&error).map_or_else(|| error.kind().to_string(), ToString::to_string);
            return Err(rules.mistake(setting, &format!("{name}: {reason}")).into());
        }
    }
    Ok(Arc::new(rules))
}

fn flag<'a>(command: &'a Command, name: &str) -> Option<&'a Arg> {
    let own = command.get_arguments().find(|flag| flag.get_long() == Some(name));
    own.or_else(|| command.get_subcommands().find_map(|command| flag(command, name)))
}

/// Reads the file, if the command that `matches` are for takes one, and reads `arguments` again with its defaults.
pub(crate) fn apply(command: fn() -> Command, matches: ArgMatches, arguments: &[OsString]) -> Result<ArgMatches> {
    COMMAND_LINE.get_or_init(|| command);
    let innermost = std::iter::successors(Some(&matches), |it| Some(it.subcommand()?.1)).last().unwrap_or(&matches);
    if innermost.try_get_one::<bool>("no_config").ok().flatten() != Some(&false) {
        return Ok(matches);
    }
    let rules = read(innermost.get_one::<PathBuf>("config").map(PathBuf::as_path))?;
    let rules = RULES.get_or_init(|| rules);
    Ok(if rules.defaults.is_empty() { matches } else { with_defaults(command(), rules).get_matches_from(arguments) })
}

fn with_defaults(command: Command, rules: &'static Rules) -> Command {
    let with_default = |flag: Arg| match flag.get_long().and_then(|name| rules.defaults.get(name)) {
        Some(setting) => flag.default_value(setting.value.as_str()),
        None => flag,
    };
    command.mut_args(with_default).mut_subcommands(|command| with_defaults(command, rules))
}

/// The files and folders of signatures that `rules` name, which are relative to their file.
pub(crate) fn signature_paths(rules: &Rules) -> Result<Vec<PathBuf>> {
    let folder = rules.file.as_deref().and_then(|file| Path::new(file).parent()).unwrap_or(Path::new(""));
    let path = |setting: &logweir_diagnosis::Setting| {
        let path = folder.join(&setting.value);
        let missing = |error| rules.mistake(setting, &format!("cannot read {}: {error}", path.display()));
        path.metadata().map_err(missing)?;
        Ok(path)
    };
    rules.signatures.iter().map(path).collect()
}
