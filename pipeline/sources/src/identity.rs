//! What a source is known by, whatever its name: its writer and its first line.

use logweir_core::Origin;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::blob::HEAD_BYTES;
use crate::envelope::Envelope;

/// Only the first line is certain to be there in a log that has just begun, and this much of it is telling enough.
const FIRST_LINE_BYTES: usize = 1024;

/// How a text begins.
#[derive(Clone, Copy, Debug)]
pub(super) struct Start {
    pub(super) envelope: Envelope,
    /// A hash.
    pub(super) first_line: u64,
    /// A hash of the whole head, if the text fills it.
    pub(super) head: Option<u64>,
    /// The text has not even one whole line.
    pub(super) is_unfinished: bool,
}

impl Start {
    pub(super) fn of(head: &[u8]) -> Self {
        Start {
            envelope: Envelope::of(head),
            first_line: first_line_hash(head),
            is_unfinished: head.len() < HEAD_BYTES && !head.contains(&b'\n'),
            head: (head.len() == HEAD_BYTES).then(|| xxh3_64(head)),
        }
    }
}

/// The id of the source that `origin` wrote and whose text begins with `head`: 16 hex digits.
///
/// It stays the same when the file grows past its first line, is renamed or is compressed.
pub fn source_id(origin: &Origin, head: &[u8]) -> String {
    id(origin, first_line_hash(head))
}

/// What the ids of all sources have in common that have one writer and begin alike.
///
/// A discovery tells such sources apart by adding `-2`, `-3` and so on, in the order in which it met them.
pub fn family(id: &str) -> &str {
    id.split_once('-').map_or(id, |(family, _)| family)
}

/// `id` for a source of `cluster`. Equal logs of two clusters are of one family, and have different ids.
pub fn id_in(cluster: Option<&str>, id: &str) -> String {
    let Some(cluster) = cluster else { return id.to_owned() };
    let (family, number) = id.split_at(family(id).len());
    format!("{family}-{:08x}{number}", xxh3_64(cluster.as_bytes()) as u32)
}

pub(super) fn id(origin: &Origin, content: u64) -> String {
    let mut hasher = Xxh3::new();
    for name in [&origin.host, &origin.namespace, &origin.pod, &origin.container] {
        hasher.update(name.as_deref().unwrap_or_default().as_bytes());
        hasher.update(&[0]);
    }
    hasher.update(&content.to_le_bytes());
    format!("{:016x}", hasher.digest())
}

fn first_line_hash(head: &[u8]) -> u64 {
    let text = head.strip_prefix(b"\xef\xbb\xbf").unwrap_or(head);
    let blank = text.iter().take_while(|&&byte| byte == 0 || byte.is_ascii_whitespace()).count();
    let text = &text[blank..text.len().min(blank + FIRST_LINE_BYTES)];
    xxh3_64(&text[..memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len())])
}
