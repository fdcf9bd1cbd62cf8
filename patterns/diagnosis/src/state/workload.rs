//! Workloads that are short of replicas or stuck, where none of their pods tells why, and Jobs that have failed.

use logweir_objects::{Object, ObjectRef, Workload};

use super::{Context, Fault, Impact, Rule, kubectl};
use crate::cluster::{has_ended, is_control_plane, is_ready, is_resolver};
use crate::parameters::{RECENT, SLOW_START, STALE};

pub(super) const RULE: Rule =
    Rule { ids: &["job-failed", "replicas-short", "rollout-stuck", "scaled-to-zero"], faults };

fn faults<'r>(cx: &Context<'_, 'r>, faults: &mut Vec<Fault<'r>>) {
    let kinds = ["Deployment", "StatefulSet", "DaemonSet", "DeploymentConfig"];
    for (object, workload) in kinds.iter().flat_map(|kind| cx.objects(kind)).filter_map(|it| Some((it, it.workload()?)))
    {
        let stuck = object.condition("Progressing").filter(|it| it.reason == "ProgressDeadlineExceeded");
        match faults.iter_mut().find(|fault| fault.subject == object.id && fault.until.is_none()) {
            Some(fault) => {
                stuck.inspect(|condition| fault.shows_condition(object, condition));
                fault.records.extend(cx.remarks.restating(&object.id));
            }
            None if workload.desired == 0 && object.id.kind != "DaemonSet" => {
                faults.push(scaled_to_zero(cx, object, workload))
            }
            None => faults.extend(short(cx, object, workload)),
        }
    }
    for job in cx.objects("Job") {
        let Some(failed) = job.condition("Failed").filter(|it| it.is_true()) else { continue };
        let subject = cx.cluster.workload_of(&job.id);
        let is_later_run = |it: &Object| it.created > job.created && cx.cluster.workload_of(&it.id) == subject;
        if cx.cluster.state.beside(&job.id, "Job").iter().any(|it| is_later_run(it) && !it.conditions.is_empty()) {
            continue;
        }
        if !faults.iter().any(|fault| fault.subject == subject) {
            let mut fault = Fault::new("job-failed", &subject, Impact::Minor, format!("{} has failed", job.id));
            let cause = match failed.reason.as_str() {
                "DeadlineExceeded" => "It ran for longer than its activeDeadlineSeconds.",
                _ => {
                    "Its pods failed more often than its backoffLimit allows, and the input does not hold their reason."
                }
            };
            fault.advise(cause, format!("Read the log of a run: {}.", kubectl::on(&job.id, "logs")));
            let ended = failed.since.or(job.created);
            (fault.since, fault.until) = (ended, ended.filter(|_| !cx.is_within(ended, STALE)));
            faults.push(fault);
        }
        for fault in faults.iter_mut().filter(|fault| fault.subject == subject) {
            fault.shows_condition(job, failed);
            fault.affected.extend((job.id != subject).then(|| job.id.clone()));
            fault.records.extend(cx.remarks.restating(&job.id));
        }
    }
}

fn scaled_to_zero<'r>(cx: &Context<'_, 'r>, object: &'r Object, workload: &'r Workload) -> Fault<'r> {
    let id = &object.id;
    // A running pod whose settings point at its Service needs it.
    let is_needed_by = |pod: &&Object| {
        let peers = pod.pod().into_iter().flat_map(|pod| &pod.template.containers).flat_map(|it| &it.peers);
        let callees =
            peers.filter_map(|peer| cx.cluster.callee(&peer.address, pod.id.namespace.as_deref()).id().cloned());
        is_ready(pod)
            && callees
                .filter(|it| it.kind == "Service" && it.namespace == id.namespace)
                .any(|it| cx.cluster.behind(&it) == [id.clone()])
    };
    let user = cx.cluster.state.beside(id, "Pod").iter().find(is_needed_by);
    // The newest Event of its scaling tells when. Of what was stopped just now, its Service is most likely still wanted.
    let scaled = cx.remarks.noting(id, "ScalingReplicaSet").filter(|it| it.says("to 0"));
    let services = cx.cluster.state.beside(id, "Service").iter();
    let is_sudden = cx.is_within(scaled.map(|it| it.last()), RECENT * 3)
        && services.into_iter().any(|it| cx.cluster.behind(&it.id) == [id.clone()]);
    let impact = match user {
        _ if is_resolver(id) && cx.cluster.resolvers().count() == 1 => Impact::Cluster,
        Some(_) => Impact::Down,
        None if is_sudden => Impact::Degraded,
        None => Impact::Latent,
    };
    let mut fault = Fault::new("scaled-to-zero", id, impact, format!("{id} is scaled to zero"));
    fault.shows(object, &workload.desired_quote, "replicas: 0");
    fault.shows_record(scaled);
    fault.since = scaled.map(|it| it.last());
    let loss = match user {
        _ if impact == Impact::Cluster => ", so no pod can resolve a name (DNS)".to_owned(),
        Some(pod) => format!(", though {} is set to call it", cx.cluster.workload_of(&pod.id)),
        None if is_sudden => ", which leaves its Service without endpoints".to_owned(),
        None => String::new(),
    };
    fault.advise(
        format!("It was told to run no replicas{loss}."),
        format!("If that is not meant: {}.", kubectl::with(id, "scale", "--replicas=1")),
    );
    fault
}

fn short<'r>(cx: &Context<'_, 'r>, object: &'r Object, workload: &'r Workload) -> Option<Fault<'r>> {
    let (id, ready, desired) = (&object.id, workload.ready?, workload.desired);
    let stuck = object.condition("Progressing").filter(|it| it.reason == "ProgressDeadlineExceeded");
    let pods: Vec<_> = cx.cluster.pods_of(id).iter().filter(|pod| !has_ended(pod)).collect();
    let is_changing = cx.is_within(object.updated, SLOW_START) && !workload.is_unobserved;
    // Pods that exist and have no fault are starting, or have become ready since the workload was read.
    let has_its_pods = pods.len() >= desired as usize && (stuck.is_none() || workload.updated >= Some(desired));
    if (ready >= desired && stuck.is_none())
        || has_its_pods
        || is_changing
        || pods.iter().any(|pod| cx.is_within(pod.created, SLOW_START))
    {
        return None;
    }
    let impact = if ready == 0 { Impact::Down } else { Impact::Degraded };
    let mut fault = match stuck {
        Some(_) => Fault::new("rollout-stuck", id, impact, format!("The rollout of {id} is stuck")),
        None => Fault::new("replicas-short", id, impact, format!("{id} has {ready} of {desired} replicas ready")),
    };
    stuck.inspect(|condition| fault.shows_condition(object, condition));
    fault.shows(object, &workload.quote, format!("{ready} of {desired} replicas are ready"));
    fault.since = stuck.or(object.condition("Available").filter(|it| it.is_false())).and_then(|it| it.since);
    fault.records.extend(cx.remarks.restating(id));
    let describe = kubectl::on(id, "describe");
    if workload.is_unobserved {
        let cause =
            "Its controller has not acted on its last change: kube-controller-manager is down or has lost its lease.";
        fault.advise(cause, "`kubectl -n kube-system get lease kube-controller-manager -o yaml` shows when it was last alive. Then read its log.");
    } else if cx.cluster.lacks(&id.sibling("Pod", "")) {
        fault.advise("Its pods have not been created, and the input does not tell why. A quota or an admission policy may refuse them.", format!("Read the Events in {describe}."));
    } else {
        fault.advise(
            "The input does not hold its pods, which would tell why.",
            format!("{} and {describe}.", kubectl::beside(id, "get pods")),
        );
    }
    let is_manager = |pod: &ObjectRef| is_control_plane(&pod.name) && pod.name.contains("controller-manager");
    for manager in cx.objects("Pod").iter().filter(|pod| is_manager(&pod.id)) {
        fault.blame(manager.id.clone(), "the controller manager makes its pods");
    }
    Some(fault)
}
