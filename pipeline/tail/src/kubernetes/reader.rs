//! Reads the runs of one container, one after the other, until there is nothing left to read.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use logweir_core::Origin;
use logweir_kube::{Body, Cluster, Failure, Run};
use logweir_sources::source_id;
use tokio::sync::mpsc::Sender;
use tokio::sync::{Mutex, Semaphore};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::PART;
use super::position::{Outset, Overlap, Position};
use super::rows::Piece;
use crate::monitor::Monitor;
use crate::now;

/// Logs that are being asked for at once.
const OPENINGS: usize = 32;
/// Between two requests for a log that ends at once or fails, the pause doubles from the first to the last.
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LAST_PAUSE: Duration = Duration::from_secs(30);
/// A role seldom changes, and each refusal is a line in the cluster's audit log.
const FORBIDDEN_PAUSE: Duration = Duration::from_secs(300);
/// How many namespaces are named whose logs are forbidden.
const MOST_NAMED: usize = 10;

/// What the readers of a cluster have in common.
pub(super) struct Shared {
    pub(super) cluster: Arc<Cluster>,
    pub(super) pieces: Sender<Piece>,
    pub(super) monitor: Arc<Monitor>,
    pub(super) outset: Outset,
    openings: Semaphore,
    /// The namespaces that have been named as forbidden.
    forbidden: Mutex<BTreeSet<String>>,
}

impl Shared {
    pub(super) fn new(cluster: Arc<Cluster>, pieces: Sender<Piece>, monitor: Arc<Monitor>, outset: Outset) -> Shared {
        Shared { cluster, pieces, monitor, outset, openings: Semaphore::new(OPENINGS), forbidden: Mutex::default() }
    }
}

/// A node is asked for one log at a time, so that one which does not answer holds up no other.
#[derive(Default)]
pub(super) struct Node {
    turn: Mutex<()>,
    is_failing: AtomicBool,
}

pub(super) struct Reader {
    pub(super) shared: Arc<Shared>,
    pub(super) node: Arc<Node>,
    /// Of its position in the store.
    pub(super) key: String,
    /// Any run of the container.
    pub(super) known: Run,
    /// Behind the last line that was sent on. No `await` lies between the sending and this, so it may stop at any.
    pub(super) position: Position,
    pub(super) has_warned: bool,
}

/// What there is to do after one request.
enum Next {
    Nothing,
    AnotherRun,
    AskAgain,
}

impl Reader {
    /// Gives the position from which another reader goes on.
    pub(super) async fn read(mut self, stop: CancellationToken) -> Position {
        stop.run_until_cancelled(self.read_runs()).await;
        self.position
    }

    async fn read_runs(&mut self) {
        let mut pause = FIRST_PAUSE;
        loop {
            let began = Instant::now();
            match self.read_run().await {
                Ok(Next::Nothing) => return,
                Ok(Next::AnotherRun) => continue,
                Ok(Next::AskAgain) => {}
                Err(failure) if failure.is_forbidden() => {
                    self.name_as_forbidden(&failure).await;
                    // A server that has just started may refuse what it allows a moment later.
                    if pause == LAST_PAUSE {
                        sleep(FORBIDDEN_PAUSE).await;
                        continue;
                    }
                }
                Err(failure) => {
                    self.shared.monitor.metrics.failures.add(PART, 1);
                    if !self.node.is_failing.swap(true, Ordering::Relaxed) {
                        self.warn(&format!("the logs of {}", self.known.node), &failure);
                    }
                }
            }
            if began.elapsed() > LAST_PAUSE {
                pause = FIRST_PAUSE;
            }
            sleep(pause).await;
            pause = LAST_PAUSE.min(pause * 2);
        }
    }

    async fn name_as_forbidden(&self, failure: &Failure) {
        let (shared, namespace) = (&self.shared, &self.known.namespace);
        shared.monitor.metrics.failures.add(PART, 1);
        let mut named = shared.forbidden.lock().await;
        if named.len() < MOST_NAMED && named.insert(namespace.clone()) {
            let url = shared.cluster.url();
            shared.monitor.console.warning(&format!("{url}: forbidden to follow the logs in {namespace}: {failure}"));
        }
    }

    fn warn(&self, what: &str, reason: &dyn Display) {
        self.shared.monitor.warn("logs", format_args!("{}: cannot follow {what}: {reason}", self.shared.cluster.url()));
    }

    async fn read_run(&mut self) -> Result<Next, Failure> {
        let Some((run, position, body)) = self.open().await? else { return Ok(Next::Nothing) };
        let origin = Box::new(self.origin(&run));
        if self.shared.pieces.send(Piece::Begin { key: self.key.clone(), origin, position }).await.is_err() {
            return Ok(Next::Nothing);
        }
        self.position = position;
        let is_at_end = match body {
            Some(body) => self.pass_on(body, &run).await,
            None => true,
        };
        if !(is_at_end && run.has_ended) {
            return Ok(Next::AskAgain);
        }
        let position = self.position.at_end_of(&run);
        let _ = self.shared.pieces.send(Piece::End { key: self.key.clone(), position: Some(position) }).await;
        self.position = position;
        Ok(Next::AnotherRun)
    }

    /// A request names a run only as the current or the previous one, so the pod is asked first which is which.
    async fn open(&self) -> Result<Option<(Run, Position, Option<Body>)>, Failure> {
        let _turn = self.node.turn.lock().await;
        let _opening = self.shared.openings.acquire().await;
        let runs = self.shared.cluster.runs_beside(&self.known).await?;
        let Some(run) = self.position.next(&runs, self.shared.outset) else { return Ok(None) };
        let (position, reach) = self.position.resume(run, self.shared.outset);
        let body = self.shared.cluster.log(run, reach).await?;
        self.node.is_failing.store(false, Ordering::Relaxed);
        Ok(Some((run.clone(), position, body)))
    }

    /// Says whether the answer came to its end. One that breaks off is asked for again, which is soon enough to warn.
    async fn pass_on(&mut self, mut body: Body, run: &Run) -> bool {
        let mut overlap = Overlap::before(&self.position);
        loop {
            let Ok(lines) = body.lines().await else { return false };
            let Some(lines) = lines else { break };
            let Ok(permit) = self.shared.pieces.reserve().await else { return false };
            let lines = overlap.news_in(&lines, run.has_ended);
            self.position.advance(&lines);
            permit.send(Piece::Lines { key: self.key.clone(), lines });
        }
        if let Some(words) = overlap.stray.filter(|_| !run.has_ended && !self.has_warned) {
            self.has_warned = true;
            self.warn(&run.file(), &words);
        }
        true
    }

    fn origin(&self, run: &Run) -> Origin {
        let origin = Origin {
            name: format!("{}/{}", self.shared.cluster.url(), run.file()),
            host: Some(run.node.clone()),
            namespace: Some(run.namespace.clone()),
            pod: Some(run.pod.clone()),
            container: Some(run.container.clone()),
            component: run.container.clone(),
            modified: now(),
            ..Origin::default()
        };
        Origin { id: source_id(&origin, format!("{} {}", run.pod_uid, run.number).as_bytes()), ..origin }
    }
}
