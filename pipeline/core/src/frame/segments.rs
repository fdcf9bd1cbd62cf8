//! What a frame alone tells of its record's text.

use super::{CLOCK, EPOCH, ESCAPED, MESSAGE, OTHER_CLOCK, SKIP};

pub enum Segment<'a> {
    /// Never empty.
    Text(&'a [u8]),
    /// Any text, which another column holds.
    Piece,
    /// Runs of `whole` digits with colons between them, and then a point and `fraction` digits, if any.
    Time { whole: u8, fraction: u8 },
}

pub fn segments(mut frame: &[u8]) -> impl Iterator<Item = Segment<'_>> {
    std::iter::from_fn(move || {
        while let [SKIP | ESCAPED, rest @ ..] = frame {
            frame = rest;
        }
        let (segment, rest) = match frame {
            [] => return None,
            [CLOCK, digits, _, _, rest @ ..] | [OTHER_CLOCK, digits, rest @ ..] => {
                (Segment::Time { whole: 2, fraction: *digits }, rest)
            }
            [EPOCH, whole, digits, rest @ ..] => (Segment::Time { whole: *whole, fraction: *digits }, rest),
            [MESSAGE..=u8::MAX, rest @ ..] => (Segment::Piece, rest),
            _ => {
                let (text, rest) =
                    frame.split_at(frame.iter().position(|byte| *byte >= MESSAGE).unwrap_or(frame.len()));
                (Segment::Text(text), rest)
            }
        };
        frame = rest;
        Some(segment)
    })
}
