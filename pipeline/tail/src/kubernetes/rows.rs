//! The lines that the readers send, to rows with their positions.

use foldhash::HashMap;
use jiff::Timestamp;
use logweir_core::Origin;
use logweir_diagnosis::Arrival;
use serde_json::{Value, json};
use tokio::sync::mpsc::Receiver;

use super::position::{Position, time_of};
use super::{Positions, receive};
use crate::follow::{Feed, Flow, Outlet, READ_BYTES};
use crate::now;

/// `key` is that of the container's position.
pub(super) enum Piece {
    /// An answer begins, and the one before it has ended.
    Begin {
        key: String,
        origin: Box<Origin>,
        position: Position,
    },
    Lines {
        key: String,
        lines: Vec<u8>,
    },
    /// A run has ended. Without a position, its pod is gone.
    End {
        key: String,
        position: Option<Position>,
    },
}

struct Stream {
    origin: Origin,
    feed: Feed,
    /// Behind the last line that has become a row.
    position: Position,
    /// Lines have come within this tick.
    is_busy: bool,
    /// When the log was asked for. Earlier lines lay there already.
    opened: Timestamp,
}

/// Blocks until the last reader has gone.
pub(super) fn make(mut pieces: Receiver<Piece>, outlet: Outlet) {
    let mut rows = Rows { streams: HashMap::default(), outlet };
    loop {
        let is_open = receive(&mut pieces, |piece| rows.take(piece));
        for (key, stream) in &mut rows.streams {
            let is_busy = std::mem::take(&mut stream.is_busy) && is_open;
            stream.emit(key, if is_busy { Flow::Busy } else { Flow::Quiet }, &mut rows.outlet);
        }
        if !is_open {
            return;
        }
    }
}

struct Rows {
    streams: HashMap<String, Stream>,
    outlet: Outlet,
}

impl Rows {
    fn take(&mut self, piece: Piece) {
        match piece {
            Piece::Begin { key, origin, position } => {
                // Without a position, a run that says nothing until the next start would be taken for an old one.
                if self.close(&key) != Some(position) {
                    self.outlet.send(None, Positions::from([(key.clone(), json!(position))]));
                }
                let feed = Feed::new(&self.outlet.read, now(), position.lines);
                let stream = Stream { origin: *origin, feed, position, is_busy: false, opened: Timestamp::now() };
                self.streams.insert(key, stream);
            }
            Piece::Lines { key, lines } => {
                let Some(stream) = self.streams.get_mut(&key) else { return };
                stream.feed.pending.extend(lines);
                stream.is_busy = true;
                if stream.feed.pending.len() >= READ_BYTES {
                    stream.emit(&key, Flow::Busy, &mut self.outlet);
                }
            }
            Piece::End { key, position } => {
                self.close(&key);
                self.outlet.send(None, Positions::from([(key, position.map_or(Value::Null, |it| json!(it)))]));
            }
        }
    }

    /// Gives the position at which the stream ended, if there was one.
    fn close(&mut self, key: &str) -> Option<Position> {
        let mut stream = self.streams.remove(key)?;
        stream.emit(key, Flow::Ended, &mut self.outlet);
        Some(stream.position)
    }
}

impl Stream {
    fn emit(&mut self, key: &str, flow: Flow, outlet: &mut Outlet) {
        let Some(text) = self.feed.cut(flow) else { return };
        self.position.advance(&text);
        let written = i64::try_from(self.position.latest.as_nanosecond()).unwrap_or_else(|_| now());
        let batch = self.feed.parse(&text, &self.origin, written, outlet);
        let arrival =
            if time_of(&text).is_some_and(|first| first < self.opened) { Arrival::Backlog } else { Arrival::Live };
        outlet.send(Some((batch, arrival)), Positions::from([(key.to_owned(), json!(self.position))]));
    }
}
