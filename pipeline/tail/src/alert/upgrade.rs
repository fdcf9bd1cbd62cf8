//! Reads the open alerts in a spool of store format 1, which kept them by signature or template alone.

use std::collections::BTreeMap;

use logweir_diagnosis::Severity;
use logweir_parsers::nanos::{Time, timestamp};
use logweir_patterns::Catalogue;
use serde::Deserialize;

use super::open::{Open, rate};
use super::tracker::Entry;
use super::{Alert, AlertKind, AlertStatus, Evidence, State, compose};

#[derive(Deserialize)]
struct File {
    tracker: Groups,
}

#[derive(Deserialize)]
struct Groups {
    #[serde(default)]
    groups: BTreeMap<String, Group>,
}

#[derive(Deserialize)]
struct Group {
    first_seen: i64,
    episode: Tally,
    open: Option<Told>,
}

#[derive(Deserialize)]
struct Tally {
    count: u64,
    first_ts: Time,
    last_ts: Time,
}

#[derive(Deserialize)]
struct Told {
    id: String,
    kind: AlertKind,
    is_flood: bool,
    sample: Sample,
}

#[derive(Deserialize)]
struct Sample {
    template: String,
    evidence: Evidence,
}

/// Adds to `state`, which was read from `json`, what is there in the older form. Alerts keep their ids and labels.
pub(super) fn upgrade(state: &mut State, json: &[u8], catalogue: &Catalogue) -> serde_json::Result<()> {
    state.outboxes.values_mut().flatten().filter(|alert| alert.labels.is_empty()).for_each(label);
    for (id, Group { first_seen, episode, open }) in serde_json::from_slice::<File>(json)?.tracker.groups {
        let (Some(told), signature) = (open, catalogue.get(&id)) else { continue };
        let advice = signature.map(|signature| signature.advice(&told.sample.evidence.raw)).unwrap_or_default();
        let mut alert = Alert {
            alert_id: told.id,
            status: AlertStatus::Firing,
            kind: told.kind,
            flood: told.is_flood,
            id: id.clone(),
            signature: signature.map(|signature| signature.id.clone()),
            title: advice.title.unwrap_or(told.sample.template),
            cause: Some(advice.cause).filter(|cause| !cause.is_empty()),
            check: advice.check,
            symptom_of: None,
            count: episode.count,
            rate_per_hour: None,
            first_seen: timestamp(first_seen),
            onset: timestamp(episode.first_ts),
            last_seen: timestamp(episode.last_ts),
            evidence: told.sample.evidence,
            cluster: None,
            subject: None,
            affected: Vec::new(),
            severity: Severity::default(),
            labels: BTreeMap::new(),
            symptoms: Vec::new(),
            references: Vec::new(),
            show: None,
        };
        alert.rate_per_hour = rate(&alert);
        label(&mut alert);
        let mut entry = Entry::default();
        (entry.id, entry.patience) = (id, if told.is_flood { 1.0 } else { 5.0 });
        entry.open = Some(Open::of(alert, state.tracker.clock()));
        state.tracker.entries.push(entry);
    }
    Ok(())
}

fn label(alert: &mut Alert) {
    alert.severity = if alert.kind == AlertKind::Fatal { Severity::Critical } else { Severity::Warning };
    compose::label(alert, &BTreeMap::new());
}
