//! Undoes what runtimes and encoders did to a text, and remembers where each part of it came from.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::compile;

/// What stands before each line of a record: kubectl's prefix, then the header of CRI, of syslog or of
/// `--timestamps`, then that of klog or of Go's `log`. The group is there if the line goes on in the next.
static HEADER: LazyLock<Regex> = LazyLock::new(|| {
    compile(concat!(
        r"^(?:\[pod/\S+\] )?",
        r"(?:[0-9-]{10}T[0-9:.Z+-]+ (?:std(?:out|err) (?:(P)|F)(?: |$)|\S+ \S+\[[0-9]+\]: )?",
        r"|[A-Z][a-z]{2} [ 0-9][0-9] [0-9:.]{8,} \S+ \S+\[[0-9]+\]: )?",
        r"(?:[IWEF][0-9]{4} [0-9:.]+ +[0-9]+ \S+:[0-9]+\] |[0-9/]{10} [0-9:.]{8,} )?",
    ))
});

/// A line of Docker's json-file driver. The second group is there if the line is complete.
static DOCKER: LazyLock<Regex> =
    LazyLock::new(|| compile(r#"^\{"log":"(.*?)(\\n)?","stream":"std(?:out|err)","time":"[^"]*"\}\s*$"#));

/// A colour code in any spelling, or an escape at any depth of JSON, of rsyslog or of XML.
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    compile(concat!(
        r"(?:\x1b|\\+(?:u001[bB]|x1[bB]|033|e)|#033)\[[0-9;]*[mK]",
        r#"|\\+(?:[nrt"'/]|(?:u00|x)[0-7][0-9a-fA-F])|#01[125]|&(?:quot|apos|lt|gt|amp|#34|#39);"#,
    ))
});

static PERCENT_CODE: LazyLock<Regex> = LazyLock::new(|| compile("%(?:25)*[0-7][0-9a-fA-F]"));

/// A piece that was copied from the source, or one ASCII character that was escaped there.
struct Piece {
    decoded: Range<usize>,
    source: Range<usize>,
}

impl Piece {
    fn origin(&self, range: &Range<usize>) -> Range<usize> {
        if self.decoded.len() != self.source.len() {
            return self.source.clone();
        }
        let in_source = |at: usize| self.source.start + (at - self.decoded.start);
        in_source(range.start.max(self.decoded.start))..in_source(range.end.min(self.decoded.end))
    }
}

pub(super) struct Decoded<'a> {
    source: &'a str,
    text: String,
    /// They cover `text`, in order, and none is empty.
    pieces: Vec<Piece>,
}

impl<'a> Decoded<'a> {
    /// The lines without their headers, and joined where a runtime split them.
    pub(super) fn without_envelopes(source: &'a str) -> Self {
        let (mut decoded, mut start) = (Decoded::empty(source), 0);
        for line in source.split_inclusive('\n') {
            let content = line.strip_suffix('\n').unwrap_or(line);
            let (body, is_partial) = body_of(content);
            decoded.copy(start + body.start..start + body.end);
            if !is_partial {
                decoded.copy(start + content.len()..start + line.len());
            }
            start += line.len();
        }
        decoded
    }

    pub(super) fn without_escapes(source: &'a str) -> Self {
        Decoded::replacing(source, &ESCAPE, |escape| match escape.trim_start_matches('\\') {
            colour if colour.contains('[') => None,
            "n" | "#012" => Some('\n'),
            "r" | "#015" => Some('\r'),
            "t" | "#011" => Some('\t'),
            "\"" | "&quot;" | "&#34;" => Some('"'),
            "'" | "&apos;" | "&#39;" => Some('\''),
            "/" => Some('/'),
            "&lt;" => Some('<'),
            "&gt;" => Some('>'),
            "&amp;" => Some('&'),
            code => character_of(code),
        })
    }

    pub(super) fn without_percent_codes(source: &'a str) -> Self {
        Decoded::replacing(source, &PERCENT_CODE, character_of)
    }

    pub(super) fn text(&self) -> &str {
        &self.text
    }

    /// How many times the quote or line end at `at` was escaped.
    pub(super) fn depth(&self, at: usize) -> u32 {
        let Some(piece) = self.pieces_from(at).first() else { return 0 };
        if piece.decoded.len() == piece.source.len() {
            return 0;
        }
        let escape = &self.source[piece.source.clone()];
        match escape.trim_start_matches('\\') {
            // Each level doubles the length of a quote, and a pair of backslashes before it is no escape of it.
            "\"" | "'" => escape.len().trailing_zeros(),
            rest => (escape.len() - rest.len()).max(1).ilog2() + 1,
        }
    }

    /// Where these parts of the text stand in the source, [`merged`].
    pub(super) fn origins(&self, ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
        let mut origins = Vec::new();
        for range in merged(ranges) {
            let pieces = self.pieces_from(range.start).iter().take_while(|piece| piece.decoded.start < range.end);
            origins.extend(pieces.map(|piece| piece.origin(&range)));
        }
        merged(origins)
    }

    fn pieces_from(&self, at: usize) -> &[Piece] {
        &self.pieces[self.pieces.partition_point(|piece| piece.decoded.end <= at)..]
    }

    fn empty(source: &'a str) -> Self {
        Decoded { source, text: String::with_capacity(source.len()), pieces: Vec::new() }
    }

    /// A match without a meaning is left out.
    fn replacing(source: &'a str, pattern: &Regex, meaning: impl Fn(&str) -> Option<char>) -> Self {
        let (mut decoded, mut done) = (Decoded::empty(source), 0);
        for found in pattern.find_iter(source) {
            decoded.copy(done..found.start());
            if let Some(character) = meaning(found.as_str()) {
                decoded.push(character.encode_utf8(&mut [0; 4]), found.range());
            }
            done = found.end();
        }
        decoded.copy(done..source.len());
        decoded
    }

    fn copy(&mut self, range: Range<usize>) {
        let source = self.source;
        self.push(&source[range.clone()], range);
    }

    fn push(&mut self, text: &str, source: Range<usize>) {
        if !text.is_empty() {
            self.pieces.push(Piece { decoded: self.text.len()..self.text.len() + text.len(), source });
            self.text.push_str(text);
        }
    }
}

/// The part of a line that its program wrote, and whether that goes on in the next line.
fn body_of(line: &str) -> (Range<usize>, bool) {
    if let Some(docker) = DOCKER.captures(line)
        && let Some(body) = docker.get(1)
    {
        return (body.range(), docker.get(2).is_none());
    }
    match HEADER.captures(line) {
        Some(header) => (header.get_match().end()..line.len(), header.get(1).is_some()),
        None => (0..line.len(), false),
    }
}

/// The character of an escape that ends in two hex digits.
fn character_of(code: &str) -> Option<char> {
    u8::from_str_radix(code.get(code.len().checked_sub(2)?..)?, 16).ok().map(char::from)
}

/// In order, with those that touch made one and without the empty ones.
pub(super) fn merged(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.retain(|range| !range.is_empty());
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
    ranges
}
