//! Splits the output of `kubectl cluster-info dump` at the markers around each container's log.

use std::io::{self, BufRead, BufReader, Read};

use memchr::memmem;

pub(super) const START: &[u8] = b"==== START logs for container ";
const END: &[u8] = b"==== END logs for container ";

/// How many lines of a terminal may stand above the first list.
pub(super) const MOST_PROMPT_LINES: usize = 4;

/// A marker with the longest names that Kubernetes allows fits in this.
const MARKER_BYTES: usize = 512;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Writer {
    pub(super) namespace: String,
    pub(super) pod: String,
    pub(super) container: String,
}

/// The text between two markers.
pub(super) struct Stretch {
    /// `None` between the logs.
    pub(super) writer: Option<Writer>,
    pub(super) start: u64,
    pub(super) len: u64,
    pub(super) first_line: i64,
}

pub(super) struct Dump {
    pub(super) stretches: Vec<Stretch>,
    pub(super) fault: Option<String>,
}

/// Whether the readable part of `text` has a marker.
pub(super) fn has_markers(text: impl Read) -> bool {
    let mut lines = LineEnds::new(text);
    while lines.advance().unwrap_or(false) {
        if marker(&lines.end, START).is_some() {
            return true;
        }
    }
    false
}

pub(super) fn split(text: impl Read) -> io::Result<Dump> {
    let mut lines = LineEnds::new(text);
    let mut stretches = Vec::new();
    let mut open = Stretch { writer: None, start: 0, len: 0, first_line: 1 };
    while lines.advance()? {
        if stretches.is_empty() && lines.number <= MOST_PROMPT_LINES as i64 + 1 && lines.end.trim_ascii_end() == b"{" {
            let start = lines.position - lines.end.len() as u64;
            let objects = Stretch { writer: None, start, len: 0, first_line: lines.number };
            stretches.push(Stretch { len: start, ..std::mem::replace(&mut open, objects) });
        }
        let (len, writer) = match (marker(&lines.end, START), marker(&lines.end, END)) {
            (Some((len, writer)), _) => (len, Some(writer)),
            (None, Some((len, _))) => (len, None),
            (None, None) => continue,
        };
        let next = Stretch { writer, start: lines.position, len: 0, first_line: lines.number + 1 };
        open.len = lines.position - len as u64 - open.start;
        stretches.push(std::mem::replace(&mut open, next));
    }
    let fault =
        open.writer.as_ref().map(|Writer { namespace, pod, .. }| format!("cut off in the log of {namespace}/{pod}"));
    open.len = lines.position - open.start;
    stretches.push(open);
    Ok(Dump { stretches, fault })
}

/// The length and the names of the marker that ends `line`. It follows a log's last line if that has no newline.
fn marker(line: &[u8], opening: &[u8]) -> Option<(usize, Writer)> {
    let text = line.trim_ascii_end().strip_suffix(b" ====")?;
    let at = memmem::rfind(text, opening)?;
    let (container, pod) = str::from_utf8(&text[at + opening.len()..]).ok()?.split_once(" of pod ")?;
    let (namespace, pod) = pod.split_once('/')?;
    let writer = Writer { namespace: namespace.to_owned(), pod: pod.to_owned(), container: container.to_owned() };
    Some((line.len() - at, writer))
}

/// Goes through lines of any length, keeping only the end of each.
struct LineEnds<R> {
    text: BufReader<R>,
    end: Vec<u8>,
    /// Just past the current line.
    position: u64,
    number: i64,
}

impl<R: Read> LineEnds<R> {
    fn new(text: R) -> Self {
        LineEnds { text: BufReader::with_capacity(128 << 10, text), end: Vec::new(), position: 0, number: 0 }
    }

    fn advance(&mut self) -> io::Result<bool> {
        self.end.clear();
        self.number += 1;
        loop {
            let buffer = self.text.fill_buf()?;
            let newline = memchr::memchr(b'\n', buffer);
            let taken = newline.map_or(buffer.len(), |at| at + 1);
            self.end.drain(..self.end.len().saturating_sub(MARKER_BYTES));
            self.end.extend_from_slice(&buffer[taken.saturating_sub(MARKER_BYTES)..taken]);
            self.text.consume(taken);
            self.position += taken as u64;
            if newline.is_some() || taken == 0 {
                return Ok(!self.end.is_empty());
            }
        }
    }
}
