//! The inputs that acknowledge nothing: TCP, and syslog over TCP and UDP.

use std::sync::Arc;

use tokio::net::UdpSocket;

use super::inbox::Inbox;
use super::{Server, Stream};
use crate::reject::Rejection;
use crate::spool::Parcel;
use crate::wire::body::Notation;
use crate::wire::chunk::ChunkWriter;
use crate::wire::lines::{LineFramer, SyslogFramer, without_count};
use crate::wire::mixed::MixedFramer;
use crate::wire::msgpack::ArrayFramer;
use crate::wire::{Framer, mixed};
use crate::{Protocol, now};

/// Datagrams that are waiting go into one chunk, up to about this size.
const DATAGRAM_BATCH_BYTES: usize = 256 << 10;

pub(super) async fn serve_tcp(stream: Box<dyn Stream>, server: &Server) -> Result<(), Rejection> {
    let mut inbox = Inbox::new(stream, server);
    let mut framer = AnyFramer { limit: server.limits.message_bytes, chosen: None };
    while let Some(messages) = inbox.next(&mut framer).await? {
        let notation = framer.chosen.as_ref().map_or(Notation::Lines, |(notation, _)| *notation);
        let read = move |bytes: &[u8], chunk: &mut ChunkWriter| match notation {
            Notation::Json => mixed::notation_of(bytes).read(bytes, chunk),
            _ => notation.read(bytes, chunk),
        };
        accept(server, Protocol::Tcp, move |chunk| messages.iter().try_for_each(|bytes| read(bytes, chunk))).await?;
    }
    Ok(())
}

pub(super) async fn serve_syslog(stream: Box<dyn Stream>, server: &Server) -> Result<(), Rejection> {
    let mut inbox = Inbox::new(stream, server);
    let mut framer = SyslogFramer::new(server.limits.message_bytes);
    while let Some(messages) = inbox.next(&mut framer).await? {
        let fill =
            move |chunk: &mut _| messages.iter().try_for_each(|m| ChunkWriter::push_line(chunk, without_count(m)));
        accept(server, Protocol::Syslog, fill).await?;
    }
    Ok(())
}

pub(super) async fn serve_datagrams(socket: UdpSocket, server: Arc<Server>) {
    let mut buffer = vec![0; 1 << 16];
    while let Some(received) = server.unless_stopped(socket.recv_from(&mut buffer)).await {
        let Ok((mut length, peer)) = received else { continue };
        let (mut datagrams, mut bytes) = (vec![buffer[..length].to_vec()], length);
        while bytes < DATAGRAM_BATCH_BYTES
            && let Ok(next) = socket.try_recv(&mut buffer)
        {
            length = next;
            bytes += length + size_of::<Vec<u8>>();
            datagrams.push(buffer[..length].to_vec());
        }
        let fill = move |chunk: &mut ChunkWriter| datagrams.iter().try_for_each(|datagram| chunk.push_line(datagram));
        if let Err(rejection) = accept(&server, Protocol::Syslog, fill).await {
            server.monitor.rejected(Protocol::Syslog, peer, &rejection);
        }
    }
}

/// Keeps what `fill` added before it failed: these senders never send anything again.
async fn accept(
    server: &Server,
    protocol: Protocol,
    fill: impl FnOnce(&mut ChunkWriter) -> Result<(), Rejection> + Send + 'static,
) -> Result<(), Rejection> {
    let limit = server.limits.unpacked_bytes;
    let decode = move |parcels: &mut Vec<Parcel>| {
        let mut chunk = ChunkWriter::new(protocol.as_str().as_bytes(), now(), limit)?;
        let outcome = fill(&mut chunk);
        parcels.extend(chunk.finish().map(|chunk| Parcel { chunk, receipt: None }));
        outcome
    };
    server.intake.accept(decode).await?
}

/// The first bytes of a connection choose its notation.
struct AnyFramer {
    limit: usize,
    chosen: Option<(Notation, Box<dyn Framer>)>,
}

impl Framer for AnyFramer {
    fn frame(&mut self, bytes: &[u8]) -> Result<Option<usize>, Rejection> {
        const ENOUGH: usize = 1024;
        if self.chosen.is_none() {
            let notation = Notation::of(bytes).or((bytes.len() > ENOUGH).then_some(Notation::Lines));
            self.chosen = notation.map(|notation| {
                let framer: Box<dyn Framer> = match notation {
                    Notation::MessagePack => Box::new(ArrayFramer::new(self.limit)),
                    Notation::Json => Box::<MixedFramer>::default(),
                    Notation::Lines => Box::<LineFramer>::default(),
                };
                (notation, framer)
            });
        }
        self.chosen.as_mut().map_or(Ok(None), |(_, framer)| framer.frame(bytes))
    }

    fn keeps_unfinished(&self, bytes: &[u8]) -> bool {
        self.chosen.as_ref().is_none_or(|(_, framer)| framer.keeps_unfinished(bytes))
    }
}
