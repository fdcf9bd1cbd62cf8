//! The parts of a writer that take other files to tell: the node of a bundle, of a pod, and the pod of a container id.

use foldhash::{HashMap, HashSet};
use logweir_core::Origin;

use super::found::{Found, What};
use super::layout::{self, container_link_id, origin_of};
use crate::place::{Place, ancestors, split_last};

/// What the files of all inputs say about each other.
#[derive(Default)]
pub(super) struct Context {
    /// Folders that hold one node's files, and the node.
    node_folders: HashMap<String, String>,
    /// By namespace and pod: the path of each manifest, and the node in it.
    pod_nodes: HashMap<(String, String), Vec<(String, String)>>,
    /// By short container id.
    containers: HashMap<String, Origin>,
}

impl Context {
    pub(super) fn gather(found: &[Found]) -> Self {
        let paths = paths_and_folders(found);
        let mut context = Context::default();
        for folder in &paths {
            if let Some(host) = node_by_name(folder, &paths) {
                context.node_folders.insert((*folder).to_owned(), host.to_owned());
            }
        }
        for Found { place, what } in found {
            match what {
                What::Hostname(host) => {
                    context.node_folders.extend(sos_root(place, &paths).map(|root| (root.to_owned(), host.clone())));
                }
                What::Objects(objects) => {
                    for object in &objects.objects {
                        let node = object.pod().and_then(|pod| pod.node.clone());
                        let Some((namespace, node)) = object.id.namespace.clone().zip(node) else { continue };
                        let manifests = context.pod_nodes.entry((namespace, object.id.name.clone())).or_default();
                        manifests.push((place.path.clone(), node));
                    }
                }
                _ => {}
            }
            if let Some(id) = container_link_id(&place.path) {
                context.containers.insert(id.to_owned(), origin_of(&place.path));
            }
        }
        context
    }

    /// Fills in what the path of the log at `place` left open.
    pub(super) fn complete(&self, place: &Place, origin: &mut Origin) {
        if origin.pod.is_none()
            && let Some(known) = origin.container.as_ref().and_then(|id| self.containers.get(id))
        {
            origin.namespace.clone_from(&known.namespace);
            origin.pod.clone_from(&known.pod);
            origin.container.clone_from(&known.container);
        }
        if origin.host.is_none() {
            origin.host = self.node_of_folder(place).or_else(|| self.node_of_pod(place, origin)).cloned();
        }
    }

    fn node_of_folder(&self, place: &Place) -> Option<&String> {
        // sos and Rancher fetch these through the API server, from pods on any node.
        if place.path.contains("/podlogs/") {
            return None;
        }
        ancestors(&place.path).find_map(|folder| self.node_folders.get(folder))
    }

    /// Two clusters can have pods of one name, so the manifest nearest to the log stands, and only in its own input.
    fn node_of_pod(&self, place: &Place, origin: &Origin) -> Option<&String> {
        let manifests = self.pod_nodes.get(&(origin.namespace.clone()?, origin.pod.clone()?))?;
        let shared = |path: &str| path.bytes().zip(place.path.bytes()).take_while(|(a, b)| a == b).count();
        let (path, node) = manifests.iter().max_by_key(|(path, _)| shared(path))?;
        path.starts_with(place.input()).then_some(node)
    }
}

fn paths_and_folders(found: &[Found]) -> HashSet<&str> {
    let mut paths = HashSet::default();
    for Found { place, .. } in found {
        paths.insert(place.path.as_str());
        for folder in ancestors(&place.path) {
            if !paths.insert(folder) {
                break;
            }
        }
    }
    paths
}

fn has(paths: &HashSet<&str>, folder: &str, name: &str) -> bool {
    paths.contains(format!("{folder}/{name}").as_str())
}

/// One of these shows that `nodes/NAME` holds a node's files.
const OF_A_NODE: [&str; 11] = [
    "containerd.log",
    "containers",
    "dmesg",
    "dmesg.log",
    "journal.log",
    "kubelet.log",
    "logs",
    "messages",
    "pods",
    "syslog",
    "var",
];

/// The node that `folder` is named for, in the layouts of sos, EKS, StarlingX and kind, or as `nodes/NODE`.
fn node_by_name<'a>(folder: &'a str, paths: &HashSet<&str>) -> Option<&'a str> {
    let name = split_last(folder).1;
    let has = |child| has(paths, folder, child);
    if let Some(host) = layout::starlingx_host(name) {
        return (has("var") || has("etc")).then_some(host);
    }
    if let Some(host) = layout::sos_host(name).or_else(|| layout::eks_host(name)) {
        return Some(host);
    }
    if split_last(folder).0.ends_with("/nodes") && (name.ends_with(".zip") || OF_A_NODE.into_iter().any(has)) {
        return Some(name.trim_end_matches(".zip"));
    }
    let role = name.trim_end_matches(|last: char| last.is_ascii_digit());
    let is_kind_node = if role.ends_with("control-plane") || role.ends_with("-worker") {
        has("pods") || has("containers") || has("journal.log") || has("kubelet.log")
    } else {
        !matches!(name, "log" | "logs")
            && has("journal.log")
            && (has("serial.log") || has("kubernetes-version.txt") || has("kubelet.log") && has("pods"))
    };
    is_kind_node.then_some(name)
}

/// The sos report, or the bundle of Rancher's collector, whose host the `hostname` file at `place` names.
fn sos_root<'a>(place: &'a Place, paths: &HashSet<&str>) -> Option<&'a str> {
    let folder = place.folder();
    // The file at the top is usually a link to one of these.
    let root = ["/sos_commands/host", "/sos_commands/general", "/systeminfo"]
        .iter()
        .find_map(|below| folder.strip_suffix(below));
    let is_root = has(paths, folder, "sos_commands") || split_last(folder).1.starts_with("sosreport-");
    root.or(is_root.then_some(folder))
}
