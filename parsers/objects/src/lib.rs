//! Manifests and kubectl's text to the state of a cluster. No files, clock or threads.
//!
//! [`read_manifests`] takes JSON or YAML, and [`read_kubectl`] the output of `kubectl get` and `describe`. Both hand
//! over one [`Entry`] at a time: an [`Object`], an [`Event`], or the place of some damage. An object keeps only what a
//! diagnosis looks at, with a [`Quote`] of the lines that state it, and never the data of a Secret or a ConfigMap.
//! A [`State`] is the objects of one cluster, each once.
//!
//! This crate serves logweir's other crates, which are released together with it. Its items may change.

mod address;
mod event;
mod kinds;
mod kubectl;
mod manifest;
mod object;
mod pod;
mod quantity;
mod quote;
mod state;
mod time;

pub use self::time::Time;
pub use address::{Address, addresses_in};
pub use event::Event;
pub use kinds::{is_cluster_scoped, kind_named};
pub use kubectl::{KubectlLines, LogsCommand, read_kubectl};
pub use manifest::{Wanted, read_manifests};
pub use object::*;
pub use pod::*;
pub use quantity::quantity;
pub use quote::{Labels, Quote};
pub use state::State;

/// One thing that was read.
#[derive(Debug)]
pub enum Entry<'a> {
    Object(Box<Object>),
    Event(Box<Event<'a>>),
    /// What is wrong, and at which line. What follows it is still read.
    Damage(String),
}
