//! All objects that the state or the logs tell of, and how they belong together.

use std::collections::{BTreeMap, BTreeSet};

use logweir_objects::ObjectRef;
use logweir_patterns::Catalogue;

use crate::cluster::Cluster;
use crate::draft::Observations;

/// An object, with or without a manifest.
#[derive(Clone, Debug, Default)]
pub struct Listed {
    pub id: ObjectRef,
    /// `None` if only logs tell of it.
    pub is_healthy: Option<bool>,
    /// It is what a person changes to change some pods. A pod that nothing owns is its own workload.
    pub is_workload: bool,
    /// Those of a workload, on a node, or behind a Service.
    pub pods: BTreeSet<ObjectRef>,
    /// For a pod, the `source_id` of its logs whose records do not name it.
    pub unnamed_logs: BTreeSet<String>,
    /// For a node, what its logs call it.
    pub hosts: BTreeSet<String>,
}

struct Inventory(BTreeMap<ObjectRef, Listed>);

impl Inventory {
    fn entry(&mut self, id: &ObjectRef) -> &mut Listed {
        self.0.entry(id.clone()).or_insert_with(|| Listed { id: id.clone(), ..Listed::default() })
    }

    fn add_pod(&mut self, pod: &ObjectRef, node: Option<&ObjectRef>, cluster: &Cluster<'_>) {
        self.entry(pod);
        let workload = self.entry(&cluster.workload_of(pod));
        workload.is_workload = true;
        workload.pods.insert(pod.clone());
        if let Some(node) = node {
            self.entry(node).pods.insert(pod.clone());
        }
    }
}

impl Observations {
    /// In the order of their ids.
    pub fn inventory(&self, catalogue: &Catalogue) -> Vec<Listed> {
        let (unhealthy, (_, cluster)) = (self.unhealthy(catalogue), self.look());
        let mut all = Inventory(BTreeMap::new());
        for object in cluster.state.objects() {
            let listed = all.entry(&object.id);
            listed.is_healthy = Some(!unhealthy.contains(&object.id));
            listed.is_workload |= object.workload().is_some() && cluster.workload_of(&object.id) == object.id;
            listed.pods.extend(cluster.selected(object).iter().map(|pod| pod.id.clone()));
            if let Some(pod) = object.pod() {
                all.add_pod(&object.id, pod.node.as_ref().map(|name| node(name, &cluster)).as_ref(), &cluster);
            }
        }
        let writers = self.rollup.writers.iter().zip(&self.rollup.activity);
        for (writer, _) in writers.filter(|(_, activity)| !activity.is_of_events) {
            let host = writer.identity.host.as_ref().map(|name| (node(name, &cluster), name));
            if let Some((node, name)) = &host {
                all.entry(node).hosts.insert(name.to_string());
            }
            if let Some(pod) = cluster.pod_of(&writer.identity) {
                all.add_pod(&pod, host.as_ref().map(|(node, _)| node), &cluster);
                all.entry(&pod).unnamed_logs.extend(writer.identity.pod.is_none().then(|| writer.source_id.clone()));
            }
        }
        // A workload without a manifest is as well as its pods.
        let pods_health = |it: &Listed| it.pods.iter().filter_map(|pod| all.0.get(pod)?.is_healthy).min();
        let with_health = |it: &Listed| match it.is_healthy {
            None if it.is_workload => Listed { is_healthy: pods_health(it), ..it.clone() },
            _ => it.clone(),
        };
        all.0.values().map(with_health).collect()
    }
}

/// A journal has only the first label of a node's name.
fn node(host: &str, cluster: &Cluster<'_>) -> ObjectRef {
    let id = ObjectRef::new("Node", None, host);
    let mut nodes = cluster.state.of_kind("Node").iter().map(|node| &node.id);
    match cluster.get(&id) {
        Some(_) => id,
        None => nodes.find(|node| node.name.split('.').next() == Some(host)).cloned().unwrap_or(id),
    }
}
