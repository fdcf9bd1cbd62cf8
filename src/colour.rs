//! Whether to use colour.

use anstream::stream::RawStream;
use anstream::{AutoStream, ColorChoice};

/// Whether colour is welcome on `stream`: it is a terminal, and no variable such as `NO_COLOR` says otherwise.
pub(crate) fn has_colour(stream: &impl RawStream) -> bool {
    stream.is_terminal() && AutoStream::choice(stream) != ColorChoice::Never
}
