//! The folder or S3 prefix that a store lives in. Every write to a store is one of the methods here.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, sync};

use anyhow::{Context, Result};
use bytes::Bytes;
use futures::{StreamExt, TryStreamExt};
use logweir_parsers::nanos::Time;
use object_store::local::LocalFileSystem;
use object_store::path::Path as Key;
use object_store::prefix::PrefixStore;
use object_store::{ObjectStore, ObjectStoreExt};

use super::s3::{self, S3Url};
use crate::created::Created;
use crate::data_path;

/// Begins the name of a local file until it is complete.
pub(super) const STAGING_PREFIX: &str = ".logweir-writing-";

/// Requests under way at once, which is what makes many small ones quick on S3.
pub(super) const REQUESTS: usize = 16;

/// Paths given to its methods are relative to the store and divided by `/`.
pub(super) struct Place {
    /// As the user gave it.
    name: String,
    kind: Kind,
    #[cfg(test)]
    pub(super) faults: Arc<super::tests::Faults>,
}

enum Kind {
    /// Written without `object_store`, whose local back end never syncs.
    Folder {
        path: PathBuf,
        syncs: bool,
    },
    S3(Arc<dyn ObjectStore>),
}

pub(super) struct Listed {
    pub(super) path: String,
    pub(super) modified: Time,
}

impl Place {
    pub(super) fn at(location: &Path) -> Result<Place> {
        let name = location.display().to_string();
        let kind = match S3Url::parse(location) {
            Some(url) => Kind::S3(Arc::new(PrefixStore::new(url.connect()?, Key::parse(url.prefix)?))),
            None => {
                let path = std::path::absolute(location).with_context(|| format!("{name:?} is not a path"))?;
                Kind::Folder { path, syncs: true }
            }
        };
        Ok(Place {
            name,
            kind,
            #[cfg(test)]
            faults: Arc::default(),
        })
    }

    pub(super) fn without_syncing(mut self) -> Place {
        if let Kind::Folder { syncs, .. } = &mut self.kind {
            *syncs = false;
        }
        self
    }

    pub(super) fn folder(&self) -> Option<&Path> {
        match &self.kind {
            Kind::Folder { path, .. } => Some(path),
            Kind::S3(_) => None,
        }
    }

    /// A name that means the same in any working directory.
    pub(super) fn absolute_name(&self) -> String {
        match self.folder() {
            Some(folder) => folder.canonicalize().as_deref().unwrap_or(folder).display().to_string(),
            None => self.name.trim_end_matches('/').to_owned(),
        }
    }

    /// A file's name in messages.
    pub(super) fn name_of(&self, path: &str) -> String {
        format!("{}/{path}", self.name.trim_end_matches('/'))
    }

    pub(super) fn objects(&self) -> object_store::Result<Arc<dyn ObjectStore>> {
        match &self.kind {
            Kind::Folder { path, .. } => Ok(Arc::new(LocalFileSystem::new_with_prefix(path)?)),
            Kind::S3(bucket) => Ok(bucket.clone()),
        }
    }

    pub(super) async fn read(&self, path: &str) -> Result<Option<Bytes>> {
        let read = async {
            match &self.kind {
                Kind::Folder { path: folder, .. } => {
                    anyhow::Ok(if_present(tokio::fs::read(folder.join(path)).await)?.map(Bytes::from))
                }
                Kind::S3(bucket) => match bucket.get(&Key::parse(path)?).await {
                    Err(object_store::Error::NotFound { .. }) => Ok(None),
                    answer => Ok(Some(answer?.bytes().await?)),
                },
            }
        };
        read.await.with_context(|| format!("cannot read {}", self.name_of(path)))
    }

    /// The names of the files and folders in `folder`.
    pub(super) async fn children(&self, folder: &str) -> Result<Vec<String>> {
        let list = async {
            match &self.kind {
                Kind::Folder { path, .. } => {
                    let entries = if_present(fs::read_dir(path.join(folder)))?.into_iter().flatten();
                    entries.map(|entry| anyhow::Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
                }
                Kind::S3(bucket) => {
                    let found = bucket.list_with_delimiter(Some(&Key::parse(folder)?)).await?;
                    let keys = found.common_prefixes.iter().chain(found.objects.iter().map(|object| &object.location));
                    Ok(keys.filter_map(Key::filename).map(str::to_owned).collect())
                }
            }
        };
        list.await.with_context(|| format!("cannot list {}", self.name_of(folder)))
    }

    /// The files in `folder` and in the folders in it.
    pub(super) async fn list(&self, folder: &str) -> Result<Vec<Listed>> {
        let list = async {
            match &self.kind {
                Kind::Folder { path, .. } => {
                    let (root, start) = (path.clone(), path.join(folder));
                    anyhow::Ok(tokio::task::spawn_blocking(move || list_folder(&root, &start)).await??)
                }
                Kind::S3(bucket) => {
                    let listed = bucket.list(Some(&Key::parse(folder)?)).map_ok(|object| Listed {
                        path: object.location.to_string(),
                        modified: object.last_modified.timestamp_nanos_opt().unwrap_or(i64::MAX),
                    });
                    Ok(listed.try_collect().await?)
                }
            }
        };
        list.await.with_context(|| format!("cannot list {}", self.name_of(folder)))
    }

    /// Writes a file whole and durably, unless there is one of that name. After an error it may exist all the same.
    pub(super) async fn create(&self, path: &str, content: Bytes) -> Result<Created> {
        self.step("write", path, async {
            match &self.kind {
                Kind::Folder { path: folder, syncs } => {
                    let (file, syncs) = (folder.join(path), *syncs);
                    Ok(tokio::task::spawn_blocking(move || create_file(&file, &content, syncs)).await??)
                }
                Kind::S3(bucket) if data_path::is_data_path(path) => {
                    // Nobody else has this name, and the client repeats a plain write by itself.
                    Ok(bucket.put(&Key::parse(path)?, content.into()).await.map(|_| Created::Yes)?)
                }
                Kind::S3(bucket) => s3::create(bucket.as_ref(), &Key::parse(path)?, content).await,
            }
        })
        .await
    }

    /// At every moment the file has at least one of the two names. A missing file is no error.
    pub(super) async fn rename(&self, from: &str, to: &str) -> Result<()> {
        self.step("rename", from, async {
            match &self.kind {
                Kind::Folder { path, .. } => {
                    Ok(if_present(tokio::fs::rename(path.join(from), path.join(to)).await).map(drop)?)
                }
                Kind::S3(bucket) => Ok(unless_gone(bucket.rename(&Key::parse(from)?, &Key::parse(to)?).await)?),
            }
        })
        .await
    }

    /// A missing file is no error.
    pub(super) async fn delete(&self, path: &str) -> Result<()> {
        self.step("delete", path, async {
            match &self.kind {
                Kind::Folder { path: folder, .. } => {
                    let file = folder.join(path);
                    if_present(tokio::fs::remove_file(&file).await)?;
                    // This fails, as it should, unless the day's last file has just gone.
                    let _ = file.parent().map(fs::remove_dir);
                    Ok(())
                }
                Kind::S3(bucket) => Ok(unless_gone(bucket.delete(&Key::parse(path)?).await)?),
            }
        })
        .await
    }

    pub(super) async fn delete_all(&self, paths: Vec<String>) -> Result<()> {
        let paths = futures::stream::iter(paths).map(Ok);
        paths.try_for_each_concurrent(REQUESTS, |path| async move { self.delete(&path).await }).await
    }

    async fn step<T>(&self, verb: &str, path: &str, work: impl Future<Output = Result<T>>) -> Result<T> {
        #[cfg(test)]
        let work = self.faults.around(verb, work);
        work.await.with_context(|| format!("cannot {verb} {}", self.name_of(path)))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.name)
    }
}

fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

fn unless_gone(result: object_store::Result<()>) -> object_store::Result<()> {
    match result {
        Err(object_store::Error::NotFound { .. }) => Ok(()),
        result => result,
    }
}

fn list_folder(root: &Path, start: &Path) -> io::Result<Vec<Listed>> {
    let mut files = Vec::new();
    let walk = walkdir::WalkDir::new(start).max_depth(2).into_iter();
    for entry in walk.filter_entry(|entry| entry.file_name() != "lost+found") {
        // Other writers delete files while this one lists them.
        let found = entry.and_then(|entry| Ok((entry.metadata()?, entry))).map_err(io::Error::from);
        let Some((metadata, entry)) = if_present(found)?.filter(|(metadata, _)| metadata.is_file()) else { continue };
        let parts = entry.path().strip_prefix(root).unwrap_or(entry.path()).iter();
        let modified = jiff::Timestamp::try_from(metadata.modified()?).map_err(io::Error::other)?;
        files.push(Listed {
            path: parts.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/"),
            modified: Time::try_from(modified.as_nanosecond()).unwrap_or(i64::MAX),
        });
    }
    Ok(files)
}

fn create_file(file: &Path, content: &[u8], syncs: bool) -> io::Result<Created> {
    let folder = file.parent().ok_or(ErrorKind::InvalidInput)?;
    let stage = || {
        create_folder(folder, syncs)?;
        // Opened here, since a temporary file would otherwise be for its owner's eyes only.
        tempfile::Builder::new().prefix(STAGING_PREFIX).make_in(folder, |path| File::create_new(path))
    };
    // Another writer may remove the folder while it is still empty.
    let mut staged = if_present(stage())?.map_or_else(stage, Ok)?;
    staged.as_file_mut().write_all(content)?;
    if syncs {
        staged.as_file().sync_all()?;
    }
    match staged.persist_noclobber(file) {
        Err(failure) if failure.error.kind() == ErrorKind::AlreadyExists => Ok(Created::Already),
        Err(failure) => Err(failure.error),
        Ok(_) => sync_folder(folder, syncs).map(|()| Created::Yes),
    }
}

fn create_folder(folder: &Path, syncs: bool) -> io::Result<()> {
    let Some(parent) = folder.parent().filter(|_| !folder.is_dir()) else { return Ok(()) };
    create_folder(parent, syncs)?;
    match fs::create_dir(folder) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error),
        _ => sync_folder(parent, syncs),
    }
}

/// Makes the names in a folder durable.
fn sync_folder(folder: &Path, syncs: bool) -> io::Result<()> {
    if syncs && cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
}

/// A shared lock that every process holds while it has a local store open, and that ends with the process.
///
/// It excludes nobody. It only lets a sweep see that there is nobody else, and so skip its waiting times.
pub(super) struct Presence(sync::Mutex<Option<File>>);

impl Presence {
    pub(super) fn announce(place: &Place, path: &str) -> Presence {
        let file = place.folder().and_then(|folder| File::open(folder.join(path)).ok());
        Presence(sync::Mutex::new(file.filter(|file| file.lock_shared().is_ok())))
    }

    /// Whether nothing else, here or in another process, uses the store at this instant. False if that is unknown.
    pub(super) fn is_alone(self: &Arc<Self>) -> bool {
        let Ok(guard) = self.0.lock() else { return false };
        let Some(file) = guard.as_ref().filter(|_| Arc::strong_count(self) == 1) else { return false };
        let is_alone = file.try_lock().is_ok();
        // A failed attempt gives up the shared lock too.
        file.lock_shared().is_ok() && is_alone
    }
}
