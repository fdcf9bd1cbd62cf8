//! A description as a tree of `Key: value`, nested by indentation.

use super::Line;
use super::time::time;
use crate::Quote;
use crate::time::Time;

/// A line, and the lines that are indented under it.
#[derive(Clone, Copy, Default)]
pub(super) struct Outline<'a> {
    head: Option<Line<'a>>,
    body: &'a [Line<'a>],
    /// `head` and `body`.
    lines: &'a [Line<'a>],
}

fn indent(line: &Line<'_>) -> usize {
    line.text.len() - line.text.trim_start().len()
}

impl<'a> Outline<'a> {
    pub(super) fn of(lines: &'a [Line<'a>]) -> Outline<'a> {
        Outline { head: None, body: lines, lines }
    }

    pub(super) fn children(&self) -> impl Iterator<Item = Outline<'a>> + use<'a> {
        let mut rest = self.body;
        std::iter::from_fn(move || {
            rest = &rest[rest.iter().position(|line| !line.text.is_empty())?..];
            // The further lines of a message stand at the margin, and end nothing.
            let is_within = |line: &&Line<'_>| {
                indent(line) > indent(&rest[0]) || line.text.is_empty() || line.text.starts_with(',')
            };
            let lines;
            (lines, rest) = rest.split_at(1 + rest[1..].iter().take_while(is_within).count());
            Some(Outline { head: Some(lines[0]), body: &lines[1..], lines })
        })
    }

    /// What is absent is empty.
    pub(super) fn get(&self, key: &str) -> Outline<'a> {
        self.children().find(|child| child.key() == key).unwrap_or_default()
    }

    pub(super) fn has(&self, key: &str) -> bool {
        self.get(key).exists()
    }

    pub(super) fn exists(&self) -> bool {
        self.head.is_some()
    }

    pub(super) fn body(&self) -> &'a [Line<'a>] {
        self.body
    }

    /// The whole of its first line.
    pub(super) fn text(&self) -> &'a str {
        self.head.map_or("", |line| line.text.trim())
    }

    pub(super) fn key(&self) -> &'a str {
        self.text().split_once(':').map_or(self.text(), |(key, _)| key)
    }

    /// What follows the key on its line.
    pub(super) fn value(&self) -> &'a str {
        let value = self.text().split_once(':').map_or("", |(_, value)| value.trim());
        if matches!(value, "<none>" | "<unset>") { "" } else { value }
    }

    /// The value and the lines under it.
    pub(super) fn values(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        [self.value()].into_iter().chain(self.body.iter().map(|line| line.text.trim())).filter(|it| !it.is_empty())
    }

    pub(super) fn time(&self) -> Option<Time> {
        time(self.value())
    }

    pub(super) fn quote(&self) -> Quote {
        self.quote_between(self, self)
    }

    /// Its lines from `first` to `last`, of which one may be absent.
    pub(super) fn quote_between(&self, first: &Outline<'_>, last: &Outline<'_>) -> Quote {
        let (Some(from), Some(to)) =
            (first.lines.first().or(last.lines.first()), last.lines.last().or(first.lines.last()))
        else {
            return Quote::default();
        };
        let lines = self.lines.iter().filter(|line| (from.number..=to.number).contains(&line.number));
        Quote::new(from.number, &lines.map(|line| line.text).collect::<Vec<_>>().join("\n"))
    }
}
