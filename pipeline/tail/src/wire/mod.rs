//! What collectors send, as functions of bytes: where a message ends, and what it holds. No I/O.

pub(super) mod body;
pub(super) mod chunk;
mod document;
mod event;
pub(super) mod format;
pub(super) mod forward;
pub(super) mod handshake;
pub(super) mod json;
pub(super) mod lines;
mod loki;
pub(super) mod mixed;
pub(super) mod msgpack;
mod otlp;
mod pod;
mod protobuf;
mod stream;
#[cfg(test)]
mod testing;
pub(super) mod unpack;
mod value;
mod writer;

use super::reject::Rejection;

/// Finds where messages end in a stream.
pub(super) trait Framer: Send {
    /// The length of the message at the start of `bytes`, once all of it is there.
    ///
    /// After `None` the next call has the same bytes and more, so a framer need not look at a byte twice.
    fn frame(&mut self, bytes: &[u8]) -> Result<Option<usize>, Rejection>;

    /// Whether `bytes` are worth keeping as a message when the stream ends before the message does.
    fn keeps_unfinished(&self, _bytes: &[u8]) -> bool {
        false
    }
}
