//! The links that rest on the catalogue's `symptom_of`, and those between the messages of one program.

use std::cmp::Reverse;

use logweir_patterns::{Signature, SubjectKind};

use super::episode::Episode;
use super::judge::Case;
use super::logs::Logs;
use super::merge::{in_lockstep, same_error, share_writer};
use super::problem::{Link, Problem};
use super::search::Search;
use crate::cluster::is_control_plane;
use crate::model::Reason;
use crate::parameters::{DECISIVE_DELAY, DELAY, HEAD_START, MOMENT};
use crate::time::{EPISODE_GAP, MINUTE, SECOND, Span, elapsed};

/// Makes findings of the brief cases that the catalogue ties to a finding at their time, such as the one lost lease
/// during an outage, or the one OOM kill before a crash loop.
pub(super) fn promote_related(cases: &mut [Case<'_>], logs: &Logs<'_>) {
    let findings: Vec<_> =
        cases.iter().filter(|it| it.reason.needs_action() && it.group.signature.is_some()).cloned().collect();
    for case in cases.iter_mut().filter(|case| case.group.signature.is_some() && case.is_brief()) {
        if let Some(episode) = findings.iter().find_map(|finding| related_episode(case, finding)) {
            case.reason = Reason::Related;
            case.rest_on(episode, logs);
        }
    }
}

fn related_episode(brief: &Case<'_>, finding: &Case<'_>) -> Option<Episode> {
    let span = finding.episode.span;
    let window = if finding.is_old() || brief.episodes.len() > 12 {
        return None;
    } else if is_listed_cause(finding, brief) {
        span.widened(MOMENT, MINUTE)
    } else if is_listed_cause(brief, finding) && finding.is_new && brief.reason != Reason::StartUp {
        Span { first: span.first, last: span.first }.widened(2 * MINUTE, 0)
    } else {
        return None;
    };
    brief.episodes.iter().find(|episode| window.contains(episode.span.first)).copied()
}

fn is_listed_cause(cause: &Case<'_>, symptom: &Case<'_>) -> bool {
    cause
        .group
        .signature
        .zip(symptom.group.signature)
        .is_some_and(|(cause, it)| it.symptom_of.iter().any(|id| cause.is_kind_of(id)))
}

/// The nearest cause that the catalogue names for it.
pub(super) fn listed_cause(search: Search<'_, '_>) -> Option<Link> {
    let own = search.problem();
    let general = own.signature?.refines.iter().filter_map(|id| search.scene.catalogue.get(id));
    // What another refinement of the same tells is no cause of this one.
    let listed: Vec<_> = general.chain(own.signature).flat_map(|signature| &signature.symptom_of).collect();
    let is_listed = |it: &Signature| {
        let is_sibling =
            own.signature.is_some_and(|own| own.id == it.id || own.refines.iter().any(|id| it.is_kind_of(id)));
        !is_sibling && listed.iter().any(|id| it.is_kind_of(id))
    };
    let fits = |(_, it): &(usize, &Problem<'_>)| {
        let is_timely = match it.records().zip(own.records()) {
            Some((cause, symptom)) => is_timely(cause, symptom),
            None => it.span().widened(HEAD_START, 0).touches(own.span()),
        };
        it.reason.needs_action() && it.signature.is_some_and(is_listed) && is_timely && may_reach(it, own)
    };
    let onset = own.span().first;
    let nearness = |(_, it): &(usize, &Problem<'_>)| Reverse(it.span().first.min(onset));
    let refined = || {
        let refines =
            |it: &Problem<'_>| it.signature.zip(own.signature).is_some_and(|(it, own)| it.refines.contains(&own.id));
        search.find(|it| {
            (own.fault.is_none() && refines(it) && may_reach(it, own))
                .then(|| "it tells of the same, and says less".to_owned())
        })
    };
    let Some((cause, found)) = search.candidates().filter(fits).min_by_key(nearness) else { return refined() };
    Some(Link { cause, why: format!("it is a known effect of {}, and their times fit", found.signature?.id) })
}

/// False if the objects are known to be unrelated. Of a fault the objects are known, so there must be a path.
fn may_reach(cause: &Problem<'_>, symptom: &Problem<'_>) -> bool {
    let shares_object = symptom
        .subject
        .iter()
        .chain(&symptom.affected)
        .any(|id| id.kind != "Node" && (cause.concerns(id) || cause.writers.contains(id)));
    let shares_host = !cause.hosts.is_disjoint(&symptom.hosts);
    let has_workload = |it: &Problem<'_>| it.subject.as_ref().is_some_and(|id| id.kind != "Node");
    let is_elsewhere = !cause.hosts.is_empty() && !symptom.hosts.is_empty() && !shares_host;
    match (cause.scope(), symptom.scope()) {
        _ if shares_object => true,
        _ if symptom.fault.is_some() => {
            symptom.subject.as_ref().is_some_and(|it| it.kind == "Node")
                && shares_host
                && cause.scope() != Some(SubjectKind::Pod)
        }
        _ if cause.fault.is_some() => {
            cause.scope() == Some(SubjectKind::Node) && shares_host || cause.scope().is_none()
        }
        (Some(SubjectKind::Pod | SubjectKind::Writer), Some(SubjectKind::Pod)) => {
            !(is_elsewhere || has_workload(cause) && has_workload(symptom))
        }
        (Some(_), Some(_)) => !is_elsewhere,
        _ => true,
    }
}

/// For records without a signature: the problem of records that they go with.
pub(super) fn companion(search: Search<'_, '_>) -> Option<Link> {
    let (own, logs) = (search.problem(), search.scene.logs);
    let symptom = own.records().filter(|_| own.signature.is_none())?;
    let likely =
        search.candidates().filter_map(|(at, it)| Some((at, it.records()?, goes_with(it.records()?, symptom, logs)?)));
    let (cause, _, why) =
        likely.min_by_key(|(_, cause, _)| (cause.group.signature.is_none(), cause.episode.span.first))?;
    Some(Link { cause, why: why.to_owned() })
}

/// A paste is about one thing. So its lines that tell no cause go with a line of the same program that does.
pub(super) fn explained_beside(search: Search<'_, '_>) -> Option<Link> {
    let (own, logs) = (search.problem(), search.scene.logs);
    let has_error = |case: &Case<'_>| case.group.failure().is_some_and(|it| !it.is_weak());
    let symptom = own
        .records()
        .filter(|it| logs.is_paste() && (own.signature.is_none() || it.is_aftermath()) && !has_error(it))?;
    let tells_a_cause = |case: &Case<'_>| match case.group.signature {
        _ if case.is_aftermath() => false,
        Some(it) => !it.harmless && it.symptom_of.is_empty() && !it.id.ends_with("-loop") && !it.wraps(),
        None => has_error(case) || symptom.is_aftermath(),
    };
    search.find(|it| {
        let cause = it.records().filter(|it| tells_a_cause(it) && share_writer(&it.group, &symptom.group, logs))?;
        let is_near = cause.episode.span.widened(MINUTE, MINUTE).touches(symptom.episode.span);
        is_near.then(|| "the same program wrote it at about the same time, and it names no cause".to_owned())
    })
}

fn is_timely(cause: &Case<'_>, symptom: &Case<'_>) -> bool {
    let delay = if cause.group.signature.is_some_and(|it| it.decisive) { DECISIVE_DELAY } else { DELAY };
    let span = cause.episode.span;
    // Times say nothing of order if they are the files' own, or if the cause is older than its log.
    let is_order_unknown = !cause.is_timed
        || !symptom.is_timed
        || (cause.was_under_way(&cause.episode) && span.touches(symptom.episode.span));
    let is_in_time = is_order_unknown || span.widened(HEAD_START, delay).contains(symptom.episode.span.first);
    is_in_time && !(cause.is_old() && symptom.is_new)
}

/// Why `symptom` is taken to follow `cause`. Nearness in time counts only within one program, or with a name in common.
fn goes_with(cause: &Case<'_>, symptom: &Case<'_>, logs: &Logs<'_>) -> Option<&'static str> {
    let (theirs, ours) = (cause.episode.span, symptom.episode.span);
    let lead = elapsed(theirs.first, ours.first);
    let is_known = cause.group.signature.is_some_and(|signature| !signature.harmless);
    if is_known && same_error(cause, symptom, logs) {
        return Some("it has the same innermost error at the same time");
    } else if is_known && in_lockstep(cause, symptom, logs) {
        return Some("the same program writes it at the same moments");
    }
    // Within a moment, the order of two records is chance, and the one that says more is the better cause.
    let says_less = |a: &Case<'_>, b: &Case<'_>| is_bare_warning(a) && !is_bare_warning(b);
    let earliest = if is_known || says_less(symptom, cause) { -MOMENT } else { 0 };
    let is_upstaged = says_less(cause, symptom) && lead <= MOMENT;
    if !cause.began_late() || !symptom.began_late() || lead < earliest || is_upstaged || lead > MINUTE {
        return None;
    }
    let ended_together = !cause.is_active && elapsed(theirs.last, ours.last).abs() <= EPISODE_GAP;
    let died_of_it = symptom.reason == Reason::Fatal && cause.episode.is_persistent();
    // Every program of a cluster depends on its control plane.
    let is_shared =
        cause.group.signature.is_some_and(|it| it.id.starts_with("etcd-") || it.id.starts_with("apiserver-"));
    let is_on_its_path = is_shared
        && symptom.group.members.iter().any(|it| {
            it.series.topic.class().is_some()
                || is_control_plane(&logs.rollup.writers[it.series.writer].identity.component)
        });
    if share_dotted_name(cause, symptom) {
        Some("it began within a minute, and names the same API or host")
    } else if lead > 5 * SECOND && !ended_together && !died_of_it {
        None
    } else if share_writer(&cause.group, &symptom.group, logs) {
        Some("the same program began to write it just after")
    } else {
        is_on_its_path.then_some("its writer depends on the control plane, and it began just after")
    }
}

/// An unknown warning that wraps no error.
fn is_bare_warning(case: &Case<'_>) -> bool {
    case.group.signature.is_none()
        && !case.group.is_grave()
        && case.group.kinds.iter().all(|it| !it.template.contains(": "))
}

/// Templates mask the names that vary. One that they keep, such as that of an API group, is what they are about.
fn share_dotted_name(a: &Case<'_>, b: &Case<'_>) -> bool {
    fn names<'a>(case: &Case<'a>) -> Vec<&'a str> {
        let words = case
            .group
            .kinds
            .iter()
            .take(8)
            .flat_map(|&kind| kind.template.split(|c: char| !c.is_alphanumeric() && c != '.' && c != '-'));
        let is_name = |word: &&str| word.matches('.').count() >= 2 && !word.contains(char::is_uppercase);
        words.map(|word| word.trim_matches('.')).filter(is_name).collect()
    }
    let theirs = names(b);
    names(a).iter().any(|ours| theirs.iter().any(|name| name.ends_with(ours) || ours.ends_with(name)))
}
