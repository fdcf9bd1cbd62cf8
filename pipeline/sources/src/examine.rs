//! Finds out what one file is, peeling off compression and opening archives until it reaches text.

use std::io::{self, BufReader, Read};
use std::sync::Arc;

use logweir_core::Origin;
use logweir_core::repeats::Journal;
use rayon::prelude::*;

use super::archive::{self, Format, Member};
use super::blob::{Blob, HEAD_BYTES, Head, Span};
use super::codec::{Codec, reason, skip_nuls};
use super::dump::{self, Form, Segment};
use super::export::Export;
use super::found::{Found, Text, What};
use super::identity::Start;
use super::layout::origin_of;
use super::limits::{Budget, Limits};
use super::objects::{Listing, Notation, Objects};
use super::sniff::{self, Verdict};
use super::spool::{Spool, Spooled};
use super::{clocks, gaps, journal, metrics, names};
use crate::place::Place;

/// How far to look for text behind NULs in a file whose name does not suggest a log.
const MOST_LEADING_NULS: u64 = 64 << 20;

pub(super) struct Examiner<'a> {
    limits: &'a Limits,
    pub(super) spool: Spool,
}

impl<'a> Examiner<'a> {
    pub(super) fn new(limits: &'a Limits) -> Self {
        Examiner { limits, spool: Spool::default() }
    }

    /// What a file on disk holds.
    pub(super) fn file(&self, place: Place, span: Span) -> Vec<Found> {
        let budget = Budget::new(span.len(), self.limits);
        self.blob(place, span.into(), &budget)
    }

    fn blob(&self, place: Place, blob: Blob, budget: &Arc<Budget>) -> Vec<Found> {
        let head = blob.head();
        // A tar's first bytes are a member's name, which may look like anything, so its checksum is asked first.
        if let Some(format) = Format::detect(&head.bytes) {
            return self.archive(place, &blob, format, budget);
        }
        if let Some(codec) = Codec::detect(&head.bytes) {
            if blob.layers() > self.limits.max_archive_depth {
                return vec![self.too_deep(place)];
            }
            return self.blob(place, blob.decoded(codec, None, budget), budget);
        }
        let reread = |blob: Blob| (blob.head(), blob);
        let (head, blob) = match sniff::utf16(&head.bytes) {
            Some(encoding) => reread(blob.transcoded(encoding)),
            None => (head, blob),
        };
        let is_text = || sniff::binary(&head.bytes, &place).is_none();
        let (head, blob) =
            if sniff::has_bare_returns(&head.bytes) && is_text() { reread(blob.with_newlines()) } else { (head, blob) };
        self.text(place, &blob, head, budget)
    }

    fn too_deep(&self, place: Place) -> Found {
        let limit = self.limits.max_archive_depth;
        place.fault(format!("is nested deeper than --max-archive-depth {limit} allows"))
    }

    fn archive(&self, place: Place, blob: &Blob, format: Format, budget: &Arc<Budget>) -> Vec<Found> {
        if place.depth >= self.limits.max_archive_depth {
            return vec![self.too_deep(place)];
        }
        let mut unpacking = archive::Unpacking { place: &place, spool: &self.spool, budget, members: Vec::new() };
        let outcome = unpacking.list(format, blob);
        let examine = |member| match member {
            Member::File(place, blob) => self.blob(place, blob, budget),
            Member::Settled(found) => vec![found],
        };
        let mut found: Vec<Found> = unpacking.members.into_par_iter().flat_map_iter(examine).collect();
        match outcome {
            Err(error) if found.is_empty() => found.push(place.fault(reason(&error))),
            Err(error) => found.push(place.fault(format!("{}; what comes before was read", reason(&error)))),
            Ok(()) if found.is_empty() => found.push(place.left_out("an archive without files")),
            Ok(()) => {}
        }
        found
    }

    fn text(&self, place: Place, blob: &Blob, head: Head, budget: &Budget) -> Vec<Found> {
        // An archive's members share a budget, so it can run out within this head. Such a scrap tells nothing.
        if let Some(error) = head.error.as_ref().filter(|_| budget.is_spent()) {
            return vec![place.fault(reason(error))];
        }
        if blob.layers() > 0
            && is_repetitive(&head.bytes)
            && let Err(error) = blob.open().and_then(|mut text| io::copy(&mut text, &mut io::sink()))
            && budget.is_spent()
        {
            return vec![place.fault(reason(&error))];
        }
        let (nuls, Head { bytes, error }) = past_nuls(blob, head, &place);
        let blob = &blob.starting_at(nuls);
        if let Some(time) = clocks::collection_time(&place, &bytes) {
            return vec![place.holds(What::Collected(time))];
        }
        if let Some(found) = gaps::stated(&place, &bytes) {
            return found;
        }
        let origin = origin_of(&place.path);
        if metrics::are_at(&place) {
            return vec![metrics::alerts(place, blob)];
        }
        match self.convert(blob, &bytes, &origin) {
            Ok(Some(text)) => return converted(place, origin, text),
            Ok(None) => {}
            Err(error) => return vec![place.fault(reason(&error))],
        }
        let verdict = match sniff::binary(&bytes, &place) {
            Some(what) => Verdict::NoLog(what),
            None if is_blank(&bytes) => Verdict::NoLog(EMPTY),
            None => sniff::judge(&bytes, &place, origin.container.is_some() || origin.pod.is_some()),
        };
        match (verdict, error) {
            (Verdict::Log, _) => vec![log(place, blob.clone(), origin, &bytes, None)],
            (Verdict::Dump | Verdict::Objects, _) => self
                .dump_or_objects(&place, blob, &bytes, verdict)
                .unwrap_or_else(|error| vec![place.fault(reason(&error))]),
            (Verdict::NoLog(_), Some(error)) => vec![place.fault(reason(&error))],
            (Verdict::NoLog(EMPTY), None) => vec![place.left_out(EMPTY)],
            (Verdict::NoLog(what), None) => vec![match hostname(&place, &bytes) {
                Some(host) => place.holds(What::Hostname(host)),
                None => place.no_log(what),
            }],
        }
    }

    /// A binary journal or a log service's export, as lines that the parsers read.
    fn convert(&self, blob: &Blob, head: &[u8], origin: &Origin) -> io::Result<Option<Spooled>> {
        if head.starts_with(journal::MAGIC) {
            return journal::convert(blob, &self.spool);
        }
        // What a container wrote is its own log, even if it is a collector that prints rows.
        let export = if origin.pod.is_none() && origin.container.is_none() { Export::of(head) } else { None };
        export.map(|export| export.convert(blob, &self.spool)).transpose()
    }

    fn dump_or_objects(&self, place: &Place, blob: &Blob, head: &[u8], verdict: Verdict) -> io::Result<Vec<Found>> {
        // A dump begins with lists of objects that are far longer than the head.
        if verdict == Verdict::Objects && !(head.len() == HEAD_BYTES && dump::has_logs(blob.open()?)) {
            let listing = Listing { blob: blob.clone(), first_line: 1, notation: Notation::Manifests, command: None };
            let (objects, place) = (Objects::survey(listing, true, place), place.clone());
            // An empty list is an answer, which a manifest without a name is not.
            let is_nothing = objects.is_empty() && memchr::memmem::find(head, b"items").is_none();
            return Ok(vec![if is_nothing {
                place.no_log("a manifest without objects")
            } else {
                place.holds(What::Objects(objects))
            }]);
        }
        let Spooled { span, error } = match blob.plain() {
            Some(span) => Spooled { span: span.clone(), error: None },
            None => self.spool.store(blob.open()?)?,
        };
        let dump = dump::split(span.open()?)?;
        let mut found: Vec<Found> =
            dump.segments.par_iter().filter_map(|part| segment(place, &span, part, dump.segments.len() == 1)).collect();
        if let Some(fault) = error.as_ref().map(reason).or(dump.fault) {
            found.push(place.clone().fault(format!("{fault}; what comes before was read")));
        } else if found.is_empty() {
            found.push(place.clone().left_out("a dump whose logs are empty"));
        }
        Ok(found)
    }
}

const EMPTY: &str = "empty";

fn is_blank(bytes: &[u8]) -> bool {
    let text = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
    bytes.len() < HEAD_BYTES && text.iter().all(|&byte| byte == 0 || byte.is_ascii_whitespace())
}

/// Whether a head is so uniform that the file may be a bomb. Unpacking one to find out is far quicker than parsing it.
fn is_repetitive(head: &[u8]) -> bool {
    head.len() == HEAD_BYTES && zstd::bulk::compress(head, 1).is_ok_and(|packed| packed.len() * 100 < head.len())
}

/// The number of leading NULs, and the head behind them.
///
/// A log that was truncated under its writer begins with as many as it once had bytes, which no record could hold.
fn past_nuls(blob: &Blob, head: Head, place: &Place) -> (u64, Head) {
    if !head.bytes.starts_with(&[0; 8]) {
        return (0, head);
    }
    let limit = if place.named || names::is_log_name(place.file_name()) { u64::MAX } else { MOST_LEADING_NULS };
    let behind = blob.open().and_then(|text| {
        let mut text = BufReader::with_capacity(HEAD_BYTES, text.take(limit));
        skip_nuls(&mut text).map(|nuls| (nuls, Head::read(text)))
    });
    behind.unwrap_or_else(|error| (0, Head::failed(error)))
}

fn hostname(place: &Place, text: &[u8]) -> Option<String> {
    let host = str::from_utf8(text).ok()?.trim();
    (place.file_name() == "hostname" && !host.contains(char::is_whitespace)).then(|| host.to_owned())
}

/// `first_line` is given for a segment of a dump.
fn log(place: Place, blob: Blob, origin: Origin, head: &[u8], first_line: Option<i64>) -> Found {
    let origin = Origin { name: place.name.clone(), modified: place.modified, ..origin };
    let (is_whole_file, first_line) = (first_line.is_none(), first_line.unwrap_or(1));
    let complete_time = logweir_parsers::first_complete_time(&head[..head.len().min(4096)]);
    let (start, journal) = (Start::of(head), origin.pod.is_none().then(|| Journal::of(&place.name, head)).flatten());
    place.holds(What::Text(Box::new(Text { blob, origin, start, journal, complete_time, first_line, is_whole_file })))
}

fn converted(place: Place, origin: Origin, Spooled { span, error }: Spooled) -> Vec<Found> {
    if span.len() == 0 {
        return vec![match error {
            Some(error) => place.fault(reason(&error)),
            None => place.left_out(EMPTY),
        }];
    }
    let fault = error.map(|error| place.clone().fault(format!("{}; what comes before was read", reason(&error))));
    let blob = Blob::from(span);
    let head = blob.head().bytes;
    [log(place, blob, origin, &head, None)].into_iter().chain(fault).collect()
}

/// What one segment of a dump holds. Between the logs there are objects, or whatever else was pasted with them.
fn segment(place: &Place, dump: &Span, segment: &Segment, is_whole_file: bool) -> Option<Found> {
    let blob = Blob::from(dump.slice(segment.start, segment.len));
    let head = blob.head();
    if let Some(error) = head.error {
        return Some(place.clone().fault(reason(&error)));
    }
    if is_blank(&head.bytes) {
        return None;
    }
    let objects = |notation| {
        let command = names::sos_command(place.file_name());
        let listing = Listing { blob: blob.clone(), first_line: segment.first_line, notation, command };
        Objects::survey(listing, is_whole_file, place)
    };
    let mut origin = origin_of(&place.path);
    if let Some(writer) = segment.writer.clone() {
        (origin.namespace, origin.pod, origin.container) = (writer.namespace, Some(writer.pod), writer.container);
    } else if let Some(section) = &segment.section {
        origin.container = section.is_container.then(|| section.name.clone());
        origin.component.clone_from(&section.name);
    } else if segment.form == Form::Kubectl {
        let objects = objects(Notation::Kubectl(None));
        // A command alone, or a table of something else, stays text.
        if !objects.is_empty() {
            return Some(place.clone().holds(What::Objects(objects)));
        }
    } else if sniff::judge(&head.bytes, place, false) == Verdict::Objects {
        return Some(place.clone().holds(What::Objects(objects(Notation::Manifests))));
    }
    Some(log(place.clone(), blob, origin, &head.bytes, Some(segment.first_line)))
}
