//! A caller's errors stand under the callee.

use logweir_objects::ObjectRef;
use logweir_patterns::failure::Class;
use logweir_patterns::innermost_error;

use super::Scene;
use super::judge::Case;
use super::problem::{Call, Link, Problem};
use super::search::Search;
use crate::cluster::{Callee, is_plumbing, is_resolver, stem};
use crate::model::Reason;
use crate::parameters::{HEAD_START, TOGETHER};
use crate::state::Impact;
use crate::time::elapsed;

/// Whether records that need no action by themselves are recent failures of a call.
pub(super) fn may_be_symptom(problem: &Problem<'_>, scene: Scene<'_, '_>) -> bool {
    let Some(case) = problem.records().filter(|_| scene.has_state) else { return false };
    let is_recent = !case.is_timed || scene.cluster.age(Some(case.group.span.last)) < Some(TOGETHER / 2);
    let is_excused = matches!(problem.reason, Reason::Harmless | Reason::Usual | Reason::Collector | Reason::Rollout);
    !is_excused && is_recent && case.group.count >= 3 && case.group.class().is_some_and(Class::is_of_a_call)
}

/// The problem of what the records failed to reach: by its address, else by its name, else by the caller's settings.
pub(super) fn callee_at_fault(search: Search<'_, '_>) -> Option<Link> {
    let (problem, cluster) = (search.problem(), search.scene.cluster);
    let group = &problem.records()?.group;
    if let Some(link) = problem.call.as_ref().and_then(|call| cause_behind(search, call)) {
        return Some(link);
    }
    let is_placed = |call: &Call<'_>| call.callee != Callee::Outside || !call.address.is_ip();
    if problem.call.as_ref().is_some_and(is_placed)
        || problem.signature.is_some_and(|it| !it.id.starts_with("ingress-") && !it.wraps())
    {
        return None;
    }
    let caller = problem.writers.first()?;
    let class = group.class().filter(|class| class.is_of_a_call());
    let text = group.members.first()?.statement().to_ascii_lowercase();
    let words: Vec<_> = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-').collect();
    let mut services = cluster.state.beside(caller, "Service").iter().filter(|it| it.id.name != caller.name);
    // A callee that answers with an error has its own reason, which its log may tell.
    let is_broken = |link: &Link| search.problems[link.cause].fault.is_some() || class == Some(Class::ServerError);
    let named = services.find_map(|service| {
        let why = format!("its error names {}", service.id);
        words
            .contains(&service.id.name.as_str())
            .then(|| behind(search, &service.id, class.unwrap_or(Class::ServerError), &why))
            .flatten()
            .filter(is_broken)
    });
    let templates = cluster.pods_of(caller).iter().take(1).filter_map(|pod| pod.pod());
    let mut peers = templates.flat_map(|pod| &pod.template.containers).flat_map(|container| &container.peers);
    let port = problem.call.as_ref().and_then(|call| call.address.port);
    let by_settings = || {
        peers.find_map(|peer| {
            let Callee::Known(callee) = cluster.callee(&peer.address, caller.namespace.as_deref()) else { return None };
            let why = format!("its calls fail, and its variable {} points at {}", peer.variable, callee.id);
            behind(search, &callee.id, class?, &why)
                .filter(is_broken)
                .filter(|_| port.is_none() || port == peer.address.port)
        })
    };
    named.or_else(by_settings).or_else(|| class.filter(|it| *it == Class::Dns).and_then(|_| resolver(search)))
}

/// The problem that explains a failed call.
pub(super) fn cause_behind(search: Search<'_, '_>, call: &Call<'_>) -> Option<Link> {
    let dns = || resolver(search).filter(|_| !call.address.is_ip() && !call.address.is_local());
    let of_callee = || {
        let id = call.callee.id()?;
        // A Service with an address of its own resolves whatever becomes of its pods.
        let is_headless =
            search.scene.cluster.get(id).and_then(|it| it.service()).is_none_or(|it| it.addresses.is_empty());
        let why = format!("it calls {id}");
        (call.class != Class::Dns || is_headless).then(|| behind(search, id, call.class, &why)).flatten()
    };
    match call.class {
        Class::Dns => dns().or_else(of_callee),
        // A lookup that gets no answer often shows as a timeout of the whole call.
        Class::Timeout => of_callee().or_else(dns),
        _ => of_callee(),
    }
    .or_else(|| plumbing(search).filter(|_| call.class.is_of_the_network() && call.callee != Callee::Outside))
}

/// A fault of kube-proxy or of the network plugin, on the caller's nodes.
fn plumbing(search: Search<'_, '_>) -> Option<Link> {
    let hosts = &search.problem().hosts;
    search.find(|it| {
        let id = it.subject.as_ref().filter(|id| id.kind == "DaemonSet" && it.fault.is_some())?;
        let is_on_the_way =
            it.impact >= Impact::Down || !hosts.is_empty() && (it.hosts.is_empty() || hosts.is_subset(&it.hosts));
        (is_plumbing(&id.name) && is_on_the_way).then(|| format!("its calls get no answer, and {id} carries them"))
    })
}

fn resolver(search: Search<'_, '_>) -> Option<Link> {
    let is_down = |it: &Problem<'_>| {
        it.subject.as_ref().is_some_and(is_resolver)
            && (it.impact >= Impact::Down || it.fault.is_none() && it.signature.is_some())
    };
    search.find(|it| is_down(it).then(|| "it cannot resolve names, and the cluster's DNS is failing".to_owned()))
}

/// The problem of a Service, a pod or a node, or of what stands behind it.
fn behind(search: Search<'_, '_>, id: &ObjectRef, class: Class, why: &str) -> Option<Link> {
    let (cluster, own) = (search.scene.cluster, search.problem());
    let workloads = cluster.behind(id);
    // Without state, a log's file may bear the name that is called.
    let is_behind = |it: &Problem<'_>| {
        let is_named =
            || {
                it.records().is_some_and(|case| {
                    case.group.members.iter().take(5).any(|member| {
                        search.scene.logs.rollup.writers[member.series.writer].identity.component == id.name
                    })
                })
            };
        it.subject != own.subject && it.subject.as_ref().is_some_and(|subject| workloads.contains(subject))
            || it.subject.is_none() && !search.scene.has_state && is_named()
    };
    let of_logs = || {
        let is_serious =
            |it: &Problem<'_>| it.records().is_some_and(|case| case.group.is_grave() || it.signature.is_some());
        // A callee that is up explains only errors that it answered with, or slowness.
        let explains = |it: &Problem<'_>| {
            it.impact >= Impact::Down || matches!(class, Class::ServerError | Class::Timeout | Class::Reset)
        };
        let began_in_time = |it: &Problem<'_>| {
            own.records().is_none_or(|case| !case.is_new) || elapsed(own.span().first, it.span().first) <= TOGETHER
        };
        let fits = |it: &Problem<'_>| {
            id.kind != "Node" && is_behind(it) && is_serious(it) && explains(it) && began_in_time(it)
        };
        search
            .find(|it| (fits(it) && it.call.is_some()).then(|| why.to_owned()))
            .or_else(|| search.find(|it| fits(it).then(|| why.to_owned())))
    };
    let is_out = |link: &Link| {
        let cause = &search.problems[link.cause];
        cause.subject != own.subject
            && cause.fault.as_ref().is_none_or(|it| it.id != "node-cordoned" && it.id != "alert-firing")
    };
    let of_workload = |least: Impact| {
        search.find(|it| (it.fault.is_some() && it.impact >= least && is_behind(it)).then(|| why.to_owned()))
    };
    if matches!(class, Class::Denied | Class::Tls) {
        return None;
    }
    search
        .fault_of(id, why)
        .filter(is_out)
        .or_else(|| of_workload(Impact::Down))
        .or_else(of_logs)
        .or_else(|| of_workload(Impact::Degraded))
}

/// An earlier problem of records that fails to reach the same, or that is what the same program's other errors follow.
pub(super) fn failing_alike(search: Search<'_, '_>) -> Option<Link> {
    let own = search.problem();
    let case = own.records().filter(|_| own.signature.is_none())?;
    let is_inside = |call: &&Call<'_>| call.callee != Callee::Outside;
    search.find(|it| {
        let (theirs, other) = (it.call.as_ref().filter(is_inside)?, it.records()?);
        let began_together = elapsed(other.episode.span.first, case.episode.span.first).abs() <= TOGETHER;
        match own.call.as_ref() {
            Some(ours) if ours.callee == theirs.callee && ours.class == theirs.class => {
                theirs.callee.id().map(|id| format!("it fails to reach {id} too"))
            }
            Some(ours)
                if ours.class == Class::Dns
                    && theirs.class == Class::Dns
                    && matches!((&ours.callee, &theirs.callee), (Callee::Known(_), Callee::Known(_))) =>
            {
                Some("it cannot resolve a Service's name either".to_owned())
            }
            None if began_together && !own.writers.is_empty() && own.writers == it.writers => {
                Some("the same workload began to write it as its calls began to fail".to_owned())
            }
            _ => None,
        }
    })
}

/// The problem of another program, whose name or whose error the records pass on, and which began with them.
pub(super) fn passed_on(search: Search<'_, '_>) -> Option<Link> {
    let case = search.problem().records().filter(|case| case.group.class() == Some(Class::ServerError))?;
    let statement = case.group.members[0].statement();
    let (error, words) = (innermost_error(statement), statement.split(|c: char| !c.is_alphanumeric() && c != '-'));
    let program = |case: &Case<'_>| {
        let writer = &search.scene.logs.rollup.writers[case.group.members[0].series.writer].identity;
        stem(writer.pod.as_ref().unwrap_or(&writer.component), None, "")
    };
    search.find(|it| {
        let other = it.records().filter(|other| other.is_timed && program(other) != program(case))?;
        let is_with_it = elapsed(other.episode.span.first, case.episode.span.first).abs() <= HEAD_START;
        if is_with_it && words.clone().any(|word| word == program(other)) {
            return Some(format!("its error names {}, which began to fail at the same time", program(other)));
        }
        (is_with_it && error.contains(' ') && other.group.members[0].statement().starts_with(error))
            .then(|| format!("it passes on the error of {}", program(other)))
    })
}
