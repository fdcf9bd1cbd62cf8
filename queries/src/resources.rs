//! What queries may use.

use std::path::PathBuf;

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
