//! Nodes that are not ready, are under pressure, or are cordoned.

use logweir_objects::{Condition, Object};

use super::fault::{folded, with_others};
use super::kubectl::{self, word};
use super::{Context, Fault, Impact, Rule};
use crate::cluster::{is_network, is_ready};
use crate::parameters::STARTING;

pub(super) const RULE: Rule =
    Rule { ids: &["node-condition", "node-cordoned", "node-not-ready", "node-pressure-eviction"], faults };

fn faults<'r>(cx: &Context<'_, 'r>, faults: &mut Vec<Fault<'r>>) {
    let mut found = Vec::new();
    // A kubelet that is still starting has other words for a runtime that it has not yet asked.
    let has_lost_runtime =
        |node: &Object| node.condition("Ready").is_some_and(|it| it.message.contains("runtime is down"));
    for node in cx.objects("Node").iter().filter(|node| !cx.is_within(node.created, STARTING) || has_lost_runtime(node))
    {
        let unready = node.condition("Ready").filter(|ready| !ready.is_true());
        found.extend(unready.map(|ready| not_ready(cx, node, ready)));
        let ailments = node.conditions.iter().filter(|it| it.is_true() && is_ailment(&it.kind));
        let ailments = ailments.filter(|it| unready.is_none() || it.kind.ends_with("Pressure"));
        found.extend(ailments.map(|condition| (condition.kind.as_str(), ailing(cx, node, condition))));
        if let Some(detail) = node.node().filter(|it| it.is_cordoned && unready.is_none()) {
            let mut fault = Fault::new("node-cordoned", &node.id, Impact::Latent, format!("{} is cordoned", node.id));
            fault.shows(node, &detail.quote, "unschedulable");
            fault.shows_record(cx.remarks.noting(&node.id, "NodeNotSchedulable"));
            let check = format!(
                "If its maintenance is over: {}.",
                kubectl::beside(&node.id, &format!("uncordon {}", word(&node.id.name)))
            );
            fault.advise("It was cordoned, by a person or for a drain, so it takes no new pods.", check);
            found.push(("cordon", fault));
        }
    }
    faults.extend(folded(found).into_iter().map(with_others));
}

/// The kubelet's, and those of node-problem-detector.
fn is_ailment(condition: &str) -> bool {
    ["Pressure", "Unavailable", "Deadlock", "ReadonlyFilesystem", "Problem", "Unhealthy", "OutOfDisk"]
        .iter()
        .any(|end| condition.ends_with(end))
        || condition.starts_with("Frequent")
}

fn not_ready<'r>(cx: &Context<'_, 'r>, node: &'r Object, ready: &'r Condition) -> (&'static str, Fault<'r>) {
    let mut fault = Fault::new("node-not-ready", &node.id, Impact::Cluster, format!("{} is not ready", node.id));
    (fault.since, fault.error) = (ready.since, ready.message.clone());
    fault.shows_condition(node, ready);
    fault.shows_record(cx.remarks.noting(&node.id, "NodeNotReady"));
    fault.records.extend(cx.remarks.restating(&node.id));
    let name = &node.id.name;
    let says = |words: &[&str]| words.iter().any(|it| ready.message.contains(it));
    let (why, cause, check) = if ready.status == "Unknown" {
        let cause = "Its kubelet has stopped reporting: the kubelet is stopped or hung, the machine is down, or it cannot reach the API server.";
        (
            "silent",
            cause.to_owned(),
            format!(
                "On {name}: `systemctl status kubelet` and `journalctl -u kubelet -n 100`. If you cannot log in, look at the machine and its network."
            ),
        )
    } else if says(&["runtime is down", "runtime status check", "PLEG"]) {
        let cause = "Its container runtime (containerd or CRI-O) is stopped or does not answer the kubelet.";
        (
            "runtime",
            cause.to_owned(),
            format!("On {name}: `systemctl status containerd crio`, their journal, and `crictl ps`."),
        )
    } else if says(&["network not ready", "NetworkPluginNotReady", "NetworkReady=false"]) {
        let pods = cx.objects("Pod").iter().filter(|pod| cx.cluster.node_of(&pod.id) == Some(name) && !is_ready(pod));
        for pod in pods.filter(|pod| is_network(&pod.id.name)) {
            fault.blame(pod.id.clone(), format!("the node has no pod network, which {} sets up", pod.id));
        }
        let cause = "It has no pod network: no CNI plugin is installed, or the plugin's pod has not written its configuration there.";
        let pods = format!("`kubectl get pods -A --field-selector spec.nodeName={}`", word(name));
        (
            "network",
            cause.to_owned(),
            format!("Look for the network plugin's pod in {pods}, and at /etc/cni/net.d on the node."),
        )
    } else {
        let cause = match ready.message.as_str() {
            "" => "Its kubelet has stopped reporting, or says that its runtime or network is down. The input does not tell which.".to_owned(),
            message => format!("Its kubelet reports {}.", cx.quoted(message)),
        };
        (
            "other",
            cause,
            format!(
                "{}, then on {name}: `systemctl status kubelet` and `journalctl -u kubelet -n 100`.",
                kubectl::on(&node.id, "describe")
            ),
        )
    };
    fault.advise(cause, check);
    (why, fault)
}

fn ailing<'r>(cx: &Context<'_, 'r>, node: &'r Object, condition: &'r Condition) -> Fault<'r> {
    let name = &node.id.name;
    let short_of = |what: &str, check: String| {
        let mut fault =
            Fault::new("node-pressure-eviction", &node.id, Impact::Cluster, format!("{} is short of {what}", node.id));
        let cause = format!(
            "It has less free {what} than the kubelet's eviction threshold ({}), so it evicts pods and takes no new ones.",
            condition.kind
        );
        fault.advise(cause, check);
        fault
    };
    let mut fault = match condition.kind.as_str() {
        "DiskPressure" | "OutOfDisk" => short_of(
            "disk space",
            format!(
                "On {name}: `df -h /var/lib/kubelet /var/lib/containerd /var/log` and `df -i`. Remove unused images with `crictl rmi --prune`."
            ),
        ),
        "MemoryPressure" => short_of(
            "memory",
            format!(
                "Find what uses it with `kubectl top pods -A --sort-by=memory`, and compare with the limits in {}.",
                kubectl::on(&node.id, "describe")
            ),
        ),
        "PIDPressure" => {
            short_of("process ids", format!("On {name}, find what forks: `ps -eo nlwp,pid,args --sort=-nlwp | head`."))
        }
        kind => {
            let mut fault =
                Fault::new("node-condition", &node.id, Impact::Degraded, format!("{} reports {kind}", node.id));
            let cause = format!(
                "The node says {}.",
                cx.quoted(if condition.message.is_empty() { kind } else { &condition.message })
            );
            fault.advise(
                cause,
                format!("{}, then `journalctl -p warning -n 200` on {name}.", kubectl::on(&node.id, "describe")),
            );
            fault
        }
    };
    fault.since = condition.since;
    fault.shows_condition(node, condition);
    fault.shows_record(cx.remarks.saying(&node.id, &["EvictionThresholdMet"]));
    fault.records.extend(cx.remarks.restating(&node.id));
    fault
}
