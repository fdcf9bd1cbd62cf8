//! `logweir collect`: saves what `k8s://` reads, as a bundle.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use logweir_diagnosis::phrases;
use logweir_kube::{Bundle, Cluster, Target};
use logweir_patterns::printable;

use crate::inputs::LiveArgs;
use crate::values::{self, Moment};
use crate::{Outcome, messages, progress, terminal};

const EXAMPLES: &str = "\
Examples:
  logweir collect                                  the current context, to logweir-CONTEXT-TIME.tar.gz
  logweir collect k8s://prod/shop --since 1d -o shop.tar.gz
  logweir shop.tar.gz                              the report on it, anywhere";

/// An ARN tells clusters apart only at its end.
const CONTEXT_CHARACTERS: usize = 48;

/// Save a running cluster's state, Events and logs as a bundle without secrets
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// k8s://[CONTEXT][/NAMESPACE]
    #[arg(value_name = "CLUSTER", value_parser = target, default_value = Target::SCHEME)]
    target: Target,
    /// The .tar.gz to write, or - for standard output [default: logweir-CONTEXT-TIME.tar.gz]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Logs from this time on: RFC 3339, a date, 13:45 (today, in UTC), or a time ago [default: 3h]
    #[arg(long, value_name = "TIME", value_parser = values::moment)]
    since: Option<Moment>,
    #[command(flatten)]
    live: LiveArgs,
}

fn target(text: &str) -> Result<Target, String> {
    Target::parse(Path::new(text)).ok_or_else(|| "expected k8s://[CONTEXT][/NAMESPACE]".to_owned())
}

pub(crate) async fn run(args: Args) -> Result<Outcome> {
    let now = Timestamp::now();
    let today = TimeZone::UTC.to_datetime(now).date();
    let since = args.since.and_then(|moment| moment.nanoseconds(&TimeZone::UTC, Some(today)));
    let since = since.map(|since| Timestamp::from_nanosecond(since.into())).transpose()?;
    let cluster = Cluster::connect(&args.target).await?;
    let name = format!("logweir-{}-{}", file_name(cluster.context()), now.strftime("%Y%m%dT%H%M%SZ"));
    let output = args.output.unwrap_or_else(|| format!("{name}.tar.gz").into());
    let cannot_write = || format!("cannot write {}", output.display());
    check(&output).with_context(cannot_write)?;

    progress::begin(&[]);
    let bundle = args.live.collect(&cluster, since).await?;
    progress::end();
    let faults: Vec<_> = bundle.gaps.iter().filter(|gap| gap.is_fault).collect();
    faults.iter().for_each(|gap| messages::warning(format_args!("{}: {}", cluster.url(), gap.text)));
    ensure!(bundle.objects > 0 || faults.is_empty(), "nothing of {} could be read", cluster.url());
    save(&bundle, &name, &output).with_context(cannot_write)?;
    if is_replaceable(&output) {
        let (objects, logs) = (phrases::count(bundle.objects, "object"), phrases::count(bundle.logs, "log"));
        let mut out = terminal::output(None)?;
        writeln!(out, "saved {objects} and {logs} in {}", printable(&output.to_string_lossy()))?;
        out.flush()?;
    }
    Ok(Outcome::incomplete_if(!faults.is_empty()))
}

fn file_name(context: &str) -> String {
    let safe: String = context.chars().map(|it| if it.is_ascii_alphanumeric() { it } else { '-' }).collect();
    safe[safe.len().saturating_sub(CONTEXT_CHARACTERS)..].to_owned()
}

/// Standard output, a device, a pipe or a link is written to as it is.
fn is_replaceable(output: &Path) -> bool {
    output != Path::new("-") && output.symlink_metadata().ok().is_none_or(|found| found.is_file())
}

fn folder_of(output: &Path) -> &Path {
    output.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Finds before the collection, which may take minutes, what would keep it from being saved.
fn check(output: &Path) -> Result<()> {
    ensure!(output != Path::new("-") || !io::stdout().is_terminal(), "standard output is a terminal");
    ensure!(!output.is_dir(), "it is a folder");
    if is_replaceable(output) {
        tempfile::tempfile_in(folder_of(output))?;
    }
    Ok(())
}

/// A file gets its name only when it is whole.
fn save(bundle: &Bundle, name: &str, output: &Path) -> Result<()> {
    if !is_replaceable(output) {
        return Ok(bundle.pack(name, terminal::output(Some(output))?)?);
    }
    let file = tempfile::Builder::new().prefix(".logweir-").suffix(".partial").tempfile_in(folder_of(output))?;
    bundle.pack(name, BufWriter::new(file.as_file()))?;
    file.as_file().sync_all()?;
    file.persist(output)?;
    Ok(())
}
