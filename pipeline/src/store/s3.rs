//! The way to a bucket.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey};
use object_store::client::{HttpError, HttpErrorKind};
use object_store::path::Path as Key;
use object_store::{ClientConfigKey, ObjectStore, PutMode, RetryConfig};

use super::place::Created;

/// The attempts after the first, unless `AWS_MAX_ATTEMPTS` is set. With the pauses between them they outlast a restart.
const RETRIES: usize = 10;

const RETRY_TIME: Duration = Duration::from_secs(180);

/// An `s3://bucket/prefix` URL.
pub(crate) struct S3Url<'a> {
    pub(crate) bucket: &'a str,
    /// Without a slash at either end.
    pub(crate) prefix: &'a str,
}

impl<'a> S3Url<'a> {
    pub(crate) fn parse(location: &'a Path) -> Option<S3Url<'a>> {
        let rest = location.to_str()?.strip_prefix("s3://")?;
        let (bucket, prefix) = rest.split_once('/').unwrap_or((rest, ""));
        Some(S3Url { bucket, prefix: prefix.trim_matches('/') })
    }

    /// A client for the bucket, set up by the `AWS_*` variables. It sends nothing until it is used.
    pub(crate) fn connect(&self) -> Result<AmazonS3> {
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b".-_".contains(&byte);
        let bucket = self.bucket;
        ensure!(!bucket.is_empty() && bucket.bytes().all(is_allowed), "{bucket:?} is not the name of a bucket");
        let retry = RetryConfig { max_retries: retries()?, retry_timeout: RETRY_TIME, ..Default::default() };
        let mut builder = AmazonS3Builder::from_env().with_bucket_name(bucket).with_retry(retry);
        let endpoints = [AmazonS3ConfigKey::S3Endpoint, AmazonS3ConfigKey::Endpoint];
        if let Some(endpoint) = endpoints.iter().find_map(|key| builder.get_config_value(key)) {
            let url = url::Url::parse(&endpoint).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
            let url = url.with_context(|| format!("the S3 endpoint {endpoint:?} is not an http:// or https:// URL"))?;
            // As with the AWS tools, to name an http:// endpoint is to ask for plain HTTP.
            if url.scheme() == "http" {
                builder = builder.with_config(AmazonS3ConfigKey::Client(ClientConfigKey::AllowHttp), "true");
            }
        }
        builder.build().with_context(|| format!("cannot set up a client for s3://{bucket}"))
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
