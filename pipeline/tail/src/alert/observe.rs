//! Sums up rows for the alerts and the metrics. It reads the batches that go to the store, so both see the same.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use arrow::array::{Array, AsArray, RecordBatch};
use arrow::datatypes::Int32Type;
use foldhash::HashMap;
use logweir_core::columns::Columns;
use logweir_diagnosis::{Arrival, Partial};
use logweir_parsers::Level;

use crate::now;

/// What all rows of a batch have in common.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Provenance {
    pub(crate) cluster: Option<String>,
    pub(crate) arrival: Arrival,
}

/// What one round saw.
#[derive(Default)]
pub(crate) struct Observation {
    pub(super) partials: Vec<(Provenance, Partial)>,
    pub(super) levels: BTreeMap<Option<Level>, u64>,
    pub(super) signatures: HashMap<String, u64>,
}

impl Observation {
    /// `batch` has the columns of `logs`, with dictionaries. With `has_state`, crashes will want their last words.
    pub(crate) fn add(&mut self, batch: &RecordBatch, from: &Provenance, has_state: bool) -> Result<()> {
        let partial = Partial::of(&Columns::of(batch)?, from.arrival.scope(now(), has_state));
        self.partials.push((from.clone(), partial));
        self.count(batch).context("a batch lacks its levels or its signatures")
    }

    fn count(&mut self, batch: &RecordBatch) -> Option<()> {
        let levels = batch.column_by_name("level")?.as_dictionary_opt::<Int32Type>()?;
        let mut counts = vec![0; levels.values().len()];
        levels.keys().iter().flatten().for_each(|key| counts[key as usize] += 1);
        let named = levels.values().as_string_opt::<i32>()?.iter().map(|name| Level::from_name(name?));
        for (level, count) in named.zip(counts).chain([(None, levels.null_count() as u64)]) {
            *self.levels.entry(level).or_default() += count;
        }
        let signatures = batch.column_by_name("signatures")?.as_list_opt::<i32>()?;
        for id in signatures.values().as_string_opt::<i32>()?.iter().flatten() {
            match self.signatures.get_mut(id) {
                Some(count) => *count += 1,
                None => drop(self.signatures.insert(id.to_owned(), 1)),
            }
        }
        Some(())
    }

    pub(crate) fn merge(&mut self, other: Observation) {
        self.partials.extend(other.partials);
        other.levels.into_iter().for_each(|(level, count)| *self.levels.entry(level).or_default() += count);
        other.signatures.into_iter().for_each(|(id, count)| *self.signatures.entry(id).or_default() += count);
    }
}
