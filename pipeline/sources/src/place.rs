//! Where a file lies, and what it is called.

use logweir_parsers::nanos::Time;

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
}

const YEAR_1981: i64 = 347_155_200_000_000_000;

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
