//! What is kept of a Kubernetes object. Stores hold these as JSON, so a member may be added but not renamed.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::quote::{Labels, Quote};
use crate::time::Time;
use crate::{Pod, Template};

/// Names an object. `kind` is as Kubernetes spells it.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ObjectRef {
    pub kind: String,
    /// `None` if the kind has no namespaces, or the input does not tell.
    pub namespace: Option<String>,
    pub name: String,
}

impl ObjectRef {
    pub fn new(kind: &str, namespace: Option<&str>, name: &str) -> ObjectRef {
        let namespace = namespace.filter(|it| !it.is_empty() && !crate::is_cluster_scoped(kind));
        ObjectRef { kind: kind.to_owned(), namespace: namespace.map(str::to_owned), name: name.to_owned() }
    }

    /// Another object of the same namespace.
    pub fn sibling(&self, kind: &str, name: &str) -> ObjectRef {
        ObjectRef::new(kind, self.namespace.as_deref(), name)
    }
}

/// `Deployment shop/cart`, `Node worker-1`.
impl fmt::Display for ObjectRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.namespace {
            Some(namespace) => write!(f, "{} {namespace}/{}", self.kind, self.name),
            None => write!(f, "{} {}", self.kind, self.name),
        }
    }
}

/// How an object was written down, from the least telling to the most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    /// A row of `kubectl get`.
    Row,
    Described,
    #[default]
    Manifest,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Object {
    pub id: ObjectRef,
    /// The API group, where the input tells it. Extensions have kinds called Node and Service too.
    pub group: String,
    /// The name of its file, which the caller fills in.
    pub source: Arc<str>,
    pub form: Form,
    /// It came in a list, so what the list lacks of its kind and namespace probably does not exist.
    pub is_listed: bool,
    pub resource_version: Option<u64>,
    /// The line with its name.
    pub heading: Quote,
    pub labels: Labels,
    pub owner: Option<ObjectRef>,
    pub created: Option<Time>,
    /// When it should have been gone, if it is being deleted.
    pub deleted: Option<Time>,
    pub finalizers: Vec<String>,
    /// The latest time that it states as past. The state was collected no earlier.
    pub updated: Option<Time>,
    pub status: Status,
    pub conditions: Vec<Condition>,
    /// The objects that it needs.
    pub references: Vec<Reference>,
    pub detail: Detail,
}

/// An object's state in a word, for the kinds that have one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Status {
    pub phase: String,
    pub reason: String,
    pub message: String,
    pub quote: Quote,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Condition {
    #[serde(rename = "type")]
    pub kind: String,
    /// `True`, `False` or `Unknown`.
    pub status: String,
    pub reason: String,
    pub message: String,
    pub since: Option<Time>,
    pub quote: Quote,
}

/// `Ready=False (KubeletNotReady): the runtime is down`.
impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Condition { kind, status, reason, message, .. } = self;
        let reason = if reason.is_empty() { String::new() } else { format!(" ({reason})") };
        write!(f, "{kind}={status}{reason}{}{message}", if message.is_empty() { "" } else { ": " })
    }
}

impl Condition {
    pub fn is_true(&self) -> bool {
        self.status == "True"
    }

    pub fn is_false(&self) -> bool {
        self.status == "False"
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reference {
    pub to: ObjectRef,
    /// For a Service, the number or name of its port. For a webhook's Service, see `via`.
    pub port: String,
    /// The name of the webhook that makes the reference.
    pub via: String,
    /// Things go on without it, as with a webhook whose failures are ignored.
    pub is_optional: bool,
    pub quote: Quote,
}

/// What only some kinds have.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Detail {
    #[default]
    None,
    Pod(Box<Pod>),
    Node(Box<Node>),
    /// A Deployment, StatefulSet, DaemonSet, ReplicaSet or the like.
    Workload(Box<Workload>),
    Service(Box<Service>),
    /// Endpoints or an EndpointSlice.
    Endpoints(Endpoints),
    Quota(Vec<Allowance>),
    NetworkPolicy(Box<NetworkPolicy>),
    /// A ClusterVersion's history, the newest first.
    Updates(Vec<Update>),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Node {
    pub is_cordoned: bool,
    /// As `key=value:Effect`.
    pub taints: Vec<String>,
    pub addresses: Vec<String>,
    pub version: String,
    pub roles: Vec<String>,
    /// Of the cordon, else the taints.
    pub quote: Quote,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Workload {
    pub desired: u32,
    /// `None` for a manifest that has never been in a cluster.
    pub ready: Option<u32>,
    pub updated: Option<u32>,
    /// Its controller has not yet seen its latest change.
    pub is_unobserved: bool,
    pub revision: Option<u32>,
    /// Of its pods.
    pub labels: Labels,
    pub template: Template,
    /// Of the number of replicas that it wants.
    pub desired_quote: Quote,
    /// Of the numbers that it has.
    pub quote: Quote,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Service {
    pub addresses: Vec<String>,
    /// Empty also where the input does not tell.
    pub selector: Labels,
    pub selector_quote: Quote,
    pub ports: Vec<ServicePort>,
    /// As `kubectl describe` tells them.
    pub endpoints: Option<Endpoints>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ServicePort {
    pub name: String,
    pub port: String,
    /// A number or a name. Empty where the input does not tell.
    pub target: String,
    pub protocol: String,
    pub quote: Quote,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Endpoints {
    pub service: String,
    pub ready: u32,
    pub quote: Quote,
}

/// One line of a quota.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Allowance {
    pub resource: String,
    pub used: String,
    pub hard: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct NetworkPolicy {
    /// Empty for all pods of its namespace.
    pub selector: Labels,
    pub limits_ingress: bool,
    pub limits_egress: bool,
    pub quote: Quote,
}

/// An installation or an upgrade of OpenShift.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Update {
    pub version: String,
    pub started: Option<Time>,
    pub completed: Option<Time>,
}

impl Object {
    pub fn condition(&self, kind: &str) -> Option<&Condition> {
        self.conditions.iter().find(|condition| condition.kind == kind)
    }

    pub fn pod(&self) -> Option<&Pod> {
        if let Detail::Pod(pod) = &self.detail { Some(pod) } else { None }
    }

    pub fn node(&self) -> Option<&Node> {
        if let Detail::Node(node) = &self.detail { Some(node) } else { None }
    }

    pub fn workload(&self) -> Option<&Workload> {
        if let Detail::Workload(workload) = &self.detail { Some(workload) } else { None }
    }

    pub fn service(&self) -> Option<&Service> {
        if let Detail::Service(service) = &self.detail { Some(service) } else { None }
    }

    /// Sets `updated` from the times that it has.
    pub(crate) fn dated(mut self, others: impl IntoIterator<Item = Time>) -> Object {
        let runs = self.pod().into_iter().flat_map(|pod| &pod.statuses).flat_map(|status| status.times());
        let conditions = self.conditions.iter().filter_map(|condition| condition.since);
        self.updated = runs.chain(conditions).chain(self.created).chain(others).max();
        self
    }
}
