//! How DataFusion is set up: threads, memory, and the SQL that it speaks.

use std::sync::Arc;

use datafusion::error::Result;
use datafusion::execution::SessionStateBuilder;
use datafusion::execution::disk_manager::{DiskManagerBuilder, DiskManagerMode};
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::prelude::SessionContext;
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use crate::configuration::config;
use crate::minutes::WholeMinutes;
use crate::resources::Resources;
use crate::scan::SearchPieces;
use crate::workarounds::pool::{MERGE_FAN_IN, Pool};
use crate::{functions, workarounds};

/// Every thread has batches of its own under way, so a small memory limit allows only a few threads.
const THREAD_BYTES: usize = 96 << 20;
/// With less than this for each thread, batches of the usual 8,192 records would take too much of it.
const ROOMY_THREAD_BYTES: usize = 512 << 20;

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

/// The machine's memory, or the container's share of it.
fn available_memory() -> u64 {
    let system =
        System::new_with_specifics(RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram()));
    system.cgroup_limits().map_or_else(|| system.total_memory(), |limits| limits.total_memory)
}
