//! Checksums of the blocks of a data file, by which a query notices damage in just what it reads.

use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

use super::{DataFile, Digest};

const BLOCK_BYTES: usize = 128 << 10;
const SUM_DIGITS: usize = 8;

fn sum(block: &[u8]) -> String {
    format!("{:08x}", xxh3_64(block) as u32)
}

/// For [`DataFile::blocks`]. A file of one block has its digest.
pub(super) fn sums(content: &[u8]) -> String {
    content.chunks(BLOCK_BYTES).filter(|_| content.len() > BLOCK_BYTES).map(sum).collect()
}

impl DataFile {
    /// The least that must be read to check `range`: its blocks, or all of a file that has no sums.
    pub(super) fn checkable(&self, range: &Range<u64>) -> Range<u64> {
        let block = BLOCK_BYTES as u64;
        match self.blocks.is_empty() {
            true => 0..self.bytes,
            false => range.start / block * block..range.end.next_multiple_of(block).min(self.bytes),
        }
    }

    /// Whether `content`, which was read for a range that [`checkable`](Self::checkable) gave, is as it was written.
    pub(super) fn has(&self, range: &Range<u64>, content: &[u8]) -> bool {
        let expected = self.blocks.as_bytes().chunks(SUM_DIGITS).skip((range.start / BLOCK_BYTES as u64) as usize);
        content.len() as u64 == range.end.saturating_sub(range.start)
            && match self.blocks.is_empty() {
                true => Digest::of(content) == self.digest,
                false => {
                    content.chunks(BLOCK_BYTES).zip(expected).all(|(block, expected)| sum(block).as_bytes() == expected)
                }
            }
    }
}
