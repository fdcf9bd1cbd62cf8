//! Drives the built `logweir` as a user does. One module for each area.

mod cluster;
mod minio;
mod report;
mod s3;
mod signatures;
mod sources;
mod store;
mod support;
mod usage;
