//! `logweir cluster`: the processes that `--cluster` sends queries to.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use crate::{Outcome, values};

const EXAMPLES: &str = "\
Examples:
  logweir cluster scheduler --bind 10.0.0.5:50050
  logweir cluster executor --scheduler 10.0.0.5:50050 --bind 10.0.0.6:50051
  logweir report s3://logs/weir --cluster 10.0.0.5:50050

These processes have no authentication or encryption: keep them on a trusted network.";

/// Runs queries on several machines (in a build with the cargo feature `cluster`)
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(subcommand)]
    role: Role,
}

#[derive(clap::Subcommand)]
enum Role {
    /// Takes queries, and divides them among the executors
    Scheduler {
        /// Where to listen
        #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:50050")]
        bind: SocketAddr,
        /// Give an executor up after this long without a sign of life
        #[arg(long, value_name = "DURATION", value_parser = values::duration, default_value = "30s")]
        executor_timeout: Duration,
    },
    /// Reads the store and does a share of each query
    Executor {
        /// The scheduler to work for
        #[arg(long, value_name = "ADDR", value_parser = values::host_and_port)]
        scheduler: String,
        /// Where to listen, on this port and the next; port 0 picks free ones
        #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0")]
        bind: SocketAddr,
        /// The name by which clients and other executors reach this host [default: its address]
        #[arg(long, value_name = "HOST")]
        advertise: Option<String>,
        /// How many cores to use [default: all]
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
        threads: Option<u16>,
        /// What tasks may hold before they spill to disk [default: 70% of the machine's memory]
        #[arg(long, value_name = "SIZE", value_parser = values::size)]
        memory_limit: Option<u64>,
        /// The folder for what tasks spill and hand to each other [default: the system's]
        #[arg(long, value_name = "DIR")]
        temp_dir: Option<PathBuf>,
    },
}

#[cfg(not(feature = "cluster"))]
pub(crate) async fn run(_: Args) -> anyhow::Result<Outcome> {
    Err(logweir_queries::Cluster::not_built())
}

#[cfg(feature = "cluster")]
pub(crate) async fn run(args: Args) -> anyhow::Result<Outcome> {
    use logweir_queries::cluster::{Executor, Scheduler};
    use tokio::signal::unix::{SignalKind, signal};

    match args.role {
        Role::Scheduler { bind, executor_timeout } => {
            let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
            tokio::select! {
                outcome = Scheduler { bind, executor_timeout }.run(|address| announce("scheduler", address)) => outcome?,
                _ = terminate.recv() => {}
                _ = interrupt.recv() => {}
            }
        }
        Role::Executor { scheduler, bind, advertise, threads, memory_limit, temp_dir } => {
            let threads =
                threads.map_or_else(|| std::thread::available_parallelism().map_or(1, usize::from), usize::from);
            let executor = Executor { scheduler, bind, advertise, threads, memory_limit, scratch: temp_dir };
            executor.run(|address| announce("executor", address)).await?;
        }
    }
    Ok(Outcome::Done)
}

#[cfg(feature = "cluster")]
fn announce(kind: &str, address: SocketAddr) {
    use std::io::Write;

    if !address.ip().is_loopback() {
        crate::messages::warning(format_args!("whoever can reach {address} can read and write files as this process"));
    }
    // With standard error gone, nobody is waiting for it.
    let _ = writeln!(std::io::stderr(), "listening {kind} {address}");
}
