//! Stores each text once. A record's frame is its `raw` with the pieces that other columns hold cut out and marked.
//!
//! Nothing here knows a format: a piece is cut only where putting it back gives the same bytes. The marks are bytes
//! that UTF-8 never uses, so the text between them needs no escaping. docs/internals/frames.md specifies them, and stores
//! depend on their values.

mod clock;
mod cut;
mod rebuild;
mod segments;

use logweir_parsers::find_any;

pub(crate) use cut::Cutter;
pub use rebuild::{RAW_INPUTS, rebuild_raw};
pub use rebuild::{as_views, rebuild_raw_of};
pub use segments::{Segment, segments};

const MESSAGE: u8 = 0xf5;
const CALLER: u8 = 0xf6;
const LOGGER: u8 = 0xf7;
/// Moves to the next field, and stands for its key.
const KEY: u8 = 0xf8;
/// The value of the field that was last moved to.
const VALUE: u8 = 0xf9;
/// Moves to the next field, and stands for nothing.
const SKIP: u8 = 0xfa;
/// The piece that follows is [`escape`]d, once for each of these marks.
const ESCAPED: u8 = 0xfb;
/// `hh:mm:ss` of `ts`. Then one byte, the digits of the fraction, and two, little-endian, the minutes to add.
const CLOCK: u8 = 0xfc;
/// `hh:mm:ss` of `ts` plus `frame_clock` nanoseconds. Then one byte, the digits of the fraction.
const OTHER_CLOCK: u8 = 0xfd;
/// The leading digits of `ts`. Then two bytes, how many stand before and after the point.
const EPOCH: u8 = 0xfe;

/// Appends `text`, escaped `times` times. Only the characters that Go and JSON both escape in the same way are.
fn escape(mut text: &[u8], times: u32, out: &mut Vec<u8>) {
    if times > 0 {
        while let Some(at) = find_any(text, *b"\"\\\n\t\r") {
            let letter = match text[at] {
                b'\n' => b'n',
                b'\t' => b't',
                b'\r' => b'r',
                itself => itself,
            };
            out.extend_from_slice(&text[..at]);
            match times {
                1 => out.extend_from_slice(&[b'\\', letter]),
                _ => escape(&[b'\\', letter], times - 1, out),
            }
            text = &text[at + 1..];
        }
    }
    out.extend_from_slice(text);
}

/// Text is escaped once in a quoted value, and again in Docker's envelope.
const MOST_ESCAPES: u32 = 2;
