//! tar, plain or compressed.

use std::io::{self, BufRead, BufReader, Read};

use foldhash::HashMap;
use tar::{Archive, Entries, Entry, EntryType};

use super::{Format, Member, Unpacking, nanoseconds};
use crate::blob::{Blob, Head, Span};
use crate::codec::{Codec, Explained};
use crate::limits::Meter;
use crate::place::{Place, escape, normalise};
use crate::sniff;
use crate::spool::Spooled;

const BLOCK: u64 = 512;

/// Old tars have no magic number, but every header has a checksum.
pub(super) fn is_header(head: &[u8]) -> bool {
    let Some(block) = head.get(..BLOCK as usize) else { return false };
    let sum = |bytes: &[u8]| bytes.iter().map(|&byte| u32::from(byte)).sum::<u32>();
    let expected = sum(&block[..148]) + sum(&[b' '; 8]) + sum(&block[156..]);
    block.contains(&0) && tar::Header::from_byte_slice(block).cksum().is_ok_and(|stated| stated == expected)
}

pub(super) fn list(unpacking: &mut Unpacking<'_>, blob: &Blob) -> io::Result<()> {
    let mut lister = Lister { unpacking, in_place: blob.plain(), files: HashMap::default(), end: 0, last: None };
    // Reading on past the zero blocks finds concatenated archives, and reaches the checksum of compressed ones.
    let (outcome, len) = if let Some(span) = blob.plain() {
        let mut archive = Archive::new(span.open()?);
        archive.set_ignore_zeros(true);
        (archive.entries_with_seek().and_then(|entries| lister.add_all(entries)), span.len())
    } else {
        let mut archive = Archive::new(BufReader::with_capacity(128 << 10, blob.open()?).take(u64::MAX));
        archive.set_ignore_zeros(true);
        let outcome = archive.entries().and_then(|entries| lister.add_all(entries));
        (outcome, u64::MAX - archive.into_inner().limit())
    };
    let near = lister.last.map(|name| format!(" near {name}")).unwrap_or_default();
    let has_end_mark = len >= lister.end.saturating_add(BLOCK);
    match outcome {
        Ok(()) if has_end_mark => Ok(()),
        Err(error) if Explained::covers(&error) => Err(error),
        Err(_) if has_end_mark => Err(Explained::error(format!("the tar archive is damaged{near}"))),
        _ => Err(Explained::error(format!("the tar archive is cut off{near}"))),
    }
}

fn pax_value<R: Read>(entry: &mut Entry<'_, R>, key: &str) -> Option<String> {
    // Asked of a global header, the library would read all of its data.
    let pairs = entry.header().entry_type().is_file().then(|| entry.pax_extensions().ok().flatten())??;
    pairs.map_while(Result::ok).find(|pair| pair.key() == Ok(key)).map(|pair| escape(pair.value_bytes()))
}

/// A sparse member of a pax archive, as bsdtar writes it, without its holes, which held only NULs.
///
/// Its data follows a count and that many pairs of numbers, each on a line, padded to whole blocks.
fn without_sparse_map(member: &Span) -> io::Result<Span> {
    let mut lines = BufReader::new(member.open()?.take(1 << 24)).split(b'\n').map_while(Result::ok);
    let first = lines.next().unwrap_or_default();
    let pairs: usize = String::from_utf8_lossy(&first).parse().unwrap_or(0);
    let len: usize = lines.take(pairs.saturating_mul(2)).chain([first]).map(|line| line.len() + 1).sum();
    Ok(member.slice((len as u64).next_multiple_of(BLOCK), u64::MAX))
}

struct Lister<'a, 'b> {
    unpacking: &'a mut Unpacking<'b>,
    /// The archive, if its members can be read where they lie.
    in_place: Option<&'a Span>,
    /// By name, for hard links.
    files: HashMap<String, Span>,
    /// Where the last member's blocks end.
    end: u64,
    last: Option<String>,
}

impl Lister<'_, '_> {
    fn add_all<R: Read>(&mut self, entries: Entries<'_, R>) -> io::Result<()> {
        entries.into_iter().try_for_each(|entry| self.add(entry?))
    }

    fn add<R: Read>(&mut self, mut entry: Entry<'_, R>) -> io::Result<()> {
        let name = pax_value(&mut entry, "GNU.sparse.name").unwrap_or_else(|| escape(&entry.path_bytes()));
        let kind = entry.header().entry_type();
        let place = self.unpacking.place.member(&name, entry.header().mtime().ok().and_then(nanoseconds));
        let target = entry.link_name_bytes().map(|target| escape(&target)).unwrap_or_default();
        let stored = if kind.is_gnu_sparse() { entry.header().entry_size()? } else { entry.size() };
        self.end = entry.raw_file_position().saturating_add(stored.div_ceil(BLOCK).saturating_mul(BLOCK));
        self.last = Some(name.clone());
        match kind {
            EntryType::Directory | EntryType::XGlobalHeader => {}
            _ if name.ends_with('/') => {}
            EntryType::Symlink => self.unpacking.add_link(place, &target),
            EntryType::Link => self.unpacking.members.push(match self.files.get(&normalise(&target)) {
                Some(span) => Member::File(place, span.clone().into()),
                None => Member::Settled(place.left_out(format!("a link to {target}"))),
            }),
            EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {
                return self.add_file(entry, &name, place);
            }
            _ => self.unpacking.members.push(Member::Settled(place.left_out("a pipe, socket or device"))),
        }
        Ok(())
    }

    fn add_file<R: Read>(&mut self, mut entry: Entry<'_, R>, name: &str, place: Place) -> io::Result<()> {
        let is_sparse = entry.header().entry_type().is_gnu_sparse();
        let has_map = pax_value(&mut entry, "GNU.sparse.major").is_some();
        let kept = match self.in_place {
            Some(archive) if !is_sparse => {
                Ok(Spooled { span: archive.slice(entry.raw_file_position(), entry.size()), error: None })
            }
            // The holes of a sparse file are an expansion of their own.
            _ if is_sparse => self.spool(Meter::new(self.unpacking.budget).watch(entry), &place)?,
            _ => self.spool(entry, &place)?,
        };
        match kept {
            Ok(Spooled { error: Some(error), .. }) if self.unpacking.budget.is_spent() => {
                return Err(Explained::error(format!("{error}, at {name}")));
            }
            Ok(Spooled { span, error }) => {
                let span = if has_map { without_sparse_map(&span)? } else { span };
                self.files.insert(normalise(name), span.clone());
                self.unpacking.members.push(Member::File(place, span.into()));
                return error.map_or(Ok(()), Err);
            }
            Err(what) => self.unpacking.members.push(Member::Settled(place.left_out(what))),
        }
        Ok(())
    }

    /// Spools a member, or says what it is if it is plainly of no use, as core dumps and journals are.
    fn spool(&self, mut member: impl Read, place: &Place) -> io::Result<Result<Spooled, &'static str>> {
        let Head { bytes, error } = Head::read(&mut member);
        if error.is_some() {
            return Ok(Ok(Spooled { error, ..self.unpacking.spool.store(&bytes[..])? }));
        }
        let is_wrapped =
            Format::detect(&bytes).is_some() || Codec::detect(&bytes).is_some() || sniff::utf16(&bytes).is_some();
        match (!is_wrapped).then(|| sniff::binary(&bytes, place)).flatten() {
            Some(what) => Ok(Err(what)),
            None => self.unpacking.spool.store(bytes.chain(member)).map(Ok),
        }
    }
}
