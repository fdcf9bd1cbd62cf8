//! Finds a container's log that was collected twice in different envelopes: from the node's disk, and through
//! `kubectl logs` or `crictl logs`. The text within the envelopes is then the same, as far as the shorter one goes.

use std::io::{self, BufRead, BufReader, Read};

use foldhash::HashMap;
use logweir_parsers::nanos::Time;
use rayon::prelude::*;

use super::codec::Reader;
use super::copies::may_be_one_writer;
use super::found::Text;
use crate::envelope::Envelope;

/// A longer line ends the comparison, and both texts are read.
const LINE_BYTES: u64 = 1 << 20;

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
