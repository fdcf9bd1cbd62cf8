//! Streams of text: lines, and syslog's two framings (RFC 6587).

use super::Framer;
use crate::reject::Rejection;

#[derive(Default)]
pub(crate) struct LineFramer {
    scanned: usize,
}

impl Framer for LineFramer {
    fn frame(&mut self, bytes: &[u8]) -> Result<Option<usize>, Rejection> {
        let end = memchr::memchr(b'\n', &bytes[self.scanned..]).map(|at| self.scanned + at + 1);
        self.scanned = if end.is_some() { 0 } else { bytes.len() };
        Ok(end)
    }

    fn keeps_unfinished(&self, _bytes: &[u8]) -> bool {
        true
    }
}

/// Each message chooses its framing: it is counted if it starts with a number, a space and `<`.
pub(crate) struct SyslogFramer {
    limit: usize,
    lines: LineFramer,
}

impl SyslogFramer {
    pub(crate) fn new(limit: usize) -> Self {
        SyslogFramer { limit, lines: LineFramer::default() }
    }
}

impl Framer for SyslogFramer {
    fn frame(&mut self, bytes: &[u8]) -> Result<Option<usize>, Rejection> {
        let Some((count, message)) = split_count(bytes) else {
            return self.lines.frame(bytes);
        };
        self.lines = LineFramer::default();
        if count > self.limit {
            return Err(Rejection::oversized(self.limit));
        }
        Ok((message.len() >= count).then(|| bytes.len() - message.len() + count))
    }

    fn keeps_unfinished(&self, _bytes: &[u8]) -> bool {
        true
    }
}

fn split_count(bytes: &[u8]) -> Option<(usize, &[u8])> {
    let digits = bytes.iter().take(18).take_while(|byte| byte.is_ascii_digit()).count();
    let (count, rest) = bytes.split_at(digits);
    let message = rest.strip_prefix(b" ").filter(|message| message.starts_with(b"<"))?;
    Some((str::from_utf8(count).ok()?.parse().ok()?, message))
}

/// A framed syslog message without its count.
pub(crate) fn without_count(frame: &[u8]) -> &[u8] {
    split_count(frame).map_or(frame, |(_, message)| message)
}

/// Some senders end a message with NUL.
pub(super) fn without_line_end(mut line: &[u8]) -> &[u8] {
    while let [rest @ .., b'\n' | b'\r' | 0] = line {
        line = rest;
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counted_and_newline_framing_mix_on_one_connection() {
        let stream = b"9 <14>a\nb c<14>two\n500 errors so far\n8 <14>last";
        let (mut framer, mut start, mut messages) = (SyslogFramer::new(100), 0, Vec::new());
        for end in 0..=stream.len() {
            if let Some(length) = framer.frame(&stream[start..end]).unwrap() {
                messages.push(without_line_end(without_count(&stream[start..start + length])));
                start += length;
            }
        }
        assert_eq!(messages, [&b"<14>a\nb c"[..], b"<14>two", b"500 errors so far", b"<14>last"]);
        assert!(framer.frame(b"101 <").is_err());
    }
}
