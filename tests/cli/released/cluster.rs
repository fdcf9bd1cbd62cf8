//! `logweir_queries::cluster`

use std::fmt::Debug;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use logweir_queries::cluster::{Executor, Scheduler};

implements!(Executor: Clone + Debug);
fields!(Executor { scheduler: String, bind: SocketAddr, advertise: Option<String>, threads: usize, memory_limit: Option<u64>, scratch: Option<PathBuf> });
async fn executor_run(it: Executor, ready: impl FnOnce(SocketAddr)) -> Result<()> {
    Executor::run(it, ready).await
}

implements!(Scheduler: Clone + Debug);
fields!(Scheduler { bind: SocketAddr, executor_timeout: Duration });
async fn scheduler_run(it: Scheduler, ready: impl FnOnce(SocketAddr)) -> Result<()> {
    Scheduler::run(it, ready).await
}
