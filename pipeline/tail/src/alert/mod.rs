//! Alerts: one message when a problem starts, and one when it ends.
//!
//! The rounds `observe` each batch. The `engine` keeps the sums and runs the report's diagnosis on them. The `tracker`
//! compares each diagnosis with the last, `compose` words what is new, and `deliver` takes it to the receivers.

mod changes;
mod compose;
mod deliver;
mod engine;
mod message;
mod observe;
mod open;
mod payload;
#[cfg(test)]
mod tests;
mod tracker;
mod upgrade;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use logweir_core::ReadOptions;
use logweir_parsers::Level;
use logweir_patterns::Catalogue;
use serde::{Deserialize, Serialize};
use tokio::sync::{Mutex, mpsc, oneshot, watch};
use tokio::task::{JoinHandle, JoinSet, spawn_blocking};
use tokio_util::sync::CancellationToken;

use self::changes::{Changes, Manner};
use self::deliver::Target;
use self::engine::{Engine, Message};
pub use self::message::{Alert, AlertKind, AlertStatus, Evidence, Symptom};
pub(super) use self::observe::{Observation, Provenance};
use self::tracker::Tracker;
use super::Options;
use super::monitor::Monitor;
use super::spool::Folder;

const STATE_FILE: &str = "alerts.json";
/// How many rounds may wait for a diagnosis to end, before they hold back the senders.
const WAITING_ROUNDS: usize = 8;
/// For each receiver. When one is down for so long, the oldest alerts are dropped.
const OUTBOX: usize = 2000;
/// How long the receivers get to take the last alerts.
const FAREWELL: Duration = Duration::from_secs(5);

/// All that outlasts a restart.
#[derive(Default, Serialize, Deserialize)]
struct State {
    tracker: Tracker,
    /// The last spool position whose records the tracker has counted.
    seen_through: i64,
    /// What each receiver has yet to take.
    outboxes: BTreeMap<String, VecDeque<Alert>>,
    #[serde(skip)]
    is_unsaved: bool,
    /// Counts alone are saved only as often as takes a small share of the time.
    #[serde(skip)]
    next_save: Option<Instant>,
}

pub(super) struct Alerts {
    state: Mutex<State>,
    manner: Manner,
    /// The catalogue and the rules as they were last loaded.
    read: watch::Receiver<ReadOptions>,
    engine: crossbeam_channel::Sender<Message>,
    folder: Option<Arc<Folder>>,
    targets: Vec<Target>,
    /// Wakes the deliveries.
    news: watch::Sender<()>,
    console: mpsc::Sender<Alert>,
    monitor: Arc<Monitor>,
    finishing: CancellationToken,
}

/// The tasks that diagnose and deliver.
pub(super) struct Running {
    pub(super) alerts: Arc<Alerts>,
    engine: JoinHandle<()>,
    tasks: JoinSet<()>,
}

impl Alerts {
    /// `unwanted` is cancelled if the console takes no more alerts.
    pub(super) fn start(
        options: &Options,
        read: watch::Receiver<ReadOptions>,
        folder: Option<Arc<Folder>>,
        monitor: &Arc<Monitor>,
        unwanted: CancellationToken,
    ) -> Result<Running> {
        let targets = Target::all(&options.alerts)?;
        let mut state =
            folder.as_deref().map(|folder| load(folder, &options.read.catalogue, monitor)).unwrap_or_default();
        state.outboxes.retain(|key, _| targets.iter().any(|target| target.key == *key));
        let (console, printed) = mpsc::channel(OUTBOX);
        let (engine, messages) = crossbeam_channel::bounded(WAITING_ROUNDS);
        let alerts = Arc::new(Alerts {
            state: Mutex::new(state),
            read,
            engine,
            manner: Manner {
                resolve_after: options.alerts.resolve_after,
                store: options.store.as_ref().map(|store| store.display().to_string()),
            },
            folder,
            targets,
            news: watch::Sender::new(()),
            console,
            monitor: monitor.clone(),
            finishing: CancellationToken::new(),
        });
        let (mut tasks, monitor) = (JoinSet::new(), monitor.clone());
        tasks.spawn_blocking(move || print(printed, &monitor, &unwanted));
        for index in 0..alerts.targets.len() {
            tasks.spawn(deliver::serve(alerts.clone(), index));
        }
        let watched = alerts.clone();
        let engine = spawn_blocking(move || Engine::new(watched).run(&messages));
        Ok(Running { alerts, engine, tasks })
    }

    pub(super) async fn seen_through(&self) -> i64 {
        self.state.lock().await.seen_through
    }

    /// Takes the records of one round, which reach to `position` in the spool.
    pub(super) async fn observe(self: &Arc<Self>, observation: Observation, position: Option<i64>) {
        let metrics = &self.monitor.metrics;
        observation
            .levels
            .iter()
            .for_each(|(level, &count)| metrics.records.add(level.map_or("none", Level::as_str), count));
        observation.signatures.iter().for_each(|(id, &count)| metrics.signatures.add(id, count));
        let catalogue = self.read.borrow().catalogue.clone();
        let is_grave = observation.partials.iter().any(|(_, partial)| partial.is_grave(&catalogue));
        let (done, waited) = oneshot::channel();
        self.send(Message::Records { partials: observation.partials, position, done }).await;
        // Once a record is in the store, no restart sees it again.
        if is_grave {
            let _ = waited.await;
        }
    }

    /// Takes the whole state of the cluster that is followed. It blocks while a diagnosis is far behind.
    pub(super) fn set_state(&self, state: logweir_objects::State) {
        let _ = self.engine.send(Message::State(state));
    }

    async fn send(&self, message: Message) {
        let engine = self.engine.clone();
        // The engine is gone only when the run is over.
        let _ = spawn_blocking(move || engine.send(message).is_ok()).await;
    }

    /// Saves first, so that no restart can tell an alert afresh.
    fn publish(&self, state: &mut State, changes: Changes) {
        let has_changed = !changes.told.is_empty() || !changes.relabelled.is_empty();
        let metrics = &self.monitor.metrics;
        metrics.open_alerts.set(state.tracker.open_count() as i64);
        for target in &self.targets {
            let outbox = state.outboxes.entry(target.key.clone()).or_default();
            outbox.extend(target.wanted(&changes));
            metrics.dropped_alerts.inc_by(outbox.drain(..outbox.len().saturating_sub(OUTBOX)).count() as u64);
        }
        if has_changed || (state.is_unsaved && state.next_save.is_none_or(|due| due <= Instant::now())) {
            self.save(state);
        }
        if has_changed {
            self.news.send_replace(());
        }
        for alert in changes.told {
            metrics.alerts.add(alert.kind.as_str(), u64::from(alert.status == AlertStatus::Firing));
            // A reader that has stopped reading must not stop the records.
            metrics.dropped_alerts.inc_by(self.console.try_send(alert).is_err().into());
        }
    }

    fn save(&self, state: &mut State) {
        let Some(folder) = &self.folder else { return };
        let started = Instant::now();
        let saved = serde_json::to_vec(state).map_err(Into::into).and_then(|json| folder.replace(STATE_FILE, &json));
        state.is_unsaved = saved.is_err();
        state.next_save = Some(started + started.elapsed() * 50);
        if let Err(error) = saved.with_context(|| format!("cannot save the alerts in {}", folder.path.display())) {
            self.monitor.failed("alerts", &error);
        }
    }
}

impl State {
    fn read(json: &[u8], catalogue: &Catalogue) -> serde_json::Result<State> {
        let mut state = serde_json::from_slice(json)?;
        upgrade::upgrade(&mut state, json, catalogue).map(|()| state)
    }

    fn save_now(&mut self) {
        (self.is_unsaved, self.next_save) = (true, None);
    }
}

impl Running {
    /// With `is_end_of_input` the alerts end; otherwise they stay open for the next run.
    pub(super) async fn finish(self, is_end_of_input: bool) {
        let Running { alerts, engine, mut tasks } = self;
        alerts.send(Message::Finish { is_end_of_input }).await;
        if let Err(error) = engine.await {
            alerts.monitor.failed("alerts", &error.into());
        }
        alerts.finishing.cancel();
        let monitor = alerts.monitor.clone();
        drop(alerts);
        if tokio::time::timeout(FAREWELL, async { while tasks.join_next().await.is_some() {} }).await.is_err() {
            monitor.console.warning("stopping before every alert has been delivered");
        }
    }
}

/// Alerts that may come twice are better than records that are refused, so a bad file is only reported.
fn load(folder: &Folder, catalogue: &Catalogue, monitor: &Monitor) -> State {
    let read = |json: Option<Vec<u8>>| json.map_or(Ok(State::default()), |json| Ok(State::read(&json, catalogue)?));
    let mut state = folder.read(STATE_FILE).and_then(read).unwrap_or_else(|error| {
        let path = folder.path.join(STATE_FILE);
        monitor.console.warning(&format!("cannot read {}, so open alerts may start again: {error}", path.display()));
        State::default()
    });
    state.tracker.resume();
    state
}

fn print(mut alerts: mpsc::Receiver<Alert>, monitor: &Monitor, unwanted: &CancellationToken) {
    while let Some(alert) = alerts.blocking_recv() {
        if let Err(error) = monitor.console.alert(&alert) {
            if error.kind() != std::io::ErrorKind::BrokenPipe {
                monitor.failed("output", &anyhow::Error::new(error).context("cannot print an alert"));
            }
            unwanted.cancel();
        }
    }
}
