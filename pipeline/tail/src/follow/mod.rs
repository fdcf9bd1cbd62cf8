//! Follows files, folders and standard input.
//!
//! An open file is known by its inode, which survives renaming. A file that is not open yet is known by its content:
//! its first line and the bytes before a saved position. That finds the place again after a restart, and in the copy
//! that `copytruncate` makes. Polling, unlike inotify, works on every file system and cannot overflow.

mod copies;
mod export;
mod feed;
mod file;
mod packed;
mod scan;
mod stdin;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context;
use logweir_core::{Content, Origin, Part};
use logweir_parsers::nanos::Time;
use logweir_sources::{family, is_packed, is_plain_log, origin_of, source_id};
use logweir_store::Store;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use self::copies::{Copied, Seen};
pub(super) use self::feed::{Feed, Flow, Outlet, READ_BYTES};
use self::file::{Cursor, FileId, Followed, Progress, UNFINISHED_LINE_TIME, bytes_before, file_id, modified};
use self::scan::{Candidate, Standing, is_rotation_of, neighbours, scan};
pub(super) use self::stdin::follow_stdin;
use super::salvage::attempt;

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
    /// Those of them that another file begins with, by inode.
    copies: HashMap<u64, Copied>,
    /// Those of them that a warning has named.
    refused: HashSet<FileId>,
    /// The paths that led to the same file at the start of this run as at the end of the last.
    unrotated: HashSet<String>,
    /// A rotation that was last written before this belongs to the past, which nobody asked for.
    since: Time,
    has_run_before: bool,
    outlet: Outlet,
    store: Option<Store>,
}

impl Follower {
    pub(super) fn new<'a>(
        roots: Vec<PathBuf>,
        own_folders: &[&Path],
        positions: impl Iterator<Item = (&'a str, &'a Value)>,
        store: Option<Store>,
        outlet: Outlet,
    ) -> Follower {
        let cursor = |value: &Value| serde_json::from_value::<Cursor>(value.clone()).ok();
        let released: BTreeMap<_, _> =
            positions.filter_map(|(id, value)| Some((id.to_owned(), (cursor(value)?, Instant::now())))).collect();
        let since = released.values().map(|(cursor, _)| cursor.modified).max().unwrap_or_else(super::now);
        let own_folders = own_folders.iter().filter_map(|folder| folder.canonicalize().ok()).collect();
        let is_in_place = |cursor: &&Cursor| File::open(&cursor.path).is_ok_and(|file| cursor.fits(&file));
        let unrotated = released.values().map(|(it, _)| it).filter(is_in_place).map(|it| it.path.clone()).collect();
        let (open, passed_over, copies, refused) = Default::default();
        Follower {
            has_run_before: !released.is_empty(),
            roots,
            own_folders,
            open,
            released,
            passed_over,
            copies,
            refused,
            unrotated,
            since,
            outlet,
            store,
        }
    }

    /// Blocks until `stopping` is cancelled.
    pub(super) fn run(mut self, stopping: &CancellationToken) {
        self.look_for_files();
        self.look_for_rotated();
        let mut next_scan = Instant::now() + SCAN_PAUSE;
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
                self.outlet.monitor.failed("file", &error);
                followed.emit(Flow::Quiet, &mut self.outlet);
                Progress::Done
            });
            is_behind |= progress == Progress::Behind;
            if progress == Progress::Done && followed.cursor.offset > 0 {
                self.released.insert(followed.origin.id.clone(), (followed.cursor.clone(), Instant::now()));
            }
            if progress == Progress::Done {
                let has_more = |it: &Copied| it.original == followed.origin.id && it.length > followed.cursor.offset;
                self.passed_over.retain(|(_, inode), _| !self.copies.get(inode).is_some_and(has_more));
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
                self.outlet.monitor.failed("file", &error);
            }
        }
        // A file gets its own position back before another that begins alike can take it.
        let known: HashSet<u64> = self.released.values().map(|(cursor, _)| cursor.inode).collect();
        found.sort_by_key(|one| (!known.contains(&file_id(&one.metadata).1), one.standing, modified(&one.metadata)));
        let mut listed = HashSet::new();
        found.retain(|candidate| listed.insert(file_id(&candidate.metadata)));
        for (id, followed) in &mut self.open {
            followed.unlisted =
                (!listed.contains(id) && !followed.is_finite).then(|| followed.unlisted.unwrap_or_else(Instant::now));
        }
        self.passed_over.retain(|id, _| listed.contains(id));
        self.refused.retain(|id| listed.contains(id));
        let inodes: HashSet<u64> = listed.iter().map(|&(_, inode)| inode).collect();
        self.copies.retain(|inode, _| inodes.contains(inode));
        for candidate in &found {
            let considered = self.consider(candidate);
            if let Err(error) = considered.with_context(|| format!("cannot read {}", candidate.path.display())) {
                self.outlet.monitor.failed("file", &error);
            }
        }
        self.forget_positions();
    }

    /// Looks for the files of the positions that no followed path leads to any more, whatever they were renamed to.
    fn look_for_rotated(&mut self) {
        let is_followed = |path: &Path| self.roots.iter().any(|root| path.starts_with(absolute(root)));
        let lost: Vec<_> = self.released.iter().map(|(id, (cursor, _))| (id.clone(), cursor.clone())).collect();
        for (id, cursor) in lost.into_iter().filter(|(_, it)| is_followed(Path::new(&it.path))).collect::<Vec<_>>() {
            let path = Path::new(&cursor.path);
            let Some(successor) = std::fs::metadata(path).ok().filter(|now| !is_same_file(now, &cursor)) else {
                continue;
            };
            let mut near = neighbours(path, cursor.modified);
            near.sort_by_key(|it| (file_id(&it.metadata).1 != cursor.inode, modified(&it.metadata)));
            for candidate in near.iter().filter(|it| file_id(&it.metadata) != file_id(&successor)) {
                if self.released.contains_key(&id) && !self.open.values().any(|it| it.origin.id == id) {
                    // It is as likely some other program's file, which we may not read.
                    let _ = self.consider(candidate);
                }
            }
            if self.released.contains_key(&id) {
                let (name, lines) = (&cursor.path, cursor.lines);
                let warning = format!(
                    "{name} was replaced while nothing followed it; if it had more than {lines} lines, the rest is lost"
                );
                self.outlet.monitor.console.warning(&warning);
            }
        }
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
        let (name, head) = (candidate.path.to_string_lossy().into_owned(), head_of(&file)?);
        let origin = Origin { modified: state.1, name, ..origin_of(&absolute(&candidate.followed)) };
        if let Some(kind) = attempt(|| export::kind(&origin, &head)).flatten() {
            self.passed_over.insert(id, state);
            if matches!(candidate.standing, Standing::Named | Standing::InFolder) && self.refused.insert(id) {
                let warning = format!("{} is {kind} and is skipped; use `logweir ingest` for it", origin.name);
                self.outlet.monitor.console.warning(&warning);
            }
            return Ok(());
        }
        let is_log = attempt(|| is_plain_log(&origin.name, &head)).unwrap_or(true);
        if !is_log && (candidate.standing != Standing::Named || is_packed(&head)) {
            self.passed_over.insert(id, state);
            return self.consider_packed(candidate, &origin);
        }
        // A source is known by its first line, so that must be whole, or have been given up on.
        let is_fresh = super::now().saturating_sub(state.1) < UNFINISHED_LINE_TIME.as_nanos() as i64;
        if !head.trim_ascii_start().contains(&b'\n') && head.len() < HEAD_BYTES && (is_fresh || head.is_empty()) {
            return Ok(());
        }
        if self.take_up(file, origin, candidate, false)? == Recognition::Read {
            self.passed_over.insert(id, state);
        }
        Ok(())
    }

    fn consider_packed(&mut self, candidate: &Candidate, followed: &Origin) -> io::Result<()> {
        // A file that was compressed before the last run stopped was read then, or was not wanted.
        let changed =
            candidate.metadata.ctime().saturating_mul(1_000_000_000).saturating_add(candidate.metadata.ctime_nsec());
        let is_past = match candidate.standing {
            Standing::Rotation | Standing::Numbered => modified(&candidate.metadata) < self.since,
            _ => self.has_run_before && changed < self.since,
        };
        if is_past {
            return Ok(());
        }
        let (logs, faults) = packed::unpack(&candidate.path)?;
        if candidate.standing == Standing::Named && logs.is_empty() && faults.is_empty() {
            self.outlet.monitor.warn("file", format_args!("{} is not a log", followed.name));
        }
        for fault in faults.iter().filter(|_| candidate.standing != Standing::Neighbour) {
            self.outlet.monitor.warn("file", format_args!("{fault}"));
        }
        for (origin, copy) in logs {
            let origin = if origin.name == followed.name && followed.pod.is_some() { followed.clone() } else { origin };
            self.take_up(copy, origin, candidate, true)?;
        }
        Ok(())
    }

    /// Follows `file`, which has the text of `candidate`, from where it was left.
    fn take_up(
        &mut self,
        file: File,
        mut origin: Origin,
        candidate: &Candidate,
        is_finite: bool,
    ) -> io::Result<Recognition> {
        let (metadata, inode) = (file.metadata()?, file_id(&candidate.metadata).1);
        origin.id = source_id(&origin, &head_of(&file)?);
        let fresh = Cursor {
            path: absolute(&candidate.path),
            inode,
            modified: modified(&candidate.metadata),
            ..Cursor::default()
        };
        self.release_replaced(&file, &origin.id, is_finite);
        let is_wanted = self.is_wanted(candidate);
        let seen = Seen { file: &file, inode, length: metadata.len(), is_finite, is_wanted };
        let recognition = match self.recognise(&file, &origin.id, &fresh, metadata.len()) {
            Recognition::New => self.compare(&seen, &origin.id),
            recognition => recognition,
        };
        let cursor = match &recognition {
            Recognition::Resumed(source) => {
                let (cursor, _) = self.released.remove(source).unwrap_or((Cursor::default(), Instant::now()));
                origin.id.clone_from(source);
                Cursor { offset: cursor.offset, lines: cursor.lines, mark: cursor.mark, ..fresh }
            }
            Recognition::New if is_wanted => {
                origin.id = self.unused_id(&origin.id);
                fresh
            }
            Recognition::New | Recognition::Read => return Ok(Recognition::Read),
            Recognition::Copy => return Ok(recognition),
        };
        let known = if cursor.offset < metadata.len() { self.known_records(&file, &origin)? } else { Vec::new() };
        let mut followed = Followed::new(file, origin, cursor, known, &self.outlet);
        followed.is_finite = is_finite;
        if is_finite && followed.cursor.offset > 0 {
            self.outlet.send(None, followed.position());
        }
        self.open.insert(file_id(&metadata), followed);
        Ok(recognition)
    }

    fn is_wanted(&self, candidate: &Candidate) -> bool {
        match candidate.standing {
            Standing::Named | Standing::InFolder => true,
            Standing::Rotation => modified(&candidate.metadata) > self.since,
            Standing::Numbered => {
                let was_rotated = self.has_run_before && !self.unrotated.contains(&absolute(&candidate.followed));
                was_rotated && modified(&candidate.metadata) > self.since
            }
            Standing::Neighbour => false,
        }
    }

    /// Lets go of an open file that `file` goes on from: one that a longer copy has replaced, or that was compressed.
    fn release_replaced(&mut self, file: &File, source: &str, is_unpacked: bool) {
        let is_replaced = |_: &FileId, it: &mut Followed| {
            (it.unlisted.is_some() || it.is_finite && is_unpacked)
                && family(&it.origin.id) == source
                && it.cursor.fits(file)
        };
        let replaced = self.open.extract_if(is_replaced).map(|(_, it)| (it.origin.id, (it.cursor, Instant::now())));
        self.released.extend(replaced);
    }

    /// The `seq` of its records that the store has from `ingest`.
    fn known_records(&self, file: &File, origin: &Origin) -> io::Result<Vec<i64>> {
        let (Some(store), file) = (&self.store, file.try_clone()?) else { return Ok(Vec::new()) };
        let open = move || {
            let mut text = file.try_clone()?;
            text.rewind().map(|()| Box::new(text) as Box<dyn Read + Send>)
        };
        let part =
            Part { origin: origin.clone(), first_line: 1, resumes_after: None, content: Content::Text(Arc::new(open)) };
        let known = self.outlet.runtime.block_on(store.known_of(part, &self.outlet.read));
        // Records that count twice are better than a file that is never read.
        let context = || format!("cannot compare {} with the store", origin.name);
        Ok(known
            .with_context(context)
            .inspect_err(|error| self.outlet.monitor.failed("file", error))
            .unwrap_or_default())
    }

    fn recognise(&self, file: &File, source: &str, seen: &Cursor, length: u64) -> Recognition {
        let kin = || self.released.iter().filter(|(id, _)| family(id) == source).map(|(id, (cursor, _))| (id, cursor));
        let fitting = kin().filter(|(_, cursor)| cursor.fits(file));
        if let Some((id, _)) = fitting.max_by_key(|(_, cursor)| (cursor.inode == seen.inode, cursor.offset)) {
            return Recognition::Resumed(id.clone());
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
                if is_same_file(&candidate.metadata, cursor) {
                    return true;
                }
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

#[derive(PartialEq, Eq)]
enum Recognition {
    /// Part of it was read, as the source with this id.
    Resumed(String),
    /// It is a copy of an open file, which is about to be truncated.
    Copy,
    /// It is a copy, and all of it is read in the original.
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

/// Whether it is the file of `cursor`, and has not been written to since.
fn is_same_file(metadata: &std::fs::Metadata, cursor: &Cursor) -> bool {
    (file_id(metadata).1, modified(metadata)) == (cursor.inode, cursor.modified)
}

fn head_of(mut file: &File) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    file.rewind()?;
    file.take(HEAD_BYTES as u64).read_to_end(&mut head).map(|_| head)
}

fn absolute(path: &Path) -> String {
    std::path::absolute(path).as_deref().unwrap_or(path).to_string_lossy().into_owned()
}
