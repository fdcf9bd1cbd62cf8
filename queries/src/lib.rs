//! Answers questions about logs, with DataFusion.
//!
//! [`Inputs`] say what to read, and a [`Session`] makes the table `logs` of them. [`parse_script`] and [`Session::run`]
//! turn a user's SQL into [`Rows`], which [`output`] writes. [`questions`] holds the queries behind `rate`, `first` and
//! `show`, [`report`] makes the report on any inputs, and [`server`] answers PostgreSQL's clients. `investigation` leads
//! from a finding to its lines, for `show`, `ui` and `mcp`.

#[cfg(feature = "cluster")]
pub mod cluster;
mod clusters;
mod condition;
mod configuration;
mod engine;
mod filter;
mod fit;
mod functions;
mod inputs;
#[doc(hidden)]
pub mod investigation;
mod key;
mod minutes;
mod mistake;
pub mod output;
pub mod questions;
pub mod report;
mod resources;
mod rows;
mod scalars;
mod scan;
pub mod server;
mod session;
mod statement;
mod tables;
mod view;
mod vocabulary;
mod workarounds;

pub use crate::resources::{Cluster, Resources};
pub use condition::Condition;
pub use filter::Filter;
pub use inputs::Inputs;
pub use rows::{Rows, Statement, parse_script};
pub use session::Session;
pub use statement::is_complete;
