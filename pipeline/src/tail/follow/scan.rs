//! Lists the files behind the followed paths.

use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Standing {
    /// The user named it, so it is read whatever it looks like.
    Named,
    InFolder,
    /// `app.log.1` beside a named `app.log`: read only for what was written to it under that name.
    Rotation,
}

pub(super) struct Candidate {
    pub(super) path: PathBuf,
    pub(super) metadata: Metadata,
    pub(super) standing: Standing,
}

/// Whether `path` is `original` with a number or a date after it.
pub(super) fn is_rotation_of(path: &str, original: &str) -> bool {
    let suffix = path.strip_prefix(original).and_then(|rest| rest.strip_prefix(['.', '-', '_']));
    suffix.is_some_and(|suffix| suffix.starts_with(|first: char| first.is_ascii_digit()))
}

/// Follows links, as /var/log/containers is made of them. `skipped` are our own folders, which are never logs.
pub(super) fn scan(root: &Path, skipped: &[PathBuf], found: &mut Vec<Candidate>) -> io::Result<()> {
    let mut add = |path: PathBuf, standing| {
        let metadata = fs::metadata(&path).ok().filter(Metadata::is_file);
        found.extend(metadata.map(|metadata| Candidate { path, metadata, standing }));
    };
    if !root.is_dir() {
        add(root.to_owned(), Standing::Named);
        let folder = root.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let name = root.file_name().unwrap_or_default().to_string_lossy();
        for sibling in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name()) {
            if is_rotation_of(&sibling.to_string_lossy(), &name) {
                add(root.with_file_name(sibling), Standing::Rotation);
            }
        }
        return Ok(());
    }
    let is_wanted = |entry: &walkdir::DirEntry| {
        !entry.file_type().is_dir() || !entry.path().canonicalize().is_ok_and(|folder| skipped.contains(&folder))
    };
    let mut outcome = Ok(());
    for entry in WalkDir::new(root).follow_links(true).into_iter().filter_entry(is_wanted) {
        match entry {
            Ok(entry) => add(entry.into_path(), Standing::InFolder),
            // Files come and go, and links lead nowhere or in circles.
            Err(error) if error.io_error().is_none_or(|error| error.kind() == io::ErrorKind::NotFound) => {}
            Err(error) => outcome = Err(error.into()),
        }
    }
    outcome
}
