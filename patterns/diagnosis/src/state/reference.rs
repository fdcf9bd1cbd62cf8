//! Ingresses, routes, webhooks and the like that refer to something which does not exist or does not answer.

use logweir_objects::{Object, Reference};

use super::fault::{folded, with_others};
use super::{Context, Fault, Impact, Rule, kubectl};
use crate::parameters::STARTING;

const KINDS: [&str; 5] =
    ["Ingress", "Route", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration", "HorizontalPodAutoscaler"];

pub(super) const RULE: Rule =
    Rule { ids: &["reference-missing", "service-no-endpoints", "webhook-call-failed"], faults };

fn faults<'r>(cx: &Context<'_, 'r>, faults: &mut Vec<Fault<'r>>) {
    let objects = KINDS.iter().flat_map(|kind| cx.objects(kind)).filter(|it| !cx.is_within(it.created, STARTING));
    let objects = objects.filter(|object| faults.iter().all(|fault| fault.subject != object.id));
    let found = objects.filter_map(|object| object.references.iter().find_map(|it| broken(cx, object, it, faults)));
    let found = folded(found.map(|fault| {
        (
            (
                fault.id,
                fault.subject.kind.clone(),
                fault.subject.namespace.clone(),
                fault.impact,
                fault.blames.first().map(|it| it.1.clone()),
            ),
            fault,
        )
    }));
    faults.extend(found.into_iter().map(with_others));
}

fn broken<'r>(
    cx: &Context<'_, 'r>,
    object: &'r Object,
    reference: &'r Reference,
    known: &[Fault<'r>],
) -> Option<Fault<'r>> {
    let (id, to) = (&object.id, &reference.to);
    let is_webhook = id.kind.ends_with("WebhookConfiguration");
    let impact = match id.kind.as_str() {
        _ if reference.is_optional => Impact::Latent,
        "HorizontalPodAutoscaler" => Impact::Minor,
        _ => Impact::Degraded,
    };
    let ports = cx.cluster.get(to).and_then(Object::service).map_or(&[][..], |service| &service.ports);
    let lacks_port = id.kind == "Ingress"
        && !ports.is_empty()
        && ports.iter().all(|it| it.port != reference.port && it.name != reference.port);
    let effect = if is_webhook { " Every request that the webhook must see is refused." } else { "" };
    let mut fault;
    if cx.cluster.lacks(to) {
        fault = Fault::new("reference-missing", id, impact, format!("{id} refers to {to}, which does not exist"));
        let list = kubectl::beside(to, &format!("get {}", kubectl::word(&to.kind.to_lowercase())));
        fault.advise(
            format!("{to} was deleted or never made, or the name is misspelt.{effect}"),
            format!("See what there is with {list}, then mend or remove the reference: {}.", kubectl::on(id, "edit")),
        );
        fault.affected.push(to.clone());
    } else if lacks_port && !reference.port.is_empty() && cx.cluster.get(to)?.form > logweir_objects::Form::Row {
        fault = Fault::new(
            "reference-missing",
            id,
            impact,
            format!("{id} refers to port {} of {to}, which has no such port", reference.port),
        );
        fault.advise(
            "The backend's port must be the number or the name of a port of the Service.",
            format!("Compare {} with {}.", kubectl::on(id, "describe"), kubectl::on(to, "get")),
        );
    } else if is_webhook
        && !reference.is_optional
        && known.iter().any(|it| it.subject == *to && it.id == "service-no-endpoints")
    {
        fault = Fault::new(
            "webhook-call-failed",
            id,
            impact,
            format!("The admission webhook {} has no pod to answer it", reference.via),
        );
        fault.advise(format!("{to} has no ready endpoints.{effect}"), format!("{}.", kubectl::on(to, "describe")));
        fault.blame(to.clone(), format!("the webhook is served by {to}"));
    } else {
        return None;
    }
    fault.shows(object, &reference.quote, format!("it refers to {to}"));
    fault.shows_record(cx.remarks.about(id).next());
    fault.records.extend(cx.remarks.restating(id));
    Some(fault)
}
