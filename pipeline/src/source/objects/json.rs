//! Finds the objects in JSON: the elements of a top-level array or of `items`, or else the top-level object itself.

use std::io::{self, BufRead};

use super::{Item, MOST_ITEM_BYTES, Syntax, too_large};
use crate::source::codec::Explained;

pub(super) fn for_each_item(mut text: impl BufRead, line: i64, visit: &mut dyn FnMut(&Item<'_>)) -> io::Result<()> {
    let mut scanner = Scanner { line, ..Scanner::default() };
    loop {
        let buffer = text.fill_buf()?;
        let len = buffer.len();
        if len == 0 {
            let cut_off = || Explained::error(format!("cut off at line {}", scanner.line));
            return if scanner.depth == 0 { Ok(()) } else { Err(cut_off()) };
        }
        buffer.iter().for_each(|&byte| scanner.push(byte, visit));
        text.consume(len);
        if scanner.text.len() > MOST_ITEM_BYTES {
            return Err(too_large(scanner.line));
        }
    }
}

#[derive(Default)]
struct Scanner {
    line: i64,
    depth: usize,
    in_string: bool,
    escaped: bool,
    /// The depth of the items, while within a list.
    list: Option<usize>,
    /// The depth and the first line of the object whose text is being gathered.
    object: Option<(usize, i64)>,
    text: Vec<u8>,
}

impl Scanner {
    fn push(&mut self, byte: u8, visit: &mut dyn FnMut(&Item<'_>)) {
        if self.object.is_some() && byte != b'\r' {
            self.text.push(byte);
        }
        match byte {
            // No string spans lines, so a damaged one does not swallow the rest.
            b'\n' => (self.line, self.in_string, self.escaped) = (self.line + 1, false, false),
            _ if self.escaped => self.escaped = false,
            b'\\' => self.escaped = self.in_string,
            b'"' => self.in_string = !self.in_string,
            _ if self.in_string => {}
            b'{' => self.open_object(),
            b'[' => self.open_array(),
            b'}' | b']' => self.close(visit),
            _ => {}
        }
    }

    fn open_object(&mut self) {
        if self.object.is_none() && self.depth == self.list.unwrap_or(0) {
            self.object = Some((self.depth, self.line));
            self.text.clear();
            self.text.push(b'{');
        }
        self.depth += 1;
    }

    fn open_array(&mut self) {
        let follows_items_key = || {
            let before = self.text.strip_suffix(b"[").unwrap_or_default().trim_ascii_end();
            before.strip_suffix(b":").is_some_and(|key| key.trim_ascii_end().ends_with(b"\"items\""))
        };
        if self.depth == 0 || self.depth == 1 && self.list.is_none() && follows_items_key() {
            self.list = Some(self.depth + 1);
            self.object = None;
        }
        self.depth += 1;
    }

    fn close(&mut self, visit: &mut dyn FnMut(&Item<'_>)) {
        self.depth = self.depth.saturating_sub(1);
        self.list = self.list.filter(|&items| items <= self.depth);
        if let Some((_, line)) = self.object.take_if(|(depth, _)| *depth == self.depth) {
            visit(&Item { text: &self.text, line, syntax: Syntax::Json });
        }
    }
}
