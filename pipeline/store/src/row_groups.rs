//! Chooses the row groups that may hold what a query needs.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;
use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use object_store::{ObjectStore, ObjectStoreExt};
use parquet::errors::ParquetError;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData};
use tokio::sync::Semaphore;

use super::rows::blocking;
use super::{DataFile, Store};
use crate::index::words::{self, WordFilter};
use crate::search::{Fragment, Haystack, Need, Needle, pages};

/// Files whose filters are fetched at once.
const FILES: usize = 16;
/// Most footers are shorter.
const FOOTER_BYTES: u64 = 128 << 10;
/// After this many row groups, pages are searched only while that rules out one in four.
const TRIAL_GROUPS: usize = 16;

#[doc(hidden)]
impl Store {
    /// For each of `files`, which of its row groups may meet `need`; `None` where any may.
    ///
    /// What the word filters cannot tell about `raw` is sought in the pages on `threads` threads, if there are any.
    pub async fn row_groups_for(
        &self,
        files: &[&DataFile],
        need: &Need,
        threads: usize,
    ) -> Result<Vec<Option<Vec<bool>>>> {
        let search = Search::new(self, need, threads);
        let searches: Vec<_> = files.iter().map(|file| search.in_file(file)).collect();
        stream::iter(searches).buffered(FILES).try_collect().await
    }
}

struct Search<'a> {
    store: &'a Store,
    objects: Arc<dyn ObjectStore>,
    need: &'a Need,
    fragments: Arc<Vec<Fragment>>,
    /// The needles that the pages can tell of, each with its place in `fragments`.
    sought: Vec<(&'a Needle, usize)>,
    threads: usize,
    /// One for each row group that is in memory.
    permits: Semaphore,
    searched: AtomicUsize,
    ruled_out: AtomicUsize,
}

impl<'a> Search<'a> {
    fn new(store: &'a Store, need: &'a Need, threads: usize) -> Search<'a> {
        let (mut fragments, mut sought) = (Vec::<Fragment>::new(), Vec::new());
        let mut needles = need.needles();
        // The engine searches a stored column about as fast by itself.
        let is_worthwhile = threads > 0 && needles.iter().any(|needle| needle.haystack == Haystack::Raw);
        needles.retain(|needle| is_worthwhile && needle.haystack != Haystack::Other);
        for needle in needles {
            let Some(fragment) = Fragment::of(&needle.text, needle.ignores_case) else { continue };
            let known = fragments.iter().position(|other| other.is_same(&fragment));
            sought.push((needle, known.unwrap_or(fragments.len())));
            fragments.extend(known.is_none().then_some(fragment));
        }
        let (objects, fragments, permits) = (store.object_store(), Arc::new(fragments), Semaphore::new(threads + 1));
        let (searched, ruled_out) = Default::default();
        Search { store, objects, need, fragments, sought, threads, permits, searched, ruled_out }
    }

    async fn in_file(&self, file: &DataFile) -> Result<Option<Vec<bool>>> {
        let has_words = |needle: &Needle| !words::of_needle(needle).is_empty();
        let part = file.index.as_ref().and_then(|index| index.words.clone());
        let mut wanted = None;
        if part.is_some() && !self.need.is_met(&|needle| !has_words(needle)) {
            let need = self.need.clone();
            let test =
                move |bytes: Bytes| WordFilter::test_all(&bytes, |it| need.is_met(&|needle| it.may_hold(needle)));
            wanted = Some(self.store.read_part(file, part, test).await?);
        }
        // Where a filter has a needle's words, the pages nearly always have the needle.
        let is_open = |needle: &Needle| {
            self.sought.iter().any(|(it, _)| *it == needle) && (wanted.is_none() || !has_words(needle))
        };
        let has_groups = wanted.as_ref().is_none_or(|wanted| wanted.contains(&true));
        if !has_groups || self.need.is_met(&|needle| !is_open(needle)) || !self.pays() {
            return Ok(wanted);
        }
        self.store.blaming(file, self.in_pages(file, wanted).await).await.map(Some)
    }

    async fn in_pages(&self, file: &DataFile, wanted: Option<Vec<bool>>) -> Result<Vec<bool>> {
        let footer = self.footer(file).await?;
        let wanted = wanted.unwrap_or_else(|| vec![true; footer.num_row_groups()]);
        let groups = footer.row_groups().iter().zip(wanted);
        let searches: Vec<_> = groups.map(|(group, is_wanted)| self.in_group(file, group, is_wanted)).collect();
        stream::iter(searches).buffered(self.threads + 1).try_collect().await
    }

    async fn in_group(&self, file: &DataFile, group: &RowGroupMetaData, is_wanted: bool) -> Result<bool> {
        let _permit = self.permits.acquire().await?;
        if !is_wanted || !self.pays() {
            return Ok(is_wanted);
        }
        let (chunks, fragments) = (pages::chunks(group), self.fragments.clone());
        let range = |chunk: &ColumnChunkMetaData| -> Range<u64> {
            let (start, length) = chunk.byte_range();
            start..start + length
        };
        let ranges: Vec<_> = chunks.iter().map(range).collect();
        let contents = self.objects.get_ranges(&file.path.as_str().into(), &ranges).await?;
        let found = blocking(move || pages::search(&chunks, contents, &fragments)).await?;
        let may_hold = self.need.is_met(&|needle| self.sought.iter().all(|(it, at)| *it != needle || found[*at]));
        self.searched.fetch_add(1, Ordering::Relaxed);
        self.ruled_out.fetch_add(usize::from(!may_hold), Ordering::Relaxed);
        Ok(may_hold)
    }

    fn pays(&self) -> bool {
        let searched = self.searched.load(Ordering::Relaxed);
        searched < TRIAL_GROUPS || self.ruled_out.load(Ordering::Relaxed) * 4 >= searched
    }

    async fn footer(&self, file: &DataFile) -> Result<ParquetMetaData> {
        let (mut reader, key) = (ParquetMetaDataReader::new(), file.path.as_str().into());
        let end = |length: u64| self.objects.get_range(&key, file.bytes.saturating_sub(length)..file.bytes);
        match reader.try_parse_sized(&end(FOOTER_BYTES).await?, file.bytes) {
            Err(ParquetError::NeedMoreData(length)) => {
                reader.try_parse_sized(&end(length as u64).await?, file.bytes)?
            }
            parsed => parsed?,
        }
        Ok(reader.finish()?)
    }
}
