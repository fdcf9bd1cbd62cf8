//! The arguments of the tools. Their comments are what the assistant reads.

use anyhow::{Context, Error, Result};
use logweir_parsers::Level;
use logweir_queries::Filter;
use logweir_queries::investigation::{Investigation, Order, Position, Selection};
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

use crate::times;

const USUAL_RECORDS: usize = 20;
const MOST_RECORDS: usize = 100;

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
pub(super) enum FindingName {
    Text(String),
    Number(serde_json::Number),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Finding {
    /// Its number, such as "1" or "1.2", or its id, as `diagnose` gives them.
    pub(super) finding: FindingName,
    #[serde(flatten)]
    pub(super) records: Records,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Object {
    /// NAME, NAMESPACE/NAME, KIND/NAME or KIND/NAMESPACE/NAME, such as "worker-2" or "deploy/shop/cart".
    pub(super) name: String,
    #[serde(flatten)]
    pub(super) records: Records,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Search {
    #[serde(flatten)]
    pub(super) records: Records,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Around {
    /// FILE:LINE, as another answer has it under `at`.
    pub(super) at: String,
    /// How many records on either side; by default 5, at most 20.
    pub(super) context: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Sql {
    /// One query, in DataFusion's SQL.
    pub(super) query: String,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Records {
    /// Text that a record must have, taken literally, in any case.
    text: Option<String>,
    /// A regular expression that must match it.
    regex: Option<String>,
    /// Texts that it must not have.
    #[serde(default)]
    exclude: Vec<String>,
    /// This level or worse: debug, info, warn, error or fatal.
    level: Option<String>,
    /// From this time on, in RFC 3339.
    since: Option<String>,
    /// Before this time.
    until: Option<String>,
    /// Conditions on columns or fields, such as "namespace=shop", "pod=cart-*" or "status!=200".
    #[serde(default, rename = "where")]
    conditions: Vec<String>,
    /// Begin with the latest records.
    newest_first: Option<bool>,
    /// How many records; by default 20, at most 100.
    limit: Option<usize>,
    /// The `next` of the answer before, for the records that follow it.
    after: Option<String>,
}

impl FindingName {
    pub(super) fn text(&self) -> String {
        match self {
            FindingName::Text(text) => text.clone(),
            FindingName::Number(number) => number.to_string(),
        }
    }
}

impl Records {
    pub(super) fn selection(&self, investigation: &Investigation) -> Result<Selection> {
        let mut filter = Filter::default();
        filter.since = self.since.as_deref().map(times::parse).transpose()?;
        filter.until = self.until.as_deref().map(times::parse).transpose()?;
        let level = |name| Level::from_name(name).context("level is trace, debug, info, warn, error or fatal");
        filter.level = self.level.as_deref().map(level).transpose()?;
        filter.conditions = self.conditions.iter().map(|it| it.parse().map_err(Error::msg)).collect::<Result<_>>()?;
        let mut selection = investigation.selection(filter);
        (selection.text, selection.patterns) = (self.text.clone(), self.regex.iter().cloned().collect());
        (selection.excluded, selection.ignore_case) = (self.exclude.clone(), true);
        selection.check()?;
        Ok(selection)
    }

    pub(super) fn order(&self, usual: Order) -> Order {
        self.newest_first.map_or(usual, |is_so| if is_so { Order::NewestFirst } else { Order::OldestFirst })
    }

    pub(super) fn limit(&self) -> usize {
        self.limit.unwrap_or(USUAL_RECORDS).clamp(1, MOST_RECORDS)
    }

    pub(super) fn after(&self) -> Result<Option<Position>> {
        self.after.as_deref().map(str::parse).transpose()
    }
}
