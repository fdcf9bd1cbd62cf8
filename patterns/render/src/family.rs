//! A problem with its symptoms, and how much of each is told.

use logweir_diagnosis::{Finding, Reason, Report};

/// How many causes the text and Markdown tell in full, and how many symptoms they list under each, without `all`.
const TOLD_IN_FULL: usize = 3;
pub(crate) const SYMPTOMS_LISTED: usize = 6;
/// How many further findings they name in a line each.
pub(crate) const NAMED_BRIEFLY: usize = 10;

/// A finding that follows from no other, and all that follows from it.
pub(crate) struct Family<'a> {
    pub(crate) cause: &'a Finding,
    pub(crate) symptoms: &'a [Finding],
}

impl<'a> Family<'a> {
    pub(crate) fn members(&self) -> impl Iterator<Item = &'a Finding> + Clone {
        std::iter::once(self.cause).chain(self.symptoms)
    }

    pub(crate) fn is_over(&self) -> bool {
        self.members().any(is_lasting) && !self.members().any(|it| it.active || it.cut_off)
    }

    /// The number of `symptom` among this family's, from 1.
    pub(crate) fn place_of(&self, symptom: &Finding) -> usize {
        self.symptoms.iter().position(|it| it.id == symptom.id).map_or(0, |at| at + 1)
    }

    /// Each symptom, and how many causes stand between it and the first.
    fn tree(&self) -> Vec<(usize, &'a Finding)> {
        let mut path = vec![&self.cause.id];
        let place = |symptom: &'a Finding| {
            path.truncate(path.iter().position(|id| Some(*id) == symptom.symptom_of.as_ref()).map_or(1, |at| at + 1));
            path.push(&symptom.id);
            (path.len() - 2, symptom)
        };
        self.symptoms.iter().map(place).collect()
    }

    /// At most `limit` of the tree, with those left out that are least explained and have none under them.
    pub(crate) fn main_branches(&self, limit: usize) -> (Vec<(usize, &'a Finding)>, usize) {
        let mut tree = self.tree();
        while tree.len() > limit {
            let leaves = (0..tree.len()).filter(|at| tree.get(at + 1).is_none_or(|next| next.0 <= tree[*at].0));
            let Some(least) = leaves.max_by_key(|at| (tree[*at].1.cause.is_none(), tree[*at].1.is_title_quoted)) else {
                break;
            };
            tree.remove(least);
        }
        let more = self.symptoms.len() - tree.len();
        (tree, more)
    }
}

/// How many of `families` are told in full. Where the state tells what is broken now, history is not, unless it is all.
pub(crate) fn told_in_full(report: &Report, families: &[Family<'_>], all: bool) -> usize {
    let current = families.iter().take_while(|family| !family.is_over() || report.summary.cluster.is_none()).count();
    if all { families.len() } else { current.clamp(1, TOLD_IN_FULL).min(families.len()) }
}

pub(crate) fn families(findings: &[Finding]) -> Vec<Family<'_>> {
    let runs = findings.chunk_by(|_, next| next.symptom_of.is_some());
    runs.filter_map(|run| run.split_first()).map(|(cause, symptoms)| Family { cause, symptoms }).collect()
}

/// The first `limit` of `items`, or with `all` all of them, and how many that leaves out.
pub(crate) fn first<T>(items: &[T], limit: usize, all: bool) -> (&[T], usize) {
    let shown = if all { items.len() } else { items.len().min(limit) };
    (&items[..shown], items.len() - shown)
}

/// Whether it makes sense to say that it has ended or goes on.
pub(crate) fn is_lasting(finding: &Finding) -> bool {
    let seconds = finding.end.as_second() - finding.onset.as_second();
    matches!(finding.reason, Reason::State | Reason::Silent)
        || finding.timed && seconds >= 10 && finding.reason != Reason::ShortLog
}
