//! Keeps a rollup that is added to without end to the records that are recent.

use std::cmp::Reverse;

use super::{Accumulator, Partial, Rollup, Sample, Series, Writer, WriterId, cell};
use crate::time::Time;

impl Accumulator {
    /// The rollup as it stands.
    pub(crate) fn snapshot(&mut self) -> Rollup {
        self.settle_activity();
        self.settle_kinds();
        self.clone().finish()
    }

    /// Drops each writer's records from before the time that `first_kept` gives, and the writers that have none left.
    pub(crate) fn forget(&mut self, first_kept: impl Fn(&Writer) -> i64) {
        let mut rollup = std::mem::replace(self, Accumulator::new(self.budget)).finish();
        let (mut partial, mut fates) = (Partial::default(), Vec::new());
        for (writer, mut activity) in rollup.writers.into_iter().zip(rollup.activity) {
            let first = first_kept(&writer);
            activity.cells.retain(|cell| cell.last >= first);
            activity.selected = cell::total(&activity.cells);
            activity.not_understood = activity.not_understood.min(activity.selected);
            fates.push((WriterId(partial.writers.len()), first));
            partial.writers.extend((!activity.cells.is_empty()).then_some((writer, activity)));
        }
        for kind in &mut rollup.kinds {
            for series in &mut kind.series {
                let (number, first) = fates[series.writer];
                series.writer = number;
                series.keep_from(first);
            }
            kind.series.retain(|series| !series.cells.is_empty());
            kind.count = kind.series.iter().fold(0, |sum, series| sum.saturating_add(series.count));
        }
        partial.kinds = rollup.kinds.into_iter().filter(|kind| !kind.series.is_empty()).collect();
        self.absorb(partial);
    }

    /// Makes room for the samples of new series, since there is no reading the logs again for them.
    pub(crate) fn make_room_for_samples(&mut self) {
        if self.sample_bytes < self.budget.sample_bytes / 4 * 3 {
            return;
        }
        let mut all: Vec<_> = self.kinds.values_mut().flat_map(|kind| &mut kind.series).collect();
        all.sort_by_key(|series| Reverse(series.count));
        self.sample_bytes = 0;
        for series in all {
            let room = usize::from(self.sample_bytes < self.budget.sample_bytes / 2);
            series.samples.drain(..series.samples.len().saturating_sub(room));
            series.samples.shrink_to_fit();
            self.sample_bytes += series.samples.iter().map(Sample::bytes).sum::<usize>();
        }
    }
}

impl Series {
    /// The sample that began the episode which reaches across `first` stays.
    fn keep_from(&mut self, first: Time) {
        self.cells.retain(|cell| cell.last >= first);
        self.count = cell::total(&self.cells);
        self.rows = self.rows.min(self.count);
        self.samples.sort_by_key(|sample| sample.ts);
        self.samples.drain(..self.samples.partition_point(|sample| sample.ts < first).saturating_sub(1));
    }
}
