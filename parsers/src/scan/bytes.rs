//! Scanners that take many bytes at once.
//!
//! The pieces of a log line are so short that a call to `memchr` costs more than its search, and so uneven that a
//! loop over their bytes ends in a mispredicted branch. These are inlined, and most end within their first step.

use wide::u8x16;

/// The place of the first byte that is one of `set`.
#[inline(always)]
pub fn find_any<const N: usize>(bytes: &[u8], set: [u8; N]) -> Option<usize> {
    let matches = |block: &[u8; 16]| {
        let block = u8x16::from_array(*block);
        set.iter().fold(u8x16::splat(0), |any, &byte| any | block.simd_eq(u8x16::splat(byte))).to_bitmask()
    };
    let Some(last) = bytes.last_chunk() else { return bytes.iter().position(|byte| set.contains(byte)) };
    let mut at = 0;
    for block in bytes.as_chunks().0 {
        match matches(block) {
            0 => at += 16,
            found => return Some(at + found.trailing_zeros() as usize),
        }
    }
    let found = matches(last);
    (found != 0).then(|| bytes.len() - 16 + found.trailing_zeros() as usize)
}

/// Reads up to nine digits as the fraction of a second: its nanoseconds, and how many digits there were.
#[inline(always)]
pub fn fraction(bytes: &[u8]) -> (i64, usize) {
    const EACH: u64 = u64::from_le_bytes([1; 8]);
    let word = match bytes.first_chunk() {
        Some(first) => u64::from_le_bytes(*first),
        None => bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
    };
    // With the digits moved to 0 to 9, adding 0x76 carries into the top bit of every other byte.
    let values = word ^ (EACH * u64::from(b'0'));
    let others = (((values & (EACH * 0x7f)) + EACH * 0x76) | values) >> 7 & EACH;
    let digits = values & others.wrapping_sub(1) & !others;
    let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    let nanos = i64::from((fours * 10_000 + (fours >> 32)) as u32) * 10;
    match bytes.get(8) {
        Some(ninth) if others == 0 && ninth.is_ascii_digit() => (nanos + i64::from(ninth - b'0'), 9),
        _ => (nanos, others.trailing_zeros() as usize / 8),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn blocks_find_what_a_byte_scan_finds(bytes in prop::collection::vec(0x20u8..0x60, 0..70)) {
            prop_assert_eq!(find_any(&bytes, *b"\"\\"), bytes.iter().position(|&byte| byte == b'"' || byte == b'\\'));
        }

        #[test]
        fn a_fraction_is_its_digits_padded_to_nine(digits in "[0-9]{0,11}", after in "([^0-9].{0,9})?") {
            let kept = &digits[..digits.len().min(9)];
            let expected = (format!("{kept:0<9}").parse().unwrap(), kept.len());
            prop_assert_eq!(fraction(format!("{digits}{after}").as_bytes()), expected);
        }
    }

    #[test]
    fn only_a_digit_goes_on_with_a_fraction() {
        for byte in 0..=u8::MAX {
            assert_eq!(fraction(&[b'1', byte, b'1']).1, if byte.is_ascii_digit() { 3 } else { 1 }, "{byte}");
        }
    }
}
