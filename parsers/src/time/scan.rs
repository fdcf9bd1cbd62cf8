//! Scanners for written times. Each returns the time and the text after it.

use super::{Local, SECOND, Stamp};
use crate::scan::bytes::fraction;
use crate::scan::split_while;

/// The number that the `N` digits at `at` spell.
#[inline]
pub(crate) fn digits<const N: usize>(bytes: &[u8], at: usize) -> Option<u32> {
    let digits: &[u8; N] = bytes.get(at..)?.first_chunk()?;
    digits.iter().try_fold(0, |value, digit| digit.is_ascii_digit().then(|| value * 10 + u32::from(digit - b'0')))
}

/// `15:04:05` with any fraction, as nanoseconds since midnight.
#[inline]
pub(crate) fn time_of_day(text: &str) -> Option<(i64, &str)> {
    let bytes = text.as_bytes();
    if !matches!(bytes, [_, _, b':', _, _, b':', ..]) {
        return None;
    }
    let (hour, minute, second) = (digits::<2>(bytes, 0)?, digits::<2>(bytes, 3)?, digits::<2>(bytes, 6)?);
    if hour > 23 || minute > 59 || second > 60 {
        return None;
    }
    let whole = i64::from(hour * 3600 + minute * 60 + second) * SECOND;
    let [b'.' | b',', b'0'..=b'9', ..] = bytes[8..] else { return Some((whole, &text[8..])) };
    let (nanos, length) = fraction(&bytes[9..]);
    Some((whole + nanos, split_while(&text[9 + length..], |byte| byte.is_ascii_digit()).1))
}

/// `2006-01-02T15:04:05` or `2006-01-02 15:04:05`, with `separator` in place of the dashes.
#[inline]
pub(crate) fn date_and_time(text: &str, separator: u8) -> Option<(Local, &str)> {
    let bytes = text.as_bytes();
    let [_, _, _, _, first, _, _, second, _, _, b'T' | b' ', ..] = *bytes else { return None };
    if first != separator || second != separator {
        return None;
    }
    let (year, month, day) = (digits::<4>(bytes, 0)?, digits::<2>(bytes, 5)?, digits::<2>(bytes, 8)?);
    let (nanos, rest) = time_of_day(&text[11..])?;
    Some((Local::new(Some(year as i16), month as u8, day as u8, nanos)?, rest))
}

/// An ISO 8601 date and time, with or without a zone.
#[inline]
pub(crate) fn iso(text: &str) -> Option<(Stamp, &str)> {
    let (local, rest) = date_and_time(text, b'-')?;
    match offset(rest) {
        Some((offset, rest)) => Some((local.at_offset(offset)?, rest)),
        None => Some((Stamp::Local(local), rest)),
    }
}

/// `Z`, `+08`, `+0800` or `+08:00`, as seconds east of UTC.
#[inline]
pub(crate) fn offset(text: &str) -> Option<(i32, &str)> {
    let bytes = text.as_bytes();
    let sign = match bytes.first()? {
        b'Z' => return Some((0, &text[1..])),
        b'+' => 1,
        b'-' => -1,
        _ => return None,
    };
    let hours = digits::<2>(bytes, 1)?;
    let minutes_at = if bytes.get(3) == Some(&b':') { 4 } else { 3 };
    let (minutes, end) = digits::<2>(bytes, minutes_at).map_or((0, 3), |minutes| (minutes, minutes_at + 2));
    (hours < 24 && minutes < 60).then(|| (sign * (hours * 3600 + minutes * 60) as i32, &text[end..]))
}

/// A count since 1970, read as decimal text so that no digit is rounded. Its size tells its unit.
pub(crate) fn epoch(text: &str) -> Option<(Stamp, &str)> {
    let is_digit = |byte: u8| byte.is_ascii_digit();
    let (whole, rest) = split_while(text, is_digit);
    let (fraction, rest) = rest.strip_prefix('.').map_or(("", rest), |rest| split_while(rest, is_digit));
    let (exponent, rest) = match rest.strip_prefix(['e', 'E']) {
        Some(rest) => {
            let (exponent, rest) = split_while(rest.strip_prefix('+').unwrap_or(rest), is_digit);
            (exponent.parse::<u8>().ok()?, rest)
        }
        None => (0, rest),
    };
    // Seconds, milliseconds, microseconds and nanoseconds from 1973 on have 9 or 10, 12 or 13, ... digits.
    let length = match whole.len() + usize::from(exponent) {
        9 | 12 | 15 | 18 => 18,
        10 | 13 | 16 | 19 => 19,
        _ => return None,
    };
    let all = whole.bytes().chain(fraction.bytes()).chain(std::iter::repeat(b'0'));
    let nanos = all.take(length).fold(0u64, |value, digit| value * 10 + u64::from(digit - b'0'));
    let stamp = Stamp::from_nanos(nanos.try_into().ok()?)?;
    whole.starts_with(|digit| digit != '0').then_some((stamp, rest))
}

/// The value of a time key, which is nothing but a time.
pub(crate) fn whole(text: &str) -> Option<Stamp> {
    match iso(text).or_else(|| epoch(text)) {
        Some((stamp, "")) => Some(stamp),
        // As Go prints a time: `2006-01-02 15:04:05 -0700 MST`.
        Some((Stamp::Local(local), rest)) => local.at_offset(zone(rest.strip_prefix(' ')?)?.0?),
        Some(_) => None,
        None => date_and_time(text, b'/').filter(|(_, rest)| rest.is_empty()).map(|(local, _)| Stamp::Local(local)),
    }
}

/// A zone as a word of its own. Abbreviations that several zones share, such as `CST` and `IST`, give no offset.
pub(crate) fn zone(text: &str) -> Option<(Option<i32>, &str)> {
    if text.starts_with(['+', '-']) {
        return offset(text).map(|(offset, rest)| (Some(offset), rest));
    }
    let (name, rest) = split_while(text, |byte| byte.is_ascii_uppercase());
    let hours = match name {
        "UTC" | "GMT" | "WET" => Some(0),
        "CET" | "WEST" => Some(1),
        "CEST" | "EET" | "SAST" => Some(2),
        "EEST" | "MSK" => Some(3),
        "HKT" | "AWST" => Some(8),
        "JST" | "KST" => Some(9),
        "AEST" => Some(10),
        "AEDT" => Some(11),
        "NZST" => Some(12),
        "NZDT" => Some(13),
        "EDT" => Some(-4),
        "EST" => Some(-5),
        "MDT" => Some(-6),
        "MST" | "PDT" => Some(-7),
        _ if (3..=5).contains(&name.len()) => None,
        _ => return None,
    };
    Some((hours.map(|hours| hours * 3600), rest))
}
