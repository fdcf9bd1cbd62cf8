//! `logweir ingest`: adds logs to a store, each record once.

use std::io::Write;
use std::path::PathBuf;

use anyhow::ensure;
use logweir_diagnosis::phrases;
use logweir_patterns::printable_json;
use logweir_pipeline::store::{IngestSummary, Intake, Shard, Store};
use serde_json::json;

use super::store::amount;
use crate::args::ReadArgs;
use crate::inputs::{Gathered, LiveArgs, nothing_to_read, warn_of_faults};
use crate::results::SummaryFormat;
use crate::{Outcome, progress, terminal};

const EXAMPLES: &str = "\
Examples:
  logweir ingest --store weir /var/log                       again each night: only new records are added
  logweir ingest --store weir must-gather.tar.gz
  logweir ingest --store weir east/ --cluster-name east      one store for several clusters
  logweir ingest --store s3://logs/weir s3://logs/archive --shard 2/8";

/// With fewer records, a question is soon answered without an index.
const WORTH_INDEXING: u64 = 1_000_000;

/// Parses and tags logs, and keeps the records that a store does not have yet as Parquet
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// A folder or an s3://bucket/prefix URL; the store is made if the place is missing or empty
    #[arg(long)]
    store: PathBuf,
    /// Files, folders, archives, s3:// URLs, k8s://[CONTEXT][/NAMESPACE], or - for standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Take only the Kth of N shares of the logs, so that N machines can divide the work
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// The form of the summary
    #[arg(long, value_enum, default_value_t)]
    format: SummaryFormat,
    #[command(flatten)]
    read: ReadArgs,
    #[command(flatten)]
    live: LiveArgs,
}

pub(crate) async fn run(args: Args) -> anyhow::Result<Outcome> {
    let mut options = args.read.options()?;
    for path in &args.paths {
        ensure!(!Store::is_store(path).await?, "{} is a store, and ingest reads logs", path.display());
    }
    let Gathered { paths, fetched } = args.live.gather(&args.paths, None).await?;
    progress::begin(&paths);
    let intake = Intake::find_with(&paths, fetched, &args.read.limits(), args.shard.unwrap_or(Shard::WHOLE)).await?;
    if intake.is_empty() {
        return Err(nothing_to_read(intake.local()));
    }
    let store = Store::open_or_create(&args.store).await?;
    options.progress = progress::reading(intake.local().estimated_bytes());
    let summary = intake.ingest(&store, &options).await?;
    let outcome = warn_of_faults(&summary.sources);
    let has_read_nothing =
        summary.new + summary.grown + summary.unchanged == 0 && summary.sources.iter().all(|it| it.objects() == 0);
    ensure!(!has_read_nothing || args.shard.is_some(), "no input holds a log that could be read");
    let mut out = terminal::output(None)?;
    let is_text = args.format == SummaryFormat::Text;
    writeln!(
        out,
        "{}",
        if is_text { describe(&summary) } else { printable_json(&as_json(&summary).to_string()).into() }
    )?;
    if is_text && summary.added.rows >= WORTH_INDEXING {
        writeln!(out, "`logweir store compact` indexes them, for much faster reports and searches")?;
    }
    out.flush()?;
    Ok(outcome)
}

fn as_json(summary: &IngestSummary) -> serde_json::Value {
    let IngestSummary { added, new, grown, unchanged, objects, sources, .. } = summary;
    let faults = sources.iter().filter_map(|it| Some(json!({ "source": it.source, "reason": it.fault.as_ref()? })));
    json!({
        "records": added.rows, "files": added.files, "bytes": added.bytes, "objects": objects,
        "new_logs": new, "grown_logs": grown, "unchanged_logs": unchanged,
        "left_out": sources.iter().filter(|it| it.skipped.is_some()).count(), "faults": faults.collect::<Vec<_>>(),
    })
}

fn describe(summary: &IngestSummary) -> String {
    let added = match (summary.added.files, summary.objects) {
        (0, 0) => "nothing new".to_owned(),
        (0, objects) => format!("added {}", phrases::count(objects, "object")),
        (_, 0) => format!("added {}", amount(summary.added)),
        (_, objects) => format!("added {} and {}", amount(summary.added), phrases::count(objects, "object")),
    };
    let skipped = summary.sources.iter().filter(|row| row.skipped.is_some()).count() as u64;
    let kinds = [
        (summary.new, "new log", ""),
        (summary.grown, "grown log", ""),
        (summary.unchanged, "unchanged log", ""),
        (skipped, "other file", " left out"),
    ];
    let present = kinds.into_iter().filter(|(count, ..)| *count > 0);
    let logs: Vec<_> = present.map(|(count, noun, rest)| phrases::count(count, noun) + rest).collect();
    if logs.is_empty() { added } else { format!("{added}: {}", logs.join(", ")) }
}
