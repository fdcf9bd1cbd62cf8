//! Temporary room for what can be read only once: pipes, and the members of compressed archives.
//!
//! Members are appended to a few files that have no name. So a member's name never reaches the file system, a
//! hundred thousand members need one descriptor for each thread, and nothing stays behind even after `kill -9`.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::fs::FileExt;
use std::sync::{Arc, Mutex, PoisonError};

use super::blob::Span;
use super::codec::{Explained, reason};

const BUFFER_BYTES: usize = 256 << 10;

#[derive(Default)]
pub(super) struct Spool {
    /// The files that nobody is writing to.
    idle: Mutex<Vec<Segment>>,
}

struct Segment {
    file: Arc<File>,
    end: u64,
    buffer: Vec<u8>,
}

/// What could be kept of a stream.
pub(super) struct Spooled {
    pub(super) span: Span,
    /// Why `span` is not the whole stream.
    pub(super) error: Option<io::Error>,
}

impl Spool {
    pub(super) fn store(&self, mut reader: impl Read) -> io::Result<Spooled> {
        self.with_segment(|segment| segment.append(&mut reader))
    }

    /// Keeps what `write` writes, also if it then fails.
    pub(super) fn fill(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<Spooled> {
        self.with_segment(|segment| {
            let mut out = BufWriter::with_capacity(BUFFER_BYTES, segment);
            let outcome = write(&mut out);
            out.flush().and(outcome)
        })
    }

    fn with_segment(&self, append: impl FnOnce(&mut Segment) -> io::Result<()>) -> io::Result<Spooled> {
        let idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let mut segment = idle.map_or_else(Segment::new, Ok)?;
        let start = segment.end;
        let error = append(&mut segment).err();
        let span = Span::of_open(Arc::clone(&segment.file), start, segment.end - start);
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(segment);
        Ok(Spooled { span, error })
    }
}

impl Segment {
    fn new() -> io::Result<Self> {
        let file = tempfile::tempfile().map_err(no_room)?;
        Ok(Segment { file: Arc::new(file), end: 0, buffer: vec![0; BUFFER_BYTES] })
    }

    fn append(&mut self, reader: &mut impl Read) -> io::Result<()> {
        loop {
            let count = match reader.read(&mut self.buffer) {
                Ok(0) => return Ok(()),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                other => other?,
            };
            self.file.write_all_at(&self.buffer[..count], self.end).map_err(no_room)?;
            self.end += count as u64;
        }
    }
}

impl Write for Segment {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write_all_at(bytes, self.end).map_err(no_room)?;
        self.end += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(super) fn no_room(error: io::Error) -> io::Error {
    let (folder, why) = (std::env::temp_dir(), reason(&error));
    Explained::error(format!(
        "cannot write a temporary file in {} ({why}); set TMPDIR to another folder",
        folder.display()
    ))
}
