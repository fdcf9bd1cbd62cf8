//! What a report says. The members are the keys of the JSON, which docs/report.md describes.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use logweir_objects::ObjectRef;
use logweir_parsers::Level;
use serde::{Deserialize, Serialize};

/// What is wrong in a set of logs. Unless asked otherwise, all text from the logs has its secrets masked.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Report {
    pub version: u32,
    pub summary: Summary,
    /// The worst first, each cause ahead of its symptoms. Empty for a healthy system.
    pub findings: Vec<Finding>,
    /// What was seen but needs no action.
    pub other: Vec<Finding>,
    /// How many more entries `other` would have with `--all`.
    pub other_omitted: usize,
    /// How many entries that need no action there are for each reason, listed or not.
    #[serde(skip)]
    pub other_by_reason: Vec<(Reason, usize)>,
    pub baseline: Option<Comparison>,
    /// The inputs and flags that give this report, for the commands that it suggests. Without any, they say `INPUT`.
    #[serde(skip)]
    pub arguments: Vec<String>,
    /// If it tells only one of several problems, which one.
    #[serde(skip)]
    pub excerpt: Option<Excerpt>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Excerpt {
    /// From 1.
    pub number: usize,
    pub of: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    pub records: u64,
    pub sources: usize,
    pub first_ts: Option<Timestamp>,
    pub last_ts: Option<Timestamp>,
    /// Records that came in more than one of the inputs, and count once.
    pub repeated: u64,
    pub skipped: Vec<Skipped>,
    /// What the reader must know to trust the figures, as sentences.
    pub notes: Vec<String>,
    /// `None` if the input has no state. That of several clusters is added up.
    pub cluster: Option<ClusterSummary>,
    /// Empty unless a cluster is named.
    pub clusters: Vec<ClusterPart>,
    /// Enough was read and understood for the lack of a finding to mean that nothing is wrong.
    pub conclusive: bool,
    /// The rules file that was used.
    pub rules: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ClusterSummary {
    /// Such as `OpenShift 4.18.3` or `Kubernetes v1.34.3`.
    pub version: Option<String>,
    pub nodes: usize,
    pub nodes_ready: usize,
    /// Those that have not ended.
    pub pods: usize,
    pub pods_ready: usize,
    pub objects: usize,
    pub collected: Option<Timestamp>,
}

/// One cluster's part in a report.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ClusterPart {
    /// `None` for what names no cluster, beside others that do.
    pub name: Option<String>,
    pub records: u64,
    pub state: Option<ClusterSummary>,
}

/// An input that was left out, or not read to its end.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Skipped {
    pub source: String,
    pub reason: String,
    /// It was damaged or unreadable, as opposed to a copy or a file that is no log.
    pub fault: bool,
}

/// One failure of one object: what the state shows of it, and the records that tell of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// The id of its rule on state or of its signature, else the `template_id` of the evidence. Unique in a report:
    /// all but the first with one id have `-2`, `-3` and so on after it.
    pub id: String,
    pub signature: Option<String>,
    pub title: String,
    /// The title is a template, and so text from a log.
    #[serde(skip)]
    pub is_title_quoted: bool,
    /// The cluster that it is in, if that has a name.
    pub cluster: Option<String>,
    /// What a person must fix.
    pub subject: Option<ObjectRef>,
    /// The other objects that it concerns.
    pub affected: Vec<ObjectRef>,
    pub severity: Severity,
    /// Those that the rules file gives it.
    pub labels: BTreeMap<String, String>,
    /// The rule that mutes it, or that mutes its cause.
    pub muted: Option<Mute>,
    pub cause: Option<String>,
    pub check: Option<String>,
    pub references: Vec<String>,
    pub reason: Reason,
    /// The highest level among the records.
    pub level: Option<&'static str>,
    /// The innermost error of the evidence.
    pub error: Option<String>,
    /// The records in all episodes.
    pub count: u64,
    pub errors: u64,
    /// The records from `onset` to `end`.
    pub episode_count: u64,
    pub episodes: usize,
    pub rate_per_hour: Option<f64>,
    pub peak_per_minute: u64,
    pub flood: bool,
    pub floods: Vec<Flood>,
    pub period_seconds: Option<f64>,
    /// How often a process died of it, if it did so again and again.
    pub crashes: Option<u64>,
    pub first_seen: Timestamp,
    /// The first record of the episode that made it a finding.
    pub onset: Timestamp,
    /// The last record of that episode.
    pub end: Timestamp,
    pub last_seen: Timestamp,
    /// The episode reaches the end of the logs.
    pub active: bool,
    /// It lasts to the end of its own log, which ends long before the others, so the true end may be later.
    pub cut_off: bool,
    /// The log shows a time without it before the onset.
    pub new: bool,
    /// It is there from the first moments of its log, so the true onset may be earlier.
    pub under_way: bool,
    /// False if its logs state no times at all, so that the times here are those of the files.
    pub timed: bool,
    pub symptom_of: Option<String>,
    /// Why it is taken to follow from `symptom_of`.
    pub link: Option<String>,
    pub evidence: Evidence,
    /// Up to four.
    pub more_evidence: Vec<Evidence>,
    /// Who wrote the records, the most prolific first.
    pub components: Vec<Named>,
    pub pods: Vec<Named>,
    pub hosts: Vec<Named>,
    /// What the records speak of.
    pub named: Vec<Mention>,
    /// Pods of the same workload that were logging at the time and lack the finding.
    pub unaffected: Vec<String>,
    /// Likewise for the hosts of a program that runs outside a pod.
    pub unaffected_hosts: Vec<String>,
    /// What changed just before the onset.
    pub changes: Vec<Change>,
    /// The templates of the records, the most frequent first.
    pub template_ids: Vec<String>,
    /// How many of these records the baseline has.
    pub baseline_count: Option<u64>,
    /// The records over the whole time of the logs.
    pub chart: Chart,
    /// The records around the episode, where that is too short to see in `chart`.
    pub close_up: Option<Chart>,
    /// A query over `logs` that gives the figures above.
    pub sql: Option<String>,
    #[doc(hidden)]
    #[serde(skip)]
    pub lines: Lines,
}

/// What tells of a finding. Its names are for queries, and are not masked.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lines {
    /// The records that it counts are in one of these.
    pub counted: Vec<RecordSet>,
    /// The `source_id` and `seq` of the records that are its evidence.
    pub quoted: Vec<(String, i64)>,
    /// Its evidence that is no record.
    pub state: Vec<Evidence>,
}

/// The records that meet every member. An empty list asks nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct RecordSet {
    pub template_ids: BTreeSet<String>,
    pub levels: BTreeSet<Option<Level>>,
    /// Just these, and no others.
    pub signatures: Option<Vec<String>>,
    pub source_ids: BTreeSet<String>,
    /// The pod, else the host, else empty text.
    pub writers: BTreeSet<String>,
    /// They name one of these objects or addresses.
    pub names: BTreeSet<String>,
}

impl Finding {
    /// Without records, and with every time at `time`.
    pub(crate) fn blank(time: Timestamp, reason: Reason) -> Finding {
        Finding {
            first_seen: time,
            onset: time,
            end: time,
            last_seen: time,
            reason,
            chart: Chart { start: time, step_seconds: logweir_patterns::flood::BUCKET_SECONDS, counts: Vec::new() },
            ..Finding::default()
        }
    }
}

/// A `[[mute]]` of the rules file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Mute {
    pub why: Option<String>,
    pub until: Option<Timestamp>,
    pub line: usize,
}

/// Why an entry is a finding, or why it needs no action.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reason {
    Flood,
    Persistent,
    Fatal,
    /// One record of its signature is enough.
    Decisive,
    /// Its records say that they stand for many, as an Event with a count does.
    Repeated,
    /// It began in the last minute of the logs and goes on.
    JustBegun,
    /// The logs are too short to tell whether it lasts.
    ShortLog,
    /// It is brief, but a known cause or symptom of a finding at that time.
    Related,
    StartUp,
    #[default]
    Burst,
    Sporadic,
    Harmless,
    /// The baseline has it too, about as often.
    Usual,
    /// The cluster's state shows it.
    State,
    /// It began and ended while the cluster was being installed.
    Installation,
    Upgrade,
    /// It began and ended around the start of a node.
    Boot,
    /// It concerns only pods that have since been replaced.
    Rollout,
    /// A healthy program says it, and it names no failure that goes on.
    Chatter,
    /// The tool that collected the logs wrote it.
    Collector,
    /// It may be meant, and nothing is seen to suffer from it, as with a Service that selects no pods.
    Latent,
    /// It reaches a threshold of the rules file.
    Threshold,
    BelowThreshold,
    /// The rules file says that these logs must not be silent for so long.
    Silent,
    Muted,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Severity {
    #[default]
    Info,
    Warning,
    Critical,
}

impl Severity {
    pub fn as_str(self) -> &'static str {
        match self {
            Severity::Info => "info",
            Severity::Warning => "warning",
            Severity::Critical => "critical",
        }
    }
}

impl Reason {
    /// Whether an entry with this reason is a finding.
    pub fn needs_action(self) -> bool {
        use Reason::*;
        matches!(self, Flood | Persistent | Fatal | Decisive | Repeated | JustBegun | ShortLog | Related | State)
            || matches!(self, Threshold | Silent)
    }
}

/// One stretch of time in which a finding met the flood rule.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Flood {
    /// Its first record.
    pub start: Timestamp,
    /// Its last record.
    pub end: Timestamp,
    pub count: u64,
    pub rate_per_hour: Option<f64>,
    pub under_way: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Evidence {
    pub source: String,
    pub line: Option<i64>,
    pub raw: String,
    /// The message, its error and its other fields, without header or envelope. Of state, what it shows.
    pub text: String,
    /// The records around it in its source. Only the HTML page asks for them.
    #[serde(skip)]
    pub before: Vec<Neighbour>,
    #[serde(skip)]
    pub after: Vec<Neighbour>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Neighbour {
    pub line: Option<i64>,
    pub raw: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Named {
    pub name: String,
    pub count: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Mention {
    pub kind: Noun,
    pub name: String,
    pub count: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Noun {
    Pod,
    Node,
    Object,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Change {
    pub kind: ChangeKind,
    pub ts: Timestamp,
    /// The pod, else the component and its host.
    pub writer: String,
    pub source: String,
    /// The template of the record that tells of it, if one does.
    pub text: Option<String>,
    /// For a log that fell silent, when it spoke again.
    pub until: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ChangeKind {
    Stopped,
    Started,
    Leader,
    Silent,
}

/// Counts of records in equal steps of time.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Chart {
    pub start: Timestamp,
    pub step_seconds: i64,
    pub counts: Vec<u64>,
}

/// How the logs differ from those of a good day.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The records in the baseline.
    pub records: u64,
    pub new: Vec<Difference>,
    pub gone: Vec<Difference>,
    pub more_frequent: Vec<Difference>,
    /// How many more entries the three lists would have with `--all`.
    pub omitted: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Difference {
    pub cluster: Option<String>,
    pub template_id: String,
    pub template: String,
    pub level: Option<&'static str>,
    pub count: u64,
    pub baseline_count: u64,
    /// The rate now over the rate then, where both have records.
    pub factor: Option<f64>,
    /// Its first record, which for one that is gone is in the baseline.
    pub first_seen: Timestamp,
    pub source: String,
    pub line: Option<i64>,
}
