//! Docker's json-file driver: `{"log":"text\n","stream":"stderr","time":"2021-02-11T13:00:01.173901486Z"}`.

use super::{Envelope, Piece};
use crate::scan::{json, text::clean};
use crate::scratch::Context;
use crate::time;

/// Docker cuts a line at 16 KiB. Text near that size without a newline is surely a piece.
const FULL_PIECE: usize = 16_000;

pub(super) fn open<'a>(text: &'a str, envelope: &mut Envelope<'a>, cx: &mut Context<'a>) -> Option<&'a str> {
    if !(text.starts_with(r#"{"log":"#) || text.starts_with(r#"{"stream":"#)) {
        return None;
    }
    json::collect_members(text, cx)?;
    let stamp = time::scan::whole(cx.remove_field("time")?)?;
    let log = cx.remove_field("log")?;
    envelope.writer.stream = cx.remove_field("stream");
    envelope.fields = cx.take_fields();
    envelope.facts.set_stamp(Some(stamp));
    // Tools that rewrite these files drop the newline from whole lines too.
    let (inner, piece) = match log.strip_suffix('\n') {
        Some(line) => (line.trim_end_matches('\r'), Piece::Last),
        None if log.len() >= FULL_PIECE => (log, Piece::Continued),
        None => (log, Piece::Doubtful),
    };
    envelope.facts.piece = piece;
    Some(clean(inner, cx))
}
