//! The times in a frame. Only the time of day is cut out: the date changes too seldom to cost anything.

use logweir_parsers::fraction;
use logweir_parsers::nanos::{DAY, MINUTE, SECOND};
use wide::u8x16;

use super::{CLOCK, EPOCH, OTHER_CLOCK};

const CLOCK_LENGTH: usize = "hh:mm:ss".len();

const POWERS_OF_TEN: [i64; 10] = [1, 10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000, SECOND];

/// Times are looked for in windows of this many bytes, which overlap so that none is missed.
const WINDOW: usize = 32;
const STEP: usize = WINDOW - CLOCK_LENGTH + 1;

/// A bit for each place in a window's first [`STEP`] at which a time may begin.
#[derive(Debug, PartialEq, Eq)]
struct Starts {
    /// Of `00:00:00`.
    clocks: u32,
    /// Of eight digits.
    numbers: u32,
}

impl Starts {
    #[inline(always)]
    fn in_window(window: &[u8; WINDOW]) -> Starts {
        let (mut digits, mut colons) = (0, 0);
        for (half, shift) in window.as_chunks().0.iter().zip([0, 16]) {
            let half = u8x16::from_array(*half);
            let values = half - u8x16::splat(b'0');
            digits |= values.min(u8x16::splat(9)).simd_eq(values).to_bitmask() << shift;
            colons |= half.simd_eq(u8x16::splat(b':')).to_bitmask() << shift;
        }
        let pairs = digits & digits >> 1;
        let (fours, first) = (pairs & pairs >> 2, !(digits << 1));
        Starts {
            clocks: first & pairs & colons >> 2 & pairs >> 3 & colons >> 5 & pairs >> 6,
            numbers: first & fours & fours >> 4,
        }
    }

    #[inline(always)]
    fn in_text(text: &[u8]) -> Starts {
        text.first_chunk().map_or_else(|| Starts::in_short(text), Starts::in_window)
    }

    #[inline(never)]
    fn in_short(text: &[u8]) -> Starts {
        let mut window = [0; WINDOW];
        window[..text.len()].copy_from_slice(text);
        Starts::in_window(&window)
    }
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

    /// Writes the first `length` bytes of `ample` to `frame` with their times marked, and returns how long that is.
    pub(super) fn copy(&mut self, ample: &[u8], length: usize, frame: &mut [u8]) -> usize {
        let text = &ample[..length];
        let (mut window, mut copied, mut written) = (0, 0, 0);
        while window + CLOCK_LENGTH <= length {
            let Starts { clocks, numbers } = Starts::in_text(&ample[window..]);
            let mut starts = clocks | numbers;
            while starts != 0 {
                let bit = starts.trailing_zeros();
                starts &= starts - 1;
                let at = window + bit as usize;
                if at < copied || at + CLOCK_LENGTH > length {
                    continue;
                }
                let mark =
                    if clocks >> bit & 1 == 1 { self.mark_clock(&text[at..]) } else { self.mark_epoch(&text[at..]) };
                if let Some(Mark { bytes, size, replaces }) = mark {
                    written += copy(&ample[copied..], at - copied, &mut frame[written..]);
                    frame[written..written + bytes.len()].copy_from_slice(&bytes);
                    (written, copied) = (written + size, at + replaces);
                }
            }
            window = copied.max(window + STEP);
        }
        written + copy(&ample[copied..], length - copied, &mut frame[written..])
    }

    #[inline]
    fn mark_clock(&mut self, text: &[u8]) -> Option<Mark> {
        let [h, hh, b':', m @ b'0'..=b'5', mm, b':', s @ b'0'..=b'5', ss, rest @ ..] = text else { return None };
        let pair = |tens: &u8, ones: &u8| i64::from((tens - b'0') * 10 + (ones - b'0'));
        let hour = Some(pair(h, hh)).filter(|&hour| hour < 24)?;
        let (nanos, digits) = rest.strip_prefix(b".").map_or((0, 0), fraction);
        let written = (hour * 3600 + pair(m, mm) * 60 + pair(s, ss)) * SECOND + nanos;
        let (unit, replaces) = (POWERS_OF_TEN[9 - digits], CLOCK_LENGTH + digits + usize::from(digits > 0));
        let digits = digits as u8;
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

/// Copies the first `length` bytes of `ample`, and returns `length`. What follows in `frame` may be written over.
#[inline(always)]
fn copy(ample: &[u8], length: usize, frame: &mut [u8]) -> usize {
    match (ample.first_chunk::<WINDOW>(), frame.first_chunk_mut()) {
        (Some(ample), Some(frame)) if length <= WINDOW => *frame = *ample,
        _ => frame[..length].copy_from_slice(&ample[..length]),
    }
    length
}

struct Mark {
    bytes: [u8; 4],
    /// How many of `bytes` are the mark.
    size: usize,
    /// How many bytes of text it stands for.
    replaces: usize,
}

/// Stops at more digits than any time has.
#[inline]
fn count_digits(text: &[u8]) -> usize {
    text.iter().take(20).take_while(|byte| byte.is_ascii_digit()).count()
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
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn a_window_shows_the_starts_that_a_byte_scan_finds(text in "([0-9]{1,9}|12:34:56|:|/|é| ){0,12}") {
            let text = &text.as_bytes()[..text.len().min(WINDOW)];
            let starts = |shape: &[u8; 8]| {
                let fits = |(byte, like): (&u8, &u8)| if *like == b'0' { byte.is_ascii_digit() } else { byte == like };
                let places = text.windows(8).enumerate().filter(|(_, window)| window.iter().zip(shape).all(fits));
                places.filter(|&(at, _)| at == 0 || !text[at - 1].is_ascii_digit()).map(|(at, _)| 1 << at).sum()
            };
            prop_assert_eq!(Starts::in_text(text), Starts { clocks: starts(b"00:00:00"), numbers: starts(b"00000000") });
        }
    }

    #[test]
    fn a_clock_is_marked_wherever_it_stands_and_not_beyond_the_gap() {
        for padding in 0..3 * WINDOW {
            let text = format!("{:padding$}00:00:01.25 00:00:02", "");
            let mut frame = vec![0; text.len()];
            let length = Clocks::new(1_250_000_000).copy(text.as_bytes(), text.len() - 1, &mut frame);
            assert_eq!(frame[..length], [&text.as_bytes()[..padding], &[CLOCK, 2, 0, 0], b" 00:00:0"].concat());
        }
    }
}
