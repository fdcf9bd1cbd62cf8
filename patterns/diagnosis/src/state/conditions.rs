//! Objects of any other kind that say themselves that they have failed: operators, APIServices, OLM's objects, and
//! whatever follows the usual names of conditions.

use logweir_objects::{Condition, Form, Object, ObjectRef};

use super::fault::{folded, with_others};
use super::{Context, Fault, Impact, Rule, kubectl};
use crate::model::Reason;
use crate::parameters::{RECENT, SLOW_START, STALE, STARTING, STUCK_DELETION};

/// The kinds that other rules look at, or whose conditions tell of no failure.
const PASSED_OVER: [&str; 15] = [
    "Alert",
    "CertificateSigningRequest",
    "DaemonSet",
    "Deployment",
    "DeploymentConfig",
    "Job",
    "Node",
    "OperatorCondition",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "Pod",
    "PodNetworkConnectivityCheck",
    "ReplicaSet",
    "ReplicationController",
    "StatefulSet",
];

const GOOD: [&str; 14] = [
    "Available",
    "Ready",
    "Healthy",
    "Established",
    "Installed",
    "Synced",
    "Accepted",
    "Programmed",
    "ResolvedRefs",
    "Succeeded",
    "Reconciled",
    "Serving",
    "AbleToScale",
    "ScalingActive",
];
const BAD_ENDINGS: [&str; 7] = ["Degraded", "Failed", "Failing", "Failure", "Error", "Stalled", "Unhealthy"];
const BAD_PHASES: [&str; 8] = [
    "Failed",
    "Error",
    "Degraded",
    "Unavailable",
    "PartiallyFailed",
    "FailedValidation",
    "TRANSIENT_FAILURE",
    "UpgradeFailed",
];
/// The reasons with which a condition is false by design.
const MEANT: [&str; 7] = ["Disabled", "Removed", "Suspended", "Paused", "Unmanaged", "Cancelled", "AsExpected"];

pub(super) const RULE: Rule =
    Rule { ids: &["aggregated-api-unavailable", "object-failed", "operator-degraded"], faults };

fn faults<'r>(cx: &Context<'_, 'r>, faults: &mut Vec<Fault<'r>>) {
    let has_operators = !cx.objects("ClusterOperator").is_empty();
    let is_looked_at = |object: &&Object| {
        // A ClusterOperator sums up its own settings' conditions, and OLM copies a version into every namespace.
        let is_told_elsewhere =
            has_operators && object.group.ends_with("operator.openshift.io") || object.status.reason == "Copied";
        !PASSED_OVER.contains(&object.id.kind.as_str())
            && !is_told_elsewhere
            && faults.iter().all(|fault| !fault.concerns(&object.id))
    };
    let found: Vec<_> =
        cx.cluster.state.objects().iter().filter(is_looked_at).filter_map(|it| failed(cx, it, faults)).collect();
    // Operators fail each in its own way. Other objects of one kind mostly fail alike.
    let key = |fault: &Fault<'_>| {
        let id = &fault.subject;
        (
            id.sibling(&id.kind, if id.kind == "ClusterOperator" { &id.name } else { "" }),
            fault.title.replace(&id.name, ""),
            fault.until.is_some(),
        )
    };
    faults.extend(folded(found.into_iter().map(|fault| (key(&fault), fault))).into_iter().map(with_others));
}

fn is_bad(condition: &Condition) -> bool {
    let kind = condition.kind.as_str();
    let is_meant = MEANT.iter().any(|reason| condition.reason.contains(reason));
    !is_meant
        && (condition.is_false() && GOOD.contains(&kind)
            || condition.is_true() && BAD_ENDINGS.iter().any(|end| kind.ends_with(end)))
}

fn failed<'r>(cx: &Context<'_, 'r>, object: &'r Object, known: &[Fault<'r>]) -> Option<Fault<'r>> {
    let (id, status) = (&object.id, &object.status);
    let is_new =
        |it: &Condition| cx.is_within(it.since.or(object.created), if it.is_true() { STARTING / 4 } else { STARTING });
    let mut bad: Vec<_> = object.conditions.iter().filter(|it| is_bad(it) && !is_new(it)).collect();
    bad.sort_by_key(|it| (it.message.is_empty(), it.kind != "Available", it.kind != "Degraded"));
    let is_waiting = id.kind == "ClusterServiceVersion" && matches!(status.phase.as_str(), "Pending" | "Installing");
    let is_lingering =
        id.kind == "Namespace" && status.phase == "Terminating" && !cx.is_within(object.deleted, STUCK_DELETION);
    let has_bad_phase = BAD_PHASES.contains(&status.phase.as_str())
        || is_lingering
        || is_waiting && !cx.is_within(object.updated, SLOW_START);
    let is_unavailable = bad.iter().any(|it| it.kind == "Available");
    let what = match bad.first() {
        None if !has_bad_phase => return None,
        None if status.phase == "Failed" => "has failed".to_owned(),
        None => format!("is {}", status.phase),
        Some(_) if is_unavailable => "is not available".to_owned(),
        Some(it) if it.kind == "Degraded" || it.kind == "Failing" => format!("is {}", it.kind.to_lowercase()),
        Some(it) if it.is_false() && !it.kind.contains("Scal") && it.kind != "ResolvedRefs" => {
            format!("is not {}", it.kind.to_lowercase())
        }
        Some(it) => format!("reports {}={}", it.kind, it.status),
    };
    // What has been so since an installation that succeeded does not keep the cluster from working.
    let began =
        bad.first().and_then(|it| it.since).or(object.created).filter(|began| !cx.is_within(Some(*began), RECENT * 2));
    let has_always_been = !cx.objects("ClusterVersion").is_empty()
        && began.and_then(|it| cx.cluster.phases.at(it, None)) == Some(Reason::Installation);
    let (rule, impact) = match id.kind.as_str() {
        "ClusterOperator" => ("operator-degraded", Impact::Down),
        "APIService" => ("aggregated-api-unavailable", Impact::Down),
        "ClusterVersion" | "MachineConfigPool" => ("object-failed", Impact::Degraded),
        _ if has_always_been => ("object-failed", Impact::Latent),
        _ => ("object-failed", Impact::Minor),
    };
    let mut fault = Fault::new(rule, id, impact, format!("{id} {what}"));
    bad.iter().take(2).for_each(|condition| fault.shows_condition(object, condition));
    if bad.is_empty() {
        fault.shows(object, &status.quote, format!("{} {} {}", status.phase, status.reason, status.message).trim_end());
    }
    let remaining = object.conditions.iter().filter(|it| is_lingering && it.is_true());
    let messages = bad.iter().copied().chain(remaining).map(|it| &it.message).chain([&status.message]);
    let said = messages.chain(bad.iter().map(|it| &it.reason)).chain([&status.reason]).find(|it| !it.is_empty());
    // A row has no message, which the object's Events may make up for.
    let remark = cx.remarks.about(id).next().filter(|_| object.form == Form::Row);
    let said = remark.map(|it| it.statement()).or(said.map(String::as_str));
    fault.shows_record(remark);
    fault.since = bad.first().and_then(|it| it.since).or(object.deleted);
    // A run that has failed, such as a build or a backup, stays so for good.
    let is_run = status.phase.contains("Failed") && !object.group.contains("coreos.com")
        || bad.iter().any(|it| it.kind == "Succeeded");
    fault.until = object.updated.filter(|_| is_run && !cx.is_within(object.updated, STALE));
    fault.error = said.unwrap_or_default().to_owned();
    fault.records.extend(cx.remarks.restating(id));
    let cause = said.map_or("It gives no reason.".to_owned(), |said| {
        format!("It says {}.", cx.quoted(said.lines().next().unwrap_or(said)))
    });
    fault.advise(cause, check(object));
    blame(cx, &mut fault, object, known);
    Some(fault)
}

fn check(object: &Object) -> String {
    let describe = kubectl::on(&object.id, "describe");
    match (object.id.kind.as_str(), object.references.first()) {
        ("APIService", Some(service)) => format!(
            "See that {} has ready pods that the API server can reach: {}. If its program is gone for good, delete the APIService.",
            service.to,
            kubectl::on(&service.to, "describe")
        ),
        ("ClusterOperator", _) => format!("{describe} names its related objects. Read the log of its operator's pod."),
        ("ClusterVersion", _) => "Mend the operators that it names: `kubectl get clusteroperators`.".to_owned(),
        ("MachineConfigPool", _) => format!("{describe} names the node. Read the log of its machine-config-daemon."),
        ("HorizontalPodAutoscaler", _) => format!(
            "{describe}. It needs a metrics API (`kubectl top pods`), and requests on every container of its target."
        ),
        ("Namespace", _) => format!(
            "The conditions in {} name what is left. Its finalizers wait for a controller or an API that is gone.",
            kubectl::with(&object.id, "get", "-o yaml")
        ),
        _ => format!("{describe}, then the log of the controller that manages it."),
    }
}

fn blame(cx: &Context<'_, '_>, fault: &mut Fault<'_>, object: &Object, known: &[Fault<'_>]) {
    let (id, said) = (&object.id, fault.error.clone());
    object.references.iter().for_each(|it| fault.blame(it.to.clone(), format!("it refers to {}", it.to)));
    let words: Vec<_> = said.split(|c: char| !c.is_ascii_alphanumeric() && !"-.".contains(c)).collect();
    let is_named = |it: &ObjectRef| it.name.contains('-') && words.contains(&it.name.as_str());
    let is_its_own = |it: &ObjectRef| {
        id.kind == "ClusterOperator"
            && it.namespace.as_deref().is_some_and(|namespace| {
                namespace.trim_start_matches("openshift-").trim_end_matches("-operator") == id.name
            })
    };
    for other in known.iter().filter(|other| other.impact > Impact::Minor) {
        if let Some(named) = other.affected.iter().chain([&other.subject]).find(|it| is_named(it)) {
            fault.blame(other.subject.clone(), format!("its message names {named}"));
        } else if is_its_own(&other.subject) {
            fault.blame(other.subject.clone(), format!("{} is a part of it", other.subject));
        }
    }
    fault.blame_callee(&said);
    let kinds: &[&str] = match id.kind.as_str() {
        "ClusterVersion" => &["ClusterOperator"],
        "ClusterOperator" if id.name == "machine-config" => &["MachineConfigPool"],
        "HorizontalPodAutoscaler" if said.contains("metrics") => &["APIService"],
        "Namespace" if said.contains("iscovery") => &["APIService"],
        "ClusterServiceVersion" => &["InstallPlan"],
        "Subscription" => &["InstallPlan", "ClusterServiceVersion", "CatalogSource"],
        _ => &[],
    };
    // OLM's objects are named for their package, and do not point at each other.
    let package = id.name.split(".v").next().and_then(|name| name.split("-v").next()).unwrap_or_default();
    let is_near = |it: &&Object| {
        let messages = || it.conditions.iter().map(|it| &it.message).chain([&it.status.message, &it.id.name]);
        it.id.namespace.is_none()
            || said.contains(&it.id.name)
            || it.id.namespace == id.namespace && messages().any(|text| text.contains(package))
    };
    for other in kinds.iter().flat_map(|kind| cx.objects(kind)).filter(is_near) {
        fault.blame(other.id.clone(), format!("it waits for {}", other.id));
    }
    for part in cx.cluster.state.objects().iter().filter(|it| it.owner.as_ref() == Some(id)) {
        fault.blame(part.id.clone(), format!("it owns {}", part.id));
    }
}
