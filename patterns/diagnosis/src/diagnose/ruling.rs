//! What the rules file says of one problem.

use std::collections::BTreeMap;

use crate::model::{Mute, Severity};

/// What the rules say of one problem.
#[derive(Clone, Debug, Default)]
pub(crate) struct Ruling {
    pub(crate) mute: Option<Mute>,
    pub(crate) severity: Option<Severity>,
    pub(crate) labels: BTreeMap<String, String>,
}
