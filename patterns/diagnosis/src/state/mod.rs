//! What the state of a cluster shows to be broken. docs/internals/adding-a-rule.md tells how to add a rule.
//!
//! A rule looks at the objects, and at the `remarks` that Events and daemons make about them, and gives [`Fault`]s.
//! A fault claims the records that only restate it, and says what it may follow from.

mod admission;
mod alert;
mod conditions;
mod crash;
mod fault;
pub(crate) mod kubectl;
pub(crate) mod loopback;
mod node;
mod patient;
mod peer;
mod pod;
mod probe;
mod reference;
mod remarks;
mod revision;
mod schedule;
mod service;
mod setup;
mod storage;
mod workload;

use logweir_objects::Object;
use logweir_patterns::failure::Failure;
use logweir_patterns::{Advice, Catalogue};

pub(crate) use self::crash::wanted_endings;
pub(crate) use self::fault::{Blame, Fault, Impact, Proof};
use self::remarks::Remarks;
use crate::cluster::Cluster;
use crate::diagnose::logs::Logs;
use crate::rollup::Sample;
use crate::scrub::Scrubber;
use crate::time::{Nanos, Time};

struct Rule {
    /// The ids that it gives, besides those of signatures.
    ids: &'static [&'static str],
    /// Adds its faults to those of the rules before it.
    faults: for<'a, 'r> fn(&Context<'a, 'r>, &mut Vec<Fault<'r>>),
}

/// What is wrong with a pod explains its workload and its Service, so pods come first.
const RULES: &[Rule] = &[
    node::RULE,
    pod::RULE,
    storage::RULE,
    admission::RULE,
    workload::RULE,
    service::RULE,
    peer::RULE,
    reference::RULE,
    conditions::RULE,
    alert::RULE,
];

/// The ids that the rules give, which a rules file may name.
pub(crate) fn fault_ids<'a>() -> impl Iterator<Item = &'a str> {
    RULES.iter().flat_map(|rule| rule.ids).copied()
}

/// What a rule has to go on.
pub(crate) struct Context<'a, 'r> {
    cluster: &'a Cluster<'r>,
    logs: &'a Logs<'r>,
    catalogue: &'r Catalogue,
    remarks: Remarks<'r>,
    scrubber: Scrubber,
}

pub(crate) fn faults<'r>(
    cluster: &Cluster<'r>,
    logs: &Logs<'r>,
    catalogue: &'r Catalogue,
    scrubber: Scrubber,
) -> Vec<Fault<'r>> {
    let mut faults = Vec::new();
    if !cluster.state.is_empty() {
        let context =
            Context { cluster, logs, catalogue, remarks: Remarks::of(logs.rollup, cluster, catalogue), scrubber };
        RULES.iter().for_each(|rule| (rule.faults)(&context, &mut faults));
    }
    debug_assert!(
        faults.iter().all(|it| fault_ids().any(|id| id == it.id) || catalogue.get(it.id).is_some()),
        "a fault's id is not among the `ids` of its rule"
    );
    faults
}

impl<'r> Context<'_, 'r> {
    fn objects(&self, kind: &str) -> &'r [Object] {
        self.cluster.state.of_kind(kind)
    }

    /// Whether `time` is known to be less than `length` before now.
    fn is_within(&self, time: Option<Time>, length: Nanos) -> bool {
        self.cluster.age(time).is_some_and(|age| age < length)
    }

    /// What the most precise signature of a record says of it, else what its error means.
    fn advice(&self, sample: &Sample) -> Option<Advice> {
        let (text, signatures) = (
            self.scrubber.whole(&sample.text()),
            self.catalogue.most_precise(&sample.kind.signatures, |it| it.sequence.is_none()),
        );
        let mut advice = signatures.into_iter().filter(|it| !it.harmless).map(|signature| signature.advice(&text));
        advice
            .find(|it| !it.cause.is_empty() && !it.check.is_empty())
            .or_else(|| Some(Failure::of(&text)?.advice(&text)))
    }

    /// Text from the input, to stand in a sentence of ours.
    fn quoted(&self, text: &str) -> String {
        self.scrubber.quoted(text)
    }
}
