//! The alerts of one signature or template. It has at most one open at a time.

use std::time::Duration;

use jiff::Timestamp;
use logweir_parsers::Level;
use logweir_patterns::{Signature, flood};
use serde::{Deserialize, Serialize};

use super::floods::{Flood, Floods};
use super::observe::{Sample, Sighting, Tally};
use super::{Alert, AlertKind, AlertStatus};

const SECOND: i64 = 1_000_000_000;
/// What follows this soon on something that was told is the same event, and is not told again.
const SAME_EVENT: i64 = 180 * SECOND;

/// The time that the process has run and could take records, and the lengths of silence that count on it.
#[derive(Clone, Copy)]
pub(super) struct Clock {
    pub(super) now: Duration,
    pub(super) resolve_after: Duration,
}

impl Clock {
    fn since(self, then: Duration) -> Duration {
        self.now.saturating_sub(then)
    }

    /// How long late chunks are waited for once the event time says that a flood is over.
    fn grace(self) -> Duration {
        self.resolve_after / 6
    }

    /// Longer than the five minutes between the crashes of a container in back-off.
    fn episode_gap(self) -> Duration {
        self.resolve_after * 5
    }

    /// Longer than fluent-bit's longest wait before it sends a chunk again.
    fn memory(self) -> Duration {
        self.resolve_after * 20
    }
}

#[derive(Debug, Serialize, Deserialize)]
struct Open {
    id: String,
    kind: AlertKind,
    is_flood: bool,
    sample: Sample,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Group {
    floods: Floods,
    first_seen: i64,
    /// The records since the last long silence, and the first of them.
    episode: Tally,
    first: Sample,
    latest: Sample,
    /// What the episode is to be told as, until it has been.
    untold: Option<AlertKind>,
    is_told: bool,
    /// The latest record of the episodes before. Records up to there are late, not new.
    told_through: i64,
    open: Option<Open>,
    pub(super) arrived: Duration,
    /// The source of the latest record, and the event time that it has reached.
    pub(super) source: (u64, i64),
}

/// What a group needs to know to word its alerts.
pub(super) struct Subject<'a> {
    pub(super) id: &'a str,
    pub(super) signature: Option<&'a Signature>,
    pub(super) store: Option<&'a str>,
}

impl Subject<'_> {
    /// The check for an alert that has none from a signature.
    fn where_to_look(&self) -> String {
        let Some(store) = self.store else {
            return "Read the records around it in the log itself: without --store, none are kept".to_owned();
        };
        let is_one_word = store.chars().all(|c| c.is_alphanumeric() || "/._-:=+@".contains(c));
        let store = if is_one_word { store.to_owned() } else { format!("'{}'", store.replace('\'', r"'\''")) };
        let flag = if self.signature.is_some() { "signature" } else { "template" };
        format!("Read the records around it: logweir show {store} --{flag} {} --context 5", self.id)
    }
}

impl Group {
    pub(super) fn new() -> Group {
        Group {
            floods: Floods::default(),
            first_seen: i64::MAX,
            episode: Tally::NONE,
            first: Sample::default(),
            latest: Sample::default(),
            untold: None,
            is_told: false,
            told_through: i64::MIN,
            open: None,
            arrived: Duration::ZERO,
            source: (0, i64::MIN),
        }
    }

    pub(super) fn add(&mut self, sighting: Sighting, signature: Option<&Signature>, clock: Clock) {
        self.floods.add(&sighting.buckets, clock.now);
        let is_fatal = sighting.level == Some(Level::Fatal);
        if sighting.sample.ts < self.episode.first_ts || (is_fatal && !self.is_told) {
            self.first = sighting.sample.clone();
        }
        sighting.buckets.values().for_each(|&tally| self.episode.add(tally));
        if !self.is_told && self.episode.last_ts > self.told_through.saturating_add(SAME_EVENT) {
            let is_failure = signature.is_some_and(|signature| !signature.harmless);
            let kind = if is_fatal { Some(AlertKind::Fatal) } else { is_failure.then_some(AlertKind::KnownFailure) };
            self.untold = self.untold.or(kind);
        }
        self.first_seen = self.first_seen.min(self.episode.first_ts);
        (self.latest, self.arrived, self.source) = (sighting.sample, clock.now, (sighting.source, i64::MIN));
    }

    /// Starts and ends what is due. With `may_open` false an alert has to wait.
    pub(super) fn decide(&mut self, subject: &Subject<'_>, clock: Clock, may_open: bool, out: &mut Vec<Alert>) {
        if may_open || self.open.is_some() {
            self.start(subject, out);
        }
        if self.floods.current().is_some_and(|flood| self.is_over(flood, clock)) {
            self.end(subject, out);
            self.floods.end_current();
        } else if self.floods.current().is_none() && clock.since(self.arrived) >= clock.episode_gap() {
            self.end(subject, out);
            self.told_through = self.told_through.max(self.episode.last_ts);
            (self.episode, self.untold, self.is_told) = (Tally::NONE, None, false);
        }
    }

    fn is_over(&self, flood: &Flood, clock: Clock) -> bool {
        let has_moved_on =
            !self.floods.is_interrupted && flood::is_over(flood.last_bucket, flood::bucket_of(self.source.1));
        clock.since(flood.grew) >= if has_moved_on { clock.grace() } else { clock.resolve_after }
    }

    fn start(&mut self, subject: &Subject<'_>, out: &mut Vec<Alert>) {
        let (kind, onset) = match (self.floods.current().map(|flood| flood.tally.first_ts), &mut self.open) {
            (Some(onset), Some(open)) if open.is_flood || onset.saturating_sub(self.episode.first_ts) <= SAME_EVENT => {
                open.is_flood = true;
                return;
            }
            (Some(onset), _) => (AlertKind::Flood, onset),
            (None, _) => match self.untold {
                Some(kind) => (kind, self.episode.first_ts),
                None => return,
            },
        };
        self.end(subject, out);
        let is_flood = kind == AlertKind::Flood;
        let sample = if is_flood && self.first.ts < onset { &self.latest } else { &self.first }.clone();
        let id = format!("{}-{}-{}", subject.id, kind.as_str(), onset.div_euclid(SECOND));
        (self.open, self.untold, self.is_told) = (Some(Open { id, kind, is_flood, sample }), None, true);
        out.extend(self.alert(subject, AlertStatus::Firing));
    }

    fn end(&mut self, subject: &Subject<'_>, out: &mut Vec<Alert>) {
        out.extend(self.alert(subject, AlertStatus::Resolved));
        self.open = None;
    }

    /// Tells and ends all that is left, when no more records can come.
    pub(super) fn finish(&mut self, subject: &Subject<'_>, out: &mut Vec<Alert>) {
        while self.floods.current().is_some() {
            self.start(subject, out);
            self.end(subject, out);
            self.floods.end_current();
        }
    }

    /// The open alert with the figures as they now stand.
    pub(super) fn alert(&self, subject: &Subject<'_>, status: AlertStatus) -> Option<Alert> {
        let open = self.open.as_ref()?;
        let tally = self.floods.current().filter(|_| open.is_flood).map_or(self.episode, |flood| flood.tally);
        let span = tally.last_ts.saturating_sub(tally.first_ts);
        let rate = tally.count.saturating_sub(1) as f64 * 3600.0 * SECOND as f64 / span as f64;
        let signature = subject.signature;
        let stated = |text: &String| (!text.is_empty()).then(|| text.clone());
        Some(Alert {
            alert_id: open.id.clone(),
            status,
            kind: open.kind,
            flood: open.is_flood,
            id: subject.id.to_owned(),
            signature: signature.map(|signature| signature.id.clone()),
            title: signature.map_or(&open.sample.template, |signature| &signature.title).clone(),
            cause: signature.and_then(|signature| stated(&signature.cause)),
            check: signature.and_then(|signature| stated(&signature.check)).unwrap_or_else(|| subject.where_to_look()),
            symptom_of: None,
            count: tally.count,
            rate_per_hour: (span >= SECOND).then(|| rate.round()),
            first_seen: timestamp(self.first_seen),
            onset: timestamp(tally.first_ts),
            last_seen: timestamp(tally.last_ts),
            evidence: open.sample.evidence.clone(),
        })
    }

    pub(super) fn is_open(&self) -> bool {
        self.open.is_some()
    }

    pub(super) fn is_stale(&self, clock: Clock) -> bool {
        !self.is_open() && clock.since(self.arrived) >= clock.memory()
    }

    /// The least of these are dropped first when there are too many groups.
    pub(super) fn worth(&self) -> (bool, u64, Duration) {
        (self.is_told || self.untold.is_some(), self.episode.count, self.arrived)
    }

    pub(super) fn resume(&mut self, clock: Duration) {
        self.floods.resume(clock);
    }
}

fn timestamp(ts: i64) -> Timestamp {
    Timestamp::from_nanosecond(ts.into()).unwrap_or(Timestamp::UNIX_EPOCH)
}
