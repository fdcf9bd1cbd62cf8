//! Keeps a recent state in the store, for the reports on it.

use std::time::{Duration, Instant};

use anyhow::Context;
use logweir_kube::Cluster;
use logweir_store::Store;
use serde_json::Value;

use super::mirror::Mirror;
use super::{PART, Positions};
use crate::follow::Outlet;

/// Each look is a file with all objects. One that has not changed is renewed too, since its time is a report's "now".
const LEAST_PAUSE: Duration = Duration::from_secs(60);
const MOST_PAUSE: Duration = Duration::from_secs(600);

pub(super) struct StoredState {
    store: Store,
    /// Of the position that holds `name`.
    key: String,
    /// The name in the store of the look that the next replaces.
    name: Option<String>,
    /// When the last was put there, or failed to be.
    tried: Option<Instant>,
    /// The mirror's version that the store has.
    version: Option<u64>,
}

impl StoredState {
    pub(super) fn new(store: Store, cluster: &Cluster, positions: &Positions) -> StoredState {
        let key = format!("{}#state/{}", cluster.url(), cluster.namespace().unwrap_or_default());
        let name = positions.get(&key).and_then(Value::as_str).map(str::to_owned);
        StoredState { store, key, name, tried: None, version: None }
    }

    pub(super) fn is_due(&self, mirror: &Mirror) -> bool {
        let pause = if self.version == Some(mirror.version()) { MOST_PAUSE } else { LEAST_PAUSE };
        self.tried.is_none_or(|time| time.elapsed() >= pause)
    }

    /// Stores the mirror's state, if that is fresh. It blocks.
    pub(super) fn renew(&mut self, mirror: &Mirror, outlet: &Outlet) {
        let Some(state) = mirror.state() else { return };
        self.tried = Some(Instant::now());
        let cluster = outlet.read.cluster.as_deref();
        let replaced = outlet.runtime.block_on(self.store.replace_state(&state, cluster, self.name.as_deref()));
        match replaced.with_context(|| format!("cannot write the cluster's state to {}", self.store)) {
            Ok(name) => {
                outlet.send(None, Positions::from([(self.key.clone(), Value::from(name.clone()))]));
                (self.name, self.version) = (name, Some(mirror.version()));
            }
            Err(error) => outlet.monitor.failed(PART, &error),
        }
    }
}
