//! An alert, as people and other programs get it.

use std::fmt;

use jiff::Timestamp;
use logweir_patterns::printable;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum AlertStatus {
    Firing,
    Resolved,
}

/// What started an alert. It stays the same to the end, even if a flood follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum AlertKind {
    Flood,
    KnownFailure,
    Fatal,
}

impl AlertKind {
    pub(super) fn as_str(self) -> &'static str {
        match self {
            AlertKind::Flood => "flood",
            AlertKind::KnownFailure => "known_failure",
            AlertKind::Fatal => "fatal",
        }
    }
}

/// Its text has secrets masked. docs/tail.md describes the keys, which are those of a finding where they can be.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Alert {
    /// The same in the messages for its start and its end, and in a message that is sent twice.
    pub alert_id: String,
    pub status: AlertStatus,
    pub kind: AlertKind,
    pub flood: bool,
    /// The signature's id, or else the template's.
    pub id: String,
    pub signature: Option<String>,
    pub title: String,
    pub cause: Option<String>,
    pub check: String,
    /// The id of an open alert that this one can follow from.
    pub symptom_of: Option<String>,
    pub count: u64,
    pub rate_per_hour: Option<f64>,
    pub first_seen: Timestamp,
    pub onset: Timestamp,
    pub last_seen: Timestamp,
    pub evidence: Evidence,
}

/// One of an alert's records.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Evidence {
    pub level: Option<String>,
    pub host: Option<String>,
    pub namespace: Option<String>,
    pub pod: Option<String>,
    pub component: String,
    pub source: String,
    pub line: Option<i64>,
    pub raw: String,
}

impl Alert {
    /// Whether it is more than the quiet lapse of an alert that is only told once.
    pub(super) fn is_news(&self) -> bool {
        self.status == AlertStatus::Firing || self.flood
    }
}

/// Several lines, safe for a terminal, without a final line end.
impl fmt::Display for Alert {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let heading = match (self.status, self.kind) {
            (AlertStatus::Resolved, _) => "ENDED",
            (_, AlertKind::Flood) => "FLOOD",
            (_, AlertKind::KnownFailure) => "KNOWN FAILURE",
            (_, AlertKind::Fatal) => "FATAL",
        };
        write!(f, "{heading}  {} [{}]", printable(&self.title), self.id)?;
        let mut row = |name: &str, text: &str| write!(f, "\n  {name:<9} {}", printable(text));
        let plural = if self.count == 1 { "" } else { "s" };
        let rate = self.rate_per_hour.map(|rate| format!(", {rate:.0} an hour")).unwrap_or_default();
        row(if self.flood { "flood" } else { "seen" }, &format!("{} record{plural}{rate}", self.count))?;
        match self.status {
            AlertStatus::Firing => row("since", &format!("{:.0}", self.onset))?,
            AlertStatus::Resolved => row("lasted", &format!("{:.0} to {:.0}", self.onset, self.last_seen))?,
        }
        if self.first_seen.as_second() < self.onset.as_second() {
            row("first", &format!("{:.0}", self.first_seen))?;
        }
        row("where", &self.evidence.place())?;
        row("evidence", self.evidence.raw.lines().next().unwrap_or_default())?;
        self.symptom_of.iter().try_for_each(|cause| row("follows", cause))?;
        if self.status == AlertStatus::Firing {
            self.cause.iter().try_for_each(|cause| row("cause", cause))?;
            row("check", &self.check)?;
        }
        Ok(())
    }
}

impl Evidence {
    fn place(&self) -> String {
        let writer = match (&self.namespace, &self.pod) {
            (Some(namespace), Some(pod)) => format!("{namespace}/{pod}/{}", self.component),
            _ => self.component.clone(),
        };
        let host = self.host.as_ref().map(|host| format!(" on {host}")).unwrap_or_default();
        let line = match self.line {
            Some(line) if self.source == "-" => format!(", line {line}"),
            Some(line) => format!(", {}:{line}", self.source),
            None => String::new(),
        };
        format!("{writer}{host}{line}")
    }
}
