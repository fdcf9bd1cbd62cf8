//! What a look at one file tells, before it is compared with the others.

use logweir_core::Origin;
use logweir_core::repeats::Journal;
use logweir_parsers::CompleteTime;
use logweir_parsers::nanos::Time;

use super::blob::Blob;
use super::identity::Start;
use super::objects::Objects;

/// Where a file was met.
#[derive(Clone, Debug)]
pub(super) struct Place {
    /// As shown to the user.
    pub(super) name: String,
    /// As matched against layouts: absolute, with archives standing as folders.
    pub(super) path: String,
    /// The length of the start of `path` that is the input itself.
    pub(super) input_len: usize,
    /// The user asked for this very file.
    pub(super) named: bool,
    pub(super) modified: Time,
    /// How many archives lie around it.
    pub(super) depth: usize,
}

impl Place {
    /// The place of `member` in the archive that is at this place.
    pub(super) fn member(&self, member: &str, modified: Option<Time>) -> Place {
        // No file system has longer paths, and only the tail of a path is matched.
        let member = &member[member.ceil_char_boundary(member.len().saturating_sub(4096))..];
        Place {
            name: format!("{}!{}", self.name, member.trim_start_matches("./")),
            path: format!("{}/{}", self.path, normalise(member)),
            input_len: self.input_len,
            named: false,
            // Reproducible archives date their members at 1970 or 1980, which would misplace every year-less line.
            modified: modified.filter(|&time| time > YEAR_1981).unwrap_or(self.modified),
            depth: self.depth + 1,
        }
    }

    pub(super) fn file_name(&self) -> &str {
        split_last(&self.path).1
    }

    pub(super) fn folder(&self) -> &str {
        split_last(&self.path).0
    }

    pub(super) fn input(&self) -> &str {
        self.path.get(..self.input_len).unwrap_or_default()
    }

    /// The folders between the input and the file. Those above the input say nothing about what the file is.
    pub(super) fn folders_in_input(&self) -> impl Iterator<Item = &str> {
        self.folder().get(self.input_len..).unwrap_or_default().split('/')
    }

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

const YEAR_1981: i64 = 347_155_200_000_000_000;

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

/// The folder and the last name of a path.
pub(super) fn split_last(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// A path's folders, the nearest first.
pub(super) fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(at, _)| &path[..at])
}

/// A relative path without `.` and `..`, which cannot lead above its root.
pub(super) fn normalise(path: &str) -> String {
    let mut names = Vec::new();
    for name in path.split('/') {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()),
            _ => names.push(name),
        }
    }
    names.join("/")
}

/// A name as text. A byte that is not UTF-8 is written `\xNN`, as in records, so different names stay different.
pub(super) fn escape(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    logweir_parsers::escape_invalid(bytes, "\\", &mut text);
    text
}
