//! Logs to Arrow batches: what the sources, the store and tail all stand on.
//!
//! A [`Log`] is one writer's output, in [`Part`]s that each have an [`Origin`] and some [`Content`]. [`run`] parses
//! logs on all cores, as [`ReadOptions`] say. Each thread fills a [`BatchBuilder`] with the columns of a [`schema`],
//! and hands the batches to its own [`BatchSink`]. The stored schema has a frame in place of `raw`, from which
//! [`rebuild_raw`] gets the text back. [`repeats`] are the records that a run leaves out because another log has
//! them, and [`columns::Columns`] lets the diagnosis read a batch.
//!
//! This crate serves logweir's other crates. Only what `logweir-pipeline` re-exports is promised to stay.

pub mod arrays;
mod batch;
pub mod clocks;
pub mod columns;
pub mod frame;
pub mod interner;
mod log;
pub mod repeats;
pub mod retagged;
mod run;
pub mod schema;
mod wall_clock;

pub use batch::BatchBuilder;
pub use frame::{RAW_INPUTS, rebuild_raw};
pub use log::{Content, Log, Origin, Part, PartStats, RecordReader, TextOpener};
pub use run::{BatchSink, ReadOptions, Run, run};
pub use wall_clock::now;

/// The file by which a folder is known to be a store, and so no folder of logs.
pub const STORE_MARKER: &str = "_log/logweir.json";
