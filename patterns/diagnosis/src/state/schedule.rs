//! Pods that have no node.

use logweir_objects::{Object, ObjectRef};

use super::patient::Patient;
use super::{Context, Fault, kubectl, setup};
use crate::cluster::{is_control_plane, selects};

pub(super) fn unscheduled<'r>(cx: &Context<'_, 'r>, patient: &Patient<'_, 'r>) -> Fault<'r> {
    let object = patient.object;
    let condition = object.condition("PodScheduled").filter(|it| it.is_false());
    let remark = cx.remarks.saying(&object.id, &["FailedScheduling", "nodes are available"]);
    let said = condition.map(|it| it.message.as_str()).filter(|it| !it.is_empty()).or(remark.map(|it| it.statement()));
    let mut fault = patient.fault("pod-unschedulable", " has pods that fit on no node");
    condition.filter(|it| !it.message.is_empty()).into_iter().for_each(|it| fault.shows_condition(object, it));
    fault.shows_record(remark);
    let Some(said) = said else {
        fault.shows(object, &object.status.quote, "Pending, without a node");
        return unseen(cx, patient, fault, condition.is_some());
    };
    // What follows is about preemption, which would not help.
    let said = said.split(" preemption:").next().unwrap_or(said);
    fault.error = said.to_owned();
    let (cause, check) = why(cx, patient, &mut fault, said);
    fault.advise(cause, check);
    fault
}

/// A pod without the scheduler's verdict.
fn unseen<'r>(cx: &Context<'_, 'r>, patient: &Patient<'_, 'r>, mut fault: Fault<'r>, is_refused: bool) -> Fault<'r> {
    fault.title = format!("{} has pods that are pending", patient.workload);
    if is_refused || patient.object.form == logweir_objects::Form::Row {
        let cause = "No node has been found for them: they ask for more than is free, or a taint, a selector or a volume rules the nodes out. The input does not tell which.";
        fault.advise(cause, format!("The Events in {} have the scheduler's reason.", patient.describe()));
        setup::blame_claims(&mut fault, patient.object);
        return fault;
    }
    fault.id = "pod-not-scheduled";
    let cause = "No scheduler has looked at them: kube-scheduler is down or has lost its lease, or the pod names a scheduler that does not exist.";
    fault.advise(cause, "`kubectl -n kube-system get lease kube-scheduler -o yaml` shows when the scheduler was last alive. Then read its log, and the pod's schedulerName.");
    for pod in
        cx.objects("Pod").iter().filter(|pod| is_control_plane(&pod.id.name) && pod.id.name.contains("scheduler"))
    {
        fault.blame(pod.id.clone(), "no scheduler has looked at its pods");
    }
    fault
}

fn why<'r>(cx: &Context<'_, 'r>, patient: &Patient<'_, 'r>, fault: &mut Fault<'r>, said: &str) -> (String, String) {
    let (object, edit) = (patient.object, kubectl::on(patient.workload, "edit"));
    // The control plane's nodes turn all ordinary pods away, which says nothing.
    let is_usual = |reason: &&str| reason.contains("node-role.kubernetes.io/");
    let listed = said.split_once("available: ").map_or(said, |(_, reasons)| reasons).trim_end_matches(['.', ' ']);
    let listed = listed.replace(", that the pod didn't tolerate", "");
    let reasons: Vec<_> = listed.split(", ").filter(|reason| !is_usual(reason)).collect();
    let has = |words: &[&str]| reasons.iter().any(|reason| words.iter().any(|word| reason.contains(word)));
    let selector = &patient.pod.template.node_selector;
    let is_wanted = |node: &&Object| node.labels.is_empty() || selects(selector, &node.labels);
    let mut blame_nodes = |test: &dyn Fn(&Object) -> bool, why: &str| {
        cx.objects("Node")
            .iter()
            .filter(is_wanted)
            .filter(|node| test(node))
            .for_each(|node| fault.blame(node.id.clone(), why));
    };
    // Since 1.34 the scheduler does not name the taints.
    if has(&["node.kubernetes.io/", "not ready", "taint(s)"]) {
        let is_ailing = |node: &Object| {
            node.conditions.iter().any(|it| {
                if it.kind == "Ready" { !it.is_true() } else { it.is_true() && it.kind.ends_with("Pressure") }
            })
        };
        blame_nodes(&is_ailing, "the scheduler keeps its pods off that node");
    }
    if has(&["unschedulable"]) && !has(&["Insufficient"]) {
        blame_nodes(
            &|node| node.node().is_some_and(|it| it.is_cordoned),
            "the scheduler keeps its pods off a cordoned node",
        );
    }
    let (cause, check) = if has(&["PersistentVolumeClaim", "persistentvolumeclaim", "persistent volumes"]) {
        setup::blame_claims(fault, object);
        let own = cx.cluster.state.beside(&object.id, "PersistentVolumeClaim").iter();
        for claim in own.filter(|claim| object.references.is_empty() && claim.status.phase != "Bound") {
            fault.blame(claim.id.clone(), "its pod waits for a claim, and this one is not bound");
        }
        let cause = match setup::after(said, "persistentvolumeclaim \"").filter(|_| said.contains("not found")) {
            Some(name) => format!("They mount the claim {name}, which does not exist."),
            None => "A claim that they mount is not bound to a volume.".to_owned(),
        };
        (cause, format!("{}.", kubectl::beside(&object.id, "describe pvc")))
    } else if has(&["Insufficient "]) {
        let short: Vec<_> = reasons
            .iter()
            .filter_map(|it| Some(it.split_once("Insufficient ")?.1.split(' ').next()?.trim_end_matches('.')))
            .collect();
        let asked = patient
            .pod
            .template
            .containers
            .iter()
            .find_map(|it| Some((it, it.resources.get(&format!("requests.{}", short[0]))?)));
        asked.inspect(|(container, amount)| {
            fault.shows(object, &container.resources_quote, format!("it requests {} {amount}", short[0]))
        });
        let amount = asked.map_or(String::new(), |(_, amount)| format!(" ({} {amount})", short[0]));
        let check = format!(
            "Compare the requests with `Allocated resources` in `kubectl describe nodes`. Lower them with {edit}, or add capacity."
        );
        (format!("No node has as much {} free as they request{amount}.", short.join(" or ")), check)
    } else if has(&["Too many pods"]) {
        (
            "The nodes have as many pods as they may.".to_owned(),
            "Add a node, or raise the kubelet's maxPods.".to_owned(),
        )
    } else if has(&["free ports"]) {
        (
            "They need a host port that is taken on every node that they may run on.".to_owned(),
            format!("Run fewer replicas or add nodes, or drop the hostPort with {edit}."),
        )
    } else if has(&["volume node affinity", "volume zone", "PersistentVolume's node affinity", "max volume count"]) {
        (
            "Their volume cannot be attached to any node that they may run on.".to_owned(),
            "Compare the volume's nodeAffinity in `kubectl get pv -o yaml` with the nodes' labels.".to_owned(),
        )
    } else if has(&["anti-affinity", "pod affinity", "topology spread"]) {
        (
            "Their pod affinity, anti-affinity or topology spread rules leave no node.".to_owned(),
            format!("Add nodes, run fewer replicas, or relax the rules with {edit}."),
        )
    } else if has(&["unschedulable"]) {
        (
            "The nodes that they may run on are cordoned.".to_owned(),
            "Find them with `kubectl get nodes`, and `kubectl uncordon` those whose maintenance is over.".to_owned(),
        )
    } else if has(&["taint"]) || reasons.is_empty() {
        let tainted = cx.objects("Node").iter().filter(is_wanted).filter_map(|node| Some((node, node.node()?)));
        let mut named = setup::after(said, "taint {")
            .and_then(|rest| rest.split('}').next())
            .filter(|it| !is_usual(it))
            .map(str::to_owned);
        for (node, detail) in tainted.filter(|(_, it)| it.taints.iter().any(|taint| !is_usual(&taint.as_str()))).take(1)
        {
            fault.shows(node, &detail.quote, format!("tainted {}", detail.taints.join(", ")));
            fault.affected.push(ObjectRef::clone(&node.id));
            named = Some(detail.taints.join(", "));
        }
        (
            format!(
                "The nodes that they may run on have a taint that they do not tolerate{}.",
                named.map_or(String::new(), |it| format!(": {}", cx.quoted(&it)))
            ),
            format!("Read the taints in `kubectl describe nodes`. Remove one, or add a toleration with {edit}."),
        )
    } else if has(&["selector", "affinity"]) {
        let pairs: Vec<_> = selector.iter().map(|(key, value)| format!("{key}={value}")).collect();
        if !pairs.is_empty() {
            fault.shows(object, &patient.pod.template.node_selector_quote, format!("nodeSelector {}", pairs.join(",")));
        }
        (
            match &pairs[..] {
                [] => "No node has the labels that their nodeSelector or node affinity asks for.".to_owned(),
                pairs => format!(
                    "No node that they may run on has the labels of their nodeSelector, {}.",
                    cx.quoted(&pairs.join(","))
                ),
            },
            format!("Compare `kubectl get nodes --show-labels` with the rules in {edit}."),
        )
    } else {
        (format!("The scheduler says {}.", cx.quoted(said)), format!("{}.", patient.describe()))
    };
    (cause, check)
}
