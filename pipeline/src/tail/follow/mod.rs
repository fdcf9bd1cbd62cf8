//! Follows files, folders and standard input.
//!
//! An open file is known by its inode, which survives renaming. A file that is not open yet is known by its content:
//! its first line and the bytes before a saved position. That finds the place again after a restart, and in the copy
//! that `copytruncate` makes. Polling, unlike inotify, works on every file system and cannot overflow.

mod feed;
mod file;
mod scan;
mod stdin;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use self::feed::Flow;
pub(super) use self::feed::Outlet;
use self::file::{Cursor, FileId, Followed, Progress, bytes_before, file_id, modified};
use self::scan::{Candidate, Standing, is_rotation_of, scan};
pub(super) use self::stdin::follow_stdin;
use super::monitor::Monitor;
use crate::Origin;
use crate::source::{family, is_plain_log, origin_of, source_id};

const POLL: Duration = Duration::from_millis(200);
const SCAN_PAUSE: Duration = Duration::from_millis(500);
/// How long a position is kept for a file that has gone, in case it comes back under another name.
const RELEASED_TIME: Duration = Duration::from_secs(600);
const HEAD_BYTES: usize = 64 << 10;

pub(super) struct Follower {
    roots: Vec<PathBuf>,
    own_folders: Vec<PathBuf>,
    open: HashMap<FileId, Followed>,
    /// The positions that no open file has, by source id, each with the time since when.
    released: BTreeMap<String, (Cursor, Instant)>,
    /// Files that were looked at and left, with their size and modification time then.
    passed_over: HashMap<FileId, (u64, i64)>,
    /// A rotation that was last written before this belongs to the past, which nobody asked for.
    since: i64,
    outlet: Outlet,
    monitor: Arc<Monitor>,
}

impl Follower {
    pub(super) fn new<'a>(
        roots: Vec<PathBuf>,
        own_folders: &[&Path],
        positions: impl Iterator<Item = (&'a str, &'a Value)>,
        outlet: Outlet,
        monitor: Arc<Monitor>,
    ) -> Follower {
        let cursor = |value: &Value| serde_json::from_value::<Cursor>(value.clone()).ok();
        let released: BTreeMap<_, _> =
            positions.filter_map(|(id, value)| Some((id.to_owned(), (cursor(value)?, Instant::now())))).collect();
        let since = released.values().map(|(cursor, _)| cursor.modified).max().unwrap_or_else(super::now);
        let own_folders = own_folders.iter().filter_map(|folder| folder.canonicalize().ok()).collect();
        let (open, passed_over) = Default::default();
        Follower { roots, own_folders, open, released, passed_over, since, outlet, monitor }
    }

    /// Blocks until `stopping` is cancelled.
    pub(super) fn run(mut self, stopping: &CancellationToken) {
        let mut next_scan = Instant::now();
        loop {
            let is_last = stopping.is_cancelled();
            if is_last || next_scan <= Instant::now() {
                let started = Instant::now();
                self.look_for_files();
                next_scan = Instant::now() + SCAN_PAUSE.max(started.elapsed() * 10).min(SCAN_PAUSE * 4);
            }
            let is_behind = self.read_files();
            if is_last {
                return self.open.values_mut().for_each(|followed| followed.pause(&mut self.outlet));
            }
            if !is_behind {
                std::thread::sleep(POLL);
            }
        }
    }

    /// Reads a piece of each file, so that a large one does not hold up the others.
    fn read_files(&mut self) -> bool {
        let mut is_behind = false;
        self.open.retain(|_, followed| {
            let progress = followed.poll(&mut self.outlet).unwrap_or_else(|error| {
                let error = anyhow::Error::new(error).context(format!("cannot read {}", followed.origin.name));
                self.monitor.failed("file", &error);
                followed.emit(Flow::Quiet, &mut self.outlet);
                Progress::Done
            });
            is_behind |= progress == Progress::Behind;
            if progress == Progress::Done && followed.cursor.offset > 0 {
                self.released.insert(followed.origin.id.clone(), (followed.cursor.clone(), Instant::now()));
            }
            progress != Progress::Done
        });
        is_behind
    }

    fn look_for_files(&mut self) {
        let mut found = Vec::new();
        for root in &self.roots {
            let scanned = scan(root, &self.own_folders, &mut found);
            if let Err(error) = scanned.with_context(|| format!("cannot list all of {}", root.display())) {
                self.monitor.failed("file", &error);
            }
        }
        // A file gets its own position back before another that begins alike can take it.
        let known: HashSet<u64> = self.released.values().map(|(cursor, _)| cursor.inode).collect();
        found.sort_by_key(|one| (!known.contains(&file_id(&one.metadata).1), one.standing, modified(&one.metadata)));
        let mut listed = HashSet::new();
        found.retain(|candidate| listed.insert(file_id(&candidate.metadata)));
        for (id, followed) in &mut self.open {
            followed.unlisted = (!listed.contains(id)).then(|| followed.unlisted.unwrap_or_else(Instant::now));
        }
        self.passed_over.retain(|id, _| listed.contains(id));
        for candidate in &found {
            let considered = self.consider(candidate);
            if let Err(error) = considered.with_context(|| format!("cannot read {}", candidate.path.display())) {
                self.monitor.failed("file", &error);
            }
        }
        self.forget_positions();
    }

    fn consider(&mut self, candidate: &Candidate) -> io::Result<()> {
        let (id, state) = (file_id(&candidate.metadata), (candidate.metadata.len(), modified(&candidate.metadata)));
        if self.open.contains_key(&id) || self.passed_over.get(&id) == Some(&state) {
            return Ok(());
        }
        let file = match File::open(&candidate.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            opened => opened?,
        };
        // It may have been rotated since it was listed.
        if file_id(&file.metadata()?) != id {
            return Ok(());
        }
        let (name, mut head) = (candidate.path.to_string_lossy().into_owned(), Vec::new());
        (&file).take(HEAD_BYTES as u64).read_to_end(&mut head)?;
        // A source is known by its first line, so that must be whole.
        if !head.trim_ascii_start().contains(&b'\n') && head.len() < HEAD_BYTES {
            return Ok(());
        }
        let mut origin = Origin { modified: state.1, name, ..origin_of(&absolute(&candidate.path)) };
        origin.id = source_id(&origin, &head);
        let fresh = Cursor { path: absolute(&candidate.path), inode: id.1, modified: state.1, ..Cursor::default() };
        let cursor = match self.recognise(&file, &origin.id, &fresh, state.0) {
            Recognition::Copy => return Ok(()),
            Recognition::Resumed(source, cursor) => {
                origin.id = source;
                Cursor { offset: cursor.offset, lines: cursor.lines, mark: cursor.mark, ..fresh }
            }
            Recognition::New if self.is_wanted(candidate, &origin.name, &head) => {
                origin.id = self.unused_id(&origin.id);
                fresh
            }
            Recognition::New | Recognition::Read => {
                self.passed_over.insert(id, state);
                return Ok(());
            }
        };
        self.open.insert(id, Followed::new(file, origin, cursor, &self.outlet));
        Ok(())
    }

    fn is_wanted(&self, candidate: &Candidate, name: &str, head: &[u8]) -> bool {
        let is_log = is_plain_log(name, head);
        match candidate.standing {
            Standing::Named if !is_log && head.contains(&0) => {
                self.monitor.warn("file", format_args!("{name} is not plain text; `logweir ingest` reads archives"));
                false
            }
            Standing::Named => true,
            Standing::InFolder => is_log,
            Standing::Rotation => is_log && modified(&candidate.metadata) > self.since,
        }
    }

    fn recognise(&mut self, file: &File, source: &str, seen: &Cursor, length: u64) -> Recognition {
        let kin = || self.released.iter().filter(|(id, _)| family(id) == source).map(|(id, (cursor, _))| (id, cursor));
        let fitting = kin().filter(|(_, cursor)| cursor.fits(file));
        if let Some((id, cursor)) = fitting.max_by_key(|(_, cursor)| (cursor.inode == seen.inode, cursor.offset)) {
            let (id, cursor) = (id.clone(), cursor.clone());
            self.released.remove(&id);
            return Recognition::Resumed(id, cursor);
        }
        let is_original = |followed: &Followed| {
            family(&followed.origin.id) == source
                && is_rotation_of(&seen.path, &followed.cursor.path)
                && (bytes_before(&followed.file, length) == bytes_before(file, length) || !followed.is_intact())
        };
        if self.open.values().any(is_original) {
            return Recognition::Copy;
        }
        // The original grew between its being copied and its being truncated, and was read that far.
        let was_read = |(_, cursor): (_, &Cursor)| is_rotation_of(&seen.path, &cursor.path) && length < cursor.offset;
        if kin().any(was_read) { Recognition::Read } else { Recognition::New }
    }

    /// Different logs can begin alike.
    fn unused_id(&self, source: &str) -> String {
        let is_used =
            |id: &String| self.released.contains_key(id) || self.open.values().any(|one| one.origin.id == *id);
        let mut ids = std::iter::once(source.to_owned()).chain((2_u64..).map(|number| format!("{source}-{number}")));
        ids.find(|id| !is_used(id)).unwrap_or_default()
    }

    /// Drops the positions of files that are gone. That of a file which this run was not asked to follow stays.
    fn forget_positions(&mut self) {
        let is_gone = |_: &String, (cursor, since): &mut (Cursor, Instant)| {
            if since.elapsed() < RELEASED_TIME {
                return false;
            }
            *since = Instant::now();
            let mut found = Vec::new();
            let _ = scan(Path::new(&cursor.path), &[], &mut found);
            !found.iter().any(|candidate| {
                let is_unfollowed = !self.open.contains_key(&file_id(&candidate.metadata));
                is_unfollowed && File::open(&candidate.path).is_ok_and(|file| holds(&file, cursor))
            })
        };
        let gone: BTreeMap<_, _> = self.released.extract_if(.., is_gone).map(|(id, _)| (id, Value::Null)).collect();
        if !gone.is_empty() {
            self.outlet.send(None, gone);
        }
    }
}

enum Recognition {
    /// Part of it was read, as the source with this id.
    Resumed(String, Cursor),
    /// It is a copy of an open file, which is about to be truncated.
    Copy,
    /// It is a copy, and all of it was read in the original.
    Read,
    New,
}

/// Whether `file` may be the one that `cursor` is about, or a copy of its beginning.
fn holds(file: &File, cursor: &Cursor) -> bool {
    let is_shorter_copy = |metadata: std::fs::Metadata| {
        metadata.len() < cursor.offset
            && modified(&metadata).abs_diff(cursor.modified) < RELEASED_TIME.as_nanos() as u64
    };
    cursor.fits(file) || file.metadata().is_ok_and(is_shorter_copy)
}

fn absolute(path: &Path) -> String {
    std::path::absolute(path).as_deref().unwrap_or(path).to_string_lossy().into_owned()
}
