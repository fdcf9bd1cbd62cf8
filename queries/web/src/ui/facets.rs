//! Who wrote the lines, and at which levels: each value narrows them, or leaves itself out.

use anyhow::Result;
use askama::Template;
use logweir_diagnosis::phrases;
use logweir_queries::investigation::{Facet, Investigation};

use super::address::Address;

/// Of each facet; the others are folded away, up to the second number.
const VALUES_SHOWN: usize = 6;
const MOST_VALUES: usize = 200;

#[derive(Template)]
#[template(path = "facets.html")]
struct Facets {
    address: Address,
    facets: Vec<Facet>,
}

pub(super) async fn part(investigation: Investigation, address: Address) -> Result<String> {
    let facets = investigation.facets(&address.selection(&investigation).await?).await?;
    Ok(Facets { address, facets }.render()?)
}

impl Facets {
    fn condition(facet: &Facet, sign: &str, value: &str) -> String {
        format!("{}{sign}{value}", facet.key)
    }

    /// In percent of the facet's most frequent value.
    fn share(facet: &Facet, count: &u64) -> u64 {
        count.saturating_mul(100) / facet.values.iter().map(|(_, count)| *count).max().unwrap_or(0).max(1)
    }
}
