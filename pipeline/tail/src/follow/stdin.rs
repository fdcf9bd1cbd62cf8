//! Standard input.

use std::collections::BTreeMap;
use std::io::{self, Read};

use anyhow::{Context, Result, ensure};
use crossbeam_channel::{Receiver, RecvTimeoutError};
use logweir_core::Origin;
use logweir_diagnosis::Arrival;
use logweir_sources::{is_plain_log, source_id};
use tokio_util::sync::CancellationToken;

use super::feed::{Feed, Flow, Outlet, READ_BYTES};
use super::{HEAD_BYTES, POLL};
use crate::now;

/// Blocks until the input ends or `stopping` is cancelled.
pub(crate) fn follow_stdin(mut outlet: Outlet, stopping: &CancellationToken) -> Result<()> {
    let reads = read_in_background();
    let mut origin =
        Origin { name: "-".to_owned(), component: "stdin".to_owned(), modified: now(), ..Origin::default() };
    // Nothing read from a pipe is recognised again, so each run is a source of its own.
    origin.id = source_id(&origin, origin.modified.to_string().as_bytes());
    let (mut feed, mut outcome) = (Feed::new(&outlet.read, origin.modified, 0), Ok(()));
    let mut is_at_start = true;
    loop {
        let is_last = stopping.is_cancelled();
        let mut flow = match reads.recv_timeout(POLL) {
            Ok(first) => {
                for read in std::iter::once(first).chain(reads.try_iter().take(4)) {
                    outcome = read.map(|bytes| feed.pending.extend(bytes));
                }
                Flow::Busy
            }
            Err(RecvTimeoutError::Timeout) => Flow::Quiet,
            Err(RecvTimeoutError::Disconnected) => Flow::Ended,
        };
        if is_last {
            flow = Flow::Ended;
        }
        if is_at_start {
            ensure_text(&feed.pending)?;
        }
        if let Some(text) = feed.cut(flow) {
            is_at_start = false;
            let batch = feed.parse(&text, &origin, now(), &mut outlet);
            outlet.send(Some((batch, Arrival::Live)), BTreeMap::new());
        }
        if flow == Flow::Ended {
            return outcome.context("cannot read standard input");
        }
    }
}

fn ensure_text(start: &[u8]) -> Result<()> {
    let head = &start[..start.len().min(HEAD_BYTES)];
    ensure!(
        !head.contains(&0) || is_plain_log("-", head),
        "standard input is not plain text; unpack it first, as with `zcat`, or give it to `logweir ingest`"
    );
    Ok(())
}

/// A read cannot be interrupted, so it has a thread that nobody waits for.
fn read_in_background() -> Receiver<io::Result<Vec<u8>>> {
    let (sender, receiver) = crossbeam_channel::bounded(4);
    std::thread::spawn(move || {
        let mut buffer = vec![0; READ_BYTES];
        loop {
            let read = match io::stdin().read(&mut buffer) {
                Ok(0) => return,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                read => read.map(|length| buffer[..length].to_vec()),
            };
            let is_failure = read.is_err();
            if sender.send(read).is_err() || is_failure {
                return;
            }
        }
    });
    receiver
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn compressed_input_is_refused_and_text_is_not() {
        let text = b"E0314 09:20:00.000000       1 main.go:1] it failed\n";
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(text).unwrap();
        assert!(ensure_text(&encoder.finish().unwrap()).unwrap_err().to_string().contains("zcat"));
        for start in [&text[..], b"", b"caf\xe9\n"] {
            ensure_text(start).unwrap();
        }
    }
}
