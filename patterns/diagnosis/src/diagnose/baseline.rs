//! How the logs differ from those of a good day.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use logweir_parsers::Level;
use logweir_patterns::Catalogue;

use super::group::{Group, Groups};
use super::judge::Case;
use super::logs::Logs;
use crate::model::{Comparison, Difference, Reason};
use crate::rollup::Tally;
use crate::scrub::Scrubber;
use crate::state::Fault;
use crate::time::{MINUTE, timestamp};

/// "Much more frequent" is this many times the rate.
const FACTOR: f64 = 5.0;
/// Fewer records, seen or expected, are chance.
const ENOUGH: f64 = 10.0;
pub(crate) const SHOWN: usize = 10;

/// The logs and the faults of a good day.
pub(crate) struct Baseline<'r> {
    pub(crate) logs: Logs<'r>,
    pub(crate) faults: Vec<Fault<'r>>,
}

impl Baseline<'_> {
    pub(super) fn has(&self, fault: &Fault<'_>) -> bool {
        self.faults.iter().any(|then| (then.id, &then.subject, then.impact) == (fault.id, &fault.subject, fault.impact))
    }

    /// Counts each case in the baseline, and excuses the findings that were findings there too, about as often.
    pub(super) fn excuse_usual(&self, cases: &mut [Case<'_>], catalogue: &Catalogue) {
        let groups = Groups::of(self.logs.rollup, catalogue, |_| true);
        let (mut by_signature, mut by_template) = (BTreeMap::new(), BTreeMap::<u64, Vec<_>>::new());
        for group in groups.trouble.iter().chain(&groups.event_notes) {
            match group.signature {
                Some(signature) => drop(by_signature.insert(&signature.id, group)),
                None => by_template.entry(group.kinds[0].key.template_id).or_default().extend(&group.members),
            }
        }
        for case in cases {
            let then = match case.group.signature {
                Some(signature) => by_signature.get(&signature.id).map(|group| (*group).clone()),
                None => {
                    let ids: BTreeSet<_> = case.group.kinds.iter().map(|kind| kind.key.template_id).collect();
                    let members = ids.iter().filter_map(|id| by_template.get(id)).flatten().copied().collect();
                    Group::new(None, members, self.logs.rollup.width)
                }
            };
            case.baseline_count = Some(then.as_ref().map_or(0, |group| group.count));
            if case.reason.needs_action() && then.is_some_and(|group| is_usual(case, &Case::of(group, &self.logs))) {
                case.reason = Reason::Usual;
            }
        }
    }
}

fn is_usual(now: &Case<'_>, then: &Case<'_>) -> bool {
    let rate = |case: &Case<'_>| case.episode.count as f64 / case.episode.span.length().max(MINUTE) as f64;
    let lasts_anew = now.episode.is_persistent() && !then.episode.is_persistent();
    then.reason.needs_action() && !lasts_anew && rate(now) < FACTOR * rate(then)
}

/// Compares every template, at any level: a routine message that stops can say as much as an error that starts.
pub(crate) fn compare(now: &Logs<'_>, baseline: &Logs<'_>, all: bool, scrubber: Scrubber) -> Comparison {
    let length = |logs: &Logs<'_>| logs.span.map_or(0, |span| span.length()).max(MINUTE) as f64;
    let scale = length(now) / length(baseline);
    let (ours, theirs) = (&now.rollup.census, &baseline.rollup.census);
    let (mut new, mut gone, mut more_frequent) = (Vec::new(), Vec::new(), Vec::new());
    for (id, tally) in ours {
        let then = theirs.get(id).map_or(0, |tally| tally.count);
        let factor = (then > 0).then(|| tally.count as f64 / (then as f64 * scale));
        // A short log has a higher rate of whatever happens once, so the count must have grown as well.
        let has_grown =
            factor >= Some(FACTOR) && tally.count as f64 >= ENOUGH && (scale >= 0.5 || tally.count > then / 2);
        if then == 0 && (tally.level >= Some(Level::Warn) || tally.count as f64 >= ENOUGH) {
            new.push((tally.level, difference(*id, tally, tally.count, 0, None)));
        } else if has_grown {
            more_frequent.push((tally.level, difference(*id, tally, tally.count, then, factor)));
        }
    }
    for (id, tally) in theirs {
        if !ours.contains_key(id) && tally.count as f64 * scale.min(1.0) >= ENOUGH {
            gone.push((None, difference(*id, tally, 0, tally.count, None)));
        }
    }
    let mut omitted = 0;
    let [new, gone, more_frequent] = [new, gone, more_frequent].map(|mut list| {
        let key = |(level, it): &(Option<Level>, Difference)| {
            (Reverse((*level >= Some(Level::Warn), it.count.max(it.baseline_count))), it.template_id.clone())
        };
        list.sort_by_cached_key(key);
        let shown = if all { list.len() } else { list.len().min(SHOWN) };
        omitted += list.len() - shown;
        list.into_iter()
            .take(shown)
            .map(|(_, it)| Difference {
                template: scrubber.title(&it.template),
                source: scrubber.whole(&it.source),
                ..it
            })
            .collect()
    });
    Comparison { records: baseline.records, new, gone, more_frequent, omitted }
}

fn difference(id: u64, tally: &Tally, count: u64, baseline_count: u64, factor: Option<f64>) -> Difference {
    Difference {
        cluster: None,
        template_id: format!("{id:016x}"),
        template: tally.template.clone(),
        level: tally.level.map(Level::as_str),
        count,
        baseline_count,
        factor: factor.map(|factor| (factor * 10.0).round() / 10.0),
        first_seen: timestamp(tally.first.0),
        source: tally.first.1.clone(),
        line: tally.first.2,
    }
}
