//! Two faces of an [`Investigation`](logweir_queries::investigation::Investigation): [`ui`] for a browser, and
//! [`mcp`] for an assistant. Each turns a request into that crate's questions, and words the answers.
//!
//! This crate serves the `logweir` command. Its items may change.

pub mod mcp;
mod times;
pub mod ui;
