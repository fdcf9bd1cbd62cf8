//! Cuts a part's text into chunks of whole lines.

use std::io::{self, ErrorKind, Read};

use memchr::{memchr, memchr_iter, memrchr};

pub(crate) struct Chunks {
    /// `None` once it has ended or failed.
    reader: Option<Box<dyn Read + Send>>,
    /// Text that was read but not yet handed out, from `pending_start` on.
    pending: Vec<u8>,
    pending_start: usize,
    chunk_bytes: usize,
    max_line_bytes: usize,
    next_line: i64,
    pub fault: Option<String>,
}

impl Chunks {
    pub(crate) fn new(
        reader: io::Result<Box<dyn Read + Send>>,
        first_line: i64,
        chunk_bytes: usize,
        max_line_bytes: usize,
    ) -> Self {
        let fault = reader.as_ref().err().map(ToString::to_string);
        // No line that fits in a chunk is then too long.
        let chunk_bytes = chunk_bytes.clamp(1, max_line_bytes);
        let (reader, pending) = (reader.ok(), Vec::new());
        Chunks { reader, pending, pending_start: 0, chunk_bytes, max_line_bytes, next_line: first_line, fault }
    }

    /// The first `length` bytes, which stay to be handed out. Call it before anything else.
    pub(super) fn peek(&mut self, length: usize) -> &[u8] {
        if let Some(reader) = &mut self.reader {
            match reader.take(length as u64).read_to_end(&mut self.pending) {
                Ok(read) if read == length => {}
                ending => self.end(ending.err()),
            }
        }
        &self.pending
    }

    pub(crate) fn is_done(&self) -> bool {
        self.reader.is_none() && self.pending_start == self.pending.len()
    }

    /// Puts the next chunk at the start of `buffer`, and returns its length and how many newlines it has.
    pub(crate) fn next(&mut self, buffer: &mut Vec<u8>) -> (usize, u64) {
        let mut filled = self.fill(buffer, 0, self.chunk_bytes);
        let mut last_newline = memrchr(b'\n', &buffer[..filled]);
        while last_newline.is_none() && !self.is_done() && filled <= self.max_line_bytes {
            let searched = filled;
            filled = self.fill(buffer, filled, (filled * 2).min(self.max_line_bytes + 1));
            last_newline = memchr(b'\n', &buffer[searched..filled]).map(|at| searched + at);
        }
        let length = match last_newline {
            Some(at) => at + 1,
            None if filled > self.max_line_bytes => return self.refuse_line(),
            None => filled,
        };
        self.unread(&buffer[length..filled]);
        let newlines = memchr_iter(b'\n', &buffer[..length]).count() as u64;
        self.next_line += newlines as i64;
        (length, newlines)
    }

    /// Fills `buffer` from `filled` up to `wanted`, or as far as the text goes. Returns how far that is.
    fn fill(&mut self, buffer: &mut Vec<u8>, mut filled: usize, wanted: usize) -> usize {
        if buffer.len() < wanted {
            buffer.resize(wanted, 0);
        }
        let pending = &self.pending[self.pending_start..];
        let taken = pending.len().min(wanted - filled);
        buffer[filled..filled + taken].copy_from_slice(&pending[..taken]);
        (filled, self.pending_start) = (filled + taken, self.pending_start + taken);
        while filled < wanted
            && let Some(reader) = &mut self.reader
        {
            match reader.read(&mut buffer[filled..wanted]) {
                Ok(read) if read > 0 => filled += read,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                ending => self.end(ending.err()),
            }
        }
        filled
    }

    /// Takes back the end of what [`fill`](Self::fill) last gave.
    fn unread(&mut self, text: &[u8]) {
        if self.pending_start < self.pending.len() {
            self.pending_start -= text.len();
        } else {
            self.pending.clear();
            self.pending.extend_from_slice(text);
            self.pending_start = 0;
        }
    }

    fn end(&mut self, error: Option<io::Error>) {
        self.reader = None;
        self.fault = error.map(|error| error.to_string());
    }

    fn refuse_line(&mut self) -> (usize, u64) {
        (self.reader, self.pending_start) = (None, self.pending.len());
        self.fault = Some(format!(
            "line {} is longer than {} bytes, so the rest was not read; --max-record-size raises the limit",
            self.next_line, self.max_line_bytes
        ));
        (0, 0)
    }
}
