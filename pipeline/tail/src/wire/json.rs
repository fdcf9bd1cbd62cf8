//! Finds JSON values in a stream, whether or not anything stands between them.

use super::Framer;
use crate::reject::{MAX_NESTING, Rejection};

/// Frames objects and arrays by their brackets, with the white space before each.
#[derive(Default)]
pub(crate) struct JsonFramer {
    scanned: usize,
    depth: usize,
    in_string: bool,
}

impl Framer for JsonFramer {
    fn frame(&mut self, bytes: &[u8]) -> Result<Option<usize>, Rejection> {
        while let Some(&byte) = bytes.get(self.scanned) {
            self.scanned += 1;
            match byte {
                b'"' if self.depth > 0 => self.in_string = !self.in_string,
                // This may step past the end of `bytes`: the escaped byte is skipped when it comes.
                b'\\' if self.in_string => self.scanned += 1,
                _ if self.in_string => {
                    let rest = &bytes[self.scanned..];
                    self.scanned += memchr::memchr2(b'"', b'\\', rest).unwrap_or(rest.len());
                }
                b'{' | b'[' if self.depth == MAX_NESTING => return Err(Rejection::nesting()),
                b'{' | b'[' => self.depth += 1,
                b'}' | b']' if self.depth > 1 => self.depth -= 1,
                b'}' | b']' if self.depth == 1 => return Ok(Some(std::mem::take(self).scanned)),
                _ if self.depth > 0 => {}
                // A line end on its own is a message, so that a sender who is done does not seem stalled.
                b'\n' => return Ok(Some(std::mem::take(self).scanned)),
                b' ' | b'\t' | b'\r' => {}
                _ => return Err(Rejection::malformed("expected a JSON object or an array of objects")),
            }
        }
        Ok(None)
    }

    fn keeps_unfinished(&self, _bytes: &[u8]) -> bool {
        self.depth == 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_and_quotes_within_strings_do_not_count() {
        let text = br#" {"a":"}\"]\\","b":[{}]}{"#;
        let mut framer = JsonFramer::default();
        for end in 0..text.len() - 1 {
            assert_eq!(framer.frame(&text[..end]), Ok(None), "{end}");
        }
        assert_eq!(framer.frame(text), Ok(Some(text.len() - 1)));
    }
}
