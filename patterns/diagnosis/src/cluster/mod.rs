//! The objects as a graph: what owns a pod, where it runs, which Service selects it, and whose an address is.
//!
//! Without state, the names of pods give a thinner one.

mod names;
mod phases;

use std::collections::BTreeMap;

use foldhash::HashMap;
use logweir_objects::{Address, Detail, Endpoints, Form, Labels, Object, ObjectRef, Peer, State, quantity};

pub use self::names::short_pod_name;
pub(crate) use self::names::{is_network, is_plumbing, stem};
use self::phases::Phases;
use crate::parameters::TIGHT_CPU_LIMIT;
use crate::rollup::{Identity, Rollup, WriterId, numbered};
use crate::time::{Nanos, Time, elapsed};

const WORKLOADS: [&str; 6] = ["Deployment", "StatefulSet", "DaemonSet", "DeploymentConfig", "CronJob", "Job"];
const CONTROL_PLANE: [&str; 4] = ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"];

pub(crate) struct Cluster<'s> {
    pub(crate) state: &'s State,
    /// When the state was collected, else when the logs end.
    pub(crate) now: Option<Time>,
    pub(crate) phases: Phases<'s>,
    by_name: HashMap<(&'s str, &'s str), Vec<&'s Object>>,
    by_address: HashMap<&'s str, &'s Object>,
    pods_by_workload: BTreeMap<ObjectRef, Vec<&'s Object>>,
}

/// What stands behind an address.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Callee<'s> {
    /// A Service, a pod or a node.
    Known(&'s Object),
    /// The name is that of a Service, and the Services of its namespace are known and lack it.
    Missing(ObjectRef),
    /// The name looks like that of a Service, and the state does not tell.
    Named(ObjectRef),
    Outside,
}

impl Callee<'_> {
    pub(crate) fn id(&self) -> Option<&ObjectRef> {
        match self {
            Callee::Known(object) => Some(&object.id),
            Callee::Missing(id) | Callee::Named(id) => Some(id),
            Callee::Outside => None,
        }
    }
}

impl<'s> Cluster<'s> {
    pub(crate) fn of(state: &'s State, logs_end: Option<Time>) -> Cluster<'s> {
        let mut cluster = Cluster {
            state,
            now: state.collected.max(logs_end),
            phases: Phases::of(state),
            by_name: HashMap::default(),
            by_address: HashMap::default(),
            pods_by_workload: BTreeMap::new(),
        };
        for object in state.objects() {
            cluster.by_name.entry((&object.id.kind, &object.id.name)).or_default().push(object);
            let addresses = match &object.detail {
                // A pod that has ended has given its address back.
                Detail::Pod(pod) if !has_ended(object) => &pod.addresses,
                Detail::Node(node) => &node.addresses,
                Detail::Service(service) => &service.addresses,
                _ => continue,
            };
            // Nodes come first, and a row does not say that its pod is on the host's network.
            for address in addresses {
                cluster.by_address.entry(address).or_insert(object);
            }
        }
        for pod in state.of_kind("Pod") {
            let workload = cluster.workload_of(&pod.id);
            cluster.pods_by_workload.entry(workload).or_default().push(pod);
        }
        cluster
    }

    /// Whether the state can say what is broken now.
    pub(crate) fn is_known(&self) -> bool {
        !self.state.of_kind("Pod").is_empty()
    }

    /// How long before now `time` was.
    pub(crate) fn age(&self, time: Option<Time>) -> Option<Nanos> {
        Some(elapsed(time?, self.now?))
    }

    /// The object, also where it or `id` lacks the namespace.
    pub(crate) fn get(&self, id: &ObjectRef) -> Option<&'s Object> {
        self.state.get(id).or_else(|| match self.by_name.get(&(id.kind.as_str(), id.name.as_str()))?[..] {
            [only] if only.id.namespace.is_none() || id.namespace.is_none() => Some(only),
            _ => None,
        })
    }

    /// Whether the object would be in the state if it existed.
    pub(crate) fn lacks(&self, id: &ObjectRef) -> bool {
        let is_listed = |objects: &[Object]| objects.iter().any(|object| object.is_listed);
        // An empty list leaves no trace, but a collector that lists a kind in some namespaces does so in all it visits.
        let is_listed_elsewhere = || {
            let all = self.state.of_kind(&id.kind);
            all.first().map(|it| &it.id.namespace) != all.last().map(|it| &it.id.namespace)
                && is_listed(all)
                && is_listed(self.state.beside(id, "Pod"))
        };
        self.get(id).is_none() && (is_listed(self.state.beside(id, &id.kind)) || is_listed_elsewhere())
    }

    /// The object that a person would change to mend `id`: a pod's Deployment, a Job's CronJob, else `id` itself.
    pub(crate) fn workload_of(&self, id: &ObjectRef) -> ObjectRef {
        let object = self.get(id);
        let id = object.map_or(id, |object| &object.id);
        if !matches!(id.kind.as_str(), "Pod" | "ReplicaSet" | "ReplicationController" | "Job") {
            return id.clone();
        }
        match object.filter(|object| object.form > Form::Row).map(|object| &object.owner) {
            Some(Some(owner)) if id.kind == "Pod" && !matches!(owner.kind.as_str(), "Node" | "ConfigMap" | "Pod") => {
                self.workload_of(owner)
            }
            Some(Some(owner)) if WORKLOADS.contains(&owner.kind.as_str()) => owner.clone(),
            Some(_) => id.clone(),
            None => self.guessed_workload(id),
        }
    }

    fn guessed_workload(&self, id: &ObjectRef) -> ObjectRef {
        let Some((stem, kind)) = names::owner(&id.kind, &id.name) else { return id.clone() };
        let known = kind.into_iter().chain(WORKLOADS).find_map(|kind| self.get(&id.sibling(kind, stem)));
        match (known, kind) {
            (Some(known), _) if known.id.kind == "Job" => self.workload_of(&known.id),
            (Some(known), _) => known.id.clone(),
            (None, Some(kind)) => id.sibling(kind, stem),
            (None, None) => id.clone(),
        }
    }

    pub(crate) fn pods_of(&self, workload: &ObjectRef) -> &[&'s Object] {
        self.pods_by_workload.get(workload).map_or(&[], Vec::as_slice)
    }

    /// The pod that wrote a log, which a file may also tell by its name.
    pub(crate) fn pod_of(&self, writer: &Identity) -> Option<ObjectRef> {
        if let Some(pod) = &writer.pod {
            let id = ObjectRef::new("Pod", writer.namespace.as_deref(), pod);
            return Some(self.get(&id).map_or(id, |pod| pod.id.clone()));
        }
        let pod = self.named_by_file(writer, &["Pod"]);
        let only = || match self.pods_of(&self.named_by_file(writer, &WORKLOADS)?) {
            [only] => Some(only.id.clone()),
            _ => None,
        };
        pod.or_else(only)
    }

    /// The writers of each pod's logs.
    pub(crate) fn logs_by_pod(&self, rollup: &Rollup) -> BTreeMap<ObjectRef, Vec<WriterId>> {
        let mut logs: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (number, writer) in numbered(&rollup.writers).filter(|(at, _)| !rollup.activity[*at].is_of_events) {
            self.pod_of(&writer.identity).into_iter().for_each(|pod| logs.entry(pod).or_default().push(number));
        }
        logs
    }

    fn named_by_file(&self, writer: &Identity, kinds: &[&str]) -> Option<ObjectRef> {
        let words = writer.component.split(['_', '.']).filter(|_| writer.app.is_none() && !self.state.is_empty());
        let mut names = words.flat_map(|word| {
            [word, word.trim_end_matches("-logs").trim_end_matches("-log").trim_end_matches("-previous")]
        });
        names.find_map(|name| {
            let known = kinds.iter().find_map(|kind| self.get(&ObjectRef::new(kind, None, name)));
            let guessed =
                || self.pods_by_workload.keys().find(|it| it.name == name && kinds.contains(&it.kind.as_str()));
            known.map(|object| &object.id).or_else(guessed).cloned()
        })
    }

    /// The workload whose program wrote a log.
    pub(crate) fn workload_writing(&self, writer: &Identity) -> Option<ObjectRef> {
        // A daemon of a node may have the name of a DaemonSet that does not run it.
        if writer.pod.is_none() && writer.host.is_some() {
            return None;
        }
        self.pod_of(writer).map(|pod| self.workload_of(&pod)).or_else(|| self.named_by_file(writer, &WORKLOADS))
    }

    pub(crate) fn node_of(&self, pod: &ObjectRef) -> Option<&'s str> {
        self.get(pod)?.pod()?.node.as_deref()
    }

    /// `caller` is the namespace in which a short name is looked up.
    pub(crate) fn callee(&self, address: &Address, caller: Option<&str>) -> Callee<'s> {
        if let Some(object) = self.by_address.get(address.host.as_str()) {
            return Callee::Known(object);
        }
        let labels: Vec<_> = address.host.split('.').collect();
        let (namespace, name, is_sure) =
            match labels[..labels.iter().position(|it| *it == "svc").unwrap_or(labels.len())] {
                _ if address.is_ip() || address.is_local() => return Callee::Outside,
                [name] => (caller, name, true),
                [.., name, namespace] => (Some(namespace), name, labels.contains(&"svc")),
                [] => return Callee::Outside,
            };
        let id = ObjectRef::new("Service", namespace, name);
        match self.get(&id) {
            Some(service) => Callee::Known(service),
            None if self.lacks(&id) && (is_sure || labels.len() == 2) => Callee::Missing(id),
            None if is_sure || labels.len() == 2 => Callee::Named(id),
            None => Callee::Outside,
        }
    }

    /// The pods that a Service selects, other than those that have ended.
    pub(crate) fn selected(&self, service: &Object) -> Vec<&'s Object> {
        let selector = service.service().map(|it| &it.selector).filter(|selector| !selector.is_empty());
        let pods = self.state.beside(&service.id, "Pod").iter().filter(|pod| !has_ended(pod));
        pods.filter(|pod| selector.is_some_and(|selector| selects(selector, &pod.labels))).collect()
    }

    /// The workloads behind a Service: those that it selects or, where the input does not tell, that of its name.
    pub(crate) fn behind(&self, id: &ObjectRef) -> Vec<ObjectRef> {
        if id.kind != "Service" {
            return vec![self.workload_of(id)];
        }
        let mut workloads: Vec<_> =
            self.get(id).iter().flat_map(|it| self.selected(it)).map(|pod| self.workload_of(&pod.id)).collect();
        let selector = self.get(id).and_then(Object::service).map(|it| &it.selector).filter(|it| !it.is_empty());
        let is_behind = |object: &&Object| match (selector, object.workload()) {
            (Some(selector), Some(workload)) if !workload.labels.is_empty() => selects(selector, &workload.labels),
            _ => false,
        };
        let kinds = &WORKLOADS[..4];
        workloads.extend(
            kinds.iter().flat_map(|kind| self.state.beside(id, kind)).filter(is_behind).map(|it| it.id.clone()),
        );
        let has_labels = self.state.beside(id, "Pod").iter().any(|pod| !pod.labels.is_empty());
        if workloads.is_empty() && (selector.is_none() || !has_labels) {
            let named = kinds.iter().map(|kind| id.sibling(kind, &id.name));
            workloads.extend(named.map(|it| self.get(&it).map_or(it, |known| known.id.clone())));
        }
        workloads.sort();
        workloads.dedup();
        workloads
    }

    /// The endpoints of a Service, if the input has them; of several views, the one with the most.
    pub(crate) fn endpoints(&self, service: &'s Object) -> Option<(&'s Object, &'s Endpoints)> {
        let slices = self.state.beside(&service.id, "EndpointSlice").iter();
        let listed = self.get(&service.id.sibling("Endpoints", &service.id.name)).into_iter().chain(slices);
        let listed = listed.filter_map(|object| match &object.detail {
            Detail::Endpoints(endpoints) if endpoints.service == service.id.name => Some((object, endpoints)),
            _ => None,
        });
        let described = service.service().and_then(|it| it.endpoints.as_ref()).map(|endpoints| (service, endpoints));
        listed.chain(described).max_by_key(|(_, endpoints)| endpoints.ready)
    }

    /// The variables of a workload that point at an address, each with its pod.
    pub(crate) fn peers_of(&self, workload: &ObjectRef) -> impl Iterator<Item = (&'s Object, &'s Peer)> {
        let pods = self.pods_of(workload).iter().filter_map(|object| Some((*object, object.pod()?)));
        pods.flat_map(|(object, pod)| {
            pod.template.containers.iter().flat_map(|it| &it.peers).map(move |it| (object, it))
        })
    }

    /// Whether a variable of `caller` points at a Service of `callee`.
    pub(crate) fn is_set_to_call(&self, caller: &ObjectRef, callee: &ObjectRef) -> bool {
        let mut called = self.peers_of(caller).map(|(_, peer)| self.callee(&peer.address, caller.namespace.as_deref()));
        called.any(|it| it.id().is_some_and(|id| self.behind(id).contains(callee)))
    }

    /// A sentence on the CPU limit of a workload, if that is so low that hardly any server answers in time.
    pub(crate) fn throttling(&self, workload: &ObjectRef) -> Option<String> {
        let containers = self.pods_of(workload).iter().filter_map(|pod| pod.pod()?.template.containers.first());
        let mut limits = containers.filter_map(|container| container.resources.get("limits.cpu"));
        let limit = limits.find(|limit| quantity(limit).is_some_and(|cores| cores <= TIGHT_CPU_LIMIT))?;
        Some(format!("The CPU limit of {workload} is only {limit}, so it is most likely throttled."))
    }

    /// The workloads that answer the cluster's DNS queries.
    pub(crate) fn resolvers(&self) -> impl Iterator<Item = &'s Object> {
        let all = self.state.of_kind("Deployment").iter().chain(self.state.of_kind("DaemonSet"));
        all.filter(|workload| is_resolver(&workload.id))
    }
}

pub(crate) fn selects(selector: &Labels, labels: &Labels) -> bool {
    selector.iter().all(|(key, value)| labels.get(key) == Some(value))
}

/// Whether a namespace holds the cluster's own programs.
pub(crate) fn is_platforms(namespace: &str) -> bool {
    namespace.starts_with("openshift-") || namespace == "kube-system"
}

pub(crate) fn has_ended(pod: &Object) -> bool {
    matches!(pod.status.phase.as_str(), "Succeeded" | "Failed")
}

pub(crate) fn is_ready(pod: &Object) -> bool {
    let by_containers = || {
        let statuses = pod.pod().map_or(&[][..], |pod| &pod.statuses);
        statuses.iter().any(|status| !status.is_init) && statuses.iter().all(|status| status.is_ready || status.is_init)
    };
    pod.condition("Ready").map_or_else(by_containers, |ready| ready.is_true())
}

pub(crate) fn is_resolver(id: &ObjectRef) -> bool {
    ["coredns", "kube-dns", "dns-default"].iter().any(|name| id.name.ends_with(name))
}

/// Whether a program's or a static pod's name is that of a part of the control plane.
pub(crate) fn is_control_plane(name: &str) -> bool {
    let name = name.strip_prefix("openshift-").unwrap_or(name);
    let is_helper = ["-operator", "-guard"].iter().any(|word| name.contains(word));
    !is_helper
        && CONTROL_PLANE
            .iter()
            .any(|part| name.strip_prefix(part).is_some_and(|rest| rest.is_empty() || rest.starts_with('-')))
}
