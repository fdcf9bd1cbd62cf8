//! Times, as the state keeps them.

/// Nanoseconds since 1970.
pub type Time = i64;

pub(crate) fn nanoseconds(time: jiff::Timestamp) -> Option<Time> {
    // Go writes the year 1 for a time that was never set, which does not fit; some tools write 1970.
    i64::try_from(time.as_nanosecond()).ok().filter(|time| *time > 0)
}
