//! Writes one Parquet file in memory.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use arrow::array::RecordBatch;
use bytes::Bytes;
use logweir_core::schema;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::{ArrowColumnWriter, ArrowRowGroupWriterFactory, ArrowWriterOptions, compute_leaves};
use parquet::basic::{Compression, Encoding, Type, ZstdLevel};
use parquet::column::writer::ColumnCloseResult;
use parquet::file::metadata::ParquetMetaData;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;

use super::leaf::Leaf;
use super::text::{Packer, TextColumn};
use super::{Effort, footer};
use crate::index::IndexBuilder;

const ROW_GROUP_ROWS: usize = 128 << 10;
const ROW_GROUP_BYTES: usize = 8 << 20;
/// A search decodes the whole row group of each match.
const THOROUGH_ROW_GROUP_ROWS: usize = 32 << 10;
/// Most of this is dictionaries, which are not packed yet.
const THOROUGH_ROW_GROUP_BYTES: usize = 32 << 20;

/// For the columns that the parquet crate writes, which are the numbers.
static PROPERTIES: LazyLock<WriterProperties> = LazyLock::new(|| {
    let properties = WriterProperties::builder()
        .set_compression(Compression::ZSTD(ZstdLevel::default()))
        .set_data_page_row_count_limit(ROW_GROUP_ROWS)
        .set_write_batch_size(4096)
        .set_offset_index_disabled(true)
        .set_statistics_enabled(EnabledStatistics::None)
        .set_column_statistics_enabled("ts".into(), EnabledStatistics::Chunk)
        .set_dictionary_enabled(false);
    let integers = ["ts", "pid", "repeats", "line", "seq", "frame_clock"].into_iter();
    integers.fold(properties, |all, name| all.set_column_encoding(name.into(), Encoding::DELTA_BINARY_PACKED)).build()
});

pub(super) struct FileWriter {
    file: SerializedFileWriter<Vec<u8>>,
    factory: ArrowRowGroupWriterFactory,
    packer: Packer,
    /// Of the row group that is being filled, if any: one for each leaf of the schema.
    columns: Vec<Column>,
    rows: usize,
    clusters: BTreeSet<String>,
    effort: Effort,
    index: Option<IndexBuilder>,
}

enum Column {
    Text(Box<TextColumn>),
    Numbers(String, Box<ArrowColumnWriter>),
}

impl FileWriter {
    pub(super) fn new(is_named: bool, effort: Effort) -> Result<Self> {
        // Parquet's own types say all that the Arrow schema would.
        let options = ArrowWriterOptions::new().with_properties(PROPERTIES.clone()).with_skip_arrow_metadata(true);
        let writer = ArrowWriter::try_new_with_options(Vec::new(), schema::of_file(is_named), options)?;
        let (file, factory) = writer.into_serialized_writer()?;
        Ok(FileWriter {
            file,
            factory,
            packer: Packer::new(effort)?,
            columns: Vec::new(),
            rows: 0,
            clusters: BTreeSet::new(),
            effort,
            index: (effort == Effort::Thorough).then(IndexBuilder::new).transpose()?,
        })
    }

    /// Of the row groups that are closed.
    pub(super) fn bytes_written(&self) -> usize {
        self.file.bytes_written()
    }

    pub(super) fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        if self.columns.is_empty() {
            self.begin_row_group()?;
        }
        let mut bytes = 0;
        for column in &mut self.columns {
            match column {
                Column::Text(text) => {
                    let leaf = Leaf::of(batch, &text.descriptor)?;
                    if text.descriptor.name() == schema::CLUSTER {
                        leaf.add_values_to(&mut self.clusters);
                    }
                    text.write(&leaf, &mut self.packer)?;
                    bytes += text.size();
                }
                Column::Numbers(name, writer) => {
                    let array = batch.column_by_name(name).with_context(|| format!("a batch lacks {name}"))?;
                    let leaves = compute_leaves(schema::stored().field_with_name(name)?, array)?;
                    leaves.iter().try_for_each(|leaf| writer.write(leaf))?;
                }
            }
        }
        self.rows += batch.num_rows();
        self.index.iter_mut().try_for_each(|index| index.add(batch))?;
        let (most_rows, most_bytes) = match self.effort {
            Effort::Quick => (ROW_GROUP_ROWS, ROW_GROUP_BYTES),
            Effort::Thorough => (THOROUGH_ROW_GROUP_ROWS, THOROUGH_ROW_GROUP_BYTES),
        };
        if self.rows >= most_rows || bytes >= most_bytes { self.close_row_group() } else { Ok(()) }
    }

    fn begin_row_group(&mut self) -> Result<()> {
        let writers = self.factory.create_column_writers(self.file.flushed_row_groups().len())?;
        for (leaf, writer) in self.file.schema_descr().columns().iter().zip(writers) {
            self.columns.push(match leaf.physical_type() {
                Type::BYTE_ARRAY => Column::Text(TextColumn::new(leaf.clone(), self.effort).into()),
                _ => Column::Numbers(leaf.name().to_owned(), writer.into()),
            });
        }
        Ok(())
    }

    fn close_row_group(&mut self) -> Result<()> {
        let mut group = self.file.next_row_group()?;
        let rows = std::mem::take(&mut self.rows);
        for column in self.columns.drain(..) {
            match column {
                Column::Text(text) => {
                    let (bytes, chunk) = text.close(rows, &mut self.packer)?;
                    group.append_column(&bytes, chunk)?;
                }
                Column::Numbers(_, writer) => writer.close()?.append_to_row_group(&mut group)?,
            }
        }
        group.close()?;
        self.index.iter_mut().try_for_each(IndexBuilder::close_row_group)
    }

    /// Takes over the row groups of `file` as they are, which costs no decoding.
    pub(super) fn copy(&mut self, file: &Bytes, metadata: &ParquetMetaData) -> Result<()> {
        if self.rows > 0 {
            self.close_row_group()?;
        }
        self.clusters.extend(footer::clusters(metadata));
        for source in metadata.row_groups() {
            let mut group = self.file.next_row_group()?;
            for column in source.columns() {
                let chunk = ColumnCloseResult {
                    bytes_written: column.compressed_size().try_into()?,
                    rows_written: source.num_rows().try_into()?,
                    metadata: column.clone(),
                    bloom_filter: None,
                    column_index: None,
                    offset_index: None,
                };
                group.append_column(file, chunk)?;
            }
            group.close()?;
        }
        Ok(())
    }

    pub(super) fn finish(mut self) -> Result<Bytes> {
        if self.rows > 0 {
            self.close_row_group()?;
        }
        if !self.clusters.is_empty() {
            self.file.append_key_value_metadata(footer::entry(footer::CLUSTERS_KEY, &self.clusters)?);
        }
        if let Some(index) = self.index {
            let (bytes, index) = index.finish(self.file.bytes_written())?;
            self.file.write_all(&bytes)?;
            self.file.append_key_value_metadata(footer::entry(footer::INDEX_KEY, &index)?);
        }
        Ok(self.file.into_inner()?.into())
    }
}
