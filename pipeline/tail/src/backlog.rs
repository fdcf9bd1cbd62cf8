//! What has been accepted and is not yet in the store. Its bound is how a slow store pushes back on senders.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use arrow::array::RecordBatch;
use logweir_diagnosis::Arrival;
use logweir_patterns::Catalogue;
use prometheus_client::metrics::gauge::Gauge;
use tokio::sync::{mpsc, watch};
use tokio::time::Instant;

use super::wire::chunk::Chunk;

const LEAST_BYTES: usize = 1 << 20;
const MOST_BYTES: usize = 48 << 20;
/// The bound follows the speed of the store, so that the backlog is about this much work.
const TARGET: Duration = Duration::from_secs(2);
/// What a job costs beside its content.
const JOB_BYTES: usize = 256;

pub(super) enum Work {
    /// `position` is the chunk's place in the spool. It grows from one chunk to the next by more than any `seq` in it.
    Chunk { position: i64, chunk: Chunk },
    /// Rows of followed text, with the read positions that must enter the store together with them.
    Rows { batch: Option<Tagged>, positions: BTreeMap<String, serde_json::Value> },
}

pub(super) struct Tagged {
    pub(super) rows: RecordBatch,
    pub(super) catalogue: Arc<Catalogue>,
    pub(super) arrival: Arrival,
}

pub(super) struct Job {
    pub(super) work: Work,
    pub(super) ticket: Ticket,
}

/// Room in the backlog, given back when it is dropped.
pub(super) struct Ticket {
    pub(super) bytes: usize,
    pub(super) issued: Instant,
    gate: Gate,
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.gate.gauge.dec_by(self.bytes as i64);
        self.gate.level.send_modify(|level| level.used -= self.bytes);
    }
}

struct Level {
    used: usize,
    limit: usize,
}

#[derive(Clone)]
pub(super) struct Gate {
    level: watch::Sender<Level>,
    gauge: Gauge,
}

impl Gate {
    pub(super) fn limit(&self) -> usize {
        self.level.borrow().limit
    }

    /// Adapts the bound to a round that stored `bytes` in `time`.
    pub(super) fn stored(&self, bytes: usize, time: Duration) {
        self.level.send_modify(|level| {
            // A small round that was quick says little: its time is that of a commit, whatever its size.
            if bytes >= level.limit / 4 || time > TARGET / 2 {
                let fitting = bytes as f64 * TARGET.div_duration_f64(time);
                level.limit = (fitting as usize).clamp(LEAST_BYTES, MOST_BYTES);
            }
        });
    }
}

/// The inputs' end of the backlog. The rounds end when the last clone is dropped.
#[derive(Clone)]
pub(super) struct Backlog {
    pub(super) gate: Gate,
    jobs: mpsc::UnboundedSender<Job>,
}

impl Backlog {
    pub(super) fn new(gauge: Gauge) -> (Backlog, mpsc::UnboundedReceiver<Job>) {
        let (jobs, receiver) = mpsc::unbounded_channel();
        let level = watch::Sender::new(Level { used: 0, limit: 2 * LEAST_BYTES });
        (Backlog { gate: Gate { level, gauge }, jobs }, receiver)
    }

    /// Waits until the backlog is below its bound. What is then added may exceed it, so that no job is too large.
    pub(super) async fn room(&self) {
        let _ = self.gate.level.subscribe().wait_for(|level| level.used < level.limit).await;
    }

    pub(super) fn ticket(&self, content_bytes: usize) -> Ticket {
        let bytes = content_bytes + JOB_BYTES;
        self.gate.gauge.inc_by(bytes as i64);
        self.gate.level.send_if_modified(|level| {
            level.used += bytes;
            false
        });
        Ticket { bytes, issued: Instant::now(), gate: self.gate.clone() }
    }

    pub(super) fn push(&self, work: Work, ticket: Ticket) {
        // The receiver is gone only when the run has been given up.
        let _ = self.jobs.send(Job { work, ticket });
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[test]
    fn a_slow_store_narrows_the_backlog_and_a_fast_one_widens_it() {
        let (backlog, _jobs) = Backlog::new(Gauge::default());
        let ticket = backlog.ticket(3 * LEAST_BYTES);
        assert!(backlog.room().now_or_never().is_none());
        backlog.gate.stored(LEAST_BYTES, Duration::from_millis(100));
        assert!(backlog.room().now_or_never().is_some());
        backlog.gate.stored(100, Duration::from_millis(100));
        assert!(backlog.room().now_or_never().is_some());
        backlog.gate.stored(4 * LEAST_BYTES, Duration::from_secs(4));
        assert!(backlog.room().now_or_never().is_none());
        drop(ticket);
        assert!(backlog.room().now_or_never().is_some());
    }
}
