//! Follows the floods of one group of records, whose counts come late and in any order.

use std::collections::BTreeMap;
use std::time::Duration;

use logweir_patterns::flood::{self, SUSTAINED_BUCKETS, is_over};
use serde::{Deserialize, Serialize};

use super::observe::Tally;

/// An hour's worth. They are dropped by when they last changed, so that one wrong timestamp cannot push out the rest.
const MAX_BUCKETS: usize = 360;
const MAX_UNFINISHED: usize = 64;
const MAX_ENDED: usize = 8;

#[derive(Debug, Serialize, Deserialize)]
struct Bucket {
    tally: Tally,
    /// How many of its records a flood has counted already.
    credited: u64,
    changed: Duration,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Flood {
    first_bucket: i64,
    pub(super) last_bucket: i64,
    pub(super) tally: Tally,
    /// When records of it last arrived.
    pub(super) grew: Duration,
}

impl Flood {
    fn is_near(&self, other: &Flood) -> bool {
        !is_over(self.last_bucket, other.first_bucket) && !is_over(other.last_bucket, self.first_bucket)
    }

    fn absorb(&mut self, other: &Flood) {
        self.first_bucket = self.first_bucket.min(other.first_bucket);
        self.last_bucket = self.last_bucket.max(other.last_bucket);
        self.tally.add(other.tally);
        self.grew = self.grew.max(other.grew);
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Floods {
    buckets: BTreeMap<i64, Bucket>,
    /// The first is the one that is alerted. The others wait, and join it if late records fill the gap.
    unfinished: Vec<Flood>,
    /// The first and last buckets of floods whose end was told, so that late records of them raise nothing.
    ended: Vec<(i64, i64)>,
    /// The process was stopped during the current flood, so a gap in the records need not be one in the flood.
    #[serde(skip)]
    pub(super) is_interrupted: bool,
}

impl Floods {
    pub(super) fn current(&self) -> Option<&Flood> {
        self.unfinished.first()
    }

    pub(super) fn add(&mut self, buckets: &BTreeMap<i64, Tally>, clock: Duration) {
        for (&number, &tally) in buckets {
            let bucket =
                self.buckets.entry(number).or_insert(Bucket { tally: Tally::NONE, credited: 0, changed: clock });
            bucket.tally.add(tally);
            bucket.changed = clock;
        }
        self.prolong();
        for found in flood::find(self.counts(i64::MAX)) {
            let (first_bucket, last_bucket) = (found.first_bucket, found.last_bucket);
            self.note(Flood { first_bucket, last_bucket, tally: Tally::NONE, grew: Duration::ZERO });
        }
        self.credit(clock);
        if let Some(excess @ 1..) = self.buckets.len().checked_sub(MAX_BUCKETS) {
            let mut by_age: Vec<_> = self.buckets.iter().map(|(&number, bucket)| (bucket.changed, number)).collect();
            by_age.sort_unstable();
            for (_, number) in &by_age[..excess] {
                self.buckets.remove(number);
            }
        }
    }

    fn counts(&self, last: i64) -> impl Iterator<Item = (i64, u64)> {
        self.buckets.range(..=last).map(|(&number, bucket)| (number, bucket.tally.count))
    }

    /// One loud minute is enough to keep a flood going, though it takes three to begin one.
    fn prolong(&mut self) {
        while let Some(&(mut current)) = self.current() {
            let reach =
                if self.is_interrupted { i64::MAX } else { current.last_bucket.saturating_add(SUSTAINED_BUCKETS) };
            let Some(loud) = flood::last_loud_bucket(self.counts(reach)).filter(|&loud| loud > current.last_bucket)
            else {
                return;
            };
            // Chunks from before the stop may come first; the gap lies behind them.
            self.is_interrupted &= !is_over(current.last_bucket, loud);
            (current.last_bucket, current.tally) = (loud, Tally::NONE);
            self.join(current);
        }
    }

    fn note(&mut self, mut flood: Flood) {
        for &(first, last) in &self.ended {
            if flood.is_near(&Flood { first_bucket: first, last_bucket: last, ..flood }) {
                // It was told to have ended, and is news again only if it went on for as long as a flood takes.
                if flood.last_bucket.saturating_sub(last) < SUSTAINED_BUCKETS {
                    return;
                }
                flood.first_bucket = flood.first_bucket.max(last + 1);
            }
        }
        self.join(flood);
    }

    fn join(&mut self, mut flood: Flood) {
        let Some(place) = self.unfinished.iter().position(|other| other.is_near(&flood)) else {
            self.unfinished.extend((self.unfinished.len() < MAX_UNFINISHED).then_some(flood));
            return;
        };
        let near = flood;
        self.unfinished.extract_if(.., |other| other.is_near(&near)).for_each(|other| flood.absorb(&other));
        self.unfinished.insert(place, flood);
    }

    fn credit(&mut self, clock: Duration) {
        for flood in &mut self.unfinished {
            for bucket in self.buckets.range_mut(flood.first_bucket..=flood.last_bucket).map(|(_, bucket)| bucket) {
                if bucket.credited < bucket.tally.count {
                    flood.tally.add(Tally { count: bucket.tally.count - bucket.credited, ..bucket.tally });
                    (bucket.credited, flood.grew) = (bucket.tally.count, clock);
                }
            }
        }
        // The rule can find a flood again in buckets that were counted for one that is no longer remembered.
        self.unfinished.retain(|flood| flood.tally.count > 0);
    }

    pub(super) fn end_current(&mut self) {
        let Some(flood) = self.current().copied() else { return };
        self.unfinished.remove(0);
        self.is_interrupted = false;
        self.ended.push((flood.first_bucket, flood.last_bucket));
        if self.ended.len() > MAX_ENDED {
            let (first, last) = self.ended.remove(0);
            self.buckets.retain(|number, _| !(first..=last).contains(number));
        }
    }

    /// Gives the senders the full time of silence to come back.
    pub(super) fn resume(&mut self, clock: Duration) {
        self.is_interrupted = !self.unfinished.is_empty();
        self.unfinished.iter_mut().for_each(|flood| flood.grew = clock);
    }
}
