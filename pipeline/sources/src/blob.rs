//! Where a file's bytes lie and how they become text. Nothing is held open or in memory between reads.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;
use std::sync::Arc;

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::codec::{Codec, Explained, Reader};
use super::limits::{Budget, Meter};

/// How much of a file's start decides what it is.
pub(super) const HEAD_BYTES: usize = 32 << 10;

/// A usual ratio for compressed logs; only the progress bar relies on it.
const USUAL_EXPANSION: u64 = 12;

/// A piece of a file. Its length is fixed, so a log that is still growing reads the same each time.
#[derive(Clone, Debug)]
pub(super) struct Span {
    backing: Backing,
    start: u64,
    len: u64,
}

#[derive(Clone, Debug)]
enum Backing {
    Path { path: Arc<Path>, inode: u64, len: u64 },
    Open(Arc<File>),
}

impl Span {
    pub(super) fn of_path(path: &Path, metadata: &Metadata) -> Self {
        Span {
            backing: Backing::Path { path: path.into(), inode: metadata.ino(), len: metadata.len() },
            start: 0,
            len: metadata.len(),
        }
    }

    pub(super) fn of_open(file: Arc<File>, start: u64, len: u64) -> Self {
        Span { backing: Backing::Open(file), start, len }
    }

    pub(super) fn len(&self) -> u64 {
        self.len
    }

    /// As much of `len` bytes from `offset` as this span has.
    pub(super) fn slice(&self, offset: u64, len: u64) -> Span {
        let offset = offset.min(self.len);
        Span { backing: self.backing.clone(), start: self.start + offset, len: len.min(self.len - offset) }
    }

    pub(super) fn open(&self) -> io::Result<SpanReader> {
        let file = match &self.backing {
            Backing::Open(file) => Arc::clone(file),
            Backing::Path { path, inode, len } => {
                let file = File::open(path)?;
                let now = file.metadata()?;
                // Some network file systems number a file anew, so another inode alone means nothing.
                if now.len() < *len || now.len() > *len && now.ino() != *inode {
                    return Err(Explained::error("was rotated while it was being read; run again"));
                }
                Arc::new(file)
            }
        };
        Ok(SpanReader { file, start: self.start, len: self.len, position: 0 })
    }
}

/// Reads by position, so that many readers can share one descriptor.
pub(super) struct SpanReader {
    file: Arc<File>,
    start: u64,
    len: u64,
    position: u64,
}

impl Read for SpanReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = self.len.saturating_sub(self.position).min(buffer.len() as u64) as usize;
        if wanted == 0 {
            return Ok(0);
        }
        let count = self.file.read_at(&mut buffer[..wanted], self.start + self.position)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for SpanReader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
            SeekFrom::End(offset) => self.len.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

/// A span, and the steps that decode it.
#[derive(Clone, Debug)]
pub(super) struct Blob {
    span: Span,
    /// Outermost first.
    layers: Vec<Layer>,
    utf16: Option<&'static Encoding>,
    /// Carriage returns stand for newlines.
    bare_returns: bool,
    /// How much of the decoded text is passed over.
    offset: u64,
}

#[derive(Clone, Debug)]
struct Layer {
    codec: Codec,
    crc: Option<u32>,
    meter: Arc<Meter>,
}

impl From<Span> for Blob {
    fn from(span: Span) -> Self {
        Blob { span, layers: Vec::new(), utf16: None, bare_returns: false, offset: 0 }
    }
}

impl Blob {
    pub(super) fn decoded(mut self, codec: Codec, crc: Option<u32>, budget: &Arc<Budget>) -> Self {
        self.layers.push(Layer { codec, crc, meter: Meter::new(budget) });
        self
    }

    pub(super) fn transcoded(self, utf16: &'static Encoding) -> Self {
        Blob { utf16: Some(utf16), ..self }
    }

    pub(super) fn starting_at(&self, offset: u64) -> Self {
        match self.plain() {
            Some(span) => span.slice(offset, u64::MAX).into(),
            None => Blob { offset: self.offset + offset, ..self.clone() },
        }
    }

    pub(super) fn with_newlines(self) -> Self {
        Blob { bare_returns: true, ..self }
    }

    pub(super) fn layers(&self) -> usize {
        self.layers.len()
    }

    /// The span, when its bytes need no decoding and so can be read in any order.
    pub(super) fn plain(&self) -> Option<&Span> {
        (self.layers.is_empty() && self.utf16.is_none() && !self.bare_returns && self.offset == 0).then_some(&self.span)
    }

    pub(super) fn estimated_len(&self) -> u64 {
        let compressed = self.layers.iter().any(|layer| layer.codec != Codec::Stored);
        let len = self.span.len.saturating_mul(if compressed { USUAL_EXPANSION } else { 1 });
        (len / if self.utf16.is_some() { 2 } else { 1 }).saturating_sub(self.offset)
    }

    pub(super) fn open(&self) -> io::Result<Reader> {
        let mut reader: Reader = Box::new(self.span.open()?);
        for layer in &self.layers {
            reader = Box::new(layer.meter.watch(layer.codec.decode(reader, layer.crc)?));
        }
        if self.utf16.is_some() {
            reader = Box::new(DecodeReaderBytesBuilder::new().encoding(self.utf16).strip_bom(true).build(reader));
        }
        if self.bare_returns {
            reader = Box::new(Newlines(reader));
        }
        io::copy(&mut reader.by_ref().take(self.offset), &mut io::sink())?;
        Ok(reader)
    }

    pub(super) fn head(&self) -> Head {
        self.open().map_or_else(Head::failed, Head::read)
    }
}

struct Newlines(Reader);

impl Read for Newlines {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        buffer[..count].iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        Ok(count)
    }
}

/// Up to [`HEAD_BYTES`] from the start of a stream.
pub(super) struct Head {
    pub(super) bytes: Vec<u8>,
    /// What stopped the reading early.
    pub(super) error: Option<io::Error>,
}

impl Head {
    pub(super) fn read(reader: impl Read) -> Head {
        let mut bytes = Vec::with_capacity(HEAD_BYTES);
        let error = reader.take(HEAD_BYTES as u64).read_to_end(&mut bytes).err();
        Head { bytes, error }
    }

    pub(super) fn failed(error: io::Error) -> Head {
        Head { bytes: Vec::new(), error: Some(error) }
    }
}
