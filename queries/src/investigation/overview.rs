//! The problems and the objects of the inputs at one moment.

use anyhow::{Result, anyhow};
use logweir_diagnosis::{Listed, numbering};

use crate::report::{Finding, Inventory, ObjectRef, Reason, Report};

pub struct Overview {
    /// It lists all that needs no action.
    pub report: Report,
    pub(super) inventories: Vec<Inventory>,
}

/// An object of a cluster, which the state or the logs tell of.
#[derive(Clone, Copy)]
pub struct Object<'a> {
    pub(super) inventory: &'a Inventory,
    pub(super) listed: &'a Listed,
}

impl Overview {
    /// What the state alone leaves in doubt, as a Service without endpoints, is out of order once it is a finding.
    pub(super) fn new(report: Report, mut inventories: Vec<Inventory>) -> Overview {
        for finding in report.findings.iter().filter(|it| it.active && it.reason == Reason::State) {
            let objects =
                inventories.iter_mut().filter(|it| it.cluster == finding.cluster).flat_map(|it| &mut it.objects);
            objects.filter(|it| Some(&it.id) == finding.subject.as_ref()).for_each(|it| it.is_healthy = Some(false));
        }
        Overview { report, inventories }
    }

    /// The entry with this number or id, and its number unless it needs no action.
    pub fn finding(&self, name: &str) -> Result<(&Finding, Option<String>)> {
        numbering::find(&self.report, name).map_err(|reason| anyhow!(reason))
    }

    /// By cluster, kind, namespace and name.
    pub fn objects(&self) -> impl Iterator<Item = Object<'_>> + Clone {
        self.inventories
            .iter()
            .flat_map(|inventory| inventory.objects.iter().map(move |listed| Object { inventory, listed }))
    }

    /// The findings that concern `object` or, unless it is a node, one of its pods. Each has its number.
    pub fn findings_of(&self, object: Object<'_>) -> Vec<(&Finding, String)> {
        let is_own =
            |id: &ObjectRef| id == object.id() || object.id().kind != "Node" && object.listed.pods.contains(id);
        let concerns = |(it, _): &(&Finding, String)| {
            it.cluster.as_deref() == object.cluster() && it.subject.iter().chain(&it.affected).any(is_own)
        };
        self.report.findings.iter().zip(numbering::labels(&self.report)).filter(concerns).collect()
    }
}

impl<'a> Object<'a> {
    pub fn id(self) -> &'a ObjectRef {
        &self.listed.id
    }

    pub fn cluster(self) -> Option<&'a str> {
        self.inventory.cluster.as_deref()
    }

    /// `None` if only logs tell of it.
    pub fn is_healthy(self) -> Option<bool> {
        self.listed.is_healthy
    }

    pub fn is_workload(self) -> bool {
        self.listed.is_workload
    }

    /// Those of a workload, on a node, or behind a Service. A pod is its own.
    pub fn pods(self) -> impl Iterator<Item = Object<'a>> + Clone {
        let own = Some(self.id()).filter(|id| id.kind == "Pod" && self.listed.pods.is_empty());
        let pods = self.listed.pods.iter().chain(own).filter_map(move |id| self.inventory.get(id));
        pods.map(move |listed| Object { listed, ..self })
    }

    /// For a node, what its logs may call it.
    pub(super) fn hosts(self) -> impl Iterator<Item = &'a String> {
        self.listed.hosts.iter().chain(Some(&self.id().name).filter(|_| self.id().kind == "Node"))
    }

    pub(super) fn manifest(self) -> Option<&'a logweir_objects::Object> {
        self.inventory.state.get(self.id())
    }
}
