//! The data files as a query engine sees them.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use async_trait::async_trait;
use bytes::Bytes;
use futures::stream::{self, BoxStream, StreamExt};
use object_store::path::Path as Key;
use object_store::{
    CopyOptions, Error, GetOptions, GetResult, GetResultPayload, ListResult, MultipartUpload, ObjectMeta, ObjectStore,
    PutMultipartOptions, PutOptions, PutPayload, PutResult, Result,
};
use tokio::sync::OnceCell;

use super::journal::Journal;
use super::place::{Place, Presence};
use super::{DataFile, layout};

/// A smaller file is checked whenever it is read.
const REMEMBERED_BYTES: u64 = 128 << 10;

pub(super) struct Reader {
    place: Arc<Place>,
    objects: OnceLock<Arc<dyn ObjectStore>>,
    /// A process that has not opened the store reads its log when it first needs a checksum.
    journal: OnceCell<Arc<Journal>>,
    /// The large files without sums of their blocks that have been found whole.
    whole: Mutex<BTreeSet<String>>,
    _presence: Option<Arc<Presence>>,
}

impl Reader {
    pub(super) fn new(place: Arc<Place>, opened: Option<(Arc<Journal>, Arc<Presence>)>) -> Reader {
        let (journal, presence) = opened.unzip();
        let (objects, whole) = Default::default();
        Reader { place, objects, journal: OnceCell::new_with(journal), whole, _presence: presence }
    }

    async fn listed(&self, key: &Key) -> Result<Option<Arc<DataFile>>> {
        let journal = self.journal.get_or_try_init(async || Journal::open(self.place.clone()).await.map(Arc::new));
        let file = async { journal.await?.file(key.as_ref()).await };
        file.await.map_err(|error| Error::Generic { store: "store", source: error.into() })
    }

    async fn unchecked(&self, key: &Key, ranges: &[Range<u64>]) -> Result<Vec<Bytes>> {
        self.read(key, |objects, key| async move { objects.get_ranges(&key, ranges).await }).await
    }

    async fn checked(&self, key: &Key, file: &DataFile, ranges: &[Range<u64>]) -> Result<Vec<Bytes>> {
        let whole = || self.whole.lock().unwrap_or_else(PoisonError::into_inner);
        if whole().contains(&file.path) {
            return self.unchecked(key, ranges).await;
        }
        let damaged = || Error::Generic {
            store: "store",
            source: format!("{} is damaged", self.place.name_of(&file.path)).into(),
        };
        let mut spans: Vec<_> = ranges.iter().map(|range| file.checkable(range)).collect();
        spans.sort_by_key(|span| span.start);
        spans.dedup_by(|next, span| {
            let touches = next.start <= span.end;
            span.end = if touches { span.end.max(next.end) } else { span.end };
            touches
        });
        let contents = self.unchecked(key, &spans).await?;
        if !spans.iter().zip(&contents).all(|(span, content)| file.has(span, content)) {
            return Err(damaged());
        }
        if file.blocks.is_empty() && file.bytes > REMEMBERED_BYTES && !spans.is_empty() {
            whole().insert(file.path.clone());
        }
        let cut = |range: &Range<u64>| {
            let holds = |(span, _): &(&Range<u64>, _)| {
                span.start <= range.start && range.start <= range.end && range.end <= span.end
            };
            let (span, content) = spans.iter().zip(&contents).find(holds).ok_or_else(damaged)?;
            Ok(content.slice((range.start - span.start) as usize..(range.end - span.start) as usize))
        };
        ranges.iter().map(cut).collect()
    }

    /// Reads `key`, or the name that it was given if it was retired after the query had taken its snapshot.
    async fn read<T, F>(&self, key: &Key, read: impl Fn(Arc<dyn ObjectStore>, Key) -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        let attempt = async {
            let objects = match self.objects.get() {
                Some(objects) => objects,
                None => self.place.objects().map(|objects| self.objects.get_or_init(|| objects))?,
            };
            match (read(objects.clone(), key.clone()).await, layout::retired_path(key.as_ref())) {
                (Err(Error::NotFound { .. }), Some(retired)) => read(objects.clone(), retired.into()).await,
                (answer, _) => answer,
            }
        };
        attempt.await.map_err(|error| {
            let path = self.place.name_of(key.as_ref());
            match error {
                Error::NotFound { .. } => Error::NotFound { path, source: "the store's log lists it".into() },
                error => Error::Generic { store: "store", source: format!("cannot read {path}: {error}").into() },
            }
        })
    }
}

fn refused<T>() -> Result<T> {
    Err(Error::NotSupported { source: "a query can only read the files that a store's log lists".into() })
}

#[async_trait]
impl ObjectStore for Reader {
    async fn get_opts(&self, key: &Key, options: GetOptions) -> Result<GetResult> {
        let Some(file) = self.listed(key).await?.filter(|_| !options.head) else {
            let get = |objects: Arc<dyn ObjectStore>, key| {
                let options = options.clone();
                async move { objects.get_opts(&key, options).await }
            };
            return self.read(key, get).await;
        };
        let range = options.range.map_or(Ok(0..file.bytes), |range| range.as_range(file.bytes));
        let range = range.map_err(|error| Error::Generic { store: "store", source: error.into() })?;
        let content = self.checked(key, &file, std::slice::from_ref(&range)).await?;
        let meta = ObjectMeta {
            location: key.clone(),
            last_modified: Default::default(),
            size: file.bytes,
            e_tag: None,
            version: None,
        };
        let payload = GetResultPayload::Stream(stream::iter(content).map(Ok).boxed());
        Ok(GetResult { payload, meta, range, attributes: Default::default() })
    }

    async fn get_ranges(&self, key: &Key, ranges: &[Range<u64>]) -> Result<Vec<Bytes>> {
        match self.listed(key).await? {
            Some(file) => self.checked(key, &file, ranges).await,
            None => self.unchecked(key, ranges).await,
        }
    }

    async fn put_opts(&self, _: &Key, _: PutPayload, _: PutOptions) -> Result<PutResult> {
        refused()
    }

    async fn put_multipart_opts(&self, _: &Key, _: PutMultipartOptions) -> Result<Box<dyn MultipartUpload>> {
        refused()
    }

    fn delete_stream(&self, _: BoxStream<'static, Result<Key>>) -> BoxStream<'static, Result<Key>> {
        stream::iter([refused()]).boxed()
    }

    fn list(&self, _: Option<&Key>) -> BoxStream<'static, Result<ObjectMeta>> {
        stream::iter([refused()]).boxed()
    }

    async fn list_with_delimiter(&self, _: Option<&Key>) -> Result<ListResult> {
        refused()
    }

    async fn copy_opts(&self, _: &Key, _: &Key, _: CopyOptions) -> Result<()> {
        refused()
    }
}

impl fmt::Display for Reader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.place.fmt(f)
    }
}

impl fmt::Debug for Reader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Reader({self})")
    }
}
