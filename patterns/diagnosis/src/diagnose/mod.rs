//! From the rollup and the state to ranked problems, by the rules of docs/internals/diagnosis.md. Nothing here reads a log.
//!
//! The state's faults claim the records that restate them. The other records are put in groups (`group`), divided by
//! object (`split`), judged by their shape in time (`judge`) and against the state (`triage`), and joined where they
//! tell of one failure (`merge`). Both become `problem`s, which `links` ties to their causes and `rank` puts in order.
//! The rules file has its say in `ruled`.

pub(crate) mod baseline;
mod calls;
pub(crate) mod changes;
pub(crate) mod episode;
mod explain;
pub(crate) mod group;
pub(crate) mod judge;
mod links;
pub(crate) mod logs;
pub(crate) mod member;
mod merge;
pub(crate) mod problem;
mod rank;
pub(crate) mod replicas;
pub(crate) mod ruled;
pub(crate) mod ruling;
mod search;
mod sequence;
mod signature_links;
pub(crate) mod split;
mod triage;

use std::cmp::Reverse;

use foldhash::HashSet;
use logweir_patterns::Catalogue;

use self::baseline::Baseline;
use self::group::{Group, Groups};
use self::judge::Case;
use self::logs::Logs;
use self::member::Member;
use self::problem::Problem;
use crate::cluster::Cluster;
use crate::model::Reason;
use crate::rules::Rules;
use crate::scrub::Scrubber;
use crate::state::{Fault, Impact};

/// The length of the list of what needs no action, without `--all`.
pub(crate) const OTHER_SHOWN: usize = 10;

/// All that is known, apart from the faults of the state.
#[derive(Clone, Copy)]
pub(crate) struct Scene<'a, 'r> {
    pub(crate) logs: &'a Logs<'r>,
    pub(crate) cluster: &'a Cluster<'r>,
    pub(crate) catalogue: &'r Catalogue,
    pub(crate) scrubber: Scrubber,
    /// The state is that at the end of the logs, so it tells whether what they show is over.
    pub(crate) has_state: bool,
    /// The logs are still being written, so what happened last matters more than what was worst.
    pub(crate) is_live: bool,
    pub(crate) rules: &'a Rules,
}

pub(crate) struct Diagnosis<'r> {
    pub(crate) findings: Vec<Problem<'r>>,
    pub(crate) other: Vec<Problem<'r>>,
    pub(crate) other_omitted: usize,
    pub(crate) other_by_reason: Vec<(Reason, usize)>,
}

impl<'r> Scene<'_, 'r> {
    fn judge(self, group: Group<'r>) -> Case<'r> {
        let mut case = Case::of(group, self.logs);
        if self.is_live {
            case.prefer_latest(self.logs);
        }
        triage::reconsider(&mut case, self);
        ruled::apply_threshold(&mut case, self);
        case
    }
}

pub(crate) fn diagnose<'r>(
    scene: Scene<'_, 'r>,
    faults: Vec<Fault<'r>>,
    baseline: Option<&Baseline<'_>>,
    all: bool,
) -> Diagnosis<'r> {
    let claims = faults.iter().filter(|fault| fault.impact > Impact::Latent).flat_map(|fault| &fault.records);
    let claimed: HashSet<_> = claims.map(Member::identity).collect();
    let Groups { trouble, event_notes } =
        Groups::of(scene.logs.rollup, scene.catalogue, |it| !claimed.contains(&it.identity()));
    let groups = trouble.into_iter().flat_map(|group| ruled::by_rules(group, scene));
    let mut cases: Vec<_> = groups.flat_map(|group| split::by_object(group, scene)).collect();
    // Before the merge too, or a new error would be excused by a usual one with which it keeps step.
    baseline.inspect(|baseline| baseline.excuse_usual(&mut cases, scene.catalogue));
    let mut cases = merge::merge(cases, &event_notes, scene);
    baseline.inspect(|baseline| baseline.excuse_usual(&mut cases, scene.catalogue));
    signature_links::promote_related(&mut cases, scene.logs);

    let faults = faults.into_iter().map(|fault| {
        let is_usual = baseline.is_some_and(|baseline| baseline.has(&fault));
        Problem::of_fault(fault, is_usual, scene)
    });
    let mut problems: Vec<_> = faults.chain(cases.into_iter().map(|case| Problem::of_case(case, scene))).collect();
    rank::by_own_weight(&mut problems);
    links::link(&mut problems, scene);
    explain::explain(&mut problems, scene);
    let (mut findings, mut other) = rank::order(problems);
    let muted = ruled::take_muted(&mut findings, scene);

    // What a reader might still want to look at comes first.
    other.sort_by_cached_key(|it| {
        use Reason::{BelowThreshold, Burst, Chatter, Latent, Sporadic, Usual};
        let is_routine = !matches!(it.reason, Burst | Sporadic | Usual | Chatter | Latent | BelowThreshold);
        let weight =
            it.case.as_ref().map(|case| (case.group.signature.is_some(), case.group.is_grave(), case.group.count));
        (is_routine, Reverse((it.fault.is_some(), weight)), it.case.as_ref().map(|case| case.group.span.first))
    });
    let listed = muted.len() + OTHER_SHOWN;
    other.splice(..0, muted);
    let mut reasons: Vec<_> = other.iter().map(|it| it.reason).collect();
    reasons.sort_by_key(|reason| *reason as u8);
    let other_by_reason = reasons.chunk_by(|a, b| a == b).map(|same| (same[0], same.len())).collect();
    let shown = if all { other.len() } else { other.len().min(listed) };
    let other_omitted = other.len() - shown;
    other.truncate(shown);
    Diagnosis { findings, other, other_omitted, other_by_reason }
}
