//! The process that cuts plans into tasks and hands them out.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use ballista_scheduler::cluster::BallistaCluster;
use ballista_scheduler::config::SchedulerConfig;
use ballista_scheduler::scheduler_process::{create_scheduler, start_grpc_service_with_listener};
use datafusion_proto::protobuf::{LogicalPlanNode, PhysicalPlanNode};
use tokio::net::TcpListener;

use super::{HEARTBEAT, MESSAGE_BYTES};

/// How a scheduler is to run.
#[derive(Clone, Debug)]
pub struct Scheduler {
    pub bind: SocketAddr,
    /// After this long without a sign of life an executor's tasks go to others, and a query without executors fails.
    pub executor_timeout: Duration,
}

impl Scheduler {
    /// Serves until it fails or is dropped. `ready` is given the address once that takes connections.
    pub async fn run(self, ready: impl FnOnce(SocketAddr)) -> Result<()> {
        let least = 2 * HEARTBEAT;
        ensure!(self.executor_timeout >= least, "the executor timeout must be {least:?} or more");
        let listener = TcpListener::bind(self.bind).await.with_context(|| format!("cannot listen on {}", self.bind))?;
        let address = listener.local_addr()?;
        let config = SchedulerConfig {
            bind_host: address.ip().to_string(),
            external_host: address.ip().to_string(),
            bind_port: address.port(),
            executor_timeout_seconds: self.executor_timeout.as_secs(),
            no_executors_grace_period_seconds: self.executor_timeout.as_secs(),
            expire_dead_executor_interval_seconds: 1,
            grpc_server_max_decoding_message_size: MESSAGE_BYTES,
            grpc_server_max_encoding_message_size: MESSAGE_BYTES,
            grpc_client_max_message_size: MESSAGE_BYTES,
            override_config_producer: Some(Arc::new(super::config)),
            override_session_builder: Some(Arc::new(super::state)),
            ..SchedulerConfig::default()
        };
        config.validate()?;
        let cluster = BallistaCluster::new_from_config(&config).await?;
        let server = create_scheduler::<LogicalPlanNode, PhysicalPlanNode>(cluster, Arc::new(config)).await?;
        ready(address);
        Ok(start_grpc_service_with_listener(listener, server).await?)
    }
}
