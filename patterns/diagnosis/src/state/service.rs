//! Services that select no pods, have none that are ready, or send traffic to a port that nothing serves.

use logweir_objects::{ContainerPort, Labels, Object, ObjectRef, Service, ServicePort};

use super::{Context, Fault, Impact, Rule, kubectl};
use crate::cluster::{has_ended, is_ready, is_resolver};

pub(super) const RULE: Rule = Rule { ids: &["service-no-endpoints", "service-port-unserved"], faults };

fn faults<'r>(cx: &Context<'_, 'r>, faults: &mut Vec<Fault<'r>>) {
    for (object, service) in cx.objects("Service").iter().filter_map(|it| Some((it, it.service()?))) {
        let (pods, endpoints) = (cx.cluster.selected(object), cx.cluster.endpoints(object));
        let has_labels = cx.cluster.state.beside(&object.id, "Pod").iter().any(|pod| !pod.labels.is_empty());
        let is_told_by_pods = !service.selector.is_empty()
            && (has_labels && cx.cluster.lacks(&object.id.sibling("Pod", ""))
                || !cx.cluster.behind(&object.id).is_empty());
        let is_empty =
            endpoints.map_or(is_told_by_pods && !pods.iter().any(|pod| is_ready(pod)), |(_, it)| it.ready == 0);
        let is_served = pods.iter().any(|pod| is_ready(pod));
        let fault = if is_empty && !is_served {
            Some(without_endpoints(cx, object, service, faults))
        } else {
            wrong_port(cx, object, service, &pods)
        };
        faults.extend(fault.map(|mut fault| {
            endpoints.filter(|_| is_empty).inspect(|(holder, it)| fault.shows(holder, &it.quote, "no ready addresses"));
            fault.records.extend(cx.remarks.restating(&object.id));
            fault
        }));
    }
}

fn pairs(labels: &Labels) -> String {
    labels.iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(",")
}

fn without_endpoints<'r>(
    cx: &Context<'_, 'r>,
    object: &'r Object,
    service: &'r Service,
    known: &[Fault<'r>],
) -> Fault<'r> {
    let id = &object.id;
    let mut fault = Fault::new("service-no-endpoints", id, Impact::Latent, format!("{id} has no endpoints"));
    let selector = pairs(&service.selector);
    let stated =
        if selector.is_empty() { "it has no ready pods".to_owned() } else { format!("its selector is {selector}") };
    fault.shows(object, &service.selector_quote, stated);
    let behind = cx.cluster.behind(id);
    for workload in behind.iter().filter(|workload| known.iter().any(|fault| fault.subject == **workload)) {
        fault.blame(workload.clone(), format!("it selects the pods of {workload}"));
    }
    let list = kubectl::beside(id, "get pods --show-labels");
    let check = format!("Compare its selector with {list}, and mend it with {}.", kubectl::on(id, "edit"));
    let is_selecting = !service.selector.is_empty()
        && !behind.is_empty()
        && behind.iter().any(|it| cx.cluster.get(it).is_some() || !cx.cluster.pods_of(it).is_empty());
    match near_miss(cx, object, service)
        .filter(|_| fault.blames.is_empty() && (!is_selecting || cx.cluster.selected(object).is_empty()))
    {
        Some((pod, is_sure)) => {
            let workload = cx.cluster.workload_of(&pod.id);
            let mut lacking = service.selector.clone();
            lacking.retain(|key, value| pod.labels.get(key) != Some(value));
            let mut own = pod.labels.clone();
            own.retain(|key, _| !key.contains("hash") && !key.contains("kubernetes.io/pod-"));
            let cause = match pod.labels.is_empty() || lacking.is_empty() {
                true => format!(
                    "The pods of {workload} are ready, and it does not select them: its selector does not match their labels, or its targetPort names a port that they lack."
                ),
                false => format!(
                    "Its selector matches no pod. The pods of {workload} are ready, but lack the label {}.",
                    pairs(&lacking)
                ),
            };
            fault.shows(
                pod,
                &pod.heading,
                format!("ready{}{}", if own.is_empty() { "" } else { ", with the labels " }, pairs(&own)),
            );
            fault.advise(cause, check);
            fault.impact = if !is_sure {
                Impact::Latent
            } else if is_resolver(id) {
                Impact::Cluster
            } else {
                Impact::Down
            };
        }
        None if is_selecting => fault.advise("None of the pods that it selects is ready.", format!("{list}.")),
        None => fault.advise(
            "No ready pod has the labels of its selector: the workload behind it is gone, or the selector is wrong.",
            check,
        ),
    }
    fault
}

/// A ready pod that the Service is most likely meant for, and whether that is sure enough for a finding by itself.
fn near_miss<'r>(cx: &Context<'_, 'r>, object: &Object, service: &Service) -> Option<(&'r Object, bool)> {
    let is_named = |workload: &ObjectRef| {
        workload.name == object.id.name.trim_end_matches("-svc").trim_end_matches("-service")
            || workload.name == object.id.name
    };
    let candidates = cx.cluster.state.beside(&object.id, "Pod").iter().filter(|pod| is_ready(pod) && !has_ended(pod));
    let scored = candidates.map(|pod| {
        let shared = service.selector.iter().filter(|(key, value)| pod.labels.get(*key) == Some(value)).count();
        (is_named(&cx.cluster.workload_of(&pod.id)), shared, pod)
    });
    let (is_named, _, pod) = scored
        .filter(|(is_named, shared, _)| *is_named || *shared > 0 && shared + 1 == service.selector.len())
        .min_by_key(|it| std::cmp::Reverse((it.0, it.1)))?;
    Some((pod, is_named))
}

fn wrong_port<'r>(
    cx: &Context<'_, 'r>,
    object: &'r Object,
    service: &'r Service,
    pods: &[&'r Object],
) -> Option<Fault<'r>> {
    let containers = || pods.iter().filter_map(|pod| pod.pod()).flat_map(|pod| &pod.template.containers);
    let declared: Vec<&ContainerPort> = containers().flat_map(|container| &container.ports).collect();
    let is_tcp = |protocol: &str| matches!(protocol, "" | "TCP");
    let is_served = |port: &ServicePort| {
        let is_same =
            |it: &&ContainerPort| it.protocol == port.protocol || is_tcp(&it.protocol) && is_tcp(&port.protocol);
        let is_probed = containers().flat_map(|container| &container.probes).any(|probe| probe.port == port.target)
            && is_tcp(&port.protocol);
        // A description before 1.33 does not give the names of ports.
        let may_be_named = port.target.parse::<u16>().is_err()
            && pods.iter().any(|pod| pod.form != logweir_objects::Form::Manifest)
            && declared.iter().all(|it| it.name.is_empty());
        port.target.is_empty()
            || is_probed
            || may_be_named
            || declared.iter().copied().filter(is_same).any(|it| it.number == port.target || it.name == port.target)
    };
    let port = service.ports.iter().find(|port| !is_served(port)).filter(|_| !declared.is_empty())?;
    let (id, workload) = (&object.id, cx.cluster.workload_of(&pods[0].id));
    // A program may listen on ports that it does not declare. One that declares a single port seldom does.
    let is_only_way = cx
        .cluster
        .state
        .beside(id, "Service")
        .iter()
        .all(|other| other.id == *id || cx.cluster.selected(other).iter().all(|pod| pod.id != pods[0].id));
    let is_sure = !service.ports.iter().any(is_served)
        && is_only_way
        && workload.name == id.name
        && declared.iter().all(|it| it.number == declared[0].number);
    let title = format!("{id} sends traffic to port {}, which its pods do not declare", port.target);
    let mut fault = Fault::new("service-port-unserved", id, if is_sure { Impact::Down } else { Impact::Latent }, title);
    let mut numbers: Vec<_> = declared
        .iter()
        .map(|it| format!("{}/{}", it.number, if it.protocol.is_empty() { "TCP" } else { &it.protocol }))
        .collect();
    numbers.sort();
    numbers.dedup();
    fault.shows(
        object,
        &port.quote,
        format!("port {} goes to targetPort {}/{}", port.port, port.target, port.protocol),
    );
    fault.shows(pods[0], &pods[0].heading, format!("it declares {}", numbers.join(", ")));
    let cause = format!(
        "Its targetPort is {}/{}, but the pods of {workload} declare {}: most likely nothing listens there.",
        port.target,
        port.protocol,
        numbers.join(", ")
    );
    fault
        .advise(cause, format!("Set targetPort to the port that the program listens on: {}.", kubectl::on(id, "edit")));
    Some(fault)
}
