//! Templates that tell of one failure make one finding.

use std::collections::BTreeMap;

use super::group::Group;
use super::judge::Case;
use super::logs::Logs;
use super::{Scene, ruled, split};
use crate::model::Reason;
use crate::rollup::WriterId;
use crate::rollup::cell::{self, Cell};
use crate::time::{EPISODE_GAP, MINUTE, SECOND, elapsed};

/// An innermost error of this many words names a failure by itself, which "connection refused" does not.
const TELLING_WORDS: usize = 6;
/// How many neighbours, in the order of onset, a finding is compared with.
const NEIGHBOURS: usize = 64;

/// Merges the cases that have no signature; the others keep exactly their signature's records.
pub(crate) fn merge<'r>(cases: Vec<Case<'r>>, event_notes: &[Group<'r>], scene: Scene<'_, 'r>) -> Vec<Case<'r>> {
    let logs = scene.logs;
    let is_settled = |case: &Case<'_>| {
        case.group.signature.is_some()
            || matches!(case.reason, Reason::Threshold | Reason::BelowThreshold | Reason::Usual)
    };
    let (mut done, unknown): (Vec<_>, Vec<_>) = cases.into_iter().partition(is_settled);
    let (mut findings, minor): (Vec<_>, Vec<_>) = unknown.into_iter().partition(|case| case.reason.needs_action());
    for case in pool_fragments(minor, scene) {
        if case.reason.needs_action() { findings.push(case) } else { done.push(case) }
    }
    findings.sort_by_key(|case| (case.episode.span.first, case.group.kinds[0].key.template_id));
    let mut clusters: Vec<Vec<Case<'r>>> = Vec::new();
    for case in findings {
        let fits = |cluster: &&mut Vec<Case<'_>>| {
            // Only the first member is compared, or a chain of likenesses would join unlike ends.
            // A caller may repeat the very words of its callee, and is still another failure.
            let targets = cluster[0].group.target().zip(case.group.target());
            targets.is_none_or(|(one, other)| one.host == other.host || !scene.has_state)
                && (same_error(&cluster[0], &case, logs) || in_lockstep(&cluster[0], &case, logs))
                && owner(&cluster[0], scene) == owner(&case, scene)
        };
        match clusters.iter_mut().rev().take(NEIGHBOURS).find(fits) {
            Some(cluster) => cluster.push(case),
            None => clusters.push(vec![case]),
        }
    }
    let mut event_notes: Vec<_> = event_notes.iter().collect();
    for cluster in clusters {
        let is_own = |note: &mut &Group<'_>| {
            cluster
                .iter()
                .any(|case| keep_step(&case.group.cells, &note.cells) && share_writer(&case.group, note, logs))
        };
        let own: Vec<_> = event_notes.extract_if(.., is_own).collect();
        done.extend(unite(cluster, &own, scene));
    }
    done
}

/// Cases stay apart if they are of different teams, or fall under different rules of the rules file.
fn owner(case: &Case<'_>, scene: Scene<'_, '_>) -> (Option<String>, Vec<usize>) {
    (split::team(case, scene), ruled::rules_over(case.group.members[0], &case.group, scene))
}

/// A name that the template does not mask splits one failure into many templates, each too rare to notice.
fn pool_fragments<'r>(cases: Vec<Case<'r>>, scene: Scene<'_, 'r>) -> Vec<Case<'r>> {
    let logs = scene.logs;
    let mut pools: BTreeMap<_, Vec<Case<'r>>> = BTreeMap::new();
    for case in cases {
        let component = case.group.series().next().map(|(_, it)| &logs.rollup.writers[it.writer].identity.component);
        let error = case.group.innermost_errors().next();
        pools.entry((component, error, owner(&case, scene))).or_default().push(case);
    }
    let mut pooled = Vec::new();
    for ((_, error, _), pool) in pools {
        let together = (pool.len() > 1).then(|| judge_together(&pool, &[], scene)).flatten();
        // Unrelated one-off errors that end alike must not add up to a steady old finding.
        let counts = |case: &Case<'_>| {
            if case.reason.needs_action() { case.is_new || is_telling(error) } else { is_telling(error) }
        };
        match together.filter(counts) {
            Some(case) => pooled.push(case),
            None => pooled.extend(pool),
        }
    }
    pooled
}

fn is_telling(error: Option<&str>) -> bool {
    error.is_some_and(|error| error.split_whitespace().count() >= TELLING_WORDS)
}

fn judge_together<'r>(cases: &[Case<'r>], event_notes: &[&Group<'r>], scene: Scene<'_, 'r>) -> Option<Case<'r>> {
    let groups = cases.iter().map(|case| &case.group).chain(event_notes.iter().copied());
    let members = groups.flat_map(|group| &group.members).copied().collect();
    Some(scene.judge(Group::new(None, members, scene.logs.rollup.width)?))
}

fn unite<'r>(cluster: Vec<Case<'r>>, event_notes: &[&Group<'r>], scene: Scene<'_, 'r>) -> Vec<Case<'r>> {
    if cluster.len() + event_notes.len() == 1 {
        return cluster;
    }
    judge_together(&cluster, event_notes, scene)
        .filter(|case| case.reason.needs_action())
        .map_or(cluster, |case| vec![case])
}

/// At the same time and with the same innermost error. A commonplace one must also begin together, in one program
/// and at one level.
pub(crate) fn same_error(a: &Case<'_>, b: &Case<'_>, logs: &Logs<'_>) -> bool {
    if a.is_old() != b.is_old() || !a.episode.span.widened(EPISODE_GAP, EPISODE_GAP).touches(b.episode.span) {
        return false;
    }
    let are_twins =
        elapsed(a.episode.span.first, b.episode.span.first).abs() <= MINUTE && a.group.level() == b.group.level();
    let theirs: Vec<_> = b.group.innermost_errors().take(NEIGHBOURS).collect();
    let mut shared = a.group.innermost_errors().take(NEIGHBOURS).filter(|error| theirs.contains(error));
    shared.any(|error| is_telling(Some(error)) || (are_twins && share_writer(&a.group, &b.group, logs)))
}

pub(crate) fn in_lockstep(a: &Case<'_>, b: &Case<'_>, logs: &Logs<'_>) -> bool {
    keep_step(a.cells(), b.cells()) && share_writer(&a.group, &b.group, logs)
}

/// About as many records, in the same buckets, at the same moments.
fn keep_step(a: &[Cell], b: &[Cell]) -> bool {
    let alike = |a: u64, b: u64| a.min(b) >= a.max(b) - a.max(b) / 8;
    if a.len() < 4 || !alike(a.len() as u64, b.len() as u64) || !alike(cell::total(a), cell::total(b)) {
        return false;
    }
    // Two dense streams touch in every bucket; only a pair that is written together has the same count in each.
    let has_twin = |cell: &&Cell| {
        let near = cell::within(b, cell.span().widened(SECOND, SECOND));
        near.iter().any(|twin| twin.count == cell.count && elapsed(cell.last, twin.last).abs() <= SECOND)
    };
    a.iter().filter(has_twin).count() * 5 >= a.len() * 4
}

/// The same process, or two on one host outside pods, as a unit and systemd are.
pub(crate) fn share_writer(a: &Group<'_>, b: &Group<'_>, logs: &Logs<'_>) -> bool {
    let identity = |writer: WriterId| &logs.rollup.writers[writer].identity;
    a.series().take(NEIGHBOURS).map(|(_, series)| identity(series.writer)).any(|ours| {
        b.series().take(NEIGHBOURS).map(|(_, series)| identity(series.writer)).any(|theirs| {
            ours == theirs
                || (ours.host.is_some() && ours.host == theirs.host && ours.pod.is_none() && theirs.pod.is_none())
        })
    })
}
