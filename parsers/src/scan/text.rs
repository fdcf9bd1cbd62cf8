//! Bytes to text that a format can be read from.

use std::fmt::Write;

use memchr::memchr2;

use super::quoted::hex;
use crate::scratch::Context;

const ESCAPE: u8 = 0x1b;

/// `bytes` as text, with each byte that is not UTF-8 written `\xNN`.
pub(crate) fn decode<'a>(bytes: &'a [u8], cx: &Context<'a>) -> &'a str {
    if let Ok(text) = simdutf8::basic::from_utf8(bytes) {
        return text;
    }
    let mut text = cx.string(bytes.len() + 16);
    escape_invalid(bytes, "\\", &mut text);
    text.into_bump_str()
}

/// Appends `bytes` to `text`, with each byte that is not UTF-8 written as `backslash`, `x` and two digits.
pub fn escape_invalid(bytes: &[u8], backslash: &str, text: &mut impl Write) {
    for chunk in bytes.utf8_chunks() {
        // Writing to a string cannot fail.
        let _ = text.write_str(chunk.valid());
        let _ = chunk.invalid().iter().try_for_each(|byte| write!(text, "{backslash}x{byte:02x}"));
    }
}

/// Appends `piece` to `text`, mending a character that was cut between them and so [`decode`]d as `\xNN`s.
pub(crate) fn append_mended(text: &mut String, piece: &str) {
    let old_length = text.len();
    text.push_str(piece);
    let byte_at = |at: usize| Some(hex(text.get(at..at + 4)?.strip_prefix("\\x")?)? as u8);
    let mended = (1..=3).find_map(|before| {
        let start = old_length.checked_sub(4 * before)?;
        let length = byte_at(start)?.leading_ones() as usize;
        let bytes: Vec<u8> = (0..length).map(|n| byte_at(start + 4 * n)).collect::<Option<_>>()?;
        Some((start..start + 4 * length, String::from_utf8(bytes).ok().filter(|_| length > before)?))
    });
    if let Some((escapes, character)) = mended {
        text.replace_range(escapes, &character);
    }
}

/// Whether [`clean`] may have work to do in `bytes`.
pub(crate) fn needs_cleaning(bytes: &[u8]) -> bool {
    memchr2(ESCAPE, 0, bytes).is_some()
}

/// `text` without its NULs and the terminal's colour and cursor codes.
pub(crate) fn clean<'a>(mut text: &'a str, cx: &Context<'a>) -> &'a str {
    if !needs_cleaning(text.as_bytes()) {
        return text;
    }
    let mut cleaned = cx.string(text.len());
    while let Some(at) = memchr2(ESCAPE, 0, text.as_bytes()) {
        let noise = noise_length(&text.as_bytes()[at..]);
        // An escape character that begins no code is part of the text.
        let kept = at + usize::from(noise == 0);
        cleaned.push_str(&text[..kept]);
        text = &text[kept + noise..];
    }
    cleaned.push_str(text);
    cleaned.into_bump_str()
}

fn noise_length(bytes: &[u8]) -> usize {
    match bytes {
        [ESCAPE, b'[', code @ ..] => {
            let parameters = code.iter().take_while(|byte| matches!(byte, b'0'..=b'?')).count();
            if code.get(parameters).is_some_and(u8::is_ascii_alphabetic) { parameters + 3 } else { 0 }
        }
        [ESCAPE, b'(', b'B', ..] => 3,
        _ => bytes.iter().take_while(|&&byte| byte == 0).count(),
    }
}
