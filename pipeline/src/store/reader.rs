//! The data files as a query engine sees them.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use bytes::Bytes;
use futures::stream::{self, BoxStream, StreamExt};
use object_store::path::Path as Key;
use object_store::{
    CopyOptions, Error, GetOptions, GetResult, ListResult, MultipartUpload, ObjectMeta, ObjectStore,
    PutMultipartOptions, PutOptions, PutPayload, PutResult, Result,
};

use super::layout;
use super::place::{Place, Presence};

pub(super) struct Reader {
    place: Arc<Place>,
    objects: OnceLock<Arc<dyn ObjectStore>>,
    _presence: Option<Arc<Presence>>,
}

impl Reader {
    pub(super) fn new(place: Arc<Place>, presence: Option<Arc<Presence>>) -> Reader {
        Reader { place, objects: OnceLock::new(), _presence: presence }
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
        self.read(key, |objects, key| {
            let options = options.clone();
            async move { objects.get_opts(&key, options).await }
        })
        .await
    }

    async fn get_ranges(&self, key: &Key, ranges: &[Range<u64>]) -> Result<Vec<Bytes>> {
        self.read(key, |objects, key| async move { objects.get_ranges(&key, ranges).await }).await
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
