//! Claims that are not bound, and volumes that have failed.

use std::collections::BTreeSet;

use logweir_objects::{Object, ObjectRef};

use super::setup::after;
use super::{Blame, Context, Fault, Impact, Rule, kubectl};
use crate::parameters::STARTING;

const EVENTS: [&str; 3] = ["ProvisioningFailed", "FailedBinding", "ExternalProvisioning"];

pub(super) const RULE: Rule = Rule { ids: &["claim-unbound", "volume-failed"], faults };

fn faults<'r>(cx: &Context<'_, 'r>, faults: &mut Vec<Fault<'r>>) {
    let unbound = |claim: &&Object| matches!(claim.status.phase.as_str(), "Pending" | "Lost");
    let claims = cx.objects("PersistentVolumeClaim").iter().filter(unbound);
    let claims = claims.filter(|claim| !cx.is_within(claim.created, STARTING / 4));
    faults.extend(claims.map(|claim| unbound_claim(cx, &claim.id, Some(claim))));
    // `kubectl cluster-info dump` has no claims, only their Events. A pod that waits for one shows that it matters.
    let is_awaited = |id: &&ObjectRef| {
        faults.iter().flat_map(|it| &it.blames).any(|(it, _)| matches!(it, Blame::Object(blamed) if blamed == *id))
    };
    let told: BTreeSet<_> =
        EVENTS.iter().flat_map(|reason| cx.remarks.objects_with(reason)).filter(is_awaited).collect();
    let told = told.into_iter().filter(|id| cx.cluster.get(id).is_none());
    faults.extend(told.map(|id| unbound_claim(cx, id, None)));
    for volume in cx.objects("PersistentVolume").iter().filter(|volume| volume.status.phase == "Failed") {
        let mut fault = Fault::new("volume-failed", &volume.id, Impact::Minor, format!("{} has failed", volume.id));
        fault.shows(volume, &volume.status.quote, format!("Failed {}", volume.status.message));
        fault.records.extend(cx.remarks.restating(&volume.id));
        fault.advise(
            "Its claim is gone, and it could not be deleted or recycled.",
            format!("{} has the provisioner's reason.", kubectl::on(&volume.id, "describe")),
        );
        faults.push(fault);
    }
}

fn unbound_claim<'r>(cx: &Context<'_, 'r>, id: &ObjectRef, claim: Option<&'r Object>) -> Fault<'r> {
    let complaint = cx.remarks.saying(id, &["ProvisioningFailed", ""]);
    let remark = complaint.or_else(|| EVENTS.iter().find_map(|reason| cx.remarks.noting(id, reason)));
    let said = remark.map_or("", |remark| remark.statement());
    let class = claim.and_then(|claim| claim.references.iter().find(|it| it.to.kind == "StorageClass"));
    let missing = after(said, "storageclass.storage.k8s.io \"").filter(|_| said.contains("not found"));
    let missing = missing.or(class.filter(|it| cx.cluster.lacks(&it.to)).map(|it| it.to.name.as_str()));
    let is_lost = claim.is_some_and(|claim| claim.status.phase == "Lost");
    // A class that waits for the first consumer leaves an unused claim pending, and that is well.
    let is_stuck = remark.is_some_and(|it| it.kind.is_trouble || it.series.count > 4);
    let impact = if is_lost || is_stuck || missing.is_some() { Impact::Degraded } else { Impact::Latent };
    let mut fault = Fault::new("claim-unbound", id, impact, format!("{id} is not bound to a volume"));
    fault.shows_record(remark);
    if let Some(claim) = claim {
        fault.shows(claim, &claim.status.quote, &claim.status.phase);
        class.inspect(|class| fault.shows(claim, &class.quote, format!("it asks for {}", class.to)));
    }
    (fault.since, fault.error) = (claim.and_then(|claim| claim.created), said.to_owned());
    fault.records.extend(cx.remarks.restating(id));
    fault.blame_callee(said);
    let describe = kubectl::on(id, "describe");
    match (missing, class) {
        _ if is_lost => fault.advise("The volume that it was bound to has been deleted.", "`kubectl get pv`; restore the volume, or delete the claim and make a new one."),
        (Some(name), _) => fault.advise(
            format!("It asks for the StorageClass {name}, which does not exist, and no volume of that class is free."),
            "See the classes with `kubectl get storageclass`. Create that one, or make the claim again with one that exists.",
        ),
        _ if complaint.is_some() => fault.advise(format!("No volume could be made for it: {}.", cx.quoted(said)), format!("{describe}, then the provisioner's log.")),
        (None, None) if !said.contains("provisioner") => fault.advise(
            "It names no StorageClass, there was no default one, and no free volume has its size, access modes and selector.",
            format!("Compare {describe} with `kubectl get storageclass,pv`."),
        ),
        _ => fault.advise(
            "The provisioner of its StorageClass has made no volume for it, and no free volume has its size, access modes and selector.",
            format!("Read the Events in {describe}, compare with `kubectl get pv`, and see that the provisioner runs."),
        ),
    }
    fault
}
