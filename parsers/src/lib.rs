//! Log lines to records.

mod record;

pub use record::{Field, Level, Record};
