//! The first view: the report, with links to the lines.

use anyhow::Result;
use askama::Template;
use logweir_diagnosis::Finding;
use logweir_queries::investigation::Investigation;
use logweir_render::html::Problems;

use super::address::Address;
use crate::times::time_of;

pub(super) async fn content(investigation: Investigation, address: Address) -> Result<String> {
    let (overview, period) = (investigation.overview().await?, address.period()?);
    let is_in_time = |it: &Finding| {
        !it.timed
            || period.since.is_none_or(|since| since <= time_of(it.last_seen))
                && period.until.is_none_or(|until| time_of(it.first_seen) < until)
    };
    Ok(Problems::new(&overview.report, false, Some(&address), &is_in_time).render()?)
}
