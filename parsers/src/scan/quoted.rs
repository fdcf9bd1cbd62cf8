//! Strings in double quotes, as Go and JSON escape them.

use super::bytes::find_any;
use crate::scratch::Context;

/// Reads the quoted string that `text` begins with: its value, and what follows the closing quote.
#[inline(always)]
pub(crate) fn split<'a>(text: &'a str, cx: &Context<'a>) -> Option<(&'a str, &'a str)> {
    let inner = text.strip_prefix('"')?;
    let (end, escaped) = closing_quote(inner.as_bytes())?;
    let value = &inner[..end];
    Some((if escaped { unescape(value, cx) } else { value }, &inner[end + 1..]))
}

/// The place of the first quote that is not escaped, and whether an escape comes before it.
#[inline(always)]
pub(crate) fn closing_quote(bytes: &[u8]) -> Option<(usize, bool)> {
    let (mut at, mut escaped) = (0, false);
    loop {
        at += find_any(bytes.get(at..)?, *b"\"\\")?;
        if bytes[at] == b'"' {
            return Some((at, escaped));
        }
        escaped = true;
        at += 2;
    }
}

/// Resolves the escapes in `text`. One that is unknown, or stands for a byte that is not UTF-8, stays as written.
pub(crate) fn unescape<'a>(mut text: &str, cx: &Context<'a>) -> &'a str {
    let mut value = cx.string(text.len());
    while let Some(at) = find_any(text.as_bytes(), [b'\\']) {
        value.push_str(&text[..at]);
        let (character, length) = escape(&text[at + 1..]).unwrap_or(('\\', 0));
        value.push(character);
        text = &text[at + 1 + length..];
    }
    value.push_str(text);
    value.into_bump_str()
}

/// The character that the escape at the start of `text` stands for, and the escape's length without its backslash.
fn escape(text: &str) -> Option<(char, usize)> {
    let simple = match *text.as_bytes().first()? {
        byte @ (b'"' | b'\\' | b'/') => char::from(byte),
        b'n' => '\n',
        b't' => '\t',
        b'r' => '\r',
        b'a' => '\x07',
        b'b' => '\x08',
        b'v' => '\x0b',
        b'f' => '\x0c',
        b'x' => return Some((char::from_u32(hex(text.get(1..3)?)?).filter(char::is_ascii)?, 3)),
        b'U' => return Some((char::from_u32(hex(text.get(1..9)?)?)?, 9)),
        b'u' => return utf16(text),
        _ => return None,
    };
    Some((simple, 1))
}

fn utf16(text: &str) -> Option<(char, usize)> {
    let first = hex(text.get(1..5)?)?;
    if let Some(character) = char::from_u32(first) {
        return Some((character, 5));
    }
    let second = hex(text.get(5..11)?.strip_prefix("\\u")?)?;
    Some((char::decode_utf16([first as u16, second as u16]).next()?.ok()?, 11))
}

pub(crate) fn hex(digits: &str) -> Option<u32> {
    digits.chars().try_fold(0, |value, digit| Some(value << 4 | digit.to_digit(16)?))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::{Defaults, Scratch};

    fn value(text: &str) -> Option<String> {
        let scratch = Scratch::default();
        split(text, &Context::new(&scratch, &Defaults::new(0))).map(|(value, _)| value.to_owned())
    }

    #[test]
    fn escapes_that_mean_no_character_stay_as_written() {
        assert_eq!(value(r#""\ud83d\ude80 \U0001F680 \x41""#).unwrap(), "🚀 🚀 A");
        assert_eq!(value(r#""\xff \ud83d \q \u12 \é""#).unwrap(), r"\xff \ud83d \q \u12 \é");
        assert_eq!(value(r#""open \""#), None);
    }

    proptest! {
        #[test]
        fn reads_what_a_json_writer_wrote(text in "(?s).{0,80}") {
            prop_assert_eq!(value(&serde_json::to_string(&text).unwrap()), Some(text));
        }
    }
}
