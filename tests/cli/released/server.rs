//! `logweir_queries::server`

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use logweir_queries::Session;
use logweir_queries::server::{Options, Server};

implements!(Options: Clone);
fields!(Options { address: SocketAddr, password: Option<String>, tls: Option<(PathBuf, PathBuf)>, timeout: Duration, max_connections: usize, .. });
fn options_new(address: SocketAddr) -> Options {
    Options::new(address)
}
async fn server_bind(session: &Session, options: &Options) -> Result<Server> {
    Server::bind(session, options).await
}
fn server_address(it: &Server) -> Result<SocketAddr> {
    Server::address(it)
}
async fn server_run(it: Server, stop: impl Future<Output = ()>) {
    Server::run(it, stop).await
}
