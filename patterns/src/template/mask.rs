//! Copies a text, masking its variable parts.
//!
//! The scan stops only at bytes that can begin something variable, and copies what lies between in one piece.
//! All places at which the text is cut are next to an ASCII byte or a whole `µ`, so they are character boundaries.

use super::MASK;
use super::enclosed::{backslashes_before, name_end, read_struct};
use super::token::{self, DIGIT, LETTER, SUSPECT, SYNTAX, TOKEN, Token, class, last_word};

/// Masking stops after this much output.
const MAX_BYTES: usize = 2048;

/// A quoted word after one of these is an error and not a name.
const ERROR_LABELS: [&[u8]; 6] = [b"err", b"error", b"reason", b"desc", b"msg", b"message"];

#[rustfmt::skip]
const CALENDAR: [&[u8; 3]; 19] = [
    b"Jan", b"Feb", b"Mar", b"Apr", b"May", b"Jun", b"Jul", b"Aug", b"Sep", b"Oct", b"Nov", b"Dec",
    b"Mon", b"Tue", b"Wed", b"Thu", b"Fri", b"Sat", b"Sun",
];

/// Appends the masked `text` to `out`, and tells whether it got to the end before the output grew too long.
pub(super) fn append(text: &str, out: &mut String) -> bool {
    Masker::new(text, out, false).run(SUSPECT | SYNTAX)
}

/// The same, stopping at every token.
#[cfg(test)]
pub(super) fn append_plainly(text: &str, out: &mut String) -> bool {
    Masker::new(text, out, false).run(TOKEN | SYNTAX)
}

struct Masker<'a> {
    text: &'a str,
    /// `text[..copied]` has been dealt with.
    copied: usize,
    out: &'a mut String,
    /// Where this text's output begins.
    base: usize,
    /// The text is an error from within a struct, so structs in it are not looked into.
    is_nested: bool,
    /// A second line has been taken in.
    is_continued: bool,
}

impl<'a> Masker<'a> {
    fn new(text: &'a str, out: &'a mut String, is_nested: bool) -> Self {
        Masker { text: text.trim_ascii(), copied: 0, base: out.len(), out, is_nested, is_continued: false }
    }

    #[inline]
    fn run(mut self, stops: u8) -> bool {
        let bytes = self.text.as_bytes();
        let mut at = 0;
        while let Some(skipped) = token::find_class(&bytes[at..], stops) {
            at += skipped;
            if self.out.len() - self.base + (at - self.copied) > MAX_BYTES {
                break;
            }
            at = match bytes[at] {
                b'"' | b'\'' | b'`' => self.quote(at),
                b'{' => self.brace(at),
                b'[' => self.bracket(at),
                b'=' | b':' => self.assignment(at),
                b'\\' => self.backslash(at),
                b'\n' => self.line_break(at),
                0..0x20 | 0x7f => self.space(at, at + 1),
                _ => match token::read(bytes, self.copied, at) {
                    Token::Fixed(end) => end,
                    Token::Variable(range) => self.mask(range.start, range.end),
                },
            };
        }
        let room = MAX_BYTES.saturating_sub(self.out.len() - self.base);
        self.copy_to(self.text.floor_char_boundary(self.copied + room));
        self.trim_spaces();
        self.copied == bytes.len()
    }

    fn bytes(&self) -> &'a [u8] {
        self.text.as_bytes()
    }

    fn written(&self) -> &[u8] {
        &self.out.as_bytes()[self.base..]
    }

    fn copy_to(&mut self, end: usize) {
        self.out.push_str(&self.text[self.copied..end]);
        self.copied = end;
    }

    fn trim_spaces(&mut self) {
        self.out.truncate(self.base + self.written().trim_ascii_end().len());
    }

    /// Writes `with` in place of `text[start..end]`. Like all the steps below, it returns where the scan goes on.
    fn replace(&mut self, start: usize, end: usize, with: &str) -> usize {
        self.copy_to(start);
        self.out.push_str(with);
        self.copied = end;
        end
    }

    /// Masks `text[start..end]`. Neighbouring masks become one, so that a date or a list is one mask at any length.
    fn mask(&mut self, start: usize, end: usize) -> usize {
        self.copy_to(start);
        let kept = without_calendar(self.written());
        let joint = kept.iter().rev().take_while(|byte| matches!(byte, b' ' | b',')).count();
        let unjoined = &kept[..kept.len() - joint];
        if unjoined.ends_with(MASK.as_bytes()) {
            self.out.truncate(self.base + unjoined.len());
        } else {
            // Padding varies with the width of the value.
            let padded = kept.len().min(kept.trim_ascii_end().len() + 1);
            self.out.truncate(self.base + padded);
            self.out.push_str(MASK);
        }
        let padding = self.bytes()[end..].iter().take_while(|&&byte| byte == b' ').count();
        self.copied = end + padding.saturating_sub(1);
        self.copied
    }

    /// A quoted name is masked. Quoted prose is most often an error, and is read like the text around it.
    fn quote(&mut self, at: usize) -> usize {
        let bytes = self.bytes();
        let escapes = backslashes_before(bytes, at);
        let before = &bytes[..at - escapes];
        let opens = before.last().is_none_or(|byte| b" \t\n=:,([{<".contains(byte));
        let Some(close) = opens.then(|| name_end(bytes, at)).flatten() else { return at + 1 };
        let is_whole_text = before.is_empty() && close + 1 == bytes.len();
        let is_flag = matches!(bytes[at + 1..close], [b'-', b'-', b'a'..=b'z', ..]);
        let is_word = close > at + 1 && bytes[at + 1..close].iter().all(u8::is_ascii_alphabetic);
        if is_flag || is_word && (is_whole_text || follows_error_label(before)) {
            return at + 1;
        }
        self.copy_to(at + 1);
        // A list of names is one name.
        let quoted = [bytes[at], b'<', b'*', b'>', bytes[at]];
        let earlier = self.written().strip_suffix(&quoted[..1]).map(<[u8]>::trim_ascii_end);
        match earlier.map(|text| text.strip_suffix(b",").unwrap_or(text)).filter(|text| text.ends_with(&quoted)) {
            Some(text) => self.out.truncate(self.base + text.len() - 1),
            None => self.out.push_str(MASK),
        }
        self.copied = close - escapes;
        close + 1
    }

    /// A Go struct or JSON object is masked, all but an error's text in it.
    fn brace(&mut self, at: usize) -> usize {
        if matches!(self.bytes()[at + 1..], [] | [b' ', b'a'..=b'z', ..]) {
            return at + 1;
        }
        let found = read_struct(self.bytes(), at);
        self.replace(at, found.end, "{");
        match found.error.filter(|_| !self.is_nested) {
            Some(error) => _ = Masker::new(&self.text[error], self.out, true).run(SUSPECT | SYNTAX),
            None => self.out.push_str(MASK),
        }
        self.out.push('}');
        found.end
    }

    /// An IPv6 address is masked, and so are the items of `key=[...]` and of a map without prose. Other brackets
    /// hold a tag or a list of errors.
    fn bracket(&mut self, at: usize) -> usize {
        let bytes = self.bytes();
        let rest = &bytes[at + 1..bytes.len().min(at + MAX_BYTES)];
        let Some(length) = memchr::memchr2(b']', b'[', rest).filter(|&length| rest[length] == b']') else {
            return at + 1;
        };
        let (inside, close) = (&rest[..length], at + 1 + length);
        let address = inside.split(|&byte| byte == b'%').next().unwrap_or(inside);
        if address.iter().all(|byte| byte.is_ascii_hexdigit() || b":.".contains(byte))
            && address.iter().filter(|&&byte| byte == b':').count() >= 2
        {
            return self.mask(at, token::extend(bytes, at, close + 1));
        }
        let is_list = bytes[..at].strip_suffix(b"=").is_some_and(|before| !follows_error_label(before));
        let is_map =
            || last_word(&bytes[..at]) == b"map" && inside.split(|&b| b == b' ').all(|pair| pair.contains(&b':'));
        if is_list || is_map() { self.replace(at + 1, close, MASK) } else { at + 1 }
    }

    /// In `pod=web` and `namespace:shop` the value is a name, however plain.
    fn assignment(&mut self, at: usize) -> usize {
        let bytes = self.bytes();
        let is_word = bytes.get(at + 1).is_some_and(|&byte| class(byte) & (LETTER | DIGIT) != 0);
        if is_word && token::ends_with_name_label(&bytes[..at]) {
            self.mask(at + 1, token::extend(bytes, at + 1, token::run_end(bytes, at + 1)))
        } else {
            at + 1
        }
    }

    /// A Windows path is masked. Any other escape is copied, so that the `n` of `\n` does not begin a token.
    fn backslash(&mut self, at: usize) -> usize {
        let bytes = self.bytes();
        if let Some([b'A'..=b'Z' | b'c']) = bytes[self.copied..at].strip_suffix(b":").map(last_word) {
            let length = bytes[at..].iter().take_while(|&&byte| byte == b'\\' || class(byte) & TOKEN != 0).count();
            return self.mask(at - 2, at + token::trim_dots(&bytes[at..at + length]).len());
        }
        if matches!(bytes.get(at + 1), Some(b'n' | b't' | b'r')) {
            self.copy_to(at + 2);
            return at + 2;
        }
        at + 1
    }

    /// Only the first line counts. If it ends with a colon, so does the next line that is not indented, or else the
    /// very next: that is where a traceback or a list of errors says what went wrong.
    fn line_break(&mut self, at: usize) -> usize {
        let (line, rest) = self.text.split_at(at);
        if self.is_continued || !line.trim_ascii_end().ends_with(':') {
            self.copy_to(at);
            self.copied = self.text.len();
            return self.copied;
        }
        self.is_continued = true;
        let is_flush = |&start: &usize| rest.as_bytes().get(start).is_some_and(|byte| !byte.is_ascii_whitespace());
        let next = memchr::memchr_iter(b'\n', rest.as_bytes()).map(|newline| newline + 1).find(is_flush);
        self.space(at, at + next.unwrap_or(rest.len() - rest.trim_ascii_start().len()))
    }

    /// Writes one space for `text[start..end]` and the blanks around it.
    fn space(&mut self, start: usize, end: usize) -> usize {
        self.copy_to(start);
        self.trim_spaces();
        let blanks = self.bytes()[end..].iter().take_while(|&&byte| byte == b' ').count();
        self.replace(start, end + blanks, if self.written().is_empty() { "" } else { " " })
    }
}

/// Whether `before` ends as `error `, `err=` or `reason: ` do.
fn follows_error_label(before: &[u8]) -> bool {
    let joint = before.iter().rev().take(3).take_while(|byte| matches!(byte, b' ' | b':' | b'=')).count();
    let word = last_word(&before[..before.len() - joint]);
    ERROR_LABELS.iter().any(|label| label.eq_ignore_ascii_case(word))
}

/// Drops the names of a day and a month from before a number.
fn without_calendar(mut text: &[u8]) -> &[u8] {
    for _ in 0..2 {
        let trimmed = text.trim_ascii_end();
        let trimmed = trimmed.strip_suffix(b",").unwrap_or(trimmed);
        match trimmed.split_last_chunk::<3>() {
            Some((before, name))
                if name[0].is_ascii_uppercase() && CALENDAR.contains(&name) && last_word(before).is_empty() =>
            {
                text = before;
            }
            _ => break,
        }
    }
    text
}
