//! What is the matter with each pod. Pods of one workload with the same trouble are one fault.

use std::collections::BTreeMap;

use logweir_objects::{ContainerStatus, Object, ObjectRef, Pod, Run};

use super::fault::{folded, with_others};
use super::patient::{Patient, Trouble};
use super::{Context, Fault, Impact, Rule, crash, kubectl, probe, revision, schedule, setup};
use crate::cluster::{has_ended, is_control_plane, is_ready, is_resolver, stem};
use crate::parameters::{CRASH_GAP, RECENT, SLOW_START, STALE, STARTING, STUCK_DELETION};

pub(super) const RULE: Rule = Rule {
    ids: &[
        "container-crash-loop",
        "container-oom-killed",
        "container-start-failed",
        "image-pull-backoff",
        "pod-evicted",
        "pod-failed",
        "pod-not-scheduled",
        "pod-on-lost-node",
        "pod-sandbox-failed",
        "pod-stuck-creating",
        "pod-stuck-initializing",
        "pod-stuck-terminating",
        "pod-unschedulable",
        "probe-failed",
        "program-listens-on-loopback",
        "reference-missing",
        "volume-mount-failed",
    ],
    faults,
};

fn faults<'r>(cx: &Context<'_, 'r>, faults: &mut Vec<Fault<'r>>) {
    let mut wards: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for object in cx.objects("Pod") {
        let Some((pod, (trouble, status))) = object.pod().and_then(|pod| Some((pod, trouble(cx, object, pod)?))) else {
            continue;
        };
        let workload = cx.cluster.workload_of(&object.id);
        // A sandbox is the node's to make. Pods that do not tell their owner go by their names.
        let node = pod.node.as_deref().filter(|_| trouble == Trouble::Sandbox);
        let name = if workload.kind == "Pod" { stem(&workload.name, pod.node.as_deref(), "") } else { &workload.name };
        let key = (workload.namespace.clone(), name.to_owned(), workload.kind.clone(), trouble, node);
        wards.entry(key).or_default().push((workload, object, pod, status));
    }
    let mut of_nodes = Vec::new();
    for ((.., trouble, _), pods) in &wards {
        let patients =
            pods.iter().map(|(workload, object, pod, status)| Patient { object, pod, workload, status: *status });
        let patients: Vec<_> = patients.collect();
        // The one that most is known of speaks for all.
        let known = |it: &&Patient<'_, 'r>| {
            (crash::has_last_words(cx, it), cx.remarks.about(&it.object.id).count().min(3), it.object.updated)
        };
        let Some(first) = patients.iter().rev().max_by_key(known) else { continue };
        let mut fault = tell(cx, first, *trouble);
        complete(cx, &mut fault, first, &patients);
        if *trouble == Trouble::Sandbox {
            of_nodes.extend(setup::of_node(cx, first, &mut fault));
        }
        faults.push(fault);
    }
    let by_node = folded(of_nodes.into_iter().map(|fault| ((fault.subject.clone(), fault.id), fault)));
    faults.extend(
        folded(by_node.into_iter().map(|(_, fault)| (fault.cause.clone(), fault))).into_iter().map(with_others),
    );
}

fn trouble<'r>(
    cx: &Context<'_, 'r>,
    object: &'r Object,
    pod: &'r Pod,
) -> Option<(Trouble, Option<&'r ContainerStatus>)> {
    let node = pod.node.as_deref().and_then(|name| cx.cluster.get(&ObjectRef::new("Node", None, name)));
    let node_ready = node.and_then(|node| node.condition("Ready"));
    let of_pod = |trouble| Some((trouble, None));
    match (object.status.phase.as_str(), object.status.reason.as_str()) {
        ("Succeeded", _) => return None,
        (_, "Evicted") => return of_pod(Trouble::Evicted),
        // The kubelet ends its pods when its machine shuts down, and their owners replace them.
        ("Failed", "Shutdown" | "NodeShutdown" | "Terminated" | "Preempting" | "ContainerStatusUnknown") => {
            return None;
        }
        ("Failed", _) => {
            let failed = pod.statuses.iter().find(|it| matches!(&it.run, Run::Ended(exit) if !exit.is_success()));
            return is_unredeemed(cx, object).then_some((Trouble::Failed, failed));
        }
        // What such a pod says of itself is as old as its kubelet's last word.
        _ if node_ready.is_some_and(|ready| ready.status == "Unknown") => return of_pod(Trouble::OnLostNode),
        (_, "Terminating") => return is_overdue(cx, object).then_some((Trouble::Terminating, None)),
        _ if object.deleted.is_some() => return is_overdue(cx, object).then_some((Trouble::Terminating, None)),
        _ => {}
    }
    if let Some(found) = pod.statuses.iter().find_map(|status| Some((of_container(cx, object, status)?, Some(status))))
    {
        return Some(found);
    }
    let is_scheduled = pod.node.is_some() || pod.statuses.iter().any(|status| status.run != Run::Unknown);
    let says = |words: &[&str]| {
        cx.remarks.saying(&object.id, words).filter(|it| cx.is_within(Some(it.last()), RECENT) || is_scheduled)
    };
    let is_young = |length| cx.is_within(object.created, length);
    let unready = pod.statuses.iter().find(|status| !status.is_ready && matches!(status.run, Run::Running { .. }));
    let found = if is_ready(object) || object.status.phase.is_empty() {
        return None;
    } else if object.status.phase == "Pending" && !is_scheduled {
        let is_gated = object.condition("PodScheduled").is_some_and(|it| it.reason == "SchedulingGated");
        let is_refused =
            object.condition("PodScheduled").is_some_and(|it| it.is_false()) || says(&["FailedScheduling"]).is_some();
        // In a rollout, a new pod may need the place of an old one that is still stopping.
        let is_leaving = |it: &&Object| it.deleted.is_some() && !is_overdue(cx, it);
        let is_next =
            is_young(RECENT) && cx.cluster.pods_of(&cx.cluster.workload_of(&object.id)).iter().any(is_leaving);
        (!is_gated && !is_next && !is_young(if is_refused { STARTING / 4 } else { STARTING }))
            .then_some(Trouble::Unscheduled)?
    } else if node_ready.is_some_and(|ready| ready.is_false()) {
        Trouble::OnLostNode
    } else if let Some(status) = unready {
        let since = if let Run::Running { since } = status.run { since.or(object.created) } else { None };
        let is_said = says(&["probe failed", "Probe failed"]).is_some_and(|it| it.series.count >= 3);
        let is_starting = cx.is_within(
            since,
            if is_said {
                STARTING / 2
            } else if status.is_init {
                SLOW_START
            } else {
                STARTING
            },
        );
        return (!is_starting)
            .then_some((if status.is_init { Trouble::Initializing } else { Trouble::Unready }, Some(status)));
    } else if object.status.phase != "Pending" {
        // Its containers are ready and it is not: it waits for a readiness gate, or its node was lost for a while.
        return None;
    } else if let Some(remark) = says(&setup::MOUNT_FAILURES).or_else(|| says(&setup::SANDBOX_FAILURES)) {
        let is_of_mount = setup::MOUNT_FAILURES.iter().any(|word| remark.says(word));
        (!is_young(STARTING / 4)).then_some(if is_of_mount { Trouble::Mount } else { Trouble::Sandbox })?
    } else if setup::missing_reference(cx, object).is_some() && !is_young(STARTING / 2) {
        Trouble::Mount
    } else {
        (!is_young(SLOW_START)).then_some(Trouble::Creating)?
    };
    of_pod(found)
}

fn of_container(cx: &Context<'_, '_>, object: &Object, status: &ContainerStatus) -> Option<Trouble> {
    let reason = if let Run::Waiting { reason, .. } = &status.run { reason.as_str() } else { "" };
    let could_not_start =
        status.exit().is_some_and(|exit| matches!(exit.reason.as_str(), "StartError" | "ContainerCannotRun"));
    match reason {
        _ if reason.contains("Image") || reason == "RegistryUnavailable" => Some(Trouble::Image),
        "CreateContainerConfigError" => Some(Trouble::Config),
        _ if reason.ends_with("Error") || (could_not_start && !status.is_ready) => Some(Trouble::Start),
        "CrashLoopBackOff" => Some(Trouble::Crash),
        _ => (crash::is_crashing(cx, object, status) && !cx.is_within(object.created, STARTING / 4))
            .then_some(Trouble::Crash),
    }
}

fn is_overdue(cx: &Context<'_, '_>, pod: &Object) -> bool {
    match pod.deleted {
        Some(_) => cx.cluster.age(pod.deleted).is_some_and(|age| age > STUCK_DELETION),
        // A description tells how long it has lasted; a row does not, and leaves it to the Events.
        None if pod.status.message.is_empty() => cx.remarks.saying(&pod.id, &["FailedKillPod"]).is_some(),
        None => {
            pod.status.message.contains(['h', 'd', 'y'])
                || pod.status.message.contains('m') && !pod.status.message.starts_with('<')
        }
    }
}

/// Whether a pod that has failed still matters: no later pod of its workload has succeeded or is running well.
fn is_unredeemed(cx: &Context<'_, '_>, pod: &Object) -> bool {
    let does_well =
        |other: &&Object| other.created >= pod.created && (other.status.phase == "Succeeded" || is_ready(other));
    let job = pod.owner.as_ref().and_then(|owner| cx.cluster.get(owner)).filter(|owner| owner.id.kind == "Job");
    // OpenShift's operators run a pod for each attempt to install a revision, and say themselves if none works.
    let is_attempt = pod.owner.as_ref().is_some_and(|owner| owner.kind == "ConfigMap");
    !is_attempt
        && !job.is_some_and(|job| job.condition("Complete").is_some_and(|it| it.is_true()))
        && !cx.cluster.pods_of(&cx.cluster.workload_of(&pod.id)).iter().any(does_well)
}

fn tell<'r>(cx: &Context<'_, 'r>, patient: &Patient<'_, 'r>, trouble: Trouble) -> Fault<'r> {
    match trouble {
        Trouble::Unscheduled => schedule::unscheduled(cx, patient),
        Trouble::Image => setup::image(cx, patient),
        Trouble::Config | Trouble::Start => setup::container(cx, patient),
        Trouble::Mount => setup::mount(cx, patient),
        Trouble::Sandbox | Trouble::Creating => setup::creating(cx, patient),
        Trouble::Initializing => crash::initializing(cx, patient),
        Trouble::Crash => probe::killing(cx, patient).unwrap_or_else(|| crash::crashing(cx, patient)),
        Trouble::Failed if patient.status.is_some() => crash::crashing(cx, patient),
        Trouble::Unready => probe::unready(cx, patient),
        Trouble::OnLostNode => on_lost_node(cx, patient),
        Trouble::Evicted | Trouble::Failed => ended_by_kubelet(cx, patient),
        Trouble::Terminating => terminating(patient),
    }
}

/// What all faults of pods have: who else has it, how much of the workload is left, and what changed.
fn complete<'r>(cx: &Context<'_, 'r>, fault: &mut Fault<'r>, first: &Patient<'_, 'r>, all: &[Patient<'_, 'r>]) {
    fault.affected.extend(all.iter().map(|it| it.object.id.clone()).filter(|id| *id != fault.subject));
    fault.records.extend(all.iter().flat_map(|it| cx.remarks.restating(&it.object.id)));
    let began = |it: &Patient<'_, 'r>| it.object.condition("Ready").and_then(|ready| ready.since).or(it.object.created);
    fault.since = fault.since.or(all.iter().filter_map(began).min());
    if let Some(crashes) = fault.crashes {
        // Each restart renews a pod's conditions. The loop is at least as old as its back-offs add up to.
        let least = i64::try_from(crashes.saturating_sub(6)).unwrap_or(0).saturating_mul(CRASH_GAP - STARTING);
        let reckoned = cx
            .cluster
            .now
            .filter(|_| least > 0)
            .map(|now| now.saturating_sub(least).max(first.object.created.unwrap_or(0)));
        fault.since = fault.since.into_iter().chain(reckoned).min();
    }
    let pods = cx.cluster.pods_of(first.workload);
    let is_well =
        |pod: &&Object| is_ready(pod) && all.iter().all(|it| it.object.id != pod.id || fault.crashes.is_some());
    let is_vital =
        is_resolver(first.workload) || (first.workload.kind == "Pod" && is_control_plane(&first.workload.name));
    fault.impact = match pods.iter().any(is_well) {
        _ if all.iter().all(|it| has_ended(it.object)) && fault.id != "pod-evicted"
            || fault.id == "pod-stuck-terminating" =>
        {
            Impact::Minor
        }
        true => Impact::Degraded,
        false if is_vital => Impact::Cluster,
        false => Impact::Down,
    };
    if all.iter().all(|it| has_ended(it.object)) {
        let ended = all.iter().filter_map(|it| it.object.updated).max();
        let is_replaced = pods.iter().any(is_well) && !cx.is_within(ended, RECENT);
        fault.until = ended.filter(|_| is_replaced || !cx.is_within(ended, STALE));
    } else if !matches!(fault.id, "pod-on-lost-node" | "pod-stuck-terminating") {
        revision::compare(cx, fault, first, all);
    }
}

fn on_lost_node<'r>(cx: &Context<'_, 'r>, patient: &Patient<'_, 'r>) -> Fault<'r> {
    let node = ObjectRef::new("Node", None, patient.pod.node.as_deref().unwrap_or_default());
    let mut fault = patient.fault("pod-on-lost-node", " has pods on a node that is not ready");
    match patient.object.condition("Ready") {
        Some(ready) => fault.shows_condition(patient.object, ready),
        None => fault.shows(patient.object, &patient.object.status.quote, format!("on {node}")),
    }
    fault.since = cx.cluster.get(&node).and_then(|node| node.condition("Ready")?.since);
    fault.advise(
        format!("{node} is not ready, so its pods cannot start and get no traffic."),
        format!("{}.", kubectl::on(&node, "describe")),
    );
    fault.blame(node.clone(), format!("its pod runs on {}", node.name));
    fault
}

fn ended_by_kubelet<'r>(cx: &Context<'_, 'r>, patient: &Patient<'_, 'r>) -> Fault<'r> {
    let (object, status) = (patient.object, &patient.object.status);
    let remark = cx.remarks.saying(&object.id, &[if status.reason.is_empty() { "Failed" } else { &status.reason }]);
    let message =
        Some(status.message.as_str()).filter(|it| !it.is_empty()).or(remark.map(|it| it.statement())).unwrap_or("");
    let is_evicted = status.reason == "Evicted";
    let mut fault = match is_evicted {
        true => patient.fault("pod-evicted", " had pods evicted"),
        false => patient.fault("pod-failed", " has pods that failed"),
    };
    fault.shows(object, &status.quote, format!("{} {} {message}", status.phase, status.reason));
    fault.shows_record(remark);
    fault.error = message.to_owned();
    let is_own_limit = message.contains("exceeds the") || message.contains("exceeded its");
    let cause = match message {
        "" if is_evicted => "The kubelet evicted them, for lack of memory or disk on the node, or because they passed a limit on local storage.".to_owned(),
        "" => format!("The kubelet ended or refused them ({}).", status.reason),
        _ => format!("The kubelet says {}.", cx.quoted(message)),
    };
    let node = patient.pod.node.as_deref().map(|name| ObjectRef::new("Node", None, name));
    let check = match &node {
        _ if is_own_limit => format!(
            "Find what fills the pod's local storage, or raise its limit: {}.",
            kubectl::on(patient.workload, "edit")
        ),
        Some(node) => format!("Read the conditions and the allocated resources in {}.", kubectl::on(node, "describe")),
        None => format!("{} has the kubelet's reason.", patient.describe()),
    };
    fault.advise(cause, check);
    node.into_iter()
        .filter(|_| !is_own_limit)
        .for_each(|node| fault.blame(node.clone(), format!("{} ended its pods", node.name)));
    fault
}

fn terminating<'r>(patient: &Patient<'_, 'r>) -> Fault<'r> {
    let object = patient.object;
    let mut fault = patient.fault("pod-stuck-terminating", " has a pod that is stuck terminating");
    fault.shows(object, &object.status.quote, "it is past the time by which it should be gone");
    fault.since = object.deleted;
    let cause = match &object.finalizers[..] {
        [] => "Its kubelet cannot stop a container or unmount a volume, or a finalizer holds it.".to_owned(),
        finalizers => {
            format!("It waits for the finalizer {}, whose controller has not removed it.", finalizers.join(", "))
        }
    };
    fault.advise(
        cause,
        format!(
            "Read metadata.finalizers in {}, then the kubelet's log on its node.",
            kubectl::with(&object.id, "get", "-o yaml")
        ),
    );
    patient
        .pod
        .node
        .iter()
        .for_each(|name| fault.blame(ObjectRef::new("Node", None, name), format!("its pod is on {name}")));
    fault
}
