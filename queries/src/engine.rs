//! How DataFusion is set up: threads, memory, and the SQL that it speaks.

use std::path::PathBuf;
use std::sync::Arc;

use datafusion::error::Result;
use datafusion::execution::SessionStateBuilder;
use datafusion::execution::disk_manager::{DiskManagerBuilder, DiskManagerMode};
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::prelude::{SessionConfig, SessionContext};
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use crate::minutes::WholeMinutes;
use crate::scan::SearchPieces;
use crate::workarounds::pool::{MERGE_FAN_IN, Pool};
use crate::{functions, workarounds};

pub(crate) const CATALOG: &str = "logweir";
pub(crate) const SCHEMA: &str = "public";

/// Every thread has batches of its own under way, so a small memory limit allows only a few threads.
const THREAD_BYTES: usize = 96 << 20;
/// With less than this for each thread, batches of the usual 8,192 records would take too much of it.
const ROOMY_THREAD_BYTES: usize = 512 << 20;

/// What queries may use besides threads.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Resources {
    /// Bytes that sorts, joins and groups may hold before they spill to disk. By default, half of the machine's.
    pub memory_limit: Option<u64>,
    /// The folder for what is spilled and for the temporary store. By default, the system's.
    pub scratch: Option<PathBuf>,
    /// Where queries that read a store run. By default, in this process.
    pub cluster: Option<Cluster>,
}

/// Other machines to run queries on.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Cluster {
    /// `HOST:PORT`.
    pub scheduler: String,
    /// Into how many parts each step of a query is divided.
    pub partitions: usize,
}

impl Cluster {
    /// Fails with [`Cluster::not_built`] without the feature `cluster`.
    pub fn new(scheduler: &str, partitions: usize) -> anyhow::Result<Cluster> {
        let cluster = Cluster { scheduler: scheduler.to_owned(), partitions };
        if cfg!(feature = "cluster") { Ok(cluster) } else { Err(Cluster::not_built()) }
    }

    pub fn not_built() -> anyhow::Error {
        anyhow::anyhow!(
            "this logweir was built without clusters; build it with `cargo build --release --features cluster`"
        )
    }
}

impl Resources {
    pub(crate) fn scratch(&self) -> PathBuf {
        self.scratch.clone().unwrap_or_else(std::env::temp_dir)
    }
}

/// A context with our functions and no tables.
pub(crate) fn context(threads: usize, resources: &Resources) -> Result<SessionContext> {
    let limit = usize::try_from(resources.memory_limit.unwrap_or_else(|| available_memory() / 2)).unwrap_or(usize::MAX);
    let spill = match &resources.scratch {
        Some(folder) => DiskManagerMode::Directories(vec![folder.clone()]),
        None => DiskManagerMode::OsTmpDirectory,
    };
    let runtime = RuntimeEnvBuilder::new()
        .with_memory_pool(Arc::new(Pool::new(limit)))
        .with_disk_manager_builder(
            DiskManagerBuilder::default().with_mode(spill).with_max_spill_merge_fan_in(MERGE_FAN_IN),
        )
        .build_arc()?;
    let threads = threads.min(limit / THREAD_BYTES).max(1);
    let mut config = config(threads);
    if limit / threads < ROOMY_THREAD_BYTES {
        config = config.with_batch_size(1024);
    }
    let state = SessionStateBuilder::new().with_config(config).with_runtime_env(runtime).with_default_features();
    let mut context = SessionContext::from(workarounds::add(state).build());
    functions::register(&mut context)?;
    context.add_analyzer_rule(Arc::new(WholeMinutes));
    context.add_optimizer_rule(Arc::new(SearchPieces));
    #[cfg(feature = "cluster")]
    if let Some(cluster) = &resources.cluster {
        return Ok(crate::cluster::attach(&context, cluster));
    }
    Ok(context)
}

pub(crate) fn config(threads: usize) -> SessionConfig {
    let mut config = SessionConfig::new()
        .with_default_catalog_and_schema(CATALOG, SCHEMA)
        .with_information_schema(true)
        .with_target_partitions(threads.max(1));
    let options = config.options_mut();
    options.execution.time_zone = Some("UTC".into());
    // It refuses sound queries, when its two planners differ on whether a column can be null.
    options.execution.skip_physical_aggregate_schema_check = true;
    // Most footers are shorter, and the usual half a megabyte is much to fetch of each file.
    options.execution.parquet.metadata_size_hint = Some(128 << 10);
    options.sql_parser.collect_spans = true;
    config
}

/// The machine's memory, or the container's share of it.
fn available_memory() -> u64 {
    let system =
        System::new_with_specifics(RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram()));
    system.cgroup_limits().map_or_else(|| system.total_memory(), |limits| limits.total_memory)
}
