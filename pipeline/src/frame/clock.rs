//! The times in a frame. Only the time of day is cut out: the date changes too seldom to cost anything.

use super::{CLOCK, EPOCH, OTHER_CLOCK};

const SECOND: i64 = 1_000_000_000;
const MINUTE: i64 = 60 * SECOND;
const DAY: i64 = 86_400 * SECOND;
const CLOCK_LENGTH: usize = "hh:mm:ss".len();

const POWERS_OF_TEN: [i64; 10] = [1, 10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000, SECOND];

const CLOCK_SHAPE: u64 = shape_of(b"00:00:00");
const NUMBER_SHAPE: u64 = shape_of(b"00000000");

/// Eight bytes at once: all ones for each that is a digit, and zeros for the others.
#[inline]
const fn shape_of(window: &[u8; 8]) -> u64 {
    const EACH: u64 = u64::from_le_bytes([1; 8]);
    // With the digits moved to 0 to 9, adding 0x76 carries into the top bit of every other byte.
    let values = u64::from_le_bytes(*window) ^ (EACH * b'0' as u64);
    let others = ((values & (EACH * 0x7f)) + EACH * 0x76) | values;
    (!others >> 7 & EACH) * 0xff
}

/// Cuts the times out of one record's text.
pub(super) struct Clocks {
    ts: i64,
    time_of_day: i64,
    /// How far the one clock that is not `ts`, usually an envelope's, is ahead of it.
    pub(super) other: Option<i64>,
}

impl Clocks {
    pub(super) fn new(ts: i64) -> Self {
        Clocks { ts, time_of_day: ts.rem_euclid(DAY), other: None }
    }

    /// Appends `text` with its times marked.
    #[inline(always)]
    pub(super) fn append(&mut self, text: &[u8], frame: &mut Vec<u8>) {
        if text.len() < CLOCK_LENGTH {
            text.iter().for_each(|&byte| frame.push(byte));
        } else {
            self.append_long(text, frame);
        }
    }

    fn append_long(&mut self, text: &[u8], frame: &mut Vec<u8>) {
        let (mut copied, mut at) = (0, 0);
        while let Some(window) = text[at..].first_chunk::<CLOCK_LENGTH>() {
            let shape = shape_of(window);
            let mark = match shape {
                CLOCK_SHAPE => self.mark_clock(&text[at..]),
                NUMBER_SHAPE => self.mark_epoch(&text[at..]),
                _ => None,
            };
            if let Some(Mark { bytes, size, replaces }) = mark {
                frame.extend_from_slice(&text[copied..at]);
                frame.extend_from_slice(&bytes);
                frame.truncate(frame.len() - bytes.len() + size);
                at += replaces;
                copied = at;
            } else {
                // A time begins with two digits that no digit comes before, so the next that can is after a gap.
                let digits = shape.trailing_ones() as usize / 8;
                let digits = if digits == CLOCK_LENGTH { count_digits(&text[at..]) } else { digits };
                let gap = shape.checked_shr(8 * digits as u32).map_or(0, |rest| rest.trailing_zeros() as usize / 8);
                at += digits + gap.min(CLOCK_LENGTH.saturating_sub(digits));
            }
        }
        frame.extend_from_slice(&text[copied..]);
    }

    #[inline]
    fn mark_clock(&mut self, text: &[u8]) -> Option<Mark> {
        let [h, hh, b':', m @ b'0'..=b'5', mm, b':', s @ b'0'..=b'5', ss, rest @ ..] = text else { return None };
        let pair = |tens: &u8, ones: &u8| i64::from((tens - b'0') * 10 + (ones - b'0'));
        let hour = Some(pair(h, hh)).filter(|&hour| hour < 24)?;
        let fraction = fraction_of(rest, 9);
        let unit = POWERS_OF_TEN[9 - fraction.len()];
        let written = (hour * 3600 + pair(m, mm) * 60 + pair(s, ss)) * SECOND + number(fraction) * unit;
        let replaces = CLOCK_LENGTH + fraction.len() + usize::from(!fraction.is_empty());
        let digits = fraction.len() as u8;
        // What is written may be `ts` in another zone, with its last digits dropped.
        let behind = self.time_of_day - written;
        if behind.rem_euclid(MINUTE) < unit {
            let [low, high] = (-behind.div_euclid(MINUTE) as i16).to_le_bytes();
            return Some(Mark { bytes: [CLOCK, digits, low, high], size: 4, replaces });
        }
        if self.other.is_some() {
            return None;
        }
        self.other = Some(-behind);
        Some(Mark { bytes: [OTHER_CLOCK, digits, 0, 0], size: 2, replaces })
    }

    fn mark_epoch(&self, text: &[u8]) -> Option<Mark> {
        let whole = count_digits(text);
        let fraction = fraction_of(&text[whole..], 19usize.checked_sub(whole)?);
        let digits = text[..whole].iter().chain(fraction);
        let written = digits.fold(0u64, |value, digit| value * 10 + u64::from(digit - b'0'));
        let replaces = whole + fraction.len() + usize::from(!fraction.is_empty());
        (leading_digits(self.ts, whole + fraction.len())? as u64 == written).then_some(Mark {
            bytes: [EPOCH, whole as u8, fraction.len() as u8, 0],
            size: 3,
            replaces,
        })
    }
}

struct Mark {
    bytes: [u8; 4],
    /// How many of `bytes` are the mark.
    size: usize,
    /// How many bytes of text it stands for.
    replaces: usize,
}

#[inline]
fn count_digits(text: &[u8]) -> usize {
    text.iter().take_while(|byte| byte.is_ascii_digit()).count()
}

#[inline]
fn number(digits: &[u8]) -> i64 {
    digits.iter().fold(0, |value, digit| value * 10 + i64::from(digit - b'0'))
}

/// Up to `most` digits after the point that `text` begins with.
#[inline]
fn fraction_of(text: &[u8], most: usize) -> &[u8] {
    text.strip_prefix(b".").map_or(&[], |digits| &digits[..count_digits(digits).min(most)])
}

fn leading_digits(ts: i64, count: usize) -> Option<i64> {
    let dropped = (ts.checked_ilog10()? + 1).checked_sub(count.try_into().ok()?)?;
    Some(ts / 10i64.checked_pow(dropped)?)
}

/// Appends `hh:mm:ss` of the time `ahead` nanoseconds after `ts`, with `digits` digits of its fraction.
pub(super) fn write_clock(ts: i64, ahead: i64, digits: u8, out: &mut Vec<u8>) -> Option<()> {
    let nanos = (ts.rem_euclid(DAY) + ahead.rem_euclid(DAY)) % DAY;
    let seconds = nanos / SECOND;
    for (value, after) in [(seconds / 3600, ":"), (seconds / 60 % 60, ":"), (seconds % 60, "")] {
        write_digits(value, 2, out);
        out.extend_from_slice(after.as_bytes());
    }
    write_fraction(nanos % SECOND / 10i64.pow(9u32.checked_sub(digits.into())?), digits, out);
    Some(())
}

pub(super) fn minutes(low: u8, high: u8) -> i64 {
    i64::from(i16::from_le_bytes([low, high])) * MINUTE
}

/// Appends the leading digits of `ts`, `whole` of them before the point and `digits` after it.
pub(super) fn write_epoch(ts: i64, whole: u8, digits: u8, out: &mut Vec<u8>) -> Option<()> {
    let value = leading_digits(ts, usize::from(whole) + usize::from(digits))?;
    let scale = 10i64.checked_pow(digits.into())?;
    write_digits(value / scale, whole, out);
    write_fraction(value % scale, digits, out);
    Some(())
}

fn write_fraction(value: i64, digits: u8, out: &mut Vec<u8>) {
    if digits > 0 {
        out.push(b'.');
        write_digits(value, digits, out);
    }
}

fn write_digits(mut value: i64, count: u8, out: &mut Vec<u8>) {
    let start = out.len();
    out.resize(start + usize::from(count), b'0');
    for digit in out[start..].iter_mut().rev() {
        *digit += (value % 10) as u8;
        value /= 10;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shape_has_ones_for_the_digits_only() {
        for byte in 0..=u8::MAX {
            let window = [b'0', byte, 0xff, byte, b'9', b':', b'/', byte];
            assert_eq!(shape_of(&window).to_le_bytes(), window.map(|it| if it.is_ascii_digit() { 0xff } else { 0 }));
        }
    }
}
