//! The top level of a JSON object. Nested values stay text, so nothing here recurses.

use super::bytes::find_any;
use super::{quoted, split_while};
use crate::scratch::Context;

/// Collects in `cx.fields` the members of the object that `text` consists of: strings unescaped, the rest as written.
pub(crate) fn collect_members<'a>(text: &'a str, cx: &mut Context<'a>) -> Option<()> {
    cx.fields.clear();
    let mut rest = skip_space(text.strip_prefix('{')?);
    if !rest.starts_with('}') {
        loop {
            let (key, after_key) = quoted::split(rest, cx)?;
            let (value, after_value) = split_value(skip_space(skip_space(after_key).strip_prefix(':')?), cx)?;
            cx.push_field(key, value);
            rest = skip_space(after_value);
            match rest.strip_prefix(',') {
                Some(next) => rest = skip_space(next),
                None => break,
            }
        }
    }
    skip_space(rest.strip_prefix('}')?).is_empty().then_some(())
}

#[inline]
fn split_value<'a>(text: &'a str, cx: &mut Context<'a>) -> Option<(&'a str, &'a str)> {
    match text.as_bytes().first()? {
        b'"' => quoted::split(text, cx),
        b'{' | b'[' => Some(text.split_at(nested_length(text.as_bytes(), cx)?)),
        _ => Some(split_while(text, |byte| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'-' | b'+')))
            .filter(|(scalar, _)| !scalar.is_empty()),
    }
}

fn nested_length(bytes: &[u8], cx: &mut Context<'_>) -> Option<usize> {
    // The object around the value is the first level.
    let (mut at, mut depth) = (0, 1);
    loop {
        at += find_any(bytes.get(at..)?, *b"\"{[}]")?;
        match bytes[at] {
            b'"' => at += 1 + quoted::closing_quote(&bytes[at + 1..])?.0,
            b'{' | b'[' if depth >= cx.max_json_depth => {
                cx.too_deep = true;
                return None;
            }
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth == 2 => return Some(at + 1),
            b'}' | b']' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
}

#[inline]
fn skip_space(text: &str) -> &str {
    match text.as_bytes() {
        [..=b' ', ..] => split_while(text, |byte| byte <= b' ').1,
        _ => text,
    }
}
