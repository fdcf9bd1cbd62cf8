//! Times and their distances, as every crate of logweir counts them.

use jiff::Timestamp;

/// Nanoseconds since 1970 in UTC, which is what the column `ts` holds.
pub type Time = i64;
/// A length of time, in nanoseconds.
pub type Nanos = i64;

pub const SECOND: Nanos = 1_000_000_000;
pub const MINUTE: Nanos = 60 * SECOND;
pub const HOUR: Nanos = 60 * MINUTE;
pub const DAY: Nanos = 24 * HOUR;

pub fn timestamp(time: Time) -> Timestamp {
    // Every time is within the range of a timestamp.
    Timestamp::from_nanosecond(time.into()).unwrap_or_default()
}

/// The nearest that fits.
pub fn time_of(timestamp: Timestamp) -> Time {
    timestamp.as_nanosecond().clamp(Time::MIN.into(), Time::MAX.into()) as Time
}
