//! The objects of one cluster, each once.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::time::Time;
use crate::{Detail, Object, ObjectRef};

/// Collecting a bundle takes up to this long. What is further apart are two looks at the cluster.
const COLLECTION: Time = 15 * 60 * 1_000_000_000;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    /// In the order of their ids.
    objects: Vec<Object>,
    /// When the collector says that it ran, else the latest time that the objects and Events state.
    pub collected: Option<Time>,
    /// The name that a store keeps it under. The objects do not tell it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<String>,
}

impl State {
    /// Of an object that stands in several places, the most telling and then the newest is kept.
    pub fn new(mut objects: Vec<Object>, collected: Option<Time>) -> State {
        give_namespaces(&mut objects);
        objects.sort_by(|a, b| {
            let quality = |it: &Object| (it.form, it.resource_version, it.updated);
            (key(a).cmp(&key(b)).then_with(|| quality(b).cmp(&quality(a))))
                .then_with(|| a.source.cmp(&b.source))
                .then_with(|| b.heading.line.cmp(&a.heading.line))
        });
        objects.dedup_by(|lesser, kept| {
            let is_same = key(lesser) == key(kept);
            if is_same {
                complete(kept, lesser);
            }
            is_same
        });
        State { objects, collected, cluster: None }
    }

    /// One state of several looks at a cluster. A later list replaces what earlier looks had of its kind and namespace.
    pub fn merged(mut looks: Vec<State>) -> State {
        if looks.len() <= 1 {
            return looks.pop().unwrap_or_default();
        }
        looks.sort_by_key(|look| std::cmp::Reverse(look.collected));
        let (collected, cluster) = (looks[0].collected, looks[0].cluster.clone());
        let mut objects: Vec<Object> = Vec::new();
        let mut later: Vec<(Option<Time>, BTreeSet<ObjectRef>)> = Vec::new();
        for look in looks {
            let list = |object: &Object| object.id.sibling(&object.id.kind, "");
            let is_later = |time: Option<Time>| time > look.collected.map(|own| own.saturating_add(COLLECTION));
            let is_replaced = |object: &Object| {
                let mut looks = later.iter().filter(|(time, _)| is_later(*time));
                looks.any(|(_, seen)| seen.contains(&object.id) || seen.contains(&list(object)))
            };
            let seen = look.objects.iter().map(|it| if it.is_listed { list(it) } else { it.id.clone() }).collect();
            objects.extend(look.objects.into_iter().filter(|object| !is_replaced(object)));
            later.push((look.collected, seen));
        }
        State { cluster, ..State::new(objects, collected) }
    }

    /// Whether it is the same look as `other`, under whatever name.
    pub fn is_same_look(&self, other: &State) -> bool {
        self.collected == other.collected && self.objects == other.objects
    }

    pub fn objects(&self) -> &[Object] {
        &self.objects
    }

    pub fn is_empty(&self) -> bool {
        self.objects.is_empty()
    }

    pub fn get(&self, id: &ObjectRef) -> Option<&Object> {
        self.objects.get(self.objects.partition_point(|object| object.id < *id)).filter(|object| object.id == *id)
    }

    pub fn of_kind(&self, kind: &str) -> &[Object] {
        let rest = &self.objects[self.objects.partition_point(|object| object.id.kind.as_str() < kind)..];
        &rest[..rest.partition_point(|object| object.id.kind == kind)]
    }

    /// The objects of a kind in the namespace of `id`.
    pub fn beside(&self, id: &ObjectRef, kind: &str) -> &[Object] {
        let all = self.of_kind(kind);
        let rest = &all[all.partition_point(|object| object.id.namespace < id.namespace)..];
        &rest[..rest.partition_point(|object| object.id.namespace == id.namespace)]
    }
}

/// Alerts of one name differ by their labels.
fn key(object: &Object) -> (&ObjectRef, Option<&crate::Labels>) {
    (&object.id, (object.id.kind == "Alert").then_some(&object.labels))
}

/// `kubectl get` leaves out the namespace, which another view of the object, or of all the others, may tell.
fn give_namespaces(objects: &mut [Object]) {
    let lacks = |it: &Object| it.id.namespace.is_none() && !crate::is_cluster_scoped(&it.id.kind);
    let lacks = |it: &Object| it.form == crate::Form::Row && lacks(it);
    if !objects.iter().any(lacks) {
        return;
    }
    let known: BTreeSet<_> = (objects.iter())
        .filter_map(|it| Some((it.id.kind.clone(), it.id.name.clone(), it.id.namespace.clone()?)))
        .collect();
    let namespace_of = |id: &ObjectRef| {
        let from = known.range((id.kind.clone(), id.name.clone(), String::new())..);
        let mut same = from.take_while(|(kind, name, _)| (kind, name) == (&id.kind, &id.name));
        same.next().filter(|_| same.next().is_none()).map(|(.., namespace)| namespace)
    };
    let told: BTreeSet<_> = objects.iter().filter(|it| lacks(it)).filter_map(|it| namespace_of(&it.id)).collect();
    let usual = told.first().copied().filter(|_| told.len() == 1);
    for object in objects.iter_mut().filter(|it| lacks(it)) {
        let namespace = namespace_of(&object.id).or(usual).cloned();
        for reference in object.references.iter_mut().filter(|it| !crate::is_cluster_scoped(&it.to.kind)) {
            reference.to.namespace = reference.to.namespace.take().or_else(|| namespace.clone());
        }
        object.id.namespace = namespace;
    }
}

fn complete(kept: &mut Object, lesser: &Object) {
    kept.is_listed |= lesser.is_listed;
    kept.created = kept.created.or(lesser.created);
    if let (Detail::Pod(pod), Some(other)) = (&mut kept.detail, lesser.pod()) {
        pod.node = pod.node.take().or_else(|| other.node.clone());
    }
}
