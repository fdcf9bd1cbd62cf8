//! `logweir_pipeline::source`

use std::any::Any;
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::path::PathBuf;

use logweir_pipeline::source::{
    Discovery, Input, Limits, Skipped, SourceSummary, discover, discover_inputs, family, is_plain_log, origin_of,
    source_id,
};
use logweir_pipeline::{Log, Origin, PartStats, ReadOptions};
use serde::Serialize;
use serde::de::DeserializeOwned;

fn call_source_id(origin: &Origin, head: &[u8]) -> String {
    source_id(origin, head)
}
fn call_family(id: &str) -> &str {
    family(id)
}

fn call_origin_of(path: &str) -> Origin {
    origin_of(path)
}

implements!(Limits: Clone + Debug + PartialEq + Eq);
fields!(Limits { max_archive_depth: usize, max_expansion: u64, threads: usize, .. });
implements!(Limits: Default);

implements!(Input: Clone + Debug);
fn input_local(path: impl Into<PathBuf>) -> Input {
    Input::local(path)
}
fn input_fetched(path: impl Into<PathBuf>, name: impl Into<String>, modified: i64, named: bool) -> Input {
    Input::fetched(path, name, modified, named)
}
implements!(Discovery: Clone + Default);
fields!(Discovery { logs: Vec<Log>, skipped: Vec<Skipped>, .. });
fn discovery_summaries(it: &Discovery, parts: &[Vec<PartStats>]) -> Vec<SourceSummary> {
    Discovery::summaries(it, parts)
}
fn discovery_survey(it: &Discovery, options: &ReadOptions) -> anyhow::Result<Vec<SourceSummary>> {
    Discovery::survey(it, options)
}
fn discovery_faults(it: &Discovery, parts: &[Vec<PartStats>]) -> Vec<(String, String)> {
    Discovery::faults(it, parts)
}
fn discovery_estimated_bytes(it: &Discovery) -> u64 {
    Discovery::estimated_bytes(it)
}
fn discovery_keep(it: &mut Discovery, guard: impl Any + Send + Sync) {
    Discovery::keep(it, guard)
}
fn call_discover(inputs: &[PathBuf], limits: &Limits) -> Discovery {
    discover(inputs, limits)
}
fn call_discover_inputs(inputs: &[Input], limits: &Limits) -> Discovery {
    discover_inputs(inputs, limits)
}

fn call_is_plain_log(path: &str, head: &[u8]) -> bool {
    is_plain_log(path, head)
}

implements!(Skipped: Clone + Debug + PartialEq + Eq);
fields!(Skipped { source: String, reason: String, is_fault: bool, copy_of: Option<String> });
implements!(SourceSummary: Clone + Debug + Default + PartialEq + Eq + Serialize + DeserializeOwned);
fields!(SourceSummary { source: String, source_id: Option<String>, host: Option<String>, namespace: Option<String>, pod: Option<String>, container: Option<String>, component: Option<String>, formats: BTreeMap<String, u64>, records: u64, unparsed: u64, inferred: u64, bytes: u64, first_ts: Option<i64>, last_ts: Option<i64>, skipped: Option<String>, copy_of: Option<String>, fault: Option<String> });
fn source_summary_read(origin: &Origin, stats: &PartStats) -> SourceSummary {
    SourceSummary::read(origin, stats)
}
fn source_summary_skipped(skipped: &Skipped) -> SourceSummary {
    SourceSummary::skipped(skipped)
}
