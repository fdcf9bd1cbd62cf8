//! Drives the built `logweir` as a user does. One module for each area.

mod report;
mod signatures;
mod sources;
mod support;
mod usage;
