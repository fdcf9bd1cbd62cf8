//! The part of a needle that can be sought in the stored pieces of a record.
//!
//! Where `raw` holds a fragment, the fragment lies in one piece, in the frame's own text, in a time, or across the
//! joint of two of these. The frame alone tells whether any but the first can be.

use logweir_core::frame::{Segment, segments};
use regex::bytes::Regex;

use super::LIKE_ASCII;

/// More would not make it any rarer.
const LONGEST: usize = 64;

/// A piece holds the first five otherwise than `raw` does. The rest stand at the joints of the usual formats.
const DIVIDERS: &str = "\"\\\n\t\r =:,[]{}";

/// The longest substring of `text` that a piece would hold unchanged. It may be empty.
pub(super) fn choose(text: &str, ignores_case: bool) -> &str {
    let substrings = text.split(|c: char| DIVIDERS.contains(c) || ignores_case && !c.is_ascii());
    // In `raw`, such a first letter may be the end of an escape.
    let substrings = substrings.map(|it| it.strip_prefix(['n', 't', 'r', 'N', 'T', 'R']).unwrap_or(it));
    let longest = substrings.max_by_key(|it| it.len()).unwrap_or_default();
    &longest[..longest.floor_char_boundary(LONGEST)]
}

pub(crate) struct Fragment {
    text: String,
    finder: Regex,
}

/// What is known of the first or last byte of a segment.
#[derive(Clone, Copy)]
enum Edge {
    Byte(u8),
    Digit,
    Unknown,
}

impl Edge {
    fn may_be(self, byte: u8) -> bool {
        match self {
            Edge::Byte(own) => own.eq_ignore_ascii_case(&byte),
            Edge::Digit => byte.is_ascii_digit(),
            Edge::Unknown => true,
        }
    }
}

impl Fragment {
    /// `None` if `needle` has nothing to go by.
    pub(crate) fn of(needle: &str, ignores_case: bool) -> Option<Fragment> {
        let text = Some(choose(needle, ignores_case)).filter(|text| !text.is_empty())?;
        let pattern = match ignores_case {
            true => format!("(?i-u:{})|[{}]", regex::escape(text), String::from_iter(LIKE_ASCII)),
            false => regex::escape(text),
        };
        Some(Fragment { text: text.to_owned(), finder: Regex::new(&pattern).ok()? })
    }

    pub(crate) fn is_same(&self, other: &Fragment) -> bool {
        self.finder.as_str() == other.finder.as_str()
    }

    pub(super) fn is_in(&self, text: &[u8]) -> bool {
        self.finder.is_match(text)
    }

    /// Where the first match in `text` begins.
    pub(super) fn find(&self, text: &[u8]) -> Option<usize> {
        self.finder.find(text).map(|found| found.start())
    }

    /// Whether a record with this frame may hold it though none of its pieces does.
    pub(super) fn may_be_in_frame(&self, frame: &[u8]) -> bool {
        let mut before: Option<Edge> = None;
        segments(frame).any(|segment| {
            let (first, last, is_inside) = match segment {
                Segment::Text(text) => (Edge::Byte(text[0]), Edge::Byte(text[text.len() - 1]), self.is_in(text)),
                Segment::Piece => (Edge::Unknown, Edge::Unknown, false),
                Segment::Time { whole, fraction } => (Edge::Digit, Edge::Digit, self.fits_time(whole, fraction)),
            };
            let crosses = |before: Edge| {
                self.text.as_bytes().array_windows().any(|[left, right]| before.may_be(*left) && first.may_be(*right))
            };
            is_inside || before.replace(last).is_some_and(crosses)
        })
    }

    fn fits_time(&self, whole: u8, fraction: u8) -> bool {
        let fits = |text: &str, most: u8| text.len() <= most.into() && text.bytes().all(|byte| byte.is_ascii_digit());
        match self.text.split_once('.') {
            Some((before, after)) => fits(before, whole) && fits(after, fraction),
            None => fits(&self.text, whole.max(fraction)),
        }
    }
}
