//! What the state says of a case: whether it is a failure that goes on, an outage that is over, routine, or chatter.
//!
//! A real cluster's logs hold the same errors from its installation, from every rollout since, and perhaps from now.
//! So with state, a case rests on its latest run of records if that goes on, else on its longest run outside the
//! phases in which such errors are expected.

use logweir_objects::{Object, ObjectRef, Run};
use logweir_parsers::Level;
use logweir_patterns::SubjectKind;
use logweir_patterns::failure::Class;

use super::episode::{self, Episode};
use super::judge::Case;
use super::member::Member;
use super::{Scene, split};
use crate::cluster::{Callee, has_ended, is_platforms, is_ready};
use crate::model::Reason;
use crate::parameters::{
    CRASH_GAP, EVENT_GAP, FAILING_CALLS_PER_HOUR, OLD_AGE, OUTAGE_RECORDS, RECENT, STALE, STARTING, TOGETHER,
};
use crate::rollup::cell::{self, Cell};
use crate::time::{EPISODE_GAP, SECOND, Span, Time, elapsed};
use crate::wording;

pub(super) fn reconsider(case: &mut Case<'_>, scene: Scene<'_, '_>) {
    let group = &case.group;
    let is_notice =
        group.signature.is_none() && !group.is_grave() && group.kinds.iter().all(|it| wording::is_notice(&it.template));
    if group.kinds.iter().all(|kind| wording::is_collectors(&kind.template)) {
        case.reason = Reason::Collector;
    } else if is_notice && case.reason != Reason::Flood {
        case.reason = Reason::Chatter;
    } else if scene.has_state && case.reason != Reason::Harmless {
        if case.is_timed { in_time(case, scene) } else { without_times(case, scene) }
    }
}

/// Only a steady stream of errors shows more than a program's start.
fn without_times(case: &mut Case<'_>, scene: Scene<'_, '_>) {
    let is_serious = case.group.is_grave() && (case.group.count >= OUTAGE_RECORDS || is_unready(case, scene));
    if case.reason == Reason::ShortLog && !is_serious {
        case.reason = Reason::Burst;
    }
}

fn in_time(case: &mut Case<'_>, scene: Scene<'_, '_>) {
    let Excused { phase, rest } = excused(case, scene);
    let going = going_on(case, scene);
    // The rules on state have looked at these pods, and found them to be starting.
    let is_of_pods = case.group.signature.is_some_and(|it| it.subject == Some(SubjectKind::Pod));
    let is_starting = |it: &Member<'_>| {
        pod(*it, scene).and_then(|pod| scene.cluster.get(&pod)).is_some_and(|pod| pod.status.phase == "Pending")
    };
    let is_in_rollout = |run: &Episode| {
        let lately = || case.group.members.iter().filter(|it| scene.cluster.age(Some(it.last())) < Some(TOGETHER));
        is_of_pods && lately().next().is_some() && lately().all(is_starting)
            || phase_of(case, run, scene) == Some(Reason::Rollout)
    };
    if let Some(run) = going.filter(|run| !is_in_rollout(run)) {
        case.rest_on(run, scene.logs);
        case.is_active = true;
        case.reason = match case.reason {
            _ if !goes_on_failing(case, scene) => {
                if case.reason.needs_action() {
                    Reason::Chatter
                } else {
                    case.reason
                }
            }
            Reason::Flood if case.floods.iter().any(|flood| flood.span.touches(run.span)) => Reason::Flood,
            Reason::Fatal | Reason::Decisive | Reason::Repeated => case.reason,
            _ if run.is_persistent() => Reason::Persistent,
            _ => Reason::JustBegun,
        };
        return;
    }
    let is_grave_once = matches!(case.reason, Reason::Fatal | Reason::Decisive);
    // As it happens, nobody knows yet whether the cluster will get over it.
    let unexcused = if scene.is_live && is_grave_once { &case.group.cells } else { &rest };
    let runs = episode::episodes(unexcused, gap(case))
        .into_iter()
        .filter(|run| scene.cluster.age(Some(run.span.last)) < Some(STALE));
    let outage = runs.filter(|run| is_grave_once || was_an_outage(case, run)).max_by_key(|run| run.count);
    // What the state does not explain may be all that there is to know of a pod that is not ready.
    let is_needed = case.group.is_grave() && !is_of_pods && !rest.is_empty() && is_unready(case, scene);
    match outage.filter(|_| case.reason.needs_action()) {
        Some(run) => {
            case.rest_on(run, scene.logs);
            (case.is_active, case.is_cut_off) = (false, false);
            case.reason = if case.reason == Reason::ShortLog { Reason::Persistent } else { case.reason };
        }
        None if is_needed && case.reason.needs_action() => {}
        None => {
            let is_mostly_routine = cell::total(&rest) <= case.group.count / 2;
            let otherwise = match case.reason {
                reason if !reason.needs_action() => reason,
                _ if case.episode.is_persistent() => Reason::Chatter,
                _ => Reason::Burst,
            };
            (case.reason, case.is_active) = (phase.filter(|_| is_mostly_routine).unwrap_or(otherwise), false);
        }
    }
}

/// The longest pause within one run of its records.
fn gap(case: &Case<'_>) -> i64 {
    let steady = case.period.map_or(0, |period| period.min(CRASH_GAP) / 2 * 5);
    EPISODE_GAP.max(steady).max(case.group.event_step().saturating_add(SECOND))
}

/// The latest run of its records, if that lasts to the end of its logs and is more than a blip.
fn going_on(case: &Case<'_>, scene: Scene<'_, '_>) -> Option<Episode> {
    let run = *episode::episodes(&case.group.cells, gap(case)).last()?;
    let members = || case.group.members.iter().filter(|member| member.last() >= run.span.first);
    let is_event = members().all(|member| member.kind.event.is_some());
    let end = if is_event {
        scene.cluster.state.collected?
    } else {
        members().filter_map(|it| scene.logs.read_at(it.series.writer)).max()?
    };
    let is_of_ready_pods =
        members().all(|it| pod(*it, scene).and_then(|pod| scene.cluster.get(&pod)).is_some_and(is_ready));
    let usual = run.longest_pause.min(run.spacing().saturating_mul(4)) / 2 * 3;
    let patience =
        if is_event && !is_of_ready_pods && run.count >= 25 { EVENT_GAP } else { usual.clamp(STARTING / 3, CRASH_GAP) };
    let is_enough = run.buckets >= 3 && run.count >= if is_event { 3 } else { 5 } && run.span.length() >= STARTING / 3;
    (is_enough && elapsed(run.span.last, end) <= patience && scene.cluster.age(Some(end)) < Some(RECENT * 3))
        .then_some(run)
}

/// The pod that the records are about, if they are Events or a daemon's, else the pod that wrote them.
fn pod(member: Member<'_>, scene: Scene<'_, '_>) -> Option<ObjectRef> {
    let writer = &scene.logs.rollup.writers[member.series.writer].identity;
    let about = member.series.topic.about.clone().filter(|it| it.kind == "Pod");
    if member.kind.event.is_some() { about } else { about.or_else(|| scene.cluster.pod_of(writer)) }
}

/// From a pod's creation, or its container's last start, to a little after it became ready.
fn start_of(pod: &Object) -> Option<Span> {
    let statuses = pod.pod().into_iter().flat_map(|pod| &pod.statuses);
    let started = statuses.filter_map(|it| if let Run::Running { since } = it.run { since } else { None }).max();
    let ready = pod.condition("Ready").filter(|ready| ready.is_true()).and_then(|ready| ready.since);
    let start = started.or(pod.created)?;
    let first = pod.created.filter(|created| elapsed(*created, start) < RECENT).unwrap_or(start);
    let last = ready.filter(|it| elapsed(start, *it) < RECENT).map_or(start, |it| it.max(start));
    Some(Span { first, last }.widened(STARTING, STARTING))
}

struct Excused {
    /// The phase that most of the excused records fall in.
    phase: Option<Reason>,
    /// The records that fall in none.
    rest: Vec<Cell>,
}

fn excused(case: &Case<'_>, scene: Scene<'_, '_>) -> Excused {
    excused_within(case, Span { first: Time::MIN, last: Time::MAX }, scene)
}

/// The phase that nearly all of a run falls in.
fn phase_of(case: &Case<'_>, run: &Episode, scene: Scene<'_, '_>) -> Option<Reason> {
    let Excused { phase, rest } = excused_within(case, run.span, scene);
    phase.filter(|_| cell::total(&rest) <= run.count / 10)
}

fn excused_within(case: &Case<'_>, span: Span, scene: Scene<'_, '_>) -> Excused {
    let (mut counts, mut rest): (Vec<(Reason, u64)>, _) = (Vec::new(), Vec::new());
    for &member in &case.group.members {
        let (pod, host) = (pod(member, scene), split::host(member, scene));
        let object = pod.as_ref().and_then(|pod| scene.cluster.get(pod));
        let is_gone = object.map_or(pod.is_some_and(|pod| scene.cluster.lacks(&pod)), |it| {
            it.status.phase == "Succeeded" || it.deleted.is_some()
        });
        // What goes on and on for a pod that is gone is no rollout.
        let is_replaced =
            is_gone && (scene.cluster.age(Some(member.last())) > Some(STARTING / 2) || member.series.cells.len() < 12);
        let start = object.filter(|pod| is_ready(pod)).and_then(start_of);
        for cell in cell::within(&member.series.cells, span) {
            let starting = start.is_some_and(|start| start.contains(cell.last)).then_some(Reason::StartUp);
            let reason =
                scene.cluster.phases.at(cell.last, host).or(is_replaced.then_some(Reason::Rollout)).or(starting);
            match counts.iter_mut().find(|(known, _)| Some(*known) == reason) {
                Some((_, count)) => *count = count.saturating_add(cell.count),
                None => reason.map_or_else(|| rest.push(*cell), |reason| counts.push((reason, cell.count))),
            }
        }
    }
    cell::tidy(&mut rest, scene.logs.rollup.width);
    Excused { phase: counts.into_iter().max_by_key(|(_, count)| *count).map(|(reason, _)| reason), rest }
}

/// Whether the state shows a pod that it concerns not to be ready, or knows nothing of that namespace.
fn is_unready(case: &Case<'_>, scene: Scene<'_, '_>) -> bool {
    let is_unready = |pod: ObjectRef| match scene.cluster.get(&pod) {
        Some(pod) => {
            !is_ready(pod)
                && !has_ended(pod)
                && pod.deleted.is_none()
                && scene.cluster.age(pod.created).is_none_or(|age| age > STARTING)
        }
        None => !scene.cluster.lacks(&pod) && scene.cluster.state.beside(&pod, "Pod").is_empty(),
    };
    case.group.members.iter().any(|member| pod(*member, scene).is_some_and(is_unready))
}

/// Whether a run that goes on is more than what a healthy program keeps saying.
fn goes_on_failing(case: &Case<'_>, scene: Scene<'_, '_>) -> bool {
    let (group, run, cluster) = (&case.group, case.episode, scene.cluster);
    let calls_inside = group.call().is_some_and(|(address, _, member)| {
        let namespace = pod(member, scene).and_then(|pod| pod.namespace);
        member.kind.event.is_none() && cluster.callee(address, namespace.as_deref()) != Callee::Outside
    });
    let is_frequent = run.rate_per_hour() >= Some(FAILING_CALLS_PER_HOUR);
    if !run.is_persistent() && !case.reason.needs_action() && !calls_inside && group.event_step() == 0 {
        return false;
    }
    let (age, host) = (cluster.age(Some(run.span.first)), split::host(group.members[0], scene));
    // In a cluster that is minutes old, everything began during its installation.
    let began_lately = age < Some(RECENT) || (age < Some(OLD_AGE) && cluster.phases.at(run.span.first, host).is_none());
    // The platform's own programs say the same at each start, and their operators report what matters.
    let is_platforms = pod(group.members[0], scene).and_then(|pod| pod.namespace).is_none_or(|it| is_platforms(&it));
    let is_new = began_lately && group.count / 2 <= run.count && (case.is_new || !is_platforms);
    let names_failure = group.class().is_some_and(Class::is_of_a_call);
    match group.signature {
        Some(signature) if signature.harmless => is_new,
        Some(_) => true,
        None if group.kinds.iter().any(|kind| kind.event.is_some()) || group.level() == Some(Level::Fatal) => true,
        None if group.is_grave() => {
            let floods_with_failure = case.reason == Reason::Flood
                && wording::sounds_like_trouble(&group.kinds[0].template)
                && group.level().is_some();
            is_frequent && (is_new || names_failure) || floods_with_failure || is_unready(case, scene)
        }
        None => is_frequent && (calls_inside || names_failure && is_new && case.is_new),
    }
}

fn was_an_outage(case: &Case<'_>, run: &Episode) -> bool {
    let group = &case.group;
    let is_sustained =
        run.is_persistent() && run.count >= OUTAGE_RECORDS && run.rate_per_hour() >= Some(FAILING_CALLS_PER_HOUR * 2.0);
    match group.signature {
        Some(signature) => is_sustained && !signature.harmless,
        None => {
            is_sustained
                && run.span.length() >= TOGETHER
                && group.level() >= Some(Level::Error)
                && group.class().is_some_and(|class| class < Class::NotFound)
        }
    }
}
