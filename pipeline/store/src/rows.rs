//! Reads data files back, and writes their rows again.

use std::sync::Arc;

use anyhow::Result;
use arrow::array::{AsArray, RecordBatch};
use bytes::Bytes;
use logweir_core::schema;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};
use parquet::file::metadata::ParquetMetaDataReader;

use super::commit::Label;
use super::write::Write;
use super::{DataFile, Digest, Store};
use crate::damage::Damage;
use crate::encode::{Effort, footer};
use crate::{EncodedFile, ParquetEncoder, data_path};

const BATCH_ROWS: usize = 4096;

/// What became of a file that a snapshot lists.
pub(super) enum Fetched {
    Whole(Bytes),
    Damaged(Damage),
    /// Another writer has taken it out of the store since.
    Gone,
}

impl Store {
    /// Reads a file and checks it against the log. An error means that it could not be read this time.
    pub(super) async fn fetch(&self, file: &DataFile) -> Result<Fetched> {
        let content = self.place().read(&file.path).await?;
        let problem = match content {
            None if !self.snapshot().await?.state.files.contains_key(&file.path) => return Ok(Fetched::Gone),
            None => "is missing".to_owned(),
            Some(content) if content.len() as u64 != file.bytes => {
                format!("is damaged: it has {} bytes, not {}", content.len(), file.bytes)
            }
            Some(content) if Digest::of(&content) != file.digest => "is damaged: its checksum differs".to_owned(),
            Some(content) => return Ok(Fetched::Whole(content)),
        };
        Ok(Fetched::Damaged(Damage { file: self.place().name_of(&file.path), problem }))
    }

    /// As [`Store::fetch`], for work that cannot go on without the file: it fails with [`Damage`] or [`Overtaken`].
    pub(super) async fn fetch_listed(&self, file: &DataFile) -> Result<Bytes> {
        match self.fetch(file).await? {
            Fetched::Whole(content) => Ok(content),
            Fetched::Damaged(damage) => Err(damage.into()),
            Fetched::Gone => Err(Overtaken.into()),
        }
    }
}

/// The work must begin again from a new snapshot.
#[derive(Debug, thiserror::Error)]
#[error("another writer has changed the store meanwhile")]
pub(super) struct Overtaken;

/// The rows of a data file, with the named columns or with all. They lack `cluster` if the file does.
pub(super) fn batches(content: Bytes, columns: Option<&[&str]>) -> Result<ParquetRecordBatchReader> {
    let metadata = ParquetMetaDataReader::new().parse_and_finish(&content)?;
    let is_named = footer::is_named(&metadata);
    let schema = schema::of_file(is_named);
    let metadata =
        ArrowReaderMetadata::try_new(Arc::new(metadata), ArrowReaderOptions::new().with_schema(schema.clone()))?;
    let mut builder = ParquetRecordBatchReaderBuilder::new_with_metadata(content, metadata);
    if let Some(columns) = columns {
        let present = columns.iter().filter(|name| is_named || **name != schema::CLUSTER);
        let indices = present.map(|name| schema.index_of(name)).collect::<Result<Vec<_>, _>>()?;
        let mask = ProjectionMask::roots(builder.parquet_schema(), indices);
        builder = builder.with_projection(mask);
    }
    Ok(builder.with_batch_size(BATCH_ROWS).build()?)
}

/// The number of rows that a data file's own footer states.
pub(super) fn count(content: Bytes) -> Option<u64> {
    let builder = ParquetRecordBatchReaderBuilder::try_new(content).ok()?;
    u64::try_from(builder.metadata().file_metadata().num_rows()).ok()
}

/// The cluster of each row of one of the [`batches`].
pub(super) fn clusters(batch: &RecordBatch) -> Vec<Option<&str>> {
    let names = batch.column_by_name(schema::CLUSTER).and_then(|column| column.as_string_opt::<i32>());
    names.map_or_else(|| vec![None; batch.num_rows()], |names| names.iter().collect())
}

/// Runs `work` where it holds up no async task.
pub(super) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await?
}

/// Makes new `.parquet` files of the rows of old files.
pub(super) struct Rewriter<'a> {
    write: &'a mut Write,
    label: Label,
    /// Away while a blocking task has it.
    encoder: Option<ParquetEncoder>,
}

impl<'a> Rewriter<'a> {
    pub(super) fn new(write: &'a mut Write, label: Label, effort: Effort) -> Rewriter<'a> {
        Rewriter { write, label, encoder: Some(ParquetEncoder::with_effort(effort)) }
    }

    pub(super) async fn add(
        &mut self,
        content: Bytes,
        change: impl FnMut(RecordBatch) -> Result<RecordBatch> + Send + 'static,
    ) -> Result<()> {
        self.encode(move |encoder| encode_again(encoder, content, change)).await
    }

    /// Adds the rows of `file`, whose content is `content`, as they are.
    pub(super) async fn add_unchanged(&mut self, file: &DataFile, content: Bytes) -> Result<()> {
        let span = (file.first_ts, file.last_ts);
        self.encode(move |encoder| {
            encoder.adopt(&content, span)?.map_or_else(|| encode_again(encoder, content, Ok), Ok)
        })
        .await
    }

    async fn encode(
        &mut self,
        work: impl FnOnce(&mut ParquetEncoder) -> Result<Vec<EncodedFile>> + Send + 'static,
    ) -> Result<()> {
        let mut encoder = self.encoder.take().unwrap_or_default();
        let encoded = blocking(move || work(&mut encoder).map(|full| (encoder, full)));
        let (encoder, full) = self.write.or_discard(encoded.await).await?;
        self.encoder = Some(encoder);
        self.write.put_all(full, data_path::MERGED, &self.label).await
    }

    pub(super) async fn finish(self) -> Result<()> {
        let Some(mut encoder) = self.encoder else { return Ok(()) };
        let rest = self.write.or_discard(blocking(move || encoder.finish()).await).await?;
        self.write.put_all(rest, data_path::MERGED, &self.label).await
    }
}

/// Returns the files that became full.
fn encode_again(
    encoder: &mut ParquetEncoder,
    content: Bytes,
    mut change: impl FnMut(RecordBatch) -> Result<RecordBatch>,
) -> Result<Vec<EncodedFile>> {
    let mut full = Vec::new();
    for batch in batches(content, None)? {
        full.extend(encoder.write(&change(batch?)?)?);
    }
    Ok(full)
}
