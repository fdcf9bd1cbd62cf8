//! Numbers the distinct values of a column, in the order in which they first come.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

pub struct Interner {
    /// The values, back to back.
    bytes: Vec<u8>,
    /// Where each value begins in `bytes`, and where the last one ends.
    offsets: Vec<usize>,
    numbers: HashTable<Entry>,
    hasher: RandomState,
}

struct Entry {
    hash: u64,
    number: u32,
}

impl Default for Interner {
    fn default() -> Self {
        Interner { bytes: Vec::new(), offsets: vec![0], numbers: HashTable::new(), hasher: RandomState::default() }
    }
}

impl Interner {
    #[inline]
    pub fn number(&mut self, value: &[u8]) -> u32 {
        let mut hasher = self.hasher.build_hasher();
        hasher.write(value);
        let hash = hasher.finish();
        match self.numbers.find(hash, |entry| same(self.get(entry.number), value)) {
            Some(entry) => entry.number,
            None => self.add(hash, value),
        }
    }

    /// Whether `value` has this number, which need not be one that was given out.
    #[inline(always)]
    pub(crate) fn is_number_of(&self, number: u32, value: &[u8]) -> bool {
        (number as usize) < self.len() && same(self.get(number), value)
    }

    /// For values that a hash of theirs stands for, which saves making and comparing them. Not to be mixed with
    /// [`number`](Self::number).
    #[inline]
    pub(crate) fn number_by_id<V: AsRef<[u8]>>(&mut self, id: u64, value: impl FnOnce() -> V) -> u32 {
        match self.numbers.find(id, |entry| entry.hash == id) {
            Some(entry) => entry.number,
            None => self.add(id, value().as_ref()),
        }
    }

    #[cold]
    fn add(&mut self, hash: u64, value: &[u8]) -> u32 {
        let number = self.len() as u32;
        self.bytes.extend_from_slice(value);
        self.offsets.push(self.bytes.len());
        self.numbers.insert_unique(hash, Entry { hash, number }, |entry| entry.hash);
        number
    }

    #[inline]
    pub fn get(&self, number: u32) -> &[u8] {
        &self.bytes[self.offsets[number as usize]..self.offsets[number as usize + 1]]
    }

    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn byte_len(&self) -> usize {
        self.bytes.len()
    }

    pub fn values(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.offsets.windows(2).map(|ends| &self.bytes[ends[0]..ends[1]])
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.offsets.truncate(1);
        self.numbers.clear();
    }
}

/// `a == b`. Most values are so short that calling `memcmp` costs more than comparing their two ends in place.
#[inline]
pub fn same(a: &[u8], b: &[u8]) -> bool {
    fn ends<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        a.first_chunk::<N>() == b.first_chunk::<N>() && a.last_chunk::<N>() == b.last_chunk::<N>()
    }
    a.len() == b.len()
        && match a.len() {
            4..8 => ends::<4>(a, b),
            8..16 => ends::<8>(a, b),
            16..=32 => ends::<16>(a, b),
            _ => a == b,
        }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn same_sees_a_difference_in_any_byte_at_any_length() {
        for length in 0..40 {
            let value = vec![1; length];
            assert!(same(&value, &value.clone()) && !same(&value, &vec![1; length + 1]));
            for at in 0..length {
                let mut other = value.clone();
                other[at] = 2;
                assert!(!same(&value, &other), "byte {at} of {length}");
            }
        }
    }
}
