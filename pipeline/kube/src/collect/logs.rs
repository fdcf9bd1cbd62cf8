//! The logs of a collection: the newest part of each, within a size that all of them share.
//!
//! No request tells how large a log is. So each first gets an even share, and those that did not fit are fetched again
//! with what the others have left.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use futures::future::join_all;
use tokio::sync::{Semaphore, SemaphorePermit};

use super::Bounds;
use crate::progress::Progress;
use crate::words::some_of;
use crate::{Cluster, Failure, Gap, Reach, Run};

/// Logs that are fetched at once, in all and from one node.
const REQUESTS: usize = 16;
const REQUESTS_OF_A_NODE: usize = 4;
const ROUNDS: usize = 3;
/// How many shares the log of a troubled pod gets.
const TROUBLED_SHARES: u64 = 4;
/// A server can only be asked for the last lines, since `limitBytes` keeps the first. This is the guess of their length.
const LINE_BYTES: u64 = 128;
/// A runtime writes a longer line in pieces, each of which the kubelet counts as a line.
const PIECE_BYTES: u64 = 16 << 10;
/// What a kubelet sends, with the status 200, in place of a log that has been cleared away.
const GONE: &[u8] = b"unable to retrieve container logs for ";

struct Log {
    run: Run,
    path: PathBuf,
    fate: Fate,
    /// What its file has, before masking.
    bytes: u64,
    line_bytes: u64,
}

enum Fate {
    Unread,
    Whole,
    Cut,
    Forbidden,
    /// Without a reason if its node had been given up on.
    Unreachable(Option<Failure>),
}

impl Log {
    fn is_open(&self) -> bool {
        matches!(self.fate, Fate::Unread | Fate::Cut)
    }

    fn shares(&self) -> u64 {
        if self.run.is_troubled { TROUBLED_SHARES } else { 1 }
    }
}

/// Gives the name and the path of each log that is not empty.
pub(super) async fn collect(
    cluster: &Cluster,
    mut runs: Vec<Run>,
    folder: &Path,
    bounds: Bounds,
    progress: &Progress,
) -> io::Result<(Vec<(String, PathBuf)>, Vec<Gap>)> {
    runs.retain(|run| run.has_last_words || !run.ended_before(bounds.since));
    runs.sort_by_key(|run| !run.is_troubled);
    let nodes = runs.iter().map(|run| (run.node.clone(), Node::new())).collect();
    let fetcher = Fetcher { cluster, bounds, progress, nodes, requests: Semaphore::new(REQUESTS) };
    let mut logs = Vec::new();
    for (index, run) in runs.into_iter().enumerate() {
        let path = folder.join(format!("log-{index}"));
        logs.push(Log { run, path, fate: Fate::Unread, bytes: 0, line_bytes: LINE_BYTES });
    }
    for _ in 0..ROUNDS {
        let mut fetches = Vec::new();
        for (log, allowance) in allot(&mut logs, bounds.log_bytes) {
            fetches.push(fetcher.fetch(log, allowance));
        }
        progress.add(fetches.len());
        for outcome in join_all(fetches).await {
            outcome?;
        }
    }
    let gaps = gaps(&logs);
    Ok((logs.into_iter().filter(|log| log.bytes > 0).map(|log| (log.run.file(), log.path)).collect(), gaps))
}

/// The logs that are worth fetching, each with the bytes that it may have.
fn allot(logs: &mut [Log], total: u64) -> Vec<(&mut Log, u64)> {
    let used: u64 = logs.iter().filter(|log| !log.is_open()).map(|log| log.bytes).sum();
    let shares: u64 = logs.iter().filter(|log| log.is_open()).map(Log::shares).sum();
    let share = total.saturating_sub(used) / shares.max(1);
    let mut allotted = Vec::new();
    for log in logs.iter_mut().filter(|log| log.is_open()) {
        let allowance = share * log.shares();
        if matches!(log.fate, Fate::Unread) || allowance > log.bytes + log.bytes / 4 {
            allotted.push((log, allowance));
        }
    }
    allotted
}

struct Fetcher<'a> {
    cluster: &'a Cluster,
    bounds: Bounds,
    progress: &'a Progress,
    nodes: BTreeMap<String, Node>,
    requests: Semaphore,
}

impl Fetcher<'_> {
    async fn fetch(&self, log: &mut Log, allowance: u64) -> io::Result<()> {
        let fate = self.try_fetch(log, allowance).await?;
        // A log that cannot be fetched a second time keeps what it has.
        if matches!(log.fate, Fate::Unread) || matches!(fate, Fate::Whole) {
            log.fate = fate;
        }
        self.progress.step();
        Ok(())
    }

    async fn try_fetch(&self, log: &mut Log, allowance: u64) -> io::Result<Fate> {
        let node = &self.nodes[&log.run.node];
        let Ok(turn) = node.turns.acquire().await else { return Ok(Fate::Unreachable(None)) };
        let _request = self.requests.acquire().await;
        let (text, is_cut) = match self.newest(log, allowance).await {
            Ok(Some(read)) => read,
            Ok(None) if matches!(log.fate, Fate::Cut) => return Ok(Fate::Cut),
            Ok(None) => return Ok(Fate::Whole),
            Err(failure) if failure.is_forbidden() => return Ok(Fate::Forbidden),
            Err(failure) => {
                node.failed(turn);
                return Ok(Fate::Unreachable(Some(failure)));
            }
        };
        node.answered(turn);
        log.bytes = text.len() as u64;
        log.line_bytes = log.bytes.checked_div(count_lines(&text)).unwrap_or(LINE_BYTES);
        let (path, secrets) = (log.path.clone(), log.run.secrets.clone());
        tokio::task::spawn_blocking(move || std::fs::write(path, secrets.mask_log(&text))).await??;
        Ok(if is_cut { Fate::Cut } else { Fate::Whole })
    }

    /// The last lines that fit, and whether there were more. `None` if there is no such log.
    async fn newest(&self, log: &Log, allowance: u64) -> Result<Option<(Vec<u8>, bool)>, Failure> {
        let (since, most_lines) =
            ((!log.run.has_last_words).then_some(self.bounds.since), allowance / log.line_bytes + 1);
        let reach = Reach { since, lines: Some(most_lines), follows: false };
        let Some(mut body) = self.cluster.log(&log.run, reach).await? else { return Ok(None) };
        let (mut text, mut is_cut) = (Vec::new(), false);
        while let Some(lines) = body.lines().await? {
            text.extend(lines);
            if text.len() as u64 / 2 > allowance {
                is_cut |= keep_newest(&mut text, allowance);
            }
        }
        if text.starts_with(GONE) {
            return Ok(None);
        }
        is_cut |= count_lines(&text) + text.len() as u64 / PIECE_BYTES >= most_lines;
        is_cut |= keep_newest(&mut text, allowance);
        Ok(Some((text, is_cut)))
    }
}

fn count_lines(text: &[u8]) -> u64 {
    text.iter().filter(|byte| **byte == b'\n').count() as u64
}

/// Drops the first lines until `text` fits, and says whether it had to.
fn keep_newest(text: &mut Vec<u8>, allowance: u64) -> bool {
    let excess = (text.len() as u64).saturating_sub(allowance) as usize;
    if excess > 0 {
        let newline = text[excess - 1..].iter().position(|byte| *byte == b'\n');
        text.drain(..newline.map_or(text.len(), |at| excess + at));
    }
    excess > 0
}

/// Each failure takes one of its turns for good, so a node that does not answer costs the time of one request.
struct Node {
    turns: Semaphore,
    /// Since it last answered.
    failures: Mutex<usize>,
}

impl Node {
    fn new() -> Node {
        Node { turns: Semaphore::new(REQUESTS_OF_A_NODE), failures: Mutex::new(0) }
    }

    fn failed(&self, turn: SemaphorePermit<'_>) {
        turn.forget();
        let mut failures = self.failures();
        *failures += 1;
        if *failures == REQUESTS_OF_A_NODE {
            self.turns.close();
        }
    }

    fn answered(&self, _turn: SemaphorePermit<'_>) {
        self.turns.add_permits(std::mem::take(&mut *self.failures()));
    }

    fn failures(&self) -> MutexGuard<'_, usize> {
        self.failures.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn gaps(logs: &[Log]) -> Vec<Gap> {
    let (mut namespaces, mut nodes, mut cut) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
    let (mut missed, mut reason) = (0, None);
    for Log { run, fate, .. } in logs {
        match fate {
            Fate::Unread | Fate::Whole => {}
            Fate::Cut => cut.push(format!("{}/{}/{}", run.namespace, run.pod, run.container)),
            Fate::Forbidden => {
                namespaces.insert(&run.namespace);
            }
            Fate::Unreachable(failure) => {
                nodes.insert(&run.node);
                (missed, reason) = (missed + 1, reason.or(failure.as_ref()));
            }
        }
    }
    cut.dedup();
    let mut gaps = Vec::new();
    if !namespaces.is_empty() {
        gaps.push(Gap::fault(format!("forbidden to get pods/log in {}", some_of(&namespaces, 10))));
    }
    if let Some(reason) = reason {
        let noun = if missed == 1 { "log" } else { "logs" };
        gaps.push(Gap::fault(format!("cannot read {missed} {noun} from {}: {reason}", some_of(&nodes, 10))));
    }
    if !cut.is_empty() {
        gaps.push(Gap::note(format!("to fit --max-log-size, only the newest lines are read of {}", some_of(&cut, 5))));
    }
    gaps
}
