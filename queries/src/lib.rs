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
mod engine;
mod filter;
mod functions;
mod inputs;
#[doc(hidden)]
pub mod investigation;
mod minutes;
mod mistake;
pub mod output;
pub mod questions;
pub mod report;
mod rows;
mod scan;
pub mod server;
mod session;
mod statement;
mod tables;
mod vocabulary;
mod workarounds;

pub use condition::Condition;
pub use engine::{Cluster, Resources};
pub use filter::Filter;
pub use inputs::Inputs;
pub use rows::{Rows, Statement, parse_script};
pub use session::Session;
pub use statement::is_complete;
