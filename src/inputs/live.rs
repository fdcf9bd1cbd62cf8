//! `k8s://` among the inputs: the cluster is collected into the process's temporary folder, and read from there.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use jiff::Timestamp;
use logweir_kube::{Bounds, Bundle, Cluster, Progress, Target};
use logweir_pipeline::source::Input;

use crate::headings::READING;
use crate::{messages, progress, scratch, values};

/// Wherever a running cluster is looked at once.
#[derive(clap::Args, Clone, Debug)]
pub(crate) struct LiveArgs {
    /// How much of a running cluster's logs is taken; they share it, and each keeps its newest lines
    #[arg(long, value_name = "SIZE", value_parser = values::size, default_value = "512MiB", help_heading = READING)]
    max_log_size: u64,
}

/// Some inputs, with the files of a bundle in the place of each running cluster.
#[derive(Default)]
pub(crate) struct Gathered {
    pub(crate) paths: Vec<PathBuf>,
    pub(crate) fetched: Vec<Input>,
}

impl LiveArgs {
    pub(crate) async fn gather(&self, inputs: &[PathBuf], since: Option<Timestamp>) -> Result<Gathered> {
        let (mut gathered, mut clusters) = (Gathered::default(), Vec::new());
        // Before the progress bar begins, since logging in may ask the user something.
        for input in inputs {
            match Target::parse(input) {
                Some(target) => clusters.push(Cluster::connect(&target).await?),
                None => gathered.paths.push(input.clone()),
            }
        }
        for cluster in clusters {
            progress::begin(inputs);
            let (bundle, url) = (self.collect(&cluster, since).await?, cluster.url());
            let time = i64::try_from(bundle.collected.as_nanosecond())?;
            let fetched = |(name, path): (String, PathBuf)| Input::fetched(path, format!("{url}/{name}"), time, false);
            gathered.fetched.extend(bundle.files.into_iter().map(fetched));
        }
        Ok(gathered)
    }

    /// Warns of the gaps that are no faults. Its files go when the process does.
    pub(crate) async fn collect(&self, cluster: &Cluster, since: Option<Timestamp>) -> Result<Bundle> {
        let folder = scratch::folder().and_then(|scratch| tempfile::tempdir_in(scratch).ok());
        let folder = folder.context("cannot make a folder in $TMPDIR")?.keep();
        let since = since.unwrap_or_else(|| Timestamp::now() - Bounds::USUAL_TIME).max(Timestamp::UNIX_EPOCH);
        let requests = Arc::new(Progress::default());
        progress::collecting(Some(requests.clone()));
        let bundle = cluster.collect(&folder, Bounds { since, log_bytes: self.max_log_size }, &requests).await?;
        progress::collecting(None);
        for gap in bundle.gaps.iter().filter(|gap| !gap.is_fault) {
            messages::warning(format_args!("{}: {}", cluster.url(), gap.text));
        }
        Ok(bundle)
    }
}
