//! An alert, as people and other programs get it.

use std::collections::BTreeMap;
use std::fmt;

use jiff::Timestamp;
use logweir_diagnosis::{ObjectRef, Severity};
use logweir_patterns::printable;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum AlertStatus {
    Firing,
    Resolved,
}

/// What started an alert. It stays the same if a flood follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum AlertKind {
    Flood,
    KnownFailure,
    Fatal,
    /// Errors or warnings that no signature knows, and that last.
    Errors,
    /// The cluster's state shows it.
    State,
    Silence,
}

impl AlertKind {
    pub(crate) const ALL: [AlertKind; 6] = {
        use AlertKind::*;
        [Flood, KnownFailure, Fatal, Errors, State, Silence]
    };

    /// Its name in JSON, in Alertmanager and on a terminal.
    fn names(self) -> [&'static str; 3] {
        match self {
            AlertKind::Flood => ["flood", "LogFlood", "FLOOD"],
            AlertKind::KnownFailure => ["known_failure", "KnownFailure", "KNOWN FAILURE"],
            AlertKind::Fatal => ["fatal", "FatalRecord", "FATAL"],
            AlertKind::Errors => ["errors", "LogErrors", "ERRORS"],
            AlertKind::State => ["state", "ClusterState", "BROKEN"],
            AlertKind::Silence => ["silence", "LogSilence", "SILENT"],
        }
    }

    pub(crate) fn as_str(self) -> &'static str {
        self.names()[0]
    }

    pub(super) fn alert_name(self) -> &'static str {
        self.names()[1]
    }
}

/// Its text has secrets masked. docs/alerts.md describes the keys, which are those of a finding where they can be.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Alert {
    /// The same in the messages for its start and its end, and in a message that is sent twice.
    pub alert_id: String,
    pub status: AlertStatus,
    pub kind: AlertKind,
    pub flood: bool,
    /// That of its rule on state, its signature or its template.
    pub id: String,
    pub signature: Option<String>,
    pub title: String,
    pub cause: Option<String>,
    pub check: String,
    /// The id of an alert that started later, and that this one has turned out to follow from.
    pub symptom_of: Option<String>,
    pub count: u64,
    pub rate_per_hour: Option<f64>,
    pub first_seen: Timestamp,
    pub onset: Timestamp,
    pub last_seen: Timestamp,
    pub evidence: Evidence,
    #[serde(default)]
    pub cluster: Option<String>,
    /// What a person must fix.
    #[serde(default)]
    pub subject: Option<ObjectRef>,
    /// Up to ten other objects that it concerns.
    #[serde(default)]
    pub affected: Vec<ObjectRef>,
    #[serde(default)]
    pub severity: Severity,
    /// As Alertmanager gets them.
    #[serde(default)]
    pub labels: BTreeMap<String, String>,
    /// Up to ten findings that follow from it, and have no alert of their own.
    #[serde(default)]
    pub symptoms: Vec<Symptom>,
    #[serde(default)]
    pub references: Vec<String>,
    /// The command that prints its records, if they are stored.
    #[serde(default)]
    pub show: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Symptom {
    pub id: String,
    pub title: String,
    pub subject: Option<ObjectRef>,
    pub count: u64,
}

impl fmt::Display for Symptom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let subject = self.subject.as_ref().map(ToString::to_string).filter(|it| !self.title.contains(it));
        write!(f, "{}{} [{}]", self.title, subject.map(|it| format!(", in {it}")).unwrap_or_default(), self.id)
    }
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

/// Several lines, safe for a terminal, without a final line end.
impl fmt::Display for Alert {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let heading = if self.status == AlertStatus::Resolved { "ENDED" } else { self.kind.names()[2] };
        write!(f, "{heading}  {} [{}]", printable(&self.title), self.id)?;
        let mut row = |name: &str, text: &str| write!(f, "\n  {name:<9} {}", printable(text));
        self.cluster.iter().try_for_each(|name| row("cluster", name))?;
        self.subject.iter().try_for_each(|subject| row("subject", &subject.to_string()))?;
        row("severity", self.severity.as_str())?;
        let rate = self.rate_per_hour.map(|rate| format!(", {rate:.0} an hour")).unwrap_or_default();
        if self.count > 0 {
            row(
                if self.flood { "flood" } else { "seen" },
                &(logweir_diagnosis::phrases::count(self.count, "record") + &rate),
            )?;
        }
        match self.status {
            AlertStatus::Firing => row("since", &format!("{:.0}", self.onset))?,
            AlertStatus::Resolved => row("lasted", &format!("{:.0} to {:.0}", self.onset, self.last_seen))?,
        }
        if self.first_seen.as_second() < self.onset.as_second() {
            row("first", &format!("{:.0}", self.first_seen))?;
        }
        row("where", &self.evidence.place())?;
        let lines = self.evidence.raw.lines().map(str::trim);
        // The state's evidence is a few short lines of a manifest.
        let count = if self.evidence.component.is_empty() { usize::MAX } else { 1 };
        row("evidence", &lines.take(count).collect::<Vec<_>>().join(" "))?;
        self.symptoms.iter().try_for_each(|symptom| row("symptom", &symptom.to_string()))?;
        self.symptom_of.iter().try_for_each(|cause| row("follows", cause))?;
        if self.status == AlertStatus::Firing {
            self.cause.iter().try_for_each(|cause| row("cause", cause))?;
            row("check", &self.check)?;
            self.show.iter().filter(|it| !self.check.contains(*it)).try_for_each(|command| row("show", command))?;
            self.references.iter().try_for_each(|address| row("see", address))?;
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
            line if self.component.is_empty() => {
                return line.map_or_else(|| self.source.clone(), |line| format!("{}:{line}", self.source));
            }
            Some(line) if self.source == "-" => format!(", line {line}"),
            Some(line) => format!(", {}:{line}", self.source),
            None => String::new(),
        };
        format!("{writer}{host}{line}")
    }
}
