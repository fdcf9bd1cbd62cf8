//! Log lines to records. No I/O, clock or threads.
//!
//! A line is any number of envelopes (CRI, syslog, ...) around one body (klog, zap, ...); both are recognised anew
//! on every line. [`parse`], [`Parser`] and [`parse_entries`] do the whole job on one thread.
//!
//! To spread one log over many threads, cut it into chunks of whole lines and take each through three steps, of
//! which only the second needs the chunks in order:
//!
//! 1. [`Lines::scan`] reads each line on its own.
//! 2. [`Assembler::join`] numbers the lines, joins continuation lines and settles years and zones.
//! 3. [`Records::for_each`] hands over the records.
//!
//! The records are the same wherever the chunks were cut.
//!
//! ```
//! use logweir_parsers::{Defaults, Level, parse};
//!
//! let log = br#"2024-05-20T10:00:01.5Z stderr F E0520 10:00:01.400000 1 sync.go:9] "Sync failed" pod="shop/cart""#;
//! let mut seen = Vec::new();
//! parse(log, &Defaults::new(0), |record| seen.push((record.level, record.message.to_owned())));
//! assert_eq!(seen, [(Some(Level::Error), "Sync failed".to_owned())]);
//! ```

mod assemble;
mod body;
mod defaults;
mod entry;
mod envelope;
#[doc(hidden)]
pub mod journal_keys;
mod line;
#[doc(hidden)]
pub mod nanos;
mod parser;
mod paste;
mod record;
mod scan;
mod scratch;
mod time;

#[cfg(test)]
extern crate self as logweir_parsers;
#[cfg(test)]
#[path = "../tests/support/mod.rs"]
mod support;

pub use assemble::{Assembler, Records, SURVEY_BYTES};
pub use defaults::Defaults;
pub use entry::{Entry, parse_entries};
/// For logweir's other crates only.
#[doc(hidden)]
pub use envelope::{cri::cri_tags, row::ROW_MARK};
pub use line::{Lines, recognises};
pub use parser::{Parser, parse};
pub use record::{Field, Level, Reading, Record};
/// For logweir's other crates only, which are released together with this one.
#[doc(hidden)]
pub use scan::{bytes::find_any, bytes::fraction, text::escape_invalid};
pub use scratch::Scratch;
pub use time::parse_time;
#[doc(hidden)]
pub use {line::first_complete_time, time::CompleteTime};
