//! A parsed object that remembers where each of its parts was written. Every scalar is text.

use std::borrow::Cow;
use std::fmt;

use granit_parser::{Event, Parser, ScalarStyle};
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use crate::time::Time;
use crate::{Labels, Quote};

/// serde_json has the same limit.
const MOST_DEPTH: usize = 128;

#[derive(Debug)]
pub(super) struct Node<'a> {
    /// Bytes of the text, from its key on if it has one. In JSON the end is only sure to be on the right line.
    start: usize,
    end: usize,
    value: Value<'a>,
}

#[derive(Debug)]
enum Value<'a> {
    Null,
    Text(Cow<'a, str>),
    List(Vec<Node<'a>>),
    Map(Vec<(Cow<'a, str>, Node<'a>)>),
}

static ABSENT: Node<'static> = Node::of(Value::Null);

impl<'a> Node<'a> {
    const fn of(value: Value<'a>) -> Node<'a> {
        Node { start: usize::MAX, end: 0, value }
    }

    /// Follows keys that are joined by dots. What is absent reads as null.
    pub(super) fn at(&self, path: &str) -> &Node<'a> {
        path.split('.').fold(self, Node::get)
    }

    pub(super) fn get(&self, key: &str) -> &Node<'a> {
        self.entries().iter().find(|(own, _)| own == key).map_or(&ABSENT, |(_, node)| node)
    }

    /// The first of `paths` that leads to something.
    pub(super) fn any(&self, paths: &[&str]) -> &Node<'a> {
        let is_filled =
            |node: &&Node<'_>| node.exists() && !matches!(&node.value, Value::Text(text) if text.is_empty());
        paths.iter().map(|path| self.at(path)).find(is_filled).unwrap_or(&ABSENT)
    }

    pub(super) fn exists(&self) -> bool {
        !matches!(self.value, Value::Null)
    }

    pub(super) fn entries(&self) -> &[(Cow<'a, str>, Node<'a>)] {
        if let Value::Map(entries) = &self.value { entries } else { &[] }
    }

    pub(super) fn items(&self) -> &[Node<'a>] {
        if let Value::List(items) = &self.value { items } else { &[] }
    }

    pub(super) fn text(&self) -> &str {
        if let Value::Text(text) = &self.value { text } else { "" }
    }

    pub(super) fn owned(&self) -> String {
        self.text().to_owned()
    }

    pub(super) fn is_true(&self) -> bool {
        self.text().eq_ignore_ascii_case("true")
    }

    pub(super) fn number<T: std::str::FromStr>(&self) -> Option<T> {
        self.text().parse().ok()
    }

    pub(super) fn time(&self) -> Option<Time> {
        crate::time::nanoseconds(self.text().parse().ok()?)
    }

    pub(super) fn labels(&self) -> Labels {
        self.entries().iter().map(|(key, value)| (key.to_string(), value.owned())).collect()
    }

    fn cover(&mut self, start: usize, end: usize) {
        (self.start, self.end) = (self.start.min(start), self.end.max(end));
    }

    fn add(&mut self, key: Option<Node<'a>>, mut child: Node<'a>) {
        key.iter().for_each(|key| child.cover(key.start, key.end));
        self.cover(child.start, child.end);
        match (&mut self.value, key.map(|key| key.value)) {
            (Value::List(items), _) => items.push(child),
            (Value::Map(entries), Some(Value::Text(key))) => entries.push((key, child)),
            _ => {}
        }
    }

    pub(super) fn of_json(text: &'a str) -> Option<Node<'a>> {
        let mut parser = serde_json::Deserializer::from_str(text);
        Json(text).deserialize(&mut parser).ok().filter(|_| parser.end().is_ok())
    }

    pub(super) fn of_yaml(text: &'a str) -> Option<Node<'a>> {
        // The collections that are open, each with the key that waits for its value.
        let mut open = vec![(Node::of(Value::List(Vec::new())), None)];
        for event in Parser::new_from_str(text) {
            let (event, span) = event.ok()?;
            let node = match event {
                Event::Scalar { value, style, .. } => {
                    let is_null = matches!(style, ScalarStyle::Plain { .. }) && matches!(&*value, "" | "~" | "null");
                    let mut node = Node::of(if is_null { Value::Null } else { Value::Text(value) });
                    span.byte_range().filter(|_| !is_null).inspect(|range| node.cover(range.start, range.end));
                    node
                }
                // Kubernetes writes no aliases, and following them would let a small file grow without bound.
                Event::Alias { .. } => Node::of(Value::Null),
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => open.pop()?.0,
                Event::SequenceStart { .. } | Event::MappingStart { .. } => {
                    let is_list = matches!(event, Event::SequenceStart { .. });
                    open.push((Node::of(if is_list { Value::List(Vec::new()) } else { Value::Map(Vec::new()) }), None));
                    (open.len() <= MOST_DEPTH).then_some(())?;
                    continue;
                }
                _ => continue,
            };
            match open.last_mut()? {
                (Node { value: Value::Map(_), .. }, key @ None) => *key = Some(node),
                (parent, key) => parent.add(key.take(), node),
            }
        }
        let Value::List(documents) = open.pop()?.0.value else { return None };
        Some(documents.into_iter().next().unwrap_or(Node::of(Value::Null)))
    }
}

/// Reads JSON, and learns positions from the strings that borrow from this text.
#[derive(Clone, Copy)]
struct Json<'a>(&'a str);

impl<'a> DeserializeSeed<'a> for Json<'a> {
    type Value = Node<'a>;

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<Node<'a>, D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! visit_as_text {
    ($($name:ident: $kind:ty),*) => {
        $(fn $name<E>(self, value: $kind) -> Result<Node<'a>, E> {
            Ok(Node::of(Value::Text(value.to_string().into())))
        })*
    };
}

impl<'a> Visitor<'a> for Json<'a> {
    type Value = Node<'a>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    visit_as_text!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<Node<'a>, E> {
        Ok(Node::of(Value::Null))
    }

    fn visit_borrowed_str<E>(self, text: &'a str) -> Result<Node<'a>, E> {
        let start = text.as_ptr().addr() - self.0.as_ptr().addr();
        Ok(Node { start, end: start + text.len(), value: Value::Text(text.into()) })
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut items: A) -> Result<Node<'a>, A::Error> {
        let mut list = Node::of(Value::List(Vec::new()));
        while let Some(item) = items.next_element_seed(self)? {
            list.add(None, item);
        }
        Ok(list)
    }

    fn visit_map<A: MapAccess<'a>>(self, mut entries: A) -> Result<Node<'a>, A::Error> {
        let mut map = Node::of(Value::Map(Vec::new()));
        while let Some(mut key) = entries.next_key_seed(self)? {
            if key.text() == "managedFields" {
                entries.next_value::<IgnoredAny>()?;
                continue;
            }
            let value = entries.next_value_seed(self)?;
            key.end += value.text().len();
            map.add(Some(key), value);
        }
        Ok(map)
    }
}

/// The text that a tree was parsed from.
#[derive(Clone, Copy)]
pub(super) struct Document<'a> {
    pub(super) text: &'a str,
    pub(super) first_line: i64,
}

impl Document<'_> {
    /// How far the end of a line is looked for. The position of a text with escapes is only roughly known.
    const MARGIN: usize = 640;

    /// The lines of `node`. Empty if it is absent.
    pub(super) fn quote(self, node: &Node<'_>) -> Quote {
        self.quote_all([node])
    }

    /// The lines from the first of `nodes` to the last.
    pub(super) fn quote_all<'n>(self, nodes: impl IntoIterator<Item = &'n Node<'n>>) -> Quote {
        let (start, end) = nodes.into_iter().fold((usize::MAX, 0), |all, it| (all.0.min(it.start), all.1.max(it.end)));
        if start > end {
            return Quote::default();
        }
        let (text, start) = (self.text, self.text.floor_char_boundary(start));
        let end = start + text[start..text.floor_char_boundary(end)].trim_end().len();
        let before = text[..start].trim_end_matches([' ', '\t', '-', '"']);
        let after = &text[end..text.floor_char_boundary(end + Self::MARGIN)];
        // Where several keys share a line, as in compact JSON, the next may be a secret.
        let (start, ends) = match before.is_empty() || before.ends_with('\n') {
            true => (before.len(), &['\n'][..]),
            false => (start - usize::from(text[..start].ends_with('"')), &['\n', ',', '}'][..]),
        };
        let end = end + after.find(ends).unwrap_or(if after.len() < Self::MARGIN { after.len() } else { 0 });
        Quote::new(self.line_at(start), &text[start..end])
    }

    pub(super) fn line(self, node: &Node<'_>) -> i64 {
        self.line_at(node.start.min(self.text.len()))
    }

    fn line_at(self, offset: usize) -> i64 {
        self.first_line + memchr::memchr_iter(b'\n', &self.text.as_bytes()[..offset]).count() as i64
    }
}
