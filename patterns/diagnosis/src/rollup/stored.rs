//! A rollup that is kept beside its records, to be absorbed in their place.

use foldhash::HashMap;
use serde::Serializer;

use super::{Accumulator, Partial, Tally};
use crate::time::BUCKET;

/// The text of the rules by which records are rolled up. A stored rollup holds only while none of it changes.
pub const ROLLUP_DEFINITION: [&[&str]; 2] = [
    &[
        env!("CARGO_PKG_VERSION"),
        include_str!("batch.rs"),
        include_str!("cell.rs"),
        include_str!("mod.rs"),
        include_str!("names.rs"),
        include_str!("sample.rs"),
        include_str!("stored.rs"),
        include_str!("topic.rs"),
        include_str!("../time.rs"),
        include_str!("../wording.rs"),
    ],
    &logweir_patterns::failure::DEFINITION,
];

impl Accumulator {
    /// All that it has absorbed, unless it had to give up detail.
    pub fn into_exact(mut self) -> Option<Partial> {
        self.settle_activity();
        let is_fine = self.activity_grain.width == BUCKET;
        let rollup = Some(self.finish()).filter(|rollup| is_fine && rollup.width == BUCKET && !rollup.is_lossy)?;
        let writers = rollup.writers.into_iter().zip(rollup.activity).collect();
        Some(Partial { writers, kinds: rollup.kinds, census: rollup.census, ..Partial::default() })
    }
}

impl Partial {
    /// Whether one that was read from a file can be absorbed.
    pub fn is_sound(&self) -> bool {
        self.kinds.iter().flat_map(|kind| &kind.series).all(|series| series.writer.0 < self.writers.len())
    }

    /// The names of each writer, as in [`Rows::writer`](super::Rows::writer).
    pub fn writers(&self) -> impl Iterator<Item = [Option<&str>; 7]> {
        self.writers.iter().map(|(writer, _)| {
            let own = &writer.identity;
            let (source, id, component) = (Some(&writer.source), Some(&writer.source_id), Some(&own.component));
            [source, id, component, own.namespace.as_ref(), own.pod.as_ref(), own.host.as_ref(), own.app.as_ref()]
                .map(|name| name.map(String::as_str))
        })
    }

    pub fn drop_census(&mut self) {
        self.census = HashMap::default();
    }

    /// Keeps the records of the [`writers`](Self::writers) with these numbers, which ascend. The census stays whole.
    pub fn keep_writers(&mut self, kept: &[usize]) {
        let writers = std::mem::take(&mut self.writers).into_iter().enumerate();
        self.writers = writers.filter(|(number, _)| kept.binary_search(number).is_ok()).map(|(_, it)| it).collect();
        self.kinds.retain_mut(|kind| {
            kind.series
                .retain_mut(|series| kept.binary_search(&series.writer.0).map(|at| series.writer.0 = at).is_ok());
            kind.count = kind.series.iter().fold(0, |sum, series| sum.saturating_add(series.count));
            !kind.series.is_empty()
        });
    }
}

/// Alike templates side by side pack better.
pub(super) fn by_template<S: Serializer>(census: &HashMap<u64, Tally>, serializer: S) -> Result<S::Ok, S::Error> {
    let mut entries: Vec<_> = census.iter().collect();
    entries.sort_unstable_by_key(|(id, tally)| (&tally.template, **id));
    serializer.collect_map(entries)
}

/// Each as its distance from the one before, its length, its count and its pid.
pub(super) mod cells {
    use serde::{Deserialize, Deserializer, Serializer};

    use crate::rollup::cell::Cell;

    pub(crate) fn serialize<S: Serializer>(cells: &[Cell], serializer: S) -> Result<S::Ok, S::Error> {
        let ends = std::iter::once(0).chain(cells.iter().map(|cell| cell.last));
        let brief =
            |(it, end): (&Cell, i64)| (it.first.wrapping_sub(end), it.last.wrapping_sub(it.first), it.count, it.pid);
        serializer.collect_seq(cells.iter().zip(ends).map(brief))
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Cell>, D::Error> {
        let mut last = 0_i64;
        let cell = |(gap, length, count, pid): (i64, i64, u64, i64)| {
            let first = last.wrapping_add(gap);
            last = first.wrapping_add(length);
            Cell { first, last, count, pid }
        };
        Ok(Vec::deserialize(deserializer)?.into_iter().map(cell).collect())
    }
}

pub(super) mod level {
    use logweir_parsers::Level;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub(crate) fn serialize<S: Serializer>(level: &Option<Level>, serializer: S) -> Result<S::Ok, S::Error> {
        level.map(Level::as_str).serialize(serializer)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Level>, D::Error> {
        Ok(Option::<String>::deserialize(deserializer)?.and_then(|name| Level::from_name(&name)))
    }
}
