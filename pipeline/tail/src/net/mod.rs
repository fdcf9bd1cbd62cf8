//! The listeners. They read bytes and find where messages end; all further work is done off the async threads.

mod forward;
mod http;
mod inbox;
mod intake;
mod listen;
mod memory;
mod plain;
mod reply;
mod status;
pub(crate) mod tls;

use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite};
use tokio_util::sync::CancellationToken;

pub(super) use self::intake::Intake;
pub(super) use self::listen::{Listener, allow_open_files};
pub(super) use self::memory::Memory;
pub(super) use self::status::serve_status;
pub(super) use self::tls::Tls;
use super::monitor::Monitor;
use super::{Access, Limits};

/// Once stopping, a socket that has nothing for this long has nothing more that was sent before the signal.
const LINGER: Duration = Duration::from_millis(100);

/// A connection, with or without TLS.
trait Stream: AsyncRead + AsyncWrite + Send + Unpin + 'static {}

impl<S: AsyncRead + AsyncWrite + Send + Unpin + 'static> Stream for S {}

/// What all connections share. The spool stops when the last of them has let go of it.
pub(super) struct Server {
    pub(super) access: Access,
    pub(super) limits: Limits,
    pub(super) tls: Option<Tls>,
    pub(super) memory: Memory,
    pub(super) intake: Intake,
    pub(super) monitor: Arc<Monitor>,
    /// Take what has already been sent, then close.
    pub(super) stopping: CancellationToken,
    /// Read no more, even from a client that keeps sending.
    pub(super) closing: CancellationToken,
}

impl Server {
    /// `None` if the server stops before `arrival`.
    async fn unless_stopped<T>(&self, arrival: impl Future<Output = T>) -> Option<T> {
        let lingered = async {
            self.stopping.cancelled().await;
            tokio::time::sleep(LINGER).await;
        };
        if self.closing.is_cancelled() {
            return None;
        }
        tokio::select! {
            biased;
            arrived = arrival => Some(arrived),
            () = lingered => None,
        }
    }
}
