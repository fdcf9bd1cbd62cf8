//! One look at a cluster, as the files of a bundle.

mod logs;

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use flate2::Compression;
use flate2::write::GzEncoder;
use jiff::Timestamp;

use crate::cluster::Outcome;
use crate::progress::Progress;
use crate::{Cluster, Gap, Manifest, Run};

/// How much of the logs is taken.
#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    pub since: Timestamp,
    /// Of all logs together.
    pub log_bytes: u64,
}

impl Bounds {
    /// How far logs go back unless a user says.
    pub const USUAL_TIME: Duration = Duration::from_secs(3 * 3600);
}

pub struct Bundle {
    /// The name of each file within the bundle, and where it lies. What a server calls things is no safe path.
    pub files: Vec<(String, PathBuf)>,
    /// They are in a file of the bundle too.
    pub gaps: Vec<Gap>,
    pub collected: Timestamp,
    /// With the Events.
    pub objects: u64,
    pub logs: u64,
}

impl Cluster {
    /// Writes into `folder`, which is empty. It fails only if that cannot be done.
    pub async fn collect(&self, folder: &Path, bounds: Bounds, progress: &Progress) -> Result<Bundle> {
        let cannot_write = || format!("cannot write to {}", folder.display());
        let (outcomes, gaps) = self.list_all(progress).await;
        let mut bundle = Bundle { files: Vec::new(), gaps, collected: Timestamp::now(), objects: 0, logs: 0 };
        let runs = bundle.add_state(folder, outcomes).with_context(cannot_write)?;
        let (logs, gaps) = logs::collect(self, runs, folder, bounds, progress).await.with_context(cannot_write)?;
        bundle.logs = logs.len() as u64;
        bundle.files.extend(logs);
        bundle.gaps.extend(gaps);
        bundle.add_account(folder).with_context(cannot_write)?;
        Ok(bundle)
    }
}

impl Bundle {
    /// Writes it as a `.tar.gz` with all files in the folder `top`.
    pub fn pack(&self, top: &str, out: impl Write) -> io::Result<()> {
        let mut archive = tar::Builder::new(GzEncoder::new(out, Compression::default()));
        for (name, path) in &self.files {
            let (file, mut header) = (File::open(path)?, tar::Header::new_gnu());
            header.set_size(file.metadata()?.len());
            header.set_mode(0o644);
            header.set_uid(0);
            header.set_gid(0);
            header.set_mtime(self.collected.as_second().unsigned_abs());
            archive.append_data(&mut header, format!("{top}/{name}"), file)?;
        }
        archive.into_inner()?.finish()?.flush()
    }

    fn add(&mut self, folder: &Path, name: String) -> PathBuf {
        let path = folder.join(format!("state-{}", self.files.len()));
        self.files.push((name, path.clone()));
        path
    }

    /// Gives the runs of the pods' containers.
    fn add_state(&mut self, folder: &Path, outcomes: Vec<Outcome>) -> io::Result<Vec<Run>> {
        let mut runs = Vec::new();
        for of_kind in outcomes.chunk_by(|(one, _), (other, _)| one.kind.name == other.kind.name) {
            let is_whole = of_kind.iter().all(|(_, outcome)| outcome.as_ref().is_ok_and(|it| it.token.is_empty()));
            let lists = of_kind.iter().filter_map(|(_, outcome)| outcome.as_ref().ok());
            let manifests: Vec<&Manifest> = lists.flat_map(|listed| &listed.manifests).collect();
            if !manifests.is_empty() {
                write_objects(&self.add(folder, of_kind[0].0.file()), &manifests, is_whole)?;
            }
            self.objects += manifests.len() as u64;
            runs.extend(manifests.into_iter().flat_map(|manifest| &manifest.runs).cloned());
        }
        Ok(runs)
    }

    /// When it was collected, as a must-gather says it, and what it lacks.
    fn add_account(&mut self, folder: &Path) -> io::Result<()> {
        let time = self.collected.strftime("%Y-%m-%d %H:%M:%S.%6f +0000 UTC\n").to_string();
        fs::write(self.add(folder, "timestamp".to_owned()), time)?;
        if !self.gaps.is_empty() {
            let lines: String = self.gaps.iter().map(Gap::line).collect();
            fs::write(self.add(folder, Gap::FILE.to_owned()), lines)?;
        }
        Ok(())
    }
}

/// The diagnosis takes what a list lacks not to exist, so the objects of a kind that was read in part stand one by one.
fn write_objects(path: &Path, manifests: &[&Manifest], is_whole: bool) -> io::Result<()> {
    let mut out = BufWriter::new(File::create(path)?);
    if is_whole {
        out.write_all(b"{\n  \"apiVersion\": \"v1\",\n  \"kind\": \"List\",\n  \"items\": [")?;
        for (index, manifest) in manifests.iter().enumerate() {
            let comma = if index == 0 { "" } else { "," };
            write!(out, "{comma}\n    {}", manifest.text.replace('\n', "\n    "))?;
        }
        out.write_all(b"\n  ]\n}\n")?;
    } else {
        manifests.iter().try_for_each(|manifest| writeln!(out, "{}", manifest.text))?;
    }
    out.flush()
}
