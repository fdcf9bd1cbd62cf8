//! Compares a text with the sources that the store knows and that begin like it.

use std::io::{self, BufRead, BufReader, Read};
use std::sync::Arc;

use foldhash::HashMap;
use logweir_core::{Origin, TextOpener};
use logweir_parsers::Defaults;

use super::meter::Hasher;
use super::resume::{self, ResumePoint, Trail};
use crate::Snapshot;
use crate::source::{HEAD_BYTES, Mark, Source, Writer};

/// The store's sources that may be of one cluster, by their heads.
pub(super) struct Index(HashMap<Mark, Vec<Arc<Source>>>);

impl Index {
    pub(super) fn of(snapshot: &Snapshot, cluster: Option<&str>) -> Index {
        let mut index: HashMap<Mark, Vec<_>> = HashMap::default();
        for source in snapshot.state.sources.values().filter(|source| source.may_be_of(cluster)) {
            if let Some(head) = source.head {
                index.entry(head).or_default().push(source.clone());
            }
        }
        Index(index)
    }

    /// Reads as much of the text as it takes to tell how it stands to each source. Most new texts cost one KiB.
    pub(super) fn compare(&self, origin: &Origin, open: &TextOpener, defaults: &Defaults) -> Comparison {
        // What cannot be opened is left to the run, which will say why.
        let Some(Ok(mut text)) = (!self.0.is_empty()).then(|| open()) else { return Comparison::default() };
        let mut start = Vec::new();
        let fault = text.by_ref().take(HEAD_BYTES as u64).read_to_end(&mut start).err();
        let alike = Mark::heads(&start).filter_map(|head| self.0.get(&head)).flatten();
        let alike: Vec<_> = alike.filter(|source| source.may_be_from(writer_of(origin))).cloned().collect();
        if alike.is_empty() {
            return Comparison::default();
        }
        let rest = if fault.is_some() { Box::new(io::empty()) } else { text };
        let text = BufReader::with_capacity(super::READ_BYTES, io::Cursor::new(start).chain(rest));
        Scan { text, hasher: Hasher::default(), trail: Trail::default(), growing: Vec::new(), fault }
            .run(alike, defaults)
    }
}

pub(super) fn writer_of(origin: &Origin) -> Writer<'_> {
    [&origin.host, &origin.namespace, &origin.pod, &origin.container]
}

#[derive(Default)]
pub(super) struct Comparison {
    pub(super) matches: Vec<Match>,
    /// Set if the text ends before some sources do, and agrees with all their marks up to there.
    pub(super) shorter: Option<Shorter>,
    /// Why the text could not be read as far as the comparison went.
    pub(super) fault: Option<String>,
}

/// The text begins with all that `source` had at `mark`.
pub(super) struct Match {
    pub(super) source: Arc<Source>,
    pub(super) mark: Mark,
    /// Set if the text goes on from there; `mark` is then the source's last.
    pub(super) resume_point: Option<ResumePoint>,
}

pub(super) struct Shorter {
    pub(super) than: Vec<Arc<Source>>,
    pub(super) end: Mark,
    pub(super) newlines: u64,
}

struct Scan<R> {
    text: R,
    hasher: Hasher,
    trail: Trail,
    growing: Vec<Growing>,
    fault: Option<io::Error>,
}

/// A source whose last mark the text has gone past.
struct Growing {
    source: Arc<Source>,
    mark: Mark,
    old: Trail,
    new: Vec<u8>,
}

impl<R: BufRead> Scan<R> {
    fn run(mut self, mut agreeing: Vec<Arc<Source>>, defaults: &Defaults) -> Comparison {
        let mut comparison = Comparison::default();
        while let Some(next) = next_mark(&agreeing, self.hasher.mark().bytes) {
            self.read_to(next);
            let here = self.hasher.mark();
            agreeing.retain(|source| source.marks.iter().all(|mark| mark.bytes != here.bytes || *mark == here));
            if self.is_at_end() {
                let (same, than): (Vec<_>, _) = agreeing.into_iter().partition(|source| source.marks.contains(&here));
                comparison.matches.extend(same.into_iter().map(|source| Match {
                    source,
                    mark: here,
                    resume_point: None,
                }));
                let shorter = Shorter { than, end: here, newlines: self.trail.newlines() };
                comparison.shorter = Some(shorter).filter(|shorter| !shorter.than.is_empty());
                break;
            }
            for source in agreeing.extract_if(.., |source| source.marks.last() == Some(&here)) {
                self.growing.push(Growing { source, mark: here, old: self.trail.clone(), new: Vec::new() });
            }
        }
        if let Some(last) = self.growing.last() {
            self.read_to(last.mark.bytes + resume::WINDOW as u64);
        }
        comparison.matches.extend(self.growing.into_iter().map(|Growing { source, mark, old, new }| Match {
            resume_point: Some(ResumePoint::find(old, &new, source.summary.last_ts, defaults)),
            source,
            mark,
        }));
        comparison.fault = self.fault.map(|fault| fault.to_string());
        comparison
    }

    fn read_to(&mut self, end: u64) {
        let mut left = end.saturating_sub(self.hasher.mark().bytes);
        while left > 0 && !self.is_at_end() {
            // It has just been filled.
            let buffer = self.text.fill_buf().unwrap_or_default();
            let bytes = &buffer[..left.min(buffer.len() as u64) as usize];
            self.hasher.update(bytes);
            self.trail.push(bytes);
            for Growing { new, .. } in &mut self.growing {
                new.extend_from_slice(&bytes[..bytes.len().min(resume::WINDOW - new.len())]);
            }
            let count = bytes.len();
            self.text.consume(count);
            left -= count as u64;
        }
    }

    fn is_at_end(&mut self) -> bool {
        loop {
            match self.text.fill_buf() {
                Ok(buffer) => return buffer.is_empty(),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => {
                    self.fault.get_or_insert(error);
                    return true;
                }
            }
        }
    }
}

/// The least length beyond `bytes` at which one of `sources` was seen.
fn next_mark(sources: &[Arc<Source>], bytes: u64) -> Option<u64> {
    sources.iter().flat_map(|source| &source.marks).map(|mark| mark.bytes).filter(|&length| length > bytes).min()
}
