//! The process that runs tasks, and keeps their output for the next stage.

use std::net::{IpAddr, SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use ballista_core::registry::BallistaFunctionRegistry;
use ballista_executor::executor_process::{ExecutorProcessConfig, start_executor_process};
use tempfile::TempDir;
use tokio::net::TcpStream;
use tokio::time::{Instant, sleep};

use super::{HEARTBEAT, MESSAGE_BYTES};

/// How long an executor waits for a scheduler that is started at the same time.
const PATIENCE: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(50);

/// How an executor is to run.
#[derive(Clone, Debug)]
pub struct Executor {
    /// `HOST:PORT`.
    pub scheduler: String,
    /// For clients and other executors. The scheduler calls on the next port, or on any free one if this one is 0.
    pub bind: SocketAddr,
    /// The name by which others reach this host. By default, the address that the scheduler sees.
    pub advertise: Option<String>,
    pub threads: usize,
    /// Bytes that tasks may hold before they spill. By default, 70% of the machine's.
    pub memory_limit: Option<u64>,
    /// Where a folder is made for the tasks' output. By default, the system's temporary one.
    pub scratch: Option<PathBuf>,
}

impl Executor {
    /// Works until SIGTERM or SIGINT. `ready` is given the address once the scheduler knows of this executor.
    pub async fn run(self, ready: impl FnOnce(SocketAddr)) -> Result<()> {
        let scratch = self.scratch.clone().unwrap_or_else(std::env::temp_dir);
        let folder = TempDir::with_prefix_in("logweir-", &scratch)
            .with_context(|| format!("cannot make a folder in {}", scratch.display()))?;
        wait_for(&self.scheduler).await?;
        let config = Arc::new(self.config(&folder)?);
        let (address, health) = (SocketAddr::new(self.bind.ip(), config.port), config.health.clone());
        let announce = async {
            while !health.is_ready() {
                sleep(POLL).await;
            }
            ready(address);
            std::future::pending().await
        };
        tokio::select! {
            outcome = start_executor_process(config) => Ok(outcome?),
            never = announce => never,
        }
    }

    fn config(&self, folder: &TempDir) -> Result<ExecutorProcessConfig> {
        let (host, port) = self.scheduler.rsplit_once(':').context("the scheduler's address has no port")?;
        let (data_port, control_port) = self.ports()?;
        let ip = self.bind.ip();
        let (work_dir, spill) = (folder.path().to_string_lossy().into_owned(), folder.path().to_owned());
        Ok(ExecutorProcessConfig {
            scheduler_host: host.to_owned(),
            scheduler_port: port.parse()?,
            bind_host: as_host(ip),
            external_host: self.advertise.clone().or_else(|| (!ip.is_unspecified()).then(|| as_host(ip))),
            port: data_port,
            grpc_port: control_port,
            vcores: self.threads,
            memory_pool_size: self.memory_limit,
            work_dir: Some(work_dir),
            executor_heartbeat_interval_seconds: HEARTBEAT.as_secs(),
            grpc_max_decoding_message_size: MESSAGE_BYTES,
            grpc_max_encoding_message_size: MESSAGE_BYTES,
            override_config_producer: Some(Arc::new(super::config)),
            override_runtime_producer: Some(Arc::new(move |_| {
                super::runtime().with_temp_file_path(&spill).build_arc()
            })),
            override_function_registry: Some(Arc::new(BallistaFunctionRegistry::from(&super::state(super::config())?))),
            ..ExecutorProcessConfig::default()
        })
    }

    /// Ballista takes port numbers, not sockets, and does not say why it could not listen; so they are tried here.
    fn ports(&self) -> Result<(u16, u16)> {
        let listen = |port| {
            let address = SocketAddr::new(self.bind.ip(), port);
            TcpListener::bind(address).with_context(|| format!("cannot listen on {address}"))
        };
        let data = listen(self.bind.port())?;
        let control = listen(if self.bind.port() == 0 { 0 } else { self.bind.port().wrapping_add(1) })?;
        Ok((data.local_addr()?.port(), control.local_addr()?.port()))
    }
}

fn as_host(ip: IpAddr) -> String {
    if ip.is_ipv6() { format!("[{ip}]") } else { ip.to_string() }
}

async fn wait_for(scheduler: &str) -> Result<()> {
    let deadline = Instant::now() + PATIENCE;
    while let Err(error) = TcpStream::connect(scheduler).await {
        if Instant::now() > deadline {
            bail!("cannot reach the scheduler at {scheduler}: {error}");
        }
        sleep(10 * POLL).await;
    }
    Ok(())
}
