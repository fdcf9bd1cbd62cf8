//! Turns what a user hands over (files, folders, archives, pipes) into [`Log`]s and the state of a cluster.
//!
//! [`discover`] takes the [`Input`]s and [`Limits`], and gives a [`Discovery`]: the logs, the state, and what was
//! [`Skipped`] and why. After a run, each file has a [`SourceSummary`].
//!
//! `walk` lists the files of each input. `examine` looks at the start of each, in parallel, and opens archives to
//! examine their members in turn. `assemble` then settles all that depends on more than one file: hosts, links,
//! copies and rotations.
//!
//! This crate serves logweir's other crates. Only what `logweir-pipeline` re-exports is promised to stay.

mod archive;
mod assemble;
mod blob;
mod clocks;
mod codec;
mod copies;
mod dump;
mod envelope;
mod event_key;
mod events;
mod examine;
pub mod export;
mod found;
mod gaps;
mod hosts;
mod identity;
mod journal;
pub mod kubelet_names;
pub mod labels;
mod layout;
mod limits;
mod metrics;
mod minikube;
mod names;
mod objects;
mod overlap;
mod place;
mod sniff;
mod spool;
mod summary;
#[cfg(test)]
mod tests;
mod views;
mod walk;

use std::any::Any;
use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::Arc;

use arrow::array::RecordBatch;
use logweir_objects::State;
use rayon::prelude::*;

pub use events::as_record as event_as_record;
pub use identity::{family, id_in, source_id};
pub use layout::origin_of;
pub use limits::Limits;
use logweir_core::clocks::Clocks;
use logweir_core::repeats::Repeats;
use logweir_core::{BatchSink, Log, PartStats, ReadOptions, run, schema};
use logweir_parsers::nanos::Time;
pub use names::live_name;
pub use sniff::{is_packed, is_plain_log};
pub use summary::{Skipped, SourceSummary};

/// A file, a folder, or `-` for standard input.
#[derive(Clone, Debug)]
pub struct Input {
    path: PathBuf,
    fetched: Option<Fetched>,
}

#[derive(Clone, Debug)]
struct Fetched {
    name: String,
    modified: Time,
    named: bool,
}

impl Input {
    pub fn local(path: impl Into<PathBuf>) -> Self {
        Input { path: path.into(), fetched: None }
    }

    /// A local copy of a file that lives elsewhere. It is shown, and matched against layouts, as `name`.
    ///
    /// `named` says that the user asked for this very file, so that its being no log is a fault.
    pub fn fetched(path: impl Into<PathBuf>, name: impl Into<String>, modified: Time, named: bool) -> Self {
        Input { path: path.into(), fetched: Some(Fetched { name: name.into(), modified, named }) }
    }
}

/// The logs among some inputs, and why the other files are not read.
///
/// What had to be unpacked lies in nameless temporary files, which go when the last of the logs is dropped.
#[derive(Clone, Default)]
pub struct Discovery {
    pub logs: Vec<Log>,
    pub skipped: Vec<Skipped>,
    state: Arc<State>,
    /// The name of each file that state came from, and the number of its objects.
    state_files: Vec<(String, u64)>,
    clocks: Arc<Clocks>,
    repeats: Arc<Repeats>,
    estimated_bytes: u64,
    kept: Vec<Arc<dyn Any + Send + Sync>>,
}

impl Discovery {
    /// One row for each part and each skipped file. `parts[i][j]` is what a run found in `logs[i].parts[j]`.
    pub fn summaries(&self, parts: &[Vec<PartStats>]) -> Vec<SourceSummary> {
        let read = self.logs.iter().zip(parts).flat_map(|(log, stats)| log.parts.iter().zip(stats));
        let read = read.map(|(part, stats)| SourceSummary::read(&part.origin, stats));
        read.chain(self.other_summaries()).collect()
    }

    /// The rows of the files that are no logs.
    #[doc(hidden)]
    pub fn other_summaries(&self) -> impl Iterator<Item = SourceSummary> {
        let of_state = self.state_files.iter().map(|(name, objects)| SourceSummary::of_state(name, *objects));
        of_state.chain(self.skipped.iter().map(SourceSummary::skipped))
    }

    /// The objects in the manifests and in kubectl's text.
    pub fn state(&self) -> &Arc<State> {
        &self.state
    }

    /// Whether there are neither logs nor objects.
    pub fn is_empty(&self) -> bool {
        self.logs.is_empty() && self.state.is_empty()
    }

    /// `options`, and what these logs tell of each other's years, zones and records.
    #[doc(hidden)]
    pub fn informed(&self, options: &ReadOptions) -> ReadOptions {
        let mut options = options.clone();
        (options.clocks, options.repeats) = (self.clocks.clone(), self.repeats.clone());
        options
    }

    /// The records with these `seq` of the file `name` are elsewhere too, and are not to be read.
    #[doc(hidden)]
    pub fn leave_out(&mut self, name: &str, seqs: Vec<i64>) {
        Arc::make_mut(&mut self.repeats).add(name, seqs);
    }

    /// How many records are left out so, apart from those of whole copies.
    #[doc(hidden)]
    pub fn repeated(&self) -> u64 {
        self.repeats.count()
    }

    /// Parses the logs for their [`summaries`](Self::summaries) alone. It blocks.
    pub fn survey(&self, options: &ReadOptions) -> anyhow::Result<Vec<SourceSummary>> {
        struct Discard;
        impl BatchSink for Discard {
            fn write(&mut self, _: RecordBatch) -> anyhow::Result<()> {
                Ok(())
            }
        }
        let one_column = Arc::new(schema::logs().project(&[0])?);
        let named = self.in_cluster(options);
        Ok(named.summaries(&run(&named.logs, &self.informed(options), one_column, || Discard)?.parts))
    }

    /// The same, with the ids that a store gives the logs of the cluster in `options`.
    #[doc(hidden)]
    pub fn in_cluster(&self, options: &ReadOptions) -> Cow<'_, Discovery> {
        let Some(cluster) = options.cluster.as_deref() else { return Cow::Borrowed(self) };
        let mut named = self.clone();
        for part in named.logs.iter_mut().flat_map(|log| &mut log.parts) {
            part.origin.id = id_in(Some(cluster), &part.origin.id);
        }
        Cow::Owned(named)
    }

    /// The name and the reason for each input that was damaged or unreadable, whether that showed now or in the run.
    pub fn faults(&self, parts: &[Vec<PartStats>]) -> Vec<(String, String)> {
        self.summaries(parts).into_iter().filter_map(|row| Some((row.source, row.fault?))).collect()
    }

    /// About how much text the logs hold: exact for plain files, a guess for compressed ones.
    pub fn estimated_bytes(&self) -> u64 {
        self.estimated_bytes
    }

    /// Keeps `guard`, such as the temporary folder of fetched files, for as long as this discovery lives.
    pub fn keep(&mut self, guard: impl Any + Send + Sync) {
        self.kept.push(Arc::new(guard));
    }
}

/// Finds the logs in `inputs`, of which `-` is standard input. It blocks.
///
/// It cannot fail: whatever is not read is in [`Discovery::skipped`] with its reason.
pub fn discover(inputs: &[PathBuf], limits: &Limits) -> Discovery {
    discover_inputs(&inputs.iter().map(Input::local).collect::<Vec<_>>(), limits)
}

/// [`discover`] for inputs of which some were fetched from elsewhere.
pub fn discover_inputs(inputs: &[Input], limits: &Limits) -> Discovery {
    let examiner = examine::Examiner::new(limits);
    let find = || assemble::assemble(inputs.par_iter().flat_map_iter(|input| walk::walk(input, &examiner)).collect());
    // A thread that waits for an archive's members takes on other archives, so its stack can grow deep.
    match rayon::ThreadPoolBuilder::new().num_threads(limits.threads).stack_size(16 << 20).build() {
        Ok(pool) => pool.install(find),
        Err(_) => find(),
    }
}
