//! Asks the API server which kinds it has.

use futures::future::join_all;
use serde_json::Value;

use crate::Gap;
use crate::api::{Api, items, text};
use crate::kinds::{Depth, Kind, root};
use crate::words::some_of;

/// `groups` is the server's answer to `/apis`. The known kinds come first.
pub(crate) async fn discover(api: &Api, groups: &Value) -> (Vec<Kind>, Option<Gap>) {
    let versions = versions(groups);
    let paths: Vec<String> = versions.iter().map(|version| root(version)).collect();
    let answers = join_all(paths.iter().map(|path| api.json(path))).await;
    let (mut kinds, mut silent, mut reason) = (Vec::<Kind>::new(), Vec::new(), None);
    for (version, answer) in versions.iter().zip(answers) {
        match answer {
            Ok(resources) => {
                for kind in wanted(version, items(&resources, "/resources")) {
                    if kinds.iter().all(|other| other.name != kind.name) {
                        kinds.push(kind);
                    }
                }
            }
            Err(failure) if failure.is_not_found() => {}
            Err(failure) => {
                silent.push(version);
                reason = reason.or(Some(failure));
            }
        }
    }
    kinds.sort_by_key(|kind| kind.is_custom);
    let gap = reason.map(|reason| Gap::fault(format!("cannot list the kinds of {}: {reason}", some_of(&silent, 5))));
    (kinds, gap)
}

/// Every version of the groups that matter, the preferred one first: OLM has kinds that its preferred version lacks.
fn versions(groups: &Value) -> Vec<String> {
    let mut all = vec!["v1".to_owned()];
    for group in items(groups, "/groups") {
        let (name, preferred) = (text(group, "/name"), text(group, "/preferredVersion/groupVersion"));
        if is_extension(name) || KNOWN.iter().any(|(known, ..)| *known == name) {
            let mut versions: Vec<_> = items(group, "/versions").iter().map(|it| text(it, "/groupVersion")).collect();
            versions.sort_by_key(|version| *version != preferred);
            all.extend(versions.into_iter().map(str::to_owned));
        }
    }
    all
}

fn is_extension(group: &str) -> bool {
    group.contains('.') && !PASSED_OVER.contains(&group)
}

fn wanted(api_version: &str, resources: &[Value]) -> Vec<Kind> {
    let group = api_version.split_once('/').map_or("", |(group, _)| group);
    let kind = |entry: &Value| {
        let resource = text(entry, "/name");
        let known = KNOWN.iter().find(|(known, names, _)| *known == group && names.contains(&resource));
        let has_status = WITH_PLAIN_STATUS.contains(&group)
            || resources.iter().any(|it| text(it, "/name").strip_suffix("/status") == Some(resource));
        let is_listable = items(entry, "/verbs").iter().any(|verb| verb.as_str() == Some("list"));
        (is_listable && (known.is_some() || (is_extension(group) && has_status))).then(|| Kind {
            api_version: api_version.to_owned(),
            kind: text(entry, "/kind").to_owned(),
            resource: resource.to_owned(),
            name: if group.is_empty() { resource.to_owned() } else { format!("{resource}.{group}") },
            has_namespaces: entry["namespaced"].as_bool() == Some(true),
            depth: known.map_or(Depth::Outline, |(.., depth)| *depth),
            is_custom: known.is_none(),
        })
    };
    resources.iter().filter_map(kind).collect()
}

/// The resources that rules on state look at, by group. docs/kubernetes.md and deploy/rbac.yaml list them too.
const KNOWN: &[(&str, &[&str], Depth)] = &[
    ("", &["pods", "nodes", "events", "namespaces", "services", "endpoints"], Depth::Whole),
    ("", &["persistentvolumeclaims", "persistentvolumes", "replicationcontrollers", "resourcequotas"], Depth::Whole),
    ("", &["configmaps", "secrets"], Depth::Name),
    ("admissionregistration.k8s.io", &["mutatingwebhookconfigurations"], Depth::Whole),
    ("admissionregistration.k8s.io", &["validatingwebhookconfigurations"], Depth::Whole),
    ("apiregistration.k8s.io", &["apiservices"], Depth::Whole),
    ("apps", &["daemonsets", "deployments", "replicasets", "statefulsets"], Depth::Whole),
    ("autoscaling", &["horizontalpodautoscalers"], Depth::Whole),
    ("batch", &["cronjobs", "jobs"], Depth::Whole),
    ("discovery.k8s.io", &["endpointslices"], Depth::Whole),
    ("networking.k8s.io", &["ingresses", "networkpolicies"], Depth::Whole),
    ("storage.k8s.io", &["storageclasses"], Depth::Whole),
    ("apps.openshift.io", &["deploymentconfigs"], Depth::Whole),
    ("config.openshift.io", &["clusterversions"], Depth::Whole),
    ("config.openshift.io", &["clusteroperators"], Depth::Outline),
    ("machineconfiguration.openshift.io", &["machineconfigpools"], Depth::Outline),
    ("operators.coreos.com", &["catalogsources", "clusterserviceversions"], Depth::Outline),
    ("operators.coreos.com", &["installplans", "subscriptions"], Depth::Outline),
    ("route.openshift.io", &["routes"], Depth::Whole),
];

/// Beside the groups without a dot, those whose other resources are Kubernetes' own, or are many and tell of no failure.
const PASSED_OVER: &[&str] = &[
    "admissionregistration.k8s.io",
    "apiextensions.k8s.io",
    "apiserver.openshift.io",
    "authentication.k8s.io",
    "authorization.k8s.io",
    "certificates.k8s.io",
    "controlplane.operator.openshift.io",
    "coordination.k8s.io",
    "custom.metrics.k8s.io",
    "events.k8s.io",
    "external.metrics.k8s.io",
    "flowcontrol.apiserver.k8s.io",
    "image.openshift.io",
    "internal.apiserver.k8s.io",
    "metrics.k8s.io",
    "networking.k8s.io",
    "node.k8s.io",
    "packages.operators.coreos.com",
    "rbac.authorization.k8s.io",
    "resource.k8s.io",
    "scheduling.k8s.io",
    "storage.k8s.io",
];

/// Their objects have a status, and no subresource that would tell so.
const WITH_PLAIN_STATUS: [&str; 2] = ["argoproj.io", "velero.io"];
