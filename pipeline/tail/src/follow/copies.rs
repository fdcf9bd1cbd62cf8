//! Files whose whole text is the beginning of an open file of the same writer. Only the longer of the two is read.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::time::Instant;

use logweir_sources::family;

use super::feed::READ_BYTES;
use super::file::{FileId, Followed, modified};
use super::{Follower, Recognition};

/// A file that is left alone until it changes, or its original ends before it.
pub(super) struct Copied {
    /// The source id of the original.
    pub(super) original: String,
    pub(super) length: u64,
}

impl Follower {
    /// Compares a file that no position fits with the open ones of the family `source`.
    pub(super) fn compare(&mut self, seen: &Seen<'_>, source: &str) -> Recognition {
        let kin = || self.open.iter().filter(|(_, it)| family(&it.origin.id) == source);
        // A file that was just truncated is about to give up its position, which may fit this one.
        if !seen.is_finite && kin().any(|(_, it)| !it.is_intact()) {
            return Recognition::Copy;
        }
        let alike = |(id, followed): (&FileId, &Followed)| {
            let metadata = followed.file.metadata().ok().filter(|_| followed.unlisted.is_none())?;
            let is_alike =
                followed.is_intact() && begin_alike(seen.file, &followed.file, seen.length.min(metadata.len()));
            is_alike
                .then(|| (metadata.len(), !followed.is_finite, *id, modified(&metadata), followed.origin.id.clone()))
        };
        let Some((length, is_live, id, written, original)) = kin().filter_map(alike).max() else {
            return Recognition::New;
        };
        // Of two equal files, the one that can grow is followed.
        if (seen.length, !seen.is_finite) <= (length, is_live) {
            self.copies.insert(seen.inode, Copied { original, length: seen.length });
            return Recognition::Read;
        }
        if seen.is_wanted
            && let Some(shorter) = self.open.remove(&id)
        {
            if is_live {
                self.passed_over.insert(id, (length, written));
            }
            self.copies.insert(shorter.cursor.inode, Copied { original: original.clone(), length });
            self.released.insert(original.clone(), (shorter.cursor, Instant::now()));
            return Recognition::Resumed(original);
        }
        Recognition::New
    }
}

/// A file that is not open yet.
pub(super) struct Seen<'a> {
    pub(super) file: &'a File,
    /// That of the file in the folder, which `file` may be unpacked from.
    pub(super) inode: u64,
    pub(super) length: u64,
    pub(super) is_finite: bool,
    pub(super) is_wanted: bool,
}

/// Whether both files have `length` bytes, and the same ones.
fn begin_alike(one: &File, other: &File, length: u64) -> bool {
    (0..length).step_by(READ_BYTES).all(|start| {
        let read = |file: &File| {
            let mut bytes = vec![0; (length - start).min(READ_BYTES as u64) as usize];
            file.read_exact_at(&mut bytes, start).ok().map(|()| bytes)
        };
        read(one).is_some_and(|bytes| Some(bytes) == read(other))
    })
}
