//! Moves records: from files and listeners, through the parsers and patterns, into Arrow batches and the store.
//!
//! [`source::discover`] finds the [`Log`]s in some files. [`run`] parses them on all cores, as [`ReadOptions`] say, and
//! hands batches with the columns of a [`schema`] to each thread's [`BatchSink`]. A [`store::Store`] keeps such batches
//! as Parquet, each record once. [`tail::run`] does all that for logs that are still being written, and alerts.
//!
//! The work is done in `logweir-core`, `logweir-sources`, `logweir-store` and `logweir-tail`. This crate has what of
//! them is promised to stay, and the report on loose files, which needs them all.

#[doc(hidden)]
pub mod report;

pub use logweir_core::{
    BatchBuilder, BatchSink, Content, Log, Origin, Part, PartStats, RAW_INPUTS, ReadOptions, RecordReader, Run,
    TextOpener, rebuild_raw, run,
};
#[doc(hidden)]
pub use logweir_store::search;
pub use logweir_store::{EncodedFile, ParquetEncoder};

/// The columns of `logs`, and of the Parquet files behind it.
pub mod schema {
    pub use logweir_core::schema::{logs, stored, with_dictionaries};
}

/// Turns files, folders, archives and pipes into logs and the state of a cluster.
pub mod source {
    pub use logweir_sources::{
        Discovery, Input, Limits, Skipped, SourceSummary, discover, discover_inputs, family, is_plain_log, origin_of,
        source_id,
    };
}

/// Immutable Parquet files in a folder or on S3, and a log of commits that says which of them count.
pub mod store {
    pub use logweir_store::{
        Amount, Append, Damage, DataFile, IngestSummary, Intake, Merge, Repair, Retention, Rewritten, Shard, Snapshot,
        Store, Verification, discover, discover_with,
    };
}

/// Receives or follows logs, stores them, and alerts.
pub mod tail {
    #[doc(hidden)]
    pub use logweir_tail::tls_config;
    pub use logweir_tail::{
        Access, Alert, AlertKind, AlertOptions, AlertStatus, Console, Evidence, Limits, Options, Protocol, Secret,
        Symptom, TlsFiles, run,
    };
}
