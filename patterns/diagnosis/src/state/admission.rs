//! Workloads whose pods the API server refuses, and what refuses them: a quota, a webhook, a policy.

use logweir_objects::{Allowance, Detail, Object, ObjectRef, quantity};

use super::fault::folded;
use super::setup::after;
use super::{Context, Fault, Impact, Rule, kubectl};
use crate::cluster::{has_ended, is_ready};
use crate::parameters::RECENT;

pub(super) const RULE: Rule = Rule { ids: &["pods-refused", "quota-exhausted", "webhook-call-failed"], faults };

fn faults<'r>(cx: &Context<'_, 'r>, faults: &mut Vec<Fault<'r>>) {
    let failing = ["Deployment", "ReplicaSet", "DeploymentConfig", "ReplicationController"]
        .into_iter()
        .flat_map(|kind| cx.objects(kind));
    let failing = failing.filter(|it| it.condition("ReplicaFailure").is_some_and(|it| it.is_true())).map(|it| &it.id);
    let refused = failing.chain(cx.remarks.objects_with("FailedCreate")).filter_map(|id| refused(cx, id));
    let mut refused: Vec<_> = refused.collect();
    // A description has the condition without its message.
    refused.sort_by_key(|fault| fault.error.is_empty());
    let mut refused: Vec<_> =
        folded(refused.into_iter().map(|it| (it.subject.clone(), it))).into_iter().map(|it| it.1).collect();
    let obstacles: Vec<_> =
        refused.iter_mut().filter_map(|fault| obstacle(cx, fault)).map(|it| (it.subject.clone(), it)).collect();
    let obstacles: Vec<_> = folded(obstacles).into_iter().map(|(_, fault)| fault).collect();
    let quotas = cx.objects("ResourceQuota").iter().filter(|quota| obstacles.iter().all(|it| it.subject != quota.id));
    faults.extend(
        quotas.filter_map(|quota| Some(exhausted(&quota.id, Some(quota), used_up(quota).next()?.resource.as_str()))),
    );
    faults.extend(obstacles.into_iter().chain(refused));
}

/// `id` is what makes the pods: a ReplicaSet, a StatefulSet, a Job.
fn refused<'r>(cx: &Context<'_, 'r>, id: &ObjectRef) -> Option<Fault<'r>> {
    let (maker, workload) = (cx.cluster.get(id), cx.cluster.workload_of(id));
    let condition = maker.and_then(|it| it.condition("ReplicaFailure")).filter(|it| it.is_true());
    let remark = cx.remarks.saying(id, &["FailedCreate"]);
    let pods = cx.cluster.pods_of(&workload);
    let has_made_one_since =
        remark.is_some_and(|it| pods.iter().any(|pod| pod.created >= Some(it.last() - crate::time::SECOND)));
    let is_short = maker.and_then(Object::workload).map(|it| it.ready < Some(it.desired));
    let is_going = cx.is_within(remark.map(|it| it.last()), RECENT * 2) && !cx.cluster.lacks(id);
    if condition.is_none() && (has_made_one_since || !is_short.unwrap_or(is_going)) {
        return None;
    }
    let has_pods = pods.iter().any(|pod| is_ready(pod) && !has_ended(pod));
    let impact = if has_pods || id.kind == "Job" { Impact::Degraded } else { Impact::Down };
    let mut fault = Fault::new("pods-refused", &workload, impact, format!("{workload} cannot create pods"));
    maker
        .zip(condition.filter(|it| !it.message.is_empty()))
        .inspect(|(maker, condition)| fault.shows_condition(maker, condition));
    fault.shows_record(remark);
    maker
        .zip(condition.filter(|_| fault.evidence.is_empty()))
        .inspect(|(maker, condition)| fault.shows_condition(maker, condition));
    let said = condition
        .map(|it| it.message.as_str())
        .filter(|it| !it.is_empty())
        .or(remark.map(|it| it.statement()))
        .unwrap_or("");
    (fault.error, fault.since) = (said.to_owned(), condition.and_then(|it| it.since));
    fault.affected.extend((*id != workload).then(|| id.clone()));
    fault.records.extend(cx.remarks.restating(id));
    let edit = kubectl::on(&workload, "edit");
    let reason = cx.quoted(said.split_once("is forbidden: ").map_or(said, |(_, reason)| reason));
    if let Some(account) = after(said, "serviceaccount \"").filter(|_| said.contains("not found")) {
        let create = kubectl::beside(&workload, &format!("create serviceaccount {}", kubectl::word(account)));
        fault.affected.push(workload.sibling("ServiceAccount", account));
        fault.advise(
            format!("They name the ServiceAccount {account}, which does not exist."),
            format!("{create}, or mend serviceAccountName with {edit}."),
        );
    } else if said.contains("PodSecurity") || said.contains("security context constraint") {
        fault.advise(
            format!("The namespace's security policy refuses them: {reason}."),
            format!("Mend the securityContext with {edit}, or grant what it needs."),
        );
    } else if said.contains("must specify") {
        fault.advise(
            format!("A quota of the namespace wants requests or limits that they lack: {reason}."),
            format!("Add them with {edit}."),
        );
    } else if said.contains(" usage per ") || said.contains("limit to request ratio") {
        fault.advise(
            format!("A LimitRange of the namespace refuses them: {reason}."),
            format!("Compare {} with the resources in {edit}.", kubectl::beside(&workload, "describe limitrange")),
        );
    } else if said.is_empty() {
        fault.advise(
            "The API server refuses them. The input does not hold its reason.",
            format!("Read the Events in {}.", kubectl::beside(&workload, "describe replicasets")),
        );
    } else {
        fault.advise(
            format!("The API server refuses them: {reason}."),
            format!("Mend what it names, or the pod's template with {edit}."),
        );
    }
    Some(fault)
}

/// The quota or the webhook that is in the way of `refused`, and perhaps of other workloads too.
fn obstacle<'r>(cx: &Context<'_, 'r>, refused: &mut Fault<'r>) -> Option<Fault<'r>> {
    let said = refused.error.clone();
    let mut fault =
        if let Some((name, rest)) = said.split_once("exceeded quota: ").and_then(|(_, rest)| rest.split_once(',')) {
            let id = refused.subject.sibling("ResourceQuota", name);
            let resource =
                rest.split_once("requested: ").and_then(|(_, rest)| rest.split('=').next()).unwrap_or("a resource");
            let quota = cx.cluster.get(&id);
            exhausted(quota.map_or(&id, |quota| &quota.id), quota, resource)
        } else {
            let hook = after(&said, "failed calling webhook \"")
                .or_else(|| after(&said, "failed calling admission webhook \""))?;
            unanswered(cx, hook, &said, refused)
        };
    (fault.impact, fault.since, fault.error) = (refused.impact, refused.since, said);
    fault.evidence.splice(0..0, refused.evidence.first().cloned());
    refused.blame(fault.subject.clone(), format!("{} keeps its pods from being created", fault.subject));
    Some(fault)
}

fn used_up(quota: &Object) -> impl Iterator<Item = &Allowance> {
    let allowances = if let Detail::Quota(allowances) = &quota.detail { &allowances[..] } else { &[] };
    allowances
        .iter()
        .filter(|it| quantity(&it.used).zip(quantity(&it.hard)).is_some_and(|(used, hard)| used >= hard && used > 0.0))
}

fn exhausted<'r>(id: &ObjectRef, quota: Option<&'r Object>, resource: &str) -> Fault<'r> {
    let mut fault = Fault::new("quota-exhausted", id, Impact::Latent, format!("{id} has no room left for {resource}"));
    if let Some(quota) = quota {
        let figures: Vec<_> = used_up(quota).map(|it| format!("{} {} of {}", it.resource, it.used, it.hard)).collect();
        fault.shows(
            quota,
            &quota.status.quote,
            if figures.is_empty() { format!("it limits {resource}") } else { figures.join(", ") },
        );
    }
    let check =
        format!("{} shows what is used. Raise the quota, or lower what the pods ask for.", kubectl::on(id, "describe"));
    fault.advise(
        format!("Another pod would take the namespace past its quota of {resource}, so none is created."),
        check,
    );
    fault
}

fn unanswered<'r>(cx: &Context<'_, 'r>, hook: &str, said: &str, refused: &Fault<'r>) -> Fault<'r> {
    let configurations =
        cx.objects("ValidatingWebhookConfiguration").iter().chain(cx.objects("MutatingWebhookConfiguration"));
    let mut references = configurations.flat_map(|it| it.references.iter().map(move |reference| (it, reference)));
    let known = references.find(|(_, reference)| reference.via == hook);
    let address = logweir_patterns::failure::target([said].into_iter());
    let callee = address.map(|address| cx.cluster.callee(&address, None)).and_then(|callee| callee.id().cloned());
    let subject = known.map(|(configuration, _)| &configuration.id).or(callee.as_ref()).unwrap_or(&refused.subject);
    let mut fault = Fault::new(
        "webhook-call-failed",
        subject,
        Impact::Down,
        format!("The admission webhook {hook} does not answer"),
    );
    known.inspect(|(configuration, reference)| {
        fault.shows(configuration, &reference.quote, format!("{hook} is served by {}", reference.to))
    });
    fault.blame_callee(said);
    let (error, list) = (
        cx.quoted(logweir_patterns::innermost_error(said)),
        "`kubectl get validatingwebhookconfigurations,mutatingwebhookconfigurations`",
    );
    let cause = format!("The API server must ask it before it creates a pod, and gets {error}.");
    match logweir_patterns::failure::Class::of(said) {
        Some(logweir_patterns::failure::Class::Tls) => fault.advise(format!("{cause} Its certificate has expired, or does not match its caBundle."), format!("Renew the certificate, and compare it with the caBundle in {list}.")),
        _ => fault.advise(cause, format!("Find it in {list}, and see that its Service has ready pods. If its program is gone for good, delete it.")),
    }
    fault
}
