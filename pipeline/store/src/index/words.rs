//! A Bloom filter of the words of each row group.
//!
//! What counts as a word depends only on the word itself, never on its column or its neighbours. So a value that holds
//! a needle has every word that lies wholly inside the needle. Stores depend on these rules; docs/internals/store-format.md states them.

use anyhow::{Context, Result};
use arrow::array::{Array, AsArray, RecordBatch};
use arrow::datatypes::DataType;
use foldhash::HashSet;
use parquet::bloom_filter::Sbbf;
use xxhash_rust::xxh3::xxh3_64;

use crate::search::{LIKE_ASCII, Needle};

/// About one absent word in eight hundred then passes.
const BITS_A_WORD: usize = 16;
const BLOCK_BYTES: usize = 32;

/// Stands in the filter if some text has one of [`LIKE_ASCII`]. No word has this hash by design.
const HAS_LIKE_ASCII: u64 = 0;

/// Words that say little alone, and much in a row.
struct Chain {
    joiner: u8,
    length: usize,
    is_link: fn(&[u8]) -> bool,
}

/// The middle of a UID, and an IPv4 address.
const CHAINS: [Chain; 2] = [
    Chain { joiner: b'-', length: 3, is_link: is_uid_group },
    Chain { joiner: b'.', length: 4, is_link: |run| run.len() <= 3 && run.iter().all(u8::is_ascii_digit) },
];

fn is_uid_group(run: &[u8]) -> bool {
    run.len() == 4 && run.iter().all(u8::is_ascii_hexdigit)
}

/// Such as `204`, `957895ms` or a time's fraction. Nearly every record has a new one, and they would triple the filter.
fn is_measure(run: &[u8]) -> bool {
    let digits = run.iter().take_while(|byte| byte.is_ascii_digit()).count();
    (1..=9).contains(&digits) && run.len() <= digits + 2 && run[digits..].iter().all(u8::is_ascii_alphabetic)
}

/// Calls `found` with the hash of each word of `text`, which is in lower case.
fn each_word(text: &[u8], mut found: impl FnMut(u64)) {
    let mut links = [0; CHAINS.len()];
    let mut end = 0;
    while let Some(gap) = text[end..].iter().position(u8::is_ascii_alphanumeric) {
        let start = end + gap;
        let joiner = (gap == 1).then(|| text[end]);
        end = start + text[start..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
        let run = &text[start..end];
        if !is_measure(run) && !is_uid_group(run) {
            found(xxh3_64(run));
        }
        for (chain, links) in CHAINS.iter().zip(&mut links) {
            let before = if joiner == Some(chain.joiner) { *links } else { 0 };
            *links = if (chain.is_link)(run) { before + 1 } else { 0 };
            if *links >= chain.length {
                let runs = text[..end].rsplit(|byte| !byte.is_ascii_alphanumeric()).take(chain.length);
                found(xxh3_64(&text[end + 1 - runs.map(|run| run.len() + 1).sum::<usize>()..end]));
            }
        }
    }
}

/// The words that a value has if it holds `needle`.
pub(crate) fn of_needle(needle: &Needle) -> Vec<u64> {
    let is_inner = |c: char| c.is_ascii_alphanumeric();
    let mut text = needle.text.as_str();
    if !needle.starts_word {
        text = text.trim_start_matches(is_inner);
    }
    if !needle.ends_word {
        text = text.trim_end_matches(is_inner);
    }
    let mut words = Vec::new();
    if !(needle.ignores_case && needle.text.contains(LIKE_ASCII)) {
        each_word(text.to_ascii_lowercase().as_bytes(), |word| words.push(word));
    }
    words
}

#[derive(Default)]
pub(super) struct WordsBuilder {
    /// Of the row group that is being filled.
    words: HashSet<u64>,
    /// For each closed row group, the length of its filter and the filter.
    filters: Vec<u8>,
    lowered: Vec<u8>,
}

impl WordsBuilder {
    /// Takes all text of rows of `logs`.
    pub(super) fn add(&mut self, records: &RecordBatch) {
        records.columns().iter().for_each(|column| self.add_column(column));
    }

    fn add_column(&mut self, column: &dyn Array) {
        match column.data_type() {
            DataType::Utf8 => {
                let distinct: HashSet<&str> = column.as_string::<i32>().iter().flatten().collect();
                distinct.into_iter().for_each(|text| self.add_text(text));
            }
            DataType::List(_) => self.add_column(column.as_list::<i32>().values()),
            DataType::Map(..) => column.as_map().entries().columns().iter().for_each(|it| self.add_column(it)),
            _ => {}
        }
    }

    fn add_text(&mut self, text: &str) {
        if !text.is_ascii() && text.contains(LIKE_ASCII) {
            self.words.insert(HAS_LIKE_ASCII);
        }
        self.lowered.clear();
        self.lowered.extend(text.bytes().map(|byte| byte.to_ascii_lowercase()));
        each_word(&self.lowered, |word| _ = self.words.insert(word));
    }

    pub(super) fn close_row_group(&mut self) -> Result<()> {
        let length = (self.words.len() * BITS_A_WORD / 8 + 1).next_multiple_of(BLOCK_BYTES);
        let mut filter = Sbbf::new(&vec![0; length]);
        self.words.drain().for_each(|word| filter.insert(&word.to_le_bytes()[..]));
        self.filters.extend(u32::try_from(length)?.to_le_bytes());
        Ok(filter.write_bitset(&mut self.filters)?)
    }

    pub(super) fn finish(self) -> Vec<u8> {
        self.filters
    }
}

/// The words of one row group.
pub(crate) struct WordFilter(Sbbf);

impl WordFilter {
    /// What `test` says of each row group's.
    pub(crate) fn test_all(mut bytes: &[u8], test: impl Fn(&WordFilter) -> bool) -> Result<Vec<bool>> {
        let mut answers = Vec::new();
        while let Some((length, rest)) = bytes.split_first_chunk() {
            let bits = rest.split_at_checked(u32::from_le_bytes(*length) as usize);
            let (bits, rest) =
                bits.filter(|(bits, _)| bits.len() >= BLOCK_BYTES).context("a word filter is cut off")?;
            answers.push(test(&WordFilter(Sbbf::new(bits))));
            bytes = rest;
        }
        Ok(answers)
    }

    pub(crate) fn may_hold(&self, needle: &Needle) -> bool {
        let has = |word: u64| self.0.check(&word.to_le_bytes()[..]);
        of_needle(needle).into_iter().all(has) || needle.ignores_case && has(HAS_LIKE_ASCII)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_words_that_stores_depend_on_stay_as_they_are() {
        for (text, expected) in [
            ("get /api/v1 took 3.25ms, code=204", &["get", "api", "v1", "took", "code"][..]),
            ("9d1c44e0-5b7a-4f63-a2c8-0e6f3b7d9a15", &["9d1c44e0", "5b7a-4f63-a2c8", "0e6f3b7d9a15"]),
            ("to 10.244.3.17:6443, v.1.2.3", &["to", "10.244.3.17", "v"]),
            ("order_1234567890 größe 123456789", &["order", "1234567890", "gr", "e"]),
        ] {
            let mut words = Vec::new();
            each_word(text.as_bytes(), |word| words.push(word));
            assert_eq!(words, expected.iter().map(|word| xxh3_64(word.as_bytes())).collect::<Vec<_>>(), "{text}");
        }
    }
}
