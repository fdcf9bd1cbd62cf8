//! A file, or a segment of one, that holds the state of a cluster: manifests, or kubectl's text.

use std::io::{self, BufReader, Read};
use std::sync::Arc;

use logweir_objects::{Entry, Object, Wanted, read_kubectl, read_manifests};
use logweir_parsers::nanos::Time;
use xxhash_rust::xxh3::Xxh3;

use super::blob::Blob;
use super::codec::{Explained, reason};
use crate::event_key::EventKey;
use crate::place::Place;

/// kubectl's text is parsed in memory. This is the description of some 50,000 pods.
const MOST_TEXT_BYTES: u64 = 256 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Notation {
    Manifests,
    /// With the time from which its ages count back, once that is known.
    Kubectl(Option<i64>),
}

/// Where objects are written, and how.
#[derive(Clone)]
pub(super) struct Listing {
    pub(super) blob: Blob,
    pub(super) first_line: i64,
    pub(super) notation: Notation,
    /// The command that printed kubectl's text, if the file's name tells it. A table may lack its kind and namespace.
    pub(super) command: Option<String>,
}

impl Listing {
    pub(super) fn read(&self, wanted: Wanted<'_>, visit: &mut dyn FnMut(Entry<'_>)) -> io::Result<()> {
        let Notation::Kubectl(now) = self.notation else {
            return read_manifests(
                BufReader::with_capacity(64 << 10, self.blob.open()?),
                self.first_line,
                wanted,
                visit,
            );
        };
        let mut text: Vec<u8> = self.command.iter().flat_map(|command| command.bytes().chain([b'\n'])).collect();
        let first_line = self.first_line - i64::from(self.command.is_some());
        let outcome = self.blob.open()?.take(MOST_TEXT_BYTES + 1).read_to_end(&mut text);
        if text.len() as u64 > MOST_TEXT_BYTES {
            return Err(Explained::error("more than 256 MiB of kubectl's text; save the objects with `-o json`"));
        }
        read_kubectl(&String::from_utf8_lossy(&text), first_line, now, visit);
        outcome.map(drop)
    }
}

/// What a listing holds. Its Events are read again as records, so only their keys are kept.
pub(super) struct Objects {
    pub(super) listing: Listing,
    /// False for a segment of a dump or a paste.
    pub(super) is_whole_file: bool,
    pub(super) objects: Vec<Object>,
    /// In the order of the file.
    pub(super) events: Vec<EventKey>,
    /// Of the text of all the Events.
    pub(super) hash: u64,
    /// The latest time that it states as past.
    pub(super) latest: Option<Time>,
    pub(super) fault: Option<String>,
}

impl Objects {
    /// Whether it has nothing to tell, not even of damage.
    pub(super) fn is_empty(&self) -> bool {
        self.objects.is_empty() && self.events.is_empty() && self.fault.is_none()
    }

    pub(super) fn survey(listing: Listing, is_whole_file: bool, place: &Place) -> Box<Objects> {
        let (mut objects, mut events, mut hasher) = (Vec::new(), Vec::new(), Xxh3::new());
        let (mut latest, mut damage, source) = (None, Vec::new(), Arc::<str>::from(place.name.as_str()));
        let outcome = listing.read(Wanted::All { path: &place.path }, &mut |entry| match entry {
            Entry::Object(object) => {
                latest = latest.max(object.updated);
                objects.push(Object { source: source.clone(), ..*object });
            }
            Entry::Event(event) => {
                latest = latest.max(event.last);
                hasher.update(event.raw.as_bytes());
                events.push(EventKey::of(&event));
            }
            Entry::Damage(what) => damage.push(what),
        });
        let damaged = damage.first().map(|first| match damage.len() - 1 {
            0 => first.clone(),
            more => format!("{first}, and {more} more are not"),
        });
        let fault = outcome.err().map(|error| reason(&error)).or(damaged);
        Box::new(Objects { listing, is_whole_file, objects, events, hash: hasher.digest(), latest, fault })
    }
}
