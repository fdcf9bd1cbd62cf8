//! Whether a group is a finding, and which of its episodes made it one.

use std::collections::{BTreeMap, BTreeSet};

use logweir_parsers::Level;
use logweir_patterns::failure::Class;

use super::episode::{self, Episode};
use super::group::Group;
use super::logs::Logs;
use crate::model::Reason;
use crate::parameters::{COLLECTION_TIME, CRASH_GAP, EVENT_GAP, MANY_REPEATS, MOMENT, OLD_AGE};
use crate::rollup::{Kind, Series, cell};
use crate::time::{EPISODE_GAP, MINUTE, Nanos, SECOND, Span, elapsed};
use crate::wording;

/// A group and what the rules make of it.
#[derive(Clone)]
pub(crate) struct Case<'r> {
    pub(crate) group: Group<'r>,
    pub(crate) reason: Reason,
    /// The episode that the reason rests on.
    pub(crate) episode: Episode,
    pub(crate) episodes: Vec<Episode>,
    pub(crate) floods: Vec<Episode>,
    pub(crate) period: Option<Nanos>,
    pub(crate) is_new: bool,
    pub(crate) is_active: bool,
    /// It lasts to the end of its own log, which ends long before the others.
    pub(crate) is_cut_off: bool,
    /// Some log of its episode states times.
    pub(crate) is_timed: bool,
    /// From the end of its episode to that of the logs.
    pub(crate) silence: i64,
    /// When the logs of its writers begin.
    log_start: i64,
    /// How many runs of a container it is the last word of.
    runs_ended: usize,
    pub(crate) baseline_count: Option<u64>,
}

impl<'r> Case<'r> {
    pub(crate) fn of(group: Group<'r>, logs: &Logs<'_>) -> Case<'r> {
        let whole = Episode { span: group.span, count: group.count, buckets: 1, longest_pause: 0 };
        let period = period_in(&group, group.span);
        let least_gap = if group.level() == Some(Level::Fatal) { CRASH_GAP } else { EPISODE_GAP };
        let least_gap = least_gap.max(group.event_step().saturating_add(SECOND)).max(restart_gap(&group));
        let is_timed = group.series().any(|(_, series)| logs.is_timed(series.writer));
        let mut case = Case {
            reason: Reason::Burst,
            episode: Episode::of(&group.cells).unwrap_or(whole),
            episodes: episode::episodes(&group.cells, least_gap.max(period.unwrap_or(0) / 2 * 5)),
            floods: episode::floods(&group.cells),
            period,
            is_new: false,
            is_active: false,
            is_cut_off: false,
            silence: 0,
            is_timed,
            log_start: logs.extent(group.series().map(|(_, it)| it.writer)).map_or(group.span.first, |it| it.first),
            runs_ended: runs_ended(&group, logs),
            baseline_count: None,
            group,
        };
        let (reason, episode) = case.decide(logs);
        case.reason = reason;
        case.rest_on(episode, logs);
        case
    }

    /// With all its records as its episode, whatever their shape.
    pub(crate) fn whole(group: Group<'r>, logs: &Logs<'_>) -> Case<'r> {
        let mut case = Case::of(group, logs);
        if let Some(episode) = Episode::of(&case.group.cells) {
            case.episodes = vec![episode];
            case.rest_on(episode, logs);
        }
        case
    }

    pub(crate) fn is_brief(&self) -> bool {
        matches!(self.reason, Reason::StartUp | Reason::Burst | Reason::Sporadic)
    }

    /// Whether run after run of a container ends with it.
    pub(crate) fn ends_runs(&self) -> bool {
        self.runs_ended >= 2
    }

    pub(crate) fn rest_on(&mut self, episode: Episode, logs: &Logs<'_>) {
        self.episode = episode;
        self.silence = logs.span.map_or(0, |all| elapsed(episode.span.last, all.last));
        self.period = period_in(&self.group, episode.span);
        self.is_timed = self.has_times(&episode, logs);
        self.is_new = self.is_timed && self.begins_anew(&episode);
        self.is_active = self.reaches_end(&episode, logs);
        self.is_cut_off = !self.is_active && episode.is_persistent() && self.reaches_own_end(&episode, logs);
    }

    /// Rests on the last episode in place of an earlier and worse one, if that would be a finding by itself.
    pub(crate) fn prefer_latest(&mut self, logs: &Logs<'_>) {
        let is_later = |it: &&Episode| self.reason.needs_action() && it.span.first > self.episode.span.last;
        let Some(&last) = self.episodes.last().filter(is_later) else { return };
        self.reason = match self.group.signature {
            _ if self.floods.iter().any(|flood| flood.span.touches(last.span)) => Reason::Flood,
            Some(signature) if signature.harmless => return,
            _ if last.is_persistent() => Reason::Persistent,
            _ if self.has_fatal(last.span) => Reason::Fatal,
            Some(signature) if signature.decisive => Reason::Decisive,
            _ => return,
        };
        self.rest_on(last, logs);
    }

    /// Expects `self.episode` to hold all records.
    fn decide(&mut self, logs: &Logs<'_>) -> (Reason, Episode) {
        let whole = self.episode;
        let mut may_persist = true;
        if let Some(rate) = episode::usual_rate(&self.group.cells) {
            // Pauses in what is always there are chance, and its episodes mean nothing.
            let persistent: u64 = self.episodes.iter().filter(|it| it.is_persistent()).map(|it| it.count).sum();
            if let Some(surge) = episode::surge(&self.group.cells, rate) {
                self.episodes = vec![surge];
            } else if persistent >= whole.count / 2 || self.period.is_some() || self.begins_anew(&whole) {
                self.episodes = vec![whole];
            } else {
                may_persist = false;
            }
        }
        let pick = |test: &dyn Fn(&Episode) -> bool| {
            let meeting = self.episodes.iter().rev().filter(|episode| test(episode));
            let rank = |it: &&Episode| (self.has_times(it, logs), self.reaches_end(it, logs), it.count);
            meeting.max_by_key(rank).copied()
        };
        let any = pick(&|_| true).unwrap_or(whole);
        let signature = self.group.signature;
        if let Some(episode) = pick(&|episode| self.floods.iter().any(|flood| flood.span.touches(episode.span))) {
            (Reason::Flood, episode)
        } else if let Some(flood) = self.floods.last() {
            (Reason::Flood, *flood)
        } else if signature.is_some_and(|signature| signature.harmless) {
            (Reason::Harmless, any)
        } else if let Some(episode) = pick(&|episode| may_persist && episode.is_persistent()) {
            (Reason::Persistent, episode)
        } else if let Some(episode) = pick(&|episode| self.has_fatal(episode.span)) {
            (Reason::Fatal, episode)
        } else if self.ends_runs() {
            (Reason::Fatal, any)
        } else if let Some(episode) = pick(&|episode| episode.buckets >= 3 && restart_gap(&self.group) > 0) {
            (Reason::Persistent, episode)
        } else if signature.is_some_and(|signature| signature.decisive) {
            (Reason::Decisive, any)
        } else {
            self.decide_brief(any, may_persist, logs)
        }
    }

    fn decide_brief(&self, episode: Episode, may_persist: bool, logs: &Logs<'_>) -> (Reason, Episode) {
        // One line that has a signature's words and tells of no mishap is no failure yet, as a first restart is not.
        let is_picked = logs.is_paste()
            && self.group.level().is_none()
            && self.group.signature.is_some_and(|it| !it.id.ends_with("-loop"));
        let is_said = self.group.count > 1
            || is_picked
            || self.group.members.iter().any(|it| {
                it.kind.is_trouble || it.statement().lines().any(|line| wording::tells_of_a_mishap(line.trim()))
            });
        let is_warning_in_paste = logs.is_paste() && self.group.kinds.iter().any(|kind| kind.is_trouble);
        let is_serious = self.group.signature.is_some() && is_said || self.group.is_grave() || is_warning_in_paste;
        let troubles = || self.group.series().filter(|(kind, _)| kind.is_trouble);
        let repeats = troubles().fold(0_u64, |sum, (_, it)| sum.saturating_add(it.count.saturating_sub(it.rows)));
        let is_live_event = self.group.event_step() > 0
            && episode.count >= 3
            && episode.span.length() >= MINUTE / 2
            && self.reaches_end(&episode, logs);
        let log_end = logs.span.map_or(episode.span.last, |span| span.last);
        let has_just_begun = episode.span.first == self.group.span.first
            && episode.buckets >= 3
            && episode.count >= 10
            && elapsed(episode.span.last, log_end) <= 10 * SECOND;
        // That it was brief in a log with times says nothing of its records in a log without.
        let timeless = self.episodes.iter().filter(|it| !self.has_times(it, logs)).max_by_key(|it| it.count);
        let is_event = troubles().any(|(kind, _)| kind.event.is_some());
        if is_live_event {
            (Reason::Repeated, episode)
        } else if (is_serious || is_event) && (logs.is_short() || !self.is_timed) {
            (Reason::ShortLog, episode)
        } else if repeats >= MANY_REPEATS {
            (Reason::Repeated, episode)
        } else if is_serious && has_just_begun && self.begins_anew(&episode) {
            (Reason::JustBegun, episode)
        } else if let Some(timeless) = timeless.filter(|_| is_serious) {
            (Reason::ShortLog, *timeless)
        } else if !may_persist || self.episodes.len() >= 4 {
            (Reason::Sporadic, episode)
        } else if self.is_timed && !logs.is_short() && elapsed(self.log_start, self.group.span.last) < 2 * MINUTE {
            (Reason::StartUp, episode)
        } else {
            (Reason::Burst, episode)
        }
    }

    fn has_times(&self, episode: &Episode, logs: &Logs<'_>) -> bool {
        self.group.series_in(episode.span).any(|slice| logs.is_timed(slice.series.writer))
    }

    fn has_fatal(&self, span: Span) -> bool {
        self.group.level() == Some(Level::Fatal)
            && self.group.series_in(span).any(|slice| slice.kind.key.level == Some(Level::Fatal))
    }

    /// The log was without it for a minute, and for longer than its rhythm or chance would explain.
    fn begins_anew(&self, episode: &Episode) -> bool {
        let explained = self.period.map_or(episode.spacing().saturating_mul(10), |period| period * 2);
        let explained = if episode.buckets < 5 { 0 } else { explained.min(episode.longest_pause.saturating_mul(3)) };
        elapsed(self.log_start, episode.span.first) >= MINUTE.max(explained)
    }

    fn reaches_end(&self, episode: &Episode, logs: &Logs<'_>) -> bool {
        let is_recent = |all: Span| elapsed(episode.span.last, all.last) <= self.patience(episode) + COLLECTION_TIME;
        // A list of Events goes on for as long as anything does.
        let is_event = self.group.kinds.iter().all(|kind| kind.event.is_some());
        let is_due = |all: Span| elapsed(episode.span.last, all.last) <= self.patience(episode);
        if is_event {
            logs.span.is_some_and(is_due)
        } else {
            logs.span.is_some_and(is_recent) && self.reaches_own_end(episode, logs)
        }
    }

    fn reaches_own_end(&self, episode: &Episode, logs: &Logs<'_>) -> bool {
        let own = logs.extent(self.group.series_in(episode.span).map(|slice| slice.series.writer));
        own.is_some_and(|own| elapsed(episode.span.last, own.last) <= self.patience(episode))
            && self.has_times(episode, logs)
    }

    /// How long a silence may be and not mean the end: hardly longer than those within the episode.
    fn patience(&self, episode: &Episode) -> i64 {
        let usual = self.period.unwrap_or(0).max(episode.spacing().saturating_mul(4).min(episode.longest_pause));
        // Retries back off, so an Event's last pause is longer than its mean one.
        let of_event = match self.group.event_step() {
            0 => 0,
            step => step.saturating_mul(3).max(if episode.count >= 25 { EVENT_GAP } else { MINUTE }),
        };
        (30 * SECOND).max(usual / 4 * 5).max(of_event)
    }

    /// Whether a lasting episode is there from the first moments of its log.
    pub(crate) fn was_under_way(&self, episode: &Episode) -> bool {
        let slack = (10 * SECOND).max(episode.spacing() * 2);
        episode.is_persistent() && elapsed(self.log_start, episode.span.first) <= slack && !self.begins_anew(episode)
    }

    /// Weaker than new: the log was without it for longer than any of its pauses, so its onset may mean something.
    pub(crate) fn began_late(&self) -> bool {
        self.is_new
            || elapsed(self.log_start, self.episode.span.first) >= MINUTE.max(self.episode.longest_pause / 2 * 3)
    }

    pub(crate) fn is_old(&self) -> bool {
        !self.is_new && self.episode.span.length() >= OLD_AGE
    }

    /// How many times a process died of it, if three times or more.
    pub(crate) fn crashes(&self) -> Option<u64> {
        let mut deaths = 0;
        let mut restarts = 0;
        for slice in self.group.series_in(self.episode.span) {
            if slice.kind.key.level == Some(Level::Fatal) {
                deaths += slice.cells.len();
            } else if slice.kind.is_trouble && self.period.is_some() {
                // Some programs exit with a mere error. A new pid at every beat gives them away.
                let new_pids = slice.cells.windows(2).filter(|pair| pair[0].pid != pair[1].pid).count();
                if new_pids * 4 >= slice.cells.len() * 3 {
                    restarts = restarts.max(new_pids + 1);
                }
            }
        }
        Some(deaths.max(restarts) as u64).filter(|crashes| *crashes >= 3)
    }

    pub(crate) fn cells(&self) -> &[cell::Cell] {
        cell::within(&self.group.cells, self.episode.span)
    }

    /// It says that a unit has ended, and nothing of why.
    pub(crate) fn is_aftermath(&self) -> bool {
        self.group.failure().is_none() && self.group.kinds.iter().all(|kind| wording::is_units_end(&kind.template))
    }

    fn names_no_cause(&self) -> bool {
        self.group.signature.is_none_or(|signature| signature.wraps())
    }

    /// How much attention it deserves; docs/internals/diagnosis.md has the table.
    pub(crate) fn score(&self) -> i32 {
        let is_deadly = self.group.level() == Some(Level::Fatal) || self.crashes().is_some() || self.ends_runs();
        let points = [
            (4, self.episode.is_persistent() || self.reason == Reason::Flood),
            (3, self.is_new && self.reason != Reason::ShortLog),
            (2, self.reason == Reason::Flood),
            (2, is_deadly),
            (2, self.group.signature.is_some_and(|signature| !signature.harmless)),
            (2, self.group.signature.is_some_and(|signature| signature.decisive)),
            (1, self.is_active && self.reason != Reason::ShortLog),
            (1, self.group.is_grave()),
            (
                2,
                self.group.failure().is_some_and(|it| !it.is_weak() && it.class() != Class::ServerError)
                    && self.names_no_cause(),
            ),
            // Its cause is in another program, or in the error that it wraps.
            (-3, self.group.class() == Some(Class::ServerError) && self.names_no_cause()),
            (-1, self.group.signature.is_some_and(|it| it.wraps())),
            (-3, self.is_aftermath()),
            (-5, self.is_old() && !is_deadly),
        ];
        points.into_iter().filter(|(_, holds)| *holds).map(|(points, _)| points).sum()
    }
}

/// Replicas keep the same beat at different moments, so one writer shows it better than all together.
fn period_in(group: &Group<'_>, span: Span) -> Option<i64> {
    // The times between an Event's first and its last are not known.
    if group.event_step() > 0 {
        return None;
    }
    let busiest = group.series_in(span).max_by_key(|slice| slice.cells.len())?;
    let all = cell::within(&group.cells, span);
    let of_its_kind =
        group.series_in(span).filter(|it| it.kind.key == busiest.kind.key).map(|it| cell::total(it.cells));
    let covers_most = cell::span(busiest.cells).is_some_and(|own| own.length() >= span.length() / 2)
        && of_its_kind.fold(0, u64::saturating_add) >= cell::total(all) / 5 * 2;
    episode::steady_period(busiest.cells).filter(|_| covers_most).or_else(|| episode::steady_period(all))
}

/// The longest pause between restarts, if the group tells of restarts that come at a steady, slow pace.
fn restart_gap(group: &Group<'_>) -> i64 {
    if group.signature.is_none_or(|signature| !signature.id.ends_with("-loop")) || group.cells.len() < 3 {
        return 0;
    }
    let pauses = group.cells.windows(2).map(|pair| elapsed(pair[0].last, pair[1].first));
    let (shortest, longest) = pauses.fold((i64::MAX, 0), |(least, most), pause| (least.min(pause), most.max(pause)));
    if longest <= shortest.saturating_add(shortest / 4) { longest } else { 0 }
}

/// How many logs of single runs of a container end with the group's errors, if one of them was followed by another run.
fn runs_ended(group: &Group<'_>, logs: &Logs<'_>) -> usize {
    let rollup = logs.rollup;
    let is_last_word = |(kind, series): &(&Kind, &Series)| {
        let end = rollup.activity[series.writer].cells.last().zip(series.cells.last());
        let is_grave = kind.is_trouble && kind.key.level.is_none_or(|level| level >= Level::Error);
        is_grave
            && logs.is_timed(series.writer)
            && end.is_some_and(|(all, own)| elapsed(own.last, all.last) <= MOMENT / 4)
    };
    let mut runs: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for writer in group.series().filter(is_last_word).map(|(_, series)| &rollup.writers[series.writer]) {
        runs.entry(&writer.identity).or_default().extend(writer.run().filter(|_| writer.identity.pod.is_some()));
    }
    runs.values().map(BTreeSet::len).max().unwrap_or(0)
}
