//! What is planted among the ordinary traffic, and when.

use std::ops::Range;

use fastrand::Rng;
use logweir_parsers::Level::{Error, Info, Warn};
use logweir_parsers::nanos::{MINUTE, SECOND};
use serde::Serialize;

use super::Plan;
use super::line::{Line, line};
use super::writers::{API_SERVER, APP_REPLICAS, CONTROLLERS, KUBELET, app_line, warnings_among};

/// A fault is planted only if it can last this long, which leaves no doubt about its role.
const SHORTEST_FAULT: i64 = 4 * MINUTE;

/// What a report should make of something planted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// A finding, at flood rate.
    Flood,
    /// A finding, below flood rate.
    Persistent,
    /// A warning that is there from the first minute to the last. It may be a finding, but must hide none.
    Steady,
    /// No finding: a short burst that ended, or a harmless signature.
    Noise,
}

/// One planted failure or noise, as it was written.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Planted {
    pub name: &'static str,
    pub role: Role,
    /// Text that the `raw` of each of its records holds, and that of no other record.
    pub marker: &'static str,
    /// The built-in signature that matches it, if one does.
    pub signature: Option<&'static str>,
    /// The `name` of what caused it.
    pub symptom_of: Option<&'static str>,
    /// The pod, or the node's service, that logs it.
    pub writer: &'static str,
    pub count: u64,
    /// Nanoseconds since 1970, in whole microseconds.
    pub first_ts: i64,
    pub last_ts: i64,
    /// It goes on until the logs end.
    pub active: bool,
}

pub(super) struct Event {
    pub(super) ts: i64,
    pub(super) writer: &'static str,
    pub(super) line: Line,
}

enum When {
    Throughout,
    /// From a percentage of the span plus a delay, for a sixth of the span or the given time, whichever is less.
    At {
        percent: i64,
        delay: i64,
        lasts: i64,
    },
    /// Likewise, up to the end.
    Lately {
        lasts: i64,
    },
}

struct Script {
    name: &'static str,
    role: Role,
    marker: &'static str,
    signature: Option<&'static str>,
    symptom_of: Option<&'static str>,
    writer: &'static str,
    when: When,
    every: i64,
    line: Line,
}

#[rustfmt::skip]
static SCRIPTS: [Script; 8] = [
    Script {
        name: "cidr-flood", role: Role::Flood, marker: "no remaining CIDRs", signature: Some("cidr-exhausted"),
        symptom_of: None, writer: CONTROLLERS, when: When::At { percent: 10, delay: 0, lasts: 40 * MINUTE }, every: SECOND,
        line: line(Error, "range_allocator.go:252", "Unhandled Error", &[(
            "err", "error syncing '$node': CIDR allocation failed; there are no remaining CIDRs left to allocate in the accepted range",
        )]),
    },
    Script {
        name: "unknown-flood", role: Role::Flood, marker: "ledger is sealed", signature: None, symptom_of: None,
        writer: APP_REPLICAS[1], when: When::At { percent: 32, delay: 0, lasts: 15 * MINUTE }, every: SECOND / 2,
        line: line(Error, "orders/ledger.go:140", "cannot post entry", &[("error", "append to segment $n: ledger is sealed")]),
    },
    Script {
        name: "etcd-outage", role: Role::Flood, marker: ":2379: connect", signature: Some("etcd-unreachable"),
        symptom_of: None, writer: API_SERVER, when: When::At { percent: 55, delay: 0, lasts: 10 * MINUTE }, every: SECOND / 2,
        line: line(Warn, "logging.go:55", concat!(
            r#"[core] [Channel #$n]grpc: addrConn.createTransport failed to connect to {Addr: "127.0.0.1:2379"}. Err: "#,
            r#"connection error: desc = "transport: Error while dialing: dial tcp 127.0.0.1:2379: connect: connection refused""#,
        ), &[]),
    },
    Script {
        name: "handler-timeouts", role: Role::Persistent, marker: "Handler timeout",
        signature: Some("apiserver-handler-timeout"), symptom_of: Some("etcd-outage"), writer: API_SERVER,
        when: When::At { percent: 55, delay: 8 * SECOND, lasts: 10 * MINUTE }, every: 6 * SECOND,
        line: line(Error, "writers.go:123", "Unhandled Error", &[("err", "apiserver was unable to write a JSON response: http: Handler timeout")]),
    },
    Script {
        name: "unknown-on-one-replica", role: Role::Persistent, marker: "pool is drained", signature: None,
        symptom_of: None, writer: APP_REPLICAS[0], when: When::Lately { lasts: 120 * MINUTE }, every: 15 * SECOND,
        line: line(Error, "orders/stock.go:61", "cannot reserve stock", &[("error", "acquire connection to $addr: pool is drained")]),
    },
    Script {
        name: "old-warning", role: Role::Steady, marker: "falling back to polling", signature: None, symptom_of: None,
        writer: KUBELET, when: When::Throughout, every: MINUTE,
        line: line(Warn, "watcher.go:93", "Cannot watch the plugin directory, falling back to polling", &[]),
    },
    Script {
        name: "short-burst", role: Role::Noise, marker: "cache is warming", signature: None, symptom_of: None,
        writer: APP_REPLICAS[1], when: When::At { percent: 76, delay: 0, lasts: 20 * SECOND }, every: SECOND / 10,
        line: line(Error, "orders/price.go:204", "lookup failed", &[("error", "cache is warming")]),
    },
    Script {
        name: "conflicts", role: Role::Noise, marker: "has been modified", signature: Some("update-conflict"),
        symptom_of: None, writer: CONTROLLERS, when: When::Throughout, every: 4 * MINUTE,
        line: line(Info, "deployment_controller.go:513", "Error syncing deployment", &[(
            "err", r#"Operation cannot be fulfilled on deployments.apps "$app": the object has been modified; please apply your changes to the latest version and try again"#,
        )]),
    },
];

/// What is planted in `times`, and its records in no order.
pub(super) fn schedule(plan: &Plan, times: &Range<i64>, rng: &mut Rng) -> (Vec<Planted>, Vec<Event>) {
    let (mut planted, mut events) = (Vec::new(), rare_warnings(plan.templates, times, rng));
    let has_faults = plan.faults && (times.end - times.start) / 6 >= SHORTEST_FAULT;
    for script in SCRIPTS.iter().filter(|script| has_faults || script.role == Role::Noise) {
        let window = script.when.within(times);
        let jittered = window.clone().step_by(script.every as usize).map(|ts| ts + rng.i64(0..script.every / 50));
        let stamps: Vec<i64> = jittered.map(|ts| ts / 1000 * 1000).filter(|ts| *ts < times.end).collect();
        let (Some(&first_ts), Some(&last_ts)) = (stamps.first(), stamps.last()) else { continue };
        let &Script { name, role, marker, signature, symptom_of, writer, .. } = script;
        let (count, active) = (stamps.len() as u64, window.end == times.end);
        planted.push(Planted { name, role, marker, signature, symptom_of, writer, count, first_ts, last_ts, active });
        events.extend(stamps.into_iter().map(|ts| Event { ts, writer, line: script.line.clone() }));
    }
    (planted, events)
}

impl When {
    fn within(&self, times: &Range<i64>) -> Range<i64> {
        let span = times.end - times.start;
        match *self {
            When::Throughout => times.clone(),
            When::At { percent, delay, lasts } => {
                let start = times.start + span / 100 * percent;
                start + delay..start + lasts.min(span / 6)
            }
            When::Lately { lasts } => times.end - lasts.min(span / 6)..times.end,
        }
    }
}

/// Each of the application's warnings comes up to three times, however large the logs are, so none is a finding.
fn rare_warnings(templates: usize, times: &Range<i64>, rng: &mut Rng) -> Vec<Event> {
    let mut events = Vec::new();
    for index in templates - warnings_among(templates)..templates {
        for _ in 0..rng.u8(1..=3) {
            let writer = APP_REPLICAS[rng.usize(..APP_REPLICAS.len())];
            events.push(Event { ts: rng.i64(times.clone()), writer, line: app_line(Warn, index) });
        }
    }
    events
}
