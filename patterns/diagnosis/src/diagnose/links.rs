//! Which problems follow from which. A link needs a reason to expect it, a path between the objects, and times that
//! fit, and it keeps its reason in words.

use logweir_objects::ObjectRef;
use logweir_patterns::{SubjectKind, innermost_error};

use super::problem::{Call, Link, Problem};
use super::search::Search;
use super::{Scene, calls, signature_links};
use crate::model::Reason;
use crate::parameters::{HEAD_START, TOGETHER};
use crate::state::{Blame, Fault, Impact};

/// Only this many of the worst problems are tried as causes, which bounds the work on logs full of them.
const CAUSES: usize = 300;
/// An innermost error of this many words is the same error wherever it stands.
const TELLING_WORDS: usize = 5;

/// `problems` have the worst first.
pub(super) fn link<'r>(problems: &mut [Problem<'r>], scene: Scene<'_, 'r>) {
    // What the state says of causes is surer than what logs do, so it is settled first.
    for of_state in [true, false] {
        for at in 0..problems.len() {
            let search = Search { problems, at, scene };
            let problem = search.problem();
            let link = match &problem.fault {
                Some(fault) if of_state && problem.reason != Reason::Usual => search.cause_of_fault(fault),
                None if !of_state && problem.reason.needs_action() => search.cause_of_records(),
                // A few failed calls mean something if the callee is known to be broken.
                None if !of_state && calls::may_be_symptom(problem, scene) => {
                    calls::callee_at_fault(search).filter(|it| problems[it.cause].fault.is_some())
                }
                _ => None,
            };
            if link.is_some() {
                problems[at].link = link;
            }
        }
    }
}

/// A problem, its cause, that one's cause, and so on. No link closes a circle, so this ends.
pub(super) fn lineage<'a>(problems: &'a [Problem<'_>], at: usize) -> impl Iterator<Item = usize> + 'a {
    std::iter::successors(Some(at), |at| problems[*at].link.as_ref().map(|link| link.cause))
}

impl<'a, 'r> Search<'a, 'r> {
    pub(super) fn problem(self) -> &'a Problem<'r> {
        &self.problems[self.at]
    }

    /// The problems that may be its cause, the worst first.
    pub(super) fn candidates(self) -> impl Iterator<Item = (usize, &'a Problem<'r>)> {
        let counts = |it: &Problem<'_>| it.reason.needs_action() || it.reason == Reason::Latent;
        let all = self.problems.iter().enumerate().take_while(move |(_, it)| counts(it)).take(CAUSES);
        all.filter(move |(at, _)| lineage(self.problems, *at).all(|it| it != self.at))
    }

    /// The worst candidate that was going on at the same time and passes `test`, which gives the reason.
    pub(super) fn find(self, test: impl Fn(&Problem<'r>) -> Option<String>) -> Option<Link> {
        let own = self.problem().span();
        let mut timely = self.candidates().filter(|(_, it)| it.span().widened(HEAD_START, TOGETHER).touches(own));
        timely.find_map(|(cause, it)| Some(Link { cause, why: test(it)? }))
    }

    /// The fault of `id`, or a node's failure that only its logs show.
    pub(super) fn fault_of(self, id: &ObjectRef, why: &str) -> Option<Link> {
        let id = self.scene.cluster.get(id).map_or(id, |object| &object.id);
        let is_known = |it: &Problem<'_>| it.fault.is_some() || it.scope() == Some(SubjectKind::Node) && it.is_active();
        // A pod that fits on no node names the nodes, and is not their trouble.
        let is_its = |it: &Problem<'_>| {
            it.affected.contains(id) && (id.kind != "Node" || it.subject.as_ref().is_some_and(|it| it.kind == "Node"))
        };
        let own = self.find(|it| (is_known(it) && it.subject.as_ref() == Some(id)).then(|| why.to_owned()));
        own.or_else(|| self.find(|it| (it.fault.is_some() && is_its(it)).then(|| why.to_owned())))
    }

    fn cause_of_fault(self, fault: &Fault<'r>) -> Option<Link> {
        let (problem, cluster) = (self.problem(), self.scene.cluster);
        let blamed = fault.blames.iter().find_map(|(blame, why)| match blame {
            // A cordon keeps new pods away and does nothing to those that are there.
            Blame::Object(id) => self.fault_of(id, why).filter(|it| {
                self.problems[it.cause]
                    .fault
                    .as_ref()
                    .is_none_or(|cause| cause.id != "node-cordoned" || fault.id == "pod-unschedulable")
            }),
            Blame::Call(address, class) => {
                let callee = cluster.callee(address, fault.subject.namespace.as_deref());
                calls::cause_behind(self, &Call { address: address.clone(), class: *class, callee })
            }
        });
        // A program that is not ready, or exits without a word, may have logged what it is waiting for.
        let logged_call = || {
            let is_unexplained = fault.error.is_empty() && matches!(fault.id, "probe-failed" | "container-crash-loop");
            let own = self.problems.iter().filter(|it| {
                is_unexplained && it.writers.contains(&fault.subject) && it.span().touches(problem.span())
            });
            own.filter_map(|it| it.call.as_ref()).find_map(|call| calls::cause_behind(self, call))
        };
        let daemon = || {
            let is_daemons = |it: &Problem<'_>| {
                let is_known = it.signature.is_some_and(|it| !it.harmless && it.subject != Some(SubjectKind::Pod));
                it.fault.is_none() && is_known && it.writers.is_empty() && it.hosts == problem.hosts
            };
            let why = "a daemon of that node fails at the same time";
            self.find(|it| (fault.id == "node-not-ready" && is_daemons(it) && it.is_active()).then(|| why.to_owned()))
        };
        blamed.or_else(logged_call).or_else(daemon).or_else(|| signature_links::listed_cause(self))
    }

    fn cause_of_records(self) -> Option<Link> {
        calls::callee_at_fault(self)
            .or_else(|| self.same_words())
            .or_else(|| signature_links::listed_cause(self))
            .or_else(|| self.broken_object())
            .or_else(|| calls::failing_alike(self))
            .or_else(|| calls::passed_on(self))
            .or_else(|| signature_links::companion(self))
            .or_else(|| signature_links::explained_beside(self))
    }

    /// A fault or an Event whose error the records repeat, or a fault whose signature they have.
    fn same_words(self) -> Option<Link> {
        let problem = self.problem();
        let members = &problem.records()?.group.members;
        self.find(|it| {
            // A controller logs the error that it also sends as an Event.
            let event = it
                .records()
                .map(|case| case.group.members[0])
                .filter(|it| it.kind.event.is_some() && members[0].kind.event.is_none());
            if event.is_some_and(|event| {
                event.statement().len() > 20 && members.iter().take(20).any(|it| it.says(event.statement()))
            }) {
                return Some("it tells of the same error".to_owned());
            }
            let fault = it.fault.as_ref().filter(|fault| fault.impact > Impact::Latent)?;
            let error = innermost_error(&fault.error);
            let is_telling = error.split_whitespace().count() >= TELLING_WORDS;
            let says = |words: &str| members.iter().take(20).any(|member| member.says(words));
            let is_repeated = is_telling && says(error) || fault.mark.contains([':', '/']) && says(&fault.mark);
            let is_same_kind = problem.signature.is_some_and(|it| it.is_kind_of(fault.id))
                && (problem.scope().is_none() || problem.subject == it.subject);
            (is_repeated || is_same_kind).then(|| "it tells of the same error".to_owned())
        })
    }

    /// A fault of what the records are about, of what wrote them, or of the node that they were written on.
    fn broken_object(self) -> Option<Link> {
        let (problem, cluster) = (self.problem(), self.scene.cluster);
        let case = problem.records()?;
        let is_broken = |it: &Problem<'_>| it.fault.is_some() && it.impact > Impact::Latent;
        let about = case.group.members.iter().take(20).filter_map(|member| member.series.topic.about.as_ref());
        let mut named: Vec<_> = about.map(|id| cluster.workload_of(id)).collect();
        let names = case.group.names();
        for (namespace, name) in names.ranked().into_iter().take(3).filter_map(|(name, ..)| name.split_once('/')) {
            let kinds = ["Pod", "ReplicaSet", "StatefulSet", "Deployment", "Job", "PersistentVolumeClaim"].into_iter();
            named.extend(
                kinds
                    .filter_map(|kind| cluster.get(&ObjectRef::new(kind, Some(namespace), name)))
                    .map(|it| cluster.workload_of(&it.id)),
            );
        }
        let of_named = || {
            self.find(|it| {
                named
                    .iter()
                    .find(|id| is_broken(it) && it.subject.as_ref() == Some(id))
                    .map(|id| format!("its records name {id}"))
            })
        };
        let of_writer = || {
            self.find(|it| {
                it.subject
                    .as_ref()
                    .filter(|id| is_broken(it) && problem.writers.contains(id))
                    .map(|id| format!("{id} writes it"))
            })
        };
        let of_node = || {
            let node = ObjectRef::new("Node", None, problem.hosts.first().filter(|_| problem.hosts.len() == 1)?);
            let is_daemons =
                problem.writers.is_empty() && (case.began_late() || problem.scope() == Some(SubjectKind::Node));
            self.find(|it| {
                (is_daemons && it.impact == Impact::Cluster && it.concerns(&node))
                    .then(|| format!("it is written on {}", node.name))
            })
        };
        of_named().or_else(of_writer).or_else(of_node)
    }
}
