//! Lists the files of an input, and hands each to the examiner.

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Seek};
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use logweir_core::now;
use rayon::prelude::*;
use walkdir::{DirEntry, WalkDir};

use super::blob::Span;
use super::codec::reason;
use super::examine::Examiner;
use super::found::{Found, What};
use super::{Input, names};
use crate::place::{Place, escape};

pub(super) fn walk(input: &Input, examiner: &Examiner<'_>) -> Vec<Found> {
    let name = text(&input.path);
    let mut place = Place { path: name.clone(), name, input_len: 0, named: true, modified: now(), depth: 0 };
    let found = if let Some(fetched) = &input.fetched {
        place.name.clone_from(&fetched.name);
        place.path.clone_from(&fetched.name);
        (place.named, place.modified) = (fetched.named, fetched.modified);
        fs::metadata(&input.path).map(|metadata| examiner.file(place.clone(), Span::of_path(&input.path, &metadata)))
    } else if input.path == Path::new("-") {
        standard_input(Place { path: "stdin".to_owned(), ..place.clone() }, examiner)
    } else {
        local(&input.path, place.clone(), examiner)
    };
    found.unwrap_or_else(|error| vec![place.fault(reason(&error))])
}

fn standard_input(place: Place, examiner: &Examiner<'_>) -> io::Result<Vec<Found>> {
    let mut file = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return stream(file, place, examiner);
    }
    let start = file.stream_position()?;
    let span = Span::of_open(Arc::new(file), start, metadata.len().saturating_sub(start));
    Ok(examiner.file(Place { modified: modified(&metadata), ..place }, span))
}

fn stream(reader: impl Read, place: Place, examiner: &Examiner<'_>) -> io::Result<Vec<Found>> {
    let spooled = examiner.spool.store(reader)?;
    let mut found = examiner.file(place.clone(), spooled.span);
    found.extend(spooled.error.map(|error| place.fault(reason(&error))));
    Ok(found)
}

fn local(path: &Path, mut place: Place, examiner: &Examiner<'_>) -> io::Result<Vec<Found>> {
    let metadata = fs::metadata(path)?;
    if metadata.is_dir() {
        return Ok(Folder { given: path, real: fs::canonicalize(path)?, examiner }.walk(place));
    }
    // `<(command)` and `/dev/stdin` have names that say nothing.
    let is_descriptor = path.starts_with("/dev") && !path.starts_with("/dev/shm") || path.starts_with("/proc/self/fd");
    place.path = if is_descriptor { "stdin".to_owned() } else { text(&absolute(path)) };
    place.input_len = place.path.len();
    if metadata.is_file() {
        place.modified = modified(&metadata);
        return Ok(examiner.file(place, Span::of_path(path, &metadata)));
    }
    let file = File::open(path)?;
    if std::os::unix::fs::FileTypeExt::is_fifo(&metadata.file_type()) || io::IsTerminal::is_terminal(&file) {
        return stream(file, place, examiner);
    }
    // A device may never end.
    Ok(vec![if path == Path::new("/dev/null") { place.left_out("empty") } else { place.no_log("a device") }])
}

/// A file's path from the root, with its own name kept even if it is a link: that name may be what tells the pod.
fn absolute(path: &Path) -> PathBuf {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    match (fs::canonicalize(folder), path.file_name()) {
        (Ok(folder), Some(name)) => folder.join(name),
        _ => path.to_owned(),
    }
}

struct Folder<'a> {
    given: &'a Path,
    /// `given` without links.
    real: PathBuf,
    examiner: &'a Examiner<'a>,
}

enum Entry {
    File(DirEntry),
    Settled(Found),
}

impl Folder<'_> {
    fn walk(&self, own_place: Place) -> Vec<Found> {
        let entries = self.list();
        if entries.is_empty() {
            return vec![own_place.left_out("a folder without files")];
        }
        let examine = |entry| match entry {
            Entry::Settled(found) => vec![found],
            Entry::File(entry) => {
                self.examine(&entry).unwrap_or_else(|error| vec![self.place(entry.path()).fault(reason(&error))])
            }
        };
        entries.into_par_iter().flat_map_iter(examine).collect()
    }

    fn list(&self) -> Vec<Entry> {
        let mut entries = Vec::new();
        let mut walker = WalkDir::new(self.given).sort_by_file_name().into_iter();
        while let Some(entry) = walker.next() {
            match entry {
                Ok(entry) if entry.depth() == 0 => {}
                Ok(entry) if entry.file_type().is_dir() => {
                    if let Some(what) = foreign_folder(&entry) {
                        entries.push(Entry::Settled(self.place(entry.path()).left_out(what)));
                        walker.skip_current_dir();
                    }
                }
                Ok(entry) => entries.push(Entry::File(entry)),
                Err(error) => {
                    let why = error.io_error().map_or_else(|| error.to_string(), reason);
                    entries.push(Entry::Settled(self.place(error.path().unwrap_or(self.given)).fault(why)));
                }
            }
        }
        entries
    }

    fn real_path(&self, path: &Path) -> PathBuf {
        self.real.join(path.strip_prefix(self.given).unwrap_or(path))
    }

    fn place(&self, path: &Path) -> Place {
        let input_len = text(&self.real).len();
        Place { name: text(path), path: text(&self.real_path(path)), input_len, named: false, modified: 0, depth: 0 }
    }

    fn examine(&self, entry: &DirEntry) -> io::Result<Vec<Found>> {
        let (path, mut place) = (entry.path(), self.place(entry.path()));
        if entry.path_is_symlink()
            && let Some(what) = self.unfollowed_link(path)?
        {
            return Ok(vec![place.holds(what)]);
        }
        let metadata = match fs::metadata(path) {
            // Live folders change: the kubelet removes a rotation once it has compressed it.
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return Ok(vec![place.left_out("gone since it was listed")]);
            }
            other => other?,
        };
        if !metadata.is_file() {
            return Ok(vec![place.left_out("a pipe, socket or device")]);
        }
        place.modified = modified(&metadata);
        Ok(self.examiner.file(place, Span::of_path(path, &metadata)))
    }

    /// What stands for the link at `path`, or `None` if it is to be read.
    ///
    /// An unpacked bundle's links were made on another machine, and must not bring in this one's files. Only a link
    /// to a `.log` file is followed out of the folder, which is what `/var/log/containers` on a live node needs.
    fn unfollowed_link(&self, path: &Path) -> io::Result<Option<What>> {
        let within = |target: &Path| fs::canonicalize(target).ok().filter(|real| real.starts_with(&self.real));
        let (target, link) = (fs::read_link(path)?, self.real_path(path));
        let in_bundle = target.strip_prefix("/").ok().and_then(|from_root| {
            let roots = link.ancestors().skip(1).take_while(|root| root.starts_with(&self.real));
            roots.into_iter().find_map(|root| within(&root.join(from_root)))
        });
        if let Some(real) = within(path).or(in_bundle) {
            return Ok(Some(What::Link(vec![text(&real)])));
        }
        Ok(match fs::canonicalize(path) {
            Ok(real) if real.is_file() && names::extension(&text(&real)) == "log" => None,
            Ok(real) => Some(What::LeftOut(format!("a link out of the folder; name {} to read it", text(&real)))),
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => return Err(error),
            Err(_) => Some(What::LeftOut("a link that leads nowhere".to_owned())),
        })
    }
}

/// What a folder is, if its files are some program's own and none of them is a log.
fn foreign_folder(entry: &DirEntry) -> Option<&'static str> {
    if entry.file_name() == ".git" {
        return Some("a Git repository");
    }
    entry.path().join(logweir_core::STORE_MARKER).exists().then_some("a store; name it to query it")
}

fn text(path: &Path) -> String {
    escape(path.as_os_str().as_bytes())
}

fn modified(metadata: &Metadata) -> i64 {
    metadata.mtime().saturating_mul(1_000_000_000).saturating_add(metadata.mtime_nsec())
}
