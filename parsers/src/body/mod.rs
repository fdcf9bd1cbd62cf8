//! What a program wrote, once the envelopes are off. docs/internals/adding-a-format.md tells how to add a format.

mod access;
mod audit;
mod auditd;
mod calico;
mod cells;
mod coredns;
mod crash;
mod dated;
mod etcd;
mod gin;
mod golog;
mod goproxy;
mod header;
mod json;
mod jul;
mod kernel;
mod klog;
mod lettered;
pub(crate) mod level;
mod leveled;
mod logfmt;
mod logrus_tty;
mod more;
mod nginx;
mod other_keys;
mod redis;
mod spring;
mod status;
mod trace;
mod zap_console;

pub(crate) use cells::{is_remark, states_level};
pub(crate) use crash::{begins_group, begins_traceback, exception};
pub(crate) use golog::find_glued_header;
pub(crate) use klog::{closes_block, is_header as is_klog_header, opens_block};
pub(crate) use leveled::begins_as_a_header;
pub(crate) use trace::{Trace, is_go_frame};

use crate::scratch::Context;
use crate::time::Stamp;
use crate::{Field, Level};

/// Reads one line. `None` means that it is in some other format.
type Reader = for<'a> fn(&'a str, &mut Context<'a>) -> Option<Body<'a>>;

/// In the order in which they are tried: the common before the rare, and the particular before the general.
const READERS: &[Reader] = &[
    klog::read,
    json::read,
    spring::read,
    zap_console::read,
    auditd::read,
    logfmt::read,
    goproxy::read,
    nginx::read,
    etcd::read,
    golog::read,
    calico::read,
    coredns::read,
    kernel::read,
    logrus_tty::read,
    crash::read,
    access::read,
    gin::read,
    redis::read,
    lettered::read,
    dated::read,
    leveled::read,
];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Body<'a> {
    pub(crate) format: &'static str,
    /// Whether the writer's next line, if it begins no record and is not indented, is still part of this one.
    pub(crate) takes_prose: bool,
    /// Only a word or two tell its format and its level, and text that is no log may have those too.
    pub(crate) is_guess: bool,
    pub(crate) stamp: Option<Stamp>,
    pub(crate) level: Option<Level>,
    pub(crate) pid: Option<u32>,
    pub(crate) logger: Option<&'a str>,
    pub(crate) caller: Option<&'a str>,
    pub(crate) message: &'a str,
    pub(crate) fields: &'a [Field<'a>],
}

impl<'a> Body<'a> {
    pub(crate) fn new(format: &'static str, message: &'a str) -> Self {
        Body {
            format,
            takes_prose: false,
            is_guess: false,
            stamp: None,
            level: None,
            pid: None,
            logger: None,
            caller: None,
            message,
            fields: &[],
        }
    }
}

/// Reads a body that is known to be one line.
#[inline]
pub(crate) fn read_line<'a>(line: &'a str, cx: &mut Context<'a>) -> Option<Body<'a>> {
    READERS.iter().find_map(|read| read(line, cx))
}

/// Reads the two formats that most lines are in and that no envelope can be mistaken for.
#[inline]
pub(crate) fn read_unmistakable<'a>(line: &'a str, cx: &mut Context<'a>) -> Option<Body<'a>> {
    match line.as_bytes() {
        [b'{', b'"', b'l', b'e', ..] | [b'{', b'"', b't', ..] => json::read(line, cx),
        _ => klog::read(line, cx),
    }
}

/// Reads a body of any number of lines.
pub(crate) fn read<'a>(text: &'a str, cx: &mut Context<'a>) -> Option<Body<'a>> {
    if memchr::memchr(b'\n', text.as_bytes()).is_none() {
        return read_line(text, cx);
    }
    if let Some(pretty_printed) = json::read(text, cx) {
        return Some(pretty_printed);
    }
    let (head, further) = text.split_at(klog::head_length(text));
    let body = if head.contains('\n') { klog::read(head, cx) } else { read_line(head, cx) };
    let body = body?;
    let (body, further) = jul::with_second_line(body, head, further, cx).unwrap_or((body, further));
    Some(more::append(body, head, further, cx))
}
