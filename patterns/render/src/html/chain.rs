//! The drawing of a problem: its cause, and under it what follows and why.

use std::iter::Peekable;

use askama::Template;
use logweir_diagnosis::Finding;

use super::entry::role;
use super::prose::Prose;
use crate::family::Family;
use crate::words;

/// With more, the drawing would be longer than the findings that it leads to.
const BRANCHES: usize = 10;

#[derive(Template)]
#[template(path = "chain.html")]
pub(super) struct Chain {
    label: String,
    role: &'static str,
    title: Prose,
    facts: String,
    effects: Vec<Chain>,
    /// The symptoms that are not drawn.
    more: usize,
}

impl Chain {
    pub(super) fn of(family: &Family<'_>, number: usize) -> Chain {
        let (branches, more) = family.main_branches(BRANCHES);
        let label = |symptom| format!("{number}.{}", family.place_of(symptom));
        let mut links = branches.into_iter().map(|(depth, it)| (depth, Chain::link(it, label(it)))).peekable();
        Chain { effects: nested(&mut links, 0), more, ..Chain::link(family.cause, number.to_string()) }
    }

    fn link(finding: &Finding, label: String) -> Chain {
        let facts = words::cluster_of_problem(finding).into_iter().chain(words::subject(finding));
        let facts = facts.chain(finding.link.clone()).collect::<Vec<_>>().join(": ");
        Chain { label, role: role(finding), title: Prose::title(finding), facts, effects: Vec::new(), more: 0 }
    }
}

/// Takes the links at `depth`, each with those that are deeper and come before the next.
fn nested(links: &mut Peekable<impl Iterator<Item = (usize, Chain)>>, depth: usize) -> Vec<Chain> {
    let mut level = Vec::new();
    while let Some((_, link)) = links.next_if(|(own, _)| *own >= depth) {
        level.push(Chain { effects: nested(links, depth + 1), ..link });
    }
    level
}
