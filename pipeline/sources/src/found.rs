//! What a look at one file tells, before it is compared with the others.

use logweir_core::Origin;
use logweir_core::repeats::Journal;
use logweir_parsers::CompleteTime;

use super::blob::Blob;
use super::identity::Start;
use super::objects::Objects;
use crate::place::Place;

pub(super) struct Found {
    pub(super) place: Place,
    pub(super) what: What,
}

pub(super) enum What {
    Text(Box<Text>),
    Objects(Box<Objects>),
    /// A symbolic link, and the layout paths that it may mean. It is never opened.
    Link(Vec<String>),
    /// The content of a file called `hostname`.
    Hostname(String),
    /// When a collector says that it ran.
    Collected(i64),
    LeftOut(String),
    Fault(String),
}

/// A log, or one container's segment of a dump.
pub(super) struct Text {
    pub(super) blob: Blob,
    pub(super) origin: Origin,
    pub(super) start: Start,
    pub(super) journal: Option<Journal>,
    pub(super) complete_time: Option<CompleteTime>,
    pub(super) first_line: i64,
    /// False for a segment of a dump, which is no rotation of the other segments.
    pub(super) is_whole_file: bool,
}

impl Place {
    pub(super) fn holds(self, what: What) -> Found {
        Found { place: self, what }
    }

    /// Left out, which is a fault only if the user asked for it by name.
    pub(super) fn no_log(self, reason: &str) -> Found {
        if self.named { self.fault(format!("not a log: {reason}")) } else { self.left_out(reason) }
    }

    pub(super) fn left_out(self, reason: impl Into<String>) -> Found {
        self.holds(What::LeftOut(reason.into()))
    }

    pub(super) fn fault(self, reason: impl Into<String>) -> Found {
        self.holds(What::Fault(reason.into()))
    }
}
