//! Times as a request has them, and as an answer shows them. All are in UTC.

use anyhow::{Context, Result};
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
pub(crate) use logweir_parsers::nanos::{SECOND, time_of, timestamp};

/// Nanoseconds since 1970, or the nearest that fits, from RFC 3339 with or without its offset.
pub(crate) fn parse(text: &str) -> Result<i64> {
    let exact = text.parse::<Timestamp>().or_else(|_| TimeZone::UTC.to_timestamp(text.parse::<DateTime>()?));
    Ok(time_of(exact.ok().with_context(|| format!("{text} is no time such as 2023-10-26T13:45:00Z"))?))
}

/// `format` is as for `strftime`.
pub(crate) fn show(nanoseconds: i64, format: &str) -> String {
    timestamp(nanoseconds).strftime(format).to_string()
}
