//! Keeps a rollup of each cluster, and runs the diagnosis on it as often as takes a small share of the time.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::anyhow;
use crossbeam_channel::{Receiver, RecvTimeoutError};
use logweir_core::ReadOptions;
use logweir_diagnosis::{Clock, Partial, Settings, Watch};
use tokio::sync::oneshot;

use super::{Alerts, Provenance};
use crate::now;
use crate::salvage::attempt;

const TICK: Duration = Duration::from_millis(100);
/// The pause before a diagnosis: when there is something new, and when only time has passed.
const BUSY_PAUSE: Duration = Duration::from_secs(1);
const IDLE_PAUSE: Duration = Duration::from_secs(10);
/// The pause is at least this many times as long as the last diagnosis took, up to the longest.
const THRIFT: u32 = 30;
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// The records of further clusters are judged as if they named none. A sender chooses the name.
const MOST_CLUSTERS: usize = 100;

pub(super) enum Message {
    Records {
        partials: Vec<(Provenance, Partial)>,
        /// How far they reach in the spool.
        position: Option<i64>,
        /// Dropped when any alert that cannot wait has been saved.
        done: oneshot::Sender<()>,
    },
    State(logweir_objects::State),
    Finish {
        is_end_of_input: bool,
    },
}

struct Watched {
    watch: Watch,
    /// When the last diagnosis ended, and about how long one takes.
    looked: Instant,
    cost: Duration,
    has_news: bool,
    is_urgent: bool,
}

pub(super) struct Engine {
    alerts: Arc<Alerts>,
    read: ReadOptions,
    clusters: BTreeMap<Option<String>, Watched>,
    /// For how long records could arrive, in this run and those before it.
    running: Duration,
    position: i64,
}

impl Engine {
    pub(super) fn new(alerts: Arc<Alerts>) -> Engine {
        let (running, open) = {
            let tracker = &alerts.state.blocking_lock().tracker;
            (tracker.clock(), tracker.open())
        };
        let read = alerts.read.borrow().clone();
        let mut engine = Engine { alerts, read, clusters: BTreeMap::new(), running, position: 0 };
        open.into_iter().for_each(|alert| _ = engine.watched(alert.cluster));
        engine.expect_clusters();
        engine
    }

    /// Blocks until it is told to finish.
    pub(super) fn run(mut self, messages: &Receiver<Message>) {
        let (mut reloads, mut ticked) = (self.alerts.read.clone(), Instant::now());
        loop {
            let message = messages.recv_timeout(TICK);
            let passed = std::mem::replace(&mut ticked, Instant::now()).elapsed();
            // While senders are held back, their silence says nothing.
            self.running += if self.alerts.monitor.unready().is_some() { Duration::ZERO } else { passed };
            if reloads.has_changed().unwrap_or(false) {
                self.read = reloads.borrow_and_update().clone();
                self.alerts.monitor.metrics.start_signatures(&self.read.catalogue);
                self.expect_clusters();
            }
            let _done = match message {
                Ok(Message::Records { partials, position, done }) => {
                    self.absorb(partials);
                    self.position = self.position.max(position.unwrap_or(0));
                    Some(done)
                }
                Ok(Message::State(state)) => {
                    let watched = self.watched(self.read.cluster.clone());
                    watched.watch.set_state(state);
                    watched.has_news = true;
                    None
                }
                Ok(Message::Finish { is_end_of_input }) => return self.finish(is_end_of_input),
                Err(RecvTimeoutError::Timeout) => None,
                Err(RecvTimeoutError::Disconnected) => return,
            };
            let due: Vec<_> = self.clusters.iter().filter(|(_, it)| self.is_due(it)).map(|it| it.0.clone()).collect();
            due.into_iter().for_each(|cluster| self.look(cluster, false));
        }
    }

    fn clock(&self) -> Clock {
        Clock { wall: now(), running: i64::try_from(self.running.as_nanos()).unwrap_or(i64::MAX) }
    }

    fn watched(&mut self, cluster: Option<String>) -> &mut Watched {
        let cluster = cluster.filter(|name| {
            self.clusters.len() < MOST_CLUSTERS || self.clusters.keys().flatten().any(|known| known == name)
        });
        let clock = self.clock();
        self.clusters.entry(cluster).or_insert_with(|| Watched {
            watch: Watch::new(clock),
            looked: Instant::now(),
            cost: Duration::ZERO,
            has_news: false,
            is_urgent: false,
        })
    }

    /// A cluster that never sends a record can be silent too.
    fn expect_clusters(&mut self) {
        let named: Vec<_> = self.read.rules.expected_clusters().map(|name| Some(name.to_owned())).collect();
        named.into_iter().chain([self.read.cluster.clone()]).for_each(|cluster| _ = self.watched(cluster));
        self.clusters.values_mut().for_each(|it| it.has_news = true);
    }

    fn absorb(&mut self, partials: Vec<(Provenance, Partial)>) {
        let (clock, catalogue) = (self.clock(), self.read.catalogue.clone());
        for (Provenance { cluster, arrival }, partial) in partials {
            let watched = self.watched(cluster);
            if !std::mem::replace(&mut watched.has_news, true) && watched.looked.elapsed() > BUSY_PAUSE {
                // The rest of a replay may be a moment away, and has a say in what these records mean.
                watched.looked = watched.looked.max(Instant::now() - BUSY_PAUSE / 2);
            }
            watched.is_urgent |= watched.watch.absorb(partial, arrival, clock, &catalogue);
        }
    }

    fn is_due(&self, watched: &Watched) -> bool {
        let thrifty = LONGEST_PAUSE.min(watched.cost * THRIFT * self.clusters.len() as u32);
        let pause = match watched {
            Watched { is_urgent: true, .. } => watched.cost * 2,
            Watched { has_news: true, .. } => thrifty.max(BUSY_PAUSE),
            _ => thrifty.max(IDLE_PAUSE.min(self.alerts.manner.resolve_after / 6)),
        };
        watched.looked.elapsed() >= pause
    }

    fn look(&mut self, cluster: Option<String>, is_final: bool) {
        let (clock, started, mut settings) = (self.clock(), Instant::now(), Settings::default());
        (settings.cluster, settings.rules) = (cluster.clone(), self.read.rules.clone());
        settings.today = jiff::Timestamp::now();
        let mut others = self.clusters.iter().filter(|(name, _)| **name != cluster);
        let is_only = others.all(|(_, it)| it.watch.is_empty());
        let Some(watched) = self.clusters.get_mut(&cluster) else { return };
        let is_only = is_only && (cluster == self.read.cluster || !watched.watch.is_empty());
        let look = attempt(|| watched.watch.look(&self.read.catalogue, settings, clock, is_only, is_final));
        // One slow diagnosis, such as the first, must not put off the next for long.
        (watched.looked, watched.cost) = (Instant::now(), started.elapsed().min(watched.cost * 2 + TICK / 10));
        (watched.has_news, watched.is_urgent) = (false, false);
        let Some(look) = look else {
            watched.watch = Watch::new(clock);
            let error = anyhow!("a bug in logweir ended a diagnosis; alerts go by the records from now on");
            return self.alerts.monitor.failed("alerts", &error);
        };
        let mut state = self.alerts.state.blocking_lock();
        state.seen_through = state.seen_through.max(self.position);
        state.is_unsaved |= !look.troubles.is_empty();
        let changes = state.tracker.update(cluster.as_deref(), &look, self.running, is_final, &self.alerts.manner);
        self.alerts.publish(&mut state, changes);
    }

    /// With `is_end_of_input` the alerts end; otherwise they stay open for the next run.
    fn finish(mut self, is_end_of_input: bool) {
        let wanted = self.clusters.iter().filter(|(_, it)| is_end_of_input || it.has_news);
        for cluster in wanted.map(|(name, _)| name.clone()).collect::<Vec<_>>() {
            self.look(cluster, is_end_of_input);
        }
        let mut state = self.alerts.state.blocking_lock();
        state.save_now();
        self.alerts.publish(&mut state, super::Changes::default());
    }
}
