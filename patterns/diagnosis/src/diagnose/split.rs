//! One signature or template in two workloads that fail separately is two findings.

use std::collections::BTreeMap;

use logweir_objects::ObjectRef;
use logweir_patterns::failure::Class;
use logweir_patterns::{Signature, SubjectKind};

use super::Scene;
use super::group::Group;
use super::judge::Case;
use super::member::Member;
use crate::cluster::{is_control_plane, is_platforms, stem};
use crate::model::Reason;
use crate::parameters::{MANY_WORKLOADS, TOGETHER};
use crate::time::elapsed;

/// The object that a person would have to fix if these records stood alone.
pub(super) fn subject(member: Member<'_>, signature: Option<&Signature>, scene: Scene<'_, '_>) -> Option<ObjectRef> {
    let (cluster, writer) = (scene.cluster, &scene.logs.rollup.writers[member.series.writer].identity);
    let about = member.series.topic.about.as_ref();
    let node = || host(member, scene).map(|name| ObjectRef::new("Node", None, name));
    let named = || about.map(|id| cluster.workload_of(id));
    let daemon = || node().filter(|_| !is_control_plane(&writer.component));
    if let Some((kind, namespace, name)) = signature.and_then(|signature| signature.object(&member.text())) {
        return Some(cluster.workload_of(&ObjectRef::new(&kind, namespace.as_deref(), &name)));
    }
    match signature.and_then(|signature| signature.subject) {
        Some(SubjectKind::Node) => node(),
        Some(SubjectKind::Pod) => named().filter(|it| it.kind != "Node").or_else(|| cluster.workload_writing(writer)),
        _ if member.kind.event.is_some() => named(),
        _ => cluster.workload_writing(writer).or_else(daemon),
    }
}

/// The node on which it happened.
pub(super) fn host<'r>(member: Member<'r>, scene: Scene<'_, 'r>) -> Option<&'r str> {
    let writer = &scene.logs.rollup.writers[member.series.writer].identity;
    let about = member.series.topic.about.as_ref();
    let named = about.and_then(|id| if id.kind == "Node" { Some(id.name.as_str()) } else { scene.cluster.node_of(id) });
    let written = || writer.host.as_deref().or_else(|| scene.cluster.node_of(&scene.cluster.pod_of(writer)?));
    if member.kind.event.is_some() { named.or(writer.host.as_deref()) } else { written().or(named) }
}

/// Pods whose owner is not known go by their names.
pub(crate) fn family(id: &ObjectRef) -> ObjectRef {
    if id.kind == "Pod" { id.sibling("Pod", stem(&id.name, None, "")) } else { id.clone() }
}

/// The namespace of its first record's subject, unless that belongs to the platform.
pub(super) fn team(case: &Case<'_>, scene: Scene<'_, '_>) -> Option<String> {
    subject(case.group.members[0], case.group.signature, scene)?.namespace.filter(|it| !is_platforms(it))
}

pub(super) fn by_object<'r>(group: Group<'r>, scene: Scene<'_, 'r>) -> Vec<Case<'r>> {
    let signature = group.signature;
    let mut parts: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for &member in &group.members {
        parts.entry(subject(member, signature, scene).as_ref().map(family)).or_default().push(member);
    }
    if parts.len() == 1 || signature.is_some_and(|signature| signature.harmless) {
        return vec![scene.judge(group)];
    }
    let judge = |members| Group::new(signature, members, scene.logs.rollup.width).map(|group| scene.judge(group));
    let (mut serious, minor): (Vec<_>, Vec<_>) =
        parts.into_values().filter_map(judge).partition(|it| it.reason.needs_action());
    serious.sort_by_key(|case| case.episode.span.first);
    let mut failures: Vec<Vec<Case<'r>>> = Vec::new();
    for case in serious {
        match failures.iter_mut().find(|failure| fail_together(&failure[0], &case)) {
            Some(failure) => failure.push(case),
            None => failures.push(vec![case]),
        }
    }
    // Two pods that crash at once have each their own reason, unless there are many.
    let is_of_pods = signature.is_some_and(|it| it.subject == Some(SubjectKind::Pod));
    let apart = |cases: Vec<Case<'r>>| match is_of_pods && cases.len() < MANY_WORKLOADS {
        true => cases.into_iter().map(|case| vec![case]).collect(),
        false => vec![cases],
    };
    let mut failures: Vec<_> = failures.into_iter().flat_map(|cases| by_team(cases, scene)).flat_map(apart).collect();
    let is_anothers = |case: &Case<'_>| {
        let differs = |failure: &Vec<Case<'_>>| team(&failure[0], scene) != team(case, scene);
        case.reason == Reason::BelowThreshold || scene.is_live && failures.iter().any(differs)
    };
    if !scene.has_state && (failures.is_empty() || failures.len() == 1 && !minor.iter().any(is_anothers)) {
        return vec![scene.judge(group)];
    }
    let mut rest = Vec::new();
    for case in minor {
        let began_in = |failure: &&mut Vec<Case<'_>>| {
            !is_of_pods && case.is_brief() && failure[0].episode.span.contains(case.group.span.first)
        };
        match failures.iter_mut().find(began_in) {
            Some(failure) => failure.push(case),
            None => rest.push(case),
        }
    }
    let members = |cases: Vec<Case<'r>>| cases.into_iter().flat_map(|case| case.group.members).collect();
    failures.into_iter().chain([rest]).filter_map(|cases| judge(members(cases))).collect()
}

/// Failures in the namespaces of several teams are one only if they share something that could be mended.
fn by_team<'r>(cases: Vec<Case<'r>>, scene: Scene<'_, 'r>) -> Vec<Vec<Case<'r>>> {
    let first = &cases[0].group;
    let node = host(first.members[0], scene);
    let is_on_one_node = first.signature.is_some_and(|it| it.subject == Some(SubjectKind::Pod))
        && node.is_some()
        && cases.iter().flat_map(|it| &it.group.members).all(|member| host(*member, scene) == node);
    let call_the_same = first.target().is_some() && cases.iter().all(|it| it.group.target() == first.target());
    let is_shared = is_on_one_node || call_the_same || first.class() == Some(Class::Dns);
    if first.signature.is_some_and(is_of_control_plane) || is_shared && cases.len() >= MANY_WORKLOADS {
        return vec![cases];
    }
    let mut teams: BTreeMap<_, Vec<_>> = BTreeMap::new();
    cases.into_iter().for_each(|case| teams.entry(team(&case, scene)).or_default().push(case));
    teams.into_values().collect()
}

/// `later` began no earlier than `first`.
fn fail_together(first: &Case<'_>, later: &Case<'_>) -> bool {
    let (ours, theirs) = (first.episode.span, later.episode.span);
    // A log that begins in the midst of a failure does not tell when that began.
    let is_onset_unknown =
        !first.is_timed || !later.is_timed || (!later.began_late() && ours.widened(0, TOGETHER).touches(theirs));
    // Clients that seldom call notice an outage late, and still notice its end.
    let is_one_outage = first.group.signature.is_some_and(|it| it.subject.is_none())
        && ours.touches(theirs)
        && first.group.target() == later.group.target();
    let call_alike = first.group.signature.is_some() || first.group.target() == later.group.target();
    call_alike && (is_onset_unknown || is_one_outage || elapsed(ours.first, theirs.first) <= TOGETHER)
}

pub(super) fn is_of_control_plane(signature: &Signature) -> bool {
    signature.id.starts_with("etcd-") || signature.id.starts_with("apiserver-")
}
