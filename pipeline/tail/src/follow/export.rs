//! Files that only `ingest` reads, because their records are not lines.

use std::io::{self, Read, Write};

use logweir_core::{Content, Origin};
use logweir_parsers::ROW_MARK;
use logweir_sources::discover;

/// What the file that begins with `head` is, if it is such a file.
pub(super) fn kind(origin: &Origin, head: &[u8]) -> Option<&'static str> {
    if head.starts_with(b"LPKSHHRH") {
        return Some("a binary journal");
    }
    let text = head.strip_prefix(b"\xef\xbb\xbf").unwrap_or(head).trim_ascii_start();
    let may_be_export = origin.pod.is_none() && origin.container.is_none() && (is_document(text) || has_header(text));
    (may_be_export && has_rows(head).unwrap_or(false)).then_some("a log service's export")
}

/// One JSON value, as against one on each line, which a collector may still be writing.
fn is_document(text: &[u8]) -> bool {
    match text {
        [b'[', rest @ ..] => rest.trim_ascii_start().starts_with(b"{"),
        [b'{', ..] => memchr::memchr(b'\n', text).is_none_or(|end| {
            let first = text[..end].trim_ascii_end();
            first.ends_with(b"{") || first.ends_with(b"[")
        }),
        _ => false,
    }
}

/// Whether the first line may name the columns of a table.
fn has_header(text: &[u8]) -> bool {
    let Some(end) = memchr::memchr(b'\n', text) else { return false };
    let (first, rest) = (&text[..end], &text[end + 1..]);
    first.iter().any(|byte| b",;\t".contains(byte))
        && !first.first().is_some_and(u8::is_ascii_digit)
        && !first.contains(&b'{')
        && !rest.starts_with(b"{")
}

/// Whether `ingest` would turn `head` into the rows of an export.
fn has_rows(head: &[u8]) -> io::Result<bool> {
    let mut sample = tempfile::NamedTempFile::new()?;
    sample.write_all(head)?;
    let discovery = discover(&[sample.path().to_owned()], &super::packed::on_one_thread());
    let first = discovery.logs.iter().flat_map(|log| &log.parts).next();
    let Some(Content::Text(open)) = first.map(|part| &part.content) else { return Ok(false) };
    let mut start = Vec::new();
    open()?.take(ROW_MARK.len_utf8() as u64).read_to_end(&mut start)?;
    Ok(str::from_utf8(&start).is_ok_and(|it| it.starts_with(ROW_MARK)))
}
