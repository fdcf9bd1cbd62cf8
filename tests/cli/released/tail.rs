//! `logweir_pipeline::tail`

use std::fmt::Debug;
use std::hash::Hash;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;
use std::{fmt, io};

use anyhow::Result;
use jiff::Timestamp;
use logweir_pipeline::ReadOptions;
use logweir_pipeline::store::Retention;
use logweir_pipeline::tail::{
    Access, Alert, AlertKind, AlertOptions, AlertStatus, Console, Evidence, Limits, Options, Protocol, Secret,
    TlsFiles, run,
};
use serde::Serialize;
use serde::de::DeserializeOwned;
use url::Url;

implements!(AlertStatus: Clone + Copy + Debug + PartialEq + Eq + Serialize + DeserializeOwned);
fn alert_status(it: AlertStatus) {
    match it {
        AlertStatus::Firing | AlertStatus::Resolved => {}
        _ => {}
    }
}
implements!(AlertKind: Clone + Copy + Debug + PartialEq + Eq + Serialize + DeserializeOwned);
fn alert_kind(it: AlertKind) {
    match it {
        AlertKind::Flood | AlertKind::KnownFailure | AlertKind::Fatal => {}
        _ => {}
    }
}
implements!(Alert: Clone + Debug + PartialEq + Serialize + DeserializeOwned);
fields!(Alert { alert_id: String, status: AlertStatus, kind: AlertKind, flood: bool, id: String, signature: Option<String>, title: String, cause: Option<String>, check: String, symptom_of: Option<String>, count: u64, rate_per_hour: Option<f64>, first_seen: Timestamp, onset: Timestamp, last_seen: Timestamp, evidence: Evidence, .. });
implements!(Evidence: Clone + Debug + Default + PartialEq + Eq + Serialize + DeserializeOwned);
fields!(Evidence { level: Option<String>, host: Option<String>, namespace: Option<String>, pod: Option<String>, component: String, source: String, line: Option<i64>, raw: String, .. });
implements!(Alert: fmt::Display);

struct OwnConsole;
impl Console for OwnConsole {
    fn listening(&self, protocol: Protocol, address: SocketAddr) {
        unreachable!()
    }
    fn note(&self, text: &str) {
        unreachable!()
    }
    fn warning(&self, text: &str) {
        unreachable!()
    }
    fn alert(&self, alert: &Alert) -> io::Result<()> {
        unreachable!()
    }
}

fields!(Options { read: ReadOptions, store: Option<PathBuf>, spool: Option<PathBuf>, retention: Retention, listeners: Vec<(Protocol, SocketAddr)>, paths: Vec<PathBuf>, access: Access, limits: Limits, alerts: AlertOptions, .. });
fn options_new(read: ReadOptions) -> Options {
    Options::new(read)
}
implements!(Protocol: Clone + Copy + Debug + PartialEq + Eq + Hash);
fn protocol(it: Protocol) {
    match it {
        Protocol::Forward | Protocol::Http | Protocol::Tcp | Protocol::Syslog | Protocol::Metrics => {}
        _ => {}
    }
}
fn protocol_as_str(it: Protocol) -> &'static str {
    Protocol::as_str(it)
}
const _: [Protocol; 5] = Protocol::ALL;
implements!(Protocol: fmt::Display);
implements!(Access: Clone + Debug + Default);
fields!(Access { shared_key: Option<Secret>, users: Vec<(String, Secret)>, token: Option<Secret>, tls: Option<TlsFiles>, unauthenticated: Vec<Protocol>, .. });
implements!(TlsFiles: Clone + Debug);
fields!(TlsFiles { certificate: PathBuf, key: PathBuf, client_ca: Option<PathBuf> });
implements!(Secret: Clone);
fn secret_new(text: impl Into<String>) -> Secret {
    Secret::new(text)
}
implements!(Secret: fmt::Debug);
implements!(Limits: Clone + Copy + Debug);
fields!(Limits {
    message_bytes: usize,
    unpacked_bytes: usize,
    connections: usize,
    idle: Duration,
    stall: Duration,
    ..
});
implements!(Limits: Default);
implements!(AlertOptions: Clone + Debug);
fields!(AlertOptions { webhooks: Vec<Url>, alertmanagers: Vec<Url>, resolve_after: Duration, resend_every: Duration, .. });
implements!(AlertOptions: Default);

async fn call_run(options: Options, console: impl Console, stop: impl Future<Output = ()>) -> Result<()> {
    run(options, console, stop).await
}
