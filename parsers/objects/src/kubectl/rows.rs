//! The objects of `kubectl get`, one for each row.

use super::lines::{Command, is_name};
use super::table::{Row, Table};
use super::time::ago;
use crate::time::Time;
use crate::{
    Allowance, Condition, ContainerStatus, Detail, Endpoints, Exit, Form, Labels, Node, Object, ObjectRef, Pod,
    Reference, Run, Service, ServicePort, Status, Workload, kind_named,
};

/// The headings that give a kind away, the more particular first.
const SHAPES: [(&[&str], &str); 24] = [
    (&["READY", "STATUS", "RESTARTS"], "Pod"),
    (&["STATUS", "ROLES"], "Node"),
    (&["DESIRED", "NODE SELECTOR"], "DaemonSet"),
    (&["UP-TO-DATE", "AVAILABLE"], "Deployment"),
    (&["DESIRED", "CURRENT", "READY"], "ReplicaSet"),
    (&["CLUSTER-IP"], "Service"),
    (&["ADDRESSTYPE"], "EndpointSlice"),
    (&["ENDPOINTS"], "Endpoints"),
    (&["STATUS", "VOLUME"], "PersistentVolumeClaim"),
    (&["RECLAIM POLICY", "CLAIM"], "PersistentVolume"),
    (&["COMPLETIONS"], "Job"),
    (&["SCHEDULE", "SUSPEND"], "CronJob"),
    (&["PROVISIONER"], "StorageClass"),
    (&["TYPE", "DATA"], "Secret"),
    (&["DATA"], "ConfigMap"),
    (&["REQUEST", "LIMIT"], "ResourceQuota"),
    (&["AVAILABLE", "PROGRESSING", "DEGRADED"], "ClusterOperator"),
    (&["AVAILABLE", "PROGRESSING", "STATUS"], "ClusterVersion"),
    (&["CONFIG", "UPDATED", "DEGRADED"], "MachineConfigPool"),
    (&["SERVICE", "AVAILABLE"], "APIService"),
    (&["DISPLAY", "PHASE"], "ClusterServiceVersion"),
    (&["REFERENCE", "TARGETS"], "HorizontalPodAutoscaler"),
    (&["HOSTS", "ADDRESS"], "Ingress"),
    (&["POD-SELECTOR"], "NetworkPolicy"),
];

pub(super) fn objects<'a>(
    table: &'a Table<'a>,
    command: &'a Command<'_>,
    now: Option<Time>,
) -> impl Iterator<Item = Object> {
    let shaped = SHAPES.iter().find(|(headings, _)| headings.iter().all(|it| table.has(it))).map(|(_, kind)| *kind);
    let is_listed = !command.is_partial && (command.kind.is_some() || table.rows().nth(1).is_some());
    table.rows().filter_map(move |row| {
        // The default StorageClass has `(default)` after its name.
        let name = row.get("NAME").split(' ').next()?;
        let (prefix, name) = name.split_once('/').map_or((None, name), |(prefix, name)| (Some(prefix), name));
        let unknown = if row.get("READY").contains('/') { "StatefulSet" } else { "Object" };
        let kind = prefix.map(|it| kind_named(it).unwrap_or(it)).or(shaped).or(command.kind).unwrap_or(unknown);
        let namespace = if row.has("NAMESPACE") { Some(row.get("NAMESPACE")) } else { command.namespace };
        let object = Object {
            id: ObjectRef::new(kind, namespace, name),
            form: Form::Row,
            is_listed,
            heading: row.quote(),
            labels: labels(row.get("LABELS")),
            created: ago(row.get("AGE"), now),
            status: Status { phase: phase(&row).to_owned(), quote: row.quote(), ..Status::default() },
            ..Object::default()
        };
        is_name(name).then(|| with_detail(object, &row, now))
    })
}

fn phase<'a>(row: &Row<'a>) -> &'a str {
    row.get(if row.has("PHASE") { "PHASE" } else { "STATUS" })
}

/// `app=cart,tier=web`
pub(super) fn labels(text: &str) -> Labels {
    let pairs = text.split([',', '\n']).filter_map(|pair| pair.trim().split_once('='));
    pairs.map(|(key, value)| (key.to_owned(), value.to_owned())).collect()
}

/// `10.0.0.1:80,10.0.0.2:80 + 3 more...`
pub(super) fn count_endpoints(text: &str) -> u32 {
    let (listed, more) = text.split_once(" + ").unwrap_or((text, ""));
    let more = more.split(' ').next().and_then(|count| count.parse().ok()).unwrap_or(0_u32);
    more.saturating_add(listed.split(',').filter(|it| it.contains(['.', ':'])).count() as u32)
}

fn fraction(text: &str) -> Option<(u32, u32)> {
    let (some, all) = text.split_once('/')?;
    Some((some.parse().ok()?, all.parse().ok()?))
}

fn condition(row: &Row<'_>, kind: &str, status: &str) -> Condition {
    Condition { kind: kind.to_owned(), status: status.to_owned(), quote: row.quote(), ..Condition::default() }
}

fn with_detail(mut object: Object, row: &Row<'_>, now: Option<Time>) -> Object {
    let number = |heading| row.get(heading).parse::<u32>().ok();
    let reference = |to| Reference { to, quote: row.quote(), ..Reference::default() };
    match object.id.kind.as_str() {
        "Pod" => pod(&mut object, row, now),
        "Node" => {
            let states: Vec<_> = row.get("STATUS").split(',').collect();
            let ready = [("Ready", "True"), ("NotReady", "False")].into_iter().find(|it| states.contains(&it.0));
            object.conditions.push(condition(row, "Ready", ready.map_or("Unknown", |it| it.1)));
            let words = |heading| row.get(heading).split(',').filter(|it| !it.is_empty()).map(str::to_owned).collect();
            object.detail = Detail::Node(Box::new(Node {
                is_cordoned: states.contains(&"SchedulingDisabled"),
                addresses: words("INTERNAL-IP"),
                version: row.get("VERSION").to_owned(),
                roles: words("ROLES"),
                quote: row.quote(),
                ..Node::default()
            }));
        }
        "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet" | "ReplicationController" => {
            let counted = || number("READY").or(number("AVAILABLE")).zip(number("DESIRED"));
            if let Some((ready, desired)) = fraction(row.get("READY")).or_else(counted) {
                object.detail = Detail::Workload(Box::new(Workload {
                    desired,
                    ready: Some(ready),
                    updated: number("UP-TO-DATE"),
                    desired_quote: row.quote(),
                    quote: row.quote(),
                    ..Workload::default()
                }));
            }
        }
        "Service" => {
            let port = |text: &str| {
                let (port, protocol) = text.split_once('/')?;
                let (port, protocol) = (port.split(':').next()?.to_owned(), protocol.to_owned());
                Some(ServicePort { port, protocol, quote: row.quote(), ..ServicePort::default() })
            };
            object.detail = Detail::Service(Box::new(Service {
                addresses: Some(row.get("CLUSTER-IP"))
                    .filter(|it| it.contains(['.', ':']))
                    .map(str::to_owned)
                    .into_iter()
                    .collect(),
                selector: labels(row.get("SELECTOR")),
                selector_quote: row.quote(),
                ports: row.get("PORT(S)").split(',').filter_map(port).collect(),
                endpoints: None,
            }));
        }
        "Endpoints" => {
            let (service, ready) = (object.id.name.clone(), count_endpoints(row.get("ENDPOINTS")));
            object.detail = Detail::Endpoints(Endpoints { service, ready, quote: row.quote() });
        }
        "ResourceQuota" => {
            let allowance = |text: &str| {
                let (resource, amounts) = text.split_once(": ")?;
                let (used, hard) = amounts.split_once('/')?;
                Some(Allowance { resource: resource.to_owned(), used: used.to_owned(), hard: hard.to_owned() })
            };
            let cells = [row.get("REQUEST"), row.get("LIMIT")].into_iter().flat_map(|cell| cell.split(", "));
            object.detail = Detail::Quota(cells.filter_map(allowance).collect());
        }
        "PersistentVolumeClaim" if is_name(row.get("STORAGECLASS")) => {
            object.references.push(reference(ObjectRef::new("StorageClass", None, row.get("STORAGECLASS"))));
        }
        "HorizontalPodAutoscaler" if row.get("TARGETS").contains("<unknown>") && number("REPLICAS") != Some(0) => {
            let message = "it has no metrics".to_owned();
            object.conditions.push(Condition { message, ..condition(row, "ScalingActive", "False") });
        }
        "Job" if row.get("STATUS") == "Failed" => object.conditions.push(condition(row, "Failed", "True")),
        kind => {
            let service = row.get("SERVICE").split_once('/').filter(|_| kind == "APIService");
            object
                .references
                .extend(service.map(|(namespace, name)| reference(ObjectRef::new("Service", Some(namespace), name))));
            for kind in ["Available", "Progressing", "Degraded", "Updating", "Ready"] {
                // `False (MissingEndpoints)`
                let cell = row.get(&kind.to_ascii_uppercase());
                let (status, reason) = cell.trim_end_matches(')').split_once(" (").unwrap_or((cell, ""));
                if matches!(status, "True" | "False" | "Unknown") {
                    let (reason, message) = (reason.to_owned(), row.get("MESSAGE").to_owned());
                    object.conditions.push(Condition { reason, message, ..condition(row, kind, status) });
                }
            }
        }
    }
    object
}

/// STATUS is the pod's phase, its reason, or the state of its worst container.
fn pod(object: &mut Object, row: &Row<'_>, now: Option<Time>) {
    let (is_init, state) = row.get("STATUS").strip_prefix("Init:").map_or((false, row.get("STATUS")), |it| (true, it));
    let mut restarts = row.get("RESTARTS").split([' ', '(']).filter(|word| !word.is_empty());
    let (restarts, restarted) =
        (restarts.next().and_then(|it| it.parse().ok()), restarts.next().and_then(|it| ago(it, now)));
    let is_ready = fraction(row.get("READY")).is_some_and(|(ready, all)| ready == all);
    let ended = |reason: &str| Run::Ended(Exit { reason: reason.to_owned(), ..Exit::default() });
    let waiting = |reason: &str| Run::Waiting { reason: reason.to_owned(), message: String::new() };
    let has_restarted = restarts > Some(0);
    let (phase, run) = match state {
        "Running" | "NotReady" | "Terminating" => ("Running", Run::Running { since: restarted }),
        "Completed" | "Succeeded" if !has_restarted => ("Succeeded", ended("Completed")),
        "Pending" | "Unknown" => (state, Run::Unknown),
        "Error" | "OOMKilled" | "Completed" | "StartError" | "ContainerCannotRun" => {
            (if has_restarted { "Running" } else { "Failed" }, ended(state))
        }
        "CrashLoopBackOff" => ("Running", waiting(state)),
        _ if is_init && fraction(state).is_some() => ("Pending", waiting("PodInitializing")),
        _ if state.starts_with("ExitCode:") || state.starts_with("Signal:") => ("Running", ended(state)),
        _ if is_failure(state) => {
            object.status.reason = state.to_owned();
            ("Failed", Run::Unknown)
        }
        _ => ("Pending", waiting(state)),
    };
    object.status.phase = phase.to_owned();
    // A row does not tell since when.
    object.status.reason.push_str(if state == "Terminating" { state } else { "" });
    object.conditions.push(condition(row, "Ready", if is_ready { "True" } else { "False" }));
    let last = has_restarted.then(|| Exit { finished: restarted, ..Exit::default() });
    let restarts = restarts.unwrap_or(0);
    let status = ContainerStatus { name: String::new(), is_init, is_ready, restarts, run, last, quote: row.quote() };
    let cell = |heading| Some(row.get(heading).to_owned()).filter(|cell| !cell.is_empty());
    let pod = Pod {
        node: cell("NODE"),
        addresses: cell("IP").into_iter().collect(),
        statuses: vec![status],
        ..Pod::default()
    };
    object.detail = Detail::Pod(Box::new(pod));
}

/// The reasons for which the kubelet ends or refuses a whole pod.
fn is_failure(state: &str) -> bool {
    state.starts_with("OutOf")
        || ["Evicted", "Failed", "DeadlineExceeded", "NodeAffinity", "Shutdown", "NodeShutdown", "Terminated"]
            .contains(&state)
        || ["ContainerStatusUnknown", "UnexpectedAdmissionError", "Preempting", "NodeLost"].contains(&state)
}
