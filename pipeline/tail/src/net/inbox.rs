//! Reads whole messages from a connection, within the limits on size, memory and time.

use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::time::{Instant, timeout};

use super::memory::{ALLOWANCE, Lease};
use super::{Server, Stream};
use crate::Limits;
use crate::reject::{Reason, Rejection};
use crate::wire::Framer;

/// A buffer with less room than this is grown before the next read.
const LEAST_READ: usize = ALLOWANCE / 2;

/// One or more whole messages, back to back.
pub(super) struct Messages {
    bytes: Vec<u8>,
    ends: Vec<usize>,
    _lease: Lease,
}

impl Messages {
    pub(super) fn iter(&self) -> impl Iterator<Item = &[u8]> {
        let starts = std::iter::once(&0).chain(&self.ends);
        starts.zip(&self.ends).map(|(&start, &end)| &self.bytes[start..end])
    }
}

/// Counts only the time spent waiting for the client, and not for the server.
pub(super) struct Patience {
    stall: Duration,
    left: Duration,
}

impl Patience {
    pub(super) fn new(limits: &Limits) -> Patience {
        Patience { stall: limits.stall, left: limits.message_time() }
    }

    pub(super) async fn wait<T>(&mut self, client: impl Future<Output = T>) -> Result<T, Rejection> {
        let started = Instant::now();
        let outcome = timeout(self.stall.min(self.left), client).await;
        self.left = self.left.saturating_sub(started.elapsed());
        outcome.map_err(|_| Rejection::new(Reason::Stalled, "it stalled within a message (--stall-timeout)"))
    }
}

pub(super) struct Inbox<'a> {
    stream: Box<dyn Stream>,
    server: &'a Server,
    /// Starts where a message starts.
    buffer: Vec<u8>,
    lease: Lease,
    /// How the connection ended, to be told after the messages that came before.
    end: Option<Result<(), Rejection>>,
}

impl<'a> Inbox<'a> {
    pub(super) fn new(stream: Box<dyn Stream>, server: &'a Server) -> Inbox<'a> {
        Inbox { stream, server, buffer: Vec::new(), lease: Lease::default(), end: None }
    }

    /// All the whole messages that have come, after waiting for the first. `None` is a clean end.
    pub(super) async fn next(&mut self, framer: &mut dyn Framer) -> Result<Option<Messages>, Rejection> {
        let patience = Patience::new(&self.server.limits);
        self.receive(framer, usize::MAX, self.server.limits.message_bytes, patience).await
    }

    /// The first message of a client that has proved nothing yet, and may therefore not cost much.
    pub(super) async fn greeting(&mut self, framer: &mut dyn Framer) -> Result<Option<Messages>, Rejection> {
        let mut patience = Patience::new(&self.server.limits);
        let greeting = self.receive(framer, 1, LEAST_READ, Patience::new(&self.server.limits));
        patience.wait(greeting).await?
    }

    async fn receive(
        &mut self,
        framer: &mut dyn Framer,
        most: usize,
        limit: usize,
        mut patience: Patience,
    ) -> Result<Option<Messages>, Rejection> {
        let mut ends = Vec::new();
        while self.end.is_none() {
            self.end = self.frame(framer, &mut ends, most, limit).err().map(Err);
            if !ends.is_empty() || self.end.is_some() {
                break;
            }
            self.end = match self.read(&mut patience).await {
                Ok(true) => continue,
                Ok(false) => Some(Ok(())),
                Err(rejection) => Some(Err(rejection)),
            };
            if !self.buffer.is_empty() && framer.keeps_unfinished(&self.buffer) {
                ends.push(self.buffer.len());
            } else if !self.buffer.is_empty() && self.end == Some(Ok(())) && !self.server.stopping.is_cancelled() {
                self.end = Some(Err(Rejection::malformed("the connection ended within a message")));
            }
        }
        let Some(&last) = ends.last() else { return self.end.clone().unwrap_or(Ok(())).map(|()| None) };
        let rest = self.buffer.split_off(last);
        let bytes = std::mem::replace(&mut self.buffer, rest);
        Ok(Some(Messages { bytes, ends, _lease: std::mem::take(&mut self.lease) }))
    }

    fn frame(
        &self,
        framer: &mut dyn Framer,
        ends: &mut Vec<usize>,
        most: usize,
        limit: usize,
    ) -> Result<(), Rejection> {
        let mut start = 0;
        while ends.len() < most {
            let rest = &self.buffer[start..];
            let length = framer.frame(rest)?;
            if length.unwrap_or(rest.len()) > limit {
                return Err(Rejection::oversized(limit));
            }
            let Some(length) = length else { break };
            start += length;
            ends.push(start);
        }
        Ok(())
    }

    /// Whether more came. A reset is an end like any other: it is how many clients close.
    async fn read(&mut self, patience: &mut Patience) -> Result<bool, Rejection> {
        let (server, is_between_messages) = (self.server, self.buffer.is_empty());
        server.memory.grow(&mut self.buffer, LEAST_READ, &mut self.lease).await;
        // What follows the last whole message outlives the lease, so one read must fit the allowance.
        let mut limited = (&mut self.stream).take(ALLOWANCE as u64);
        let read = server.unless_stopped(limited.read_buf(&mut self.buffer));
        let read = if is_between_messages {
            timeout(server.limits.idle, read).await.map_err(|_| Rejection::new(Reason::Idle, "it was idle"))?
        } else {
            patience.wait(read).await?
        };
        Ok(matches!(read, Some(Ok(1..))))
    }

    /// Sends `bytes` in one write, as fluent-bit needs. A client that has gone shows at the next read.
    pub(super) async fn send(&mut self, bytes: &[u8]) -> Result<(), Rejection> {
        let write = async {
            self.stream.write_all(bytes).await?;
            self.stream.flush().await
        };
        let sent = timeout(self.server.limits.stall, write).await;
        sent.map(drop).map_err(|_| Rejection::new(Reason::Stalled, "it does not read its answers"))
    }
}
