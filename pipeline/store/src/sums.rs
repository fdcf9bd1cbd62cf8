//! Reads the totals and the rollups in the files' indexes.

use std::ops::Range;

use anyhow::{Context, Result};
use arrow::array::RecordBatch;
use bytes::Bytes;
use object_store::ObjectStoreExt;

use super::rows::blocking;
use super::{DataFile, Store};
use crate::index::rollups::{self, Rollups};
use crate::index::totals;

#[doc(hidden)]
impl DataFile {
    pub fn has_totals(&self) -> bool {
        self.totals().is_some()
    }

    pub fn has_rollups(&self) -> bool {
        self.rollups().is_some()
    }

    fn totals(&self) -> Option<Range<u64>> {
        self.index.as_ref()?.totals.clone()
    }

    fn rollups(&self) -> Option<Range<u64>> {
        self.index.as_ref().filter(|_| self.is_indexed())?.rollups.clone()
    }
}

#[doc(hidden)]
impl Store {
    /// Rows of [`totals_schema`](crate::index::totals::totals_schema), for a file that [has them](DataFile::has_totals).
    pub async fn totals(&self, file: &DataFile) -> Result<Vec<RecordBatch>> {
        self.read_part(file, file.totals(), totals::read).await
    }

    /// For a file that [has them](DataFile::has_rollups).
    pub async fn rollups(&self, file: &DataFile) -> Result<Rollups> {
        self.read_part(file, file.rollups(), |bytes| rollups::read(&bytes)).await
    }

    pub(super) async fn read_part<T: Send + 'static>(
        &self,
        file: &DataFile,
        part: Option<Range<u64>>,
        decode: impl FnOnce(Bytes) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let read = async {
            let part = part.context("it has none")?;
            let bytes = self.object_store().get_range(&file.path.as_str().into(), part).await?;
            blocking(move || decode(bytes)).await
        };
        self.blaming(file, read.await).await
    }

    /// Words the failure to read `file`, which the log's checksums may explain.
    pub(super) async fn blaming<T>(&self, file: &DataFile, read: Result<T>) -> Result<T> {
        let Err(error) = read else { return read };
        match self.verify_files(vec![file.clone()]).await.ok().and_then(|it| it.damaged.into_iter().next()) {
            Some((_, damage)) => anyhow::bail!("{damage}; `logweir store verify {self}` checks every file"),
            None => Err(error.context(format!("cannot read {}", self.place().name_of(&file.path)))),
        }
    }
}
