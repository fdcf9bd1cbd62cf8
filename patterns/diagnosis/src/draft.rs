//! A report from the moment that it is judged to the moment that it has all its evidence.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;
use jiff::Timestamp;
use logweir_objects::{Detail, Object, ObjectRef, State};
use logweir_patterns::Catalogue;

use crate::cluster::{Cluster, has_ended, is_ready};
use crate::combine::attribute;
use crate::describe::{self, Describer};
use crate::diagnose::baseline::{self, Baseline};
use crate::diagnose::logs::Logs;
use crate::diagnose::problem::Problem;
use crate::diagnose::{self, Diagnosis, Scene};
use crate::model::{ClusterSummary, Finding, Report, Summary};
use crate::notes::{Circumstances, Reading};
use crate::parameters::COLLECTION_TIME;
use crate::quote::{EvidenceRecord, Searches};
use crate::rollup::{Rollup, numbered};
use crate::rules::{Place, Rules};
use crate::scrub::Scrubber;
use crate::silence::{self, Quiet};
use crate::state::{self, Fault, Impact};
use crate::time::{self, Time, elapsed};

/// The `version` of the JSON. New keys do not change it.
const VERSION: u32 = 1;

/// How many entries the page shows in full, which keeps it small however sick the cluster is.
pub const PAGE_ENTRIES: usize = 100;

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Settings {
    /// List everything that needs no action, not only the first few.
    pub all: bool,
    /// Leave tokens, passwords and keys as they are.
    pub keep_secrets: bool,
    /// The cluster that the observations are of.
    pub cluster: Option<String>,
    pub rules: Arc<Rules>,
    /// The time by the clock, which ends mutes.
    pub today: Timestamp,
}

/// All that a diagnosis rests on.
pub struct Observations {
    pub(crate) rollup: Rollup,
    state: Arc<State>,
    /// The objects that the user asked about, if not all.
    selected: Option<BTreeSet<ObjectRef>>,
    /// The end of the time that the user asked about.
    until: Option<Time>,
    /// For logs that are still being written.
    pub(crate) quiet: Option<Quiet>,
}

impl Observations {
    pub fn new(rollup: Rollup, state: Arc<State>) -> Observations {
        Observations { rollup, state, selected: None, until: None, quiet: None }
    }

    /// Keeps to the faults that concern an object which `is_selected`, and to none if the state is from after `until`.
    pub fn narrow(&mut self, is_selected: &dyn Fn(&Object) -> bool, until: Option<Time>) {
        self.selected =
            Some(self.state.objects().iter().filter(|it| is_selected(it)).map(|it| it.id.clone()).collect());
        self.until = until;
    }

    /// The ends of the logs of containers that have crashed. Find them before a draft is made.
    pub fn missing_endings(&self) -> Searches {
        Searches::for_endings(state::wanted_endings(&self.rollup, &self.look().1), &self.rollup)
    }

    pub fn take_endings(&mut self, found: Searches) {
        self.rollup.endings = found.into_endings();
    }

    pub fn state(&self) -> &Arc<State> {
        &self.state
    }

    /// The objects that are out of order now.
    pub(crate) fn unhealthy(&self, catalogue: &Catalogue) -> BTreeSet<ObjectRef> {
        let (logs, cluster) = self.look();
        let faults = state::faults(&cluster, &logs, catalogue, Scrubber { redacts: false });
        let current = faults.into_iter().filter(|fault| fault.impact > Impact::Latent && fault.until.is_none());
        let is_ill = |fault: &Fault<'_>, id: &ObjectRef| id.kind == "Pod" || id.kind == fault.subject.kind;
        let ill = |fault: Fault<'_>| {
            fault.affected.iter().filter(|id| is_ill(&fault, id)).chain([&fault.subject]).cloned().collect::<Vec<_>>()
        };
        current.flat_map(ill).collect()
    }

    pub(crate) fn look(&self) -> (Logs<'_>, Cluster<'_>) {
        let logs = Logs::of(&self.rollup);
        let end = logs.span.filter(|_| numbered(&self.rollup.writers).any(|(writer, _)| logs.is_timed(writer)));
        let cluster = Cluster::of(&self.state, end.map(|span| span.last));
        (logs, cluster)
    }

    /// Whether the state is from the time that the report is on.
    fn is_current(&self) -> bool {
        self.until.is_none_or(|until| self.state.collected.is_some_and(|collected| collected < until))
    }

    fn faults<'r>(
        &self,
        logs: &Logs<'r>,
        cluster: &Cluster<'r>,
        catalogue: &'r Catalogue,
        scrubber: Scrubber,
    ) -> Vec<Fault<'r>> {
        let mut faults = if self.is_current() { state::faults(cluster, logs, catalogue, scrubber) } else { Vec::new() };
        if let Some(selected) = &self.selected {
            faults.retain(|fault| fault.affected.iter().chain([&fault.subject]).any(|id| selected.contains(id)));
        }
        faults
    }
}

pub struct Draft<'r> {
    logs: Logs<'r>,
    cluster: Cluster<'r>,
    has_state: bool,
    /// The filters left some of the state.
    has_objects: bool,
    baseline: Option<Baseline<'r>>,
    catalogue: &'r Catalogue,
    settings: Settings,
    /// Those of the settings that are in force.
    rules: Rules,
    is_live: bool,
    pub(crate) diagnosis: Diagnosis<'r>,
    pub(crate) silences: Vec<(Place, Finding)>,
    /// One for each finding, then one for each other entry; `None` where the evidence is state.
    pub(crate) evidence_records: Vec<Option<EvidenceRecord<'r>>>,
}

impl<'r> Draft<'r> {
    pub fn new(
        today: &'r Observations,
        baseline: Option<&'r Observations>,
        catalogue: &'r Catalogue,
        settings: Settings,
    ) -> Self {
        let scrubber = Scrubber { redacts: !settings.keep_secrets };
        let baseline = baseline.map(|then| {
            let (logs, cluster) = then.look();
            Baseline { faults: then.faults(&logs, &cluster, catalogue, scrubber), logs }
        });
        let (logs, cluster) = today.look();
        let has_state = cluster.is_known() && today.is_current();
        let (rules, is_live) =
            (settings.rules.in_force(settings.cluster.as_deref(), settings.today), today.quiet.is_some());
        let scene = Scene { logs: &logs, cluster: &cluster, catalogue, scrubber, has_state, is_live, rules: &rules };
        let silences = match &today.quiet {
            Some(quiet) => silence::findings(scene, quiet),
            None => silence::findings(scene, &Quiet::at_the_end(scene)),
        };
        let faults = today.faults(&logs, &cluster, catalogue, scrubber);
        let diagnosis = diagnose::diagnose(scene, faults, baseline.as_ref(), settings.all);
        let evidence_records =
            diagnosis.findings.iter().chain(&diagnosis.other).map(|it| describe::evidence_record(it, &logs)).collect();
        let has_objects = today.selected.as_ref().is_none_or(|selected| !selected.is_empty());
        Draft {
            logs,
            cluster,
            has_state,
            has_objects,
            baseline,
            catalogue,
            settings,
            rules,
            is_live,
            diagnosis,
            silences,
            evidence_records,
        }
    }

    pub(crate) fn scene(&self) -> Scene<'_, 'r> {
        let Draft { logs, cluster, rules, .. } = self;
        let (scrubber, catalogue) = (Scrubber { redacts: !self.settings.keep_secrets }, self.catalogue);
        Scene { logs, cluster, catalogue, scrubber, has_state: self.has_state, is_live: self.is_live, rules }
    }

    /// The evidence that the rollup did not keep, which is rare.
    pub fn missing_records(&self) -> Searches {
        Searches::for_records(&self.evidence_records, self.logs.rollup)
    }

    /// The records around the evidence, which the HTML page shows.
    pub fn surroundings(&self) -> Searches {
        Searches::for_surroundings(
            &self.evidence_records[..self.evidence_records.len().min(PAGE_ENTRIES)],
            self.logs.rollup,
        )
    }

    pub fn take(&mut self, found: Searches) {
        found.hand_over(&mut self.evidence_records);
    }

    pub fn finish(self, reading: &Reading) -> Report {
        let Diagnosis { findings, other, other_omitted, other_by_reason } = &self.diagnosis;
        let scrubber = Scrubber { redacts: !self.settings.keep_secrets };
        let now = self.cluster.now.or(self.logs.span.map(|span| span.last)).unwrap_or(0);
        let describer = Describer::new(&self.logs, self.catalogue, scrubber, now);
        let (mut entries, mut uses) = (Vec::<Finding>::new(), HashMap::<String, usize>::default());
        let mut unique = |mut entry: Finding| {
            let uses = uses.entry(entry.id.clone()).and_modify(|count| *count += 1).or_insert(1);
            if *uses > 1 {
                entry.id = format!("{}-{uses}", entry.id);
            }
            entry
        };
        for (problem, evidence_record) in findings.iter().chain(other).zip(&self.evidence_records) {
            let mut entry = unique(describer.finding(problem, evidence_record.as_ref()));
            entry.symptom_of = problem.link.as_ref().and_then(|link| entries.get(link.cause)).map(|it| it.id.clone());
            entries.push(entry);
        }
        add_effects(&mut entries, findings, self.logs.is_paste());
        for (entry, problem) in entries.iter_mut().zip(findings) {
            entry.severity = problem.ruling.severity.unwrap_or(entry.severity);
        }
        let mut other = entries.split_off(findings.len());
        for (_, silence) in &self.silences {
            let silence = unique(silence.clone());
            if silence.muted.is_some() { other.insert(0, silence) } else { entries.push(silence) }
        }
        let compare = |then: &Baseline<'_>| baseline::compare(&self.logs, &then.logs, self.settings.all, scrubber);
        let mut report = Report {
            version: VERSION,
            summary: self.summary(reading, scrubber),
            findings: entries,
            other,
            other_omitted: *other_omitted,
            other_by_reason: other_by_reason.clone(),
            excerpt: None,
            baseline: self.baseline.as_ref().map(compare),
            arguments: Vec::new(),
        };
        if let Some(name) = &self.settings.cluster {
            attribute(&mut report, Some(name.as_str()));
        }
        report
    }

    fn summary(&self, reading: &Reading, scrubber: Scrubber) -> Summary {
        let (logs, rollup) = (&self.logs, self.logs.rollup);
        let evidence_records = &self.evidence_records[..self.diagnosis.findings.len()];
        let circumstances =
            Circumstances { logs, evidence_records, reading, has_state: self.has_state && self.has_objects };
        let mut notes = circumstances.notes();
        let (state, end) = (self.cluster.state, logs.span.map(|span| span.last));
        if self.has_state
            && state.collected.zip(end).is_some_and(|(collected, end)| elapsed(collected, end) > COLLECTION_TIME * 12)
        {
            notes.push("The logs go on for over an hour after the last time that the state tells of, so it may be out of date.".to_owned());
        }
        let file = self.rules.file.as_deref().unwrap_or_default();
        for mute in self.settings.rules.mutes.iter().filter(|it| it.effect.has_ended(self.settings.today)) {
            notes.push(format!("The mute of {} at {file}:{} has ended.", mute.id, mute.line));
        }
        if self.baseline.as_ref().is_some_and(|then| then.logs.records == 0) {
            notes.push("The baseline has no records, so every message counts as new.".to_owned());
        }
        let writers = rollup.writers.iter().zip(&rollup.activity).filter(|(_, activity)| activity.selected > 0);
        let sources: BTreeSet<_> = writers.map(|(writer, _)| &writer.source_id).collect();
        let span = logs.span.filter(|_| !sources.is_empty());
        Summary {
            records: circumstances.selected(),
            sources: sources.len(),
            first_ts: span.map(|span| time::timestamp(span.first)),
            last_ts: span.map(|span| time::timestamp(span.last)),
            repeated: reading.repeated,
            skipped: reading.skipped(|text| scrubber.whole(text)),
            notes: notes.iter().map(|note| scrubber.whole(note)).collect(),
            cluster: (!state.is_empty()).then(|| cluster_summary(state, scrubber)),
            clusters: Vec::new(),
            conclusive: circumstances.is_conclusive(),
            rules: self.rules.file.clone(),
        }
    }
}

/// A problem's further evidence ends with what it does: the first thing that the state shows to follow from it, and the
/// first that the logs do. It is as severe as the worst of its symptoms.
fn add_effects(entries: &mut [Finding], problems: &[Problem<'_>], is_paste: bool) {
    let mut root = 0;
    for family in problems.chunk_by(|_, next| next.link.is_some()) {
        let first = |of_state: bool| family.iter().skip(1).position(|it| it.fault.is_some() == of_state);
        let is_shown = is_paste || family.iter().any(|it| it.fault.is_some());
        for effect in [first(false), first(true)].into_iter().flatten().filter(|_| is_shown) {
            let evidence = entries[root + 1 + effect].evidence.clone();
            describe::add_evidence(&mut entries[root], evidence);
        }
        entries[root].severity =
            entries[root..root + family.len()].iter().map(|it| it.severity).max().unwrap_or_default();
        root += family.len();
    }
}

fn cluster_summary(state: &State, scrubber: Scrubber) -> ClusterSummary {
    let nodes = state.of_kind("Node");
    let pods: Vec<_> = state.of_kind("Pod").iter().filter(|pod| !has_ended(pod)).collect();
    let openshift = state.of_kind("ClusterVersion").iter().find_map(|version| match &version.detail {
        Detail::Updates(updates) => Some(format!("OpenShift {}", updates.first()?.version)),
        _ => None,
    });
    let kubelet = nodes.iter().filter_map(|node| Some(&node.node()?.version)).filter(|it| !it.is_empty()).max();
    ClusterSummary {
        version: openshift.or(kubelet.map(|version| format!("Kubernetes {version}"))).map(|it| scrubber.whole(&it)),
        nodes: nodes.len(),
        nodes_ready: nodes.iter().filter(|node| node.condition("Ready").is_some_and(|it| it.is_true())).count(),
        pods: pods.len(),
        pods_ready: pods.iter().filter(|pod| is_ready(pod)).count(),
        objects: state.objects().len(),
        collected: state.collected.map(time::timestamp),
    }
}
