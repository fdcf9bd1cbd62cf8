//! Searches the pages of a row group as they lie, without decoding them into rows.

use std::sync::Arc;

use anyhow::Result;
use bytes::Bytes;
use parquet::basic::Encoding;
use parquet::column::page::Page;
use parquet::file::metadata::{ColumnChunkMetaData, RowGroupMetaData};
use parquet::file::serialized_reader::SerializedPageReader;

use super::Fragment;

/// The leaves that `raw` is made of, the cheapest to search first.
const LEAVES: [&str; 6] = ["frame", "caller", "logger", "key", "message", "value"];

/// The chunks that [`search`] reads.
pub(crate) fn chunks(group: &RowGroupMetaData) -> Vec<ColumnChunkMetaData> {
    let named = |name: &&str| group.columns().iter().find(|chunk| chunk.column_descr().name() == *name);
    LEAVES.iter().filter_map(named).cloned().collect()
}

/// For each of `fragments`, whether a record may hold it. `contents` are the bytes of `chunks`.
pub(crate) fn search(
    chunks: &[ColumnChunkMetaData],
    contents: Vec<Bytes>,
    fragments: &[Fragment],
) -> Result<Vec<bool>> {
    let mut found = vec![chunks.len() != LEAVES.len(); fragments.len()];
    for (chunk, content) in chunks.iter().zip(contents) {
        let is_of_frames = chunk.column_descr().name() == LEAVES[0];
        let has_only_indices = chunk.encodings().all(|it| matches!(it, Encoding::RLE | Encoding::RLE_DICTIONARY));
        let pages = SerializedPageReader::new(Arc::new(content), &from_its_start(chunk)?, 0, None)?;
        for page in pages.take(if has_only_indices { 1 } else { usize::MAX }) {
            let page = page?;
            for (fragment, found) in fragments.iter().zip(&mut found) {
                *found = *found || may_hold(&page, is_of_frames, fragment);
            }
            if !found.contains(&false) {
                return Ok(found);
            }
        }
    }
    Ok(found)
}

fn from_its_start(chunk: &ColumnChunkMetaData) -> Result<ColumnChunkMetaData> {
    let start = chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset());
    let moved = chunk.clone().into_builder().set_data_page_offset(chunk.data_page_offset() - start);
    Ok(moved.set_dictionary_page_offset(chunk.dictionary_page_offset().map(|_| 0)).build()?)
}

fn may_hold(page: &Page, is_of_frames: bool, fragment: &Fragment) -> bool {
    match page.encoding() {
        Encoding::RLE_DICTIONARY => false,
        Encoding::PLAIN if is_of_frames => plain_values(page.buffer()).any(|frame| fragment.may_be_in_frame(frame)),
        // The levels and lengths between the values can only add a match.
        Encoding::PLAIN => fragment.is_in(page.buffer()),
        _ => true,
    }
}

/// Of a column that has no nulls, and so no levels.
fn plain_values(mut page: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let (length, rest) = page.split_first_chunk()?;
        let (value, rest) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        page = rest;
        Some(value)
    })
}
