//! An alert from its start to its end: what stays the same, and the figures that are kept up to date.

use std::time::Duration;

use logweir_diagnosis::{Finding, Pulse, Reason, Trouble};
use logweir_parsers::nanos::{SECOND, time_of, timestamp};
use serde::{Deserialize, Serialize};

use super::changes::{Changes, Manner};
use super::compose::{self, compose};
use super::{Alert, AlertKind, AlertStatus};

/// Records that are this old are counted for good, well before the rollup forgets them.
const SETTLING: Duration = Duration::from_secs(3600);

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Open {
    pub(super) alert: Alert,
    /// The `alert_id` of the alert that it has turned out to follow from, and ends with.
    pub(super) cause: Option<String>,
    /// An earlier run started it, and this one has yet to find it.
    pub(super) is_inherited: bool,
    /// The ids under which it has been told.
    ids: Vec<String>,
    started: Duration,
    /// The records that the rollup no longer has, or soon will not: their number, and the time that they reach to.
    settled: Option<(u64, i64)>,
}

impl Open {
    pub(super) fn new(
        cluster: Option<&str>,
        trouble: &Trouble,
        symptoms: &[Trouble],
        now: Duration,
        manner: &Manner,
    ) -> Open {
        Open::of(compose(cluster, trouble, symptoms, kind(&trouble.finding), manner), now)
    }

    pub(super) fn of(alert: Alert, now: Duration) -> Open {
        Open { ids: vec![alert.id.clone()], alert, cause: None, is_inherited: false, started: now, settled: None }
    }

    pub(super) fn is_about(&self, trouble: &Trouble) -> bool {
        (&self.alert.id, &self.alert.subject) == (&trouble.finding.id, &trouble.finding.subject)
    }

    /// It is told again if it has become graver, or has got a more telling id, as when the state explains a crash.
    pub(super) fn update(
        &mut self,
        trouble: &Trouble,
        symptoms: &[Trouble],
        cause: Option<&Alert>,
        now: Duration,
        manner: &Manner,
        changes: &mut Changes,
    ) {
        let (finding, before) = (&trouble.finding, self.alert.clone());
        let is_explained = !self.ids.contains(&finding.id) && (finding.signature.is_some() || trouble.pulse.is_a_state);
        let kind = if is_explained { kind(finding) } else { before.kind };
        let fresh = compose(before.cluster.as_deref(), trouble, symptoms, kind, manner);
        let is_graver = fresh.severity > before.severity;
        if is_explained {
            self.ids.push(finding.id.clone());
            self.alert = Alert { alert_id: before.alert_id.clone(), onset: before.onset, ..fresh };
        } else {
            let alert = &mut self.alert;
            alert.severity = if is_graver || trouble.has_set_severity { fresh.severity } else { alert.severity };
            compose::relabel(alert, &finding.labels);
            (alert.flood, alert.affected, alert.symptoms) =
                (alert.flood || fresh.flood, fresh.affected, fresh.symptoms);
            if alert.id == finding.id {
                (alert.title, alert.cause, alert.check) = (fresh.title, fresh.cause, fresh.check);
            }
        }
        self.count(&trouble.pulse, Some(finding), now);
        (self.alert.symptom_of, self.cause) = cause.map(|it| (it.id.clone(), it.alert_id.clone())).unzip();
        self.is_inherited &= !finding.reason.needs_action() || finding.reason == Reason::ShortLog;
        if self.alert.labels != before.labels {
            changes.relabelled.push(Alert { status: AlertStatus::Resolved, ..before });
        }
        changes.told.extend((is_explained || is_graver).then(|| self.alert.clone()));
    }

    /// Brings its figures up to date, and returns whether it has more records.
    pub(super) fn count(&mut self, pulse: &Pulse, finding: Option<&Finding>, now: Duration) -> bool {
        let (before, alert) = (self.alert.count, &mut self.alert);
        if let Some(finding) = finding {
            alert.onset = if self.settled.is_none() { alert.onset.min(finding.onset) } else { alert.onset };
            (alert.first_seen, alert.last_seen) =
                (alert.first_seen.min(finding.first_seen), alert.last_seen.max(finding.end));
        }
        let (mut settled, mut through) = self.settled.unwrap_or((0, time_of(alert.onset).saturating_sub(1)));
        let counted = &pulse.buckets[pulse.buckets.partition_point(|it| it.last <= through)..];
        let Some((first, last)) = counted.first().zip(counted.last()) else { return false };
        alert.count = counted.iter().fold(settled, |sum, it| sum.saturating_add(it.count));
        if !pulse.is_a_state {
            (alert.onset, alert.last_seen) =
                (alert.onset.min(timestamp(first.first)), alert.last_seen.max(timestamp(last.last)));
            alert.first_seen = alert.first_seen.min(alert.onset);
            alert.rate_per_hour = rate(alert);
        }
        if now.saturating_sub(self.started) >= SETTLING {
            let edge = last.last.saturating_sub(SETTLING.as_nanos() as i64);
            for bucket in counted.iter().take_while(|it| it.last < edge) {
                (settled, through) = (settled.saturating_add(bucket.count), bucket.last);
            }
            self.settled = Some((settled, through));
        }
        alert.count > before
    }

    /// All records of a new run are new to it.
    pub(super) fn inherit(&mut self) {
        (self.is_inherited, self.settled) = (true, Some((self.alert.count, i64::MIN)));
    }
}

fn kind(finding: &Finding) -> AlertKind {
    // A flood takes three minutes to be one, and is a finding after the first.
    let is_loud = finding.rate_per_hour >= Some(logweir_patterns::flood::PER_MINUTE as f64 * 60.0);
    match finding.reason {
        Reason::State => AlertKind::State,
        Reason::Silent => AlertKind::Silence,
        Reason::Flood => AlertKind::Flood,
        _ if finding.level == Some("fatal") => AlertKind::Fatal,
        _ if finding.signature.is_some() => AlertKind::KnownFailure,
        Reason::Persistent if is_loud => AlertKind::Flood,
        _ => AlertKind::Errors,
    }
}

/// `None` until the records span a second.
pub(super) fn rate(alert: &Alert) -> Option<f64> {
    let span = time_of(alert.last_seen).saturating_sub(time_of(alert.onset));
    (span >= SECOND).then(|| (alert.count.saturating_sub(1) as f64 * 3600.0 * SECOND as f64 / span as f64).round())
}
