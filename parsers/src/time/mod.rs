//! Times as logs write them, and the rules that make instants of those that lack a year or a zone.

mod clock;
pub(crate) mod month;
pub(crate) mod scan;
pub(crate) mod spelled;

pub use clock::CompleteTime;
pub(crate) use clock::{Clock, Time};

pub(crate) use crate::nanos::{DAY, SECOND};

const LEAP_YEAR: i16 = 2000;

/// Years outside this range are no times: they are zero values or noise, and would overflow nanoseconds in an `i64`.
const YEARS: std::ops::RangeInclusive<i16> = 1900..=2190;

/// A time as it was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stamp {
    /// An instant, with the zone's offset in seconds if it was written on a local clock.
    Exact {
        nanos: i64,
        offset: Option<i32>,
    },
    Local(Local),
}

impl Stamp {
    /// A count of nanoseconds since 1970, if it is within the years that a time can have.
    pub(crate) fn from_nanos(nanos: i64) -> Option<Stamp> {
        (0..days_since_1970(*YEARS.end(), 12, 31) * DAY)
            .contains(&nanos)
            .then_some(Stamp::Exact { nanos, offset: None })
    }

    /// Nanoseconds since some start, to tell how far apart two times of one clock are.
    #[inline]
    pub(crate) fn reading(self) -> Option<i64> {
        match self {
            Stamp::Exact { nanos, .. } => Some(nanos),
            Stamp::Local(local) => local.as_utc(local.year.unwrap_or(LEAP_YEAR)),
        }
    }
}

/// A reading of a wall clock whose zone is unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Local {
    pub(crate) year: Option<i16>,
    pub(crate) month: u8,
    pub(crate) day: u8,
    /// Nanoseconds since midnight.
    pub(crate) nanos: i64,
}

impl Local {
    /// `None` for a date that cannot be, in its year or, without one, in any.
    pub(crate) fn new(year: Option<i16>, month: u8, day: u8, nanos: i64) -> Option<Self> {
        is_date(year.unwrap_or(LEAP_YEAR), month, day).then_some(Local { year, month, day, nanos })
    }

    /// The instant that this reading would be in `year` on a clock in UTC.
    fn as_utc(self, year: i16) -> Option<i64> {
        is_date(year, self.month, self.day).then(|| days_since_1970(year, self.month, self.day) * DAY + self.nanos)
    }

    /// The reading on a clock `offset` seconds east of UTC.
    pub(crate) fn at_offset(self, offset: i32) -> Option<Stamp> {
        let nanos = self.as_utc(self.year?)? - i64::from(offset) * SECOND;
        Some(Stamp::Exact { nanos, offset: Some(offset) })
    }
}

#[inline]
fn is_date(year: i16, month: u8, day: u8) -> bool {
    let days = match month {
        2 => 28 + u8::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
        4 | 6 | 9 | 11 => 30,
        1..=12 => 31,
        _ => 0,
    };
    YEARS.contains(&year) && (1..=days).contains(&day)
}

#[inline]
fn days_since_1970(year: i16, month: u8, day: u8) -> i64 {
    // Counting years from March puts the leap day last.
    let (year, month) = if month > 2 { (year as u32, month - 3) } else { (year as u32 - 1, month + 9) };
    let days = year * 365 + year / 4 - year / 100 + year / 400 + (153 * u32::from(month) + 2) / 5 + u32::from(day);
    i64::from(days) - 719_469
}

/// Reads an RFC 3339 time, or one of its common variants, as nanoseconds since 1970. Without a zone it is in UTC.
pub fn parse_time(text: &str) -> Option<i64> {
    match scan::whole(text)? {
        Stamp::Exact { nanos, .. } => Some(nanos),
        Stamp::Local(local) => local.as_utc(local.year?),
    }
}

#[cfg(test)]
mod tests {
    use jiff::ToSpan;
    use jiff::civil::date;

    use super::*;

    #[test]
    fn every_day_has_the_number_that_the_calendar_library_gives_it() {
        let first = date(*YEARS.start(), 1, 1);
        let before_1970 = i64::from((date(1970, 1, 1) - first).get_days());
        for (n, day) in (0..).zip(first.series(1.day()).take_while(|day| YEARS.contains(&day.year()))) {
            let (month, number) = (day.month() as u8, day.day() as u8);
            assert_eq!(days_since_1970(day.year(), month, number), n - before_1970, "{day}");
            assert!(is_date(day.year(), month, number));
            assert_eq!(is_date(day.year(), month, number + 1), day != day.last_of_month());
        }
    }

    #[test]
    fn variants_of_one_instant_agree() {
        let instant = parse_time("2024-03-01T17:59:58.5Z");
        assert_eq!(instant, Some(1_709_315_998_500_000_000));
        for text in [
            "2024-03-02T01:59:58.500+0800",
            "2024-03-01 14:29:58,5-03:30",
            "2024-03-01 18:59:58.5 +0100 CET",
            "2024-03-01 17:59:58.5",
            "1709315998.5",
            "1709315998500",
            "1709315998500000",
            "1.7093159985e+09",
        ] {
            assert_eq!(parse_time(text), instant, "{text}");
        }
    }

    #[test]
    fn impossible_times_are_none() {
        for text in ["0001-01-01T00:00:00Z", "2023-02-29T00:00:00Z", "2023-01-01T24:00:00Z", "12", "1e400", "soon"] {
            assert_eq!(parse_time(text), None, "{text}");
        }
    }
}
