//! What the failing pods of a workload share, and its other pods lack: a revision, or a node.

use logweir_objects::{Container, Object, Template};

use super::patient::Patient;
use super::{Context, Fault, kubectl};
use crate::cluster::is_ready;
use crate::parameters::{RECENT, STALE};
use crate::time::elapsed;

pub(super) fn compare<'r>(
    cx: &Context<'_, 'r>,
    fault: &mut Fault<'r>,
    first: &Patient<'_, 'r>,
    all: &[Patient<'_, 'r>],
) {
    let is_patient = |pod: &Object| all.iter().any(|it| it.object.id == pod.id);
    let well: Vec<_> =
        cx.cluster.pods_of(first.workload).iter().filter(|pod| is_ready(pod) && !is_patient(pod)).collect();
    let is_one = |key: &dyn Fn(&Object) -> Option<String>| {
        let own = key(first.object);
        own.is_some() && all.iter().all(|it| key(it.object) == own) && well.iter().all(|pod| key(pod) != own)
    };
    let earlier = earlier_template(cx, first, fault)
        .filter(|_| is_one(&|pod| pod.owner.as_ref().map(|owner| owner.name.clone())));
    let changes = earlier.map_or(Vec::new(), |earlier| changes(earlier, &first.pod.template));
    if !changes.is_empty() {
        fault.cause += &format!(" Its latest revision changed {}.", changes[..changes.len().min(2)].join(" and "));
        fault.check += &format!(" To go back: {}.", kubectl::on(first.workload, "rollout undo"));
    } else if let Some(node) =
        first.pod.node.as_deref().filter(|_| well.len() > 1 && is_one(&|pod| pod.pod()?.node.clone()))
    {
        let is_same_revision = well.iter().any(|pod| pod.owner == first.object.owner);
        fault.cause += &if is_same_revision {
            format!(" Only on {node}: its pods on other nodes are ready.")
        } else {
            String::new()
        };
    }
}

/// The template of the ReplicaSet before the pod's, if the trouble began with the change.
fn earlier_template<'r>(cx: &Context<'_, 'r>, patient: &Patient<'_, 'r>, fault: &Fault<'_>) -> Option<&'r Template> {
    let own = cx.cluster.get(patient.object.owner.as_ref().filter(|owner| owner.kind == "ReplicaSet")?)?;
    let order = |set: &Object| (set.workload().and_then(|it| it.revision), set.created);
    let sets = cx
        .cluster
        .state
        .beside(&own.id, "ReplicaSet")
        .iter()
        .filter(|set| set.owner.is_some() && set.owner == own.owner);
    let earlier = sets.filter(|set| order(set) < order(own)).max_by_key(|set| order(set))?.workload()?;
    let began_with_it = own.created.zip(fault.since).is_some_and(|(made, since)| elapsed(made, since) < RECENT);
    (began_with_it && cx.is_within(own.created, STALE * 7) || earlier.ready > Some(0)).then_some(&earlier.template)
}

fn changes(old: &Template, new: &Template) -> Vec<String> {
    let mut found = Vec::new();
    for (old, new) in new.containers.iter().filter_map(|new| Some((old.container(&new.name)?, new))) {
        let (before, now) = (facts(old), facts(new));
        for (what, value) in &now {
            match before.iter().find(|(known, _)| known == what) {
                Some((_, was)) if was != value && was.len() + value.len() < 120 => {
                    found.push(format!("{what} from {was} to {value}"))
                }
                Some((_, was)) if was != value => found.push(what.clone()),
                _ => {}
            }
        }
    }
    found
}

/// What is compared of a container. Admission may add to a pod what its template lacks, so only changes count.
fn facts(container: &Container) -> Vec<(String, String)> {
    let mut facts: Vec<_> = container.resources.clone().into_iter().collect();
    let probes = container.probes.iter();
    facts
        .extend(probes.map(|it| (format!("the {} probe", it.kind.to_lowercase()), format!(":{}{}", it.port, it.path))));
    facts.extend(container.peers.iter().map(|peer| (peer.variable.clone(), peer.address.to_string())));
    facts.push(("the command".to_owned(), format!("`{}`", container.command.replace('`', "'"))));
    facts.push(("the image".to_owned(), container.image.rsplit('/').next().unwrap_or_default().to_owned()));
    facts
}
