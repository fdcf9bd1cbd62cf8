//! Which containers have a reader.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use futures::FutureExt;
use jiff::Timestamp;
use logweir_kube::{Change, Cluster, List, Manifest, Run};
use tokio::sync::mpsc::Sender;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::position::{Outset, Position};
use super::reader::{Node, Reader, Shared};
use super::rows::Piece;
use super::{Positions, covers};
use crate::monitor::Monitor;

/// Each takes a connection to the API server, and one from there to a kubelet.
const MOST_READERS: usize = 500;
/// An answer ends soon after its run. One that does not is hanging, and a new reader asks again.
const ENDING_TIME: Duration = Duration::from_secs(5);
/// The log of a pod that is gone cannot be asked for again, so what is still on its way gets longer.
const LEAVING_TIME: Duration = Duration::from_secs(60);

pub(super) struct Containers {
    shared: Arc<Shared>,
    /// Before a name, it makes the key of a position.
    prefix: String,
    /// By `NAMESPACE/POD_UID/CONTAINER`.
    all: BTreeMap<String, Container>,
    nodes: HashMap<String, Arc<Node>>,
    /// Some were left without a reader for more than a moment, and a warning has said so.
    has_warned: bool,
    crowded_since: Option<Instant>,
}

#[derive(Default)]
struct Container {
    runs: Vec<Run>,
    /// It is out of date while a reader is at work.
    position: Position,
    reading: Option<Reading>,
    /// No reader has seen `runs` through. A reader asks the server itself, and may know better than they do.
    has_news: bool,
    is_gone: bool,
}

struct Reading {
    task: AbortOnDropHandle<Position>,
    stop: CancellationToken,
    /// When it is to be stopped.
    deadline: Option<Instant>,
}

fn folder_of(pod: &Manifest) -> String {
    format!("{}/{}/", pod.namespace, pod.uid)
}

impl Containers {
    pub(super) fn new(
        cluster: Arc<Cluster>,
        pieces: Sender<Piece>,
        monitor: Arc<Monitor>,
        positions: &Positions,
    ) -> Containers {
        let (prefix, mut all) = (format!("{}#pods/", cluster.url()), BTreeMap::new());
        for (key, value) in positions {
            if let (Some(name), Ok(position)) = (key.strip_prefix(&prefix), serde_json::from_value(value.clone())) {
                all.insert(name.to_owned(), Container { position, ..Container::default() });
            }
        }
        let outset = Outset::new(Timestamp::now(), all.values().map(|container| container.position));
        let shared = Arc::new(Shared::new(cluster, pieces, monitor, outset));
        Containers { shared, prefix, all, nodes: HashMap::default(), has_warned: false, crowded_since: None }
    }

    /// Takes a change in a list of pods.
    pub(super) fn take(&mut self, list: &List, change: &Change) {
        match change {
            Change::Listed { manifests, .. } => {
                let listed: BTreeSet<String> = manifests.iter().map(folder_of).collect();
                for (name, container) in &mut self.all {
                    let folder = name.trim_end_matches(|it: char| it != '/');
                    if covers(list, name) && !listed.contains(folder) {
                        container.leave();
                    }
                }
                manifests.iter().for_each(|pod| self.put(pod));
            }
            Change::Put(pod) => self.put(pod),
            Change::Deleted(pod) => {
                let folder = folder_of(pod);
                let own = self.all.range_mut(folder.clone()..).take_while(|(name, _)| name.starts_with(&folder));
                own.for_each(|(_, container)| container.leave());
            }
            Change::Failed(_) | Change::Refused(_) => {}
        }
    }

    fn put(&mut self, pod: &Manifest) {
        let stage = |runs: &[Run]| runs.last().map(|run| (run.number, run.has_ended));
        for runs in pod.runs.chunk_by(|one, other| one.container == other.container) {
            let container = self.all.entry(format!("{}{}", folder_of(pod), runs[0].container)).or_default();
            if stage(&container.runs) != stage(runs) {
                container.stop_within(ENDING_TIME);
            }
            (container.runs, container.has_news) = (runs.to_vec(), true);
        }
    }

    /// Starts and stops readers, and forgets the containers that are gone.
    pub(super) fn tend(&mut self) {
        self.all.values_mut().for_each(Container::look_at_reader);
        for (name, _) in self.all.extract_if(.., |_, container| container.is_gone && container.reading.is_none()) {
            // Behind its last lines, which would else bring the position back.
            let (pieces, key) = (self.shared.pieces.clone(), format!("{}{name}", self.prefix));
            tokio::spawn(async move { pieces.send(Piece::End { key, position: None }).await.is_ok() });
        }
        self.nodes.retain(|_, node| Arc::strong_count(node) > 1);

        let outset = self.shared.outset;
        let mut wanted: Vec<_> = self.all.iter_mut().filter(|(_, container)| container.wants_reader(outset)).collect();
        wanted.sort_by_key(|(_, it)| (!it.runs.iter().any(|run| run.is_troubled), it.reading.is_none()));
        let count = wanted.len();
        for (rank, (name, container)) in wanted.into_iter().enumerate() {
            if rank >= MOST_READERS {
                container.stop_within(Duration::ZERO);
            } else if container.reading.is_none()
                && let Some(known) = container.runs.last().cloned()
            {
                let (shared, node) = (self.shared.clone(), self.nodes.entry(known.node.clone()).or_default().clone());
                let (key, position) = (format!("{}{name}", self.prefix), container.position);
                container.start(Reader { shared, node, key, known, position, has_warned: false });
            }
        }
        self.warn_of_crowd(count);
    }

    /// At the start, many want a reader only for the moment that it takes to read a run that has ended.
    fn warn_of_crowd(&mut self, wanted: usize) {
        self.crowded_since = (wanted > MOST_READERS).then(|| self.crowded_since.unwrap_or_else(Instant::now));
        let is_crowded = self.crowded_since.is_some_and(|time| time.elapsed() > LEAVING_TIME / 2);
        if is_crowded && !self.has_warned {
            self.shared.monitor.console.warning(&format!(
                "{}: only {MOST_READERS} of {wanted} containers are followed, those of troubled pods first; \
                 name a namespace, or send the logs with a collector",
                self.shared.cluster.url()
            ));
        }
        self.has_warned = is_crowded;
    }
}

impl Container {
    fn wants_reader(&self, outset: Outset) -> bool {
        self.reading.is_some() || (self.has_news && self.position.next(&self.runs, outset).is_some())
    }

    fn start(&mut self, reader: Reader) {
        let stop = CancellationToken::new();
        let task = AbortOnDropHandle::new(tokio::spawn(reader.read(stop.clone())));
        (self.reading, self.has_news) = (Some(Reading { task, stop, deadline: None }), false);
    }

    fn leave(&mut self) {
        self.is_gone = true;
        if let Some(reading) = &mut self.reading {
            reading.deadline = Some(Instant::now() + LEAVING_TIME);
        }
    }

    fn stop_within(&mut self, time: Duration) {
        if let Some(reading) = &mut self.reading {
            reading.deadline.get_or_insert(Instant::now() + time);
        }
    }

    fn look_at_reader(&mut self) {
        let Some(reading) = &mut self.reading else { return };
        if reading.deadline.is_some_and(|deadline| deadline <= Instant::now()) {
            reading.stop.cancel();
        }
        if let Some(ended) = (&mut reading.task).now_or_never() {
            self.has_news |= reading.stop.is_cancelled();
            self.position = ended.unwrap_or(self.position);
            self.reading = None;
        }
    }
}
