//! A finding, with what it takes to know it again in the next diagnosis and to tell whether it goes on.

use std::collections::BTreeSet;

use logweir_parsers::Level;

use super::Heard;
use crate::diagnose::member::Member;
use crate::diagnose::problem::Problem;
use crate::diagnose::{Scene, ruled};
use crate::draft::Draft;
use crate::model::{Finding, Reason};
use crate::notes::Reading;
use crate::quote::EvidenceRecord;
use crate::rules::{Place, SILENCE_ID};
use crate::time::{Nanos, Time, elapsed};

const MOST_MARKS: usize = 64;

/// One diagnosis.
#[derive(Default)]
pub struct Look {
    /// The findings in their order, and then those that are muted.
    pub troubles: Vec<Trouble>,
    /// The groups of records that need no action.
    pub minor: Vec<Pulse>,
}

pub struct Trouble {
    /// Its id has no number after it, and so is not unique.
    pub finding: Finding,
    /// The place in the list of the one that it follows from.
    pub cause: Option<usize>,
    pub standing: Standing,
    pub pulse: Pulse,
    pub whereabouts: Whereabouts,
    /// The rules file chose its severity.
    pub has_set_severity: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Firm,
    /// It is a finding because its log ends so soon, or because of another one. More records may show it to be a blip.
    Tentative,
    /// It was over before the watch began, or the state shows that it is over.
    History,
    Muted,
}

/// How some records go on.
#[derive(Clone, Debug, Default)]
pub struct Pulse {
    /// What and where. Two troubles of two diagnoses that share one of these are the same.
    pub marks: BTreeSet<String>,
    /// Of all episodes, in the order of time.
    pub buckets: Vec<Bucket>,
    /// For how long its own logs have gone on without it, in nanoseconds.
    pub lag: Nanos,
    pub longest_pause: i64,
    /// It holds for as long as it is found, and needs no new records for that.
    pub is_a_state: bool,
    /// One record of it tells of something that outlasts it.
    pub is_grave: bool,
}

/// Records that are near in time.
#[derive(Clone, Copy, Debug)]
pub struct Bucket {
    pub first: Time,
    pub last: Time,
    pub count: u64,
}

/// The names that an alert is routed by. Those of the evidence are its writer's.
#[derive(Clone, Debug, Default)]
pub struct Whereabouts {
    pub namespace: Option<String>,
    pub workload: Option<String>,
    pub node: Option<String>,
    /// Pods of the workload have logged something.
    pub has_logs: bool,
    pub evidence_level: Option<Level>,
    pub evidence_namespace: Option<String>,
    pub evidence_pod: Option<String>,
    pub evidence_host: Option<String>,
    pub evidence_component: String,
}

impl Look {
    /// `draft` lists all that needs no action, and `heard` has an entry for each of its writers.
    pub(super) fn of(mut draft: Draft<'_>, heard: &[&Heard]) -> Look {
        let other = &mut draft.diagnosis.other;
        let minor = other.split_off(other.iter().take_while(|it| it.reason == Reason::Muted).count());
        draft.evidence_records.truncate(draft.diagnosis.findings.len() + draft.diagnosis.other.len());
        draft.evidence_records.iter_mut().flatten().for_each(EvidenceRecord::settle_for_nearest);
        let silences = std::mem::take(&mut draft.silences);

        let (scene, problems) = (draft.scene(), draft.diagnosis.findings.iter().chain(&draft.diagnosis.other));
        let minor = minor.iter().filter(|it| it.fault.is_none()).map(|it| pulse(it, scene, heard)).collect();
        let trouble = |(problem, evidence_record): (&Problem<'_>, &Option<EvidenceRecord<'_>>)| Trouble {
            finding: Finding::default(),
            cause: problem.link.as_ref().map(|link| link.cause),
            standing: standing(problem, heard),
            pulse: pulse(problem, scene, heard),
            whereabouts: whereabouts(ruled::places(problem, scene).into_iter().next(), evidence_record.as_ref(), scene),
            has_set_severity: problem.ruling.severity.is_some(),
        };
        let mut troubles: Vec<_> = problems.zip(&draft.evidence_records).map(trouble).collect();
        let silence = |(place, finding): (Place, Finding)| Trouble {
            cause: None,
            standing: if finding.muted.is_some() { Standing::Muted } else { Standing::Firm },
            pulse: Pulse { marks: [mark(SILENCE_ID, &place, true)].into(), is_a_state: true, ..Pulse::default() },
            whereabouts: whereabouts(Some(place), None, scene),
            has_set_severity: true,
            finding,
        };
        let silences: Vec<_> = silences.into_iter().map(silence).collect();
        let faults: Vec<_> = (draft.diagnosis.findings.iter().chain(&draft.diagnosis.other))
            .map(|it| it.fault.as_ref().map(|fault| fault.id))
            .collect();

        let report = draft.finish(&Reading::default());
        for ((trouble, mut finding), fault) in
            troubles.iter_mut().zip(report.findings.into_iter().chain(report.other)).zip(faults)
        {
            let template = || finding.id.split('-').next().unwrap_or_default().to_owned();
            finding.id = fault.map(str::to_owned).or_else(|| finding.signature.clone()).unwrap_or_else(template);
            trouble.finding = finding;
        }
        troubles.extend(silences);
        Look { troubles, minor }
    }
}

fn standing(problem: &Problem<'_>, heard: &[&Heard]) -> Standing {
    let is_news = match problem.records() {
        Some(case) => case
            .group
            .series_in(case.episode.span)
            .any(|it| it.cells.last().is_some_and(|cell| cell.last >= heard[it.series.writer.0].news_from)),
        None => problem.is_active(),
    };
    match problem.reason {
        Reason::Muted => Standing::Muted,
        _ if !is_news => Standing::History,
        Reason::ShortLog | Reason::JustBegun | Reason::Related => Standing::Tentative,
        _ => Standing::Firm,
    }
}

/// Replicas on other nodes are the same workload, but a daemon on another node is not the same daemon.
fn mark(id: &str, place: &Place, is_of_its_node: bool) -> String {
    let node = place.node.as_deref().filter(|_| is_of_its_node || place.namespace.is_none());
    let names = [place.namespace.as_deref(), place.workload.as_deref(), node].map(Option::unwrap_or_default);
    format!("{id} {}", names.join("/"))
}

fn pulse(problem: &Problem<'_>, scene: Scene<'_, '_>, heard: &[&Heard]) -> Pulse {
    let mut pulse = Pulse { is_a_state: problem.fault.is_some(), ..Pulse::default() };
    if let Some(fault) = &problem.fault {
        pulse.marks.extend(ruled::places(problem, scene).first().map(|place| mark(fault.id, place, false)));
    }
    let Some(case) = &problem.case else { return pulse };
    let (group, mut lag) = (&case.group, i64::MAX);
    for slice in group.series_in(case.episode.span) {
        let last = slice.cells.last().map_or(i64::MIN, |cell| cell.last);
        lag = lag.min(elapsed(last, heard[slice.series.writer.0].present));
        if pulse.marks.len() < MOST_MARKS {
            let id = group.signature.map_or_else(|| format!("{:016x}", slice.kind.key.template_id), |it| it.id.clone());
            let place = ruled::place(Member { kind: slice.kind, series: slice.series }, group, scene);
            pulse.marks.insert(mark(&id, &place, false));
        }
    }
    pulse.buckets = group.cells.iter().map(|it| Bucket { first: it.first, last: it.last, count: it.count }).collect();
    (pulse.lag, pulse.longest_pause) = (lag, case.episode.longest_pause.max(group.event_step()));
    pulse.is_grave = matches!(case.reason, Reason::Fatal | Reason::Decisive | Reason::Repeated)
        || group.level() == Some(Level::Fatal) && case.floods.is_empty();
    pulse
}

fn whereabouts(
    place: Option<Place>,
    evidence_record: Option<&EvidenceRecord<'_>>,
    scene: Scene<'_, '_>,
) -> Whereabouts {
    let masked = |name: &Option<String>| name.as_deref().map(|name| scene.scrubber.whole(name));
    let place = place.unwrap_or_default();
    let writer = evidence_record.map(|it| scene.logs.rollup.writers[it.writer].identity.clone()).unwrap_or_default();
    let is_its = |pod: &String| place.workload.as_ref().is_some_and(|workload| pod.starts_with(workload));
    let mut writers = scene.logs.rollup.writers.iter().map(|it| &it.identity);
    Whereabouts {
        has_logs: writers.any(|it| it.namespace == place.namespace && it.pod.as_ref().is_some_and(is_its)),
        namespace: masked(&place.namespace),
        workload: masked(&place.workload),
        node: masked(&place.node),
        evidence_level: evidence_record.and_then(|it| it.record.as_ref()?.kind.level),
        evidence_namespace: masked(if evidence_record.is_some() { &writer.namespace } else { &place.namespace }),
        evidence_pod: masked(&writer.pod),
        evidence_host: masked(&writer.host),
        evidence_component: scene.scrubber.whole(&writer.component),
    }
}
