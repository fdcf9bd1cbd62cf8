//! What the footer of one of our files says beside Parquet's own: the clusters of its records, and its index.

use std::collections::BTreeSet;

use bytes::Bytes;
use logweir_core::schema::CLUSTER;
use parquet::file::metadata::{KeyValue, ParquetMetaData, ParquetMetaDataReader};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::index::Index;

/// Its value is a JSON list of the names.
pub(super) const CLUSTERS_KEY: &str = "logweir.clusters";
/// Its value is an [`Index`] as JSON.
pub(super) const INDEX_KEY: &str = "logweir.index";

/// Whether the file has the column `cluster`. No record in it then lacks a name.
pub(crate) fn is_named(footer: &ParquetMetaData) -> bool {
    footer.file_metadata().schema_descr().columns().last().is_some_and(|column| column.name() == CLUSTER)
}

/// The clusters that the records of `file` name, and its index.
pub(crate) fn of(file: &Bytes) -> (BTreeSet<String>, Option<Index>) {
    let footer = ParquetMetaDataReader::new().parse_and_finish(file);
    footer.map(|footer| (clusters(&footer), value(&footer, INDEX_KEY))).unwrap_or_default()
}

pub(super) fn clusters(footer: &ParquetMetaData) -> BTreeSet<String> {
    value(footer, CLUSTERS_KEY).unwrap_or_default()
}

fn value<T: DeserializeOwned>(footer: &ParquetMetaData, key: &str) -> Option<T> {
    let entry = footer.file_metadata().key_value_metadata()?.iter().find(|entry| entry.key == key)?;
    serde_json::from_str(entry.value.as_deref()?).ok()
}

pub(super) fn entry(key: &str, value: &impl Serialize) -> serde_json::Result<KeyValue> {
    Ok(KeyValue::new(key.to_owned(), serde_json::to_string(value)?))
}
