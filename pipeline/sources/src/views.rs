//! Finds a container's log that was collected twice in different envelopes: from the node's disk, and through
//! `kubectl logs` or `crictl logs`. The text within the envelopes is then the same, as far as the shorter one goes.

use std::io::{self, BufRead, BufReader, Read};

use foldhash::HashMap;
use logweir_parsers::nanos::Time;
use logweir_parsers::parse_time;
use rayon::prelude::*;

use super::codec::Reader;
use super::copies::may_be_one_writer;
use super::found::Text;

/// A longer line ends the comparison, and both texts are read.
const LINE_BYTES: u64 = 1 << 20;

/// What stands around each line, from the least telling to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Envelope {
    Bare,
    Timestamp,
    Cri,
    Docker,
}

impl Envelope {
    pub(super) fn of(head: &[u8]) -> Envelope {
        let line = head.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
        if line.starts_with(b"{\"log\":") {
            return Envelope::Docker;
        }
        match split_time(line) {
            Some((_, rest)) if split_stream(rest).is_some() => Envelope::Cri,
            Some(_) => Envelope::Timestamp,
            None => Envelope::Bare,
        }
    }

    /// Appends what `line` holds to `text`, and gives its time if it has one. `None` if it is not of this form.
    fn open(self, line: &[u8], text: &mut Vec<u8>) -> Option<Option<i64>> {
        let (time, content) = match self {
            Envelope::Bare => (None, line),
            Envelope::Timestamp => split_time(line).map(|(time, rest)| (Some(time), &rest[1..]))?,
            Envelope::Cri => split_time(line).and_then(|(time, rest)| Some((Some(time), split_stream(rest)?)))?,
            Envelope::Docker => {
                let entry: serde_json::Value = serde_json::from_slice(line).ok()?;
                text.extend_from_slice(entry["log"].as_str()?.as_bytes());
                return Some(entry["time"].as_str().and_then(parse_time));
            }
        };
        text.extend_from_slice(content);
        Some(time)
    }
}

/// What follows the time begins with its space.
fn split_time(line: &[u8]) -> Option<(i64, &[u8])> {
    let space = line.iter().take(40).position(|&byte| byte == b' ')?;
    Some((parse_time(str::from_utf8(&line[..space]).ok()?)?, &line[space..]))
}

/// The text after CRI's stream and tag. A partial line's newline is the envelope's.
fn split_stream(rest: &[u8]) -> Option<&[u8]> {
    let (_, is_partial, length) = logweir_parsers::cri_tags(rest)?;
    let text = rest[length..].strip_prefix(b" ")?;
    Some(text.strip_suffix(b"\n").filter(|_| is_partial).unwrap_or(text))
}

/// How much of a text stands in another one that has a more telling envelope.
pub(super) struct Overlap {
    pub(super) original: usize,
    /// The bytes and lines at its start that are repeats, if it goes on after them; `None` if all of it is.
    pub(super) only_start: Option<(u64, i64)>,
}

pub(super) fn find(texts: &[&Text]) -> Vec<Option<Overlap>> {
    let mut enveloped: HashMap<_, Vec<usize>> = HashMap::default();
    let container = |index: usize| texts[index].origin.pod.as_ref().zip(texts[index].origin.container.as_ref());
    for index in (0..texts.len()).filter(|&index| texts[index].start.envelope > Envelope::Bare) {
        if let Some(container) = container(index) {
            enveloped.entry(container).or_default().push(index);
        }
    }
    let overlap = |index: usize| {
        let view = texts[index];
        let others = enveloped.get(&container(index)?).filter(|_| view.start.envelope < Envelope::Cri)?;
        let others = others.iter().filter(|&&other| {
            texts[other].start.envelope > view.start.envelope && may_be_one_writer(&view.origin, &texts[other].origin)
        });
        let overlaps = others.filter_map(|&original| {
            // A bare line can itself begin with a time.
            let compared = |envelope| compare(view, envelope, texts[original]).ok().flatten();
            let only_start = compared(view.start.envelope).or_else(|| compared(Envelope::Bare))?;
            Some(Overlap { original, only_start })
        });
        overlaps.max_by_key(|overlap| overlap.only_start.map_or(u64::MAX, |(bytes, _)| bytes))
    };
    (0..texts.len()).into_par_iter().map(overlap).collect()
}

/// [`Overlap::only_start`], or `None` if the two differ before one of them ends.
fn compare(view: &Text, envelope: Envelope, original: &Text) -> io::Result<Option<Option<(u64, i64)>>> {
    let (mut view, mut original) = (Opened::new(view, envelope)?, Opened::new(original, original.start.envelope)?);
    loop {
        let matched = (view.bytes, view.lines);
        if !view.advance()? {
            return Ok(Some(None));
        }
        if !original.advance()? {
            return Ok((matched.0 > 0).then_some(Some(matched)));
        }
        let at_other_times = view.time.zip(original.time).is_some_and(|(one, other)| one != other);
        if at_other_times || view.text.trim_ascii_end() != original.text.trim_ascii_end() {
            return Ok(None);
        }
    }
}

/// The lines that a container wrote, out of their envelopes.
struct Opened {
    reader: BufReader<Reader>,
    envelope: Envelope,
    line: Vec<u8>,
    text: Vec<u8>,
    time: Option<Time>,
    bytes: u64,
    lines: i64,
}

impl Opened {
    fn new(text: &Text, envelope: Envelope) -> io::Result<Self> {
        let reader = BufReader::new(text.blob.open()?);
        Ok(Opened { reader, envelope, line: Vec::new(), text: Vec::new(), time: None, bytes: 0, lines: 0 })
    }

    fn advance(&mut self) -> io::Result<bool> {
        self.text.clear();
        self.time = None;
        while !self.text.ends_with(b"\n") {
            self.line.clear();
            let count = self.reader.by_ref().take(LINE_BYTES).read_until(b'\n', &mut self.line)?;
            if count == 0 {
                break;
            }
            let time = self.envelope.open(&self.line, &mut self.text).filter(|_| (self.text.len() as u64) < LINE_BYTES);
            self.time = self.time.or(time.ok_or(io::ErrorKind::InvalidData)?);
            (self.bytes, self.lines) = (self.bytes + count as u64, self.lines + 1);
        }
        Ok(!self.text.is_empty())
    }
}
