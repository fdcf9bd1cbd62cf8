//! A message of the forward protocol, in its Message, Forward, PackedForward and CompressedPackedForward modes.

use super::Framer;
use super::body::{Notation, read_entry, read_time_and_record};
use super::chunk::{Chunk, ChunkWriter};
use super::msgpack::{ArrayFramer, Reader, Token, Writer};
use super::unpack::Encoding;
use super::value::read_members;
use crate::reject::Rejection;

/// An id is sent back, so it must not be a way to make us send much.
const MAX_ID_BYTES: usize = 256;

/// A nil between messages, with which a sender shows that it is alive. It has no answer.
pub(crate) const HEARTBEAT: &[u8] = &[0xc0];

/// Frames messages and heartbeats.
pub(crate) struct ForwardFramer(ArrayFramer);

impl ForwardFramer {
    pub(crate) fn new(limit: usize) -> Self {
        ForwardFramer(ArrayFramer::new(limit))
    }
}

impl Framer for ForwardFramer {
    fn frame(&mut self, bytes: &[u8]) -> Result<Option<usize>, Rejection> {
        if bytes.starts_with(HEARTBEAT) { Ok(Some(HEARTBEAT.len())) } else { self.0.frame(bytes) }
    }
}

#[derive(Debug)]
pub(crate) struct Message<'a> {
    pub(crate) tag: &'a [u8],
    /// `None` if it held no logs.
    pub(crate) chunk: Option<Chunk>,
    /// Present if the sender waits for an ack.
    pub(crate) id: Option<Vec<u8>>,
}

struct Options {
    id: Option<Vec<u8>>,
    encoding: Encoding,
    /// Metrics and traces share the connection.
    is_logs: bool,
}

pub(crate) fn read(bytes: &[u8], arrival: i64, limit: usize) -> Result<Message<'_>, Rejection> {
    let mut reader = Reader::new(bytes);
    let (Token::Array(length @ 2..), Token::Bytes(tag)) = (reader.token()?, reader.token()?) else {
        return Err(Rejection::malformed("a forward message must start with a tag"));
    };
    let mut content = reader;
    let mode = content.peek()?;
    let required = if matches!(mode, Token::Array(_) | Token::Bytes(_)) { 2 } else { 3 };
    if length != required && length != required + 1 {
        return Err(Rejection::malformed(match tag {
            b"PING" => "the sender has a Shared_Key, and this listener has none".to_owned(),
            _ => format!("a forward message has {length} elements"),
        }));
    }
    let mut options = Options { id: None, encoding: Encoding::Identity, is_logs: true };
    if length > required {
        (1..required).try_for_each(|_| reader.value().map(drop))?;
        options.read(&mut reader)?;
    }
    let mut chunk = ChunkWriter::new(tag, arrival, limit)?;
    match mode {
        _ if !options.is_logs => {}
        Token::Array(entries) => {
            content.token()?;
            (0..entries).try_for_each(|_| read_entry(&mut content, &mut chunk))?;
        }
        Token::Bytes(packed) => Notation::MessagePack.read(&options.encoding.unpack(packed, limit)?, &mut chunk)?,
        _ => read_time_and_record(&mut content, &mut chunk)?,
    }
    Ok(Message { tag, chunk: chunk.finish(), id: options.id })
}

impl Options {
    fn read(&mut self, reader: &mut Reader<'_>) -> Result<(), Rejection> {
        if reader.peek()? == Token::Nil {
            return Ok(());
        }
        for (key, value) in read_members(reader)? {
            let text = value.text()?;
            match &*key {
                b"chunk" if text.len() > MAX_ID_BYTES => return Err(Rejection::malformed("a chunk id is too long")),
                b"chunk" => self.id = value.string().map(Into::into),
                b"compressed" => {
                    let unknown = || Rejection::malformed("the entries are compressed in an unknown way");
                    self.encoding = Encoding::from_name(&text).ok_or_else(unknown)?;
                }
                b"fluent_signal" => self.is_logs = *text == *b"0",
                _ => {}
            }
        }
        Ok(())
    }
}

/// fluent-bit takes the id only as a `str`.
pub(crate) fn ack(id: &[u8]) -> Vec<u8> {
    Writer::default().map(1).text("ack").text(id).finish()
}
