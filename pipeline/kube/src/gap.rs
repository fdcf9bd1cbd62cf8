//! What could not be read, in a few lines however much it is.

use std::collections::BTreeSet;

use logweir_patterns::printable;

use crate::kinds::Depth;
use crate::words::some_of;
use crate::{Failure, List};

const FAULT: &str = "fault: ";
const NOTE: &str = "note: ";

/// Something that a look at a cluster lacks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gap {
    /// It may hide a problem. Otherwise it is only worth knowing.
    pub is_fault: bool,
    /// One line.
    pub text: String,
}

impl Gap {
    /// The file of a bundle that has a line for each of its gaps.
    pub const FILE: &str = "logweir-gaps.txt";

    /// From a line of that file.
    pub fn parse(line: &str) -> Option<Gap> {
        line.strip_prefix(FAULT).map(Gap::fault).or_else(|| line.strip_prefix(NOTE).map(Gap::note))
    }

    pub(crate) fn line(&self) -> String {
        format!("{}{}\n", if self.is_fault { FAULT } else { NOTE }, self.text)
    }

    pub(crate) fn fault(text: impl AsRef<str>) -> Gap {
        Gap { is_fault: true, text: printable(text.as_ref()).into_owned() }
    }

    pub(crate) fn note(text: impl AsRef<str>) -> Gap {
        Gap { is_fault: false, ..Gap::fault(text) }
    }

    pub(crate) fn of_lists(failures: &[(&List, &Failure)]) -> Vec<Gap> {
        let (mut needed, mut spare, mut failed) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        let mut reason = None;
        for (List { kind, .. }, failure) in failures.iter().copied() {
            // A kind can be removed at any time, and a careful role has no Secrets.
            if failure.is_not_found() || (failure.is_forbidden() && kind.name == "secrets") {
                continue;
            }
            if !failure.is_forbidden() {
                failed.insert(&kind.name);
                reason = reason.or(Some(failure));
            } else if kind.is_custom || kind.depth == Depth::Name {
                spare.insert(&kind.name);
            } else {
                needed.insert(&kind.name);
            }
        }
        let gaps = [
            (!needed.is_empty()).then(|| Gap::fault(format!("forbidden to list {}", some_of(&needed, 12)))),
            reason.map(|reason| Gap::fault(format!("cannot list {}: {reason}", some_of(&failed, 5)))),
            (!spare.is_empty())
                .then(|| Gap::note(format!("forbidden to list {}, which a report can do without", some_of(&spare, 3)))),
        ];
        gaps.into_iter().flatten().collect()
    }
}
