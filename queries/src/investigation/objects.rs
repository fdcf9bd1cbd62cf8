//! All about an object: what it wrote, its Events, and what names it.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};
use datafusion::prelude::{Expr, col, lit};
use logweir_objects::{Detail, ObjectRef, kind_named};

use super::naming::{all, among, any, field, has_any, in_cluster, mentions};
use super::overview::{Object, Overview};
use crate::mistake::nearest;
use crate::questions::Selection;

/// A name that fits more objects than this says too little.
const MOST_OBJECTS: usize = 20;
/// Objects of these kinds share the name of another, and add nothing to it.
const SHADOWS: [&str; 3] = ["Endpoints", "Lease", "CSINode"];

/// Whether `id` is what someone means by `NAME`, `NAMESPACE/NAME`, `KIND/NAME` or `KIND/NAMESPACE/NAME`.
pub(super) fn is_named(id: &ObjectRef, text: &str) -> bool {
    let is_kind = |word: &str| word.eq_ignore_ascii_case(&id.kind) || kind_named(word) == Some(&id.kind);
    let is_namespace = |word: &str| id.namespace.as_deref() == Some(word);
    let is_name = |word: &str| id.name == word || id.kind == "Node" && id.name.split('.').next() == Some(word);
    // A report writes `Deployment shop/cart`.
    match text.trim().split(['/', ' ']).collect::<Vec<_>>()[..] {
        [name] => is_name(name) && !SHADOWS.contains(&id.kind.as_str()),
        [lead, name] => is_name(name) && (is_kind(lead) || is_namespace(lead) && !SHADOWS.contains(&id.kind.as_str())),
        [kind, namespace, name] => is_name(name) && is_kind(kind) && is_namespace(namespace),
        _ => false,
    }
}

impl Overview {
    /// Narrows `selection` to all about the objects that have this name, or else the pods whose names start so.
    pub fn keep_to_object(&self, selection: &mut Selection, name: &str) -> Result<Vec<Object<'_>>> {
        let all = self.objects().filter(|it| selection.filter.selects_cluster(it.cluster()));
        let all = all.filter(|it| it.id().namespace.as_ref().is_none_or(|own| selection.filter.selects_namespace(own)));
        let mut objects: Vec<_> = all.clone().filter(|it| is_named(it.id(), name)).collect();
        if objects.is_empty() {
            let is_begun = |pod: &str| pod.starts_with(name) || logweir_diagnosis::short_pod_name(pod) == name;
            objects.extend(all.clone().filter(|it| it.id().kind == "Pod" && is_begun(&it.id().name)));
        }
        let last = name.rsplit(['/', ' ']).next().unwrap_or(name);
        let near = || nearest(last, all.clone().map(|it| it.id().name.as_str()));
        match objects.len() {
            0 => match near().and_then(|near| all.clone().find(|it| it.id().name == near)) {
                Some(near) => bail!("there is no object {name}; did you mean {}?", near.address()),
                None => bail!("neither the state nor the logs have an object {name}; search for it as text"),
            },
            1..=MOST_OBJECTS => {}
            many => bail!("{many} objects are named {name}; write it as in {}", objects[0].address()),
        }
        let of_cluster = |it: &Object<'_>| (self.inventories.len() > 1).then(|| in_cluster(it.cluster()));
        selection.subsets.extend(any(objects.iter().map(|it| self::all([it.records(), of_cluster(it)]))));
        selection.state = objects.iter().flat_map(|it| it.history()).collect();
        selection.state.sort_by(|a, b| (a.ts, &a.message).cmp(&(b.ts, &b.message)));
        selection.state.dedup_by(|a, b| (a.ts, &a.message) == (b.ts, &b.message));
        Ok(objects)
    }
}

impl Object<'_> {
    /// A name that no other object of its cluster has.
    pub fn address(self) -> String {
        address(self.id())
    }

    /// For a node, it leaves out what only names one of its pods.
    pub(super) fn records(self) -> Option<Expr> {
        let id = self.id();
        let mut pods: BTreeMap<Option<&str>, Vec<&str>> = BTreeMap::new();
        self.pods().for_each(|pod| pods.entry(pod.id().namespace.as_deref()).or_default().push(&pod.id().name));
        let names = || pods.values().flatten().copied();
        let in_namespace = || {
            let known = pods.keys().copied().chain([id.namespace.as_deref()]).flatten().collect::<BTreeSet<_>>();
            among(col("namespace"), known).map(|test| test.or(col("namespace").is_null()))
        };
        let is_event = col("format").eq(lit("event"));
        let written = among(col("pod"), names());
        let events = among(field("name"), names().chain([id.name.as_str()])).map(|test| is_event.and(test));
        // A controller that logs fields names its object in two of them.
        let in_fields =
            id.namespace.as_ref().map(|own| field("name").eq(lit(&id.name)).and(field("namespace").eq(lit(own))));
        let own = all([any([written, events]), in_namespace().filter(|_| id.kind != "Node")]);
        let unnamed = among(col("source_id"), self.pods().flat_map(|pod| &pod.listed.unnamed_logs));
        any([own, unnamed, among(col("host"), self.hosts()), in_fields, self.mentioned()])
    }

    fn mentioned(self) -> Option<Expr> {
        let ObjectRef { kind, namespace, name } = self.id();
        let mut names: Vec<String> = match namespace {
            Some(namespace) if kind == "Service" => vec![format!("{namespace}/{name}"), format!("{name}.{namespace}")],
            // The name of a workload is often a common word, and that of a pod is not.
            Some(namespace) if kind != "Pod" => vec![format!("{namespace}/{name}")],
            _ => self.hosts().chain([name]).cloned().collect(),
        };
        let pods = self.pods().filter(|_| kind != "Node" && kind != "Service");
        names.extend(pods.map(|pod| pod.id().name.clone()).chain(self.own_addresses()));
        let mut words: Vec<&str> =
            names.iter().map(|it| if it.contains(name.as_str()) { name } else { it }.as_str()).collect();
        words.sort_unstable();
        words.dedup();
        all([has_any(&words), mentions(&names)])
    }

    /// A node's address is also that of all that runs on its network, and so says little.
    fn own_addresses(self) -> Vec<String> {
        let addresses = match self.manifest().map(|it| &it.detail) {
            Some(Detail::Pod(pod)) => &pod.addresses,
            Some(Detail::Service(service)) => &service.addresses,
            _ => return Vec::new(),
        };
        let of_nodes = self.inventory.state.of_kind("Node").iter().filter_map(|it| it.node());
        let is_own = |address: &&String| {
            address.parse::<std::net::IpAddr>().is_ok()
                && !of_nodes.clone().any(|node| node.addresses.contains(address))
        };
        addresses.iter().filter(is_own).cloned().collect()
    }
}

/// `Deployment/shop/cart`, `Node/worker-1`.
pub fn address(id: &ObjectRef) -> String {
    [Some(&id.kind), id.namespace.as_ref(), Some(&id.name)].into_iter().flatten().cloned().collect::<Vec<_>>().join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_object_is_named_as_kubectl_or_a_report_names_it() {
        let cart = ObjectRef::new("Deployment", Some("shop"), "cart");
        for name in
            ["cart", "shop/cart", "deploy/cart", "deployment.apps/cart", "Deployment shop/cart", &address(&cart)]
        {
            assert!(is_named(&cart, name), "{name}");
        }
        for name in ["car", "svc/cart", "games/cart", "deploy/games/cart", "shop", ""] {
            assert!(!is_named(&cart, name), "{name}");
        }
        assert!(is_named(&ObjectRef::new("Node", None, "ip-10-0-1-5.ec2.internal"), "ip-10-0-1-5"));
    }
}
