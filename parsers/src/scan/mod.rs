//! Scanners that several formats share. Each borrows its input and returns what is left.

pub(crate) mod bytes;
pub(crate) mod json;
pub(crate) mod quoted;
pub(crate) mod text;

use nom::{IResult, Parser};

/// The result of a nom parser. "Some other format" is an ordinary answer, so the error says nothing.
pub(crate) type Parsed<'a, T> = IResult<&'a str, T, ()>;

/// Runs a nom parser: what it read, and what is left.
pub(crate) fn read<'a, T>(
    mut parser: impl Parser<&'a str, Output = T, Error = ()>,
    text: &'a str,
) -> Option<(T, &'a str)> {
    parser.parse(text).ok().map(|(rest, value)| (value, rest))
}

/// Splits `text` before its first byte that fails `test`, which must treat all bytes above ASCII alike.
#[inline]
pub(crate) fn split_while(text: &str, test: impl Fn(u8) -> bool) -> (&str, &str) {
    text.split_at(text.bytes().position(|byte| !test(byte)).unwrap_or(text.len()))
}

pub(crate) fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

pub(crate) fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Splits off the text up to the first space or tab.
pub(crate) fn split_word(text: &str) -> (&str, &str) {
    split_while(text, |byte| !is_blank(byte))
}

#[inline]
pub(crate) fn skip_blanks(text: &str) -> &str {
    split_while(text, is_blank).1
}

/// Skips the one space between a header and its text, which an empty text may lack.
pub(crate) fn after_space(text: &str) -> Option<&str> {
    if text.is_empty() { Some(text) } else { text.strip_prefix(' ') }
}

/// Whether `word` is a place in a source file, such as `sync.go:12`.
pub(crate) fn is_caller(word: &str) -> bool {
    word.rsplit_once(':').is_some_and(|(file, line)| file.ends_with(".go") && is_number(line))
}
