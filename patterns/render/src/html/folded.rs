//! A long list, of which the end is folded away.

/// Beyond these, a page would be too large to pass on.
const MOST_FOLDED: usize = 2000;

pub(super) struct Folded<T> {
    pub(super) shown: Vec<T>,
    pub(super) rest: Vec<T>,
    /// How many the page does not have at all.
    pub(super) left_out: usize,
}

impl<T> Folded<T> {
    /// Shows `shown` of `items`, or with `all` all of them. `make` is told whether its item is among the rest.
    pub(super) fn new<I>(items: Vec<I>, shown: usize, all: bool, make: impl Fn(I, bool) -> T) -> Folded<T> {
        let mut items = items.into_iter();
        let shown = items.by_ref().take(if all { usize::MAX } else { shown }).map(|it| make(it, false)).collect();
        let rest = items.by_ref().take(MOST_FOLDED).map(|it| make(it, true)).collect();
        Folded { shown, rest, left_out: items.len() }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.shown.is_empty() && self.rest.is_empty() && self.left_out == 0
    }
}
