//! How many records a selection has: over time, by writer and by template.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::Result;
use datafusion::prelude::col;
use logweir_parsers::Level;

use super::inputs::Investigation;
use super::naming::among;
use super::overview::Object;
use crate::questions::{Counts, Key, Query, Rate, Selection};

/// In the order of `facets.sql`. Each is a key that a condition takes.
const FACETS: [&str; 7] = ["level", "cluster", "namespace", "pod", "component", "host", "signature"];

/// How many records there are with each combination of the facets' values.
pub struct Tally(Vec<([Option<String>; 7], u64)>);

/// The values of one column, the most frequent first.
pub struct Facet {
    pub key: &'static str,
    pub values: Vec<(String, u64)>,
}

pub struct TemplateCount {
    pub id: String,
    pub template: String,
    /// The highest that it has anywhere.
    pub level: Option<Level>,
    /// In equal steps over the time that is asked for.
    pub counts: Vec<u64>,
}

impl Investigation {
    /// A series for each level.
    pub async fn timeline(&self, selection: &Selection) -> Result<Counts> {
        self.counts(selection, "level", Level::ALL.len() as u32 + 1).await
    }

    /// The `count` most frequent.
    pub async fn templates(&self, selection: &Selection, count: u32) -> Result<Vec<TemplateCount>> {
        let series = self.counts(selection, "template_id", count).await?.series;
        let Some(listed) = among(col("template_id"), series.iter().filter_map(|it| it.key.as_ref())) else {
            return Ok(Vec::new());
        };
        let mut query = Query::new("SELECT template_id, template, level FROM templates WHERE {condition}");
        Selection::default().within(listed).fill(&mut query);
        let rows = query.texts(&self.session.with_helper_tables()?).await?;
        let described = series.into_iter().filter_map(|series| {
            let [Some(id), Some(template), level] = &rows.iter().find(|row| row[0] == series.key)?[..] else {
                return None;
            };
            let level = level.as_deref().and_then(Level::from_name);
            Some(TemplateCount { id: id.clone(), template: self.masked(template), level, counts: series.counts })
        });
        Ok(described.collect())
    }

    pub async fn tally(&self, selection: &Selection) -> Result<Tally> {
        let mut query = Query::new(include_str!("../../sql/facets.sql"));
        selection.fill(&mut query);
        let row = |mut cells: Vec<Option<String>>| {
            let count = cells.pop()??.parse().ok()?;
            Some((cells.try_into().ok()?, count))
        };
        Ok(Tally(query.texts(&self.session).await?.into_iter().filter_map(row).collect()))
    }

    /// Those that any record has a value of. A value that holds a secret is left out.
    pub async fn facets(&self, selection: &Selection) -> Result<Vec<Facet>> {
        let tally = self.tally(selection).await?;
        let facet = |(at, key): (usize, &'static str)| {
            let mut counts: BTreeMap<&str, u64> = BTreeMap::new();
            for (values, count) in &tally.0 {
                let values = values[at].iter().flat_map(|value| value.split(|c| c == ' ' && key == "signature"));
                values.filter(|value| !value.is_empty()).for_each(|value| *counts.entry(value).or_default() += count);
            }
            let shown = counts.into_iter().filter(|(value, _)| self.masked(value) == *value);
            let mut values: Vec<_> = shown.map(|(value, count)| (value.to_owned(), count)).collect();
            values.sort_by_key(|(value, count)| Reverse((Level::from_name(value).filter(|_| key == "level"), *count)));
            (!values.is_empty()).then_some(Facet { key, values })
        };
        Ok(FACETS.into_iter().enumerate().filter_map(facet).collect())
    }

    async fn counts(&self, selection: &Selection, column: &str, top: u32) -> Result<Counts> {
        let rate = Rate::plan(&self.session, selection.clone(), Some(Key::Column(column.to_owned())), None).await?;
        rate.counts(&self.session, top).await
    }
}

impl Tally {
    /// How many errors and how many warnings `object` wrote: a workload in its pods, a node outside them.
    pub fn trouble_of(&self, object: Object<'_>) -> (u64, u64) {
        let (mut errors, mut warnings) = (0, 0);
        for ([level, cluster, namespace, pod, _, host, _], count) in &self.0 {
            let is_own = match (pod, host) {
                _ if cluster.as_deref() != object.cluster() => false,
                (Some(_), _) if object.id().kind == "Node" => false,
                (Some(name), _) => object.pods().any(|pod| pod.id().name == *name && pod.id().namespace == *namespace),
                (None, host) => object.hosts().any(|own| Some(own) == host.as_ref()),
            };
            match level.as_deref().and_then(Level::from_name).filter(|_| is_own) {
                Some(Level::Error | Level::Fatal) => errors += count,
                Some(Level::Warn) => warnings += count,
                _ => {}
            }
        }
        (errors, warnings)
    }
}
