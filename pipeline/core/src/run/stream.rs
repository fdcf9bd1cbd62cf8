//! One log while threads are reading it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use logweir_parsers::{Assembler, Defaults, Lines, Records, SURVEY_BYTES, Scratch};

use super::chunks::Chunks;
use super::lock::lock;
use super::tally::Tally;
use super::{BatchSink, Output, ReadOptions};
use crate::{Content, Log, Part, PartStats, RecordReader};

pub(super) struct Stream<'r> {
    log: &'r Log,
    options: &'r ReadOptions,
    defaults: Defaults,
    /// For each part, the `seq` of the records that are left out.
    repeats: Vec<&'r [i64]>,
    input: Mutex<Input>,
    turn: Mutex<Turn>,
    turn_passed: Condvar,
}

#[derive(Default)]
struct Input {
    /// The part that the next chunk is of.
    part: usize,
    /// `None` until that part is opened.
    chunks: Option<Chunks>,
    /// How many chunks have been handed out.
    tickets: u64,
}

struct Turn {
    /// The ticket of the chunk that is to be joined next.
    ticket: u64,
    assembler: Assembler,
}

struct Chunk {
    ticket: u64,
    part: usize,
    length: usize,
    begins_part: bool,
    /// No text follows that could continue a record.
    ends_text: bool,
}

enum Work<'r> {
    Text(Chunk),
    Records(usize, &'r RecordReader),
}

impl<'r> Stream<'r> {
    pub(super) fn new(log: &'r Log, options: &'r ReadOptions) -> Self {
        let defaults = log.parts.first().map_or_else(|| options.defaults(0), |part| options.defaults_for(&part.origin));
        let turn = Mutex::new(Turn { ticket: 0, assembler: Assembler::new(defaults.clone()) });
        let repeats = |part: &Part| match part.content {
            Content::Text(_) => options.repeats.of(&part.origin.name),
            Content::Records(_) => &[],
        };
        let repeats = log.parts.iter().map(repeats).collect();
        Stream { log, options, defaults, repeats, input: Mutex::default(), turn, turn_passed: Condvar::new() }
    }

    /// Takes the next chunk from its bytes to `output`. `false` if none is left, or another thread has `failed`.
    pub(super) fn read_chunk<S: BatchSink>(
        &self,
        buffer: &mut Vec<u8>,
        scratch: &mut Scratch,
        stats: &Mutex<Vec<PartStats>>,
        failed: &AtomicBool,
        output: &mut Output<S>,
    ) -> bool {
        let mut tally = Tally::new(stats, self.defaults.max_json_depth);
        let mut take = |part: usize, record: &logweir_parsers::Record<'_>| {
            if self.repeats[part].binary_search(&record.seq).is_err() {
                tally.count(part, record);
                output.push(&self.log.parts[part].origin, record);
            }
        };
        match self.next_work(buffer, stats) {
            None => return false,
            Some(Work::Records(part, read)) => {
                if let Err(error) = read(&mut |record| take(part, record)) {
                    lock(stats)[part].fault = Some(error.to_string());
                }
            }
            Some(Work::Text(chunk)) => {
                scratch.reset();
                let lines = Lines::scan(&buffer[..chunk.length], scratch, &self.defaults);
                let Some(records) = self.join_in_turn(&chunk, lines, failed) else { return false };
                records.for_each(take);
                if let Some(progress) = &self.options.progress {
                    progress.fetch_add(chunk.length as u64, Ordering::Relaxed);
                }
            }
        }
        !failed.load(Ordering::Relaxed)
    }

    fn next_work(&self, buffer: &mut Vec<u8>, stats: &Mutex<Vec<PartStats>>) -> Option<Work<'r>> {
        let input = &mut *lock(&self.input);
        let (index, part) = (input.part, self.log.parts.get(input.part)?);
        let open = match &part.content {
            Content::Text(open) => open,
            Content::Records(read) => {
                input.part += 1;
                return Some(Work::Records(index, read));
            }
        };
        let begins_part = input.chunks.is_none();
        let chunks = input.chunks.get_or_insert_with(|| {
            Chunks::new(open(), part.first_line, self.options.chunk_bytes, self.defaults.max_record_bytes)
        });
        if input.tickets == 0 {
            let assembler = &mut lock(&self.turn).assembler;
            part.resumes_after.into_iter().for_each(|ts| assembler.resume_after(ts));
            assembler.survey(chunks.peek(SURVEY_BYTES));
        }
        let (length, newlines) = chunks.next(buffer);
        let stats = &mut lock(stats)[index];
        stats.bytes += length as u64;
        stats.newlines += newlines;
        let mut ends_text = false;
        if chunks.is_done() {
            stats.fault = chunks.fault.take().or(stats.fault.take());
            (input.part, input.chunks) = (index + 1, None);
            ends_text = !self.log.parts.get(index + 1).is_some_and(|next| matches!(next.content, Content::Text(_)));
        }
        input.tickets += 1;
        Some(Work::Text(Chunk { ticket: input.tickets - 1, part: index, length, begins_part, ends_text }))
    }

    fn join_in_turn<'a>(&self, chunk: &Chunk, lines: Lines<'a>, failed: &AtomicBool) -> Option<Records<'a>> {
        // Every earlier ticket is with a thread that is scanning or joining its chunk, so the wait is short.
        let mut turn = lock(&self.turn);
        while turn.ticket != chunk.ticket {
            if failed.load(Ordering::Relaxed) {
                return None;
            }
            let woken = self.turn_passed.wait_timeout(turn, Duration::from_millis(100));
            turn = woken.unwrap_or_else(PoisonError::into_inner).0;
        }
        if chunk.begins_part {
            let part = &self.log.parts[chunk.part];
            turn.assembler.begin_part(chunk.part, part.first_line);
            turn.assembler.set_reference(part.origin.modified);
            part.resumes_after.into_iter().for_each(|ts| turn.assembler.resume_after(ts));
        }
        let records = turn.assembler.join(lines, chunk.ends_text);
        turn.ticket += 1;
        drop(turn);
        self.turn_passed.notify_all();
        Some(records)
    }
}
