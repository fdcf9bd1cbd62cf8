//! The alerts that were firing, one fault for each name.

use logweir_objects::{Object, ObjectRef};

use super::fault::{folded, with_others};
use super::{Context, Fault, Impact, Rule};

/// These fire on a healthy cluster by design, or until it is set up to taste.
const ROUTINE: [&str; 5] =
    ["Watchdog", "InfoInhibitor", "AlertmanagerReceiversNotConfigured", "UpdateAvailable", "ClusterNotUpgradeable"];

/// The labels that name an object, the more particular first.
const NAMING: [(&str, &str); 8] = [
    ("deployment", "Deployment"),
    ("statefulset", "StatefulSet"),
    ("daemonset", "DaemonSet"),
    ("job_name", "Job"),
    ("persistentvolumeclaim", "PersistentVolumeClaim"),
    ("name", "ClusterOperator"),
    ("pod", "Pod"),
    ("node", "Node"),
];

pub(super) const RULE: Rule = Rule { ids: &["alert-firing"], faults };

fn faults<'r>(cx: &Context<'_, 'r>, faults: &mut Vec<Fault<'r>>) {
    let alerts = cx.objects("Alert").iter().filter(|alert| !ROUTINE.contains(&alert.id.name.as_str()));
    let found = alerts.filter_map(|alert| Some((&alert.id.name, firing(cx, alert)?)));
    faults.extend(folded(found).into_iter().map(with_others));
}

fn firing<'r>(cx: &Context<'_, 'r>, alert: &'r Object) -> Option<Fault<'r>> {
    let impact = match alert.labels.get("severity").map(String::as_str) {
        Some("critical") => Impact::Down,
        Some("none" | "info") => return None,
        _ => Impact::Minor,
    };
    let (name, status) = (&alert.id.name, &alert.status);
    let mut fault = Fault::new("alert-firing", &alert.id, impact, format!("The alert {name} is firing"));
    let said = if status.message.is_empty() { &status.reason } else { &status.message };
    fault.shows(alert, &status.quote, said);
    fault.since = alert.created;
    let cause = if said.is_empty() {
        "Its rule gives no description.".to_owned()
    } else {
        format!("Its rule says {}.", cx.quoted(said))
    };
    fault.advise(cause, format!("Follow the runbook of {name}, for the labels in the evidence."));
    let named = NAMING.iter().filter_map(|(label, kind)| {
        Some(ObjectRef::new(kind, alert.id.namespace.as_deref(), alert.labels.get(*label)?))
    });
    for id in named {
        fault.blame(cx.cluster.workload_of(&id), format!("its labels name {id}"));
    }
    Some(fault)
}
