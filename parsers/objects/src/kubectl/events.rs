//! The Events of `kubectl get events`, `kubectl events`, and the end of a description.

use super::Line;
use super::lines::Command;
use super::table::{Row, Table};
use super::time::age;
use crate::time::Time;
use crate::{Entry, Event, ObjectRef, kind_named};

#[derive(Clone, Copy)]
pub(super) struct Reading<'a> {
    /// What all lines are slices of.
    pub(super) text: &'a str,
    pub(super) now: Option<Time>,
}

pub(super) fn of_table(
    table: &Table<'_>,
    command: &Command<'_>,
    reading: Reading<'_>,
    visit: &mut dyn FnMut(Entry<'_>),
) {
    for (mut event, _, row) in events(table, "LAST SEEN", "SOURCE", reading) {
        // Before 1.13 the kind had a column of its own, and the Event's name began with the object's.
        let old = (row.get("KIND"), row.get("NAME").rsplit_once('.').map_or("", |(name, _)| name));
        let (kind, name) = row.get("OBJECT").split_once('/').unwrap_or(old);
        (event.kind, event.name, event.field_path) = (kind_named(kind).unwrap_or(kind), name, row.get("SUBOBJECT"));
        event.namespace = if row.has("NAMESPACE") { row.get("NAMESPACE") } else { command.namespace.unwrap_or("") };
        visit(Entry::Event(Box::new(event)));
    }
}

/// `lines` may lack their header. Returns the greatest age among them.
pub(super) fn of_description(
    lines: &[Line<'_>],
    about: &ObjectRef,
    reading: Reading<'_>,
    visit: &mut dyn FnMut(Entry<'_>),
) -> Option<Time> {
    let has_header = lines.first().is_some_and(|line| line.text.contains("Reason") && line.text.ends_with("Message"));
    let table = if has_header { Table::of(lines) } else { Table::under("Type Reason Age From Message", lines) };
    let mut oldest = None;
    for (mut event, age, _) in events(&table, "AGE", "FROM", reading) {
        (event.kind, event.name) = (&about.kind, &about.name);
        event.namespace = about.namespace.as_deref().unwrap_or_default();
        oldest = oldest.max(age);
        visit(Entry::Event(Box::new(event)));
    }
    oldest
}

/// Each with its first age and its row. A row that is no Event goes on with the message before it.
fn events<'a>(
    table: &'a Table<'a>,
    seen: &str,
    source: &str,
    reading: Reading<'a>,
) -> Vec<(Event<'a>, Option<Time>, Row<'a>)> {
    let offset = |part: &str| part.as_ptr().addr().wrapping_sub(reading.text.as_ptr().addr());
    let mut events: Vec<(Event<'a>, _, _)> = Vec::new();
    for row in table.rows() {
        if let Some((event, age)) = event(&row, seen, source, reading.now) {
            events.push((event, age, row));
        } else if let Some((event, ..)) = events.last_mut() {
            let end = offset(row.line.text) + row.line.text.len();
            for part in [&mut event.raw, &mut event.message] {
                *part = reading.text.get(offset(part)..end).unwrap_or(part);
            }
        }
    }
    events
}

/// With its age when it was first seen. `None` for a further line of a message.
fn event<'a>(row: &Row<'a>, seen: &str, source: &str, now: Option<Time>) -> Option<(Event<'a>, Option<Time>)> {
    let severity = Some(row.get("TYPE")).filter(|severity| matches!(*severity, "Normal" | "Warning"))?;
    // `2m3s (x812 over 3h)`
    let mut words = row.get(seen).split([' ', '(', ')']).filter(|word| !word.is_empty());
    let last = words.next().and_then(age);
    let count = words.next().and_then(|word| word.strip_prefix('x')).unwrap_or(row.get("COUNT"));
    let first = age(words.nth(1).unwrap_or(row.get("FIRST SEEN"))).or(last);
    let ago = |age: Option<Time>| now?.checked_sub(age?);
    let (component, host) = row.get(source).split_once(", ").unwrap_or((row.get(source), ""));
    let first_time = ago(first).and_then(|time| jiff::Timestamp::from_nanosecond(time.into()).ok());
    let event = Event {
        raw: row.line.text,
        line: row.line.number,
        severity,
        reason: row.get("REASON"),
        message: row.get("MESSAGE"),
        component,
        host,
        count: count.parse::<i32>().map_or(1, |count| count.max(1).into()),
        first: first_time.map(|time| time.to_string()).unwrap_or_default(),
        last: ago(last),
        is_aged: true,
        ..Event::default()
    };
    Some((event, first))
}
