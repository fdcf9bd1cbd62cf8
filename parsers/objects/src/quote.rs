//! What objects and pods are both made of.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub type Labels = BTreeMap<String, String>;

/// Some lines of an object's file, as written.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Quote {
    pub line: i64,
    pub text: String,
}

impl Quote {
    /// More than any report shows.
    const MOST_BYTES: usize = 6000;

    pub(crate) fn new(line: i64, text: &str) -> Quote {
        Quote { line, text: text[..text.floor_char_boundary(Quote::MOST_BYTES)].trim_end().to_owned() }
    }
}
