//! The names of a store's files, and the marker that makes a place a store.

use anyhow::{Context, Result, bail, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::place::{Place, STAGING_PREFIX};
use super::{Digest, SECOND};
use crate::created::Created;
use crate::data_path::{MERGED, is_data_path};

/// The format of the marker, and of every commit that needs no newer one.
pub(super) const FORMAT: u32 = 1;
/// A version without it would not see that a source has grown, and would add it again.
pub(super) const GROWTH_FORMAT: u32 = 2;
/// The newest that this version reads. An older one would take the logs of two clusters for one, and drop their names.
pub(super) const CLUSTER_FORMAT: u32 = 3;

pub(super) const LOG: &str = "_log";
pub(crate) use logweir_core::STORE_MARKER as MARKER;
use logweir_parsers::nanos::Time;

pub(super) const STATE: &str = "_state";

const RETIRED: &str = ".retired";
const ASIDE: &str = ".aside";

/// A numbered file in the log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LogEntry {
    Commit(u64),
    Checkpoint(u64),
}

impl LogEntry {
    pub(super) fn path(self) -> String {
        match self {
            LogEntry::Commit(version) => format!("{LOG}/{version:020}.json"),
            LogEntry::Checkpoint(version) => format!("{LOG}/{version:020}.checkpoint.json"),
        }
    }

    pub(super) fn parse(path: &str) -> Option<LogEntry> {
        let (number, rest) = path.strip_prefix(LOG)?.strip_prefix('/')?.split_at_checked(20)?;
        let version = number.parse().ok()?;
        match rest {
            ".json" => Some(LogEntry::Commit(version)),
            ".checkpoint.json" => Some(LogEntry::Checkpoint(version)),
            _ => None,
        }
    }

    pub(super) fn version(self) -> u64 {
        let (LogEntry::Commit(version) | LogEntry::Checkpoint(version)) = self;
        version
    }
}

pub(super) fn state_path(digest: Digest) -> String {
    format!("{STATE}/{digest}.json.zst")
}

/// The reverse of [`state_path`].
pub(super) fn state_digest(path: &str) -> Option<Digest> {
    let digits = path.strip_prefix(STATE)?.strip_prefix('/')?.strip_suffix(".json.zst")?;
    u128::from_str_radix(digits, 16).ok().map(Digest)
}

pub(super) fn day_of(path: &str) -> &str {
    path.split_once('/').map_or(path, |(day, _)| day)
}

/// When a data file was written: a UUID of version 7 begins with the milliseconds since 1970.
pub(super) fn written_at(path: &str) -> i64 {
    let milliseconds = path.split_once('/').and_then(|(_, name)| i64::from_str_radix(name.get(..12)?, 16).ok());
    milliseconds.unwrap_or(0).saturating_mul(1_000_000)
}

/// The name under which a replaced `.parquet` file waits for running queries, out of sight of plain readers.
pub(super) fn retired_path(path: &str) -> Option<String> {
    Some(format!("{}{RETIRED}", path.strip_suffix(MERGED)?))
}

/// The name by which the log knows a file: the reverse of [`retired_path`].
pub(super) fn listed_path(path: &str) -> String {
    path.strip_suffix(RETIRED).map_or_else(|| path.to_owned(), |stem| format!("{stem}{MERGED}"))
}

/// The name under which a file that the log does not know is kept. It holds the time, since the log may be lost again.
pub(super) fn aside_path(path: &str, time: Time) -> String {
    format!("{path}.{}{ASIDE}", time / SECOND)
}

/// When a file was set aside, if `path` has the form that [`aside_path`] gives.
pub(super) fn set_aside_at(path: &str) -> Option<i64> {
    let (original, seconds) = path.strip_suffix(ASIDE)?.rsplit_once('.')?;
    seconds.parse::<i64>().ok()?.checked_mul(SECOND).filter(|_| is_data_path(&listed_path(original)))
}

/// What is wrong with a file of the log, and the store.
#[derive(Debug, thiserror::Error)]
#[error("{0} (`logweir store repair {1}` mends the log)")]
pub(super) struct Lost(pub(super) String, pub(super) String);

#[derive(Serialize, Deserialize)]
struct Marker {
    format: u32,
}

/// Reads a file of the log, unless it is of a newer format, in which case nothing else about it can be trusted.
pub(super) fn decode<T: DeserializeOwned>(place: &Place, path: &str, json: &[u8]) -> Result<T> {
    let damaged = || Lost(format!("{} is damaged", place.name_of(path)), place.to_string());
    let Marker { format } = serde_json::from_slice(json).with_context(damaged)?;
    ensure!(
        format <= CLUSTER_FORMAT,
        "the store {place} has format {format}, and this logweir reads formats up to {CLUSTER_FORMAT}: use a newer logweir"
    );
    serde_json::from_slice(json).with_context(damaged)
}

pub(super) async fn has_marker(place: &Place) -> Result<bool> {
    match place.folder() {
        // A path that cannot be looked into is for the reader of loose files to complain about.
        Some(folder) => Ok(folder.join(MARKER).is_file()),
        None => Ok(place.read(MARKER).await?.is_some()),
    }
}

pub(super) async fn check_marker(place: &Place) -> Result<()> {
    match place.read(MARKER).await? {
        Some(json) => decode::<Marker>(place, MARKER, &json).map(drop),
        None => bail!("{place} is not a store: it has no {MARKER}"),
    }
}

/// Writes the marker again if it is damaged, or is missing from a place that has a log.
pub(super) async fn mend_marker(place: &Place) -> Result<()> {
    let Err(error) = check_marker(place).await else { return Ok(()) };
    let has_log =
        || async { anyhow::Ok(place.list(LOG).await?.iter().any(|file| LogEntry::parse(&file.path).is_some())) };
    if !error.is::<Lost>() && (has_marker(place).await? || !has_log().await?) {
        return Err(error);
    }
    place.delete(MARKER).await?;
    place.create(MARKER, serde_json::to_vec(&Marker { format: FORMAT })?.into()).await.map(drop)
}

/// Makes `place` a store, unless it is one already. Several processes may do this at once.
pub(super) async fn create(place: &Place) -> Result<()> {
    if has_marker(place).await? {
        return Ok(());
    }
    if let Some(name) = foreign_name(place).await? {
        // It may be the work of a process that has just made the store.
        ensure!(
            has_marker(place).await?,
            "{place} is not a store and holds other files, such as {name:?}: name a new or empty folder"
        );
        return Ok(());
    }
    let marker = bytes::Bytes::from(serde_json::to_vec(&Marker { format: FORMAT })?);
    // A process that has just made the store cannot know of this one yet, and may sweep its half-written marker away.
    if let Err(error) = place.create(MARKER, marker.clone()).await
        && !has_marker(place).await?
    {
        return Err(error);
    }
    if place.folder().is_none() && place.create(MARKER, marker).await? == Created::Yes {
        place.delete(MARKER).await?;
        bail!(
            "the server of {place} ignores If-None-Match, without which writers would overwrite each other's commits"
        );
    }
    Ok(())
}

async fn foreign_name(place: &Place) -> Result<Option<String>> {
    // The root of a fresh volume has a lost+found.
    let outside = place.children("").await?.into_iter().find(|name| name != LOG && name != "lost+found");
    let inside = place.children(LOG).await?.into_iter().find(|name| !name.starts_with(STAGING_PREFIX));
    Ok(outside.or(inside.map(|name| format!("{LOG}/{name}"))))
}
