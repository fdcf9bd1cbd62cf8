//! What a [`run`](super::run) is told.

use std::fmt;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{bail, ensure};
use logweir_core::ReadOptions;
use logweir_store::Retention;
use tokio::sync::watch;
use url::Url;

#[non_exhaustive]
pub struct Options {
    pub read: ReadOptions,
    /// A folder or an `s3://` URL. Without one, records only raise alerts.
    pub store: Option<PathBuf>,
    /// The local folder in which records are synced before they are acknowledged.
    /// By default it is inside a local store, and in the user's state folder for one on S3.
    pub spool: Option<PathBuf>,
    pub retention: Retention,
    pub listeners: Vec<(Protocol, SocketAddr)>,
    /// Files and folders to follow; `-` is standard input.
    pub paths: Vec<PathBuf>,
    pub access: Access,
    pub limits: Limits,
    pub alerts: AlertOptions,
    /// Whatever is sent here replaces the signatures and the rules of `read`.
    pub reloads: Option<watch::Receiver<ReadOptions>>,
}

impl Options {
    /// No input, no store, and the default limits.
    pub fn new(read: ReadOptions) -> Options {
        Options {
            read,
            store: None,
            spool: None,
            retention: Retention::default(),
            listeners: Vec::new(),
            paths: Vec::new(),
            access: Access::default(),
            limits: Limits::default(),
            alerts: AlertOptions::default(),
            reloads: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Protocol {
    Forward,
    Http,
    Tcp,
    /// TCP and, unless there is TLS, UDP on the same port.
    Syslog,
    /// `/metrics`, `/healthz` and `/readyz`.
    Metrics,
}

impl Protocol {
    pub const ALL: [Protocol; 5] =
        [Protocol::Forward, Protocol::Http, Protocol::Tcp, Protocol::Syslog, Protocol::Metrics];

    pub fn as_str(self) -> &'static str {
        match self {
            Protocol::Forward => "forward",
            Protocol::Http => "http",
            Protocol::Tcp => "tcp",
            Protocol::Syslog => "syslog",
            Protocol::Metrics => "metrics",
        }
    }
}

impl fmt::Display for Protocol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// Who may send.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Access {
    /// Forward's `Shared_Key`.
    pub shared_key: Option<Secret>,
    /// Forward's `Username` and `Password`, asked for on top of the key.
    pub users: Vec<(String, Secret)>,
    /// HTTP's bearer token.
    pub token: Option<Secret>,
    /// For every listener but the one for metrics.
    pub tls: Option<TlsFiles>,
    /// The listeners that may be reachable beyond loopback although anyone can use them.
    pub unauthenticated: Vec<Protocol>,
}

impl Access {
    /// Refuses a listener that other machines could use without proving who they are.
    pub(super) fn check(&self, protocol: Protocol, address: SocketAddr) -> anyhow::Result<()> {
        ensure!(self.users.is_empty() || self.shared_key.is_some(), "forward's users need a shared key as well");
        let has_certificates = self.tls.as_ref().is_some_and(|tls| tls.client_ca.is_some());
        let (is_guarded, remedy) = match protocol {
            Protocol::Forward => (has_certificates || self.shared_key.is_some(), "give --shared-key-file, or "),
            Protocol::Http => (has_certificates || self.token.is_some(), "give --token-file, or "),
            Protocol::Tcp | Protocol::Syslog => (has_certificates, "give --tls-client-ca, or "),
            Protocol::Metrics => (false, ""),
        };
        if is_guarded || address.ip().to_canonical().is_loopback() || self.unauthenticated.contains(&protocol) {
            return Ok(());
        }
        bail!(
            "--{protocol} {address} would be open to anyone who can reach this machine; \
             {remedy}accept that with --allow-unauthenticated {protocol}"
        )
    }
}

/// PEM files. They are read again when they change.
#[derive(Clone, Debug)]
pub struct TlsFiles {
    pub certificate: PathBuf,
    pub key: PathBuf,
    /// If set, a client must show a certificate from one of these authorities.
    pub client_ca: Option<PathBuf>,
}

/// A key, a password or a token. It is never printed.
#[derive(Clone)]
pub struct Secret(String);

impl Secret {
    pub fn new(text: impl Into<String>) -> Secret {
        Secret(text.into())
    }

    pub(super) fn bytes(&self) -> &[u8] {
        self.0.as_bytes()
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(..)")
    }
}

/// What one client may cost.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Limits {
    /// One message or request body, as it is sent.
    pub message_bytes: usize,
    pub unpacked_bytes: usize,
    /// On all listeners together, but for the one for metrics.
    pub connections: usize,
    /// Silence between messages.
    pub idle: Duration,
    /// Silence within a message or a handshake.
    pub stall: Duration,
}

impl Limits {
    /// How long a whole message may take to arrive, so that a byte now and then does not keep its memory for ever.
    pub(super) fn message_time(&self) -> Duration {
        self.stall * 4
    }
}

impl Default for Limits {
    fn default() -> Limits {
        Limits {
            message_bytes: 16 << 20,
            unpacked_bytes: 32 << 20,
            connections: 2048,
            idle: Duration::from_secs(600),
            stall: Duration::from_secs(15),
        }
    }
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AlertOptions {
    pub webhooks: Vec<Url>,
    /// The base URL of each Alertmanager.
    pub alertmanagers: Vec<Url>,
    /// How long a problem must be silent, by the clock, to be over.
    pub resolve_after: Duration,
    /// How often Alertmanager is told again. It lets an alert expire after four times this.
    pub resend_every: Duration,
}

impl Default for AlertOptions {
    fn default() -> AlertOptions {
        AlertOptions {
            webhooks: Vec::new(),
            alertmanagers: Vec::new(),
            resolve_after: Duration::from_secs(180),
            resend_every: Duration::from_secs(60),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn beyond_loopback_each_listener_needs_its_own_guard_or_its_own_consent() {
        let allowed = |access: &Access, address: &str| {
            Protocol::ALL.map(|protocol| access.check(protocol, address.parse().unwrap()).is_ok())
        };
        let mut access = Access::default();
        for address in ["127.0.0.1:1", "[::1]:1", "[::ffff:127.0.0.1]:1"] {
            assert_eq!(allowed(&access, address), [true; 5]);
        }
        assert_eq!(allowed(&access, "[::]:1"), [false; 5]);
        access.shared_key = Some(Secret::new("key"));
        access.unauthenticated = vec![Protocol::Metrics];
        assert_eq!(allowed(&access, "0.0.0.0:1"), [true, false, false, false, true]);
        access.tls = Some(TlsFiles { certificate: "a".into(), key: "b".into(), client_ca: None });
        assert_eq!(allowed(&access, "0.0.0.0:1"), [true, false, false, false, true]);
        access.tls = Some(TlsFiles { certificate: "a".into(), key: "b".into(), client_ca: Some("c".into()) });
        assert_eq!(allowed(&access, "0.0.0.0:1"), [true; 5]);
    }
}
