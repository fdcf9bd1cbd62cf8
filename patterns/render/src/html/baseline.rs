//! The table of what is different from a good day.

use askama::Template;
use logweir_diagnosis::{Comparison, Difference};

use super::folded::Folded;
use crate::words;

/// Of each list.
const ROWS_SHOWN: usize = 50;

#[derive(Template)]
#[template(path = "baseline.html")]
pub(super) struct Baseline<'a> {
    comparison: &'a Comparison,
    lists: Vec<(&'static str, Folded<Row<'a>>)>,
}

#[derive(Template)]
#[template(path = "difference.html")]
struct Row<'a> {
    difference: &'a Difference,
    /// What tells it from another that reads the same.
    mark: String,
}

impl<'a> Baseline<'a> {
    pub(super) fn new(comparison: &'a Comparison, all: bool) -> Baseline<'a> {
        let rows = |list| {
            Folded::new(words::marked(list).collect(), ROWS_SHOWN, all, |(difference, mark), _| Row {
                difference,
                mark,
            })
        };
        Baseline { comparison, lists: words::differences(comparison).map(|(name, list)| (name, rows(list))).collect() }
    }

    fn left_out(&self) -> usize {
        self.comparison.omitted + self.lists.iter().map(|(_, rows)| rows.left_out).sum::<usize>()
    }
}

impl Row<'_> {
    fn place(&self) -> String {
        let Difference { source, line, .. } = self.difference;
        line.map_or_else(|| source.clone(), |line| format!("{source}:{line}"))
    }
}
