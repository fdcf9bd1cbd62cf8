//! Variables that point at a Service, or a port of one, which does not exist.

use logweir_objects::{Form, Object, Peer};

use super::{Context, Fault, Impact, Rule, kubectl};
use crate::cluster::{Callee, has_ended};
use crate::parameters::GOOD_RUN;

pub(super) const RULE: Rule = Rule { ids: &["address-unknown"], faults };

fn faults<'r>(cx: &Context<'_, 'r>, faults: &mut Vec<Fault<'r>>) {
    for object in cx.objects("Pod").iter().filter(|pod| !has_ended(pod) && pod.deleted.is_none()) {
        let workload = cx.cluster.workload_of(&object.id);
        let mut peers = object.pod().into_iter().flat_map(|pod| &pod.template.containers).flat_map(|it| &it.peers);
        let Some((peer, fact)) = peers.find_map(|peer| Some((peer, astray(cx, object, peer)?))) else { continue };
        if faults.iter().any(|fault| fault.subject == workload) {
            continue;
        }
        let title = format!("{workload} is set to call {}, which does not exist", peer.address);
        let mut fault = Fault::new("address-unknown", &workload, Impact::Degraded, title);
        fault.shows(object, &peer.quote, &peer.quote.text);
        fault.since = object.created;
        fault.affected.push(object.id.clone());
        let (list, edit) = ("`kubectl get svc -A`", kubectl::on(&workload, "edit"));
        fault.advise(
            format!("Its variable {} points at {}, and {fact}.", peer.variable, peer.address),
            format!("Compare with {list}, and mend the variable with {edit}."),
        );
        faults.push(fault);
    }
}

/// What is wrong with the address. Many programs have a variable for something optional that was never installed, so
/// it must be a near miss, in a pod that is newer than what it misses.
fn astray(cx: &Context<'_, '_>, pod: &Object, peer: &Peer) -> Option<String> {
    let is_older = |service: &&Object| cx.is_within(pod.created, GOOD_RUN) && service.created <= pod.created;
    match cx.cluster.callee(&peer.address, pod.id.namespace.as_deref()) {
        Callee::Known(object) => {
            let (service, port) = (Some(object).filter(is_older)?.service()?, peer.address.port?.to_string());
            let ports: Vec<_> = service.ports.iter().map(|it| it.port.as_str()).collect();
            let is_checked = !service.addresses.is_empty() && !ports.is_empty() && !peer.address.is_ip();
            (is_checked && !ports.contains(&port.as_str()))
                .then(|| format!("{} has only port {}", object.id, ports.join(", ")))
        }
        Callee::Missing(id) | Callee::Named(id) => {
            let is_missing = cx.cluster.lacks(&id)
                || peer.address.host.contains(".svc")
                    && cx.cluster.state.beside(&id, "Pod").is_empty()
                    && cx.cluster.lacks(&pod.id.sibling("Service", ""));
            let is_like = |it: &&Object| {
                let is_meant = is_misspelt(&id.name, &it.id.name)
                    || peer.variable.split('_').any(|word| word.eq_ignore_ascii_case(&it.id.name));
                // A program's settings begin with its own name, which is often its Service's too.
                let is_own = || cx.cluster.selected(it).iter().any(|selected| selected.id == pod.id);
                it.id.name == id.name || it.id.namespace == id.namespace && is_meant && !is_own()
            };
            let meant = cx
                .objects("Service")
                .iter()
                .filter(is_older)
                .find(is_like)
                .filter(|_| is_missing && pod.form > Form::Row)?;
            Some(format!("there is no {id}, though there is {}", meant.id))
        }
        Callee::Outside => None,
    }
}

fn is_misspelt(name: &str, real: &str) -> bool {
    real.len() >= 5 && strsim::damerau_levenshtein(name, real) <= 2
}
