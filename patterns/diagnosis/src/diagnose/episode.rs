//! The shape of a group in time: its episodes, its period, its floods, and a surge above its usual rate.

use logweir_patterns::flood;

use crate::rollup::cell::{self, Cell};
use crate::time::{BUCKET, HOUR, MINUTE, Nanos, SECOND, Span, elapsed};

const PERSISTENT_LENGTH: Nanos = MINUTE;
const PERSISTENT_BUCKETS: u64 = 5;

/// Controllers wait up to 1,000 s before they try again.
const LONGEST_BACK_OFF: Nanos = 18 * MINUTE;

/// A group that lasts this long may have a usual rate.
const CHRONIC_LENGTH: Nanos = 30 * MINUTE;
/// A surge is at least this many times the usual rate...
const SURGE_FACTOR: f64 = 4.0;
/// ...and exceeds even that by the records of this many typical buckets, which chance does not do.
const SURGE_EXCESS: f64 = 30.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Episode {
    pub(crate) span: Span,
    pub(crate) count: u64,
    /// How many buckets have records.
    pub(crate) buckets: u64,
    pub(crate) longest_pause: i64,
}

impl Episode {
    pub(crate) fn of(cells: &[Cell]) -> Option<Episode> {
        Some(Episode {
            span: cell::span(cells)?,
            count: cell::total(cells),
            buckets: cells.iter().map(Cell::buckets_filled).sum(),
            longest_pause: cells.windows(2).map(|pair| elapsed(pair[0].last, pair[1].first)).max().unwrap_or(0),
        })
    }

    pub(crate) fn is_persistent(&self) -> bool {
        self.span.length() >= PERSISTENT_LENGTH && self.buckets >= PERSISTENT_BUCKETS
    }

    /// The mean distance between its buckets.
    pub(crate) fn spacing(&self) -> i64 {
        self.span.length() / self.buckets.saturating_sub(1).max(1).cast_signed()
    }

    /// N records have N - 1 intervals: one a minute is 60 an hour, however few there are.
    pub(crate) fn rate_per_hour(&self) -> Option<f64> {
        let length = self.span.length();
        (length >= SECOND).then(|| self.count.saturating_sub(1) as f64 * HOUR as f64 / length as f64)
    }
}

/// Cuts at every pause longer than `gap`, unless it is a client's backing off: the pause before it again, or doubled.
pub(crate) fn episodes(cells: &[Cell], gap: Nanos) -> Vec<Episode> {
    let mut previous = 0;
    let goes_on = |earlier: &Cell, later: &Cell| {
        let pause = elapsed(earlier.last, later.first);
        let is_near = |expected: i64| (pause - expected).abs() <= expected / 10;
        // The step to the client's longest pause is less than a doubling.
        let is_capped = previous > gap && (previous..previous * 2).contains(&pause);
        let backs_off = pause <= LONGEST_BACK_OFF && (is_near(previous) || is_near(previous * 2) || is_capped);
        let holds = pause <= gap || backs_off;
        previous = if holds { pause } else { 0 };
        holds
    };
    cells.chunk_by(goes_on).filter_map(Episode::of).collect()
}

/// The distance between records, or short bursts of them, if it is nearly always the same.
pub(crate) fn steady_period(cells: &[Cell]) -> Option<i64> {
    let ticks = cells.chunk_by(|earlier, later| elapsed(earlier.last, later.first) <= 2 * SECOND);
    let ticks: Vec<_> = ticks.filter_map(Episode::of).collect();
    let mut gaps: Vec<_> = ticks.windows(2).map(|pair| elapsed(pair[0].span.first, pair[1].span.first)).collect();
    gaps.sort_unstable();
    let period = *gaps.get(gaps.len() / 2).filter(|_| gaps.len() >= 4)?;
    let regular = gaps.iter().filter(|gap| (**gap - period).abs() <= period / 10).count();
    // A dense stream fills every bucket, which is no period of its own.
    let brief = ticks.iter().filter(|tick| tick.span.length() <= period / 4).count();
    // A few equal gaps beside a long one are a coincidence.
    let is_sure = regular >= 10 || gaps.iter().all(|gap| *gap <= period * 3);
    (is_sure && regular * 4 >= gaps.len() * 3 && brief * 4 >= ticks.len() * 3).then_some(period)
}

pub(crate) fn floods(cells: &[Cell]) -> Vec<Episode> {
    let found = flood::find(cells.iter().flat_map(spread));
    let records = |flood: &flood::Flood| {
        let span =
            Span { first: flood.first_bucket.saturating_mul(BUCKET), last: flood.last_bucket.saturating_mul(BUCKET) };
        Episode::of(cell::within(cells, span.widened(0, BUCKET - 1)))
    };
    found.iter().filter_map(records).collect()
}

/// A cell as counts in the buckets that the flood rule reads; a wider cell is spread evenly.
fn spread(cell: &Cell) -> impl Iterator<Item = (i64, u64)> {
    let first = cell.first.div_euclid(BUCKET);
    let buckets = (cell.last.div_euclid(BUCKET) - first + 1).unsigned_abs();
    let so_far = move |bucket: u64| (u128::from(cell.count) * u128::from(bucket)).div_ceil(u128::from(buckets)) as u64;
    (0..buckets).map(move |at| (first + at.cast_signed(), so_far(at + 1) - so_far(at))).filter(|(_, count)| *count > 0)
}

/// The most records in one minute of the clock.
pub(crate) fn peak_per_minute(cells: &[Cell]) -> u64 {
    let (mut minute, mut sum, mut peak) = (None, 0_u64, 0);
    for (bucket, count) in cells.iter().flat_map(spread) {
        let now = Some(bucket.div_euclid(MINUTE / BUCKET));
        sum = if now == minute { sum.saturating_add(count) } else { count };
        (minute, peak) = (now, peak.max(sum));
    }
    peak
}

/// The usual records a nanosecond of a group that is there most of the time, from its first record to its last.
pub(crate) fn usual_rate(cells: &[Cell]) -> Option<f64> {
    let span = cell::span(cells).filter(|span| span.length() >= CHRONIC_LENGTH && cells.len() >= 12)?;
    let mut slices = vec![0.0; (cells.len() / 3).min(24)];
    let width = span.length() / slices.len() as i64 + 1;
    for cell in cells {
        slices[(elapsed(span.first, cell.first) / width) as usize] += cell.count as f64;
    }
    // A rise that lasts for most of the time is still a rise; the constant keeps a slow start from looking like one.
    let early = (slices[0] + slices[1]) / 2.0 + 2.0 * typical_count(cells);
    slices.sort_by(f64::total_cmp);
    let median = slices[slices.len() / 2];
    (median > 0.0).then(|| median.min(early) / width as f64)
}

/// The stretch that most exceeds the usual rate, if it does so clearly and the usual rate was seen before it.
pub(crate) fn surge(cells: &[Cell], usual_rate: f64) -> Option<Episode> {
    let (mut start, mut excess) = (0, 0.0);
    let (mut best, mut best_excess) = (0..0, 0.0);
    for (at, cell) in cells.iter().enumerate().skip(1) {
        let allowed = |from| SURGE_FACTOR * usual_rate * elapsed(from, cell.last) as f64;
        excess -= allowed(cells[at - 1].last);
        if excess <= 0.0 {
            (start, excess) = (at, -allowed(cell.first));
        }
        excess += cell.count as f64;
        if excess > best_excess {
            (best, best_excess) = (start..at + 1, excess);
        }
    }
    let is_clear = best.start >= 8 && best_excess >= SURGE_EXCESS * typical_count(&cells[..best.start]);
    Episode::of(&cells[best]).filter(|episode| is_clear && episode.is_persistent())
}

fn typical_count(cells: &[Cell]) -> f64 {
    let mut counts: Vec<_> = cells.iter().map(|cell| cell.count).collect();
    counts.sort_unstable();
    counts.get(counts.len() / 2).map_or(1.0, |count| *count as f64)
}
