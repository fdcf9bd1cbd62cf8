//! Turns what the rounds saw, and the passing of time, into alerts. No I/O and no clock of its own.

use std::collections::BTreeMap;
use std::time::Duration;

use logweir_patterns::Catalogue;
use serde::{Deserialize, Serialize};

use super::group::{Clock, Group, Subject};
use super::observe::Observation;
use super::{Alert, AlertStatus};

const MAX_GROUPS: usize = 2000;
/// More at once would be a flood of alerts. The others start as these end.
const MAX_OPEN: usize = 200;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Tracker {
    clock: Duration,
    groups: BTreeMap<String, Group>,
}

pub(super) struct Rules {
    pub(super) catalogue: std::sync::Arc<Catalogue>,
    pub(super) resolve_after: Duration,
    /// Where the records are kept, as the user named it.
    pub(super) store: Option<String>,
}

impl Rules {
    fn subject<'a>(&'a self, id: &'a str) -> Subject<'a> {
        Subject { id, signature: self.catalogue.get(id), store: self.store.as_deref() }
    }
}

impl Tracker {
    fn clock(&self, rules: &Rules) -> Clock {
        Clock { now: self.clock, resolve_after: rules.resolve_after }
    }

    pub(super) fn observe(&mut self, observation: Observation, rules: &Rules) -> Vec<Alert> {
        let clock = self.clock(rules);
        for (id, sighting) in observation.groups {
            let signature = rules.catalogue.get(&id);
            self.groups.entry(id).or_insert_with(Group::new).add(sighting, signature, clock);
        }
        for group in self.groups.values_mut() {
            group.source.1 = observation.sources.get(&group.source.0).copied().unwrap_or(group.source.1);
        }
        let alerts = self.advance(Duration::ZERO, rules);
        self.trim();
        alerts
    }

    pub(super) fn advance(&mut self, by: Duration, rules: &Rules) -> Vec<Alert> {
        self.clock += by;
        let (clock, mut open, mut alerts) = (self.clock(rules), self.open_count(), Vec::new());
        for (id, group) in &mut self.groups {
            let subject = rules.subject(id);
            // The catalogue bounds the known failures, and a storm of templates must not keep them out.
            let may_open = open < MAX_OPEN || subject.signature.is_some();
            open -= usize::from(group.is_open());
            group.decide(&subject, clock, may_open, &mut alerts);
            open += usize::from(group.is_open());
        }
        self.groups.retain(|_, group| !group.is_stale(clock));
        self.related(alerts, rules)
    }

    pub(super) fn finish(&mut self, rules: &Rules) -> Vec<Alert> {
        let mut alerts = Vec::new();
        self.groups.iter_mut().for_each(|(id, group)| group.finish(&rules.subject(id), &mut alerts));
        alerts
    }

    pub(super) fn open(&self, rules: &Rules) -> Vec<Alert> {
        let alerts = self.groups.iter().filter_map(|(id, group)| group.alert(&rules.subject(id), AlertStatus::Firing));
        self.related(alerts.collect(), rules)
    }

    pub(super) fn open_count(&self) -> usize {
        self.groups.values().filter(|group| group.is_open()).count()
    }

    /// To be called on a tracker that an earlier run saved.
    pub(super) fn resume(&mut self) {
        self.groups.values_mut().for_each(|group| group.resume(self.clock));
    }

    /// Earliest first, which tends to put a cause before its symptoms, and each with its open cause.
    fn related(&self, mut alerts: Vec<Alert>, rules: &Rules) -> Vec<Alert> {
        alerts.sort_by_key(|alert| alert.onset);
        for alert in &mut alerts {
            let causes = rules.catalogue.get(&alert.id).map_or(&[][..], |signature| &signature.symptom_of);
            alert.symptom_of = causes.iter().find(|id| self.groups.get(*id).is_some_and(Group::is_open)).cloned();
        }
        alerts
    }

    fn trim(&mut self) {
        let Some(excess @ 1..) = self.groups.len().checked_sub(MAX_GROUPS) else { return };
        let closed = self.groups.iter().filter(|(_, group)| !group.is_open());
        let mut by_worth: Vec<_> = closed.map(|(id, group)| (group.worth(), id.clone())).collect();
        by_worth.sort_unstable();
        by_worth.iter().take(excess).for_each(|(_, id)| drop(self.groups.remove(id)));
    }
}
