//! Hashes a text while a run reads it, so that a new file is read only once.

use std::io::{self, Read};
use std::sync::{Arc, Mutex, PoisonError};

use logweir_core::TextOpener;
use xxhash_rust::xxh3::Xxh3;

use crate::Digest;
use crate::source::{HEAD_BYTES, Mark};

/// The hash of the bytes that have gone by.
#[derive(Clone, Default)]
pub(super) struct Hasher {
    state: Xxh3,
    bytes: u64,
    start: Vec<u8>,
}

impl Hasher {
    pub(super) fn update(&mut self, bytes: &[u8]) {
        self.state.update(bytes);
        self.bytes += bytes.len() as u64;
        self.start.extend_from_slice(&bytes[..bytes.len().min(HEAD_BYTES - self.start.len())]);
    }

    pub(super) fn mark(&self) -> Mark {
        Mark { bytes: self.bytes, digest: Digest(self.state.digest128()) }
    }
}

/// How far a text was read.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    pub(super) head: Mark,
    pub(super) end: Mark,
}

/// Where a run is to take up a text that has grown.
pub(super) struct Resumption {
    /// All that was read before.
    pub(super) after: Mark,
    /// The end of that, which is parsed again with what follows.
    pub(super) again: Vec<u8>,
}

#[derive(Clone, Default)]
pub(super) struct Meter(Arc<Mutex<Option<Reading>>>);

impl Meter {
    /// The text of `open`, from its start or from `resumption`, with this meter on it.
    pub(super) fn watch(&self, open: TextOpener, resumption: Option<Resumption>) -> TextOpener {
        let meter = self.clone();
        Arc::new(move || {
            let mut text = Metered { text: open()?, hasher: Hasher::default(), meter: None };
            let mut again = Vec::new();
            if let Some(resumption) = &resumption {
                skip(&mut text, resumption.after.bytes)?;
                if text.hasher.mark() != resumption.after {
                    return Err(io::Error::other("was replaced while it was being read; run again"));
                }
                again.clone_from(&resumption.again);
            }
            text.meter = Some(meter.clone());
            Ok(Box::new(io::Cursor::new(again).chain(text)))
        })
    }

    /// Corrects the reading to the first `bytes` of the text, for a run that read further than it parsed.
    pub(super) fn wind_back(&self, open: TextOpener, bytes: u64) -> io::Result<()> {
        if self.reading().is_none_or(|reading| reading.end.bytes == bytes) {
            return Ok(());
        }
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = None;
        skip(self.watch(open, None)()?, bytes)
    }

    /// The longest reading that has ended, unless the text could not be opened or was empty.
    pub(super) fn reading(&self) -> Option<Reading> {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn skip(text: impl Read, bytes: u64) -> io::Result<()> {
    io::copy(&mut io::BufReader::with_capacity(super::READ_BYTES, text.take(bytes)), &mut io::sink()).map(drop)
}

struct Metered {
    text: Box<dyn Read + Send>,
    hasher: Hasher,
    meter: Option<Meter>,
}

impl Read for Metered {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.text.read(buffer)?;
        self.hasher.update(&buffer[..count]);
        Ok(count)
    }
}

impl Drop for Metered {
    fn drop(&mut self) {
        let Some((Meter(longest), head)) = self.meter.take().zip(Mark::heads(&self.hasher.start).last()) else {
            return;
        };
        let mut longest = longest.lock().unwrap_or_else(PoisonError::into_inner);
        if longest.is_none_or(|longest| longest.end.bytes <= self.hasher.bytes) {
            *longest = Some(Reading { head, end: self.hasher.mark() });
        }
    }
}
