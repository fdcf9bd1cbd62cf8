//! Findings for logs that the rules file expects, and that have stopped.

use std::collections::BTreeMap;

use logweir_objects::ObjectRef;

use crate::diagnose::Scene;
use crate::diagnose::ruling::Ruling;
use crate::diagnose::split::family;
use crate::model::{Evidence, Finding, Reason, Severity};
use crate::phrases::duration;
use crate::rollup::{Activity, WriterId, numbered};
use crate::rules::{Place, Rule, RuleScope, SILENCE_ID};
use crate::time::{SECOND, elapsed, timestamp};

/// How long each writer has been silent. Logs that are still being written tell that by the arrival of their records.
pub(crate) struct Quiet {
    /// One for each writer.
    pub(crate) writers: Vec<i64>,
    /// For how long logs have been expected that never came, and the time that it is now.
    pub(crate) awaited: Option<(i64, i64)>,
    /// There is no other cluster that a rule without one could be about.
    pub(crate) is_only_cluster: bool,
}

impl Quiet {
    /// Until the end of the last log.
    pub(crate) fn at_the_end(scene: Scene<'_, '_>) -> Quiet {
        let end = scene.logs.span.map_or(0, |span| span.last);
        let since_last = |(writer, activity): (WriterId, &Activity)| {
            activity.cells.last().filter(|_| scene.logs.is_timed(writer)).map_or(0, |cell| elapsed(cell.last, end))
        };
        let writers = numbered(&scene.logs.rollup.activity).map(since_last).collect();
        Quiet { writers, awaited: None, is_only_cluster: true }
    }
}

/// What falls under one rule and is silent as a whole.
struct Watched {
    quiet: i64,
    /// The one that wrote last, and its workload.
    last: Option<(usize, Option<ObjectRef>)>,
}

/// Each with its place. A `*` in a rule watches each name that it matches by itself.
pub(crate) fn findings(scene: Scene<'_, '_>, quiet: &Quiet) -> Vec<(Place, Finding)> {
    let mut findings = Vec::new();
    for rule in &scene.rules.silences {
        let (scope, rollup, mut all) = (&rule.scope, scene.logs.rollup, BTreeMap::<Place, Watched>::new());
        for (at, writer) in rollup.writers.iter().enumerate().filter(|(at, _)| !rollup.activity[*at].is_of_events) {
            let (writer, cluster) = (&writer.identity, scene.cluster);
            let workload = cluster.workload_writing(writer).map(|it| family(&it));
            let node = writer.host.as_deref().or_else(|| cluster.node_of(&cluster.pod_of(writer)?));
            let place = Place {
                namespace: writer.namespace.clone().filter(|_| scope.namespace.is_some() || scope.workload.is_some()),
                workload: scope
                    .workload
                    .as_ref()
                    .map(|_| workload.as_ref().map_or(&writer.component, |it| &it.name).clone()),
                node: node.filter(|_| scope.node.is_some()).map(str::to_owned),
            };
            if scope.covers(&place) && all.get(&place).is_none_or(|known| quiet.writers[at] < known.quiet) {
                all.insert(place, Watched { quiet: quiet.writers[at], last: Some((at, workload)) });
            }
        }
        let RuleScope { cluster, namespace, workload, node } = scope.clone();
        let is_named = [&namespace, &workload, &node].into_iter().flatten().all(|name| !name.contains('*'));
        if let Some((awaited, _)) = quiet.awaited
            && all.is_empty()
            && is_named
            && (cluster.is_some() || quiet.is_only_cluster)
        {
            all.insert(Place { namespace, workload, node }, Watched { quiet: awaited, last: None });
        }
        let silent = all.into_iter().filter(|(_, watched)| watched.quiet >= rule.effect);
        findings.extend(silent.map(|(place, watched)| (place.clone(), finding(rule, place, watched, scene, quiet))));
    }
    findings.sort_by(|a, b| a.0.cmp(&b.0));
    findings.dedup_by(|a, b| a.0 == b.0);
    findings
}

fn finding(rule: &Rule<i64>, place: Place, watched: Watched, scene: Scene<'_, '_>, quiet: &Quiet) -> Finding {
    let (rollup, (writer, workload)) = (scene.logs.rollup, watched.last.unzip());
    let subject = match &place {
        Place { workload: Some(_), .. } if workload.as_ref().is_some_and(Option::is_some) => workload.flatten(),
        Place { node: Some(node), .. } => Some(ObjectRef::new("Node", None, node)),
        Place { workload: None, namespace: Some(name), .. } => Some(ObjectRef::new("Namespace", None, name)),
        _ => None,
    };
    let who = match (&place, &subject) {
        (Place { workload: Some(name), node: Some(node), .. }, _) => format!("{name} on {node}"),
        (Place { namespace: Some(name), node: Some(node), .. }, _) => format!("Namespace {name} on {node}"),
        (_, Some(subject)) => subject.to_string(),
        (Place { workload: Some(name), .. }, None) => name.clone(),
        _ => "The cluster".to_owned(),
    };
    let last = writer.and_then(|writer| rollup.activity[writer].cells.last()).map(|cell| cell.last);
    let since = last.or(quiet.awaited.map(|(awaited, now)| now - awaited)).unwrap_or_default();
    let Ruling { mute, severity, labels } = Ruling::of(&[SILENCE_ID.to_owned()], &[place], scene.rules);
    let file = scene.rules.file.as_deref().unwrap_or_default();
    let text = match last {
        Some(last) => format!("Its last record is from {:.0}", timestamp(last)),
        None => "No record of it has come".to_owned(),
    };
    let [silence, allowed] = [watched.quiet, rule.effect].map(|length| duration(length / SECOND));
    let source = writer.map_or(file, |writer| &rollup.writers[writer].source);
    Finding {
        id: SILENCE_ID.to_owned(),
        title: scene.scrubber.whole(&format!("{who} has stopped logging")),
        cause: Some(format!("It has been silent for {silence}, and {file}:{} allows {allowed}.", rule.line)),
        check: Some("Check that it still runs, and then that the collector on its node does.".to_owned()),
        subject,
        severity: severity.filter(|_| mute.is_none()).unwrap_or(if mute.is_some() {
            Severity::Info
        } else {
            Severity::Warning
        }),
        labels,
        evidence: Evidence { source: scene.scrubber.whole(source), raw: text.clone(), text, ..Evidence::default() },
        end: timestamp(since.saturating_add(watched.quiet)),
        active: true,
        timed: true,
        muted: mute.clone(),
        ..Finding::blank(timestamp(since), if mute.is_some() { Reason::Muted } else { Reason::Silent })
    }
}
