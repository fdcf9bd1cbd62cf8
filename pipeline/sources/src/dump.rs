//! Splits the output of `kubectl cluster-info dump` at the markers around each container's log, that of
//! `minikube logs` at its headings, and any text where manifests or kubectl's tables and descriptions end and other
//! lines begin, as in a paste.

use std::io::{self, BufRead, BufReader, Read};

use logweir_objects::{KubectlLines, LogsCommand};
use memchr::memmem;

use super::minikube::Section;
use crate::envelope::starts_with_time;

pub(super) const START: &[u8] = b"==== START logs for container ";
const END: &[u8] = b"==== END logs for container ";

/// A marker with the longest names that Kubernetes allows fits in this.
const MARKER_BYTES: usize = 512;
/// Enough for a time, the key of an object, or the header of a table.
const START_BYTES: usize = 512;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Writer {
    pub(super) namespace: Option<String>,
    pub(super) pod: String,
    pub(super) container: Option<String>,
}

impl Writer {
    /// The pod of a `kubectl logs` that was copied with its prompt.
    pub(super) fn of_command(line: &[u8]) -> Option<Writer> {
        let command = LogsCommand::of(str::from_utf8(line).ok()?)?;
        let owned = |name: Option<&str>| name.map(str::to_owned);
        Some(Writer {
            namespace: owned(command.namespace),
            pod: command.pod.to_owned(),
            container: owned(command.container),
        })
    }
}

/// The text between two markers.
pub(super) struct Segment {
    /// `None` between the logs.
    pub(super) writer: Option<Writer>,
    /// The section of `minikube logs` that it begins, with its heading.
    pub(super) section: Option<Section>,
    pub(super) form: Form,
    pub(super) start: u64,
    pub(super) len: u64,
    pub(super) first_line: i64,
}

pub(super) struct Dump {
    pub(super) segments: Vec<Segment>,
    pub(super) fault: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Lines,
    Kubectl,
    Json,
    Yaml,
}

impl Form {
    /// The form of the next line, by its start. kubectl indents all but the outermost level.
    fn next(self, line: &[u8]) -> Form {
        let line = line.strip_prefix(b"\xef\xbb\xbf").unwrap_or(line).trim_ascii_end();
        let is_indented = line.first().is_none_or(|&first| first == b' ' || first == b'\t');
        let key = &line[..line.iter().take_while(|byte| byte.is_ascii_alphabetic()).count()];
        let is_key =
            line.get(key.len()) == Some(&b':') && line[0].is_ascii_lowercase() && !matches!(key, b"error" | b"panic");
        match self {
            _ if line == b"{" => Form::Json,
            _ if line.starts_with(b"apiVersion: ") => Form::Yaml,
            Form::Json if is_indented || line == b"}" => Form::Json,
            Form::Yaml if is_indented || is_key || line.starts_with(b"- ") || line == b"---" => Form::Yaml,
            _ => Form::Lines,
        }
    }
}

/// Whether the readable part of a text that begins with objects goes on with a marker or a log line.
pub(super) fn has_logs(text: impl Read) -> bool {
    let mut lines = LineEnds::new(text);
    while lines.advance().unwrap_or(false) {
        if marker(&lines.end, START).is_some() || starts_with_time(&lines.start) {
            return true;
        }
    }
    false
}

pub(super) fn split(text: impl Read) -> io::Result<Dump> {
    let mut lines = LineEnds::new(text);
    let (mut segments, mut within, mut kubectl) = (Vec::new(), Form::Lines, KubectlLines::default());
    let mut open = Segment { writer: None, section: None, form: within, start: 0, len: 0, first_line: 1 };
    // The open segment is a log that began with its command, and so ends at the next and not at a marker.
    let mut is_prompted = false;
    let mut is_minikube = false;
    while lines.advance()? {
        let is_own =
            |section: &Section| (is_minikube || section.is_telling()) && (open.writer.is_none() || is_prompted);
        if let Some(section) = Section::begun_by(&lines.start).filter(is_own) {
            (is_minikube, is_prompted, within, kubectl) = (true, false, Form::Lines, KubectlLines::default());
            let (start, first_line) = (lines.line_position, lines.number);
            let next = Segment { writer: None, section: Some(section), form: within, start, len: 0, first_line };
            open.len = next.start - open.start;
            segments.push(std::mem::replace(&mut open, next));
            continue;
        }
        let prompted = Writer::of_command(&lines.start).filter(|_| open.writer.is_none() || is_prompted);
        if prompted.is_some() || is_prompted && KubectlLines::is_command(&String::from_utf8_lossy(&lines.start)) {
            (is_prompted, within, kubectl) = (prompted.is_some(), Form::Lines, KubectlLines::default());
            let next = Segment {
                writer: prompted,
                section: None,
                form: within,
                start: lines.line_position,
                len: 0,
                first_line: lines.number,
            };
            open.len = next.start - open.start;
            segments.push(std::mem::replace(&mut open, next));
        }
        let form = match within.next(&lines.start) {
            _ if open.writer.is_some() || open.section.as_ref().is_some_and(|it| !it.is_state()) => Form::Lines,
            // A ConfigMap that is described may hold manifests.
            form if form != Form::Lines && within != Form::Kubectl => form,
            _ if kubectl.takes(&String::from_utf8_lossy(&lines.start)) => Form::Kubectl,
            form => form,
        };
        if form != std::mem::replace(&mut within, form) {
            let next = Segment {
                writer: None,
                section: None,
                form,
                start: lines.line_position,
                len: 0,
                first_line: lines.number,
            };
            open.len = next.start - open.start;
            segments.push(std::mem::replace(&mut open, next));
        }
        let (len, writer) = match (marker(&lines.end, START), marker(&lines.end, END)) {
            (Some((len, writer)), _) => (len, Some(writer)),
            (None, Some((len, _))) => (len, None),
            (None, None) => continue,
        };
        (within, is_prompted) = (Form::Lines, false);
        let next = Segment {
            writer,
            section: None,
            form: within,
            start: lines.position,
            len: 0,
            first_line: lines.number + 1,
        };
        open.len = lines.position - len as u64 - open.start;
        segments.push(std::mem::replace(&mut open, next));
    }
    let fault = open.writer.as_ref().filter(|_| !is_prompted).map(|Writer { namespace, pod, .. }| {
        format!("cut off in the log of {}/{pod}", namespace.as_deref().unwrap_or_default())
    });
    open.len = lines.position - open.start;
    segments.push(open);
    segments.retain(|segment| segment.len > 0);
    Ok(Dump { segments, fault })
}

/// The length and the names of the marker that ends `line`. It follows a log's last line if that has no newline.
fn marker(line: &[u8], opening: &[u8]) -> Option<(usize, Writer)> {
    let text = line.trim_ascii_end().strip_suffix(b" ====")?;
    let at = memmem::rfind(text, opening)?;
    let (container, pod) = str::from_utf8(&text[at + opening.len()..]).ok()?.split_once(" of pod ")?;
    let (namespace, pod) = pod.split_once('/')?;
    let writer =
        Writer { namespace: Some(namespace.to_owned()), pod: pod.to_owned(), container: Some(container.to_owned()) };
    Some((line.len() - at, writer))
}

/// Goes through lines of any length, keeping only the two ends of each.
struct LineEnds<R> {
    text: BufReader<R>,
    start: Vec<u8>,
    end: Vec<u8>,
    line_position: u64,
    /// Just past the current line.
    position: u64,
    number: i64,
}

impl<R: Read> LineEnds<R> {
    fn new(text: R) -> Self {
        LineEnds {
            text: BufReader::with_capacity(128 << 10, text),
            start: Vec::new(),
            end: Vec::new(),
            line_position: 0,
            position: 0,
            number: 0,
        }
    }

    fn advance(&mut self) -> io::Result<bool> {
        self.start.clear();
        self.end.clear();
        self.line_position = self.position;
        self.number += 1;
        loop {
            let buffer = self.text.fill_buf()?;
            let newline = memchr::memchr(b'\n', buffer);
            let taken = newline.map_or(buffer.len(), |at| at + 1);
            self.start.extend_from_slice(&buffer[..taken.min(START_BYTES - self.start.len())]);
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
