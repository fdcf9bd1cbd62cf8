//! The three steps in one, for a log that is read on one thread.

use crate::{Assembler, Defaults, Lines, Record, Scratch};

/// Reads a whole log.
pub fn parse(log: &[u8], defaults: &Defaults, mut take: impl FnMut(&Record<'_>)) {
    /// Small enough that a chunk's lines stay in the processor's cache.
    const CHUNK_BYTES: usize = 256 << 10;
    let mut parser = Parser::new(defaults.clone());
    parser.assembler.survey(log);
    parser.surveyed = true;
    let mut rest = log;
    while !rest.is_empty() {
        let least = rest.len().min(CHUNK_BYTES);
        let end = memchr::memchr(b'\n', &rest[least..]).map_or(rest.len(), |at| least + at + 1);
        parser.feed(&rest[..end], &mut take);
        rest = &rest[end..];
    }
    parser.flush(take);
}

/// Reads a log as it arrives.
pub struct Parser {
    defaults: Defaults,
    assembler: Assembler,
    scratch: Scratch,
    surveyed: bool,
}

impl Parser {
    pub fn new(defaults: Defaults) -> Self {
        Parser { assembler: Assembler::new(defaults.clone()), defaults, scratch: Scratch::default(), surveyed: false }
    }

    /// Replaces [`Defaults::reference`] for the lines to come, as time passes.
    pub fn set_reference(&mut self, nanos: i64) {
        self.assembler.set_reference(nanos);
    }

    /// Counts lines that are not fed, so that the numbers of those that are stay right.
    pub fn skip_lines(&mut self, count: i64) {
        self.assembler.skip_lines(count);
    }

    /// Takes whole lines, and hands over the records that are complete. Each writer's last record is held back,
    /// because a continuation line may follow.
    pub fn feed(&mut self, lines: &[u8], take: impl FnMut(&Record<'_>)) {
        if !self.surveyed && !lines.is_empty() {
            self.assembler.survey(lines);
            self.surveyed = true;
        }
        self.step(lines, false, take);
    }

    /// Hands over the records that are held back. More lines may be fed afterwards.
    pub fn flush(&mut self, take: impl FnMut(&Record<'_>)) {
        self.step(b"", true, take);
    }

    fn step(&mut self, lines: &[u8], close: bool, mut take: impl FnMut(&Record<'_>)) {
        self.scratch.reset();
        let lines = Lines::scan(lines, &self.scratch, &self.defaults);
        self.assembler.join(lines, close).for_each(|_, record| take(record));
    }
}
