//! `logweir_queries::report`

use std::fmt::Debug;
use std::hash::Hash;
use std::io;
use std::io::Write;

use anyhow::Result;
use jiff::Timestamp;
use logweir_pipeline::source::SourceSummary;
use logweir_queries::report::{
    Analysis, Change, ChangeKind, Chart, Comparison, Difference, Evidence, Finding, Flood, Format, Mention, Named,
    Noun, Options, Reason, Report, Skipped, Summary, analyse, analyse_session, render,
};
use logweir_queries::{Inputs, Session};
use serde::Serialize;

implements!(Options: Clone + Default);
fields!(Options { all: bool, keep_secrets: bool, surroundings: bool, baseline: Option<Inputs>, .. });
fields!(Analysis { report: Report, loose_sources: Vec<SourceSummary>, .. });
async fn call_analyse(inputs: &Inputs, options: &Options) -> Result<Analysis> {
    analyse(inputs, options).await
}
async fn call_analyse_session(session: &Session) -> Result<Report> {
    analyse_session(session).await
}

implements!(Report: Clone + Debug + PartialEq + Serialize);
fields!(Report { version: u32, summary: Summary, findings: Vec<Finding>, other: Vec<Finding>, other_omitted: usize, baseline: Option<Comparison>, .. });
implements!(Summary: Clone + Debug + PartialEq + Serialize);
fields!(Summary { records: u64, sources: usize, first_ts: Option<Timestamp>, last_ts: Option<Timestamp>, repeated: u64, skipped: Vec<Skipped>, notes: Vec<String>, .. });
implements!(Skipped: Clone + Debug + PartialEq + Eq + Serialize);
fields!(Skipped { source: String, reason: String, fault: bool, .. });
implements!(Finding: Clone + Debug + PartialEq + Serialize);
fields!(Finding { id: String, signature: Option<String>, title: String, cause: Option<String>, check: Option<String>, references: Vec<String>, reason: Reason, level: Option<&'static str>, error: Option<String>, count: u64, errors: u64, episode_count: u64, episodes: usize, rate_per_hour: Option<f64>, peak_per_minute: u64, flood: bool, floods: Vec<Flood>, period_seconds: Option<f64>, crashes: Option<u64>, first_seen: Timestamp, onset: Timestamp, end: Timestamp, last_seen: Timestamp, active: bool, cut_off: bool, new: bool, under_way: bool, timed: bool, symptom_of: Option<String>, evidence: Evidence, components: Vec<Named>, pods: Vec<Named>, hosts: Vec<Named>, named: Vec<Mention>, unaffected: Vec<String>, unaffected_hosts: Vec<String>, changes: Vec<Change>, template_ids: Vec<String>, baseline_count: Option<u64>, chart: Chart, close_up: Option<Chart>, sql: Option<String>, .. });
implements!(Reason: Clone + Copy + Debug + PartialEq + Eq + Serialize);
fn reason(it: Reason) {
    match it {
        Reason::Flood
        | Reason::Persistent
        | Reason::Fatal
        | Reason::Decisive
        | Reason::Repeated
        | Reason::JustBegun
        | Reason::ShortLog
        | Reason::Related
        | Reason::StartUp
        | Reason::Burst
        | Reason::Sporadic
        | Reason::Harmless
        | Reason::Usual => {}
        _ => {}
    }
}
implements!(Flood: Clone + Debug + PartialEq + Serialize);
fields!(Flood { start: Timestamp, end: Timestamp, count: u64, rate_per_hour: Option<f64>, under_way: bool, .. });
implements!(Evidence: Clone + Debug + Default + PartialEq + Eq + Serialize);
fields!(Evidence { source: String, line: Option<i64>, raw: String, text: String, .. });
implements!(Named: Clone + Debug + PartialEq + Eq + Serialize);
fields!(Named { name: String, count: u64, .. });
implements!(Mention: Clone + Debug + PartialEq + Eq + Serialize);
fields!(Mention { kind: Noun, name: String, count: u64, .. });
implements!(Noun: Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Serialize);
fn noun(it: Noun) {
    match it {
        Noun::Pod | Noun::Node | Noun::Object => {}
        _ => {}
    }
}
implements!(Change: Clone + Debug + PartialEq + Eq + Serialize);
fields!(Change { kind: ChangeKind, ts: Timestamp, writer: String, source: String, text: Option<String>, until: Option<Timestamp>, .. });
implements!(ChangeKind: Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Serialize);
fn change_kind(it: ChangeKind) {
    match it {
        ChangeKind::Stopped | ChangeKind::Started | ChangeKind::Leader | ChangeKind::Silent => {}
        _ => {}
    }
}
implements!(Chart: Clone + Debug + PartialEq + Eq + Serialize);
fields!(Chart { start: Timestamp, step_seconds: i64, counts: Vec<u64>, .. });
implements!(Comparison: Clone + Debug + PartialEq + Serialize);
fields!(Comparison { records: u64, new: Vec<Difference>, gone: Vec<Difference>, more_frequent: Vec<Difference>, omitted: usize, .. });
implements!(Difference: Clone + Debug + PartialEq + Serialize);
fields!(Difference { template_id: String, template: String, level: Option<&'static str>, count: u64, baseline_count: u64, factor: Option<f64>, .. });

implements!(Format: Clone + Copy + Debug + PartialEq + Eq);
fn format(it: Format) {
    match it {
        Format::Text { .. } | Format::Markdown | Format::Json | Format::Html => {}
        _ => {}
    }
}
fn call_render(report: &Report, format: Format, all: bool, out: &mut dyn Write) -> io::Result<()> {
    render(report, format, all, out)
}
