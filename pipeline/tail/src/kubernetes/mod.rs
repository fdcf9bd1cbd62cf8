//! Follows a running cluster: its state, its Events and the logs of its containers.
//!
//! ```text
//!         ┌─ mirror ──────────────────────────── state, for the alerts and now and then for the store
//! watch ──┼─ events ───────────────────────────┬─ backlog
//!         └─ containers ─ a reader each ─ rows ┘
//! ```
//!
//! The watch and the readers are tasks. What takes the watch's updates has a thread, and so has `rows`: both parse, and
//! block while the backlog is full. The keys of a cluster's positions begin with `k8s://CONTEXT#`.

mod containers;
mod events;
mod mirror;
mod position;
mod reader;
mod rows;
mod stored;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use logweir_kube::{Change, Cluster, List, Target, Update};
use logweir_objects::State;
use logweir_store::Store;
use serde_json::Value;
use tokio::runtime::Handle;
use tokio::sync::mpsc::{self, Receiver};
use tokio::task::spawn_blocking;
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use self::containers::Containers;
use self::events::Events;
use self::mirror::Mirror;
use self::stored::StoredState;
use super::follow::Outlet;

/// How long either thread gathers what comes before it acts on it.
const TICK: Duration = Duration::from_millis(200);
/// The capacity of the queues to the two threads.
const UPDATES: usize = 256;
const PIECES: usize = 64;
/// The `part` of the failures here.
const PART: &str = "kubernetes";

type Positions = BTreeMap<String, Value>;

/// A store, and what earlier runs of this writer have noted in it.
pub(super) struct Past {
    store: Store,
    positions: Positions,
}

impl Past {
    pub(super) fn new<'a>(store: Store, positions: impl Iterator<Item = (&'a str, &'a Value)>) -> Past {
        Past { store, positions: positions.map(|(key, value)| (key.to_owned(), value.clone())).collect() }
    }
}

pub(super) fn is_cluster(path: &Path) -> bool {
    Target::parse(path).is_some()
}

/// Reaches the cluster among `paths`, so that a wrong context or wrong credentials fail the start.
pub(super) async fn connect(paths: &[PathBuf]) -> Result<Option<Cluster>> {
    let targets: Vec<Target> = paths.iter().filter_map(|path| Target::parse(path)).collect();
    match &targets[..] {
        [] => Ok(None),
        [target] => Cluster::connect(target).await.map(Some),
        // The alerts have one state, under one name.
        _ => bail!("tail follows one k8s://; start a tail for each, with its own --spool and --cluster-name"),
    }
}

/// Runs until `stopping` is cancelled. `on_state` gets all objects, whenever they are known to be fresh; it may block.
pub(super) async fn follow(
    cluster: Cluster,
    outlets: [Outlet; 2],
    past: Option<Past>,
    on_state: impl Fn(State) + Send + 'static,
    stopping: CancellationToken,
) -> Result<()> {
    let (cluster, [outlet, for_logs]) = (Arc::new(cluster), outlets);
    let (store, positions) = past.map_or_else(|| (None, Positions::new()), |it| (Some(it.store), it.positions));
    let ((to_rows, pieces), (to_follower, updates)) = (mpsc::channel(PIECES), mpsc::channel(UPDATES));
    let follower = Follower {
        url: cluster.url(),
        mirror: Mirror::new(cluster.url(), outlet.monitor.clone()),
        events: Events::new(&cluster.url(), &positions),
        containers: Containers::new(cluster.clone(), to_rows, outlet.monitor.clone(), &positions),
        stored: store.map(|store| StoredState::new(store, &cluster, &positions)),
        outlet,
    };
    drop(positions);
    let _watch = AbortOnDropHandle::new(tokio::spawn(async move { cluster.watch(to_follower).await }));
    let parsing = spawn_blocking(move || rows::make(pieces, for_logs));
    let followed = spawn_blocking(move || follower.run(updates, &on_state, &stopping)).await;
    parsing.await?;
    followed?
}

struct Follower {
    url: String,
    mirror: Mirror,
    events: Events,
    containers: Containers,
    stored: Option<StoredState>,
    outlet: Outlet,
}

impl Follower {
    fn run(
        mut self,
        mut updates: Receiver<Update>,
        on_state: &dyn Fn(State),
        stopping: &CancellationToken,
    ) -> Result<()> {
        while !stopping.is_cancelled() {
            let is_open = receive(&mut updates, |update| self.take(update));
            ensure!(is_open, "a bug in logweir has ended the watch of {}", self.url);
            self.containers.tend();
            if let Some(state) = self.mirror.due() {
                on_state(state);
            }
            self.events.send(&mut self.outlet);
            if let Some(stored) = self.stored.as_mut().filter(|stored| stored.is_due(&self.mirror)) {
                stored.renew(&self.mirror, &self.outlet);
            }
        }
        drop(self.containers);
        if let Some(stored) = &mut self.stored {
            stored.renew(&self.mirror, &self.outlet);
        }
        Ok(())
    }

    fn take(&mut self, update: Update) {
        match update {
            Update::Gap(gap) => self.outlet.monitor.console.warning(&format!("{}: {}", self.url, gap.text)),
            Update::Complete => self.mirror.complete(),
            Update::Of(list, change) => self.change(&list, change),
        }
    }

    fn change(&mut self, list: &List, change: Change) {
        self.mirror.take(list, &change);
        if list.is_of_pods() {
            self.containers.take(list, &change);
        } else if list.is_of_events() {
            self.events.take(list, change);
        }
    }
}

/// Takes what comes within one tick, and says whether more can come. It blocks.
fn receive<T>(receiver: &mut Receiver<T>, mut take: impl FnMut(T)) -> bool {
    let (runtime, deadline) = (Handle::current(), Instant::now() + TICK);
    while Instant::now() < deadline {
        match runtime.block_on(timeout_at(deadline, receiver.recv())) {
            Ok(Some(item)) => take(item),
            Ok(None) => return false,
            Err(_) => break,
        }
    }
    true
}

/// Whether `list` would have the object whose `name` begins with `NAMESPACE/`.
fn covers(list: &List, name: &str) -> bool {
    list.namespace.as_deref().is_none_or(|namespace| name.split('/').next() == Some(namespace))
}
