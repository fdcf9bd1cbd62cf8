//! One followed file, and how far it has been read.

use std::collections::BTreeMap;
use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::time::{Duration, Instant};

use logweir_core::Origin;
use logweir_diagnosis::Arrival;
use logweir_parsers::nanos::Time;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::feed::{Feed, Flow, Outlet, READ_BYTES};

/// This many bytes before a position must be unchanged for the file to be the one that was read.
const MARK_BYTES: usize = 512;
/// A line that has had no end for this long will get none.
pub(super) const UNFINISHED_LINE_TIME: Duration = Duration::from_secs(60);
/// A writer goes on in a rotated file until it is told to open the new one.
const ROTATED_TIME: Duration = Duration::from_secs(30);

/// The device and the inode.
pub(super) type FileId = (u64, u64);

pub(super) fn file_id(metadata: &Metadata) -> FileId {
    (metadata.dev(), metadata.ino())
}

pub(super) fn modified(metadata: &Metadata) -> i64 {
    metadata.mtime().saturating_mul(1_000_000_000).saturating_add(metadata.mtime_nsec())
}

/// A read position. The store keeps it under the source's id, in the commit that holds the records before it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Cursor {
    /// The absolute path under which the file was last seen.
    pub(super) path: String,
    pub(super) inode: u64,
    pub(super) modified: Time,
    pub(super) offset: u64,
    pub(super) lines: i64,
    /// The hash of the last bytes before `offset`.
    pub(super) mark: u64,
}

/// The last bytes before `offset`; `None` if the file is shorter.
pub(super) fn bytes_before(file: &File, offset: u64) -> Option<Vec<u8>> {
    let mut bytes = vec![0; offset.min(MARK_BYTES as u64) as usize];
    let start = offset - bytes.len() as u64;
    file.read_exact_at(&mut bytes, start).ok().map(|()| bytes)
}

impl Cursor {
    pub(super) fn fits(&self, file: &File) -> bool {
        bytes_before(file, self.offset).is_some_and(|bytes| xxh3_64(&bytes) == self.mark)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Progress {
    /// There is more to read at once.
    Behind,
    CaughtUp,
    /// It was truncated, or has left the followed paths and fallen silent.
    Done,
}

pub(super) struct Followed {
    pub(super) file: File,
    pub(super) origin: Origin,
    pub(super) cursor: Cursor,
    /// Since when no followed path leads to it.
    pub(super) unlisted: Option<Instant>,
    /// It is a copy that was unpacked, and ends where it ends.
    pub(super) is_finite: bool,
    /// Its length when it was opened. What comes after that is being written now.
    backlog: u64,
    feed: Feed,
    /// The last bytes before the cursor.
    before: Vec<u8>,
    /// The size and the modification time when all of it had been read.
    caught_up: Option<(u64, i64)>,
    last_read: Instant,
}

impl Followed {
    pub(super) fn new(file: File, origin: Origin, cursor: Cursor, known: Vec<i64>, outlet: &Outlet) -> Followed {
        let mut feed = Feed::new(&outlet.read, origin.modified, cursor.lines);
        feed.known = known;
        let before = bytes_before(&file, cursor.offset).unwrap_or_default();
        Followed {
            backlog: file.metadata().map_or(0, |metadata| metadata.len()),
            file,
            origin,
            cursor,
            unlisted: None,
            is_finite: false,
            feed,
            before,
            caught_up: None,
            last_read: Instant::now(),
        }
    }

    /// Whether the file still holds what was last read from it. Its size would not tell: it may have grown again.
    pub(super) fn is_intact(&self) -> bool {
        let end = self.cursor.offset + self.feed.pending.len() as u64;
        bytes_before(&self.file, end) == Some(last_bytes(&self.before, &self.feed.pending))
    }

    pub(super) fn poll(&mut self, outlet: &mut Outlet) -> io::Result<Progress> {
        let metadata = self.file.metadata()?;
        let (state, mut read) = (Some((metadata.len(), modified(&metadata))), 0);
        if state != self.caught_up {
            let Some(length) = self.read()? else {
                self.emit(Flow::Ended, outlet);
                return Ok(Progress::Done);
            };
            read = length;
            if !self.is_finite {
                self.cursor.modified = modified(&metadata);
            }
            self.caught_up = state.filter(|_| read < READ_BYTES);
        }
        if read > 0 {
            self.last_read = Instant::now();
        }
        let silence = self.last_read.elapsed();
        let is_done = self.is_finite && read == 0
            || self.unlisted.is_some_and(|since| silence.min(since.elapsed()) >= ROTATED_TIME);
        let flow = match silence {
            _ if is_done || silence >= UNFINISHED_LINE_TIME => Flow::Ended,
            _ if read == 0 && silence >= super::POLL => Flow::Quiet,
            _ => Flow::Busy,
        };
        self.emit(flow, outlet);
        Ok(match self.caught_up {
            _ if is_done => Progress::Done,
            Some(_) => Progress::CaughtUp,
            None => Progress::Behind,
        })
    }

    /// How many bytes came; `None` if the file was truncated. It is checked after the read, which it may have met.
    fn read(&mut self) -> io::Result<Option<usize>> {
        let mut more = Vec::new();
        self.file.seek(SeekFrom::Start(self.cursor.offset + self.feed.pending.len() as u64))?;
        (&self.file).take(READ_BYTES as u64).read_to_end(&mut more)?;
        Ok(self.is_intact().then(|| {
            self.feed.pending.extend_from_slice(&more);
            more.len()
        }))
    }

    /// Before the process ends. Whatever stays unparsed is read again by the next.
    pub(super) fn pause(&mut self, outlet: &mut Outlet) {
        self.emit(if self.caught_up.is_some() { Flow::Quiet } else { Flow::Busy }, outlet);
    }

    pub(super) fn emit(&mut self, flow: Flow, outlet: &mut Outlet) {
        let Some(text) = self.feed.cut(flow) else { return };
        let old =
            usize::try_from(self.backlog.saturating_sub(self.cursor.offset)).unwrap_or(usize::MAX).min(text.len());
        // A line that was half written when the file was opened is new.
        let old = if old == text.len() { old } else { memchr::memrchr(b'\n', &text[..old]).map_or(0, |at| at + 1) };
        for (text, arrival) in [(&text[..old], Arrival::Backlog), (&text[old..], Arrival::Live)] {
            if !text.is_empty() {
                self.send(text, arrival, outlet);
            }
        }
    }

    fn send(&mut self, text: &[u8], arrival: Arrival, outlet: &mut Outlet) {
        let batch = self.feed.parse(text, &self.origin, self.cursor.modified, outlet);
        self.before = last_bytes(&self.before, text);
        self.cursor.mark = xxh3_64(&self.before);
        self.cursor.offset += text.len() as u64;
        self.cursor.lines += memchr::memchr_iter(b'\n', text).count() as i64;
        outlet.send(Some((batch, arrival)), self.position());
    }

    pub(super) fn position(&self) -> BTreeMap<String, serde_json::Value> {
        BTreeMap::from([(self.origin.id.clone(), serde_json::json!(self.cursor))])
    }
}

/// The last [`MARK_BYTES`] of `first` and `second` together.
fn last_bytes(first: &[u8], second: &[u8]) -> Vec<u8> {
    let second = &second[second.len().saturating_sub(MARK_BYTES)..];
    [&first[first.len().saturating_sub(MARK_BYTES - second.len())..], second].concat()
}
