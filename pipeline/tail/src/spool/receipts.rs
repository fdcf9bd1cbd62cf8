//! Remembers which chunks have come, so that one sent again is acknowledged and not stored.
//!
//! Receipts are kept in generations, and the oldest generation is forgotten as a whole. Only time during which the
//! process runs counts: a sender that waited out a long stop still finds its receipt.

use std::collections::VecDeque;
use std::fs::{self, File, OpenOptions};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use foldhash::HashSet;
use xxhash_rust::xxh3::Xxh3;

/// Five full generations beside the newest: the last hour, or the last 1,000,000 chunks if that is less.
const GENERATIONS: usize = 6;
const GENERATION_TIME: Duration = Duration::from_secs(12 * 60);
const GENERATION_SIZE: usize = 200_000;
const EXTENSION: &str = "receipts";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Receipt(pub(super) [u8; 16]);

impl Receipt {
    /// Of a tag and what tells its chunks apart: a chunk id, or a request's body.
    pub(crate) fn of(tag: &[u8], identity: &[u8]) -> Receipt {
        let mut hasher = Xxh3::new();
        for part in [&tag.len().to_le_bytes(), tag, identity] {
            hasher.update(part);
        }
        Receipt(hasher.digest128().to_le_bytes())
    }

    /// For a chunk that is acknowledged, and that cannot be told from an equal one.
    pub(crate) fn unique() -> Receipt {
        Receipt(uuid::Uuid::new_v4().into_bytes())
    }
}

#[derive(Default)]
struct Generation {
    number: u64,
    receipts: HashSet<Receipt>,
    /// The last of `receipts`, which are so far only in the segments.
    unsaved: Vec<[u8; 16]>,
}

pub(super) struct Receipts {
    older: VecDeque<Generation>,
    newest: Generation,
    newest_began: Instant,
    /// The numbers of forgotten generations, whose files are still to be removed.
    forgotten: std::ops::Range<u64>,
}

impl Receipts {
    pub(super) fn new() -> Receipts {
        Receipts {
            older: VecDeque::new(),
            newest: Generation::default(),
            newest_began: Instant::now(),
            forgotten: 0..0,
        }
    }

    pub(super) fn load(folder: &Path) -> io::Result<Receipts> {
        let mut loaded = Receipts::new();
        for (number, path) in super::numbered_files(folder, EXTENSION)? {
            let receipts = fs::read(path)?.as_chunks().0.iter().copied().map(Receipt).collect();
            loaded.older.push_back(Generation { number, receipts, unsaved: Vec::new() });
        }
        loaded.newest = loaded.older.pop_back().unwrap_or_default();
        let oldest = loaded.older.front().unwrap_or(&loaded.newest).number;
        loaded.forgotten = oldest..oldest;
        Ok(loaded)
    }

    pub(super) fn has(&mut self, receipt: Receipt, now: Instant) -> bool {
        while now.duration_since(self.newest_began) >= GENERATION_TIME {
            self.begin_generation(self.newest_began + GENERATION_TIME);
        }
        if self.newest.receipts.len() >= GENERATION_SIZE {
            self.begin_generation(now);
        }
        self.older.iter().chain([&self.newest]).any(|generation| generation.receipts.contains(&receipt))
    }

    pub(super) fn insert(&mut self, receipt: Receipt) {
        if self.newest.receipts.insert(receipt) {
            self.newest.unsaved.push(receipt.0);
        }
    }

    fn begin_generation(&mut self, at: Instant) {
        let next = Generation { number: self.newest.number + 1, ..Generation::default() };
        self.older.push_back(std::mem::replace(&mut self.newest, next));
        self.newest_began = at;
        while self.older.len() >= GENERATIONS {
            self.forgotten.end = self.older.pop_front().map_or(0, |oldest| oldest.number + 1);
        }
    }

    /// Makes the receipts outlast the segments that hold them.
    pub(super) fn save(&mut self, folder: &Path) -> io::Result<()> {
        for number in &mut self.forgotten {
            // A generation in which nothing came has no file.
            let _ = fs::remove_file(path(folder, number));
        }
        for generation in self.older.iter_mut().chain([&mut self.newest]).filter(|one| !one.unsaved.is_empty()) {
            let file =
                OpenOptions::new().create(true).write(true).truncate(false).open(path(folder, generation.number))?;
            let saved = generation.receipts.len() - generation.unsaved.len();
            file.write_all_at(generation.unsaved.as_flattened(), saved as u64 * 16)?;
            file.sync_data()?;
            File::open(folder)?.sync_all()?;
            generation.unsaved = Vec::new();
        }
        Ok(())
    }
}

fn path(folder: &Path, number: u64) -> PathBuf {
    folder.join(format!("{number:020}.{EXTENSION}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_receipt_lasts_an_hour_across_restarts_and_is_then_forgotten_with_its_file() {
        let (folder, minutes) = (tempfile::tempdir().unwrap(), |count: u64| Duration::from_secs(60 * count));
        let (first, other_tag) = (Receipt::of(b"a", b"bc"), Receipt::of(b"ab", b"c"));
        let mut receipts = Receipts::load(folder.path()).unwrap();
        receipts.insert(first);
        receipts.save(folder.path()).unwrap();
        assert!(!receipts.has(other_tag, Instant::now()));
        receipts.insert(other_tag);
        receipts.save(folder.path()).unwrap();

        let mut receipts = Receipts::load(folder.path()).unwrap();
        assert!(receipts.has(first, Instant::now() + minutes(71)));
        assert!(receipts.has(other_tag, Instant::now() + minutes(71)));
        assert!(!receipts.has(first, Instant::now() + minutes(73)));
        receipts.save(folder.path()).unwrap();
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }
}
