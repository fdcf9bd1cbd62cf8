//! Empties the backlog in rounds, each of which is one commit to the store, and keeps the store in order.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use anyhow::{Context, Result};
use logweir_patterns::Catalogue;
use logweir_store::{Append, EncodedFile, Merge, Retention, Snapshot, Store};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::{Instant, sleep, timeout_at};

use super::alert::Alerts;
use super::backlog::{Gate, Job, Work};
use super::monitor::{Monitor, Stage};
use super::rows::Maker;

/// How long a record waits for others to share its commit.
const GATHERING: Duration = Duration::from_millis(1500);
const RETRY_PAUSE: Duration = Duration::from_secs(1);
const UPKEEP_PAUSE: Duration = Duration::from_secs(2);

/// The store, and this process's name in it.
#[derive(Clone)]
pub(super) struct Destination {
    pub(super) store: Store,
    pub(super) writer: String,
}

impl Destination {
    /// The last position of the spool that `snapshot` holds.
    pub(super) fn position(&self, snapshot: &Snapshot) -> i64 {
        snapshot.writer_state(&self.writer).and_then(|state| state["position"].as_i64()).unwrap_or(0)
    }
}

pub(super) struct Rounds {
    pub(super) maker: Arc<Maker>,
    pub(super) gate: Gate,
    pub(super) destination: Option<Destination>,
    pub(super) committed: Arc<AtomicI64>,
    pub(super) alerts: Arc<Alerts>,
    pub(super) monitor: Arc<Monitor>,
}

impl Rounds {
    /// Runs until the inputs have ended and all is stored. A store that fails is tried again without end.
    pub(super) async fn run(self, mut backlog: UnboundedReceiver<Job>) -> Result<()> {
        while let Some(jobs) = self.gather(&mut backlog).await {
            let (started, maker) = (Instant::now(), self.maker.clone());
            let read = maker.read.borrow().clone();
            let catalogue = read.catalogue.clone();
            let made = tokio::task::spawn_blocking(move || maker.make(&jobs, &read).map(|product| (jobs, product)));
            let (jobs, product) = made.await?.context("cannot make rows of what was received")?;
            let position = jobs.iter().rev().find_map(|job| match job.work {
                Work::Chunk { position, .. } => Some(position),
                Work::Rows { .. } => None,
            });
            self.alerts.observe(product.observation, position).await;
            let (works, tickets): (Vec<_>, Vec<_>) = jobs.into_iter().map(|job| (job.work, job.ticket)).unzip();
            self.commit(product.files, &catalogue, works, position).await;
            self.committed.fetch_max(position.unwrap_or(0), Ordering::Release);
            self.gate.stored(tickets.iter().map(|ticket| ticket.bytes).sum(), started.elapsed());
        }
        Ok(())
    }

    /// Takes up to half of the backlog's bound, so that the other half fills while this one is stored.
    async fn gather(&self, backlog: &mut UnboundedReceiver<Job>) -> Option<Vec<Job>> {
        let first = backlog.recv().await?;
        let (deadline, mut bytes) = (first.ticket.issued + GATHERING, first.ticket.bytes);
        let mut jobs = vec![first];
        while bytes < self.gate.limit() / 2 {
            let next = match backlog.try_recv() {
                Ok(job) => Some(job),
                Err(_) => timeout_at(deadline, backlog.recv()).await.ok().flatten(),
            };
            let Some(job) = next else { break };
            bytes += job.ticket.bytes;
            jobs.push(job);
        }
        Some(jobs)
    }

    async fn commit(&self, files: Vec<EncodedFile>, catalogue: &Catalogue, works: Vec<Work>, position: Option<i64>) {
        let Some(Destination { store, writer }) = &self.destination else { return };
        let mut append = Append::new(writer, catalogue.fingerprint());
        append.files = files;
        append.state = position.map(|position| serde_json::json!({ "position": position }));
        for work in works {
            if let Work::Rows { positions, .. } = work {
                append.positions.extend(positions);
            }
        }
        let context = || format!("cannot write to the store {store}");
        while !self.monitor.attempted(Stage::Store, store.append(&append).await.with_context(context)) {
            sleep(RETRY_PAUSE).await;
        }
    }
}

/// Prunes and merges until it is dropped.
pub(super) async fn keep_up(store: Store, retention: Retention, monitor: Arc<Monitor>) {
    loop {
        if retention != Retention::default()
            && let Err(error) = store.prune(&retention).await
        {
            monitor.failed("prune", &error.context(format!("cannot prune the store {store}")));
        }
        merge(&store, Merge::Due, &monitor).await;
        sleep(UPKEEP_PAUSE).await;
    }
}

pub(super) async fn merge(store: &Store, which: Merge, monitor: &Monitor) {
    match store.merge(which).await {
        Ok(merged) => merged.damaged.iter().for_each(|damage| monitor.console.warning(&damage.to_string())),
        Err(error) => monitor.failed("merge", &error.context(format!("cannot merge the files of {store}"))),
    }
}
