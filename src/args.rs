//! The flags that commands share. A command takes a group with `#[command(flatten)]`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::ensure;
use jiff::tz::TimeZone;
use logweir_parsers::Level;
use logweir_queries::Filter;

use crate::values::{self, Moment};

/// `INPUT...` with the flags for reading and choosing records: what every query starts from.
#[derive(clap::Args, Clone, Debug)]
pub(crate) struct InputArgs {
    /// Files, folders, archives, stores, or - for standard input
    #[arg(value_name = "INPUT", required = true)]
    pub(crate) inputs: Vec<PathBuf>,
    #[command(flatten)]
    pub(crate) filter: FilterArgs,
    #[command(flatten)]
    pub(crate) read: ReadArgs,
}

/// Wherever logs are read.
#[derive(clap::Args, Clone, Debug)]
pub(crate) struct ReadArgs {
    /// The year of times that state none, as klog's and syslog's
    #[arg(long, value_parser = clap::value_parser!(i16).range(1970..=2261), help_heading = READING)]
    pub(crate) year: Option<i16>,
    /// The zone of times that state none, such as Europe/Berlin or +05:30 [default: UTC]
    #[arg(long, value_name = "ZONE", value_parser = values::zone, allow_hyphen_values = true, help_heading = READING)]
    pub(crate) timezone: Option<TimeZone>,
    #[command(flatten)]
    pub(crate) catalogue: CatalogueArgs,
    /// How many cores to use [default: all]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024), help_heading = READING)]
    pub(crate) threads: Option<u16>,
}

/// Wherever signatures are used.
#[derive(clap::Args, Clone, Debug)]
pub(crate) struct CatalogueArgs {
    /// More signatures: a TOML file, or a folder of them; may be repeated
    #[arg(long, value_name = "PATH", help_heading = READING)]
    pub(crate) signatures: Vec<PathBuf>,
    /// Leave out the signatures that come with logweir
    #[arg(long, help_heading = READING)]
    pub(crate) no_builtin_signatures: bool,
}

/// Wherever records are chosen.
#[derive(clap::Args, Clone, Debug)]
pub(crate) struct FilterArgs {
    /// From this time on: RFC 3339, a date, '2023-10-26 13:45' (in --timezone, else UTC), or a time ago such as 2h
    #[arg(long, value_name = "TIME", value_parser = values::moment, help_heading = CHOOSING)]
    since: Option<Moment>,
    /// Before this time
    #[arg(long, value_name = "TIME", value_parser = values::moment, help_heading = CHOOSING)]
    until: Option<Moment>,
    /// This level or worse: trace, debug, info, warn, error, fatal
    #[arg(long, value_parser = values::level, help_heading = CHOOSING)]
    level: Option<Level>,
    /// From this namespace; * stands for any text; may be repeated, as may the next three
    #[arg(long, value_name = "NAME", help_heading = CHOOSING)]
    namespace: Vec<String>,
    /// From this pod
    #[arg(long, value_name = "NAME", help_heading = CHOOSING)]
    pod: Vec<String>,
    /// From this component: the container, else the app, else the file's name
    #[arg(long, value_name = "NAME", help_heading = CHOOSING)]
    component: Vec<String>,
    /// From this host
    #[arg(long, value_name = "NAME", help_heading = CHOOSING)]
    host: Vec<String>,
}

/// The heading in `--help` of the flags for reading.
pub(crate) const READING: &str = "Reading logs";
const CHOOSING: &str = "Choosing records";

impl InputArgs {
    pub(crate) fn filter(&self) -> anyhow::Result<Filter> {
        let flags = &self.filter;
        let zone = self.read.timezone.clone().unwrap_or(TimeZone::UTC);
        let mut filter = Filter::default();
        filter.since = flags.since.map(|moment| moment.nanoseconds(&zone));
        filter.until = flags.until.map(|moment| moment.nanoseconds(&zone));
        filter.level = flags.level;
        filter.namespace.clone_from(&flags.namespace);
        filter.pod.clone_from(&flags.pod);
        filter.component.clone_from(&flags.component);
        filter.host.clone_from(&flags.host);
        if let (Some(since), Some(until)) = (filter.since, filter.until) {
            ensure!(since < until, "--since must be earlier than --until");
        }
        Ok(filter)
    }
}

impl ReadArgs {
    pub(crate) fn threads(&self) -> usize {
        self.threads.map_or_else(|| std::thread::available_parallelism().map_or(1, NonZeroUsize::get), usize::from)
    }
}
