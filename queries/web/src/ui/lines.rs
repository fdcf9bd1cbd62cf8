//! The lines: those of a search, of a finding or of an object, or those around one.

use anyhow::Result;
use askama::Template;
use logweir_queries::investigation::{
    Around, Investigation, Object, Order, Overview, Page, Position, Record, Selection,
};
use logweir_render::html::{Entry, Links, Prose};

use super::address::{Address, View};
use super::cluster::health;
use super::rows::Rows;
use crate::times::SECOND;

const PAGE_RECORDS: usize = 100;
const USUAL_CONTEXT: usize = 25;
const MOST_CONTEXT: usize = 1600;

#[derive(Template)]
#[template(path = "lines.html")]
struct Lines<'a> {
    address: &'a Address,
    /// The finding or the objects that the lines are of.
    headings: Vec<String>,
    order: Order,
    /// `None` while following, when the lines come by themselves.
    first: Option<String>,
    /// The texts to highlight, as JSON.
    sought: String,
}

/// Some rows, and the link to those that follow.
#[derive(Template)]
#[template(path = "page.html")]
struct RowsPage<'a> {
    address: &'a Address,
    page: Page,
}

#[derive(Template)]
#[template(path = "object.html")]
struct ObjectHeading<'a> {
    address: &'a Address,
    overview: &'a Overview,
    object: Object<'a>,
}

#[derive(Template)]
#[template(path = "around.html")]
struct Neighbours<'a> {
    address: &'a Address,
    records: Vec<Record>,
    context: usize,
}

pub(super) async fn content(investigation: Investigation, address: Address) -> Result<String> {
    if let Some(around) = address.around()? {
        return neighbours(&investigation, &address, &around).await;
    }
    let selection = address.selection(&investigation).await?;
    let first = match address.get("follow").filter(|_| investigation.may_grow()) {
        Some(_) => None,
        None => Some(rows(&investigation, &address, &selection).await?),
    };
    let headings = match address.get("finding").or(address.get("about")) {
        Some(_) => headings(&*investigation.overview().await?, &address, address.search(&investigation)?)?,
        None => Vec::new(),
    };
    let sought = serde_json::to_string(&selection.more_texts)?;
    Ok(Lines { address: &address, headings, order: order(&address), first, sought }.render()?)
}

pub(super) async fn part(investigation: Investigation, address: Address) -> Result<String> {
    rows(&investigation, &address, &address.selection(&investigation).await?).await
}

async fn rows(investigation: &Investigation, address: &Address, selection: &Selection) -> Result<String> {
    let after: Option<Position> = address.get("after").map(str::parse).transpose()?;
    let page = investigation.page(selection, order(address), after.as_ref(), PAGE_RECORDS).await?;
    Ok(RowsPage { address, page }.render()?)
}

/// A finding is read from its onset, and all else from what happened last.
fn order(address: &Address) -> Order {
    match (address.get("order"), address.get("finding")) {
        (Some("oldest"), _) | (None, Some(_)) => Order::OldestFirst,
        _ => Order::NewestFirst,
    }
}

fn headings(overview: &Overview, address: &Address, mut selection: Selection) -> Result<Vec<String>> {
    let mut headings = Vec::new();
    if let Some(name) = address.get("finding") {
        let (finding, label) = overview.finding(name)?;
        headings.push(Entry::new(finding, label, &overview.report, Some(address)).render()?);
    }
    let objects = address.get("about").map(|name| overview.keep_to_object(&mut selection, name)).transpose()?;
    for object in objects.into_iter().flatten() {
        headings.push(ObjectHeading { address, overview, object }.render()?);
    }
    Ok(headings)
}

async fn neighbours(investigation: &Investigation, address: &Address, around: &Around) -> Result<String> {
    let context = address.get("context").and_then(|it| it.parse().ok()).unwrap_or(USUAL_CONTEXT).min(MOST_CONTEXT);
    Ok(Neighbours { address, records: investigation.neighbours(around, context).await?, context }.render()?)
}

impl RowsPage<'_> {
    fn rows(&self) -> Rows<'_> {
        Rows { address: self.address, records: &self.page.records }
    }
}

impl ObjectHeading<'_> {
    fn pods(&self) -> Vec<Object<'_>> {
        let mut pods: Vec<_> = self.object.pods().filter(|pod| pod.id() != self.object.id()).collect();
        pods.sort_by_key(|pod| pod.is_healthy() != Some(false));
        pods
    }
}

impl Neighbours<'_> {
    fn rows(&self) -> Rows<'_> {
        Rows { address: self.address, records: &self.records }
    }

    fn marked(&self) -> Option<&Record> {
        self.records.iter().find(|record| record.is_marked)
    }

    fn more(&self) -> Option<Address> {
        (self.records.len() > self.context && self.context < MOST_CONTEXT)
            .then(|| self.address.with("context", self.context.max(1) * 4))
    }

    /// What all logs say within half a minute of the marked line.
    fn meanwhile(&self) -> Option<Address> {
        let ts = self.marked()?.ts? / SECOND * SECOND;
        Some(
            self.address
                .in_view(View::Lines)
                .between(ts.saturating_sub(30 * SECOND), ts.saturating_add(30 * SECOND))
                .with("order", "oldest"),
        )
    }
}
