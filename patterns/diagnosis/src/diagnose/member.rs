//! One series of records, as a part of a group.

use logweir_patterns::{Catalogue, Signature};

use crate::rollup::{Kind, Rollup, Series};
use crate::time::Time;

/// A series, with its kind.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Member<'r> {
    pub(crate) kind: &'r Kind,
    pub(crate) series: &'r Series,
}

impl<'r> Member<'r> {
    pub(crate) fn all(rollup: &'r Rollup) -> impl Iterator<Item = Member<'r>> {
        rollup.kinds.iter().flat_map(|kind| kind.series.iter().map(move |series| Member { kind, series }))
    }

    pub(crate) fn identity(&self) -> *const Series {
        self.series
    }

    /// Those that no other of them refines.
    pub(crate) fn signatures(self, catalogue: &Catalogue) -> impl Iterator<Item = &Signature> {
        catalogue.most_precise(&self.kind.key.signatures, |it| it.sequence.is_none()).into_iter()
    }

    pub(crate) fn last(self) -> Time {
        self.series.cells.last().map_or(i64::MIN, |cell| cell.last)
    }

    /// The message and the error of its first record.
    pub(crate) fn statement(self) -> &'r str {
        self.series.sample().map_or(&self.kind.template, |sample| &sample.statement)
    }

    /// The statement and the other fields of its first record.
    pub(crate) fn text(self) -> String {
        self.series.sample().map_or_else(|| self.kind.template.clone(), |sample| sample.text())
    }

    /// Whether its first record has `words`, in its message or its fields.
    pub(crate) fn says(self, words: &str) -> bool {
        self.statement().contains(words) || self.series.sample().is_some_and(|sample| sample.details.contains(words))
    }
}
