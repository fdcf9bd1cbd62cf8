//! The values that flags take, as `value_parser`s: sizes, durations, zones and moments.

use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};

use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::{Offset, TimeZone};
pub(crate) use logweir_diagnosis::phrases::parse_duration as duration;
use logweir_parsers::Level;
use logweir_patterns::printable;

/// Bytes, from `1048576`, `64KiB`, `1.5G` or `500MB`. `K`, `M`, `G` and `T` count in 1024s, `KB` and its kin in 1000s.
pub(crate) fn size(text: &str) -> Result<u64, String> {
    let binary = if text.ends_with(['k', 'K', 'm', 'M', 'g', 'G', 't', 'T']) { "i" } else { "" };
    let size = format!("{text}{binary}").parse::<bytesize::ByteSize>();
    size.map(|size| size.as_u64()).map_err(|_| "expected a size such as 64KiB, 500MB or 2G".to_owned())
}

/// A zone, from `Europe/Berlin`, `UTC` or `+05:30`.
pub(crate) fn zone(text: &str) -> Result<TimeZone, String> {
    fixed_offset(text)
        .map(TimeZone::fixed)
        .or_else(|| TimeZone::get(text).ok())
        .ok_or_else(|| "expected a zone such as Europe/Berlin, UTC or +05:30".to_owned())
}

fn fixed_offset(text: &str) -> Option<Offset> {
    if !text.starts_with(['+', '-']) {
        return None;
    }
    let local_midnight: Timestamp = format!("1970-01-01T00:00:00{text}").parse().ok()?;
    Offset::from_seconds(i32::try_from(-local_midnight.as_second()).ok()?).ok()
}

/// `HOST:PORT`, where the host may be a name.
pub(crate) fn host_and_port(text: &str) -> Result<String, String> {
    let is_host = |host: &str| !host.is_empty() && !host.contains(['/', '@']);
    let is_valid = text.rsplit_once(':').is_some_and(|(host, port)| is_host(host) && port.parse::<u16>().is_ok());
    is_valid.then(|| text.to_owned()).ok_or_else(|| "expected HOST:PORT, such as 10.0.0.5:50050".to_owned())
}

/// Where to listen, from `HOST:PORT`, or from a port alone, which is on loopback.
pub(crate) fn address(text: &str) -> Result<SocketAddr, String> {
    if let Ok(port) = text.parse::<u16>() {
        return Ok((Ipv4Addr::LOCALHOST, port).into());
    }
    let first = text.to_socket_addrs().ok().and_then(|addresses| addresses.min_by_key(SocketAddr::is_ipv6));
    first.ok_or_else(|| "expected a port, or an address and a port such as 127.0.0.1:8000".to_owned())
}

/// As long as a Kubernetes name may be, and with any character that a context's name has, such as an ARN's.
pub(crate) fn cluster_name(text: &str) -> Result<String, String> {
    const LONGEST: usize = 253;
    let is_valid = (1..=LONGEST).contains(&text.len()) && text.trim() == text && printable(text) == text;
    is_valid.then(|| text.to_owned()).ok_or_else(|| {
        format!("expected a name of 1 to {LONGEST} bytes, without control characters or spaces around it")
    })
}

pub(crate) fn level(text: &str) -> Result<Level, String> {
    Level::from_name(text).ok_or_else(|| "expected trace, debug, info, warn, error or fatal".to_owned())
}

/// A point in time as someone typed it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Moment {
    Exact(Timestamp),
    /// A reading of a clock whose zone is not known yet.
    Civil(DateTime),
    /// A reading of a clock whose day is not known either.
    TimeOfDay(Time),
}

impl Moment {
    /// Nanoseconds since 1970, or the nearest that fits. `None` for a time of day without a `day`.
    pub(crate) fn nanoseconds(self, zone: &TimeZone, day: Option<Date>) -> Option<i64> {
        let exact = match self {
            Moment::Exact(timestamp) => timestamp,
            Moment::Civil(civil) => {
                zone.to_timestamp(civil).unwrap_or(if civil.year() > 0 { Timestamp::MAX } else { Timestamp::MIN })
            }
            Moment::TimeOfDay(time) => return Moment::Civil(day?.to_datetime(time)).nanoseconds(zone, None),
        };
        Some(logweir_parsers::nanos::time_of(exact))
    }
}

/// A moment, from RFC 3339, `2023-10-26`, `2023-10-26 13:45`, `13:45`, or a duration before now such as `2h`.
pub(crate) fn moment(text: &str) -> Result<Moment, String> {
    moment_at(text.trim(), Timestamp::now()).ok_or_else(|| {
        "expected 2023-10-26T13:45:00Z, 2023-10-26, '2023-10-26 13:45', 13:45 or a time ago such as 2h".into()
    })
}

fn moment_at(text: &str, now: Timestamp) -> Option<Moment> {
    if let Ok(timestamp) = text.parse() {
        return Some(Moment::Exact(timestamp));
    }
    if let Ok(civil) = text.parse::<DateTime>().or_else(|_| text.parse::<Date>().map(DateTime::from)) {
        return Some(Moment::Civil(civil));
    }
    // As a duration, 09:20:00 would be nine hours and twenty minutes ago.
    if text.contains(':') && text.bytes().all(|byte| byte.is_ascii_digit() || b":.,".contains(&byte)) {
        let padding = if text.find(':') == Some(1) { "0" } else { "" };
        return format!("{padding}{text}").parse().ok().map(Moment::TimeOfDay);
    }
    if text == "now" {
        return Some(Moment::Exact(now));
    }
    let ago = duration(text.trim_end_matches(" ago").trim_start_matches('-')).ok()?;
    now.checked_sub(ago).ok().map(Moment::Exact)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_count_in_1024s_unless_they_say_otherwise() {
        for (text, bytes) in [("7", 7), ("64KiB", 65_536), ("1.5G", 3 << 29), ("500MB", 500_000_000), ("2 mi", 2 << 20)]
        {
            assert_eq!(size(text), Ok(bytes), "{text}");
        }
        for text in ["", "G", "-1", "1X", "1Gx", "1.2.3", "1é"] {
            assert!(size(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_duration_needs_a_unit_of_fixed_length() {
        for (text, seconds) in [("90s", 90), ("1h30m", 5400), ("7d", 604_800), ("2w", 1_209_600)] {
            assert_eq!(duration(text), Ok(std::time::Duration::from_secs(seconds)), "{text}");
        }
        for text in ["5", "0s", "-1h", "1mo", "soon"] {
            assert!(duration(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_moment_without_an_offset_is_read_in_the_given_zone() {
        let now = "2023-10-26T15:00:00Z".parse().unwrap();
        let day = Some(jiff::civil::date(2023, 10, 20));
        for (text, zone_name, expected) in [
            ("2023-10-26T13:45:00.5Z", "Europe/Berlin", "2023-10-26T13:45:00.5Z"),
            ("2023-10-26 13:45:00+01:00", "UTC", "2023-10-26T12:45:00Z"),
            ("2023-10-26 13:45", "Europe/Berlin", "2023-10-26T11:45:00Z"),
            ("2023-10-26 13:45", "-05:30", "2023-10-26T19:15:00Z"),
            ("2023-10-26", "UTC", "2023-10-26T00:00:00Z"),
            ("09:20:00", "UTC", "2023-10-20T09:20:00Z"),
            ("9:20:00.5", "UTC", "2023-10-20T09:20:00.5Z"),
            ("09:20", "Europe/Berlin", "2023-10-20T07:20:00Z"),
            ("01:30:00 ago", "UTC", "2023-10-26T13:30:00Z"),
            ("2h", "Europe/Berlin", "2023-10-26T13:00:00Z"),
            ("1d ago", "UTC", "2023-10-25T15:00:00Z"),
        ] {
            let found = moment_at(text, now).unwrap().nanoseconds(&zone(zone_name).unwrap(), day).unwrap();
            assert_eq!(i128::from(found), expected.parse::<Timestamp>().unwrap().as_nanosecond(), "{text}");
        }
        assert_eq!(moment_at("9999-12-31", now).unwrap().nanoseconds(&TimeZone::UTC, None), Some(i64::MAX));
        assert_eq!(moment_at("25:00:00", now), None);
        assert_eq!(moment_at("2023-13-01", now), None);
    }
}
