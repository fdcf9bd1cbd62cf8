//! The rules file, `logweir.toml`: what a team has decided about its own findings. docs/rules.md describes it.

mod load;

use std::collections::BTreeMap;

use jiff::Timestamp;
use logweir_patterns::Catalogue;

pub use self::load::RulesError;
use crate::model::{Mute, Severity};
use crate::state::fault_ids;
use crate::time::Nanos;

/// The id of the finding that a `[[silence]]` gives.
pub const SILENCE_ID: &str = "log-silent";

/// The default has no rule.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Rules {
    /// The name of the file.
    pub file: Option<String>,
    /// Files and folders of signatures, as written.
    pub signatures: Vec<Setting>,
    /// By the name of the flag.
    pub defaults: BTreeMap<String, Setting>,
    pub(crate) mutes: Vec<Rule<Mute>>,
    pub(crate) overrides: Vec<Rule<Override>>,
    pub(crate) thresholds: Vec<Rule<Threshold>>,
    /// Each with how long the silence may last.
    pub(crate) silences: Vec<Rule<i64>>,
}

/// A value that the command makes sense of.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setting {
    pub value: String,
    pub line: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Rule<T> {
    /// `*` in it, and in the scope, stands for any text.
    pub(crate) id: String,
    pub(crate) scope: RuleScope,
    pub(crate) line: usize,
    pub(crate) effect: T,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct RuleScope {
    pub(crate) cluster: Option<String>,
    pub(crate) namespace: Option<String>,
    pub(crate) workload: Option<String>,
    pub(crate) node: Option<String>,
}

/// Where something happens, by the names that a scope may use.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    pub(crate) namespace: Option<String>,
    /// Without what a controller adds to the name of a pod. For a daemon of a node, its own name.
    pub(crate) workload: Option<String>,
    pub(crate) node: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Override {
    pub(crate) severity: Option<Severity>,
    pub(crate) labels: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Threshold {
    pub(crate) count: u64,
    pub(crate) within: Nanos,
}

impl Rules {
    /// The rules that hold in `cluster` at `now`.
    pub(crate) fn in_force(&self, cluster: Option<&str>, now: Timestamp) -> Rules {
        let mut rules = self.clone();
        rules.mutes.retain(|it| allows(&it.scope.cluster, cluster) && !it.effect.has_ended(now));
        rules.overrides.retain(|it| allows(&it.scope.cluster, cluster));
        rules.thresholds.retain(|it| allows(&it.scope.cluster, cluster));
        rules.silences.retain(|it| allows(&it.scope.cluster, cluster));
        rules
    }

    /// The clusters that must not be silent, and that a rule names in full.
    pub fn expected_clusters(&self) -> impl Iterator<Item = &str> {
        self.silences.iter().filter_map(|it| it.scope.cluster.as_deref()).filter(|name| !name.contains('*'))
    }

    /// A sentence, with file and line, for each id that no finding can have.
    pub fn unknown_ids(&self, catalogue: &Catalogue) -> Vec<String> {
        let known = || catalogue.iter().map(|it| it.id.as_str()).chain(fault_ids()).chain([SILENCE_ID]);
        let mutes = self.mutes.iter().map(|it| (&it.id, it.line));
        let overrides = self.overrides.iter().map(|it| (&it.id, it.line));
        let ids = mutes.chain(overrides).chain(self.thresholds.iter().map(|it| (&it.id, it.line)));
        let warning = |(id, line): (&String, usize)| {
            let likeness = |known: &&str| (strsim::jaro_winkler(id, known) * 100.0) as u8;
            let nearest = known().max_by_key(likeness).filter(|it| likeness(it) > 80);
            let hint = nearest.map(|it| format!("; did you mean {it}?")).unwrap_or_default();
            let file = self.file.as_deref().unwrap_or_default();
            format!("{file}:{line}: no signature, rule on state or template has the id {id}{hint}")
        };
        ids.filter(|(id, _)| !is_template_id(id) && !known().any(|it| is_like(id, it))).map(warning).collect()
    }
}

impl Mute {
    pub(crate) fn has_ended(&self, now: Timestamp) -> bool {
        self.until.is_some_and(|until| until <= now)
    }
}

impl<T> Rule<T> {
    /// Whether it is about one of `ids`, and every one of `places` is in its scope.
    pub(crate) fn holds_for(&self, ids: &[String], places: &[Place]) -> bool {
        ids.iter().any(|id| is_like(&self.id, id)) && places.iter().all(|place| self.scope.covers(place))
    }
}

impl RuleScope {
    pub(crate) fn covers(&self, place: &Place) -> bool {
        allows(&self.namespace, place.namespace.as_deref())
            && allows(&self.workload, place.workload.as_deref())
            && allows(&self.node, place.node.as_deref())
    }
}

fn allows(pattern: &Option<String>, name: Option<&str>) -> bool {
    pattern.as_ref().is_none_or(|pattern| name.is_some_and(|name| is_like(pattern, name)))
}

pub(crate) fn is_template_id(id: &str) -> bool {
    id.len() == 16 && id.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// `*` in `pattern` stands for any text.
pub fn is_like(pattern: &str, name: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = name.strip_prefix(first).and_then(|name| name.strip_suffix(last));
    inner.and_then(|inner| middle.split('*').try_fold(inner, |rest, part| Some(rest.split_once(part)?.1))).is_some()
}
