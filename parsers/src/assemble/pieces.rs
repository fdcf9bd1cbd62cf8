//! A line that a container runtime cut into pieces.

use super::records::Place;
use crate::envelope::{Envelope, Layer, OwnedEnvelope, Piece, WriterId};
use crate::line::{Kind, Line};
use crate::scan::text::append_mended;
use crate::scratch::Context;

pub(super) struct Pieces {
    pub(super) writer: WriterId,
    /// Of the first piece.
    pub(super) place: Place,
    /// The tick of the last piece.
    pub(super) grew: u64,
    /// The first piece's, except that `facts.piece` is the last one's.
    envelope: OwnedEnvelope,
    raw: String,
    text: String,
    /// The last piece had bytes that are not UTF-8, perhaps half a character.
    escaped: bool,
}

impl Pieces {
    pub(super) fn new(writer: WriterId, envelope: &Envelope<'_>, place: Place) -> Self {
        let envelope = OwnedEnvelope::new(envelope);
        Pieces { writer, place, grew: 0, envelope, raw: String::new(), text: String::new(), escaped: false }
    }

    /// What `line` holds for this writer, if it is this writer's.
    pub(super) fn own_layer<'a>(&self, line: &Line<'a>) -> Option<Layer<'a>> {
        line.layer(self.envelope.facts.depth).filter(|layer| layer.writer == self.writer)
    }

    /// Whether `line`, which is this writer's, is the next piece.
    pub(super) fn takes(&self, line: &Line<'_>, max_bytes: usize) -> bool {
        let facts = &self.envelope.facts;
        let same_time = || self.own_layer(line).is_some_and(|layer| layer.stamp == facts.stamp);
        let goes_on = facts.piece == Piece::Continued || same_time();
        goes_on && !line.glued && self.raw.len() + line.raw.len() < max_bytes
    }

    /// Adds `line`, and tells whether more is to come.
    pub(super) fn push(&mut self, line: &Line<'_>, tick: u64) -> bool {
        let text = self.own_layer(line).map_or(line.text, |layer| layer.text);
        if !self.raw.is_empty() {
            self.raw.push('\n');
        }
        self.raw.push_str(line.raw);
        if self.escaped && line.escaped {
            append_mended(&mut self.text, text);
        } else {
            self.text.push_str(text);
        }
        let facts = &mut self.envelope.facts;
        let innermost = line.envelope.filter(|envelope| envelope.facts.depth == facts.depth);
        facts.piece = innermost.map_or(Piece::Last, |envelope| envelope.facts.piece);
        (self.escaped, self.grew) = (line.escaped, tick);
        facts.piece != Piece::Last
    }

    pub(super) fn whole_line<'a>(&self, cx: &mut Context<'a>) -> Line<'a> {
        let mut envelope = self.envelope.copy_into(cx);
        envelope.facts.piece = Piece::Last;
        let line = Line::enveloped(cx.concat(&[&self.raw]), envelope, cx.concat(&[&self.text]), cx);
        // An inner envelope may call itself a piece too, but nothing more is coming.
        if matches!(line.kind, Kind::Piece) { Line { kind: Kind::Prose, ..line } } else { line }
    }
}
