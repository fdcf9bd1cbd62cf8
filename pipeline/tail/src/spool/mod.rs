//! The write-ahead spool: where a chunk is made durable before it is acknowledged.
//!
//! A commit to the store costs several syncs or requests and leaves a file, so it cannot be made for each chunk. One
//! thread appends whatever has arrived to a local file, syncs once for all who wait, and passes the chunks on in the
//! order of their positions. Each commit records the last position that it holds; after a crash the chunks beyond it
//! are passed on again, and the files before it are removed as the run goes on.

mod folder;
mod receipts;
mod segment;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::{Duration, Instant};
use std::{fs, io};

use anyhow::{Context, Result};
use crossbeam_channel::{Receiver, RecvTimeoutError};
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

pub(super) use self::folder::Folder;
pub(super) use self::receipts::Receipt;
use self::receipts::Receipts;
use self::segment::{Record, Segment};
use super::backlog::{Backlog, Ticket, Work};
use super::monitor::{Monitor, Stage};
use super::wire::chunk::Chunk;

const SEGMENT_BYTES: u64 = 16 << 20;
const PAUSE: Duration = Duration::from_millis(500);
/// A chunk's records have a `seq` below its length times this.
const POSITIONS_PER_BYTE: i64 = 2;

/// A chunk, with what would tell it if it came again.
pub(super) struct Parcel {
    pub(super) chunk: Chunk,
    pub(super) receipt: Option<Receipt>,
}

pub(super) struct Request {
    pub(super) parcels: Vec<(Parcel, Ticket)>,
    /// Told once the parcels are on disk. Without it they are written, and synced with whatever comes later.
    pub(super) synced: Option<oneshot::Sender<()>>,
}

pub(super) struct Spool {
    /// `None` without a store: chunks are then only numbered and checked for repeats.
    folder: Option<PathBuf>,
    receipts: Receipts,
    open: Option<Segment>,
    /// Each with its last position.
    closed: Vec<(PathBuf, i64)>,
    next_position: i64,
    /// The last position that is in the store.
    committed: Arc<AtomicI64>,
    monitor: Arc<Monitor>,
}

impl Spool {
    pub(super) fn new(folder: Option<&Folder>, committed: Arc<AtomicI64>, monitor: Arc<Monitor>) -> Result<Spool> {
        let folder = folder.map(|folder| folder.path.clone());
        let receipts = match &folder {
            Some(path) => Receipts::load(path).with_context(|| format!("cannot read the spool {}", path.display()))?,
            None => Receipts::new(),
        };
        let next_position = committed.load(Ordering::Acquire) + 1;
        Ok(Spool { folder, receipts, open: None, closed: Vec::new(), next_position, committed, monitor })
    }

    /// Passes on what an earlier run wrote and did not commit.
    pub(super) fn recover(&mut self, backlog: &Backlog) -> Result<()> {
        let Some(folder) = self.folder.clone() else { return Ok(()) };
        let segments = numbered_files(&folder, segment::EXTENSION);
        for (_, path) in segments.with_context(|| format!("cannot read the spool {}", folder.display()))? {
            self.recover_segment(&path, backlog).with_context(|| format!("cannot recover {}", path.display()))?;
        }
        Ok(())
    }

    fn recover_segment(&mut self, path: &Path, backlog: &Backlog) -> io::Result<()> {
        // Its last chunks may never have been synced, and their receipts are about to earn acks.
        fs::File::open(path)?.sync_data()?;
        let bytes = fs::read(path)?;
        let (records, damaged) = segment::read(&bytes);
        if damaged > 0 {
            let kept = path.with_extension("damaged");
            fs::write(&kept, &bytes)?;
            let (path, kept) = (path.display(), kept.display());
            self.monitor.console.warning(&format!("{damaged} bytes of {path} are damaged; a copy stays as {kept}"));
        }
        for record in &records {
            if let Some(receipt) = record.receipt.filter(|&receipt| !self.receipts.has(receipt, Instant::now())) {
                self.receipts.insert(receipt);
            }
            if record.position >= self.next_position {
                self.next_position = record.position + record.chunk.len() as i64 * POSITIONS_PER_BYTE;
                let work = Work::Chunk { position: record.position, chunk: Chunk(record.chunk.to_vec()) };
                backlog.push(work, backlog.ticket(record.chunk.len()));
            }
        }
        self.closed.push((path.to_owned(), records.last().map_or(0, |record| record.position)));
        Ok(())
    }

    pub(super) fn last_position(&self) -> i64 {
        self.next_position - 1
    }

    /// Serves requests until the last sender is gone, or the run is given up.
    pub(super) fn serve(&mut self, requests: &Receiver<Request>, backlog: &Backlog, given_up: &CancellationToken) {
        while !given_up.is_cancelled() {
            match requests.recv_timeout(PAUSE) {
                Ok(first) => {
                    let group = std::iter::once(first).chain(requests.try_iter()).collect();
                    self.accept(group, backlog, given_up);
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
            self.remove_committed();
        }
    }

    fn accept(&mut self, group: Vec<Request>, backlog: &Backlog, given_up: &CancellationToken) {
        let (mut fresh, mut waiting, now) = (Vec::new(), Vec::new(), Instant::now());
        let mut in_group = foldhash::HashSet::default();
        for request in group {
            waiting.extend(request.synced);
            for (parcel, ticket) in request.parcels {
                if parcel.receipt.is_none_or(|receipt| !self.receipts.has(receipt, now) && in_group.insert(receipt)) {
                    fresh.push((self.place(&parcel.chunk), parcel, ticket));
                } else {
                    self.monitor.metrics.duplicates.inc();
                }
            }
        }
        let records: Vec<_> = (fresh.iter())
            .map(|(position, parcel, _)| Record {
                position: *position,
                receipt: parcel.receipt,
                chunk: &parcel.chunk.0,
            })
            .collect();
        while !self.write(&records, !waiting.is_empty()) {
            if given_up.is_cancelled() {
                return;
            }
            std::thread::sleep(PAUSE);
            self.remove_committed();
        }
        // Only now: a receipt that was saved for a chunk that was not would earn an ack for nothing.
        in_group.into_iter().for_each(|receipt| self.receipts.insert(receipt));
        for (position, parcel, ticket) in fresh {
            backlog.push(Work::Chunk { position, chunk: parcel.chunk }, ticket);
        }
        for synced in waiting {
            // The sender may have left.
            let _ = synced.send(());
        }
    }

    /// Positions keep up with the clock, so that they also order the records of one source across spools.
    fn place(&mut self, chunk: &Chunk) -> i64 {
        let position = self.next_position.max(super::now());
        self.next_position = position + chunk.0.len() as i64 * POSITIONS_PER_BYTE;
        position
    }

    fn write(&mut self, records: &[Record<'_>], sync: bool) -> bool {
        let (Some(folder), Some(first)) = (&self.folder, records.first()) else { return true };
        let segment = match &mut self.open {
            Some(segment) => Ok(segment),
            None => Segment::create(folder, first.position).map(|segment| self.open.insert(segment)),
        };
        let written = segment.and_then(|segment| segment.append(records, sync).inspect_err(|_| segment.abandon()));
        let written = written.with_context(|| format!("cannot write to the spool {}", folder.display()));
        let is_written = self.monitor.attempted(Stage::Spool, written);
        if let Some(segment) = self.open.take_if(|segment| !is_written || segment.bytes >= SEGMENT_BYTES)
            && segment.bytes > 0
        {
            self.closed.push((segment.path, segment.last_position));
        }
        is_written
    }

    /// Removes the segments whose chunks are all in the store.
    fn remove_committed(&mut self) {
        let committed = self.committed.load(Ordering::Acquire);
        let done = self.closed.iter().take_while(|(_, last)| *last <= committed).count();
        let Some(folder) = self.folder.as_ref().filter(|_| done > 0) else { return };
        let removed = self
            .receipts
            .save(folder)
            .and_then(|()| self.closed.drain(..done).try_for_each(|(path, _)| fs::remove_file(path)));
        if let Err(error) = removed.with_context(|| format!("cannot tidy the spool {}", folder.display())) {
            self.monitor.failed("spool", &error);
        }
    }

    /// After the last commit: leaves only the receipts.
    pub(super) fn close(mut self) {
        self.closed.extend(self.open.take().map(|segment| (segment.path, segment.last_position)));
        self.remove_committed();
    }
}

/// The files called `NUMBER.extension`, in the order of their numbers.
fn numbered_files(folder: &Path, extension: &str) -> io::Result<Vec<(u64, PathBuf)>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|own| own == extension)
            && let Some(number) = path.file_stem().and_then(|stem| stem.to_str()?.parse().ok())
        {
            files.push((number, path));
        }
    }
    files.sort();
    Ok(files)
}
