//! The files of containerd and cri-o: `2024-05-20T10:00:01.622270318Z stderr F text`.

use super::{Envelope, Piece};
use crate::scan::{after_space, split_word};
use crate::scratch::Context;
use crate::time;

#[inline]
pub(crate) fn open<'a>(text: &'a str, envelope: &mut Envelope<'a>, _: &mut Context<'a>) -> Option<&'a str> {
    let (stamp, rest) = time::scan::iso(text)?;
    let (stream, rest) = match rest.split_at_checked(8)? {
        (" stdout ", rest) => ("stdout", rest),
        (" stderr ", rest) => ("stderr", rest),
        _ => return None,
    };
    // The format leaves room for more tags after a colon.
    let (tags, rest) = split_word(rest);
    let piece = match tags.as_bytes() {
        [b'F'] | [b'F', b':', ..] => Piece::Last,
        [b'P'] | [b'P', b':', ..] => Piece::Continued,
        _ => return None,
    };
    let inner = after_space(rest)?;
    envelope.writer.stream = Some(stream);
    envelope.facts.set_stamp(Some(stamp));
    envelope.facts.piece = piece;
    Some(inner)
}
