//! The flags that commands share. A command takes a group with `#[command(flatten)]`.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use anyhow::{Context, ensure};
use clap::builder::TypedValueParser;
use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use logweir_diagnosis::Rules;
use logweir_parsers::{Defaults, Level};
use logweir_patterns::Catalogue;
use logweir_pipeline::ReadOptions;
use logweir_pipeline::source::Limits;
use logweir_queries::{Condition, Filter};

use crate::config;
use crate::headings::{CHOOSING, LIMITS, READING};
use crate::inputs::LiveArgs;
use crate::values::{self, Moment};

/// `INPUT...` with the flags for reading and choosing records: what every query starts from.
#[derive(clap::Args, Clone, Debug)]
pub(crate) struct InputArgs {
    /// Files, folders, archives, stores, k8s://[CONTEXT][/NAMESPACE], or - for standard input
    #[arg(value_name = "INPUT", required = true)]
    pub(crate) inputs: Vec<PathBuf>,
    #[command(flatten)]
    pub(crate) filter: FilterArgs,
    #[command(flatten)]
    pub(crate) read: ReadArgs,
    /// What queries may hold before sorts and joins spill to $TMPDIR [default: half of the machine's memory]
    #[arg(long, value_name = "SIZE", value_parser = values::size, help_heading = READING)]
    pub(crate) memory_limit: Option<u64>,
    #[command(flatten)]
    pub(crate) live: LiveArgs,
    /// Run the queries on the cluster that has this scheduler; the inputs must be stores
    #[arg(long, value_name = "ADDR", value_parser = values::host_and_port, help_heading = READING)]
    pub(crate) cluster: Option<String>,
    /// Into how many parts a cluster divides each step of a query; at least as many as it has cores
    #[arg(long, value_name = "N", default_value_t = 16, requires = "cluster", help_heading = READING)]
    #[arg(value_parser = clap::value_parser!(u16).range(2..=4096))]
    pub(crate) partitions: u16,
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
    /// The Kubernetes cluster that these logs are from, so that one store can keep several apart
    #[arg(long, value_name = "NAME", value_parser = values::cluster_name, help_heading = READING)]
    pub(crate) cluster_name: Option<String>,
    #[command(flatten)]
    pub(crate) catalogue: CatalogueArgs,
    /// How many cores to use [default: all]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024), help_heading = READING)]
    pub(crate) threads: Option<u16>,
    #[command(flatten)]
    limits: LimitArgs,
}

/// Bounds on bad input, which few will need: only `--help` shows them, `-h` does not.
#[derive(clap::Args, Clone, Debug)]
struct LimitArgs {
    /// How long a line may be; a record of many lines is divided at this size
    #[arg(long, value_name = "SIZE", value_parser = record_size, default_value = "128MiB", help_heading = LIMITS, hide_short_help = true)]
    max_record_size: usize,
    /// How deep JSON may nest; a deeper line is kept as text
    #[arg(long, value_name = "N", default_value_t = Defaults::MAX_JSON_DEPTH, help_heading = LIMITS, hide_short_help = true)]
    max_json_depth: usize,
    /// How many archives may lie within each other
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(..=64).map(usize::from))]
    #[arg(default_value_t = Limits::default().max_archive_depth, help_heading = LIMITS, hide_short_help = true)]
    max_archive_depth: usize,
    /// How many times its own size a file may unpack to; a smaller file counts as 1 MiB
    #[arg(long, value_name = "RATIO", value_parser = clap::value_parser!(u64).range(1..))]
    #[arg(default_value_t = Limits::default().max_expansion, help_heading = LIMITS, hide_short_help = true)]
    max_expansion: u64,
}

fn record_size(text: &str) -> Result<usize, String> {
    let bytes = usize::try_from(values::size(text)?).ok();
    let largest = ReadOptions::LARGEST_RECORD;
    bytes.filter(|bytes| (1..=largest).contains(bytes)).ok_or_else(|| format!("expected 1B to {}MiB", largest >> 20))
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
    /// The rules file [default: logweir.toml in the working folder, else in ~/.config/logweir]
    #[arg(long, value_name = "FILE", env = "LOGWEIR_CONFIG", help_heading = READING)]
    pub(crate) config: Option<PathBuf>,
    /// Use no rules file
    #[arg(long, help_heading = READING)]
    pub(crate) no_config: bool,
}

/// Wherever records are chosen.
#[derive(clap::Args, Clone, Debug)]
pub(crate) struct FilterArgs {
    /// From this time on: RFC 3339, a date, '2023-10-26 13:45' or 13:45 (in --timezone, else UTC), or a time ago such as 2h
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
    /// From this pod; report, show, rate and first also take its workload, or the start of its name
    #[arg(long, value_name = "NAME", help_heading = CHOOSING)]
    pod: Vec<String>,
    /// From this component: the container, else the app, else the file's name
    #[arg(long, value_name = "NAME", help_heading = CHOOSING)]
    component: Vec<String>,
    /// From this host
    #[arg(long, value_name = "NAME", help_heading = CHOOSING)]
    host: Vec<String>,
    /// With this value in a column or field, such as cluster=east; also KEY!=VALUE, and KEY= for none; may be repeated
    #[arg(long = "where", value_name = "KEY=VALUE", help_heading = CHOOSING)]
    conditions: Vec<Condition>,
}

impl InputArgs {
    pub(crate) fn zone(&self) -> TimeZone {
        self.read.timezone.clone().unwrap_or(TimeZone::UTC)
    }

    /// The first flag that has a time without a day, and that time.
    pub(crate) fn time_of_day(&self) -> Option<(&'static str, Time)> {
        match (self.filter.since, self.filter.until) {
            (Some(Moment::TimeOfDay(time)), _) => Some(("--since", time)),
            (_, Some(Moment::TimeOfDay(time))) => Some(("--until", time)),
            _ => None,
        }
    }

    /// A time of day is on `day`, and is left out without one.
    pub(crate) fn filter(&self, day: Option<Date>) -> anyhow::Result<Filter> {
        let (flags, zone) = (&self.filter, self.zone());
        let mut filter = Filter::default();
        filter.since = flags.since.and_then(|moment| moment.nanoseconds(&zone, day));
        filter.until = flags.until.and_then(|moment| moment.nanoseconds(&zone, day));
        filter.level = flags.level;
        filter.namespace.clone_from(&flags.namespace);
        filter.pod.clone_from(&flags.pod);
        filter.component.clone_from(&flags.component);
        filter.host.clone_from(&flags.host);
        filter.conditions.clone_from(&flags.conditions);
        if let (Some(since), Some(until)) = (filter.since, filter.until) {
            ensure!(since < until, "--since must be earlier than --until");
        }
        Ok(filter)
    }
}

impl ReadArgs {
    pub(crate) fn options(&self) -> anyhow::Result<ReadOptions> {
        self.options_with(config::rules())
    }

    pub(crate) fn options_with(&self, rules: Arc<Rules>) -> anyhow::Result<ReadOptions> {
        let mut options = ReadOptions::new(self.catalogue.load_with(&rules)?);
        options.rules = rules;
        options.year = self.year;
        options.zone.clone_from(&self.timezone);
        options.cluster.clone_from(&self.cluster_name);
        options.threads = self.threads();
        options.max_record_bytes = self.limits.max_record_size;
        options.max_json_depth = self.limits.max_json_depth;
        Ok(options)
    }

    pub(crate) fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        limits.max_archive_depth = self.limits.max_archive_depth;
        limits.max_expansion = self.limits.max_expansion;
        limits.threads = self.threads();
        limits
    }

    pub(crate) fn threads(&self) -> usize {
        self.threads.map_or_else(|| std::thread::available_parallelism().map_or(1, NonZeroUsize::get), usize::from)
    }
}

static BUILTIN: LazyLock<Arc<Catalogue>> = LazyLock::new(|| Arc::new(Catalogue::builtin()));

impl CatalogueArgs {
    /// Builds the built-in catalogue while the command gets ready. It would be a fifth of a search's time.
    pub(crate) fn prepare() {
        _ = std::thread::Builder::new().spawn(|| _ = LazyLock::force(&BUILTIN));
    }

    pub(crate) fn load(&self) -> anyhow::Result<Arc<Catalogue>> {
        self.load_with(&config::rules())
    }

    fn load_with(&self, rules: &Rules) -> anyhow::Result<Arc<Catalogue>> {
        let mut catalogue = if self.no_builtin_signatures { Arc::default() } else { BUILTIN.clone() };
        for file in self.files(rules)? {
            let text = std::fs::read_to_string(&file).with_context(|| format!("cannot read {}", file.display()))?;
            Arc::make_mut(&mut catalogue).add_toml(&file.to_string_lossy(), &text)?;
        }
        Ok(catalogue)
    }

    /// The files of signatures that the rules and the flags name, each once.
    pub(crate) fn files(&self, rules: &Rules) -> anyhow::Result<Vec<PathBuf>> {
        let (mut files, mut seen) = (Vec::new(), BTreeSet::new());
        for path in config::signature_paths(rules)?.iter().chain(&self.signatures) {
            files.extend(signature_files(path)?);
        }
        // The rules file may lie among the signatures.
        seen.extend(rules.file.as_ref().and_then(|file| Path::new(file).canonicalize().ok()));
        files.retain(|file| file.canonicalize().map_or(true, |file| seen.insert(file)));
        Ok(files)
    }
}

/// `path` itself, or the TOML files in it, in order.
pub(crate) fn signature_files(path: &Path) -> anyhow::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let entries = std::fs::read_dir(path).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<PathBuf> = entries.with_context(|| format!("cannot read {}", path.display()))?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "toml"));
    ensure!(!files.is_empty(), "{} has no .toml file", path.display());
    files.sort();
    Ok(files)
}
