//! Puts spooled rows in the order of their times, in bounded memory: sorted runs, then a merge.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::io::{self, BufRead, BufReader, Write};

use logweir_parsers::ROW_MARK;
use logweir_parsers::nanos::Time;

use super::row::ORDER_KEY;
use crate::blob::Span;
use crate::spool::{Spool, Spooled};

const RUN_BYTES: usize = if cfg!(test) { 4 << 10 } else { 16 << 20 };

/// Which way the times of a file's rows go.
#[derive(Default)]
pub(super) struct Trend {
    last: Option<Time>,
    rises: u64,
    falls: u64,
}

impl Trend {
    /// Takes the next row's time, and gives the time to sort it by.
    pub(super) fn follow(&mut self, time: Option<Time>) -> i64 {
        if let Some((last, time)) = self.last.zip(time) {
            self.rises += u64::from(time > last);
            self.falls += u64::from(time < last);
        }
        self.last = time.or(self.last);
        self.last.unwrap_or(0)
    }

    /// A collector's file, whose times seldom fall, stays as it is, so that a store knows it when it has grown.
    pub(super) fn put_in_order(&self, rows: Span, spool: &Spool) -> io::Result<Span> {
        if self.falls * 2 <= self.rises {
            return Ok(rows);
        }
        // Rows of one time are then newest first too.
        let is_backwards = self.falls > self.rises;
        let mut runs = sorted_runs(&rows, is_backwards)?;
        if is_backwards {
            runs.reverse();
        }
        whole(spool.fill(|out| merge(&runs, out))?)
    }
}

fn whole(Spooled { span, error }: Spooled) -> io::Result<Span> {
    error.map_or(Ok(span), Err)
}

/// The next row and its time.
fn next_row(rows: &mut impl BufRead) -> io::Result<Option<(i64, Vec<u8>)>> {
    let mut row = Vec::new();
    if rows.read_until(b'\n', &mut row)? == 0 {
        return Ok(None);
    }
    let digits = row.get(ROW_MARK.len_utf8() + ORDER_KEY.len()..).and_then(|rest| rest.split(|&it| it == b',').next());
    let time = digits.and_then(|digits| str::from_utf8(digits).ok()?.parse::<i64>().ok());
    Ok(Some((time.unwrap_or(0), row)))
}

fn sorted_runs(rows: &Span, is_backwards: bool) -> io::Result<Vec<Span>> {
    let (mut rows, room, mut runs) = (BufReader::new(rows.open()?), Spool::default(), Vec::new());
    loop {
        let (mut run, mut bytes) = (Vec::new(), 0);
        while bytes < RUN_BYTES
            && let Some((time, row)) = next_row(&mut rows)?
        {
            bytes += row.len();
            run.push((time, row));
        }
        if run.is_empty() {
            return Ok(runs);
        }
        if is_backwards {
            run.reverse();
        }
        run.sort_by_key(|(time, _)| *time);
        runs.push(whole(room.fill(|out| run.iter().try_for_each(|(_, row)| out.write_all(row)))?)?);
    }
}

/// Of rows with one time, those of the earlier run come first.
fn merge(runs: &[Span], out: &mut dyn Write) -> io::Result<()> {
    let mut readers = runs.iter().map(|run| run.open().map(BufReader::new)).collect::<io::Result<Vec<_>>>()?;
    let mut heads = BinaryHeap::new();
    for (run, reader) in readers.iter_mut().enumerate() {
        heads.extend(next_row(reader)?.map(|(time, row)| Reverse((time, run, row))));
    }
    while let Some(Reverse((_, run, row))) = heads.pop() {
        out.write_all(&row)?;
        heads.extend(next_row(&mut readers[run])?.map(|(time, row)| Reverse((time, run, row))));
    }
    Ok(())
}
