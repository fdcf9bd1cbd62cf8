//! Logs that lie on S3. They are fetched into a temporary folder, and from there read like any other files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use futures::{StreamExt, stream};
use logweir_core::ReadOptions;
use logweir_sources as source;
use logweir_sources::{Discovery, Input, Limits, Skipped, SourceSummary};
use object_store::aws::AmazonS3;
use object_store::path::Path as Key;
use object_store::{GetOptions, ObjectMeta, ObjectStore, ObjectStoreExt};
use tokio::io::AsyncWriteExt;

use super::commit::Commit;
use super::place::REQUESTS;
use super::s3::{self, Listed, S3Url};
use super::{Digest, IngestSummary, Shard, Store, layout, now, rows};

/// An ingest fetches about this much at a time, so that an archive of any size needs little room here.
const BATCH_BYTES: u64 = 1 << 30;

/// An object is fetched in ranges, since the client's time limit holds for a whole request.
const RANGE_BYTES: u64 = 8 << 20;

/// As [`source::discover`], where an input may also be an `s3://bucket/prefix` URL.
pub async fn discover(inputs: &[PathBuf], limits: &Limits) -> Result<Discovery> {
    discover_with(inputs, Vec::new(), limits).await
}

/// [`discover`], with files that the caller has fetched from elsewhere.
#[doc(hidden)]
pub async fn discover_with(inputs: &[PathBuf], fetched: Vec<Input>, limits: &Limits) -> Result<Discovery> {
    let Listing { mut local, objects, skipped } = Listing::of(inputs).await;
    local.extend(fetched);
    let mut discovery = fetch_and_discover(local, &objects, limits).await?;
    discovery.skipped.extend(skipped);
    Ok(discovery)
}

/// The inputs of an ingest, of which those on S3 have been listed and not yet fetched.
pub struct Intake {
    local: Discovery,
    objects: Vec<Object>,
    limits: Limits,
    is_empty: bool,
}

impl Intake {
    /// Finds `shard`'s share of the logs in `inputs`, which are as for [`discover`].
    pub async fn find(inputs: &[PathBuf], limits: &Limits, shard: Shard) -> Result<Intake> {
        Intake::find_with(inputs, Vec::new(), limits, shard).await
    }

    /// [`Intake::find`], with files that the caller has fetched from elsewhere.
    #[doc(hidden)]
    pub async fn find_with(inputs: &[PathBuf], fetched: Vec<Input>, limits: &Limits, shard: Shard) -> Result<Intake> {
        let Listing { mut local, mut objects, skipped } = Listing::of(inputs).await;
        local.extend(fetched);
        let mut local = fetch_and_discover(local, &[], limits).await?;
        let is_empty = local.is_empty() && objects.is_empty();
        objects.retain(|object| shard.owns(object.log_name()));
        // By content, since the machines may see the same files under different paths.
        local.logs.retain(|log| log.parts.first().is_some_and(|part| shard.owns(source::family(&part.origin.id))));
        local.skipped.extend(skipped);
        Ok(Intake { local, objects, limits: limits.clone(), is_empty })
    }

    /// What was found in the inputs that are not on S3, and why some on S3 could not be listed.
    pub fn local(&self) -> &Discovery {
        &self.local
    }

    /// Whether there is nothing to read, in any shard.
    pub fn is_empty(&self) -> bool {
        self.is_empty
    }

    /// Ingests the local logs in one commit, and the objects that have changed in one for each batch.
    pub async fn ingest(&self, store: &Store, options: &ReadOptions) -> Result<IngestSummary> {
        let mut total = store.ingest(&self.local, options).await?;
        let stamps = store.snapshot().await?.stamps();
        let cluster = options.cluster.as_deref();
        let is_known = |object: &&Object| object.stamp(cluster).is_some_and(|stamp| stamps.contains(&stamp));
        let (known, wanted): (Vec<_>, Vec<_>) = self.objects.iter().partition(is_known);
        total.unchanged += known.len() as u64;
        for batch in batches(wanted) {
            let summary = store.ingest(&fetch_and_discover(Vec::new(), &batch, &self.limits).await?, options).await?;
            let stamps = stamps_of_the_faultless(&batch, &summary.sources, cluster);
            store.shared.journal.commit(Commit { stamps, ..Commit::new() }, |_| true).await?;
            total += summary;
        }
        Ok(total)
    }
}

fn stamps_of_the_faultless(
    objects: &[Object],
    sources: &[SourceSummary],
    cluster: Option<&str>,
) -> BTreeMap<Digest, i64> {
    let faulty: Vec<_> = sources.iter().filter(|source| source.fault.is_some()).collect();
    let faultless = objects.iter().filter(|object| faulty.iter().all(|source| !source.source.starts_with(&object.url)));
    faultless.filter_map(|object| Some((object.stamp(cluster)?, now()))).collect()
}

/// The rotations of one log stay together.
fn batches(objects: Vec<&Object>) -> Vec<Vec<Object>> {
    let (mut batches, mut bytes) = (Vec::<Vec<Object>>::new(), 0);
    for log in objects.chunk_by(|one, other| one.log_name() == other.log_name()) {
        let size: u64 = log.iter().map(|object| object.meta.size).sum();
        bytes += size;
        let log = log.iter().copied().cloned();
        match batches.last_mut() {
            Some(batch) if bytes <= BATCH_BYTES => batch.extend(log),
            _ => {
                batches.push(log.collect());
                bytes = size;
            }
        }
    }
    batches
}

#[derive(Clone)]
struct Object {
    bucket: Arc<AmazonS3>,
    url: String,
    meta: ObjectMeta,
    /// It is an input itself, and not only under one.
    is_named: bool,
}

impl Object {
    /// The URL without what rotation and compression add.
    fn log_name(&self) -> &str {
        let name = self.url.rfind('/').map_or(0, |slash| slash + 1);
        self.url[name..].find('.').map_or(&self.url, |dot| &self.url[..name + dot])
    }

    fn stamp(&self, cluster: Option<&str>) -> Option<Digest> {
        let cluster = cluster.map(|name| format!("\n{name}")).unwrap_or_default();
        Some(Digest::of(format!("{}\n{}\n{}{cluster}", self.url, self.meta.size, self.meta.e_tag.as_ref()?).as_bytes()))
    }

    async fn fetch(&self, path: PathBuf) -> Result<Input> {
        let cannot_write = || format!("cannot write {}", path.display());
        let mut file = tokio::fs::File::create(&path).await.with_context(cannot_write)?;
        for start in (0..self.meta.size).step_by(RANGE_BYTES as usize) {
            let range = Some((start..self.meta.size.min(start + RANGE_BYTES)).into());
            // All ranges must be of the object that was listed, which is also the one that its stamp stands for.
            let options = GetOptions { range, if_match: self.meta.e_tag.clone(), ..GetOptions::default() };
            let bytes = self.bucket.get_opts(&self.meta.location, options).await?.bytes().await?;
            file.write_all(&bytes).await.with_context(cannot_write)?;
        }
        file.flush().await.with_context(cannot_write)?;
        let modified = self.meta.last_modified.timestamp_nanos_opt().unwrap_or_else(now);
        Ok(Input::fetched(path, &self.url, modified, self.is_named))
    }
}

#[derive(Default)]
struct Listing {
    local: Vec<Input>,
    objects: Vec<Object>,
    skipped: Vec<Skipped>,
}

impl Listing {
    async fn of(inputs: &[PathBuf]) -> Listing {
        let mut listing = Listing::default();
        for input in inputs {
            match S3Url::parse(input) {
                None => listing.local.push(Input::local(input)),
                Some(url) => {
                    if let Err(error) = listing.add(&url).await {
                        listing.skipped.push(fault(input, &error));
                    }
                }
            }
        }
        listing
    }

    async fn add(&mut self, url: &S3Url<'_>) -> Result<()> {
        let bucket = Arc::new(url.connect()?);
        let mut refusal = None;
        if !url.prefix.is_empty() {
            match bucket.head(&Key::parse(url.prefix)?).await {
                // Some servers answer for a folder as for an empty object.
                Ok(meta) if meta.size > 0 => {
                    let (bucket, url) = (bucket.clone(), url_of(url, url.prefix));
                    self.objects.push(Object { bucket, url, meta, is_named: true });
                    return Ok(());
                }
                Ok(_) | Err(object_store::Error::NotFound { .. }) => {}
                // A policy for `team/*` says nothing of an object called `team`.
                Err(error @ object_store::Error::PermissionDenied { .. }) => refusal = Some(error),
                Err(error) => return Err(error.into()),
            }
        }
        let listed = s3::list(&bucket, url.prefix).await?;
        if listed.is_empty() {
            return Err(refusal.map_or_else(|| anyhow!("no such object or prefix"), anyhow::Error::from));
        }
        self.add_listed(url, bucket, listed).await;
        Ok(())
    }

    async fn add_listed(&mut self, url: &S3Url<'_>, bucket: Arc<AmazonS3>, listed: Vec<Listed>) {
        let (mut found, mut clients) = (Vec::new(), BTreeMap::new());
        for one in listed {
            match one {
                Listed::Object(meta) => {
                    let url = url_of(url, meta.location.as_ref());
                    found.push(Object { bucket: bucket.clone(), url, meta, is_named: false });
                }
                // It stands for a folder.
                Listed::Odd(key) if key.ends_with('/') => {}
                Listed::Odd(key) => match odd_object(url, &key, &bucket, &mut clients).await {
                    Ok(object) => found.push(object),
                    Err(error) => self.skipped.push(fault(Path::new(&url_of(url, &key)), &error)),
                },
            }
        }
        let stores: Vec<String> =
            found.iter().filter_map(|it| it.url.strip_suffix(layout::MARKER)).map(str::to_owned).collect();
        found.retain(|it| it.meta.size > 0 && !stores.iter().any(|store| it.url.starts_with(store.as_str())));
        self.objects.extend(found);
        for source in stores {
            let reason = "a store; name it to query it".to_owned();
            self.skipped.push(Skipped { source, reason, is_fault: false, copy_of: None });
        }
    }
}

fn url_of(url: &S3Url<'_>, key: &str) -> String {
    format!("s3://{}/{key}", url.bucket)
}

/// Reaches a key with `//` through a client for the folder before that. `clients` has those that were made so far.
async fn odd_object(
    url: &S3Url<'_>,
    key: &str,
    bucket: &AmazonS3,
    clients: &mut BTreeMap<String, Arc<AmazonS3>>,
) -> Result<Object> {
    let (before, rest) =
        key.rsplit_once("//").context("its key has a control character, or . or .. between slashes")?;
    let (folder, rest) = (format!("{before}/"), Key::parse(rest)?);
    let client = match clients.get(&folder) {
        Some(client) => client.clone(),
        None => Arc::new(url.connect_below(&folder, bucket)?),
    };
    clients.insert(folder, client.clone());
    let meta = client.head(&rest).await?;
    Ok(Object { bucket: client, url: url_of(url, key), meta, is_named: false })
}

fn fault(name: &Path, error: &anyhow::Error) -> Skipped {
    Skipped { source: name.display().to_string(), reason: error.to_string(), is_fault: true, copy_of: None }
}

async fn fetch_and_discover(mut inputs: Vec<Input>, objects: &[Object], limits: &Limits) -> Result<Discovery> {
    let (mut folder, mut faults) = (None, Vec::new());
    if !objects.is_empty() {
        let made = tempfile::Builder::new().prefix("logweir-").tempdir().context("cannot make a temporary folder")?;
        let path = folder.insert(made).path();
        // The files are numbered: a key is no safe name for one.
        let fetches: Vec<_> =
            objects.iter().zip(0..).map(|(it, number)| it.fetch(path.join(format!("{number}")))).collect();
        let fetched: Vec<_> = stream::iter(fetches).buffered(REQUESTS).collect().await;
        for (object, fetched) in objects.iter().zip(fetched) {
            match fetched {
                Ok(input) => inputs.push(input),
                Err(error) if error.is::<object_store::Error>() => faults.push(fault(object.url.as_ref(), &error)),
                Err(error) => return Err(error),
            }
        }
    }
    let limits = limits.clone();
    let mut discovery = rows::blocking(move || Ok(source::discover_inputs(&inputs, &limits))).await?;
    discovery.skipped.extend(faults);
    discovery.keep(folder);
    Ok(discovery)
}
