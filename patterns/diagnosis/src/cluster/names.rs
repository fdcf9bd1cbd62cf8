//! What the name of a pod tells of its owner.

use super::is_control_plane;

/// What the DaemonSets of pod networks are called.
const NETWORKS: [&str; 12] =
    ["calico", "flannel", "cilium", "weave", "ovn", "sdn", "multus", "aws-node", "kindnet", "canal", "antrea", "cni"];

pub(crate) fn is_network(name: &str) -> bool {
    NETWORKS.iter().any(|network| name.contains(network))
}

/// Whether it is the name of what carries a node's traffic to Services and pods.
pub(crate) fn is_plumbing(name: &str) -> bool {
    is_network(name) || name.contains("kube-proxy")
}

/// Kubernetes leaves out vowels and look-alikes, so that no suffix spells a word.
fn is_generated(part: &str) -> bool {
    part.bytes().all(|byte| b"bcdfghjklmnpqrstvwxz2456789".contains(&byte))
}

fn without_hash(name: &str) -> Option<&str> {
    let (stem, hash) = name.rsplit_once('-')?;
    ((6..=10).contains(&hash.len()) && is_generated(hash)).then_some(stem)
}

/// The name of the workload that made an object of this kind and name, and its kind if only one makes such names.
pub(super) fn owner<'a>(kind: &str, name: &'a str) -> Option<(&'a str, Option<&'static str>)> {
    let (stem, suffix) = name.rsplit_once('-')?;
    match kind {
        "ReplicaSet" => Some((without_hash(name)?, Some("Deployment"))),
        // A CronJob names its Jobs for the minutes since 1970.
        "Job" => (suffix.len() >= 8 && suffix.parse::<u64>().is_ok()).then_some((stem, Some("CronJob"))),
        "Pod" if suffix.len() == 5 && is_generated(suffix) => owner("Job", stem)
            .or_else(|| owner("ReplicaSet", stem))
            .or(Some((stem, is_plumbing(stem).then_some("DaemonSet")))),
        "Pod" if suffix.parse::<u16>().is_ok() && !is_control_plane(name) => Some((stem, Some("StatefulSet"))),
        _ => None,
    }
}

/// A pod's name without what its controller added: a random suffix and a hash, an ordinal, or the node's name.
pub(crate) fn stem<'a>(pod: &'a str, host: Option<&str>, container: &'a str) -> &'a str {
    if let Some(stem) = host.and_then(|host| pod.strip_suffix(host)?.strip_suffix('-')) {
        return stem;
    }
    // The control plane's static pods are named for their container and their node, which the logs may not state.
    if is_control_plane(container) && pod.starts_with(container) {
        return container;
    }
    owner("Pod", pod).map_or(pod, |(stem, _)| stem)
}

/// Without the hash of its ReplicaSet, which tells a reader nothing.
pub fn short_pod_name(pod: &str) -> String {
    match (owner("Pod", pod), pod.rsplit_once('-')) {
        (Some((stem, Some("Deployment"))), Some((_, suffix))) => format!("{stem}-{suffix}"),
        _ => pod.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::stem;

    #[test]
    fn replicas_share_a_stem_whatever_made_them() {
        assert_eq!(stem("web-5dd5756b68-4kq7z", None, "nginx"), "web");
        assert_eq!(stem("node-exporter-x9w2m", None, "exporter"), "node-exporter");
        assert_eq!(stem("db-main-12", None, "postgres"), "db-main");
        assert_eq!(stem("haproxy-rack4.example", Some("rack4.example"), "proxy"), "haproxy");
        assert_eq!(stem("etcd-ip-10-0-1-5", None, "etcd"), "etcd");
        assert_eq!(stem("web-admin", None, "web"), "web-admin");
    }
}
