//! Lists the members of archives. A member is read where it lies if that can be done, and spooled otherwise.

mod tar;
mod zip;

use std::io;
use std::sync::Arc;

use super::blob::Blob;
use super::found::{Found, What};
use super::limits::Budget;
use super::spool::Spool;
use crate::place::{Place, ancestors, normalise};

#[derive(Clone, Copy, Debug)]
pub(super) enum Format {
    Tar,
    Zip,
}

impl Format {
    pub(super) fn detect(head: &[u8]) -> Option<Format> {
        if tar::is_header(head) {
            Some(Format::Tar)
        } else {
            (head.starts_with(b"PK\x03\x04") || head.starts_with(b"PK\x05\x06")).then_some(Format::Zip)
        }
    }
}

pub(super) enum Member {
    /// Still to be examined.
    File(Place, Blob),
    Settled(Found),
}

/// One archive being listed.
pub(super) struct Unpacking<'a> {
    pub(super) place: &'a Place,
    pub(super) spool: &'a Spool,
    pub(super) budget: &'a Arc<Budget>,
    pub(super) members: Vec<Member>,
}

impl Unpacking<'_> {
    /// Fills `members`. After an error they are all that came before it.
    pub(super) fn list(&mut self, format: Format, blob: &Blob) -> io::Result<()> {
        match format {
            Format::Tar => tar::list(self, blob),
            Format::Zip => zip::list(self, blob),
        }
    }

    /// Notes which members a symbolic link may mean. An absolute one counts from any folder above the link.
    fn add_link(&mut self, link: Place, target: &str) {
        let root = &self.place.path;
        let targets = if target.starts_with('/') {
            let folders = ancestors(&link.path).take_while(|folder| folder.len() >= root.len());
            folders.map(|folder| format!("{folder}/{}", normalise(target))).collect()
        } else {
            let folder = link.folder().get(root.len()..).unwrap_or_default();
            vec![format!("{root}/{}", normalise(&format!("{folder}/{target}")))]
        };
        self.members.push(Member::Settled(link.holds(What::Link(targets))));
    }
}

fn nanoseconds(seconds: u64) -> Option<i64> {
    i64::try_from(seconds).ok()?.checked_mul(1_000_000_000)
}
