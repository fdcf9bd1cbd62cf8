//! The way to a bucket.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey};
use object_store::client::{HttpError, HttpErrorKind};
use object_store::list::{PaginatedListOptions, PaginatedListStore};
use object_store::path::{self, Path as Key};
use object_store::{ClientConfigKey, ObjectMeta, ObjectStore, PutMode, RetryConfig};

use crate::created::Created;

/// The attempts after the first, unless `AWS_MAX_ATTEMPTS` is set. With the pauses between them they outlast a restart.
const RETRIES: usize = 10;

const RETRY_TIME: Duration = Duration::from_secs(180);

/// The most keys that S3 lists in one answer.
const PAGE_KEYS: usize = 1000;

/// An `s3://bucket/prefix` URL.
pub(crate) struct S3Url<'a> {
    pub(crate) bucket: &'a str,
    /// Without a slash at either end.
    pub prefix: &'a str,
}

impl<'a> S3Url<'a> {
    pub(crate) fn parse(location: &'a Path) -> Option<S3Url<'a>> {
        let rest = location.to_str()?.strip_prefix("s3://")?;
        let (bucket, prefix) = rest.split_once('/').unwrap_or((rest, ""));
        Some(S3Url { bucket, prefix: prefix.trim_matches('/') })
    }

    /// A client for the bucket, set up by the `AWS_*` variables. It sends nothing until it is used.
    pub(crate) fn connect(&self) -> Result<AmazonS3> {
        self.builder()?.build().with_context(|| format!("cannot set up a client for s3://{}", self.bucket))
    }

    /// A client that puts `folder` and a slash before each key. A [`Key`] cannot hold `//`, but an endpoint can.
    pub(super) fn connect_below(&self, folder: &str, bucket: &AmazonS3) -> Result<AmazonS3> {
        // A URL would resolve these, and so name another object.
        ensure!(folder.split('/').all(|part| !matches!(part, "." | "..")), "its key has . or .. between slashes");
        let builder = self.builder()?;
        let endpoint = format!("{}/{}", self.address(&builder), percent_encoded(folder));
        let builder =
            builder.with_config(AmazonS3ConfigKey::S3Endpoint, endpoint).with_virtual_hosted_style_request(true);
        Ok(builder.with_credentials(bucket.credentials().clone()).build()?)
    }

    /// The URL to which a client of `builder` appends a slash and a key.
    fn address(&self, builder: &AmazonS3Builder) -> String {
        let region = builder.get_config_value(&AmazonS3ConfigKey::Region).unwrap_or_else(|| "us-east-1".to_owned());
        let style = builder.get_config_value(&AmazonS3ConfigKey::VirtualHostedStyleRequest).unwrap_or_default();
        let is_in_host = matches!(style.to_ascii_lowercase().as_str(), "1" | "true" | "on" | "yes" | "y");
        let bucket = self.bucket;
        match (endpoint(builder), is_in_host) {
            (Some(endpoint), true) => endpoint,
            (Some(endpoint), false) => format!("{}/{bucket}", endpoint.trim_end_matches('/')),
            (None, true) => format!("https://{bucket}.s3.{region}.amazonaws.com"),
            (None, false) => format!("https://s3.{region}.amazonaws.com/{bucket}"),
        }
    }

    fn builder(&self) -> Result<AmazonS3Builder> {
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b".-_".contains(&byte);
        let bucket = self.bucket;
        ensure!(!bucket.is_empty() && bucket.bytes().all(is_allowed), "{bucket:?} is not the name of a bucket");
        let retry = RetryConfig { max_retries: retries()?, retry_timeout: RETRY_TIME, ..Default::default() };
        let mut builder = AmazonS3Builder::from_env().with_bucket_name(bucket).with_retry(retry);
        if let Some(endpoint) = endpoint(&builder) {
            let url = url::Url::parse(&endpoint).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
            let url = url.with_context(|| format!("the S3 endpoint {endpoint:?} is not an http:// or https:// URL"))?;
            // As with the AWS tools, to name an http:// endpoint is to ask for plain HTTP.
            if url.scheme() == "http" {
                builder = builder.with_config(AmazonS3ConfigKey::Client(ClientConfigKey::AllowHttp), "true");
            }
        }
        Ok(builder)
    }
}

fn endpoint(builder: &AmazonS3Builder) -> Option<String> {
    [AmazonS3ConfigKey::S3Endpoint, AmazonS3ConfigKey::Endpoint].iter().find_map(|key| builder.get_config_value(key))
}

/// As a request's signature needs its path.
fn percent_encoded(path: &str) -> String {
    let encode = |byte: u8| match byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    path.bytes().map(encode).collect()
}

/// One object of a listing.
pub(super) enum Listed {
    Object(ObjectMeta),
    /// A key that S3 allows and a [`Key`] does not, such as one with `//`.
    Odd(String),
}

/// All that is under `prefix`, in the order of the keys.
///
/// The client refuses a whole page for one odd key, so the pages shrink until that key has one to itself.
pub(super) async fn list(bucket: &AmazonS3, prefix: &str) -> Result<Vec<Listed>> {
    let prefix = (!prefix.is_empty()).then(|| format!("{prefix}/"));
    let (mut listed, mut size, mut next) = (Vec::new(), PAGE_KEYS, PaginatedListOptions::default());
    loop {
        let options = PaginatedListOptions { max_keys: Some(size), ..next.clone() };
        match bucket.list_paginated(prefix.as_deref(), options).await {
            Ok(page) => {
                listed.extend(page.result.objects.into_iter().map(Listed::Object));
                next.page_token = page.page_token.filter(|token| !token.is_empty());
                if next.page_token.is_none() {
                    return Ok(listed);
                }
                size = PAGE_KEYS.min(2 * size);
            }
            Err(error) => match odd_key(&error) {
                Some(_) if size > 1 => size /= 2,
                // A server that does not start after the key would give it for ever.
                Some(key) if next.offset.as_deref() < Some(key.as_str()) => {
                    next = PaginatedListOptions { offset: Some(key.clone()), ..PaginatedListOptions::default() };
                    listed.push(Listed::Odd(key));
                }
                _ => return Err(error.into()),
            },
        }
    }
}

fn odd_key(error: &object_store::Error) -> Option<String> {
    match error {
        object_store::Error::InvalidPath {
            source: path::Error::EmptySegment { path: key } | path::Error::BadSegment { path: key, .. },
        } => Some(key.clone()),
        _ => None,
    }
}

/// Writes an object unless there is one of that name.
///
/// The client gives such a write up if the connection breaks once it is sent, since it may have been done. Our
/// callers can tell their own object from another's, so here it is sent again.
pub(super) async fn create(bucket: &dyn ObjectStore, key: &Key, content: bytes::Bytes) -> Result<Created> {
    let (began, mut left) = (Instant::now(), retries()?);
    loop {
        let error = match bucket.put_opts(key, content.clone().into(), PutMode::Create.into()).await {
            Ok(_) => return Ok(Created::Yes),
            Err(object_store::Error::AlreadyExists { .. }) => return Ok(Created::Already),
            Err(error) => anyhow::Error::from(error),
        };
        let kind = error.chain().find_map(|cause| cause.downcast_ref::<HttpError>()).map(HttpError::kind);
        let was_cut_off = matches!(kind, Some(HttpErrorKind::Interrupted | HttpErrorKind::Timeout));
        if !was_cut_off || left == 0 || began.elapsed() > RETRY_TIME {
            return Err(error);
        }
        left -= 1;
        tokio::time::sleep(Duration::from_millis(fastrand::u64(100..1000))).await;
    }
}

fn retries() -> Result<usize> {
    let Ok(text) = std::env::var("AWS_MAX_ATTEMPTS") else { return Ok(RETRIES) };
    let retries = text.parse::<usize>().ok().and_then(|attempts| attempts.checked_sub(1));
    retries.with_context(|| format!("AWS_MAX_ATTEMPTS is {text:?}, not a number from 1 up"))
}
