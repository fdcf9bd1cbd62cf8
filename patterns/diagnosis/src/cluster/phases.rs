//! The times in which a cluster is expected to complain: its installation, an upgrade, a node's boot, a rollout
//! of its control plane.

use std::collections::BTreeMap;

use logweir_objects::{Detail, Object, Run, State};

use crate::model::Reason;
use crate::parameters::{BOOT, CONTROL_PLANE_ROLLOUT, SETTLING};
use crate::time::{MINUTE, Span, Time, elapsed};

pub(crate) struct Phases<'s>(Vec<Phase<'s>>);

struct Phase<'s> {
    reason: Reason,
    span: Span,
    /// `None` if all of the cluster feels it.
    node: Option<&'s str>,
}

impl<'s> Phases<'s> {
    pub(super) fn of(state: &'s State) -> Phases<'s> {
        let mut phases = Vec::new();
        let mut add = |reason, first, last, node| phases.push(Phase { reason, span: Span { first, last }, node });
        for version in state.of_kind("ClusterVersion") {
            let Detail::Updates(updates) = &version.detail else { continue };
            let mut superseded = i64::MAX;
            for (at, update) in updates.iter().enumerate() {
                let last = update.completed.unwrap_or(superseded).saturating_add(SETTLING);
                match update.started {
                    _ if at + 1 == updates.len() => add(Reason::Installation, i64::MIN, last, None),
                    Some(started) => add(Reason::Upgrade, started, last, None),
                    None => {}
                }
                superseded = update.started.unwrap_or(superseded);
            }
        }
        let nodes = state.of_kind("Node");
        if let Some(born) = nodes.iter().filter_map(|node| node.created).min() {
            add(Reason::Installation, i64::MIN, born.saturating_add(BOOT), None);
        }
        let mut starts: BTreeMap<&str, Vec<i64>> = BTreeMap::new();
        for pod in state.of_kind("Pod").iter().filter_map(|object| object.pod()) {
            let running =
                pod.statuses.iter().filter_map(|it| if let Run::Running { since } = it.run { since } else { None });
            starts.entry(pod.node.as_deref().unwrap_or_default()).or_default().extend(running);
        }
        for node in nodes {
            let is_central = |role: &String| role == "master" || role == "control-plane";
            let is_felt_by_all = nodes.len() == 1 || node.node().is_some_and(|node| node.roles.iter().any(is_central));
            let name = Some(node.id.name.as_str()).filter(|_| !is_felt_by_all);
            let ready = node.condition("Ready").filter(|ready| ready.is_true()).and_then(|ready| ready.since);
            let joined = node.created.map(|created| Span {
                first: created,
                last: ready.filter(|it| elapsed(created, *it) < 15 * MINUTE).unwrap_or(created),
            });
            for span in joined.into_iter().chain(starts.get_mut(node.id.name.as_str()).and_then(|it| common_start(it)))
            {
                let Span { first, last } = span.widened(BOOT, BOOT);
                add(Reason::Boot, first, last, name);
            }
        }
        // OpenShift runs a pod to replace each member of its control plane.
        let is_installer = |pod: &&Object| {
            let is_felt =
                pod.id.namespace.as_ref().is_some_and(|it| it.ends_with("kube-apiserver") || it.ends_with("etcd"));
            is_felt && pod.id.name.starts_with("installer-") && pod.status.phase != "Failed"
        };
        for began in state.of_kind("Pod").iter().filter(is_installer).filter_map(|pod| pod.created) {
            add(Reason::Rollout, began, began.saturating_add(CONTROL_PLANE_ROLLOUT), None);
        }
        Phases(phases)
    }

    /// The phase that a record at `time` on `node` falls in.
    pub(crate) fn at(&self, time: Time, node: Option<&str>) -> Option<Reason> {
        let is_felt = |phase: &Phase<'_>| phase.node.is_none() || phase.node == node;
        self.0.iter().find(|phase| phase.span.contains(time) && is_felt(phase)).map(|phase| phase.reason)
    }
}

/// When most of a node's containers started at once, as they do after a boot.
fn common_start(starts: &mut [i64]) -> Option<Span> {
    starts.sort_unstable();
    let mut runs = starts.chunk_by(|earlier, later| elapsed(*earlier, *later) <= MINUTE);
    let run = runs.rfind(|run| run.len() >= 3 && run.len() * 2 >= starts.len())?;
    Some(Span { first: run[0], last: run[run.len() - 1] })
}
