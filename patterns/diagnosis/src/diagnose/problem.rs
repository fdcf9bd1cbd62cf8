//! What is ranked and told: a fault of the state with the records that restate it, or a case of records alone.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use logweir_objects::{Address, ObjectRef};
use logweir_parsers::Level;
use logweir_patterns::failure::Class;
use logweir_patterns::{Signature, SubjectKind};

use super::group::Group;
use super::judge::Case;
use super::member::Member;
use super::ruling::Ruling;
use super::split::is_of_control_plane;
use super::{Scene, split};
use crate::cluster::{Callee, is_control_plane};
use crate::model::Reason;
use crate::parameters::{MANY_WORKLOADS, OUTAGE_RECORDS};
use crate::rollup::cell;
use crate::state::{Fault, Impact, Proof};
use crate::time::{Span, Time};

pub(crate) struct Problem<'r> {
    /// One of these two is there, or both.
    pub(crate) fault: Option<Fault<'r>>,
    pub(crate) case: Option<Case<'r>>,
    pub(crate) reason: Reason,
    pub(crate) impact: Impact,
    pub(crate) subject: Option<ObjectRef>,
    pub(crate) affected: BTreeSet<ObjectRef>,
    /// That of its records, or the one that tells of the same as its fault.
    pub(super) signature: Option<&'r Signature>,
    /// The workloads that wrote its records, and the nodes on which it happens.
    pub(super) writers: BTreeSet<ObjectRef>,
    pub(super) hosts: BTreeSet<&'r str>,
    pub(super) call: Option<Call<'r>>,
    pub(crate) link: Option<Link>,
    /// A cause and a check for records that have no signature, and the state that they rest on.
    pub(crate) advice: Option<(String, String)>,
    /// In place of a template.
    pub(crate) title: Option<String>,
    pub(crate) proofs: Vec<Proof<'r>>,
    pub(crate) ruling: Ruling,
}

pub(crate) struct Link {
    /// The place of its cause in the list.
    pub(crate) cause: usize,
    pub(crate) why: String,
}

/// What records say that they failed to reach.
#[derive(Clone)]
pub(super) struct Call<'r> {
    pub(super) address: Address,
    pub(super) class: Class,
    pub(super) callee: Callee<'r>,
}

impl<'r> Problem<'r> {
    pub(super) fn of_fault(mut fault: Fault<'r>, is_usual: bool, scene: Scene<'_, 'r>) -> Problem<'r> {
        let mut records = std::mem::take(&mut fault.records);
        let mut seen = foldhash::HashSet::default();
        records.retain(|member| seen.insert(member.identity()) && fault.impact > Impact::Latent);
        let signature = scene.catalogue.get(fault.id);
        let is_signed = |it: &&Signature| records.iter().any(|member| member.kind.key.signatures.contains(&it.id));
        let group = Group::new(signature.filter(is_signed), records, scene.logs.rollup.width);
        let node = |id: &ObjectRef| {
            if id.kind == "Node" {
                scene.cluster.get(id).map(|it| it.id.name.as_str())
            } else {
                scene.cluster.node_of(id)
            }
        };
        Problem {
            case: group.map(|group| Case::whole(group, scene.logs)),
            reason: match fault.impact {
                _ if is_usual => Reason::Usual,
                Impact::Latent => Reason::Latent,
                _ => Reason::State,
            },
            impact: fault.impact,
            subject: Some(fault.subject.clone()),
            affected: fault.affected.iter().filter(|it| **it != fault.subject).cloned().collect(),
            signature,
            writers: BTreeSet::new(),
            hosts: fault.affected.iter().chain([&fault.subject]).filter_map(node).collect(),
            call: None,
            link: None,
            advice: None,
            title: None,
            proofs: Vec::new(),
            ruling: Ruling::default(),
            fault: Some(fault),
        }
    }

    pub(super) fn of_case(case: Case<'r>, scene: Scene<'_, 'r>) -> Problem<'r> {
        let (cluster, signature) = (scene.cluster, case.group.signature);
        let mut subjects: BTreeMap<ObjectRef, u64> = BTreeMap::new();
        let (mut writers, mut hosts, mut about) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        let mut are_all_about = true;
        for slice in case.group.series_in(case.episode.span) {
            let member = Member { kind: slice.kind, series: slice.series };
            if let Some(subject) = split::subject(member, signature, scene) {
                let count = subjects.entry(subject).or_default();
                *count = count.saturating_add(cell::total(slice.cells));
            }
            let writer = &scene.logs.rollup.writers[member.series.writer].identity;
            writers.extend(cluster.workload_writing(writer).filter(|_| member.kind.event.is_none()));
            // A stray record, as from the moment of a rollout, does not put the failure on its node.
            let is_stray =
                cell::total(slice.cells) == 1 && case.episode.count >= OUTAGE_RECORDS && case.group.members.len() < 10;
            hosts.extend(split::host(member, scene).filter(|_| !is_stray));
            about.extend(member.series.topic.about.iter().map(|id| cluster.workload_of(id)));
            are_all_about &= member.series.topic.about.is_some();
        }
        let scope = signature.and_then(|signature| signature.subject);
        let families: BTreeSet<_> = subjects.keys().map(split::family).collect();
        let only_node = hosts.first().filter(|_| hosts.len() == 1).map(|name| ObjectRef::new("Node", None, name));
        let busiest = subjects.iter().min_by_key(|(_, count)| Reverse(**count)).map(|(id, _)| id.clone());
        let subject = match about.first() {
            _ if families.len() >= MANY_WORKLOADS && scope == Some(SubjectKind::Pod) => only_node.or(busiest),
            // What a daemon says of one workload and of no other is that workload's trouble.
            Some(only) if about.len() == 1 && are_all_about && writers.is_empty() && signature.is_none() => {
                Some(only.clone())
            }
            // Those who cannot reach a part of the control plane are not what must be fixed.
            _ if signature.is_some_and(is_of_control_plane) => {
                subjects.keys().find(|id| is_its_server(id, signature)).cloned()
            }
            // A server logs the logins that it refuses, and it is the client that has the wrong password.
            _ if case.group.class() == Some(Class::Denied) => {
                let is_client =
                    |id: &&ObjectRef| subjects.keys().any(|other| other != *id && cluster.is_set_to_call(id, other));
                subjects.keys().find(is_client).cloned().or(busiest)
            }
            _ => busiest,
        };
        let call = case.group.call().map(|(address, class, member)| {
            let writer = &scene.logs.rollup.writers[member.series.writer].identity;
            let namespace = writer.namespace.clone().or_else(|| cluster.workload_writing(writer)?.namespace);
            Call { address: address.clone(), class, callee: cluster.callee(address, namespace.as_deref()) }
        });
        let impact = match &call {
            _ if case.crashes().is_some() || case.ends_runs() => Impact::Down,
            // While the state shows the control plane to be ready, only a stream of errors says otherwise.
            _ if signature.is_some_and(|it| is_of_control_plane(it) && !it.id.contains("slow")) => {
                let is_stream =
                    case.episode.is_persistent() && (!scene.has_state || case.episode.count >= OUTAGE_RECORDS * 5);
                if is_stream { Impact::Cluster } else { Impact::Minor }
            }
            Some(call) if call.callee != Callee::Outside => Impact::Degraded,
            _ if case.group.level() == Some(Level::Fatal) || signature.is_some_and(|it| it.decisive) => {
                Impact::Degraded
            }
            _ => Impact::Minor,
        };
        let affected = subjects.into_keys().chain(about).filter(|id| Some(id) != subject.as_ref()).collect();
        let (fault, link, advice) = (None, None, None);
        // A paste's lines were picked to be read, so each wording of the failure is shown.
        let mut wordings: Vec<_> = case.group.members.iter().filter(|_| scene.logs.is_paste()).collect();
        wordings.dedup_by_key(|it| it.kind.key.template_id);
        let proof = |it: &&Member<'r>| Some(Proof::Record { writer: it.series.writer, sample: it.series.sample()? });
        let proofs = wordings.iter().filter(|_| wordings.len() > 1).filter_map(proof).collect();
        Problem {
            reason: case.reason,
            case: Some(case),
            fault,
            impact,
            subject,
            affected,
            signature,
            writers,
            hosts,
            call,
            link,
            advice,
            title: None,
            proofs,
            ruling: Ruling::default(),
        }
    }

    /// Its case, unless that only restates a fault.
    pub(crate) fn records(&self) -> Option<&Case<'r>> {
        self.case.as_ref().filter(|_| self.fault.is_none())
    }

    pub(crate) fn is_active(&self) -> bool {
        self.fault
            .as_ref()
            .map_or_else(|| self.records().is_some_and(|case| case.is_active), |fault| fault.until.is_none())
    }

    /// When it was going on, as far as is known. What lasts has no end.
    pub(super) fn span(&self) -> Span {
        match (&self.fault, self.records().filter(|case| case.is_timed)) {
            (Some(fault), _) => Span { first: fault.since.unwrap_or(i64::MIN), last: fault.until.unwrap_or(i64::MAX) },
            (None, Some(case)) if case.is_active => Span { last: Time::MAX, ..case.episode.span },
            (None, Some(case)) => case.episode.span,
            (None, None) => Span { first: Time::MIN, last: Time::MAX },
        }
    }

    pub(super) fn concerns(&self, id: &ObjectRef) -> bool {
        self.subject.as_ref() == Some(id) || self.affected.contains(id)
    }

    pub(super) fn is_of_control_plane(&self) -> bool {
        self.signature.is_some_and(is_of_control_plane)
    }

    pub(super) fn scope(&self) -> Option<SubjectKind> {
        self.signature.and_then(|signature| signature.subject)
    }
}

fn is_its_server(id: &ObjectRef, signature: Option<&Signature>) -> bool {
    let part = signature.and_then(|signature| signature.id.split('-').next());
    is_control_plane(&id.name) && part.is_some_and(|part| id.name.contains(part))
}
