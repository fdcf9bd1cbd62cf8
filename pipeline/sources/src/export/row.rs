//! Finds the text, the time and the writer among the members of one row.

use std::io::{self, Write};

use logweir_parsers::{Level, ROW_MARK};
use serde_json::Value;

use super::keys::Role;
use super::members::{Member, Object, flatten, text_of};
use super::time::Time;
use crate::layout::origin_of;

/// What every spooled row begins with after its mark, so that sorting needs no parser.
pub(super) const ORDER_KEY: &str = "{\"order\":";

/// Beside `message`, these show that a collector has spread the keys of a JSON line over the row.
const BODY_KEYS: [&str; 9] =
    ["ts", "logger", "logger_name", "loggerName", "caller", "err", "error", "stacktrace", "stack_trace"];

/// The parts of a writer, by their keys in the envelope.
const NAMES: [(&str, Role); 6] = [
    ("host", Role::Host),
    ("namespace", Role::Namespace),
    ("pod", Role::Pod),
    ("container", Role::Container),
    ("app", Role::App),
    ("stream", Role::Stream),
];

#[derive(Default)]
pub(super) struct Row {
    /// Where it begins in the user's file.
    line: u64,
    pub(super) text: String,
    time: Option<Time>,
    level: Option<Level>,
    /// In the order of [`NAMES`].
    names: [Option<String>; NAMES.len()],
    is_partial: bool,
    fields: Vec<Member>,
    evidence: Evidence,
}

/// Whether a row shows that its file is an export, and not a program's own JSON.
#[derive(Clone, Copy, Default)]
enum Evidence {
    #[default]
    None,
    IfTextIsLogLine,
    Plain,
}

impl Row {
    /// A line among the rows that is none.
    pub(super) fn bare(line: u64, text: &str) -> Row {
        Row { line, text: text.to_owned(), ..Row::default() }
    }

    /// `is_listed` says that it stands in a list or a table, as no program writes its log.
    pub(super) fn new(line: u64, members: Vec<Member>, is_listed: bool) -> Row {
        let mut members = with_inner_row(members);
        let text = lokis_line(&members).or_else(|| best(&members, Role::Text, as_text));
        let text_key = text.as_ref().map(|(at, _)| members[*at].key.clone()).unwrap_or_default();
        let has_body_keys = || members.iter().any(|member| BODY_KEYS.contains(&member.key.as_str()));
        let is_spread = text.is_none() || text_key == "msg" || text_key == "message" && has_body_keys();
        let is_from_collector = members.iter().any(Member::is_telling);
        let has_level_key = members.iter().any(|member| member.has(Role::Level));
        let time = best(&members, Role::Time, |member| Time::read(&text_of(&member.value)));
        let is_dockers = text_key == "log" && time.as_ref().is_some_and(|(at, _)| members[*at].key == "time");
        let mut row = Row {
            line,
            time: time.map(|(_, time)| time),
            level: level(&members, &text_key),
            is_partial: members.iter().any(|member| member.has(Role::Piece) && member.value == "P"),
            ..Row::default()
        };
        row.take_names(&mut members, is_spread);

        let [_, _, pod, container, ..] = &row.names;
        row.evidence = match &text {
            None => Evidence::None,
            Some(_) if is_from_collector || pod.is_some() && container.is_some() && !has_level_key => Evidence::Plain,
            Some(_) if row.time.is_none() => Evidence::None,
            Some((_, text)) if is_listed || text_key == "line" && text.contains(' ') => Evidence::Plain,
            Some(_) if has_level_key || is_spread || is_dockers && pod.is_none() => Evidence::None,
            Some(_) if text_key == "log" => Evidence::Plain,
            Some(_) => Evidence::IfTextIsLogLine,
        };

        members.retain(|member| !is_bookkeeping(member));
        match text.filter(|_| !is_spread) {
            Some((_, text)) => {
                let is_taken = |member: &Member| match member.known.map(|known| known.role) {
                    Some(Role::Text) => member.key == text_key,
                    Some(Role::Time) => Time::read(&text_of(&member.value)).is_some(),
                    Some(Role::Level) => as_level(member).is_some(),
                    _ => false,
                };
                let is_copied = |key: &str| text.starts_with('{') && text.contains(&format!("\"{key}\":"));
                members.retain(|member| !is_taken(member) && !is_copied(&member.key));
                (row.text, row.fields) = (text, members);
            }
            None => {
                let mut body = Object::new();
                for Member { key, value, .. } in members {
                    body.entry(key).or_insert(value);
                }
                row.text = Value::Object(body).to_string();
            }
        }
        row
    }

    /// Among the keys of a program's own line, `pod` is what it speaks of and not who it is.
    fn take_names(&mut self, members: &mut Vec<Member>, is_spread: bool) {
        for (name, (_, role)) in self.names.iter_mut().zip(NAMES) {
            let counts = |member: &Member| !is_spread || member.is_telling() || role == Role::Stream;
            if let Some((at, found)) = best(members, role, |member| as_name(member).filter(|_| counts(member))) {
                members.remove(at);
                *name = Some(found);
            }
        }
        let [_, namespace, pod @ None, container, ..] = &mut self.names else { return };
        let of_file = |member: &Member| {
            // A collector's tag is the file's path with dots for slashes.
            let path = member.value.as_str()?.replace("var.log.containers.", "/containers/");
            Some(origin_of(&path)).filter(|origin| origin.pod.is_some())
        };
        match best(members, Role::Path, of_file).or_else(|| best(members, Role::LogStream, of_file)) {
            Some((_, origin)) => (*namespace, *pod, *container) = (origin.namespace, origin.pod, origin.container),
            None => *pod = best(members, Role::LogStream, as_name).map(|(_, name)| name),
        }
    }

    /// It had only a service's bookkeeping, as the last row of Splunk's has.
    pub(super) fn is_empty(&self) -> bool {
        self.time.is_none() && self.text == "{}"
    }

    pub(super) fn nanos(&self) -> Option<i64> {
        self.time.as_ref().map(|time| time.nanos)
    }

    pub(super) fn is_telling(&self) -> bool {
        match self.evidence {
            Evidence::None => false,
            Evidence::IfTextIsLogLine => crate::envelope::starts_with_time(self.text.as_bytes()),
            Evidence::Plain => true,
        }
    }

    /// Writes the line that the parsers read as a row.
    pub(super) fn write(&self, order: i64, out: &mut dyn Write) -> io::Result<()> {
        write!(out, "{ROW_MARK}{ORDER_KEY}{order},\"line\":{}", self.line)?;
        let facts = [
            ("time", self.time.as_ref().map(|time| time.text.as_str())),
            ("level", self.level.map(Level::as_str)),
            ("partial", self.is_partial.then_some("")),
            ("text", Some(self.text.as_str())),
        ];
        let names = NAMES.iter().zip(&self.names).map(|((key, _), name)| (*key, name.as_deref()));
        for (key, value) in names.chain(facts) {
            if let Some(value) = value {
                write_member(key, value, out)?;
            }
        }
        for field in &self.fields {
            write_member(&format!(".{}", field.key), &text_of(&field.value), out)?;
        }
        out.write_all(b"}\n")
    }
}

fn write_member(key: &str, value: &str, out: &mut dyn Write) -> io::Result<()> {
    out.write_all(b",")?;
    serde_json::to_writer(&mut *out, key)?;
    out.write_all(b":")?;
    Ok(serde_json::to_writer(out, value)?)
}

/// Of the members with `role` that `read` accepts, the place and the reading of the one with the best key.
pub fn best<T>(members: &[Member], role: Role, read: impl Fn(&Member) -> Option<T>) -> Option<(usize, T)> {
    let candidates = members.iter().enumerate().filter(|(_, member)| member.has(role));
    let accepted = candidates.filter_map(|(at, member)| Some((member.known?.rank, at, read(member)?)));
    accepted.min_by_key(|(rank, ..)| *rank).map(|(_, at, value)| (at, value))
}

/// A service may keep a collector's whole record as its text, as CloudWatch does with fluent-bit's.
fn with_inner_row(mut members: Vec<Member>) -> Vec<Member> {
    let inner = best(&members, Role::Text, |member| {
        let text = member.value.as_str().filter(|text| text.starts_with('{') && text.contains("\"kubernetes\""))?;
        let inner = flatten(serde_json::from_str(text).ok()?);
        inner.iter().any(|member| member.has(Role::Pod) && member.is_telling()).then_some(inner)
    });
    let Some((at, mut inner)) = inner else { return members };
    members.remove(at);
    inner.append(&mut members);
    inner
}

/// Loki's `line` comes before the labels that a query took out of it, such as `msg`. A program's is a number.
fn lokis_line(members: &[Member]) -> Option<(usize, String)> {
    let (at, first) = members.iter().enumerate().find(|(_, member)| member.has(Role::Text))?;
    let is_line = first.key.eq_ignore_ascii_case("line");
    Some((at, as_text(first).filter(|text| is_line && text.contains([' ', '{']))?))
}

fn as_text(member: &Member) -> Option<String> {
    match &member.value {
        Value::String(text) => {
            let line = text.strip_suffix('\n').map_or(text.as_str(), |line| line.trim_end_matches('\r'));
            Some(line.to_owned())
        }
        body @ Value::Object(_) => Some(body.to_string()),
        _ => None,
    }
}

pub fn as_name(member: &Member) -> Option<String> {
    // Datadog's CSV has names in quotes of their own.
    let name = Some(member.value.as_str()?.trim_matches('"')).filter(|name| !name.is_empty())?;
    let name = if member.key.starts_with("source") { name.strip_prefix("kube:container:")? } else { name };
    (!member.has(Role::Stream) || matches!(name, "stdout" | "stderr")).then(|| name.to_owned())
}

pub fn as_level(member: &Member) -> Option<Level> {
    let value = text_of(&member.value);
    if member.key == "PRIORITY" { Level::from_syslog(value.parse().ok()?) } else { Level::from_name(&value) }
}

fn level(members: &[Member], text_key: &str) -> Option<Level> {
    // Google Cloud calls whatever a container writes to standard error an error.
    let is_stderr = |member: &Member| member.key == "logName" && text_of(&member.value).ends_with("/stderr");
    if text_key == "textPayload" && members.iter().any(is_stderr) {
        return None;
    }
    best(members, Role::Level, as_level).map(|(_, level)| level)
}

/// What a collector adds of a pod beside its name, such as annotations, would be the same in each of its records.
fn is_bookkeeping(member: &Member) -> bool {
    member.has(Role::Noise) || member.has(Role::Piece) || member.key.starts_with("kubernetes.")
}
