//! What the rules file changes: which groups are findings, and which findings are muted, graver or labelled.

use std::collections::{BTreeMap, BTreeSet};

use logweir_parsers::Level;

use super::episode::Episode;
use super::group::Group;
use super::judge::Case;
use super::member::Member;
use super::problem::{Link, Problem};
use super::ruling::Ruling;
use super::{Scene, ruled, split};
use crate::model::{Mute, Reason};
use crate::rollup::cell::Cell;
use crate::rules::{Place, Rule, Rules, Threshold, is_like, is_template_id};
use crate::time::elapsed;

impl Ruling {
    /// Of the overrides that hold, a later one wins.
    pub(crate) fn of(ids: &[String], places: &[Place], rules: &Rules) -> Ruling {
        let mute = rules.mutes.iter().find(|rule| rule.holds_for(ids, places)).map(|rule| rule.effect.clone());
        let mut ruling = Ruling { mute, ..Ruling::default() };
        for rule in rules.overrides.iter().filter(|rule| rule.holds_for(ids, &places[..places.len().min(1)])) {
            ruling.severity = rule.effect.severity.or(ruling.severity);
            ruling.labels.extend(rule.effect.labels.clone());
        }
        ruling
    }
}

/// Where the records of a member happen.
pub(crate) fn place(member: Member<'_>, group: &Group<'_>, scene: Scene<'_, '_>) -> Place {
    let writer = &scene.logs.rollup.writers[member.series.writer].identity;
    let node = split::host(member, scene).map(str::to_owned);
    match split::subject(member, group.signature, scene).filter(|it| it.kind != "Node").map(|it| split::family(&it)) {
        Some(subject) => Place { namespace: subject.namespace, workload: Some(subject.name), node },
        None => Place { namespace: writer.namespace.clone(), workload: Some(writer.component.clone()), node },
    }
}

/// The place of its subject, and then those of its records in the episode that makes it a finding.
pub(crate) fn places(problem: &Problem<'_>, scene: Scene<'_, '_>) -> Vec<Place> {
    let of_records = problem.records().into_iter().flat_map(|case| {
        let members = case.group.series_in(case.episode.span).map(|it| Member { kind: it.kind, series: it.series });
        members.map(|member| place(member, &case.group, scene))
    });
    let of_records: BTreeSet<_> = of_records.collect();
    let only_node = problem.hosts.first().filter(|_| problem.hosts.len() == 1).map(|name| (*name).to_owned());
    let own = problem.subject.as_ref().map(|subject| match split::family(subject) {
        node if node.kind == "Node" => {
            let daemon = of_records.first().filter(|it| of_records.len() == 1 && it.namespace.is_none());
            Place { namespace: None, workload: daemon.and_then(|it| it.workload.clone()), node: Some(node.name) }
        }
        subject => Place { namespace: subject.namespace, workload: Some(subject.name), node: only_node },
    });
    own.into_iter().chain(of_records).collect()
}

/// That of its signature, else those of its templates.
pub(crate) fn group_ids(group: &Group<'_>) -> Vec<String> {
    match group.signature {
        Some(signature) => vec![signature.id.clone()],
        None => group.kinds.iter().map(|kind| format!("{:016x}", kind.key.template_id)).collect(),
    }
}

/// The lines of the mutes and thresholds that a member falls under. Members that differ in that are judged apart.
pub(super) fn rules_over(member: Member<'_>, group: &Group<'_>, scene: Scene<'_, '_>) -> Vec<usize> {
    fn line<T>(rule: &Rule<T>, group: &Group<'_>, place: &dyn Fn() -> Place) -> Option<usize> {
        // Several templates may yet become one finding, which a rule on any of them holds for.
        let is_named = match group.signature {
            Some(signature) => is_like(&rule.id, &signature.id),
            None => is_template_id(&rule.id) || rule.id == "*",
        };
        (is_named && rule.scope.covers(&place())).then_some(rule.line)
    }
    let place = || place(member, group, scene);
    let mutes = scene.rules.mutes.iter().filter_map(|rule| line(rule, group, &place));
    mutes.chain(scene.rules.thresholds.iter().filter_map(|rule| line(rule, group, &place))).collect()
}

/// A threshold takes the place of all other reasons. Of several that hold, the last counts.
pub(super) fn apply_threshold(case: &mut Case<'_>, scene: Scene<'_, '_>) {
    if scene.rules.thresholds.is_empty() {
        return;
    }
    let (group, ids) = (&case.group, group_ids(&case.group));
    let is_in_scope = |rule: &&Rule<Threshold>| {
        rule.holds_for(&ids, &[]) && group.members.iter().all(|it| rule.scope.covers(&place(*it, group, scene)))
    };
    let Some(rule) = scene.rules.thresholds.iter().rfind(is_in_scope) else { return };
    let Some(episode) = latest_above(&group.cells, rule.effect) else {
        case.reason = Reason::BelowThreshold;
        return;
    };
    case.reason = Reason::Threshold;
    case.rest_on(episode, scene.logs);
}

/// The latest run of overlapping windows of time that each reach the threshold.
fn latest_above(cells: &[Cell], Threshold { count, within }: Threshold) -> Option<Episode> {
    let (mut start, mut sum, mut run) = (0, 0_u64, 0..0);
    for (at, cell) in cells.iter().enumerate() {
        sum = sum.saturating_add(cell.count);
        while elapsed(cells[start].last, cell.first) >= within {
            (sum, start) = (sum.saturating_sub(cells[start].count), start + 1);
        }
        if sum >= count {
            run = if start <= run.end && !run.is_empty() { run.start } else { start }..at + 1;
        }
    }
    Episode::of(&cells[run])
}

/// What a finding's symptoms need to know of it.
#[derive(Clone, Default)]
struct Fate {
    /// Its new place among the findings or, if it is muted, that of its nearest cause that is not.
    place: Option<usize>,
    mute: Option<Mute>,
    /// Its mute is one of a fault or of fatal records, and so holds for fatal symptoms too.
    covers_death: bool,
}

/// Gives each finding its ruling, and takes out those that are muted, with their symptoms.
pub(super) fn take_muted<'r>(findings: &mut Vec<Problem<'r>>, scene: Scene<'_, 'r>) -> Vec<Problem<'r>> {
    if scene.rules.mutes.is_empty() && scene.rules.overrides.is_empty() {
        return Vec::new();
    }
    let (mut fates, mut muted): (Vec<Fate>, _) = (Vec::new(), Vec::new());
    for mut problem in std::mem::take(findings) {
        let ids = match (&problem.fault, &problem.case) {
            (Some(fault), _) => vec![fault.id.to_owned()],
            (None, case) => case.as_ref().map(|case| group_ids(&case.group)).unwrap_or_default(),
        };
        problem.ruling = Ruling::of(&ids, &places(&problem, scene), scene.rules);
        let is_fatal = problem.records().is_some_and(|case| case.group.level() == Some(Level::Fatal));
        let cause = problem.link.as_ref().map(|link| fates[link.cause].clone()).unwrap_or_default();
        // Whoever mutes an error as noise still wants to hear of it when the program dies.
        let inherited = cause.mute.filter(|_| !is_fatal || cause.covers_death);
        let covers_death = is_fatal || problem.fault.is_some() || inherited.is_some() && cause.covers_death;
        problem.ruling.mute = problem.ruling.mute.or(inherited);
        problem.link = problem.link.zip(cause.place).map(|(link, cause)| Link { cause, ..link });
        let (mute, own) = (problem.ruling.mute.clone(), Some(findings.len()));
        fates.push(Fate { place: if mute.is_some() { cause.place } else { own }, mute, covers_death });
        if problem.ruling.mute.is_some() {
            (problem.reason, problem.link) = (Reason::Muted, None);
            muted.push(problem);
        } else {
            findings.push(problem);
        }
    }
    muted
}

/// What the rules file treats differently is judged apart, whatever it has in common.
pub(super) fn by_rules<'r>(group: Group<'r>, scene: Scene<'_, 'r>) -> Vec<Group<'r>> {
    if scene.rules.mutes.is_empty() && scene.rules.thresholds.is_empty() {
        return vec![group];
    }
    let mut parts: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for &member in &group.members {
        parts.entry(ruled::rules_over(member, &group, scene)).or_default().push(member);
    }
    parts.into_values().filter_map(|members| Group::new(group.signature, members, scene.logs.rollup.width)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::time::{MINUTE, SECOND};

    #[test]
    fn a_threshold_is_reached_in_any_time_of_its_length_and_the_latest_run_counts() {
        let above = |records: &[(i64, u64)]| {
            let cell = |&(at, count): &(i64, u64)| Cell { first: at * SECOND, last: at * SECOND, count, pid: 0 };
            let cells: Vec<_> = records.iter().map(cell).collect();
            let episode = latest_above(&cells, Threshold { count: 5, within: MINUTE })?;
            Some((episode.span.first / SECOND, episode.span.last / SECOND, episode.count))
        };
        assert_eq!(above(&[(0, 2), (30, 2), (60, 2), (90, 2)]), None);
        assert_eq!(above(&[(0, 1), (100, 3), (150, 2), (170, 3), (400, 1)]), Some((100, 170, 8)));
        assert_eq!(above(&[(0, 9), (200, 1), (400, 5)]), Some((400, 400, 5)));
    }
}
