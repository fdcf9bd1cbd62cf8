//! Tail mode: receives or follows logs, stores them, and alerts. docs/tail.md describes it for users.
//!
//! ```text
//! listeners ─ decode ─ spool (sync, then ack) ─┐
//!                                              ├─ backlog ─ rounds ─┬─ store (one commit a round)
//! files, standard input ─ parse ───────────────┘                    └─ alerts
//! ```
//!
//! Each stage ends when the one before it has, so stopping the inputs drains the rest.
//!
//! [`run`] takes [`Options`]: a listener for each [`Protocol`], who has [`Access`], the [`Limits`], and [`AlertOptions`].
//! It tells a [`Console`] of each [`Alert`]. `net` has the listeners and `wire` what they decode; `follow` reads files,
//! and `kubernetes` a cluster.
//!
//! This crate serves logweir's other crates. Only what `logweir-pipeline` re-exports is promised to stay.

mod alert;
mod backlog;
mod follow;
mod kubernetes;
mod metrics;
mod monitor;
mod net;
mod options;
mod reject;
mod rounds;
mod rows;
mod run;
mod salvage;
mod spool;
mod wire;

pub use alert::{Alert, AlertKind, AlertStatus, Evidence, Symptom};
use logweir_core::now;
pub use monitor::Console;
pub use net::tls::tls_config;
pub use options::{Access, AlertOptions, Limits, Options, Protocol, Secret, TlsFiles};
pub use run::run;
