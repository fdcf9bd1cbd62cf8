//! The store: immutable Parquet files in a folder or on S3, and a log of commits that says which of them count.
//!
//! A writer first puts its files in place, where no reader looks for them yet, and then creates the next numbered
//! commit. Only one writer can create it; any other reads it, checks that its own change still holds, and tries the
//! number after. docs/internals/store-format.md specifies the format.
//!
//! A [`Store`] gives a [`Snapshot`], which lists its [`DataFile`]s. Records come in by an [`Intake`] of files, or by an
//! [`Append`] of batches that a [`ParquetEncoder`] has made into [`EncodedFile`]s. A [`Merge`], a [`Retention`] and a
//! [`Repair`] keep it up. A compacted file has an [`index`], by which [`search`] rules out row groups.
//!
//! This crate serves logweir's other crates. Only what `logweir-pipeline` re-exports is promised to stay.

mod amount;
mod append;
mod checked;
mod commit;
mod created;
mod damage;
mod data_path;
mod digest;
pub mod encode;
pub mod index;
mod ingest;
mod journal;
mod layout;
mod merge;
mod merge_plan;
mod place;
mod prune;
mod reader;
mod remote;
mod repair;
mod retag;
mod row_groups;
mod rows;
mod s3;
pub mod search;
mod shard;
mod snapshot;
mod source;
mod state;
mod sums;
mod sweep;
#[cfg(test)]
mod tests;
mod verify;
mod write;

use std::collections::BTreeSet;
use std::fmt;
use std::sync::atomic::AtomicI64;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use object_store::ObjectStore;
use url::Url;

pub use crate::amount::{Amount, Rewritten};
pub use crate::damage::Damage;
pub use crate::merge_plan::Merge;
pub use append::Append;
pub use commit::DataFile;
pub use encode::{EncodedFile, ParquetEncoder};
pub use ingest::IngestSummary;
pub use prune::Retention;
pub use remote::{Intake, discover, discover_with};
pub use repair::Repair;
pub use shard::Shard;
pub use snapshot::Snapshot;
pub use verify::Verification;

use digest::Digest;
use journal::Journal;
use logweir_core::now;
use logweir_parsers::nanos::{DAY, HOUR, MINUTE, SECOND};
use place::{Place, Presence};

/// The scheme of [`Store::url`].
const URL_SCHEME: &str = "logweir";

/// An open store. Clones share one view of the log. Any number of processes may have the same store open.
#[derive(Clone)]
pub struct Store {
    shared: Arc<Shared>,
}

struct Shared {
    place: Arc<Place>,
    journal: Arc<Journal>,
    /// Cloned by everything that reads or writes data files, so that a sweep can tell when nothing does.
    presence: Arc<Presence>,
    /// When this process last swept the store.
    swept: AtomicI64,
    /// The files that a merge found damaged, which later merges leave alone.
    damaged: Mutex<BTreeSet<String>>,
}

impl Store {
    /// Whether `location`, a path or an `s3://bucket/prefix` URL, holds a store of any format.
    pub async fn is_store(location: impl AsRef<std::path::Path>) -> Result<bool> {
        layout::has_marker(&Place::at(location.as_ref())?).await
    }

    /// Opens the store at `location` and reads its log. Nothing is written, so the store may be read-only.
    pub async fn open(location: impl AsRef<std::path::Path>) -> Result<Store> {
        Store::open_place(Place::at(location.as_ref())?).await
    }

    /// Opens the store at `location`, after making it if the place is missing or empty.
    pub async fn open_or_create(location: impl AsRef<std::path::Path>) -> Result<Store> {
        Store::create_place(Place::at(location.as_ref())?).await
    }

    /// Makes a store that is never synced to disk, in an empty folder that the caller removes afterwards.
    pub async fn temporary(folder: impl AsRef<std::path::Path>) -> Result<Store> {
        Store::create_place(Place::at(folder.as_ref())?.without_syncing()).await
    }

    async fn create_place(place: Place) -> Result<Store> {
        layout::create(&place).await?;
        Store::open_place(place).await
    }

    async fn open_place(place: Place) -> Result<Store> {
        layout::check_marker(&place).await?;
        let place = Arc::new(place);
        // Before the log is read: from here on no sweep takes the files that the log will name.
        let presence = Arc::new(Presence::announce(&place, layout::MARKER));
        let journal = Arc::new(Journal::open(place.clone()).await?);
        let shared = Shared { place, journal, presence, swept: AtomicI64::new(0), damaged: Mutex::default() };
        Ok(Store { shared: Arc::new(shared) })
    }

    /// The store as of the newest commit. Take one for each query: it costs one look-up when nothing has changed.
    pub async fn snapshot(&self) -> Result<Snapshot> {
        self.shared.journal.refresh().await
    }

    /// Reads the data files by their [`DataFile::path`], and only reads.
    ///
    /// A file stays readable through it for an hour after a compaction has replaced it. What is read is checked
    /// against the checksums in the log. Errors name the file.
    pub fn object_store(&self) -> Arc<dyn ObjectStore> {
        Arc::new(reader::Reader::new(
            self.shared.place.clone(),
            Some((self.shared.journal.clone(), self.shared.presence.clone())),
        ))
    }

    /// A URL without a path, under which a query engine can register [`Store::object_store`].
    ///
    /// It differs for each store and is not meant for people: messages use the store's `Display`.
    pub fn url(&self) -> Url {
        let host = hex::encode(self.shared.place.absolute_name());
        Url::parse(&format!("{URL_SCHEME}://{host}/")).expect("hex digits are a valid host")
    }

    /// The [`Store::object_store`] of the store that has this [`Store::url`], for a process that has not opened it.
    pub fn object_store_at(url: &Url) -> Result<Arc<dyn ObjectStore>> {
        let host = url.host_str().filter(|_| url.scheme() == URL_SCHEME);
        let name = host.and_then(|host| String::from_utf8(hex::decode(host).ok()?).ok());
        let name = name.with_context(|| format!("{url} is not the URL of a store"))?;
        Ok(Arc::new(reader::Reader::new(Arc::new(Place::at(name.as_ref())?), None)))
    }

    fn place(&self) -> &Place {
        &self.shared.place
    }
}

/// The location as it was given.
impl fmt::Display for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.place().fmt(f)
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Store({self})")
    }
}
