//! Times are nanoseconds since 1970, and so are the distances between them.

pub(crate) use logweir_parsers::nanos::{DAY, HOUR, MINUTE, Nanos, SECOND, Time, timestamp};

pub(crate) const BUCKET: Nanos = logweir_patterns::flood::BUCKET_SECONDS * SECOND;

/// A pause longer than this ends an episode.
pub(crate) const EPISODE_GAP: Nanos = 90 * SECOND;

/// How long after `from` it is at `to`. A log can state any time, so this must not overflow, and it leaves room for
/// the small multiples that the rules take.
pub(crate) fn elapsed(from: Time, to: Time) -> Nanos {
    to.saturating_sub(from).clamp(-(i64::MAX / 16), i64::MAX / 16)
}

/// A stretch of time, with both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    pub(crate) first: Time,
    pub(crate) last: Time,
}

impl Span {
    pub(crate) fn length(self) -> Nanos {
        elapsed(self.first, self.last)
    }

    pub(crate) fn union(self, other: Span) -> Span {
        Span { first: self.first.min(other.first), last: self.last.max(other.last) }
    }

    pub(crate) fn widened(self, before: Nanos, after: Nanos) -> Span {
        Span { first: self.first.saturating_sub(before), last: self.last.saturating_add(after) }
    }

    pub(crate) fn contains(self, time: Time) -> bool {
        (self.first..=self.last).contains(&time)
    }

    pub(crate) fn touches(self, other: Span) -> bool {
        self.first <= other.last && other.first <= self.last
    }
}
