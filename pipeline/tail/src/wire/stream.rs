//! Lines under one set of labels: a stream of Loki's, or the records of a resource in OTLP.

use std::borrow::Cow;

use foldhash::HashSet;
use logweir_parsers::{Field, Level, journal_keys, parse_time};
use logweir_sources::export::{Member, Role};

use super::chunk::ChunkWriter;
use super::event::{Event, is_body_key};
use super::value::{Members, Value, utf8};
use super::writer::{About, CLUSTER, SERVICE, Writer};
use crate::reject::Rejection;

/// Keys and their values. A map or an array is JSON.
pub(super) type Labels = Vec<(String, String)>;

#[derive(Default)]
pub(super) struct Line<'a> {
    pub(super) text: &'a [u8],
    pub(super) time: Option<i64>,
    /// `time` is when the line was written, and not just when it was read.
    pub(super) is_exact: bool,
    pub(super) level: Option<Level>,
    /// More of the stream's labels, for this line alone.
    pub(super) labels: Labels,
    /// What the program or a collector adds to the text.
    pub(super) attributes: Labels,
}

pub(super) struct Stream {
    writer: Writer,
    /// No key comes twice here, nor in `scope`.
    fields: Vec<Member>,
    scope: Labels,
}

impl Stream {
    pub(super) fn new(labels: Labels) -> Stream {
        let (mut writer, mut fields) = (Writer::default(), members_of(distinct(labels)));
        writer.learn(&mut fields, About::Writer);
        Stream { writer, fields, scope: Labels::new() }
    }

    /// Gives further fields to the lines that follow.
    pub(super) fn set_scope(&mut self, labels: Labels) {
        self.scope = distinct(labels);
    }

    pub(super) fn push(&self, line: Line<'_>, chunk: &mut ChunkWriter) -> Result<(), Rejection> {
        let Line { text, time, is_exact, level, labels, mut attributes } = line;
        let mut writer = self.writer.clone();
        let mut object = str::from_utf8(text).ok().and_then(object_of).unwrap_or_default();
        let mut event = if is_collectors_record(&object) {
            let event = Event::new(time, std::mem::take(&mut object))?;
            attributes.extend(labels_of(&event.fields, "")?);
            if let Some(Value::Json(map)) = event.kubernetes {
                attributes.push(("kubernetes".to_owned(), map.to_owned()));
            }
            event
        } else {
            Event { text: text.into(), received: time, ..Event::default() }
        };
        event.is_exact |= is_exact && event.received.is_some();

        writer.level = level.or(event.level);
        let mut own = members_of(labels);
        writer.learn(&mut own, About::Writer);
        let pod_labels = take_pod(&mut attributes, &mut writer);
        let mut attributes = members_of(attributes);
        self.keep_cluster(&mut attributes);
        writer.learn(&mut attributes, About::Record);
        let [host, namespace, pod, container, stream] = &writer.names;
        event.level = writer.level.or(self.writer.level);
        event.stream = event.stream.take().or(stream.as_deref().map(|name| Cow::Borrowed(name.as_bytes())));
        if event.stream.is_some() {
            take_envelope(&mut attributes, &mut event);
        }
        // A collector that parses JSON copies the keys out of the text.
        if !attributes.is_empty() {
            let copied: HashSet<&[u8]> = object.iter().map(|(key, _)| &**key).collect();
            attributes.retain(|member| !copied.contains(member.key.as_bytes()));
        }
        let app = writer.app().filter(|_| event.app.is_none());
        event.app = event.app.take().or(app.map(|name| Cow::Borrowed(name.as_bytes())));

        let own: Vec<Field<'_>> = own.iter().chain(&attributes).map(field_of).collect();
        chunk.push_of_stream([host, namespace, pod, container], &self.shared(app, &pod_labels, &own), &event, &own)
    }

    /// The fields that a line has from its stream, where it has none of its `own` by the same key.
    fn shared<'a>(&'a self, app: Option<&'a str>, pod_labels: &'a Labels, own: &[Field<'_>]) -> Vec<Field<'a>> {
        // This field tells the parsers that the app is not from a syslog header.
        let service = app.map(|value| Field { key: SERVICE, value });
        let labels = self.scope.iter().chain(pod_labels).map(|(key, value)| Field { key, value });
        let fields = self.fields.iter().map(field_of).filter(|field| app.is_none() || field.key != SERVICE);
        let own: HashSet<&str> = own.iter().map(|field| field.key).collect();
        service.into_iter().chain(labels).chain(fields).filter(|field| !own.contains(field.key)).collect()
    }

    /// Keeps a cluster that a record speaks of, such as a database's, from taking the place of the stream's.
    fn keep_cluster(&self, attributes: &mut [Member]) {
        if let Some(named) = attributes.iter_mut().find(|member| member.key == CLUSTER)
            && self.fields.iter().any(|field| field.key == CLUSTER && field.value != named.value)
        {
            named.key.insert_str(0, "attributes.");
        }
    }
}

/// The members of a JSON object, with `prefix` before each key.
pub(super) fn labels_of(members: &Members<'_>, prefix: &str) -> Result<Labels, Rejection> {
    let mut labels = Labels::with_capacity(members.len());
    for (key, value) in members {
        labels.push((format!("{prefix}{}", utf8(key, "\\")), utf8(&value.text()?, "\\").into_owned()));
    }
    Ok(labels)
}

fn distinct(mut labels: Labels) -> Labels {
    let mut seen = HashSet::default();
    labels.retain(|(key, _)| seen.insert(key.clone()));
    labels
}

fn members_of(labels: Labels) -> Vec<Member> {
    labels.into_iter().map(|(key, value)| Member::new(key, value)).collect()
}

fn field_of(member: &Member) -> Field<'_> {
    Field { key: &member.key, value: member.value.as_str().unwrap_or_default() }
}

fn object_of(text: &str) -> Option<Members<'_>> {
    Some(Value::Json(text)).filter(|value| value.is_map())?.members().ok()
}

/// Whether a JSON line is the whole record of fluent-bit, Vector or the journal, and not a program's own line.
fn is_collectors_record(object: &Members<'_>) -> bool {
    let value = |name: &str| object.iter().find(|(key, _)| **key == *name.as_bytes()).map(|(_, value)| *value);
    let has = |name: &str| value(name).is_some();
    let is_text = |name: &str| matches!(value(name), Some(Value::Json(text)) if text.starts_with('"'));
    let has_pod = matches!(value("kubernetes"), Some(Value::Json(map)) if map.contains("\"pod_name\""));
    // The parsers open Docker's envelope, and join its pieces.
    let is_dockers = object.len() == 3 && *object[0].0 == *b"log" && has("stream") && has("time");
    let is_programs = || has("message") || object.iter().any(|(key, _)| is_body_key(key));
    has_pod
        || (has("_p") && has("stream"))
        || (is_text("log") && !is_dockers && !is_programs())
        || (is_text("message") && has("source_type"))
        || (is_text(journal_keys::MESSAGE)
            && [journal_keys::PRIORITY, journal_keys::HOST, journal_keys::APP[0]].into_iter().any(has))
}

/// Takes the `kubernetes` map of a collector out of `attributes`, and returns the pod's labels.
fn take_pod(attributes: &mut Labels, writer: &mut Writer) -> Labels {
    let at = attributes.iter().position(|(key, _)| key == "kubernetes");
    let Some((at, (mut names, labels))) = at.and_then(|at| Some((at, pod_of(&attributes[at].1)?))) else {
        return Labels::new();
    };
    attributes.remove(at);
    writer.learn(&mut names, About::Record);
    labels
}

/// The keys of a map that names a pod, and the pod's labels.
fn pod_of(map: &str) -> Option<(Vec<Member>, Labels)> {
    let (labels, mut names): (Members<'_>, Members<'_>) =
        object_of(map)?.into_iter().partition(|(key, _)| matches!(&**key, b"labels" | b"pod_labels"));
    names.retain(|(_, value)| !value.is_map());
    let names = members_of(labels_of(&names, "kubernetes.").ok()?);
    let labels = labels.first().and_then(|(_, map)| map.members().ok()).unwrap_or_default();
    let labels = labels_of(&labels, "labels.").ok()?;
    names.iter().any(|name| name.has(Role::Pod)).then_some((names, labels))
}

/// Takes what a collector has left of a container runtime's envelope. The collector has joined the pieces of a line.
fn take_envelope(attributes: &mut Vec<Member>, event: &mut Event<'_>) {
    attributes.retain(|member| match (member.key.as_str(), member.value.as_str()) {
        ("logtag" | "_p", Some("P" | "F")) => false,
        ("time", Some(time)) if event.time.is_none() && time.contains('T') && parse_time(time).is_some() => {
            event.time = Some(Cow::Owned(time.as_bytes().to_vec()));
            false
        }
        _ => true,
    });
}
