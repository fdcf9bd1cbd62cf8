//! Binds the sockets and accepts connections.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::net::{TcpListener, TcpSocket, TcpStream, UdpSocket};
use tokio::time::timeout;

use super::{Server, Stream, forward, http, plain};
use crate::Protocol;
use crate::monitor::Monitor;
use crate::reject::{Reason, Rejection};
use crate::wire::handshake::Challenge;

/// After a restart every collector connects at once, and each many times.
const ACCEPT_QUEUE: u32 = 4096;

pub(crate) struct Listener {
    pub(crate) protocol: Protocol,
    pub(crate) address: SocketAddr,
    pub(super) tcp: TcpListener,
    udp: Option<UdpSocket>,
}

impl Listener {
    pub(crate) async fn bind(protocol: Protocol, address: SocketAddr, has_tls: bool) -> Result<Listener> {
        // The port that the system picks for TCP may be taken for UDP.
        let mut retries = if address.port() == 0 { 10 } else { 0 };
        loop {
            match Listener::try_bind(protocol, address, protocol == Protocol::Syslog && !has_tls).await {
                Err(error) if error.kind() == io::ErrorKind::AddrInUse && retries > 0 => retries -= 1,
                bound => return bound.with_context(|| format!("cannot listen for {protocol} on {address}")),
            }
        }
    }

    async fn try_bind(protocol: Protocol, address: SocketAddr, with_udp: bool) -> io::Result<Listener> {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(true)?;
        socket.bind(address)?;
        let address = socket.local_addr()?;
        let udp = if with_udp { Some(UdpSocket::bind(address).await?) } else { None };
        Ok(Listener { protocol, address, tcp: socket.listen(ACCEPT_QUEUE)?, udp })
    }

    /// Accepts senders until the server stops. Their connections end by themselves.
    pub(crate) async fn serve(self, server: Arc<Server>) {
        if let Some(socket) = self.udp {
            tokio::spawn(plain::serve_datagrams(socket, server.clone()));
        }
        let protocol = self.protocol;
        while let Some((stream, peer)) = server.unless_stopped(accept(&self.tcp, &server.monitor)).await {
            let server = server.clone();
            let others = server.monitor.metrics.connections.inc();
            tokio::spawn(async move {
                let limit = server.limits.connections;
                let outcome = if others < limit as i64 {
                    converse(protocol, stream, peer, &server).await
                } else {
                    Err(Rejection::new(Reason::Connections, format!("{limit} are open already (--max-connections)")))
                };
                server.monitor.metrics.connections.dec();
                if let Err(rejection) = outcome {
                    server.monitor.rejected(protocol, peer, &rejection);
                }
            });
        }
    }
}

/// Outlasts errors: they are about one connection, or about a lack of file descriptors that will pass.
pub(super) async fn accept(listener: &TcpListener, monitor: &Monitor) -> (TcpStream, SocketAddr) {
    loop {
        match listener.accept().await.context("cannot accept a connection") {
            Ok(accepted) => return accepted,
            Err(error) => monitor.failed("listener", &error),
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}

async fn converse(protocol: Protocol, tcp: TcpStream, peer: SocketAddr, server: &Arc<Server>) -> Result<(), Rejection> {
    // An ack is small, and its sender waits for it.
    let _ = tcp.set_nodelay(true);
    let stream: Box<dyn Stream> = match &server.tls {
        None => Box::new(tcp),
        Some(tls) => {
            let handshake = timeout(server.limits.stall, tls.acceptor(&server.monitor).accept(tcp));
            match server.closing.run_until_cancelled(handshake).await {
                Some(Ok(Ok(stream))) => Box::new(stream),
                // A probe connects and leaves.
                Some(Ok(Err(error))) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(()),
                Some(Ok(Err(error))) => return Err(Rejection::new(Reason::Tls, format!("TLS failed: {error}"))),
                Some(Err(_)) => return Err(Rejection::new(Reason::Stalled, "it stalled in the TLS handshake")),
                None => return Ok(()),
            }
        }
    };
    match protocol {
        Protocol::Forward => forward::serve(stream, server, Challenge::random()).await,
        Protocol::Http => http::serve(stream, server, peer).await,
        Protocol::Tcp => plain::serve_tcp(stream, server).await,
        Protocol::Syslog => plain::serve_syslog(stream, server).await,
        Protocol::Metrics => Ok(()),
    }
}

/// Raises the limit on open files, often 1,024, as far as it goes, and returns it.
pub(crate) fn allow_open_files() -> u64 {
    let maximum = getrlimit(Resource::Nofile).maximum;
    // macOS refuses "unlimited", and the old limit then stands.
    let _ = setrlimit(Resource::Nofile, Rlimit { current: maximum.or(Some(10_240)), maximum });
    getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX)
}
