//! From `INPUT...` to what the queries read, and saying what could not be read.

pub(crate) mod day;
mod earlier;
mod files;
mod live;

use std::path::PathBuf;

use anyhow::{Result, bail};
use jiff::Timestamp;
use logweir_kube::Bounds;
use logweir_patterns::printable;
use logweir_pipeline::source::{Discovery, SourceSummary};
use logweir_pipeline::store::{self, Store};
use logweir_queries::{Cluster, Inputs, Session};

pub(crate) use self::earlier::Periods;
pub(crate) use self::files::InputFiles;
pub(crate) use self::live::{Gathered, LiveArgs};
use crate::args::{InputArgs, ReadArgs};
use crate::{Outcome, messages, progress, scratch};

/// More warnings than this would push the answer off the screen.
const MOST_WARNINGS: usize = 20;

impl InputArgs {
    /// Opens the stores and finds the logs in the rest. Fails if that leaves nothing to read.
    pub(crate) async fn open(&self) -> Result<Inputs> {
        // Before the logs are looked for, which may take minutes.
        let filter = self.filter(None)?;
        let mut inputs = self.open_since(self.since()).await?;
        inputs.filter = filter;
        inputs.check_clusters().await?;
        if let Some((flag, time)) = self.time_of_day() {
            inputs.filter = self.filter(Some(day::of(&inputs, &self.zone(), flag, time).await?))?;
        }
        Ok(inputs)
    }

    /// For a baseline, which may be the time before `--since` in the same cluster.
    pub(crate) async fn open_unfiltered(&self) -> Result<Inputs> {
        self.open_since(self.since().map(|since| since - Bounds::USUAL_TIME)).await
    }

    /// How far the logs of a running cluster are to go back, for which a time of day is today's.
    fn since(&self) -> Option<Timestamp> {
        let today = self.zone().to_datetime(Timestamp::now()).date();
        Timestamp::from_nanosecond(self.filter(Some(today)).ok()?.since?.into()).ok()
    }

    async fn open_since(&self, since: Option<Timestamp>) -> Result<Inputs> {
        let cluster = self.cluster.as_ref().map(|address| Cluster::new(address, self.partitions.into())).transpose()?;
        let (stores, loose) = stores_and_loose(&self.inputs).await?;
        if let (Some(_), Some(input)) = (&cluster, loose.first()) {
            bail!("a cluster reads only stores: `logweir ingest` {} first", input.display());
        }
        let mut inputs = self.read.find(stores, self.live.gather(&loose, since).await?).await?;
        if inputs.stores.is_empty() && inputs.discovery.is_empty() {
            return Err(nothing_to_read(&inputs.discovery));
        }
        inputs.resources.memory_limit = self.memory_limit;
        inputs.resources.scratch = scratch::folder();
        inputs.resources.cluster = cluster;
        Ok(inputs)
    }
}

impl ReadArgs {
    /// Finds the logs in `loose`, and starts the progress bar for reading them.
    pub(crate) async fn find(&self, stores: Vec<Store>, loose: Gathered) -> Result<Inputs> {
        let mut options = self.options()?;
        if loose.paths.is_empty() && loose.fetched.is_empty() {
            return Ok(Inputs::new(stores, Discovery::default(), options));
        }
        progress::begin(&loose.paths);
        let mut discovery = store::discover_with(&loose.paths, loose.fetched, &self.limits()).await?;
        for store in &stores {
            store.leave_out_known(&mut discovery, &options).await?;
        }
        options.progress = progress::reading(discovery.estimated_bytes());
        Ok(Inputs::new(stores, discovery, options))
    }
}

/// Opens those of `inputs` that are stores, each once, and gives the others as they are.
pub(crate) async fn stores_and_loose(inputs: &[PathBuf]) -> Result<(Vec<Store>, Vec<PathBuf>)> {
    let (mut stores, mut loose) = (Vec::<Store>::new(), Vec::new());
    for input in inputs {
        if !Store::is_store(input).await? {
            loose.push(input.clone());
            continue;
        }
        let store = Store::open(input).await?;
        if stores.iter().all(|other| other.url() != store.url()) {
            stores.push(store);
        }
    }
    Ok((stores, loose))
}

/// Parses the loose files of `inputs`, and warns of those that were damaged.
pub(crate) async fn open_session(inputs: &Inputs) -> Result<(Session, Outcome)> {
    let session = Session::open(inputs).await?;
    progress::end();
    let sources = session.loose_sources();
    let outcome = warn_of_faults(sources);
    if outcome != Outcome::Done
        && inputs.stores.is_empty()
        && sources.iter().all(|source| source.records + source.objects() == 0)
    {
        bail!("no input could be read");
    }
    Ok((session, outcome))
}

/// Names each input that was damaged or unreadable, with the reason.
pub(crate) fn warn_of_faults(sources: &[SourceSummary]) -> Outcome {
    let faults: Vec<_> = sources.iter().filter_map(|row| Some((&row.source, row.fault.as_ref()?))).collect();
    for (source, fault) in faults.iter().take(MOST_WARNINGS) {
        messages::warning(format_args!("{}: {fault}", printable(source)));
    }
    if let Some(more @ 1..) = faults.len().checked_sub(MOST_WARNINGS) {
        messages::warning(format_args!(
            "{more} more inputs could not be read in full; `logweir sources` on the same inputs lists them"
        ));
    }
    Outcome::incomplete_if(!faults.is_empty())
}

pub(crate) fn nothing_to_read(discovery: &Discovery) -> anyhow::Error {
    match &discovery.skipped[..] {
        [] => anyhow::anyhow!("there are no files to read"),
        [only] => anyhow::anyhow!("{}: {}", printable(&only.source), only.reason),
        _ => {
            warn_of_faults(&discovery.summaries(&[]));
            anyhow::anyhow!("no input holds a log; `logweir sources` says what each file is")
        }
    }
}
