//! kubectl's ages and times.

use crate::time::Time;

/// `45s`, `2m3s`, `3h`, `9d4h` or `2y10d`, in nanoseconds.
pub(super) fn age(text: &str) -> Option<Time> {
    let mut seconds: i64 = 0;
    for part in text.split_inclusive(|c: char| !c.is_ascii_digit()) {
        let (number, unit) = part.split_at_checked(part.len() - 1)?;
        let units = [("s", 1), ("m", 60), ("h", 3600), ("d", 86_400), ("y", 365 * 86_400)];
        let (_, length) = units.into_iter().find(|(name, _)| *name == unit)?;
        seconds = seconds.checked_add(i64::from(number.parse::<u32>().ok()?) * length)?;
    }
    seconds.checked_mul(1_000_000_000).filter(|_| !text.is_empty())
}

pub(super) fn ago(text: &str, now: Option<Time>) -> Option<Time> {
    now?.checked_sub(age(text)?)
}

/// `Sun, 20 Dec 2026 10:00:00 +0000`, or RFC 3339 in what has no describer of its own.
pub(super) fn time(text: &str) -> Option<Time> {
    // The day of the week adds nothing, and is not always right in a paste that was edited.
    let without_weekday = text.split_once(", ").map_or(text, |(_, rest)| rest);
    let time = jiff::fmt::rfc2822::parse(without_weekday).map(|zoned| zoned.timestamp());
    crate::time::nanoseconds(time.or_else(|_| text.parse()).ok()?)
}
