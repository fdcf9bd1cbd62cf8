//! A file of the spool: records back to back, each a header and a chunk.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::receipts::Receipt;

/// A checksum of the rest of the header, one of the chunk, its length, its position, and its receipt or zeros.
const HEADER_BYTES: usize = 48;
pub(super) const EXTENSION: &str = "chunks";

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Record<'a> {
    pub(super) position: i64,
    pub(super) receipt: Option<Receipt>,
    pub(super) chunk: &'a [u8],
}

impl Record<'_> {
    fn header(&self) -> [u8; HEADER_BYTES] {
        let mut header = [0; HEADER_BYTES];
        header[8..16].copy_from_slice(&checksum(self.chunk));
        header[16..24].copy_from_slice(&(self.chunk.len() as u64).to_le_bytes());
        header[24..32].copy_from_slice(&self.position.to_le_bytes());
        header[32..].copy_from_slice(&self.receipt.map_or([0; 16], |receipt| receipt.0));
        let own = checksum(&header[8..]);
        header[..8].copy_from_slice(&own);
        header
    }
}

fn checksum(bytes: &[u8]) -> [u8; 8] {
    xxh3_64_with_seed(bytes, 0).to_le_bytes()
}

/// The whole records in a segment's bytes, and how many bytes between or after them are damaged.
///
/// A record that the file ends within is what a crash leaves. It was never acknowledged and is no damage.
pub(super) fn read(mut bytes: &[u8]) -> (Vec<Record<'_>>, usize) {
    let (mut records, mut damaged) = (Vec::new(), 0);
    while let Some((header, rest)) = bytes.split_first_chunk::<HEADER_BYTES>() {
        if header[..8] != checksum(&header[8..]) {
            // After a power cut a file may end in zeros.
            damaged += usize::from(header[0] != 0);
            bytes = &bytes[1..];
            continue;
        }
        let (words, _) = header.as_chunks::<8>();
        let Some((chunk, rest)) = rest.split_at_checked(u64::from_le_bytes(words[2]) as usize) else { break };
        if words[1] == checksum(chunk) {
            let receipt = header.last_chunk().filter(|bytes| **bytes != [0; 16]).map(|bytes| Receipt(*bytes));
            records.push(Record { position: i64::from_le_bytes(words[3]), receipt, chunk });
        } else {
            damaged += chunk.len();
        }
        bytes = rest;
    }
    (records, damaged)
}

/// The segment that is being written.
pub(super) struct Segment {
    file: File,
    pub(super) path: PathBuf,
    /// The length up to which all appends succeeded.
    pub(super) bytes: u64,
    pub(super) last_position: i64,
}

impl Segment {
    /// A segment is named for its first position, so names sort by age.
    pub(super) fn create(folder: &Path, position: i64) -> io::Result<Segment> {
        let path = folder.join(format!("{position:020}.{EXTENSION}"));
        let file = File::create(&path)?;
        File::open(folder)?.sync_all()?;
        Ok(Segment { file, path, bytes: 0, last_position: 0 })
    }

    /// After an error the segment must be [abandoned](Segment::abandon): a second sync may succeed for lost pages.
    pub(super) fn append(&mut self, records: &[Record<'_>], sync: bool) -> io::Result<()> {
        let mut out = BufWriter::with_capacity(1 << 16, &self.file);
        for record in records {
            out.write_all(&record.header())?;
            out.write_all(record.chunk)?;
        }
        out.flush()?;
        if sync {
            self.file.sync_data()?;
        }
        self.bytes += records.iter().map(|record| (HEADER_BYTES + record.chunk.len()) as u64).sum::<u64>();
        self.last_position = records.last().map_or(self.last_position, |record| record.position);
        Ok(())
    }

    /// Gives back the space of a failed append. If that fails too, recovery skips what it meets twice.
    pub(super) fn abandon(&self) {
        let _ = if self.bytes == 0 { fs::remove_file(&self.path) } else { self.file.set_len(self.bytes) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn three_records() -> Vec<u8> {
        let folder = tempfile::tempdir().unwrap();
        let mut segment = Segment::create(folder.path(), 1).unwrap();
        let record = |position| Record { position, receipt: Some(Receipt([7; 16])), chunk: b"0123456789" };
        segment.append(&[record(1), record(2), record(3)], true).unwrap();
        fs::read(&segment.path).unwrap()
    }

    #[test]
    fn a_file_cut_anywhere_gives_the_records_before_the_cut() {
        let bytes = three_records();
        for end in 0..=bytes.len() {
            let (records, damaged) = read(&bytes[..end]);
            assert_eq!((records.len(), damaged), (end / (HEADER_BYTES + 10), 0), "{end}");
        }
    }

    #[test]
    fn a_changed_byte_costs_one_record_and_is_noticed() {
        let whole = three_records();
        for at in HEADER_BYTES + 10..2 * (HEADER_BYTES + 10) {
            let mut bytes = whole.clone();
            bytes[at] ^= 1;
            let (records, damaged) = read(&bytes);
            assert_eq!(records.iter().map(|record| record.position).collect::<Vec<_>>(), [1, 3], "{at}");
            assert!(damaged > 0, "{at}");
        }
    }
}
