//! Alerts: one message when a flood starts and one when it ends, and one for a known failure or a fatal record.

mod deliver;
mod floods;
mod group;
mod message;
mod observe;
mod payload;
#[cfg(test)]
mod tests;
mod tracker;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use logweir_parsers::Level;
use serde::{Deserialize, Serialize};
use tokio::sync::{Mutex, mpsc, watch};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use self::deliver::Target;
pub use self::message::{Alert, AlertKind, AlertStatus, Evidence};
pub(super) use self::observe::Observation;
use self::tracker::{Rules, Tracker};
use super::Options;
use super::monitor::Monitor;
use super::spool::Folder;

const STATE_FILE: &str = "alerts.json";
const TICK: Duration = Duration::from_millis(500);
/// For each receiver. When one is down for so long, the oldest alerts are dropped.
const OUTBOX: usize = 1000;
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
    rules: Rules,
    folder: Option<Arc<Folder>>,
    targets: Vec<Target>,
    /// Wakes the deliveries.
    news: watch::Sender<()>,
    console: mpsc::Sender<Alert>,
    monitor: Arc<Monitor>,
    finishing: CancellationToken,
}

/// The tasks that keep time and deliver.
pub(super) struct Running {
    pub(super) alerts: Arc<Alerts>,
    tasks: JoinSet<()>,
}

impl Alerts {
    /// `unwanted` is cancelled if the console takes no more alerts.
    pub(super) fn start(
        options: &Options,
        folder: Option<Arc<Folder>>,
        monitor: &Arc<Monitor>,
        unwanted: CancellationToken,
    ) -> Result<Running> {
        let targets = Target::all(&options.alerts)?;
        let mut state = folder.as_deref().map(|folder| load(folder, monitor)).unwrap_or_default();
        state.outboxes.retain(|key, _| targets.iter().any(|target| target.key == *key));
        let (console, printed) = mpsc::channel(OUTBOX);
        let alerts = Arc::new(Alerts {
            state: Mutex::new(state),
            rules: Rules {
                catalogue: options.read.catalogue.clone(),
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
        tasks.spawn(alerts.clone().keep_time());
        for index in 0..alerts.targets.len() {
            tasks.spawn(deliver::serve(alerts.clone(), index));
        }
        Ok(Running { alerts, tasks })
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
        self.change(move |state, rules| {
            state.is_unsaved |= !observation.groups.is_empty();
            state.seen_through = state.seen_through.max(position.unwrap_or(0));
            state.tracker.observe(observation, rules)
        })
        .await;
    }

    async fn keep_time(self: Arc<Self>) {
        while self.finishing.run_until_cancelled(tokio::time::sleep(TICK)).await.is_some() {
            // While senders are held back, their silence says nothing.
            let passed = if self.monitor.unready().is_some() { Duration::ZERO } else { TICK };
            self.change(move |state, rules| state.tracker.advance(passed, rules)).await;
        }
    }

    /// Applies `change` off the async threads, and hands its alerts to the receivers.
    async fn change(self: &Arc<Self>, change: impl FnOnce(&mut State, &Rules) -> Vec<Alert> + Send + 'static) {
        let this = self.clone();
        let changed = tokio::task::spawn_blocking(move || {
            let mut state = this.state.blocking_lock();
            let alerts = change(&mut state, &this.rules);
            this.publish(&mut state, alerts);
        });
        if let Err(error) = changed.await {
            self.monitor.failed("alerts", &error.into());
        }
    }

    /// Saves first, so that no restart can tell an alert afresh.
    fn publish(&self, state: &mut State, alerts: Vec<Alert>) {
        let metrics = &self.monitor.metrics;
        metrics.open_alerts.set(state.tracker.open_count() as i64);
        for target in &self.targets {
            let outbox = state.outboxes.entry(target.key.clone()).or_default();
            outbox.extend(alerts.iter().filter(|alert| target.wants(alert)).cloned());
            metrics.dropped_alerts.inc_by(outbox.drain(..outbox.len().saturating_sub(OUTBOX)).count() as u64);
        }
        if !alerts.is_empty() || (state.is_unsaved && state.next_save.is_none_or(|due| due <= Instant::now())) {
            self.save(state);
        }
        if !alerts.is_empty() {
            self.news.send_replace(());
        }
        for alert in alerts.into_iter().filter(Alert::is_news) {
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
    fn save_now(&mut self) {
        (self.is_unsaved, self.next_save) = (true, None);
    }
}

impl Running {
    /// With `is_end_of_input` the floods end; otherwise they stay open for the next run.
    pub(super) async fn finish(self, is_end_of_input: bool) {
        let Running { alerts, mut tasks } = self;
        let last = move |state: &mut State, rules: &Rules| {
            state.save_now();
            if is_end_of_input { state.tracker.finish(rules) } else { Vec::new() }
        };
        alerts.change(last).await;
        alerts.finishing.cancel();
        let monitor = alerts.monitor.clone();
        drop(alerts);
        if tokio::time::timeout(FAREWELL, async { while tasks.join_next().await.is_some() {} }).await.is_err() {
            monitor.console.warning("stopping before every alert has been delivered");
        }
    }
}

/// Alerts that may come twice are better than records that are refused, so a bad file is only reported.
fn load(folder: &Folder, monitor: &Monitor) -> State {
    let read = |json: Option<Vec<u8>>| json.map_or(Ok(State::default()), |json| Ok(serde_json::from_slice(&json)?));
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
