//! Lists the files behind the followed paths.

use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use logweir_parsers::nanos::Time;
use logweir_sources::live_name;
use walkdir::WalkDir;

use super::file::modified;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Standing {
    /// The user named it, so it is read whatever it looks like.
    Named,
    InFolder,
    /// `app.log.1` beside a followed `app.log`: read only for what was written to it under that name.
    Rotation,
    /// `app.1.log` or `app-2.log`, which may as well be another worker's log: a rotation only if `app.log` was rotated.
    Numbered,
    /// Any other file near one whose position has lost its file: read only if it is that file.
    Neighbour,
}

pub(super) struct Candidate {
    pub(super) path: PathBuf,
    /// The followed path whose rotation it is, which tells its writer; else its own.
    pub(super) followed: PathBuf,
    pub(super) metadata: Metadata,
    pub(super) standing: Standing,
}

/// Whether `path` is `original` with a number, a date or `old` after it, or a date before `.log`.
pub(super) fn is_rotation_of(path: &str, original: &str) -> bool {
    let is_suffix = |rest: Option<&str>| {
        let suffix = rest.and_then(|rest| rest.strip_prefix(['.', '-', '_']));
        suffix.is_some_and(|it| {
            it.starts_with(|first: char| first.is_ascii_digit()) || ["old", "bak", "gz"].contains(&it)
        })
    };
    is_suffix(path.strip_prefix(original)) || path != original && live_name(path) == original
}

/// Whether `name` is `original` with a number or a date before its extension, compressed or not.
fn is_numbered(name: &str, original: &str) -> bool {
    let Some((stem, extension)) = original.rsplit_once('.') else { return false };
    let rest = name.strip_prefix(stem).and_then(|rest| rest.strip_prefix(['.', '-', '_']));
    let Some(rest) = rest.filter(|rest| rest.starts_with(|first: char| first.is_ascii_digit())) else { return false };
    let is_number = |text: &str| text.chars().all(|it| it.is_ascii_digit() || "-_.:TZ".contains(it));
    live_name(rest).strip_suffix(extension).and_then(|it| it.strip_suffix('.')).is_some_and(is_number)
}

fn candidate(path: PathBuf, followed: &Path, standing: Standing) -> Option<Candidate> {
    let metadata = fs::metadata(&path).ok().filter(Metadata::is_file)?;
    Some(Candidate { path, followed: followed.to_owned(), metadata, standing })
}

/// `followed`, and the file that it leads to if it is a link.
fn ends(followed: &Path) -> impl Iterator<Item = PathBuf> {
    let target = fs::read_link(followed).ok().map(|target| followed.with_file_name("").join(target));
    [followed.to_owned()].into_iter().chain(target)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn add_rotations(live: &Path, followed: &Path, found: &mut Vec<Candidate>) {
    let name = live.file_name().unwrap_or_default().to_string_lossy();
    let siblings = fs::read_dir(folder_of(live)).into_iter().flatten().flatten().map(|entry| entry.file_name());
    found.extend(siblings.filter_map(|sibling| {
        let text = sibling.to_string_lossy();
        let standing = if is_rotation_of(&text, &name) {
            Standing::Rotation
        } else {
            is_numbered(&text, &name).then_some(Standing::Numbered)?
        };
        candidate(live.with_file_name(&sibling), followed, standing)
    }));
}

/// The files beside `followed` and in the folders beside it that have changed since `time`, as a rotation has.
pub(super) fn neighbours(followed: &Path, time: Time) -> Vec<Candidate> {
    let near = ends(followed).flat_map(|end| WalkDir::new(folder_of(&end)).max_depth(2)).flatten();
    let all = near.filter_map(|entry| candidate(entry.into_path(), followed, Standing::Neighbour));
    all.filter(|it| modified(&it.metadata) >= time).collect()
}

/// Follows links, as /var/log/containers is made of them. `skipped` are our own folders, which are never logs.
pub(super) fn scan(root: &Path, skipped: &[PathBuf], found: &mut Vec<Candidate>) -> io::Result<()> {
    if !root.is_dir() {
        found.extend(candidate(root.to_owned(), root, Standing::Named));
        ends(root).for_each(|live| add_rotations(&live, root, found));
        return Ok(());
    }
    let is_wanted = |entry: &walkdir::DirEntry| {
        !entry.file_type().is_dir() || !entry.path().canonicalize().is_ok_and(|folder| skipped.contains(&folder))
    };
    let mut outcome = Ok(());
    for entry in WalkDir::new(root).follow_links(true).into_iter().filter_entry(is_wanted) {
        match entry {
            Ok(entry) => {
                let path = entry.path();
                found.extend(candidate(path.to_owned(), path, Standing::InFolder));
                // The kubelet rotates the file that a link leads to, in that file's folder.
                ends(path)
                    .skip(1)
                    .filter(|_| entry.path_is_symlink())
                    .for_each(|live| add_rotations(&live, path, found));
            }
            // Files come and go, and links lead nowhere or in circles.
            Err(error) if error.io_error().is_none_or(|error| error.kind() == io::ErrorKind::NotFound) => {}
            Err(error) => outcome = Err(error.into()),
        }
    }
    outcome
}
