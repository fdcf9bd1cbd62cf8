//! Turns the difference between one diagnosis and the next into alerts. No I/O and no clock of its own.
//!
//! Each finding has an [`Entry`], by which it is known again. A problem gets an alert, and its symptoms are folded into
//! that. An alert ends when its records have stopped, although the diagnosis has the finding for hours after that.

use std::collections::BTreeSet;
use std::time::Duration;

use foldhash::HashMap;
use jiff::Timestamp;
use logweir_diagnosis::{Look, Pulse, Standing, Trouble};
use serde::{Deserialize, Serialize};

use super::changes::{Changes, Manner};
use super::open::Open;
use super::{Alert, AlertStatus};

/// More at once would be a flood of alerts. The others start as these end, the worst first.
const MOST_OPEN: usize = 1000;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Tracker {
    /// For how long records could arrive. All of an entry's moments are by this clock.
    clock: Duration,
    #[serde(default)]
    pub(super) entries: Vec<Entry>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Entry {
    pub(super) cluster: Option<String>,
    pub(super) id: String,
    /// Empty for an alert that an earlier version started, which is known by its id alone.
    pub(super) marks: BTreeSet<String>,
    pub(super) open: Option<Open>,
    /// It has been told, and is news again only if it goes on beyond this.
    told_through: Option<Timestamp>,
    /// The end of its episode and its records, as last seen.
    end: Timestamp,
    count: u64,
    /// When the diagnosis last had it, and when it last had more of it.
    seen: Duration,
    grew: Duration,
    /// For how long its own logs have gone on without it.
    lag: Duration,
    /// How long it must be silent to be over, in multiples of `resolve_after`.
    pub(super) patience: f64,
}

impl Tracker {
    pub(super) fn clock(&self) -> Duration {
        self.clock
    }

    /// With `is_final` no more records can come, so all that a report would find is told, and ends.
    pub(super) fn update(
        &mut self,
        cluster: Option<&str>,
        look: &Look,
        now: Duration,
        is_final: bool,
        manner: &Manner,
    ) -> Changes {
        self.clock = now;
        let (troubles, places) = (&look.troubles, self.recognise(cluster, &look.troubles));
        for (trouble, &place) in troubles.iter().zip(&places) {
            self.entries[place].follow(trouble, now, manner);
        }
        self.follow_inherited(cluster, &look.minor, &places);
        let is_due = self.weigh(troubles, &places, is_final);

        let (mut changes, mut open) = (Changes::default(), self.open_count());
        // For each trouble, the place of the one whose alert it is told in.
        let mut tellers: Vec<Option<usize>> = Vec::new();
        for (at, trouble) in troubles.iter().enumerate() {
            let teller = trouble.cause.and_then(|cause| tellers[cause]);
            let cause = teller.and_then(|it| self.entries[places[it]].open.as_ref()).map(|it| it.alert.clone());
            let (entry, symptoms) = (&mut self.entries[places[at]], symptoms(troubles, at));
            let is_news = entry.told_through.is_none_or(|through| trouble.finding.end > through);
            match &mut entry.open {
                _ if trouble.standing == Standing::Muted => {
                    changes.told.extend(entry.end(Duration::ZERO));
                    entry.told_through = Some(trouble.finding.end);
                }
                Some(alert) => alert.update(trouble, symptoms, cause.as_ref(), now, manner, &mut changes),
                None if teller.is_some() => entry.told_through = later(trouble.finding.end, manner.resolve_after),
                None if is_due[at] && is_news && open < MOST_OPEN => {
                    let alert = entry.open.insert(Open::new(cluster, trouble, symptoms, now, manner));
                    changes.told.push(alert.alert.clone());
                    (entry.grew, open) = (now, open + 1);
                }
                None => {}
            }
            tellers.push(teller.or(entry.open.as_ref().map(|_| at)));
        }
        self.end_what_is_over(cluster, is_final, manner, &mut changes);
        // Longer than fluent-bit's longest wait before it sends a chunk again.
        self.entries.retain(|it| it.open.is_some() || now - it.seen < manner.resolve_after * 20);
        changes
    }

    /// The place of each trouble's entry. One with the same id and all the same marks has the first claim to it.
    fn recognise(&mut self, cluster: Option<&str>, troubles: &[Trouble]) -> Vec<usize> {
        let mut by_mark: HashMap<&str, Vec<usize>> = HashMap::default();
        for (place, entry) in self.entries.iter().enumerate().filter(|(_, it)| it.cluster.as_deref() == cluster) {
            let marks = entry.marks.iter().chain(entry.marks.is_empty().then_some(&entry.id));
            marks.for_each(|mark| by_mark.entry(mark).or_default().push(place));
        }
        type Likeness = fn(&Entry, &Trouble) -> bool;
        let likenesses: [Likeness; 4] = [
            |entry, it| entry.open.as_ref().is_some_and(|open| open.is_about(it)),
            |entry, it| entry.id == it.finding.id && entry.marks == it.pulse.marks,
            |entry, _| entry.open.is_some(),
            |_, _| true,
        ];
        let (mut places, mut is_taken) = (vec![None; troubles.len()], vec![false; self.entries.len()]);
        for is_like in likenesses {
            for (trouble, place) in troubles.iter().zip(&mut places).filter(|(_, place)| place.is_none()) {
                let marks = trouble.pulse.marks.iter().chain([&trouble.finding.id]);
                let mut kin = marks.filter_map(|mark| by_mark.get(mark.as_str())).flatten().copied();
                *place = kin.find(|&at| !is_taken[at] && is_like(&self.entries[at], trouble));
                place.iter().for_each(|&at| is_taken[at] = true);
            }
        }
        let mut add = || {
            self.entries.push(Entry { cluster: cluster.map(str::to_owned), ..Entry::default() });
            self.entries.len() - 1
        };
        places.into_iter().map(|place| place.unwrap_or_else(&mut add)).collect()
    }

    /// A restart begins with an empty rollup, in which an open alert's records need time to be a finding again.
    fn follow_inherited(&mut self, cluster: Option<&str>, minor: &[Pulse], found: &[usize]) {
        for (_, entry) in self.entries.iter_mut().enumerate().filter(|(place, _)| !found.contains(place)) {
            let Some(open) = entry.open.as_mut().filter(|it| it.is_inherited && entry.cluster.as_deref() == cluster)
            else {
                continue;
            };
            let is_its =
                |mark: &String| entry.marks.contains(mark) || entry.marks.is_empty() && mark.starts_with(&entry.id);
            if let Some(pulse) = minor.iter().find(|pulse| pulse.marks.iter().any(is_its))
                && open.count(pulse, None, self.clock)
            {
                entry.grew = self.clock;
            }
        }
    }

    /// Whether each trouble deserves an alert. A cause that is told only once lives by its symptoms.
    fn weigh(&mut self, troubles: &[Trouble], places: &[usize], is_final: bool) -> Vec<bool> {
        let is_firm = |it: &Trouble| it.standing == Standing::Firm || is_final && it.standing == Standing::Tentative;
        let mut is_due: Vec<_> = troubles.iter().map(is_firm).collect();
        for (at, trouble) in troubles.iter().enumerate().rev() {
            let lives_by_it = |cause: &usize| {
                troubles[*cause].pulse.is_grave && !troubles[*cause].pulse.is_a_state
                    || troubles[*cause].standing == Standing::Tentative
            };
            if let Some(cause) = trouble.cause.filter(|cause| is_due[at] && lives_by_it(cause)) {
                let Entry { grew, lag, .. } = self.entries[places[at]];
                let entry = &mut self.entries[places[cause]];
                (entry.grew, entry.lag, is_due[cause]) = (entry.grew.max(grew), entry.lag.min(lag), true);
            }
        }
        is_due
    }

    fn end_what_is_over(&mut self, cluster: Option<&str>, is_final: bool, manner: &Manner, changes: &mut Changes) {
        let (now, first) = (self.clock, changes.told.len());
        for entry in self.entries.iter_mut().filter(|it| it.cluster.as_deref() == cluster) {
            let (silence, hold) = (now - entry.grew, manner.resolve_after.mul_f64(entry.patience));
            // When its own log shows that it is over, late chunks are still waited for.
            if is_final || silence >= hold || entry.lag >= hold && silence >= manner.resolve_after / 6 {
                changes.told.extend(entry.end(manner.resolve_after));
            }
        }
        let ended: Vec<_> = changes.told[first..].iter().map(|alert| alert.alert_id.clone()).collect();
        for entry in &mut self.entries {
            if entry.open.as_ref().and_then(|it| it.cause.as_ref()).is_some_and(|cause| ended.contains(cause)) {
                changes.told.extend(entry.end(manner.resolve_after));
            }
        }
    }

    pub(super) fn open(&self) -> Vec<Alert> {
        self.entries.iter().filter_map(|entry| Some(entry.open.as_ref()?.alert.clone())).collect()
    }

    pub(super) fn open_count(&self) -> usize {
        self.entries.iter().filter(|entry| entry.open.is_some()).count()
    }

    /// For a tracker that an earlier run saved. The senders get the full time of silence to come back.
    pub(super) fn resume(&mut self) {
        for entry in &mut self.entries {
            (entry.seen, entry.grew, entry.lag, entry.count) = (self.clock, self.clock, Duration::ZERO, 0);
            entry.open.iter_mut().for_each(Open::inherit);
        }
    }
}

impl Entry {
    fn follow(&mut self, trouble: &Trouble, now: Duration, manner: &Manner) {
        let (Trouble { finding, pulse, .. }, length) =
            (trouble, |it: i64| Duration::from_nanos(it.max(0).unsigned_abs()));
        let has_grown = match pulse.is_a_state {
            true => trouble.standing != Standing::History,
            false => finding.end > self.end || finding.episode_count > self.count,
        };
        self.id.clone_from(&finding.id);
        self.marks.clone_from(&pulse.marks);
        (self.end, self.count, self.seen) = (finding.end, finding.episode_count, now);
        self.grew = if has_grown { now } else { self.grew };
        self.lag = if pulse.is_a_state { Duration::ZERO } else { length(pulse.lag) };
        // Five times three minutes are longer than the five between the crashes of a container in back-off.
        self.patience = match pulse {
            Pulse { is_a_state: true, .. } => 1.0,
            Pulse { is_grave: true, .. } => 5.0,
            _ => (2.0 * length(pulse.longest_pause).div_duration_f64(manner.resolve_after)).clamp(1.0, 5.0),
        };
    }

    /// Late records that reach less than `slack` beyond its end do not start it again.
    fn end(&mut self, slack: Duration) -> Option<Alert> {
        let alert = Alert { status: AlertStatus::Resolved, ..self.open.take()?.alert };
        self.told_through = later(self.end, slack);
        Some(alert)
    }
}

fn later(time: Timestamp, by: Duration) -> Option<Timestamp> {
    Some(time.checked_add(by).unwrap_or(Timestamp::MAX))
}

/// All that follows from the trouble at `place`. They come right behind it.
fn symptoms(troubles: &[Trouble], place: usize) -> &[Trouble] {
    let rest = &troubles[place + 1..];
    &rest[..rest.iter().take_while(|it| it.cause.is_some_and(|cause| cause >= place)).count()]
}
