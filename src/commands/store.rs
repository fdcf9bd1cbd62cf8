//! `logweir store`: the upkeep of a store.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use indicatif::DecimalBytes;
use logweir_diagnosis::phrases;
use logweir_patterns::printable;
use logweir_pipeline::store::{Amount, Repair, Retention, Rewritten, Store};

use crate::args::CatalogueArgs;
use crate::results::SummaryFormat;
use crate::{Outcome, messages, terminal, values};

const EXAMPLES: &str = "\
Examples:
  logweir store info weir
  logweir store prune weir --older-than 90d --max-size 200GB --dry-run
  logweir store retag s3://logs/weir --signatures ours.toml";

/// Looks after a store: what it holds, whether it is whole, and what it may keep
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Args)]
struct Location {
    /// A folder or an s3://bucket/prefix URL
    store: PathBuf,
}

#[derive(clap::Args)]
struct Threads {
    /// How many cores to use [default: all]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

impl Threads {
    fn count(&self) -> usize {
        self.threads.map_or_else(|| std::thread::available_parallelism().map_or(1, usize::from), usize::from)
    }
}

#[derive(clap::Subcommand)]
enum Action {
    /// Says what the store holds, from its log alone
    Info {
        #[command(flatten)]
        at: Location,
        #[arg(long, value_enum, default_value = "text")]
        format: SummaryFormat,
        #[command(flatten)]
        catalogue: CatalogueArgs,
    },
    /// Reads every file, and names those that are damaged or missing (exit code 3)
    Verify {
        #[command(flatten)]
        at: Location,
        /// Give up the records of those files, so that queries work again
        #[arg(long)]
        drop_damaged: bool,
    },
    /// Mends a log that has damaged or missing commits, and brings back the records of files that it does not know
    Repair {
        #[command(flatten)]
        at: Location,
        #[command(flatten)]
        catalogue: CatalogueArgs,
    },
    /// Makes the store faster to ask: merges each day's files, packs them tightly and indexes them
    Compact {
        #[command(flatten)]
        at: Location,
        #[command(flatten)]
        threads: Threads,
    },
    /// Removes the files with the oldest records
    #[command(group = clap::ArgGroup::new("limit").required(true).multiple(true))]
    Prune {
        #[command(flatten)]
        at: Location,
        /// Remove the files whose newest record is older than this, such as 90d
        #[arg(long, value_name = "DURATION", value_parser = values::duration, group = "limit")]
        older_than: Option<Duration>,
        /// Remove the oldest files until the rest are no larger than this, such as 200GB
        #[arg(long, value_name = "SIZE", value_parser = values::size, group = "limit")]
        max_size: Option<u64>,
        /// Only list the files
        #[arg(long)]
        dry_run: bool,
    },
    /// Applies today's signatures and templates to the records that other ones tagged
    Retag {
        #[command(flatten)]
        at: Location,
        #[command(flatten)]
        catalogue: CatalogueArgs,
        #[command(flatten)]
        threads: Threads,
    },
}

/// The lines to print, and how the action ended.
type Said = (Vec<String>, Outcome);

pub(crate) async fn run(args: Args) -> anyhow::Result<Outcome> {
    let (lines, outcome) = match args.action {
        Action::Info { at, format, catalogue } => {
            info(&at.open().await?, format, &catalogue.load()?.fingerprint()).await?
        }
        Action::Verify { at, drop_damaged } => verify(&at.open().await?, drop_damaged).await?,
        Action::Repair { at, catalogue } => repaired(&Store::repair(&at.store, &catalogue.load()?).await?),
        Action::Compact { at, threads } => {
            rewritten(&at.open().await?.compact(threads.count()).await?, "merge", "merged")
        }
        Action::Prune { at, older_than, max_size, dry_run } => {
            prune(&at.open().await?, &Retention { older_than, max_bytes: max_size }, dry_run).await?
        }
        Action::Retag { at, catalogue, threads } => {
            let outcome = at.open().await?.retag(&catalogue.load()?, threads.count()).await?;
            rewritten(&outcome, "retag", "retagged")
        }
    };
    let mut out = terminal::output(None)?;
    for line in lines {
        writeln!(out, "{}", printable(&line))?;
    }
    out.flush()?;
    Ok(outcome)
}

impl Location {
    async fn open(&self) -> anyhow::Result<Store> {
        Store::open(&self.store).await
    }
}

async fn info(store: &Store, format: SummaryFormat, catalogue: &str) -> anyhow::Result<Said> {
    let snapshot = store.snapshot().await?;
    let all = Amount::of(snapshot.files());
    let unmerged = Amount::of(snapshot.files().filter(|file| file.is_unmerged()));
    let stale = Amount::of(snapshot.files().filter(|file| file.catalogue != catalogue));
    let plain = Amount::of(snapshot.files().filter(|file| !file.is_indexed()));
    let first = snapshot.files().map(|file| file.first_ts).min().map(time);
    let last = snapshot.files().map(|file| file.last_ts).max().map(time);
    let sources = snapshot.sources().count() as u64;
    let text_bytes = snapshot.sources().map(|source| source.bytes).fold(0, u64::saturating_add);
    let clusters: Vec<&str> = snapshot.clusters().into_iter().flatten().collect();
    if let SummaryFormat::Json = format {
        let info = serde_json::json!({
            "version": snapshot.version(), "records": all.rows, "files": all.files, "bytes": all.bytes,
            "first_ts": first, "last_ts": last, "unmerged_files": unmerged.files, "sources": sources,
            "source_bytes": text_bytes, "records_to_retag": stale.rows, "clusters": clusters,
            "records_to_index": plain.rows,
        });
        return Ok((vec![info.to_string()], Outcome::Done));
    }
    let mut lines = vec![format!("holds     {}", amount(all))];
    lines.extend(first.zip(last).map(|(first, last)| format!("time      {first} to {last}")));
    if !clusters.is_empty() {
        lines.push(format!("clusters  {}", clusters.join(", ")));
    }
    if unmerged.files > 0 {
        lines.push(format!("unmerged  {}", amount(unmerged)));
    }
    if sources > 0 {
        lines.push(format!("ingested  {} with {} of text", phrases::count(sources, "log"), DecimalBytes(text_bytes)));
    }
    lines.push(match stale.rows {
        0 => "tags      up to date".to_owned(),
        rows => {
            format!("tags      {} from another catalogue; see `logweir store retag`", phrases::count(rows, "record"))
        }
    });
    lines.push(match plain.rows {
        0 => "indexes   up to date".to_owned(),
        rows => format!("indexes   {} without; see `logweir store compact`", phrases::count(rows, "record")),
    });
    lines.push(format!("commits   {}", phrases::number(snapshot.version())));
    Ok((lines, Outcome::Done))
}

async fn verify(store: &Store, drop_damaged: bool) -> anyhow::Result<Said> {
    let found = store.verify().await?;
    warn_of_strays(&found.unknown, "not in the log", "The next writer to find no other at work sets them aside");
    warn_of_strays(
        &found.set_aside,
        "set aside",
        "`logweir store repair` brings their records back, until they are deleted 7 days after they were set aside",
    );
    let mut lines: Vec<_> =
        found.damaged_log.iter().map(|damage| format!("{damage}; the store opens without it")).collect();
    for damage in &found.miscounted {
        lines.push(format!(
            "{damage}; the file is whole, so correct its \"rows\" in _log, or restore _log from a backup"
        ));
    }
    for (file, damage) in &found.damaged {
        let (records, first, last) = (phrases::count(file.rows, "record"), time(file.first_ts), time(file.last_ts));
        lines.push(format!("{damage} ({records} from {first} to {last})"));
    }
    let outcome = Outcome::incomplete_if(!lines.is_empty());
    lines.push(format!("whole: {}", amount(found.whole)));
    if drop_damaged {
        store.drop_damaged(&found).await?;
    }
    if !found.damaged.is_empty() {
        let lost = amount(Amount::of(found.damaged.iter().map(|(file, _)| file)));
        if drop_damaged {
            lines.push(format!("dropped: {lost}"));
        } else {
            lines.push(format!("damaged: {lost}; restore them from a backup, or give them up with --drop-damaged"));
        }
    }
    Ok((lines, outcome))
}

fn repaired(repair: &Repair) -> Said {
    let mut lines: Vec<_> = repair.lost_commits.iter().map(|name| format!("{name} was damaged or missing")).collect();
    lines.extend(repair.missing.iter().map(|name| format!("{name} is gone, and no longer listed")));
    lines.extend(repair.unreadable.iter().map(|name| format!("{name} cannot be read, and stays as it is")));
    lines.push(match (lines.len(), repair.recovered.rows) {
        (0, 0) => "nothing to repair".to_owned(),
        (_, rows) => format!("repaired; {} came back", phrases::count(rows, "record")),
    });
    (lines, Outcome::incomplete_if(!repair.unreadable.is_empty()))
}

fn warn_of_strays(names: &[String], state: &str, fate: &str) {
    names.iter().for_each(|name| messages::warning(format_args!("{name} is {state}")));
    if !names.is_empty() {
        messages::warning(format_args!(
            "queries leave out {} {state}: either a writer is running or was killed, or a commit is missing from _log. {fate}",
            phrases::count(names.len() as u64, "data file")
        ));
    }
}

async fn prune(store: &Store, retention: &Retention, dry_run: bool) -> anyhow::Result<Said> {
    let files = match dry_run {
        true => retention.excess(&store.snapshot().await?).into_iter().cloned().collect(),
        false => store.prune(retention).await?,
    };
    let listed = files.iter().filter(|_| dry_run);
    let mut lines: Vec<_> = listed.map(|file| format!("{}  {}", file.path, DecimalBytes(file.bytes))).collect();
    let verb = if dry_run { "would remove" } else { "removed" };
    lines.push(match files.last() {
        Some(newest) => format!("{verb} {}, up to {}", amount(Amount::of(&files)), time(newest.last_ts)),
        None => "nothing to remove".to_owned(),
    });
    Ok((lines, Outcome::Done))
}

fn rewritten(outcome: &Rewritten, verb: &str, past: &str) -> Said {
    for damage in &outcome.damaged {
        messages::warning(format_args!("{damage}; it was not {past}"));
    }
    let Amount { files, bytes, .. } = outcome.after;
    let line = match outcome.before.files {
        0 => format!("nothing to {verb}"),
        _ => format!(
            "{past} {} into {} ({})",
            amount(outcome.before),
            phrases::count(files, "file"),
            DecimalBytes(bytes)
        ),
    };
    (vec![line], Outcome::incomplete_if(!outcome.damaged.is_empty()))
}

pub(super) fn amount(Amount { files, rows, bytes, .. }: Amount) -> String {
    format!("{} in {} ({})", phrases::count(rows, "record"), phrases::count(files, "file"), DecimalBytes(bytes))
}

fn time(nanoseconds: i64) -> String {
    logweir_parsers::nanos::timestamp(nanoseconds).to_string()
}
