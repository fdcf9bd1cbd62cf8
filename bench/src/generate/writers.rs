//! The programs of the cluster, and what they log when all is well.

use fastrand::Rng;
use logweir_parsers::Level::{self, Debug, Info};

use super::line::{Line, line};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    Klog,
    Zap,
    KubernetesJson,
    Logfmt,
}

pub(super) struct Writer {
    /// The pod's name, or the service's.
    pub(super) name: &'static str,
    /// A service of the node has none, and logs through syslog.
    pub(super) namespace: Option<&'static str>,
    container: &'static str,
    pub(super) format: Format,
    /// Its share of the ordinary traffic's bytes.
    pub(super) percent: u64,
    /// The commonest first. The application has none, and makes its messages from words.
    lines: &'static [Line],
}

pub(super) const API_SERVER: &str = "kube-apiserver-control-0";
pub(super) const CONTROLLERS: &str = "kube-controller-manager-control-0";
pub(super) const KUBELET: &str = "kubelet";
pub(super) const APP_REPLICAS: [&str; 2] = ["orders-6d5f8c7b94-k2x7p", "orders-6d5f8c7b94-w9qzt"];

const SYSTEM: Option<&str> = Some("kube-system");

#[rustfmt::skip]
pub(super) static WRITERS: [Writer; 8] = [
    Writer { name: API_SERVER, namespace: SYSTEM, container: "kube-apiserver", format: Format::Klog, percent: 26, lines: API_SERVER_LINES },
    Writer { name: CONTROLLERS, namespace: SYSTEM, container: "kube-controller-manager", format: Format::Klog, percent: 20, lines: CONTROLLER_LINES },
    Writer { name: "kube-scheduler-control-0", namespace: SYSTEM, container: "kube-scheduler", format: Format::KubernetesJson, percent: 8, lines: SCHEDULER_LINES },
    Writer { name: "etcd-control-0", namespace: SYSTEM, container: "etcd", format: Format::Zap, percent: 12, lines: ETCD_LINES },
    Writer { name: KUBELET, namespace: None, container: "", format: Format::Klog, percent: 9, lines: KUBELET_LINES },
    Writer { name: "containerd", namespace: None, container: "", format: Format::Logfmt, percent: 5, lines: CONTAINERD_LINES },
    Writer { name: APP_REPLICAS[0], namespace: Some("shop"), container: "orders", format: Format::Zap, percent: 10, lines: &[] },
    Writer { name: APP_REPLICAS[1], namespace: Some("shop"), container: "orders", format: Format::Zap, percent: 10, lines: &[] },
];

impl Writer {
    pub(super) fn path(&self, in_envelope: bool) -> String {
        let Writer { name, container, .. } = self;
        match self.namespace {
            Some(namespace) if in_envelope => {
                let uid = Rng::with_seed(name.bytes().map(u64::from).sum()).u128(..);
                format!("pods/{namespace}_{name}_{uid:032x}/{container}/0.log")
            }
            _ => format!("{name}.log"),
        }
    }

    /// The writer's `nth` ordinary line.
    pub(super) fn ordinary_line(&self, templates: usize, nth: usize, rng: &mut Rng) -> Line {
        let mut skewed = |count: usize| (rng.f64() * rng.f64() * count as f64) as usize;
        if !self.lines.is_empty() {
            return self.lines[skewed(self.lines.len())].clone();
        }
        // The replicas first go through all messages between them, so that even a small log has each.
        let count = (templates - warnings_among(templates)).max(1);
        let turn = 2 * nth + usize::from(self.name == APP_REPLICAS[1]);
        app_line(Info, if turn < count { turn } else { skewed(count) })
    }
}

#[rustfmt::skip]
const VERBS: [&str; 20] = [
    "loaded", "stored", "validated", "queued", "published", "archived", "priced", "reserved", "released", "indexed",
    "refreshed", "merged", "exported", "imported", "approved", "scheduled", "cached", "signed", "counted", "replayed",
];
#[rustfmt::skip]
const THINGS: [&str; 20] = [
    "order", "invoice", "basket", "refund", "shipment", "coupon", "address", "payment", "receipt", "parcel",
    "discount", "customer", "quote", "voucher", "return", "label", "bundle", "review", "wishlist", "subscription",
];
#[rustfmt::skip]
const OCCASIONS: [&str; 12] = [
    "for checkout", "for the nightly run", "on request", "after a retry", "from the replica", "from the queue",
    "for the audit", "ahead of time", "in a batch", "for a partner", "for the preview", "during warm-up",
];

pub(super) const MAX_TEMPLATES: usize = VERBS.len() * THINGS.len() * OCCASIONS.len();

pub(super) fn warnings_among(templates: usize) -> usize {
    templates / 10
}

/// The application's message number `index`, which is below [`MAX_TEMPLATES`].
pub(super) fn app_line(level: Level, index: usize) -> Line {
    let (verb, rest) = (VERBS[index % VERBS.len()], index / VERBS.len());
    let (thing, occasion) = (THINGS[rest % THINGS.len()], OCCASIONS[rest / THINGS.len()]);
    let message = format!("{verb} {thing} $n {occasion} in $took").into();
    Line { level, caller: "orders/service.go:88", message, fields: &[("request", "$request"), ("peer", "$addr")] }
}

#[rustfmt::skip]
const API_SERVER_LINES: &[Line] = &[
    line(Info, "httplog.go:134", "HTTP", &[
        ("verb", "GET"), ("URI", "/api/v1/namespaces/$ns/pods/$pod"), ("latency", "$took"),
        ("userAgent", "kubelet/v1.34.3 (linux/amd64) kubernetes/df11db1"), ("audit-ID", "$request"), ("srcIP", "$addr"),
        ("apf_pl", "system"), ("apf_fs", "system-nodes"), ("apf_execution_time", "$took"), ("resp", "200"),
    ]),
    line(Info, "handler.go:152", r#"kube-aggregator: GET "/api/v1/namespaces/$ns/pods/$pod" satisfied by nonGoRestful"#, &[]),
    line(Info, "queueset.go:417", concat!(
        r#"QS(system): Dispatching request &request.RequestInfo{IsResourceRequest:true, "#,
        r#"Path:"/api/v1/namespaces/$ns/pods/$pod/status", Verb:"patch", APIPrefix:"api", APIGroup:"", "#,
        r#"APIVersion:"v1", Namespace:"$ns", Resource:"pods", Subresource:"status", Name:"$pod", "#,
        r#"Parts:[]string{"pods", "$pod", "status"}} &user.DefaultInfo{Name:"system:node:$node", UID:"", "#,
        r#"Groups:[]string{"system:nodes", "system:authenticated"}} from its queue"#,
    ), &[]),
    line(Info, "graph_populator.go:124", "updatePod $ns/$pod for node $node completed in $took", &[]),
    line(Info, "alloc.go:328", "allocated clusterIPs", &[("service", "$ns/$app"), ("clusterIPs", r#"{"IPv4":"10.96.7.14"}"#)]),
];

#[rustfmt::skip]
const CONTROLLER_LINES: &[Line] = &[
    line(Info, "graph_builder.go:692", "GraphBuilder process object", &[
        ("logger", "garbage-collector-controller"), ("apiVersion", "v1"), ("kind", "Pod"), ("object", "$ns/$pod"),
        ("uid", "$uid"), ("eventType", "update"),
    ]),
    line(Info, "deployment_controller.go:601", "Finished syncing deployment", &[
        ("logger", "deployment-controller"), ("deployment", "$ns/$app"), ("duration", "$took"),
    ]),
    line(Info, "disruption.go:529", "UpdatePod called on pod", &[("logger", "disruption-controller"), ("pod", "$ns/$pod")]),
    line(Info, "event.go:389", "Event occurred", &[
        ("object", "$ns/$app"), ("kind", "ReplicaSet"), ("type", "Normal"), ("reason", "SuccessfulCreate"),
        ("message", "Created pod: $pod"),
    ]),
    line(Info, "replica_set.go:493", "Pod objectMeta updated.", &[
        ("pod", "$ns/$pod"),
        ("curObjectMeta", r#"{"name":"$pod","namespace":"$ns","uid":"$uid","resourceVersion":"$revision","labels":{"app":"$app"}}"#),
    ]),
    line(Info, "statefulset_control.go:661", "Updated status", &[("statefulSet", "$ns/$app"), ("diff", "- readyReplicas: $n\n+ readyReplicas: $n")]),
];

const POD_REFERENCE: (&str, &str) = ("pod", r#"{"name":"$pod","namespace":"$ns"}"#);

#[rustfmt::skip]
const SCHEDULER_LINES: &[Line] = &[
    line(Info, "scheduler/eventhandlers.go:303", "Update event for scheduled pod", &[POD_REFERENCE]),
    line(Info, "scheduler/schedule_one.go:100", "Attempting to schedule pod", &[POD_REFERENCE]),
    line(Info, "scheduler/schedule_one.go:346", "Successfully bound pod to node", &[POD_REFERENCE, ("node", "$node"), ("evaluatedNodes", "$n")]),
];

#[rustfmt::skip]
const ETCD_LINES: &[Line] = &[
    line(Debug, "v3rpc/interceptor.go:181", "request stats", &[
        ("time spent", "$took"), ("remote", "$addr"), ("response type", "/etcdserverpb.KV/Range"),
        ("response size", "$n"), ("request content", r#"key:"/registry/pods/$ns/$pod" limit:1 "#),
    ]),
    line(Debug, "auth/store.go:1268", "found command name", &[("common-name", "kube-apiserver-etcd-client")]),
    line(Info, "mvcc/kvstore_compaction.go:72", "finished scheduled compaction", &[("compact-revision", "$revision"), ("took", "$took")]),
];

#[rustfmt::skip]
const KUBELET_LINES: &[Line] = &[
    line(Info, "kubelet.go:2556", "SyncLoop (PLEG): event for pod", &[
        ("pod", "$ns/$pod"), ("event", r#"{"ID":"$uid","Type":"ContainerStarted","Data":"$container"}"#),
    ]),
    line(Info, "prober.go:116", "Probe succeeded", &[("probeType", "Readiness"), ("pod", "$ns/$pod"), ("podUID", "$uid")]),
    line(Info, "operation_generator.go:615", r#"MountVolume.SetUp succeeded for volume "config" pod "$pod" (UID: "$uid") "#, &[("pod", "$ns/$pod")]),
];

#[rustfmt::skip]
const CONTAINERD_LINES: &[Line] = &[
    line(Info, "", r#"StartContainer for "$container" returns successfully"#, &[]),
    line(Info, "", "RunPodSandbox for &PodSandboxMetadata{Name:$pod,Uid:$uid,Namespace:$ns,Attempt:0,}", &[]),
    line(Info, "", "shim disconnected", &[("id", "$container"), ("namespace", "k8s.io")]),
];
