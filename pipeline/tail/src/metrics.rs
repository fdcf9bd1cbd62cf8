//! Prometheus metrics. Every label's values come from the code or the catalogue, never from a log or a client.

use logweir_parsers::Level;
use logweir_patterns::Catalogue;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::{Metric, Registry};

use super::AlertKind;
use super::reject::Reason;

/// The `part` label of `logweir_failures_total`.
const PARTS: [&str; 13] = [
    "spool",
    "store",
    "merge",
    "prune",
    "file",
    "kubernetes",
    "parser",
    "listener",
    "certificate",
    "alerts",
    "output",
    "webhook",
    "alertmanager",
];

/// Counters with one label.
pub(super) struct Counters {
    label: &'static str,
    family: Family<[(&'static str, String); 1], Counter>,
}

impl Counters {
    pub(super) fn add(&self, value: &str, count: u64) {
        self.family.get_or_create(&[(self.label, value.to_owned())]).inc_by(count);
    }

    /// A series that appears only with its first event hides that event from `rate()`.
    fn start<'a>(&self, values: impl IntoIterator<Item = &'a str>) {
        values.into_iter().for_each(|value| self.add(value, 0));
    }
}

pub(super) struct Metrics {
    registry: Registry,
    pub(super) records: Counters,
    pub(super) signatures: Counters,
    pub(super) rejections: Counters,
    pub(super) failures: Counters,
    pub(super) alerts: Counters,
    pub(super) duplicates: Counter,
    pub(super) dropped_alerts: Counter,
    pub(super) connections: Gauge,
    pub(super) open_alerts: Gauge,
    pub(super) backlog_bytes: Gauge,
}

impl Metrics {
    pub(super) fn new() -> Metrics {
        let mut registry = Registry::with_prefix("logweir");
        let mut counters =
            |name, label, help| Counters { label, family: register(&mut registry, name, help, Family::default()) };
        let metrics = Metrics {
            records: counters("records", "level", "Records parsed"),
            signatures: counters("signature_records", "signature", "Records that match a signature"),
            rejections: counters("rejections", "reason", "Connections and requests cut off"),
            failures: counters("failures", "part", "Attempts that failed and are made again"),
            alerts: counters("alerts", "kind", "Alerts that started"),
            duplicates: register(&mut registry, "duplicate_chunks", "Chunks that came again", Counter::default()),
            dropped_alerts: register(&mut registry, "dropped_alerts", "Alerts given up on", Counter::default()),
            connections: register(&mut registry, "connections", "Open connections of senders", Gauge::default()),
            open_alerts: register(&mut registry, "open_alerts", "Alerts that have not ended", Gauge::default()),
            backlog_bytes: register(&mut registry, "backlog_bytes", "Accepted, not yet stored", Gauge::default()),
            registry,
        };
        metrics.records.start(Level::ALL.map(Level::as_str).into_iter().chain(["none"]));
        metrics.rejections.start(Reason::ALL.map(Reason::as_str));
        metrics.failures.start(PARTS);
        metrics.alerts.start(AlertKind::ALL.map(AlertKind::as_str));
        metrics
    }

    pub(super) fn start_signatures(&self, catalogue: &Catalogue) {
        self.signatures.start(catalogue.iter().map(|signature| signature.id.as_str()));
    }

    pub(super) fn encode(&self) -> String {
        let mut text = String::new();
        // Writing to a string cannot fail.
        let _ = prometheus_client::encoding::text::encode(&mut text, &self.registry);
        text
    }
}

fn register<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
    registry.register(name, help, metric.clone());
    metric
}
