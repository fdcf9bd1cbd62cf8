//! What `kubectl get` and `kubectl describe` print, in a file or among the other lines of a paste.
//!
//! `lines` tells which lines are kubectl's. A `table` gives `rows` or `events`; a description is parsed into an
//! `outline`, from which `described` makes the object.

mod described;
mod described_pod;
mod events;
mod lines;
mod outline;
mod rows;
mod table;
mod time;

use self::lines::{Command, Role};
pub use self::lines::{KubectlLines, LogsCommand};
use crate::time::Time;
use crate::{Entry, ObjectRef};

/// A line and its number.
#[derive(Clone, Copy)]
struct Line<'a> {
    number: i64,
    text: &'a str,
}

/// Visits the objects and Events in `text`. Ages, such as `41m`, count back from `now`.
///
/// Without `now`, nothing gets a time from its age, and `Object::updated` is the least that `now` can be.
pub fn read_kubectl(text: &str, first_line: i64, now: Option<Time>, visit: &mut dyn FnMut(Entry<'_>)) {
    let mut classifier = KubectlLines::default();
    let mut blocks: Vec<(Role, Vec<Line<'_>>)> = Vec::new();
    for (number, text) in (first_line..).zip(text.trim_start_matches('\u{feff}').lines()) {
        let line = Line { number, text: text.trim_end() };
        match (classifier.role(line.text), blocks.last_mut()) {
            (Some(Role::More), Some((_, lines))) => lines.push(line),
            (Some(role), _) => blocks.push((role, vec![line])),
            (None, _) => {}
        }
    }
    let (mut command, reading) = (Command::default(), events::Reading { text, now });
    let is_listed = blocks.iter().filter(|(role, _)| *role == Role::Description).count() > 1;
    for (role, lines) in &blocks {
        match role {
            Role::Command => command = Command::of(lines[0].text).unwrap_or_default(),
            Role::Header => {
                let table = table::Table::of(lines);
                if table.has("REASON") && table.has("MESSAGE") {
                    events::of_table(&table, &command, reading, visit);
                } else {
                    rows::objects(&table, &command, now).for_each(|it| visit(Entry::Object(Box::new(it))));
                }
            }
            Role::Description => {
                let outline = outline::Outline::of(lines);
                let mut object = described::object(&outline, &command);
                let oldest = events::of_description(outline.get("Events").body(), &object.id, reading, visit);
                let aged = object.created.zip(oldest).map(|(created, age)| created.saturating_add(age));
                (object.is_listed, object.updated) = (is_listed, object.updated.max(aged));
                visit(Entry::Object(Box::new(object)));
            }
            Role::LoneEvents => {
                events::of_description(lines, &ObjectRef::default(), reading, visit);
            }
            Role::More => {}
        }
    }
}
