//! A connection of the forward protocol.

use super::inbox::{Inbox, Messages};
use super::{Server, Stream};
use crate::now;
use crate::reject::Rejection;
use crate::spool::{Parcel, Receipt};
use crate::wire::forward;
use crate::wire::forward::{ForwardFramer, HEARTBEAT};
use crate::wire::handshake::{Challenge, refusal};

pub(super) async fn serve(stream: Box<dyn Stream>, server: &Server, challenge: Challenge) -> Result<(), Rejection> {
    let mut inbox = Inbox::new(stream, server);
    let mut framer = ForwardFramer::new(server.limits.message_bytes);
    if let Some(key) = &server.access.shared_key {
        inbox.send(&challenge.helo(&server.access)).await?;
        let Some(greeting) = inbox.greeting(&mut framer).await? else { return Ok(()) };
        match challenge.answer(greeting.iter().next().unwrap_or_default(), key, &server.access) {
            Ok(pong) => inbox.send(&pong).await?,
            Err(rejection) => return inbox.send(&refusal(&rejection)).await.and(Err(rejection)),
        }
    }
    while let Some(messages) = inbox.next(&mut framer).await? {
        let limit = server.limits.unpacked_bytes;
        let (acks, outcome) = server.intake.accept(move |parcels| decode(&messages, limit, parcels)).await?;
        for ack in acks {
            inbox.send(&ack).await?;
        }
        outcome?;
    }
    Ok(())
}

/// The acks that are due for the messages before the first bad one, and what was wrong with that.
fn decode(messages: &Messages, limit: usize, parcels: &mut Vec<Parcel>) -> (Vec<Vec<u8>>, Result<(), Rejection>) {
    let (mut acks, mut unpacked) = (Vec::new(), 0);
    let outcome = messages.iter().filter(|bytes| *bytes != HEARTBEAT).try_for_each(|bytes| {
        // Messages that came in one read are in memory together, so they share a limit too.
        let message = forward::read(bytes, now(), limit)?;
        unpacked += message.chunk.as_ref().map_or(0, |chunk| chunk.0.len());
        if unpacked > 2 * limit {
            return Err(Rejection::unpacked_size(limit));
        }
        let receipt = message.id.as_ref().map(|id| Receipt::of(message.tag, id));
        parcels.extend(message.chunk.map(|chunk| Parcel { chunk, receipt }));
        acks.extend(message.id.as_deref().map(forward::ack));
        Ok(())
    });
    (acks, outcome)
}
