//! Writes one row group's chunk of a text column.
//!
//! The parquet crate hashes every value of every row again, even of a dictionary array or a column that never
//! changes, which took a quarter of an ingest's time. Here a batch's dictionary is translated once.

use anyhow::Result;
use arrow::array::{Array, BinaryArray};
use bytes::Bytes;
use logweir_core::interner::Interner;
use parquet::basic::{Compression, Encoding, ZstdLevel};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::column::writer::ColumnCloseResult;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::statistics::Statistics;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;

use super::leaf::Leaf;
use super::{Effort, THOROUGH_LEVEL, hybrid};

const PAGE_BYTES: usize = 1 << 20;
const THOROUGH_PAGE_BYTES: usize = 8 << 20;
const DICTIONARY_BYTES: usize = 1 << 20;
/// Longer bounds would swell the footer, and nobody filters on such values.
const LONGEST_BOUND: usize = 128;

/// Compresses pages, reusing its buffers.
pub(super) struct Packer {
    zstd: zstd::bulk::Compressor<'static>,
    page: Vec<u8>,
}

impl Packer {
    pub(super) fn new(effort: Effort) -> Result<Self> {
        let level = match effort {
            Effort::Quick => ZstdLevel::default().compression_level(),
            Effort::Thorough => THOROUGH_LEVEL,
        };
        Ok(Packer { zstd: zstd::bulk::Compressor::new(level)?, page: Vec::new() })
    }

    fn compress(&mut self, page: impl FnOnce(Bytes) -> Page) -> Result<CompressedPage> {
        let mut bytes = self.zstd.compress(&self.page)?;
        bytes.shrink_to_fit();
        Ok(CompressedPage::new(page(bytes.into()), self.page.len()))
    }
}

pub(super) struct TextColumn {
    pub(super) descriptor: ColumnDescPtr,
    effort: Effort,
    dictionary: Interner,
    /// How many values were written by their index in the dictionary.
    indexed: usize,
    /// The dictionary did not pay, so the remaining pages hold the values themselves.
    is_plain: bool,
    nulls: usize,
    pages: Vec<CompressedPage>,
    /// The page that is being filled: its levels, and its values in one of two forms.
    definitions: Vec<u8>,
    repetitions: Vec<u8>,
    indices: Vec<u32>,
    plain: Vec<BinaryArray>,
    plain_bytes: usize,
}

impl TextColumn {
    pub(super) fn new(descriptor: ColumnDescPtr, effort: Effort) -> Self {
        // The values of all keys together are never few, and hashing them takes time.
        let is_plain = descriptor.name() == "value" && effort == Effort::Quick;
        TextColumn {
            descriptor,
            effort,
            dictionary: Interner::default(),
            indexed: 0,
            is_plain,
            nulls: 0,
            pages: Vec::new(),
            definitions: Vec::new(),
            repetitions: Vec::new(),
            indices: Vec::new(),
            plain: Vec::new(),
            plain_bytes: 0,
        }
    }

    /// About what the chunk takes in memory, and at most in the file.
    pub(super) fn size(&self) -> usize {
        self.dictionary.byte_len() + self.pages.iter().map(CompressedPage::compressed_size).sum::<usize>()
    }

    pub(super) fn write(&mut self, leaf: &Leaf, packer: &mut Packer) -> Result<()> {
        let places = self.definitions.len();
        leaf.append_levels(self.descriptor.max_def_level() as u8, &mut self.definitions, &mut self.repetitions);
        self.nulls += self.definitions.len() - places - leaf.keys.as_ref().map_or(leaf.values.len(), |keys| keys.len());
        if self.is_plain {
            self.write_plain(leaf);
        } else {
            self.write_indices(leaf);
        }
        // Text that repeats only in parts is better left to zstd.
        let is_varied = self.dictionary.len() > 256 && self.dictionary.len() > self.indexed / 8;
        let (gives_up, page_bytes) = match self.effort {
            Effort::Quick => {
                (!self.is_plain && (is_varied || self.dictionary.byte_len() > DICTIONARY_BYTES), PAGE_BYTES)
            }
            Effort::Thorough => (false, THOROUGH_PAGE_BYTES),
        };
        if gives_up || self.plain_bytes + self.indices.len() >= page_bytes {
            self.close_page(packer)?;
        }
        self.is_plain |= gives_up;
        Ok(())
    }

    fn write_plain(&mut self, Leaf { values, keys, .. }: &Leaf) {
        let values = match keys {
            Some(keys) => BinaryArray::from_iter_values(keys.iter().map(|&key| values.value(key as usize))),
            None => values.clone(),
        };
        let offsets = values.value_offsets();
        self.plain_bytes += (offsets[values.len()] - offsets[0]) as usize + 4 * values.len();
        self.plain.push(values);
    }

    fn write_indices(&mut self, Leaf { values, keys, .. }: &Leaf) {
        let (before, dictionary) = (self.indices.len(), &mut self.dictionary);
        match keys {
            Some(keys) if values.len() == 1 && !keys.is_empty() => {
                self.indices.resize(before + keys.len(), dictionary.number(values.value(0)));
            }
            Some(keys) => {
                // A slice of a batch has values that none of its rows has, which are kept out of the file.
                let mut known = vec![None; values.len()];
                let index = |&key: &i32| {
                    *known[key as usize].get_or_insert_with(|| dictionary.number(values.value(key as usize)))
                };
                self.indices.extend(keys.iter().map(index));
            }
            None => self.indices.extend(each_value(values).map(|value| dictionary.number(value))),
        }
        self.indexed += self.indices.len() - before;
    }

    fn close_page(&mut self, packer: &mut Packer) -> Result<()> {
        let Some(num_values) = Some(self.definitions.len() as u32).filter(|&count| count > 0) else { return Ok(()) };
        let page = &mut packer.page;
        page.clear();
        append_levels(&self.repetitions, self.descriptor.max_rep_level(), page);
        append_levels(&self.definitions, self.descriptor.max_def_level(), page);
        let encoding = if self.is_plain || self.dictionary.is_empty() {
            self.plain.iter().for_each(|values| append_plain(values, page));
            Encoding::PLAIN
        } else {
            append_indices(&self.indices, self.dictionary.len(), page);
            Encoding::RLE_DICTIONARY
        };
        let (def_level_encoding, rep_level_encoding, statistics) = (Encoding::RLE, Encoding::RLE, None);
        let page =
            |buf| Page::DataPage { buf, num_values, encoding, def_level_encoding, rep_level_encoding, statistics };
        self.pages.push(packer.compress(page)?);
        self.definitions.clear();
        self.repetitions.clear();
        self.indices.clear();
        self.plain.clear();
        self.plain_bytes = 0;
        Ok(())
    }

    /// The chunk's bytes, and what the footer is to say of them.
    pub(super) fn close(mut self, rows: usize, packer: &mut Packer) -> Result<(Bytes, ColumnCloseResult)> {
        self.close_page(packer)?;
        let mut metadata = ColumnChunkMetaData::builder(self.descriptor.clone())
            .set_compression(Compression::ZSTD(ZstdLevel::default()))
            .set_num_values(self.pages.iter().map(|page| i64::from(page.num_values())).sum())
            .set_encodings(
                [Encoding::RLE].into_iter().chain(self.pages.iter().map(CompressedPage::encoding)).collect(),
            );
        if let Some(statistics) = self.statistics() {
            metadata = metadata.set_statistics(statistics);
        }
        let mut chunk = TrackedWrite::new(Vec::with_capacity(self.size()));
        let mut writer = SerializedPageWriter::new(&mut chunk);
        let (mut unpacked, mut data_offset) = (0, 0);
        if !self.dictionary.is_empty() {
            packer.page.clear();
            append_plain(&BinaryArray::from_iter_values(self.dictionary.values()), &mut packer.page);
            let (num_values, encoding) = (self.dictionary.len() as u32, Encoding::PLAIN);
            let page = packer.compress(|buf| Page::DictionaryPage { buf, num_values, encoding, is_sorted: false })?;
            let written = writer.write_page(page)?;
            (unpacked, data_offset) = (written.uncompressed_size, written.bytes_written);
            metadata = metadata.set_dictionary_page_offset(Some(0));
        }
        for page in self.pages {
            unpacked += writer.write_page(page)?.uncompressed_size;
        }
        let chunk = chunk.into_inner()?;
        let metadata = metadata
            .set_data_page_offset(data_offset as i64)
            .set_total_compressed_size(chunk.len() as i64)
            .set_total_uncompressed_size(unpacked as i64)
            .build()?;
        let (bytes_written, rows_written) = (chunk.len() as u64, rows as u64);
        let (bloom_filter, column_index, offset_index) = (None, None, None);
        Ok((
            chunk.into(),
            ColumnCloseResult { bytes_written, rows_written, metadata, bloom_filter, column_index, offset_index },
        ))
    }

    /// The bounds by which queries skip row groups. Where the dictionary has every value, they cost nothing.
    fn statistics(&self) -> Option<Statistics> {
        let bounds = [self.dictionary.values().min(), self.dictionary.values().max()];
        let is_short = bounds.iter().flatten().all(|bound| bound.len() <= LONGEST_BOUND);
        let [min, max] = bounds.map(|bound| bound.map(|bound| bound.to_vec().into()));
        (is_short && !self.is_plain && self.descriptor.max_rep_level() == 0)
            .then(|| Statistics::byte_array(min, max, None, Some(self.nulls as u64), false))
    }
}

fn each_value(values: &BinaryArray) -> impl Iterator<Item = &[u8]> {
    let bytes = values.value_data();
    values.value_offsets().windows(2).map(move |ends| &bytes[ends[0] as usize..ends[1] as usize])
}

/// Appends each value after its length.
fn append_plain(values: &BinaryArray, page: &mut Vec<u8>) {
    /// Copying this much whatever the length, and taking back the excess, is faster than a call to `memcpy`.
    const AMPLE: usize = 64;
    let bytes = values.value_data();
    for &[start, end] in values.value_offsets().array_windows() {
        let (ample, length) = (&bytes[start as usize..], (end - start) as usize);
        page.extend_from_slice(&(length as u32).to_le_bytes());
        match ample.first_chunk::<AMPLE>() {
            Some(ample) if length <= AMPLE => {
                page.extend_from_slice(ample);
                page.truncate(page.len() - AMPLE + length);
            }
            _ => page.extend_from_slice(&ample[..length]),
        }
    }
}

/// Indices take whole bytes, because zstd finds no repeats in bits that straddle them.
fn append_indices(indices: &[u32], dictionary_length: usize, page: &mut Vec<u8>) {
    let width = match dictionary_length {
        ..=0x100 => 8,
        0x101..=0x1_0000 => 16,
        0x1_0001..=0x100_0000 => 24,
        _ => 32,
    };
    page.push(width);
    match width {
        8 => hybrid::append::<8, u32>(indices, page),
        16 => hybrid::append::<16, u32>(indices, page),
        24 => hybrid::append::<24, u32>(indices, page),
        _ => hybrid::append::<32, u32>(indices, page),
    }
}

/// No column nests so deeply that a level would exceed three.
fn append_levels(levels: &[u8], highest: i16, page: &mut Vec<u8>) {
    let append = match highest {
        0 => return,
        1 => hybrid::append::<1, u8>,
        _ => hybrid::append::<2, u8>,
    };
    let start = page.len();
    page.extend([0; 4]);
    append(levels, page);
    let length = (page.len() - start - 4) as u32;
    page[start..start + 4].copy_from_slice(&length.to_le_bytes());
}
