//! A read-only door for PostgreSQL's clients.
//!
//! datafusion-postgres supplies the messages, the encoding of rows and `pg_catalog`. The conversation is our own,
//! because its handlers run any statement, share `SET` among connections, time only the planning, and hold the whole
//! result of a prepared statement in memory.

mod absent;
mod arrays;
mod catalog;
mod connection;
mod copy;
mod errors;
mod extended;
mod login;
mod parameters;
mod prepared;
mod request;
mod rewrite;
mod settings;
mod socket;
mod values;
mod wire;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use datafusion_postgres::datafusion_pg_catalog::sql::PostgresCompatibilityParser;
use datafusion_postgres::pgwire::api::ConnectionManager;
use datafusion_postgres::pgwire::tokio::TlsAcceptor;
use tokio::net::TcpListener;
use tokio::sync::{Semaphore, watch};
use tokio::task::JoinSet;

use crate::Session;

/// Connections beyond the limit that may be logging in, cancelling a query, or being told that there is no room.
const SPARE_CONNECTIONS: usize = 256;

/// Who may connect, and what they may use.
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    pub address: SocketAddr,
    /// Asked of every client, by SCRAM. Without one, `address` must be on loopback.
    pub password: Option<String>,
    /// The PEM files of the certificate chain and of its key. With them, every client must use TLS.
    pub tls: Option<(PathBuf, PathBuf)>,
    /// For planning a statement, running it and sending its rows.
    pub timeout: Duration,
    pub max_connections: usize,
}

impl Options {
    pub fn new(address: SocketAddr) -> Options {
        Options { address, password: None, tls: None, timeout: Duration::from_secs(60), max_connections: 64 }
    }
}

/// A server that has its port, but does not answer yet.
pub struct Server {
    listener: TcpListener,
    shared: Arc<Shared>,
}

struct Shared {
    session: Session,
    catalog_parser: PostgresCompatibilityParser,
    password: Option<Arc<login::Password>>,
    tls: Option<TlsAcceptor>,
    timeout: Duration,
    seats: Arc<Semaphore>,
    /// Finds the connection that a request to cancel means.
    connections: Arc<ConnectionManager>,
}

impl Server {
    /// Fails, rather than serve with less protection than `options` ask for.
    pub async fn bind(session: &Session, options: &Options) -> Result<Server> {
        let address = options.address;
        ensure!(
            address.ip().to_canonical().is_loopback() || options.password.is_some(),
            "{address} is not loopback, so it needs a password: give --password-file or set LOGWEIR_PASSWORD"
        );
        ensure!(options.password.as_deref() != Some(""), "the password is empty");
        let shared = Shared {
            session: catalog::with_pg_catalog(session)?,
            catalog_parser: PostgresCompatibilityParser::new(),
            password: options.password.as_deref().map(|password| Arc::new(login::Password::new(password))),
            tls: options.tls.as_ref().map(|(certificate, key)| login::tls_acceptor(certificate, key)).transpose()?,
            timeout: options.timeout,
            seats: Arc::new(Semaphore::new(options.max_connections.min(Semaphore::MAX_PERMITS))),
            connections: Arc::new(ConnectionManager::new()),
        };
        let listener = TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"))?;
        Ok(Server { listener, shared: Arc::new(shared) })
    }

    pub fn address(&self) -> Result<SocketAddr> {
        Ok(self.listener.local_addr()?)
    }

    /// Answers until `stop`, and then lets the statements that are under way finish.
    pub async fn run(self, stop: impl Future<Output = ()>) {
        let most = self.shared.seats.available_permits() + SPARE_CONNECTIONS;
        let (stopping, is_stopping) = watch::channel(false);
        let mut connections = JoinSet::new();
        tokio::pin!(stop);
        loop {
            tokio::select! {
                () = &mut stop => break,
                Some(_) = connections.join_next() => {}
                accepted = self.listener.accept(), if connections.len() < most => match accepted {
                    Ok((stream, _)) => drop(connections.spawn(connection::serve(stream, self.shared.clone(), is_stopping.clone()))),
                    // Out of file descriptors, most likely; some will come back.
                    Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
                },
            }
        }
        drop(self.listener);
        stopping.send_replace(true);
        let _ =
            tokio::time::timeout(self.shared.timeout, async { while connections.join_next().await.is_some() {} }).await;
    }
}
