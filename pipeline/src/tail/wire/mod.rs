//! What collectors send, as functions of bytes: where a message ends, and what it holds. No I/O.

pub(super) mod body;
pub(super) mod chunk;
mod event;
pub(super) mod forward;
pub(super) mod handshake;
pub(super) mod json;
pub(super) mod lines;
pub(super) mod mixed;
pub(super) mod msgpack;
mod pod;
pub(super) mod unpack;
mod value;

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
