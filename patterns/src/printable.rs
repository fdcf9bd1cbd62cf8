//! Keeps log text from acting on a terminal.

use std::borrow::Cow;
use std::fmt::Write;

/// The text on one line, with whatever could move the cursor, reorder text or hide in it written as an escape:
/// `\n`, `\r`, `\x1b`, `\u{202e}`. A tab becomes a space. To keep line breaks, split the text first.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unsafe) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for character in text.chars() {
        // Writing to a string cannot fail.
        let _ = match character {
            '\t' => shown.write_char(' '),
            '\n' => shown.write_str("\\n"),
            '\r' => shown.write_str("\\r"),
            _ if !is_unsafe(character) => shown.write_char(character),
            _ if character.is_ascii() => write!(shown, "\\x{:02x}", u32::from(character)),
            _ => write!(shown, "{}", character.escape_unicode()),
        };
    }
    Cow::Owned(shown)
}

/// [`printable`], but line ends and tabs stay.
pub fn printable_lines(text: &str) -> Cow<'_, str> {
    if !text.contains(|character| is_unsafe(character) && !matches!(character, '\n' | '\t')) {
        return Cow::Borrowed(text);
    }
    let piece = |piece| match str::strip_suffix(piece, ['\n', '\t']) {
        Some(line) => printable(line) + &piece[line.len()..],
        None => printable(piece),
    };
    text.split_inclusive(['\n', '\t']).map(piece).collect::<String>().into()
}

/// The same JSON, with escapes for the characters that JSON lets stand and a terminal would obey.
pub fn printable_json(json: &str) -> Cow<'_, str> {
    let is_escaped = |character: char| character >= '\x7f' && is_unsafe(character);
    if json.bytes().max() < Some(0x7f) || !json.contains(is_escaped) {
        return Cow::Borrowed(json);
    }
    let mut escaped = String::with_capacity(json.len() + 8);
    for character in json.chars() {
        match is_escaped(character) {
            true => escaped.extend(character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}"))),
            false => escaped.push(character),
        }
    }
    Cow::Owned(escaped)
}

fn is_unsafe(character: char) -> bool {
    let is_bidi =
        matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let is_invisible =
        matches!(character, '\u{200b}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}');
    character.is_control() || is_bidi || is_invisible
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_acts_on_a_terminal_is_escaped() {
        assert_eq!(printable("a\x1b[2Jb\r\n\tc\x7f\0"), r"a\x1b[2Jb\r\n c\x7f\x00");
        assert_eq!(printable("\u{9b}1m \u{202e}gol.exe"), r"\u{9b}1m \u{202e}gol.exe");
        assert!(matches!(printable(r"26µs 节点 C:\dir"), Cow::Borrowed(_)));
    }
}
