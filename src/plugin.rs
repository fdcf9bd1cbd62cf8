//! Under the name `kubectl-logweir`, kubectl's flags choose a cluster, which is the input unless another is given.

use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::path::Path;

use clap::Command;
use clap::error::ErrorKind;
use clap::parser::ValueSource;
use logweir_kube::Target;

const NAME: &str = "kubectl-logweir";
const READERS: [&str; 12] =
    ["report", "ingest", "sql", "rate", "first", "show", "ui", "mcp", "sources", "tail", "collect", "serve"];

/// What kubectl's flags say.
#[derive(Debug, Default)]
struct Choice {
    context: Option<String>,
    namespace: Option<String>,
    kubeconfig: Option<String>,
    has_all_namespaces: bool,
}

/// The process's arguments as `logweir` itself takes them. Exits with the reason if they are wrong.
pub(crate) fn arguments(cli: fn() -> Command, given: Vec<OsString>) -> Vec<OsString> {
    if given.first().and_then(|program| Path::new(program).file_name()) != Some(OsStr::new(NAME)) {
        return given;
    }
    let (arguments, kubeconfig) = translate(&cli(), &given[1..]).unwrap_or_else(|message| fail(&message));
    let Some(kubeconfig) = kubeconfig else { return arguments };
    // A process cannot safely change its own environment, so it begins again.
    let error = match std::env::current_exe() {
        Ok(program) => std::process::Command::new(program)
            .arg0("logweir")
            .args(&arguments[1..])
            .env("KUBECONFIG", kubeconfig)
            .exec(),
        Err(error) => error,
    };
    fail(&format!("cannot start again with --kubeconfig: {error}"))
}

fn fail(message: &str) -> ! {
    clap::Error::raw(ErrorKind::InvalidValue, format!("{message}\n")).exit()
}

/// Gives a whole command line, and the kubeconfig that was named.
fn translate(cli: &Command, given: &[OsString]) -> Result<(Vec<OsString>, Option<String>), String> {
    let (choice, rest) = split(given)?;
    let first = rest.first().and_then(|first| first.to_str()).unwrap_or_default().to_owned();
    let is_command = cli.find_subcommand(&first).is_some();
    let mut arguments = [vec![OsString::from("logweir")], rest].concat();
    if matches!(first.as_str(), "help" | "-h" | "--help" | "-V" | "--version")
        || (is_command && !READERS.contains(&first.as_str()))
    {
        return Ok((arguments, None));
    }
    if !is_command {
        arguments.insert(1, "report".into());
    }
    let namespace = choice.namespace.filter(|_| !choice.has_all_namespaces);
    let inputs = inputs(cli, &arguments);
    if inputs.is_empty() {
        let (context, namespace) = (choice.context.unwrap_or_default(), namespace.unwrap_or_default());
        arguments.insert(2, format!("{}{context}/{namespace}", Target::SCHEME).into());
    } else if choice.context.is_some() || (namespace.is_some() && first == "collect") {
        return Err(format!("kubectl's flags and {} both name the input; give one of them", inputs[0].display()));
    } else if let Some(namespace) = namespace {
        arguments.insert(2, format!("--namespace={namespace}").into());
    }
    Ok((arguments, choice.kubeconfig))
}

/// Takes kubectl's flags out, wherever they stand.
fn split(given: &[OsString]) -> Result<(Choice, Vec<OsString>), String> {
    let (mut choice, mut rest, mut given) = (Choice::default(), Vec::<OsString>::new(), given.iter());
    while let Some(argument) = given.next() {
        let text = argument.to_str().unwrap_or_default();
        let (flag, attached) = match text.strip_prefix("-n").filter(|name| !name.is_empty()) {
            Some(name) => ("-n", Some(name.trim_start_matches('='))),
            None => text.split_once('=').map_or((text, None), |(flag, value)| (flag, Some(value))),
        };
        let mut value = || {
            let value = attached.or_else(|| given.next()?.to_str().filter(|next| !next.starts_with('-')));
            value.map(str::to_owned).ok_or_else(|| format!("{flag} needs a value"))
        };
        match flag {
            "-n" | "--namespace" => choice.namespace = Some(value()?),
            "--kubeconfig" => choice.kubeconfig = Some(value()?),
            "-A" | "--all-namespaces" => choice.has_all_namespaces = attached != Some("false"),
            "--context" => {
                let value = value()?;
                // `show` has a flag of that name too, for a number of lines.
                if rest.first().is_some_and(|command| command == "show") && value.parse::<u32>().is_ok() {
                    rest.push(format!("--context={value}").into());
                } else {
                    choice.context = Some(value);
                }
            }
            "--" => rest.extend(std::iter::once(argument).chain(given.by_ref()).cloned()),
            _ => rest.push(argument.clone()),
        }
    }
    Ok((choice, rest))
}

/// What a command line gives as the positional arguments of its command, whatever else is wrong with it.
fn inputs(cli: &Command, arguments: &[OsString]) -> Vec<OsString> {
    let find = || {
        let matches = cli.clone().ignore_errors(true).try_get_matches_from(arguments).ok()?;
        let (name, matches) = matches.subcommand()?;
        let id = cli.find_subcommand(name)?.get_positionals().next()?.get_id().as_str();
        let values = matches.get_raw(id).filter(|_| matches.value_source(id) == Some(ValueSource::CommandLine))?;
        Some(values.map(OsStr::to_owned).collect())
    };
    find().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn translated(line: &str) -> Result<String, String> {
        let (arguments, _) = translate(
            &<crate::cli::Cli as clap::CommandFactory>::command(),
            &line.split_whitespace().map(OsString::from).collect::<Vec<_>>(),
        )?;
        Ok(arguments[1..].iter().map(|it| it.to_str().unwrap()).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn the_flags_of_kubectl_name_the_input_wherever_they_stand() {
        for (line, expected) in [
            ("", "report k8s:///"),
            ("-n shop --format json", "report k8s:///shop --format json"),
            ("-nshop -A --kubeconfig=other", "report k8s:///"),
            ("--context a/b:1 --namespace=shop collect -o -", "collect k8s://a/b:1/shop -o -"),
            ("tail --store weir -n=shop", "tail k8s:///shop --store weir"),
            ("show --context prod --context 3 --grep x", "show k8s://prod/ --context=3 --grep x"),
            ("-n shop bundle.tgz", "report --namespace=shop bundle.tgz"),
            ("sql -- -name", "sql -- -name"),
            ("signatures list", "signatures list"),
            ("--help", "--help"),
        ] {
            assert_eq!(translated(line).as_deref(), Ok(expected), "{line}");
        }
    }

    #[test]
    fn a_flag_without_a_value_or_beside_another_input_is_refused() {
        assert_eq!(translated("-n --all"), Err("-n needs a value".to_owned()));
        assert!(translated("--context prod bundle.tgz").unwrap_err().contains("bundle.tgz"));
    }
}
