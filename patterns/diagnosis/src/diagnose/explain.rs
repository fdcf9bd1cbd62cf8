//! A cause and a check for records, from their error and from what the state knows of what they failed to reach.

use std::collections::BTreeSet;

use logweir_objects::{Detail, Object, ObjectRef, Quote};
use logweir_patterns::failure::Class;
use logweir_patterns::{Advice, SubjectKind};

use super::Scene;
use super::member::Member;
use super::problem::{Call, Problem};
use crate::cluster::{Callee, is_ready, selects};
use crate::parameters::RECENT;
use crate::rollup::{WriterId, cell};
use crate::state::{Proof, kubectl, loopback};
use crate::time::elapsed;

pub(super) fn explain<'r>(problems: &mut [Problem<'r>], scene: Scene<'_, 'r>) {
    let resolving = problems
        .iter()
        .filter(|it| it.reason.needs_action() && it.call.as_ref().is_some_and(|it| it.class == Class::Dns));
    let is_dns_down = resolving.flat_map(|it| &it.writers).collect::<BTreeSet<_>>().len() > 1;
    for problem in problems.iter_mut().filter(|it| it.fault.is_none() && it.reason.needs_action()) {
        // What a signature says of a node, a pod or the control plane, the state of a callee does not better.
        let is_open = problem.scope().is_none_or(|it| it == SubjectKind::Writer) && !problem.is_of_control_plane();
        let call = problem.call.clone().filter(|_| is_open && problem.link.is_none());
        let by_state = call.and_then(|call| {
            (scene
                .has_state
                .then(|| by_setting(problem, &call, scene).or_else(|| by_policy(problem, &call, scene)))
                .flatten())
            .or_else(|| by_node(problem, &call, scene))
            .or_else(|| scene.has_state.then(|| by_callee(problem, &call, is_dns_down, scene)).flatten())
        });
        problem.advice = match problem.signature {
            Some(_) => by_state.or_else(|| by_throttling(problem, scene)),
            None => by_state
                .or_else(|| of_event(problem, scene))
                .or_else(|| by_error(problem, scene))
                .or_else(|| of_last_words(problem)),
        };
    }
}

fn move_subject(problem: &mut Problem<'_>, to: ObjectRef) {
    problem.affected.extend(problem.subject.take());
    problem.affected.remove(&to);
    problem.subject = Some(to);
}

/// `Service shop/db (10.0.3.7:5432)`, or the address alone.
fn callee(call: &Call<'_>) -> String {
    match &call.callee {
        Callee::Known(object) => format!("{} ({})", object.id, call.address),
        _ => call.address.to_string(),
    }
}

/// What the kind of its error means, and what the state knows of the address in it.
fn by_error(problem: &Problem<'_>, scene: Scene<'_, '_>) -> Option<(String, String)> {
    let group = &problem.records()?.group;
    let is_failure = |member: &Member<'_>| member.series.topic.failure.is_some();
    let member = group.call().map(|(.., member)| member).or_else(|| group.members.iter().copied().find(is_failure))?;
    let Advice { mut cause, mut check, .. } =
        member.series.topic.failure?.advice(&scene.scrubber.whole(&member.text()));
    match (problem.call.as_ref(), problem.writers.first()) {
        (Some(Call { callee: Callee::Known(object), address, .. }), _) => {
            let is_empty = scene.cluster.endpoints(object).is_some_and(|(_, endpoints)| endpoints.ready == 0);
            cause += &format!(" {address} is {}{}.", object.id, if is_empty { ", which has no endpoints" } else { "" });
            check += &format!(" {} shows what stands behind it.", kubectl::on(&object.id, "describe"));
        }
        (None, Some(workload)) => check += &format!(" Its settings: {}.", kubectl::with(workload, "get", "-o yaml")),
        _ => {}
    }
    Some((cause, check))
}

/// Probes time out, and the workload may hardly use the CPU.
fn by_throttling(problem: &Problem<'_>, scene: Scene<'_, '_>) -> Option<(String, String)> {
    let is_slow = problem.scope() == Some(SubjectKind::Pod) && problem.records()?.group.class() == Some(Class::Timeout);
    let workload = problem.subject.as_ref().filter(|_| is_slow)?;
    Some((scene.cluster.throttling(workload)?, raise_cpu(workload)))
}

fn raise_cpu(workload: &ObjectRef) -> String {
    format!("Raise it: {}.", kubectl::with(workload, "set resources", "--limits=cpu=500m"))
}

/// The caller is set to call a Service or a port that does not exist.
fn by_setting<'r>(problem: &mut Problem<'r>, call: &Call<'r>, scene: Scene<'_, 'r>) -> Option<(String, String)> {
    let caller = problem.writers.first()?.clone();
    let is_unlisted = |id: &ObjectRef| {
        scene.cluster.lacks(id)
            || call.address.host.contains(".svc")
                && scene.cluster.state.of_kind("Service").iter().any(|it| it.id.name == id.name)
    };
    let (fact, list) = match &call.callee {
        Callee::Missing(id) | Callee::Named(id) if call.class == Class::Dns && is_unlisted(id) => {
            let elsewhere = scene.cluster.state.of_kind("Service").iter().find(|it| it.id.name == id.name);
            let hint = elsewhere.map_or(String::new(), |it| format!(", though there is {}", it.id));
            (
                format!("The name {} does not resolve because there is no {id}{hint}", call.address.host),
                kubectl::beside(id, "get svc"),
            )
        }
        // In a pod, localhost is the pod itself.
        Callee::Outside if call.address.is_local() && call.class == Class::Refused => {
            let port = call.address.port?.to_string();
            let has_port = |it: &&Object| it.service().is_some_and(|it| it.ports.iter().any(|it| it.port == port));
            let mut services = scene.cluster.state.beside(&caller, "Service").iter().filter(has_port);
            let service = services.find(|it| !scene.cluster.behind(&it.id).contains(&caller))?;
            (
                format!(
                    "It calls {}, which is its own pod, where nothing listens. {} has that port",
                    call.address, service.id
                ),
                kubectl::beside(&caller, "get svc"),
            )
        }
        Callee::Known(object) if call.class.is_of_the_network() && call.class != Class::Dns => {
            let (service, port) =
                (object.service().filter(|it| !it.addresses.is_empty())?, call.address.port?.to_string());
            let ports: Vec<_> = service.ports.iter().map(|it| it.port.as_str()).collect();
            let quote = &service.ports.first().filter(|_| !ports.contains(&port.as_str()))?.quote;
            problem.proofs.push(Proof::State {
                object,
                quote,
                text: format!("{}: its ports are {}", object.id, ports.join(", ")),
            });
            problem.affected.insert(object.id.clone());
            (
                format!("It calls port {port} of {}, which has only port {}", object.id, ports.join(", ")),
                kubectl::on(&object.id, "get"),
            )
        }
        _ => return None,
    };
    let mut peers = scene.cluster.peers_of(&caller);
    let is_its = |host: &str| call.address.host.split('.').next() == host.split('.').next();
    let setting = peers.find(|(_, peer)| is_its(&peer.address.host)).map(|(object, peer)| {
        problem.proofs.push(Proof::State {
            object,
            quote: &peer.quote,
            text: format!("{}: {}", object.id, peer.quote.text),
        });
        format!(" The address is in its variable {}.", peer.variable)
    });
    let check = format!("Compare with {list}, and mend the address with {}.", kubectl::on(&caller, "edit"));
    Some((format!("{fact}.{}", setting.unwrap_or_default()), check))
}

/// A NetworkPolicy that covers the caller or the callee, and was made as the calls began to fail.
fn by_policy<'r>(problem: &mut Problem<'r>, call: &Call<'r>, scene: Scene<'_, 'r>) -> Option<(String, String)> {
    let cluster = scene.cluster;
    let case = problem.records().filter(|_| call.class.is_of_the_network())?;
    let callers: Vec<_> = problem.writers.iter().flat_map(|it| cluster.pods_of(it)).copied().collect();
    let callees = if let Callee::Known(service) = call.callee { cluster.selected(service) } else { Vec::new() };
    let (object, policy) = cluster.state.of_kind("NetworkPolicy").iter().find_map(|object| {
        let Detail::NetworkPolicy(policy) = &object.detail else { return None };
        let covers = |pods: &[&Object]| {
            pods.iter().any(|pod| pod.id.namespace == object.id.namespace && selects(&policy.selector, &pod.labels))
        };
        let is_in_the_way = policy.limits_egress && covers(&callers)
            || policy.limits_ingress && covers(&callees) && call.class != Class::Dns;
        let is_timely = object.created.is_none_or(|made| elapsed(made, case.episode.span.first).abs() < RECENT);
        (is_in_the_way && is_timely).then_some((object, policy))
    })?;
    problem.proofs.push(Proof::State {
        object,
        quote: &policy.quote,
        text: format!("{}: it covers these pods", object.id),
    });
    move_subject(problem, object.id.clone());
    let cause = format!(
        "Calls to {} get no answer, and {} most likely drops them: it limits the traffic of these pods, and is as new as the failure.",
        callee(call),
        object.id
    );
    Some((cause, format!("See that {} allows this caller and port.", kubectl::on(&object.id, "describe"))))
}

/// Only the replicas on one node fail, while others that were at work elsewhere do not.
fn by_node<'r>(problem: &mut Problem<'r>, call: &Call<'r>, scene: Scene<'_, 'r>) -> Option<(String, String)> {
    let node = *problem.hosts.first().filter(|_| problem.hosts.len() == 1 && call.class.is_of_the_network())?;
    let (case, rollup) = (problem.records().filter(|case| case.is_timed)?, scene.logs.rollup);
    let is_spared = |(writer, activity): &(&crate::rollup::Writer, &crate::rollup::Activity)| {
        !activity.is_of_events
            && cell::within(&activity.cells, case.episode.span).len() >= 2
            && scene.cluster.workload_writing(&writer.identity).is_some_and(|it| problem.writers.contains(&it))
    };
    let spared = rollup.writers.iter().zip(&rollup.activity).filter(is_spared);
    let pod = |writer: WriterId| scene.cluster.get(&scene.cluster.pod_of(&rollup.writers[writer].identity)?);
    let revision = pod(case.group.members[0].series.writer).map(|pod| &pod.owner);
    let is_alike = |it: &crate::rollup::Writer| {
        scene.cluster.pod_of(&it.identity).and_then(|id| scene.cluster.get(&id)).map(|pod| &pod.owner) == revision
    };
    let others: BTreeSet<_> = spared
        .filter(|it| is_alike(it.0))
        .filter_map(|(it, _)| it.identity.host.as_deref())
        .filter(|it| *it != node)
        .collect();
    let other = others.first()?;
    move_subject(problem, ObjectRef::new("Node", None, node));
    let cause = format!(
        "Calls from {node} to {} keep failing, and those of the same program on {other} do not. So the fault most likely lies in the network of {node}.",
        callee(call)
    );
    let what = match call.class {
        Class::Timeout => format!(
            "Compare the MTU (`ip link`), routes and firewall of {node} with those of {other}, and try large packets between them: `ping -M do -s 1472`."
        ),
        _ => format!("Compare the routes and firewall of {node} with those of {other}."),
    };
    Some((cause, format!("{what} See that kube-proxy and the network plugin run on {node}.")))
}

/// The callee is a Service whose pods are ready.
fn by_callee<'r>(
    problem: &mut Problem<'r>,
    call: &Call<'r>,
    is_dns_down: bool,
    scene: Scene<'_, 'r>,
) -> Option<(String, String)> {
    let (cluster, Callee::Known(object)) = (scene.cluster, &call.callee) else { return None };
    let service = object.service()?;
    let behind = cluster.behind(&object.id);
    let workload = behind.iter().find(|it| cluster.pods_of(it).iter().any(|pod| is_ready(pod)))?;
    match call.class {
        Class::Dns if !is_dns_down && let Some((pod, policy)) = odd_dns_policy(problem, scene) => {
            problem.proofs.push(Proof::State {
                object: pod,
                quote: policy,
                text: format!("{}: {}", pod.id, policy.text.trim()),
            });
            let cause =
                format!("{} exists, but the caller's dnsPolicy keeps it from asking the cluster's DNS.", object.id);
            let edit = kubectl::on(&cluster.workload_of(&pod.id), "edit");
            Some((
                cause,
                format!("Set dnsPolicy to ClusterFirst, or to ClusterFirstWithHostNet on the host's network: {edit}."),
            ))
        }
        Class::Dns => {
            let resolver = cluster.resolvers().next().map(|it| it.id.clone());
            let check =
                resolver.as_ref().map_or("`kubectl -n kube-system get pods -l k8s-app=kube-dns`".to_owned(), |it| {
                    kubectl::on(it, "logs")
                });
            resolver.into_iter().filter(|_| is_dns_down).for_each(|id| move_subject(problem, id));
            let cause = format!(
                "{} exists and its name does not resolve, so the cluster's DNS fails, or the caller does not use it.",
                object.id
            );
            Some((cause, format!("{check}, the Corefile, and the caller's dnsPolicy.")))
        }
        Class::Refused if let Some(proof) = loopback::listening(workload, scene.cluster, scene.logs) => {
            problem.proofs.push(proof);
            move_subject(problem, workload.clone());
            Some(loopback::advice(workload))
        }
        Class::Refused => {
            let port =
                service.ports.iter().find(|it| call.address.port.is_none_or(|port| port.to_string() == it.port))?;
            problem.proofs.push(Proof::State {
                object,
                quote: &port.quote,
                text: format!("{}: port {} goes to targetPort {}", object.id, port.port, port.target),
            });
            move_subject(problem, object.id.clone());
            let cause = format!(
                "The pods of {workload} are ready, and {} refuses connections: most likely nothing listens on its targetPort {}, or kube-proxy is not at work.",
                object.id, port.target
            );
            Some((
                cause,
                format!("Compare {} with the port that the program listens on.", kubectl::on(&object.id, "describe")),
            ))
        }
        Class::ServerError | Class::Reset | Class::Timeout => {
            move_subject(problem, workload.clone());
            let read = format!(
                "Read {}, and see that its pods are not short of CPU or memory.",
                kubectl::on(workload, "logs")
            );
            Some(match (call.class, cluster.throttling(workload)) {
                (Class::Timeout, Some(throttling)) => {
                    (format!("{} does not answer in time. {throttling}", callee(call)), raise_cpu(workload))
                }
                (Class::Timeout, None) => (
                    format!(
                        "{} does not answer in time, though its pods are ready: they are overloaded or hung, or packets to them are dropped.",
                        callee(call)
                    ),
                    read,
                ),
                _ => (format!("Calls to {} fail on its side, though its pods are ready.", callee(call)), read),
            })
        }
        _ => None,
    }
}

/// A pod of the caller that does not use the cluster's DNS, and the line that says so.
fn odd_dns_policy<'r>(problem: &Problem<'r>, scene: Scene<'_, 'r>) -> Option<(&'r Object, &'r Quote)> {
    let pods = scene.cluster.pods_of(problem.writers.first()?);
    pods.iter().find_map(|pod| Some((*pod, pod.pod()?.template.other_dns.as_ref()?)))
}

/// Without state, that run after run ends with the same error is all that shows a crash loop.
fn of_last_words(problem: &Problem<'_>) -> Option<(String, String)> {
    let subject = problem.subject.as_ref().filter(|_| problem.records().is_some_and(|case| case.ends_runs()))?;
    let check = format!("Look for the setting that it names in {}.", kubectl::with(subject, "get", "-o yaml"));
    Some(("Run after run of its container ends with this error.".to_owned(), check))
}

/// An Event is written for people, and names its object.
fn of_event(problem: &mut Problem<'_>, scene: Scene<'_, '_>) -> Option<(String, String)> {
    let member = *problem.records()?.group.members.first()?;
    let (reason, about) = (member.kind.event.as_ref()?, member.series.topic.about.as_ref()?);
    problem.title = Some(format!("{}: {reason}", problem.subject.as_ref().unwrap_or(about)));
    let meaning = member
        .series
        .topic
        .failure
        .map(|it| it.advice(&scene.scrubber.whole(member.statement())).cause)
        .unwrap_or_default();
    let cause = format!("Its Events say {}. {meaning}", scene.scrubber.quoted(member.statement()));
    Some((cause.trim_end().to_owned(), format!("{}.", kubectl::on(about, "describe"))))
}
