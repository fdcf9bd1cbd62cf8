//! Moves records: from sources and listeners, through the parsers and patterns, into Arrow batches and the store.

mod log;
pub mod schema;
pub mod source;
pub mod store;

pub use log::{Content, Log, Origin, Part, PartStats, RecordReader, TextOpener};
