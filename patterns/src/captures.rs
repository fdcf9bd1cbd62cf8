//! The values that advice takes from a record.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

/// What to tell a reader about one record.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Advice {
    pub title: Option<String>,
    /// Either may be empty.
    pub cause: String,
    pub check: String,
}

/// Regular expressions by name. Each gives its first group that took part, and is compiled when a report needs it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Captures(pub(crate) BTreeMap<String, Pattern>);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Pattern {
    pub(crate) text: String,
    #[serde(skip)]
    pub(crate) compiled: OnceLock<Result<Regex, regex::Error>>,
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Pattern) -> bool {
        self.text == other.text
    }
}

impl Eq for Pattern {}

impl Pattern {
    pub(crate) fn regex(&self) -> &Result<Regex, regex::Error> {
        self.compiled.get_or_init(|| Regex::new(&self.text))
    }
}
