//! What is wrong, since when, how often, and what to check. No I/O and no clock.
//!
//! Each batch of [`Rows`] is rolled up into a [`Partial`], and an [`Accumulator`] adds those up to a [`Rollup`]: counts
//! over time, in bounded memory. With the state of the cluster they are the [`Observations`], which a [`Draft`] judges
//! and ranks, and then becomes a [`Report`]. Both may want a few records that the rollup did not keep, which the
//! caller finds through [`Searches`]. For logs that are still being written, a [`Watch`] does all this again and again.
//! The [`Rules`] of a team go into the [`Settings`].
//! Each cluster has a report of its own, and [`combine()`] makes one of them.
//!
//! This crate serves logweir's other crates. Only what `logweir-queries` re-exports is promised to stay.

mod cluster;
mod combine;
mod describe;
mod diagnose;
mod draft;
mod inventory;
mod model;
mod notes;
pub mod numbering;
mod parameters;
pub mod phrases;
mod quote;
mod record_sets;
mod reproduce;
mod rollup;
mod rules;
mod scrub;
mod silence;
mod state;
mod time;
mod watch;
mod wording;

pub use cluster::short_pod_name;
pub use combine::combine;
pub use draft::{Draft, Observations, PAGE_ENTRIES, Settings};
pub use inventory::Listed;
pub use logweir_objects::ObjectRef;
pub use model::*;
pub use notes::Reading;
pub use quote::{Searches, Window};
pub use rollup::{Accumulator, Partial, ROLLUP_DEFINITION, Rollup, Row, Rows, Scope, Text};
pub use rules::{Rules, RulesError, SILENCE_ID, Setting, is_like};
pub use watch::{Arrival, Bucket, Clock, Look, Pulse, Standing, Trouble, Watch, Whereabouts};
