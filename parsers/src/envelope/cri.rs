//! The files of containerd and cri-o: `2024-05-20T10:00:01.622270318Z stderr F text`.

use super::{Envelope, Piece};
use crate::scan::after_space;
use crate::scratch::Context;
use crate::time;

#[inline]
pub(crate) fn open<'a>(text: &'a str, envelope: &mut Envelope<'a>, _: &mut Context<'a>) -> Option<&'a str> {
    let (stamp, rest) = time::scan::iso(text)?;
    let (stream, is_partial, length) = cri_tags(rest.as_bytes())?;
    let inner = after_space(rest.get(length..)?)?;
    envelope.writer.stream = Some(stream);
    envelope.facts.set_stamp(Some(stamp));
    envelope.facts.piece = if is_partial { Piece::Continued } else { Piece::Last };
    Some(inner)
}

/// What follows the time: the stream, whether the line goes on in the next, and the length of both with their spaces.
#[inline]
pub fn cri_tags(after_time: &[u8]) -> Option<(&'static str, bool, usize)> {
    let (stream, tags) = match after_time.split_first_chunk()? {
        (b" stdout ", tags) => ("stdout", tags),
        (b" stderr ", tags) => ("stderr", tags),
        _ => return None,
    };
    // The format leaves room for more tags after a colon.
    let length = match tags {
        [b'F' | b'P'] | [b'F' | b'P', b' ', ..] => 1,
        [b'F' | b'P', b':', ..] => tags.iter().position(|byte| *byte == b' ').unwrap_or(tags.len()),
        _ => return None,
    };
    Some((stream, tags[0] == b'P', " stdout ".len() + length))
}
