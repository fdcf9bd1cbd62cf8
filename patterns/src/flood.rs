//! The one rule for what a flood is, for reports and for alerts.
//!
//! Records are counted in buckets of [`BUCKET_SECONDS`]. A flood begins when every minute, counted from any bucket,
//! holds [`PER_MINUTE`] records or more, for three minutes running. Anything shorter is a burst. Once begun, it lasts
//! until three minutes pass without such a minute, so that a rate near the threshold makes one flood and not many.
//!
//! Which records to count is the caller's choice: those of one signature, or the warnings and worse of one template.

pub const BUCKET_SECONDS: i64 = 10;

/// 1,000 an hour, rounded up.
pub const PER_MINUTE: u64 = 17;

/// Three minutes: how long a flood takes to begin, and how long it must be absent to be over.
pub const SUSTAINED_BUCKETS: i64 = 3 * MINUTE;

const MINUTE: i64 = 60 / BUCKET_SECONDS;

/// The number of the bucket that holds a time, given in nanoseconds since 1970.
pub fn bucket_of(ts: i64) -> i64 {
    ts.div_euclid(BUCKET_SECONDS * 1_000_000_000)
}

/// A range of buckets at flood rate. Both ends are included, and both hold records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Flood {
    pub first_bucket: i64,
    pub last_bucket: i64,
    /// The records in those buckets.
    pub count: u64,
}

/// The floods in `(bucket, count)` pairs, earliest first. The pairs may come in any order, and a bucket may repeat.
pub fn find(buckets: impl IntoIterator<Item = (i64, u64)>) -> Vec<Flood> {
    let buckets = sorted(buckets);
    let mut floods: Vec<Flood> = Vec::new();
    for (first_bucket, last_bucket) in loud_ranges(&buckets) {
        match floods.last_mut() {
            Some(flood) if !is_over(flood.last_bucket, first_bucket) => flood.last_bucket = last_bucket,
            _ if last_bucket.saturating_sub(first_bucket) >= SUSTAINED_BUCKETS - 1 => {
                floods.push(Flood { first_bucket, last_bucket, count: 0 });
            }
            _ => {}
        }
    }
    let is_filled = |bucket: i64| !between(&buckets, bucket, bucket).is_empty();
    for flood in &mut floods {
        // A flood that begins or ends within a bucket leaves it too few records to be loud, and nothing beyond it.
        for (edge, step) in [(&mut flood.first_bucket, -1), (&mut flood.last_bucket, 1)] {
            if is_filled(edge.saturating_add(step)) && !is_filled(edge.saturating_add(2 * step)) {
                *edge = edge.saturating_add(step);
            }
        }
        flood.count = total(between(&buckets, flood.first_bucket, flood.last_bucket));
    }
    floods
}

/// The last bucket that is at flood rate, however briefly. With [`is_over`], it follows a flood that has begun
/// for a caller that keeps only the last minutes' buckets.
pub fn last_loud_bucket(buckets: impl IntoIterator<Item = (i64, u64)>) -> Option<i64> {
    loud_ranges(&sorted(buckets)).last().map(|&(_, last)| last)
}

/// Whether a flood that was last loud in one bucket has ended by another.
pub fn is_over(last_loud_bucket: i64, now_bucket: i64) -> bool {
    now_bucket.saturating_sub(last_loud_bucket) > SUSTAINED_BUCKETS
}

fn sorted(buckets: impl IntoIterator<Item = (i64, u64)>) -> Vec<(i64, u64)> {
    let mut buckets: Vec<_> = buckets.into_iter().collect();
    buckets.sort_unstable();
    buckets.chunk_by(|a, b| a.0 == b.0).map(|same| (same[0].0, total(same))).collect()
}

fn total(buckets: &[(i64, u64)]) -> u64 {
    buckets.iter().fold(0, |sum, &(_, count)| sum.saturating_add(count))
}

fn between(buckets: &[(i64, u64)], first: i64, last: i64) -> &[(i64, u64)] {
    &buckets[buckets.partition_point(|b| b.0 < first)..buckets.partition_point(|b| b.0 <= last)]
}

/// The first and last bucket of each unbroken run of loud minutes.
fn loud_ranges(buckets: &[(i64, u64)]) -> Vec<(i64, i64)> {
    // Minutes are named by their last bucket. Only those that hold a record are looked at, each once.
    let mut runs: Vec<(i64, i64)> = Vec::new();
    for (index, &(bucket, _)) in buckets.iter().enumerate() {
        let recent = &buckets[index.saturating_sub(MINUTE as usize)..=index];
        let next = buckets.get(index + 1).map_or(i64::MAX, |next| next.0);
        for end in bucket..next.min(bucket.saturating_add(MINUTE)) {
            if total(between(recent, end.saturating_sub(MINUTE - 1), end)) < PER_MINUTE {
                break;
            }
            match runs.last_mut() {
                Some((_, last)) if *last + 1 == end => *last = end,
                _ => runs.push((end, end)),
            }
        }
    }
    // A loud minute reaches past the records that make it loud. Cutting a run back to the buckets that carry their
    // share keeps a trickle before and after a burst from stretching it into a flood.
    let cut = |(first, last): (i64, i64)| {
        let run = between(buckets, first.saturating_sub(MINUTE - 1), last);
        let mut busy = run.iter().filter(|b| b.1 >= PER_MINUTE.div_ceil(MINUTE as u64)).map(|b| b.0);
        let first = busy.next()?;
        Some((first, busy.next_back().unwrap_or(first)))
    };
    runs.into_iter().filter_map(cut).collect()
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use super::*;

    fn spans(ranges: &[(Range<i64>, u64)]) -> Vec<(i64, i64, u64)> {
        let buckets = ranges.iter().flat_map(|(range, count)| range.clone().map(|bucket| (bucket, *count)));
        find(buckets.rev()).iter().map(|flood| (flood.first_bucket, flood.last_bucket, flood.count)).collect()
    }

    #[test]
    fn a_flood_needs_the_rate_for_three_minutes() {
        assert_eq!(spans(&[(100..118, 3)]), [(100, 117, 54)]);
        assert_eq!(spans(&[(100..117, 5000)]), []);
        assert_eq!(spans(&[(0..1000, 2)]), []);
        assert_eq!(spans(&[]), []);
    }

    #[test]
    fn the_threshold_is_seventeen_a_minute() {
        let each_minute = |count| find((0..10).map(|minute| (minute * 6, count))).len();
        assert_eq!((each_minute(16), each_minute(17)), (0, 1));
    }

    #[test]
    fn a_trickle_does_not_lengthen_a_burst() {
        assert_eq!(spans(&[(0..200, 1), (100..112, 500)]), []);
        assert_eq!(spans(&[(0..200, 1), (100..120, 9)]), [(100, 119, 200)]);
    }

    #[test]
    fn a_lull_does_not_end_a_flood_but_three_quiet_minutes_do() {
        assert_eq!(spans(&[(0..20, 10), (35..38, 10)]), [(0, 37, 230)]);
        assert_eq!(spans(&[(0..20, 10), (40..43, 10)]), [(0, 19, 200)]);
        assert_eq!(spans(&[(0..20, 10), (40..60, 10)]), [(0, 19, 200), (40, 59, 200)]);
        assert_eq!(last_loud_bucket([(3, 20), (9, 1), (30, 2)]), Some(3));
    }

    #[test]
    fn extreme_times_and_counts_are_no_trouble() {
        assert_eq!(find([(i64::MIN, u64::MAX), (i64::MIN, 1), (i64::MAX - 1, u64::MAX), (i64::MAX, 20)]), []);
        assert_eq!((bucket_of(-1), bucket_of(0), bucket_of(10_000_000_000)), (-1, 0, 1));
    }

    #[test]
    fn the_part_filled_buckets_at_its_ends_belong_to_a_flood() {
        let found = find((1..=24).map(|bucket| (bucket, 20)).chain([(0, 1), (25, 2)]));
        assert_eq!(found, [Flood { first_bucket: 0, last_bucket: 25, count: 483 }]);
    }
}
