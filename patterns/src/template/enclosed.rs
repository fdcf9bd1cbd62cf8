//! Finds the ends of quoted strings and of structs.

use std::ops::Range;

use logweir_parsers::find_any;

/// A quoted name, which may be a URL, is no longer than this.
const MAX_NAME_BYTES: usize = 4096;

/// The keys under which a struct or a JSON object holds an error's text. Go's `errors.errorString` uses `s`.
const ERROR_KEYS: [&[u8]; 7] = [b"s", b"err", b"error", b"desc", b"msg", b"message", b"reason"];

pub(super) fn backslashes_before(text: &[u8], at: usize) -> usize {
    text[..at].iter().rev().take_while(|&&byte| byte == b'\\').count()
}

/// Whether the quote at `at` ends a string that was opened by a quote with `escapes` backslashes before it.
/// Each further level of quoting doubles the backslashes and adds one.
fn closes(text: &[u8], at: usize, escapes: usize) -> bool {
    match backslashes_before(text, at) {
        0 => escapes == 0,
        found => found % (2 * escapes + 2) == escapes,
    }
}

/// The place of the quote that closes the one at `open`, if no space comes first.
pub(super) fn name_end(text: &[u8], open: usize) -> Option<usize> {
    let (quote, escapes) = (text[open], backslashes_before(text, open));
    let text = &text[..text.len().min(open + MAX_NAME_BYTES)];
    let mut at = open;
    loop {
        at += 1 + find_any(&text[at + 1..], [quote, b' '])?;
        if text[at] == b' ' {
            return None;
        }
        if closes(text, at, escapes) {
            return Some(at);
        }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Struct {
    /// Just past the closing brace; the end of the text, if the struct was cut off.
    pub(super) end: usize,
    /// The first string in it that is an error's text.
    pub(super) error: Option<Range<usize>>,
}

/// Reads the struct whose brace is at `open`. Braces within its strings do not count.
pub(super) fn read_struct(text: &[u8], open: usize) -> Struct {
    let (mut at, mut depth, mut error) = (open, 1_usize, None);
    while let Some(found) = find_any(&text[at + 1..], *b"{}\"") {
        at += 1 + found;
        match text[at] {
            b'{' => depth += 1,
            b'}' if depth == 1 => return Struct { end: at + 1, error },
            b'}' => depth -= 1,
            _ => {
                let escapes = backslashes_before(text, at);
                let Some(close) = string_end(text, at, escapes) else { break };
                if error.is_none() && close - escapes > at + 1 && follows_error_key(&text[..at - escapes]) {
                    error = Some(at + 1..close - escapes);
                }
                at = close;
            }
        }
    }
    Struct { end: text.len(), error }
}

fn string_end(text: &[u8], open: usize, escapes: usize) -> Option<usize> {
    let mut at = open;
    loop {
        at += 1 + find_any(&text[at + 1..], *b"\"")?;
        if closes(text, at, escapes) {
            return Some(at);
        }
    }
}

/// Whether `before` ends as `desc:` or `"message": ` do.
fn follows_error_key(before: &[u8]) -> bool {
    let Some(mut key) = before.strip_suffix(b" ").unwrap_or(before).strip_suffix(b":") else { return false };
    while let [rest @ .., b'"' | b'\\'] = key {
        key = rest;
    }
    let length = key.iter().rev().take(8).take_while(|byte| byte.is_ascii_alphanumeric()).count();
    ERROR_KEYS.iter().any(|name| name.eq_ignore_ascii_case(&key[key.len() - length..]))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// The usual state machine, a byte at a time.
    fn plain_end(text: &[u8]) -> usize {
        let (mut depth, mut in_string, mut escaped) = (0, false, false);
        for (at, byte) in text.iter().enumerate() {
            match byte {
                _ if escaped => escaped = false,
                b'\\' if in_string => escaped = true,
                b'"' => in_string = !in_string,
                b'{' if !in_string => depth += 1,
                b'}' if !in_string => depth -= 1,
                _ => {}
            }
            if depth == 0 {
                return at + 1;
            }
        }
        text.len()
    }

    proptest! {
        #[test]
        fn a_struct_ends_where_a_plain_scan_says_however_often_it_is_quoted(
            text in r#"\{([{}a: ]|"([{}a ]|\\["\\n]){0,6}"){0,20}("[a}]{0,3})?"#,
        ) {
            let quote = |text: &str| text.replace('\\', r"\\").replace('"', "\\\"");
            let (mut whole, mut expected) = (text.clone(), text[..plain_end(text.as_bytes())].to_owned());
            for _ in 0..3 {
                prop_assert_eq!(&whole[..read_struct(whole.as_bytes(), 0).end], &expected);
                (whole, expected) = (quote(&whole), quote(&expected));
            }
        }
    }
}
