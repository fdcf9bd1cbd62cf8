//! `logweir report`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use logweir_diagnosis::numbering;
use logweir_queries::investigation::Investigation;
use logweir_queries::report::{self, Report};
use logweir_queries::{Inputs, Session};

use super::diagnosing::BaselineArgs;
use crate::args::InputArgs;
use crate::inputs::{InputFiles, warn_of_faults};
use crate::{Outcome, colour, invocation, messages, terminal};

const EXAMPLES: &str = "\
Examples:
  logweir must-gather.tar.gz                       the same as logweir report must-gather.tar.gz
  logweir report /var/log/pods -o report.html      one page to pass on
  logweir report weir --finding 2 --format md      one problem, for a ticket
  logweir report weir --since 2h --format json     the last two hours of a store
  logweir report today/ --baseline yesterday/      what is different from a good day
  logweir report weir --since 2h --baseline 1d     what is different from the same hours yesterday
  logweir report weir --where cluster=east         one of the clusters in a store
  logweir report e2e-logs/ --fail-on finding       fail a CI job";

/// Say what is wrong, since when, how often, and what to check
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The form of the report [default: by the name given to -o, else text]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Write the report to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Tell every finding in full, and list all that needs no action
    #[arg(long)]
    all: bool,
    /// Tell only this problem, by its number or id, to paste into a ticket
    #[arg(long, value_name = "N|ID")]
    finding: Option<String>,
    #[command(flatten)]
    baseline: BaselineArgs,
    /// Exit with 1 if there is any finding, or any flood
    #[arg(long, value_enum, value_name = "WHAT")]
    fail_on: Option<FailOn>,
    /// Leave tokens, passwords and keys as they are
    #[arg(long)]
    no_redact: bool,
    #[command(flatten)]
    input: InputArgs,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    #[value(alias = "md")]
    Markdown,
    Json,
    Html,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FailOn {
    Finding,
    Flood,
}

pub(crate) async fn run(args: Args) -> anyhow::Result<Outcome> {
    let format = args.format();
    let files = InputFiles::new(args.input.inputs.iter().chain(&args.baseline.baseline), &args.input.read)?;
    files.spare(args.output.as_deref()).await?;
    let mut inputs = args.input.open().await?;
    inputs.options.rules.unknown_ids(&inputs.options.catalogue).iter().for_each(messages::warning);
    let (mut options, note) = args.baseline.options(&args.input, &mut inputs).await?;
    // The reader of a page cannot run it again with --all.
    options.all = args.all || format == report::Format::Html || args.finding.is_some();
    (options.keep_secrets, options.surroundings) = (args.no_redact, format == report::Format::Html);
    let mut analysis = report::analyse(&inputs, &options).await?;
    let can_be_read_again =
        args.input.inputs.iter().all(|path| path.is_file() || path.is_dir() || path.starts_with("s3:"));
    if analysis.report.summary.records == 0
        && analysis.report.findings.is_empty()
        && can_be_read_again
        && find_pods(&mut inputs).await?
    {
        analysis = report::analyse(&inputs, &options).await?;
    }
    if let Some(note) = note {
        analysis.report.summary.notes.insert(0, note);
    }
    let outcome = warn_of_faults(&analysis.loose_sources);
    let is_unread =
        inputs.stores.is_empty() && analysis.loose_sources.iter().all(|source| source.records + source.objects() == 0);
    ensure!(outcome == Outcome::Done || !is_unread, "no input could be read");

    let has_failed = args.fail_on.is_some_and(|what| what.is_in(&analysis.report));
    // A mistyped name must not pass for a healthy system, whereas a healthy one may well have nothing at a level.
    let is_emptied = analysis.report.summary.records == 0
        && analysis.report.findings.is_empty()
        && inputs.filter.level.is_none()
        && inputs.filter.expr().is_some();
    analysis.report.arguments = invocation::arguments(args.no_redact);
    if let Some(name) = &args.finding {
        numbering::keep_one_problem(&mut analysis.report, name).map_err(anyhow::Error::msg)?;
    }
    let mut out = terminal::output(args.output.as_deref())?;
    let written = report::render(&analysis.report, format, args.all, &mut out).and_then(|()| out.flush());
    ensure!(args.fail_on.is_none() || !is_emptied, "the filters left no records, so --fail-on has nothing to judge");
    match written {
        // `logweir --fail-on finding | head` must still fail.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error).context("cannot write the report"),
        _ if has_failed => Ok(Outcome::FailOnMet),
        _ => Ok(outcome),
    }
}

/// Lets `--pod` name a workload or the start of a name, which costs another reading. Says whether it does.
async fn find_pods(inputs: &mut Inputs) -> anyhow::Result<bool> {
    if inputs.filter.pod.iter().all(|name| name.contains('*')) {
        return Ok(false);
    }
    let mut unfiltered = inputs.clone();
    let asked = std::mem::take(&mut unfiltered.filter);
    let session = Session::open(&unfiltered).await?;
    let investigation = Investigation::new(&session, &unfiltered, Default::default(), Vec::new())?;
    investigation.find_pods(&mut inputs.filter).await?.iter().for_each(messages::note);
    Ok(inputs.filter != asked)
}

impl Args {
    fn format(&self) -> report::Format {
        let file = self.output.as_deref().filter(|path| *path != Path::new("-"));
        let extension = file.and_then(Path::extension).map(|extension| extension.to_string_lossy().to_lowercase());
        let named = match extension.as_deref() {
            Some("md" | "markdown") => Format::Markdown,
            Some("json") => Format::Json,
            Some("html" | "htm") => Format::Html,
            _ => Format::Text,
        };
        match self.format.unwrap_or(named) {
            Format::Text => report::Format::Text {
                width: terminal::width().filter(|_| file.is_none()).unwrap_or(80),
                colour: file.is_none() && colour::has_colour(&io::stdout()),
            },
            Format::Markdown => report::Format::Markdown,
            Format::Json => report::Format::Json,
            Format::Html => report::Format::Html,
        }
    }
}

impl FailOn {
    fn is_in(self, report: &Report) -> bool {
        match self {
            FailOn::Finding => !report.findings.is_empty(),
            FailOn::Flood => report.findings.iter().any(|finding| finding.flood),
        }
    }
}
