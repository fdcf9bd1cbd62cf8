//! The writer of a log, as far as its path alone tells. Layouts match on a path's tail, because people repack the top.

use logweir_core::Origin;

use super::names::{self, has_shape, is_number};
use crate::kubelet_names::{container_link, pod_folder};
use crate::place::split_last;

/// The digits of a container's id that runtimes show.
const SHORT_ID: usize = 12;

type Layout = fn(&[&str]) -> Option<Origin>;

/// Each takes the names of a path, the last without its rotation and compression.
const LAYOUTS: [Layout; 14] = [
    collected,
    kubelet_pods,
    kubelet_containers,
    must_gather_pod,
    must_gather_node,
    troubleshoot,
    sos_openshift,
    sos_podlogs,
    insights,
    rancher_podlogs,
    support_bundle_kit,
    microk8s,
    dump_folder,
    runtime_container,
];

/// What `path` says of the log's writer. `name` is `path`; `id` and `modified` are left empty.
pub fn origin_of(path: &str) -> Origin {
    let (folder, file_name) = split_last(path);
    let (live_name, _) = names::rotation(file_name);
    let names: Vec<&str> = folder.split('/').chain([live_name.as_str()]).collect();
    let mut origin = LAYOUTS.iter().find_map(|layout| layout(&names)).unwrap_or_default();
    origin.name = path.to_owned();
    if origin.component.is_empty() {
        origin.component = names::component(file_name);
    }
    origin
}

fn pod(namespace: &str, pod: &str, container: Option<&str>) -> Option<Origin> {
    (!namespace.is_empty() && !pod.is_empty()).then(|| Origin {
        namespace: Some(namespace.to_owned()),
        pod: Some(pod.to_owned()),
        container: container.map(str::to_owned),
        ..Origin::default()
    })
}

fn is_hex(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// `podlogs/NS/POD/CTR/N.log`, of `logweir collect`.
fn collected(names: &[&str]) -> Option<Origin> {
    let [.., "podlogs", namespace, name, container, file] = names else { return None };
    is_number(file.strip_suffix(".log")?).then(|| pod(namespace, name, Some(container)))?
}

/// `pods/NS_POD_UID/CTR/N.log`
fn kubelet_pods(names: &[&str]) -> Option<Origin> {
    let [above @ .., folder, container, file] = names else { return None };
    let [namespace, name, uid] = pod_folder(folder)?;
    let (restarts, _) = file.split_once(".log")?;
    let is_uid = uid.len() >= 32 && uid.split('-').all(is_hex);
    (is_number(restarts) && (is_uid || above.last() == Some(&"pods"))).then(|| pod(namespace, name, Some(container)))?
}

/// `containers/POD_NS_CTR-ID.log`
fn kubelet_containers(names: &[&str]) -> Option<Origin> {
    let ([name, namespace, container], _) = container_file(names)?;
    pod(namespace, name, Some(container))
}

fn container_file<'a>(names: &[&'a str]) -> Option<([&'a str; 3], &'a str)> {
    let (file, above) = names.split_last()?;
    let ([pod, namespace, container], id) = container_link(file).filter(|([pod, ..], _)| !pod.contains('_'))?;
    (id.len() == 64 || above.last() == Some(&"containers")).then_some(([pod, namespace, container], id))
}

/// The short container id in a name from `/var/log/containers`; `None` for any other path.
pub(super) fn container_link_id(path: &str) -> Option<&str> {
    let (folder, file) = split_last(path);
    let (_, id) = container_file(&[split_last(folder).1, file])?;
    Some(id.get(..SHORT_ID).unwrap_or(id))
}

/// `namespaces/NS/pods/POD/CTR/CTR/logs/current.log`, and `logs/rotated/` beside it.
fn must_gather_pod(names: &[&str]) -> Option<Origin> {
    let ([above @ .., "logs", "rotated", _] | [above @ .., "logs", _]) = names else { return None };
    match above {
        [.., namespace, "pods", name, container, again] if container == again => pod(namespace, name, Some(container)),
        _ => None,
    }
}

/// The logs that must-gather takes from nodes.
fn must_gather_node(names: &[&str]) -> Option<Origin> {
    let (host, app, component) = match names {
        [.., "nodes", node, file] => (Some(*node), None, file.strip_prefix(node)?.strip_prefix("_logs_")?),
        [.., "host_service_logs", _, file] => (None, None, file.strip_suffix("_service.log")?),
        [.., "audit_logs" | "static-pods", server, file] => {
            let at = file.rfind("-audit").or_else(|| file.rfind("-termination"))?;
            (Some(&file[..at]), Some(*server), *server)
        }
        _ => return None,
    };
    let (host, app) = (host.map(str::to_owned), app.map(str::to_owned));
    Some(Origin { host, app, component: component.to_owned(), ..Origin::default() })
}

/// `cluster-resources/pods/logs/NS/POD/CTR.log` and `CTR-previous.log`
fn troubleshoot(names: &[&str]) -> Option<Origin> {
    let [.., "cluster-resources", "pods", "logs", namespace, name, file] = names else { return None };
    let container = file.strip_suffix(".log")?;
    // The collector's own account of why it got no log.
    if container.ends_with("-logs-errors") {
        return Some(Origin { component: "troubleshoot".to_owned(), ..pod(namespace, name, None)? });
    }
    pod(namespace, name, Some(container.strip_suffix("-previous").unwrap_or(container)))
}

/// `NS/podlogs/POD/kubectl_..._logs_POD_-c_CTR`
fn sos_podlogs(names: &[&str]) -> Option<Origin> {
    let [.., namespace, "podlogs", name, file] = names else { return None };
    pod(namespace, name, file.rsplit_once("_-c_").and_then(|(_, rest)| rest.split(['_', '.']).next()))
}

/// `namespaces/NS/pods/podlogs/oc_logs_--namespace_NS_POD`, and with `_-p` the run before.
fn sos_openshift(names: &[&str]) -> Option<Origin> {
    let [.., "namespaces", namespace, "pods", "podlogs", file] = names else { return None };
    let (_, arguments) = file.trim_end_matches(".tailed").split_once(format!("_--namespace_{namespace}_").as_str())?;
    pod(namespace, arguments.split('_').next()?, None)
}

/// The archives of OpenShift's Insights operator. A pod's `errors.log` has lines of all its containers.
fn insights(names: &[&str]) -> Option<Origin> {
    match names {
        [.., "config", "pod", namespace, "logs", name, file] => {
            pod(namespace, name, file.strip_suffix("_current.log").or_else(|| file.strip_suffix("_previous.log")))
        }
        [.., "namespaces", namespace, "pods", name, "containers", container, "logs" | "logs-previous", _] => {
            pod(namespace, name, Some(container))
        }
        [.., "config", "node" | "nodes", "logs", file] => {
            let host = Some(file.strip_suffix(".log")?.to_owned());
            Some(Origin { host, component: "journal".to_owned(), ..Origin::default() })
        }
        _ => None,
    }
}

/// Rancher's collector: `rke2/podlogs/NS-POD` and `NS-POD-previous`, or Docker's `k8s/podlogs/k8s_CTR_POD_NS_UID_N`.
fn rancher_podlogs(names: &[&str]) -> Option<Origin> {
    // A dash parts nothing for certain, but only these namespaces and those that end in `-system` are collected.
    const NAMESPACES: [&str; 9] = [
        "cattle-alerting-",
        "cattle-global-data-",
        "cattle-logging-",
        "cattle-pipeline-",
        "cattle-prometheus-",
        "fleet-default-",
        "ingress-nginx-",
        "kube-public-",
        "tigera-operator-",
    ];
    let [.., "k3s" | "rke2" | "k8s" | "kubeadm", "podlogs", file] = names else { return None };
    if let ["k8s", container, name, namespace, _, _] = file.split('_').collect::<Vec<_>>()[..] {
        return pod(namespace, name, Some(container));
    }
    let file = file.trim_end_matches("-previous");
    let listed = || NAMESPACES.iter().find(|namespace| file.starts_with(**namespace)).map(|namespace| namespace.len());
    let end = file.find("-system-").map(|at| at + "-system-".len()).or_else(listed)?;
    pod(&file[..end - 1], &file[end..], None)
}

/// The bundles of Longhorn and Harvester: `supportbundle_ID/logs/NS/POD/CTR.log`.
fn support_bundle_kit(names: &[&str]) -> Option<Origin> {
    let [.., bundle, "logs", namespace, name, file] = names else { return None };
    let is_bundle = bundle.starts_with("supportbundle") || bundle.starts_with("longhorn-support-bundle");
    pod(namespace, name, Some(file.strip_suffix(".log").filter(|_| is_bundle)?))
}

/// `microk8s inspect`: `snap.microk8s.daemon-SERVICE/journal.log`.
fn microk8s(names: &[&str]) -> Option<Origin> {
    let [.., folder, _] = names else { return None };
    Some(Origin { component: folder.strip_prefix("snap.microk8s.daemon-")?.to_owned(), ..Origin::default() })
}

/// `NS/POD/logs.txt` is told by the markers in it, so its path only gives it a better name than `logs`.
fn dump_folder(names: &[&str]) -> Option<Origin> {
    let [.., folder, "logs.txt"] = names else { return None };
    Some(Origin { component: (*folder).to_owned(), ..Origin::default() })
}

/// `crictl_logs_-t_ID` and Docker's `ID-json.log`, which name the container by its id alone.
fn runtime_container(names: &[&str]) -> Option<Origin> {
    let file = names.last()?;
    let id = match file.strip_prefix("crictl_logs_") {
        Some(arguments) => arguments.rsplit('_').next()?,
        None => file.strip_suffix("-json.log")?,
    };
    let short = id.get(..SHORT_ID).filter(|_| is_hex(id))?;
    Some(Origin { container: Some(short.to_owned()), ..Origin::default() })
}

/// The host in the name of a StarlingX `collect` folder or archive: `NODE_YYYYMMDD.hhmmss`.
pub(super) fn starlingx_host(name: &str) -> Option<&str> {
    let (host, time) = name.rsplit_once('_')?;
    let is_bundle = ["ALL_NODES", "SELECT_NODES", "ALL_SUBCLOUDS", "SELECT_SUBCLOUDS"].contains(&host);
    (has_shape(time.as_bytes(), "00000000.000000") && !is_bundle).then_some(host)
}

/// The instance in the name of an archive of the EKS log collector: `eks_i-ID_TIME_VERSION`.
pub(super) fn eks_host(name: &str) -> Option<&str> {
    let (instance, _) = name.strip_prefix("eks_")?.split_once('_')?;
    instance.starts_with("i-").then_some(instance)
}

/// The host in the name of a sos report: `sosreport-HOST-YYYY-MM-DD-RANDOM`, or with the date in one piece.
pub(super) fn sos_host(name: &str) -> Option<&str> {
    let rest = name.strip_prefix("sosreport-")?;
    let dated = |at: &usize| ["-0000-00-00", "-00000000000000"].iter().any(|s| has_shape(&rest.as_bytes()[*at..], s));
    Some(&rest[..(1..rest.len()).find(dated)?])
}
