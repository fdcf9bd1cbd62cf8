//! The tables `objects`, `pods`, `nodes` and `conditions`: the state of the clusters.

use logweir_objects::{Object, Run};
use serde_json::{Value, json};

use super::computed::{Columns, Type};
use crate::Session;
use crate::report::{self, Inventory};

pub(super) const OBJECTS: Columns = &[
    ("kind", Type::Text),
    ("namespace", Type::Text),
    ("name", Type::Text),
    ("healthy", Type::Boolean),
    ("phase", Type::Text),
    ("owner_kind", Type::Text),
    ("owner", Type::Text),
    ("desired", Type::Integer),
    ("ready", Type::Integer),
    ("labels", Type::Labels),
    ("created", Type::Time),
    ("source", Type::Text),
    ("line", Type::Integer),
    ("cluster", Type::Text),
];

pub(super) const PODS: Columns = &[
    ("namespace", Type::Text),
    ("name", Type::Text),
    ("healthy", Type::Boolean),
    ("ready", Type::Boolean),
    ("phase", Type::Text),
    ("reason", Type::Text),
    ("restarts", Type::Integer),
    ("exit_code", Type::Integer),
    ("node", Type::Text),
    ("ip", Type::Text),
    ("owner_kind", Type::Text),
    ("owner", Type::Text),
    ("images", Type::Texts),
    ("labels", Type::Labels),
    ("created", Type::Time),
    ("source", Type::Text),
    ("line", Type::Integer),
    ("cluster", Type::Text),
];

pub(super) const NODES: Columns = &[
    ("name", Type::Text),
    ("healthy", Type::Boolean),
    ("ready", Type::Boolean),
    ("cordoned", Type::Boolean),
    ("version", Type::Text),
    ("roles", Type::Texts),
    ("taints", Type::Texts),
    ("addresses", Type::Texts),
    ("labels", Type::Labels),
    ("created", Type::Time),
    ("source", Type::Text),
    ("line", Type::Integer),
    ("cluster", Type::Text),
];

pub(super) const CONDITIONS: Columns = &[
    ("kind", Type::Text),
    ("namespace", Type::Text),
    ("name", Type::Text),
    ("type", Type::Text),
    ("status", Type::Text),
    ("reason", Type::Text),
    ("message", Type::Text),
    ("since", Type::Time),
    ("source", Type::Text),
    ("line", Type::Integer),
    ("cluster", Type::Text),
];

fn stated(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}

/// A row for each object of which `own` gives the columns that its table adds.
async fn rows(session: Session, own: impl Fn(&Object) -> Option<Value>) -> anyhow::Result<Vec<Value>> {
    let clusters = report::inventories(&session).await?;
    let row = |object: &Object, inventory: &Inventory| {
        let (id, owner) = (&object.id, object.owner.as_ref());
        let mut row = json!({
            "kind": id.kind, "namespace": id.namespace, "name": id.name, "healthy": inventory.get(id).and_then(|it| it.is_healthy),
            "phase": stated(&object.status.phase), "owner_kind": owner.map(|it| &it.kind), "owner": owner.map(|it| &it.name),
            "labels": object.labels, "created": object.created, "source": object.source, "line": object.heading.line,
            "cluster": inventory.cluster,
        });
        row.as_object_mut()?.extend(std::mem::take(own(object)?.as_object_mut()?));
        Some(row)
    };
    let mut rows = Vec::new();
    for inventory in &clusters {
        let objects = inventory.state.objects().iter().filter(|object| session.filter().selects(object));
        rows.extend(objects.filter_map(|object| row(object, inventory)));
    }
    Ok(rows)
}

fn is_ready(object: &Object) -> Option<bool> {
    object.condition("Ready").map(|ready| ready.is_true())
}

pub(super) async fn objects(session: Session) -> anyhow::Result<Vec<Value>> {
    let replicas = |it: &Object| json!({ "desired": it.workload().map(|it| it.desired), "ready": it.workload().and_then(|it| it.ready) });
    rows(session, |object| Some(replicas(object))).await
}

pub(super) async fn pods(session: Session) -> anyhow::Result<Vec<Value>> {
    let own = |object: &Object| {
        let pod = object.pod()?;
        let waiting = pod.statuses.iter().find_map(|status| match &status.run {
            Run::Waiting { reason, .. } => stated(reason),
            Run::Ended(exit) if !exit.is_success() => stated(&exit.reason),
            _ => None,
        });
        let last_exit = pod.statuses.iter().filter_map(|status| status.exit()).max_by_key(|exit| exit.finished);
        Some(json!({
            "ready": is_ready(object), "reason": stated(&object.status.reason).or(waiting),
            "restarts": pod.statuses.iter().map(|status| u64::from(status.restarts)).sum::<u64>(),
            "exit_code": last_exit.and_then(|exit| exit.code), "node": pod.node, "ip": pod.addresses.first(),
            "images": pod.template.containers.iter().map(|container| &container.image).collect::<Vec<_>>(),
        }))
    };
    rows(session, own).await
}

pub(super) async fn nodes(session: Session) -> anyhow::Result<Vec<Value>> {
    let own = |object: &Object| {
        let node = object.node()?;
        Some(json!({
            "ready": is_ready(object), "cordoned": node.is_cordoned, "version": stated(&node.version),
            "roles": node.roles, "taints": node.taints, "addresses": node.addresses,
        }))
    };
    rows(session, own).await
}

pub(super) async fn conditions(session: Session) -> anyhow::Result<Vec<Value>> {
    let mut states = session.clusters().states(None).await?.by_name;
    states.retain(|cluster, _| session.filter().selects_cluster(cluster.as_deref()));
    let objects =
        states.iter().flat_map(|(cluster, state)| state.objects().iter().map(move |object| (cluster, object)));
    let objects = objects.filter(|(_, object)| session.filter().selects(object));
    let rows = objects.flat_map(|(cluster, Object { id, source, conditions, .. })| {
        conditions.iter().map(move |it| {
            json!({
                "kind": id.kind, "namespace": id.namespace, "name": id.name, "type": it.kind, "status": it.status,
                "reason": stated(&it.reason), "message": stated(&it.message), "since": it.since,
                "source": source, "line": it.quote.line, "cluster": cluster,
            })
        })
    });
    Ok(rows.collect())
}
