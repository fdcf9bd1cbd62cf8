//! Reads a running cluster through its API server, with nothing but GET requests.
//!
//! A [`Target`] is what a user names, and [`Cluster::connect`] finds out which [`List`]s can be asked of it.
//! [`Cluster::collect`] then takes one look and writes it as a [`Bundle`], while [`Cluster::watch`] tells of every
//! change. Either way an object comes as a [`Manifest`], without its secrets, and a pod's manifest names the [`Run`]s
//! of its containers, whose logs [`Cluster::log`] opens. What cannot be read is a [`Gap`], and the rest goes on.
//!
//! This crate serves logweir's other crates, which are released together with it. Its items may change.

mod access;
mod api;
mod cluster;
mod collect;
mod discovery;
mod gap;
mod kinds;
mod list;
mod log;
mod manifest;
mod progress;
mod run;
mod secrets;
mod target;
#[cfg(test)]
mod tests;
mod watch;
mod words;

pub use crate::progress::Progress;
pub use api::{Body, Failure};
pub use cluster::Cluster;
pub use collect::{Bounds, Bundle};
pub use gap::Gap;
pub use list::List;
pub use manifest::Manifest;
pub use run::{Reach, Run};
pub use target::Target;
pub use watch::{Change, Update};
