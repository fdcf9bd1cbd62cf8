//! A client's messages, each within a limit of size and of time.

use std::task::Poll;
use std::time::Duration;

use datafusion_postgres::pgwire::error::PgWireResult;
use datafusion_postgres::pgwire::messages::PgWireFrontendMessage as Message;
use datafusion_postgres::pgwire::tokio::server::{MaybeTls, PgWireMessageServerCodec};
use futures::StreamExt;
use tokio_util::codec::Framed;

use super::errors;
use super::errors::fatal;

pub(super) type Socket = Framed<MaybeTls, PgWireMessageServerCodec<()>>;

/// For logging in, and for taking an error message off our hands.
pub(super) const PATIENCE: Duration = Duration::from_secs(20);

const MAX_MESSAGE_BYTES: usize = 1 << 20;

/// The next message, or `None` once the client has gone.
pub(super) async fn receive(socket: &mut Socket) -> PgWireResult<Option<Message>> {
    std::future::poll_fn(|context| match socket.poll_next_unpin(context) {
        Poll::Pending if socket.read_buffer().len() > MAX_MESSAGE_BYTES => {
            Poll::Ready(Err(fatal(errors::TOO_LARGE, format!("a message may have {MAX_MESSAGE_BYTES} bytes"))))
        }
        polled => polled.map(Option::transpose),
    })
    .await
}
