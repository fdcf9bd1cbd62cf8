//! The nodes and the workloads, with their health.

use std::cmp::Reverse;

use anyhow::Result;
use askama::Template;
use logweir_diagnosis::{Finding, phrases};
use logweir_parsers::Level;
use logweir_queries::investigation::{Investigation, Object};
use logweir_render::html::{Links, Prose};

use super::address::Address;

#[derive(Template)]
#[template(path = "cluster.html")]
struct Cluster<'a> {
    address: &'a Address,
    has_state: bool,
    /// None is empty.
    sections: Vec<(&'static str, Vec<Row<'a>>)>,
}

struct Row<'a> {
    object: Object<'a>,
    findings: Vec<(&'a Finding, String)>,
    errors: u64,
    warnings: u64,
}

pub(super) async fn content(investigation: Investigation, address: Address) -> Result<String> {
    let mut trouble = address.period()?;
    trouble.level = Some(Level::Warn);
    let (overview, tally) =
        (investigation.overview().await?, investigation.tally(&investigation.selection(trouble)).await?);
    let rows = |is_listed: fn(Object<'_>) -> bool| {
        let row = |object| {
            let (errors, warnings) = tally.trouble_of(object);
            Row { object, findings: overview.findings_of(object), errors, warnings }
        };
        let mut rows: Vec<_> = overview.objects().filter(|it| is_listed(*it)).map(row).collect();
        rows.sort_by_key(|it| {
            let id = it.object.id();
            (
                it.object.is_healthy() != Some(false),
                Reverse(!it.findings.is_empty()),
                it.object.cluster(),
                &id.namespace,
                &id.name,
            )
        });
        rows
    };
    let mut sections = vec![
        ("Nodes", rows(|it| it.id().kind == "Node")),
        (
            "Other objects that are out of order",
            rows(|it| {
                it.is_healthy() == Some(false) && !it.is_workload() && !matches!(it.id().kind.as_str(), "Node" | "Pod")
            }),
        ),
        ("Workloads", rows(|it| it.is_workload() && it.id().kind != "Node")),
    ];
    sections.retain(|(_, rows)| !rows.is_empty());
    Ok(Cluster { address: &address, has_state: overview.report.summary.cluster.is_some(), sections }.render()?)
}

/// A word, which is also its class in `ui.css`.
pub(super) fn health(object: &Object<'_>) -> &'static str {
    match object.is_healthy() {
        Some(true) => "healthy",
        Some(false) => "unhealthy",
        None => "unknown",
    }
}

impl Row<'_> {
    /// What is up may still have a problem.
    fn health(&self) -> &'static str {
        let is_troubled = self.object.is_healthy() == Some(true) && self.findings.iter().any(|(it, _)| it.active);
        if is_troubled { "ready" } else { health(&self.object) }
    }

    fn searched(&self) -> String {
        let it = self.object;
        format!("{} {} {} {}", it.id(), it.cluster().unwrap_or_default(), it.status(), self.health()).to_lowercase()
    }
}
