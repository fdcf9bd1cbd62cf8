//! What runtimes, collectors and tools put around a line. Envelopes nest.

mod ci;
pub(crate) mod cri;
mod docker;
mod journal_json;
pub(crate) mod journal_text;
mod kubectl;
pub(crate) mod prefix;
mod rfc5424;
pub(crate) mod row;
mod syslog;

use std::hash::BuildHasher;

pub(crate) use cri::open as open_cri;
pub(crate) use syslog::priority;

use crate::scratch::Context;
use crate::time::Stamp;
use crate::{Field, Level};

/// Takes one envelope off `text` and returns what was inside. It changes the envelope only if it returns that.
type Opener = for<'a> fn(&'a str, &mut Envelope<'a>, &mut Context<'a>) -> Option<&'a str>;

/// In the order in which they are tried.
const OPENERS: [Opener; 10] = [
    cri::open,
    docker::open,
    journal_json::open,
    kubectl::open_prefix,
    rfc5424::open,
    syslog::open,
    ci::open_gitlab,
    ci::open_pebble,
    kubectl::open_timestamp,
    journal_text::open_marked,
];

/// No real line has more envelopes; the bound keeps a line of nothing but headers linear.
const MOST_ENVELOPES: u8 = 8;

/// Takes every envelope off `text`, or up to one that holds only a piece of a line. `None` if there was none.
pub(crate) fn open_all<'a>(text: &'a str, envelope: &mut Envelope<'a>, cx: &mut Context<'a>) -> Option<&'a str> {
    let mut inner = None;
    while envelope.facts.depth < MOST_ENVELOPES && envelope.facts.piece == Piece::Last {
        let (text, Envelope { writer, facts, within, .. }) = (inner.unwrap_or(text), *envelope);
        let Some(opened) = OPENERS.iter().find_map(|open| open(text, envelope, cx)) else { break };
        if facts.depth > 0 {
            let layer = Layer { depth: facts.depth, writer: writer.id(), stamp: facts.stamp, text, within };
            envelope.within = Some(cx.keep(layer));
        }
        envelope.facts.depth += 1;
        inner = Some(opened);
    }
    inner
}

/// All that a line's envelopes say.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Envelope<'a> {
    pub(crate) writer: Writer<&'a str>,
    pub(crate) facts: Facts,
    pub(crate) fields: &'a [Field<'a>],
    /// The line as it was before its innermost envelope was opened, if it had several.
    pub(crate) within: Option<&'a Layer<'a>>,
}

/// A line with some of its envelopes opened. The last piece of a long line is such a layer's text, even if that
/// happens to begin as another envelope does.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layer<'a> {
    pub(crate) depth: u8,
    pub(crate) writer: WriterId,
    pub(crate) stamp: Option<Stamp>,
    pub(crate) text: &'a str,
    pub(crate) within: Option<&'a Layer<'a>>,
}

/// Who wrote a line. Only lines of one writer can be one record.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub(crate) struct Writer<S> {
    pub(crate) host: Option<S>,
    pub(crate) app: Option<S>,
    pub(crate) pid: Option<i64>,
    pub(crate) namespace: Option<S>,
    pub(crate) pod: Option<S>,
    pub(crate) container: Option<S>,
    pub(crate) stream: Option<S>,
    pub(crate) section: Option<S>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Facts {
    /// How many envelopes have been opened.
    pub(crate) depth: u8,
    pub(crate) stamp: Option<Stamp>,
    /// When a collector read the line, which may be long after it was written.
    pub(crate) received: Option<i64>,
    pub(crate) level: Option<Level>,
    pub(crate) piece: Piece,
    pub(crate) repeats: Option<u32>,
    pub(crate) is_syslog: bool,
    /// It began with `<PRI>`, so it was sent as a message of its own.
    pub(crate) has_priority: bool,
    /// The characters in a journal header, by which the further lines of its entry are indented.
    pub(crate) header_width: usize,
    pub(crate) export_line: Option<u32>,
}

/// Runtimes cut long lines into pieces, each in an envelope of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Piece {
    /// A whole line, or its end.
    #[default]
    Last,
    Continued,
    /// Continued if the writer's next line has the same time.
    Doubtful,
}

impl Facts {
    /// An inner envelope is nearer to the event, so its time wins, unless that would lose a year or a zone.
    fn set_stamp(&mut self, stamp: Option<Stamp>) {
        match (self.stamp, stamp) {
            (_, None) | (Some(Stamp::Exact { .. }), Some(Stamp::Local(_))) => {}
            _ => self.stamp = stamp,
        }
    }
}

/// A hash that stands for a [`Writer`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct WriterId(u64);

impl WriterId {
    /// The writer of lines that have no envelope.
    pub(crate) const BARE: WriterId = WriterId(0);
}

impl<S> Writer<S> {
    fn map<'s, T>(&'s self, convert: impl Fn(&'s S) -> T) -> Writer<T> {
        let convert = |name: &'s Option<S>| name.as_ref().map(&convert);
        Writer {
            host: convert(&self.host),
            app: convert(&self.app),
            pid: self.pid,
            namespace: convert(&self.namespace),
            pod: convert(&self.pod),
            container: convert(&self.container),
            stream: convert(&self.stream),
            section: convert(&self.section),
        }
    }
}

impl Writer<&str> {
    #[inline]
    pub(crate) fn id(&self) -> WriterId {
        let names = [self.host, self.app, self.namespace, self.pod, self.container, self.section];
        let is_nameless = self.pid.is_none() && names.iter().all(Option::is_none);
        // The two writers of a container's file need no hashing.
        WriterId(match self.stream {
            Some("stdout") if is_nameless => 1,
            Some("stderr") if is_nameless => 2,
            _ => foldhash::quality::FixedState::default().hash_one(self),
        })
    }
}

/// An envelope that outlives the chunk that it was read from.
#[derive(Debug)]
pub(crate) struct OwnedEnvelope {
    writer: Writer<String>,
    pub(crate) facts: Facts,
    fields: Vec<(String, String)>,
}

impl OwnedEnvelope {
    pub(crate) fn new(envelope: &Envelope<'_>) -> Self {
        OwnedEnvelope {
            writer: envelope.writer.map(|name| (*name).to_owned()),
            facts: envelope.facts,
            fields: envelope.fields.iter().map(|field| (field.key.to_owned(), field.value.to_owned())).collect(),
        }
    }

    pub(crate) fn copy_into<'a>(&self, cx: &mut Context<'a>) -> Envelope<'a> {
        cx.fields.clear();
        for (key, value) in &self.fields {
            cx.push_field(cx.concat(&[key]), cx.concat(&[value]));
        }
        let writer = self.writer.map(|name| cx.concat(&[name]));
        Envelope { writer, facts: self.facts, fields: cx.take_fields(), within: None }
    }
}
