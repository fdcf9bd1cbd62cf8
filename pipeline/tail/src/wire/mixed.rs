//! A stream of JSON values with lines of text among them, as from a program that logs JSON and then panics.

use super::Framer;
use super::body::Notation;
use super::json::JsonFramer;
use super::lines::LineFramer;
use crate::reject::Rejection;

/// A message that has not shown itself to be JSON within this many bytes is a line.
const ENOUGH: usize = 1024;

/// Each message chooses its framing by its first bytes.
#[derive(Default)]
pub(crate) struct MixedFramer {
    json: JsonFramer,
    lines: LineFramer,
}

impl Framer for MixedFramer {
    fn frame(&mut self, bytes: &[u8]) -> Result<Option<usize>, Rejection> {
        match begins_json(bytes) {
            Some(true) => self.json.frame(bytes),
            Some(false) => self.lines.frame(bytes),
            None => Ok(None),
        }
    }

    fn keeps_unfinished(&self, bytes: &[u8]) -> bool {
        begins_json(bytes) != Some(true)
    }
}

/// How to read a message that [`MixedFramer`] found. As JSON, white space is no record.
pub(crate) fn notation_of(message: &[u8]) -> Notation {
    if begins_json(message) == Some(true) || message.trim_ascii().is_empty() { Notation::Json } else { Notation::Lines }
}

/// Whether the first line begins an object or an array of objects, if `bytes` are enough to tell.
fn begins_json(bytes: &[u8]) -> Option<bool> {
    let head = bytes.iter().take(ENOUGH).skip_while(|byte| matches!(byte, b' ' | b'\t' | b'\r'));
    let mut rest = head.clone().skip(1).filter(|byte| !byte.is_ascii_whitespace());
    let verdict = head.clone().next().and_then(|first| match first {
        b'{' => rest.next().map(|next| matches!(next, b'"' | b'}')),
        b'[' => rest.next().map(|next| matches!(next, b'{' | b']')),
        _ => Some(false),
    });
    verdict.or((bytes.len() >= ENOUGH).then_some(false))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_among_json_values_are_kept_however_the_stream_is_cut() {
        let expected = [
            ("{\"log\":\"a\"}", Notation::Json),
            (" \r\n", Notation::Json),
            ("panic: \"boom {\n", Notation::Lines),
            ("\tmain.go:7\n", Notation::Lines),
            ("[signal SIGSEGV]\n", Notation::Lines),
            ("{0x1, 0x2}\n", Notation::Lines),
            ("[\n {\"log\":\"b\"}\n]", Notation::Json),
            ("{\n\"log\":\"c\"}", Notation::Json),
        ];
        let stream = expected.map(|(text, _)| text).concat();
        for step in [1, 7, stream.len()] {
            let (mut framer, mut start, mut found) = (MixedFramer::default(), 0, Vec::new());
            for end in (0..stream.len()).step_by(step).chain([stream.len()]) {
                while let Some(length) = framer.frame(&stream.as_bytes()[start..end]).unwrap() {
                    let message = &stream[start..start + length];
                    found.push((message, notation_of(message.as_bytes())));
                    start += length;
                }
            }
            assert_eq!(found, expected, "{step}");
            assert!(framer.keeps_unfinished(b"exit status 2") && !framer.keeps_unfinished(b"{\"log"));
        }
    }
}
