//! The diagnosis of logs that are still being written.
//!
//! A [`Watch`] keeps the rollup of one cluster's last hours, and gives its findings as [`Trouble`]s whenever it is asked.
//! Each writer is kept by its own clock, so one that is wrong neither pushes out the others nor is pushed out itself.

mod trouble;

use std::sync::Arc;

use foldhash::HashMap;
use logweir_objects::State;
use logweir_parsers::Level;
use logweir_patterns::Catalogue;

pub use self::trouble::{Bucket, Look, Pulse, Standing, Trouble, Whereabouts};
use crate::draft::{Draft, Observations, Settings};
use crate::parameters::{RECENT, WATCHED};
use crate::quote::ENDING;
use crate::rollup::{Accumulator, Budget, Kind, Partial, Sample, Scope, Writer};
use crate::silence::Quiet;
use crate::state;
use crate::time::{HOUR, MINUTE, Time, elapsed};

/// A diagnosis copies the rollup, and a process may watch several clusters.
const BUDGET: Budget = Budget { cells: 300_000, kinds: 10_000, names: 50_000, topics: 20_000, sample_bytes: 16 << 20 };
/// Beyond this, the writers that have been silent for longest are forgotten early.
const MOST_WRITERS: usize = 50_000;

/// Two readings of the clock, in nanoseconds.
#[derive(Clone, Copy, Debug)]
pub struct Clock {
    /// Since 1970.
    pub wall: i64,
    /// For how long records could arrive.
    pub running: i64,
}

/// How records came.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrival {
    /// Someone has just written or sent them, so they are news whatever time they state.
    Live,
    /// They lay there already, and are news only if they state a recent time.
    Backlog,
}

impl Arrival {
    /// What to take from a batch that came so.
    pub fn scope(self, wall: i64, has_state: bool) -> Scope {
        let since = (self == Arrival::Backlog).then_some(wall - WATCHED);
        Scope { since, endings: has_state, ..Scope::default() }
    }
}

/// What is known of a writer beyond the rollup.
struct Heard {
    /// When its first and its last record arrived, in running time.
    first: Time,
    last: Time,
    /// The time that its log has reached.
    present: Time,
    /// Its earlier records are history.
    news_from: i64,
    ending: Vec<Sample>,
}

pub struct Watch {
    accumulator: Accumulator,
    state: Arc<State>,
    heard: HashMap<Writer, Heard>,
    /// When each fatal or decisive kind of record last came from each source.
    grave: HashMap<(u64, String), i64>,
    began: Clock,
    /// When a record last came that stated the present time.
    was_current: Option<i64>,
    forgot: i64,
}

impl Watch {
    pub fn new(clock: Clock) -> Watch {
        let (accumulator, (state, heard, grave)) = (Accumulator::new(BUDGET), Default::default());
        Watch { accumulator, state, heard, grave, began: clock, was_current: None, forgot: clock.running }
    }

    /// Whether it has neither records nor objects.
    pub fn is_empty(&self) -> bool {
        self.heard.is_empty() && self.state.is_empty()
    }

    pub fn set_state(&mut self, state: State) {
        self.state = Arc::new(state);
    }

    /// Returns whether it has a failure of which one record is enough, and which has not just been seen.
    pub fn absorb(&mut self, mut partial: Partial, arrival: Arrival, clock: Clock, catalogue: &Catalogue) -> bool {
        let mut endings = std::mem::take(&mut partial.endings).into_iter();
        for (writer, activity) in &partial.writers {
            let present = activity.cells.last().map_or(clock.wall, |cell| cell.last);
            let age = elapsed(present, clock.wall);
            self.was_current = Some(clock.running).filter(|_| age.abs() < RECENT).or(self.was_current);
            // A collector that starts sends a node's old files along with the live ones.
            let is_old_file = age > HOUR
                && activity.has_certain_time
                && self.was_current.is_some_and(|then| clock.running - then < RECENT);
            let (last, news_from) = match arrival {
                Arrival::Live if !is_old_file => (clock.running, i64::MIN),
                _ => (clock.running - age.max(0), clock.wall - RECENT / 2),
            };
            if !self.heard.contains_key(writer) {
                let heard = Heard { first: clock.running, last, present, news_from, ending: Vec::new() };
                self.heard.insert(writer.clone(), heard);
            }
            let Some(heard) = self.heard.get_mut(writer) else { continue };
            if arrival == Arrival::Live && !is_old_file {
                let first = activity.cells.iter().map(|cell| cell.first).min();
                heard.news_from = heard.news_from.min(first.unwrap_or(i64::MAX));
            }
            (heard.last, heard.present) = (heard.last.max(last), present);
            heard.ending.extend(endings.next().into_iter().flatten());
            heard.ending.drain(..heard.ending.len().saturating_sub(ENDING));
        }
        let mut is_urgent = false;
        for kind in partial.kinds.iter().filter(|kind| is_grave(kind, catalogue)) {
            for series in &kind.series {
                let key = (kind.key.template_id, partial.writers[series.writer].0.source_id.clone());
                is_urgent |= self.grave.insert(key, clock.running).is_none_or(|then| clock.running - then > MINUTE);
            }
        }
        self.accumulator.make_room_for_samples();
        self.accumulator.absorb(partial);
        is_urgent
    }

    /// The findings as they stand. With `is_final` no more records can come, and they are those of a report.
    pub fn look(
        &mut self,
        catalogue: &Catalogue,
        mut settings: Settings,
        clock: Clock,
        is_only_cluster: bool,
        is_final: bool,
    ) -> Look {
        let mut observations = Observations::new(self.accumulator.snapshot(), self.state.clone());
        let heard: Vec<_> = observations.rollup.writers.iter().map(|writer| &self.heard[writer]).collect();
        let awaited = Some((clock.running - self.began.running, clock.wall));
        let writers = heard.iter().map(|it| clock.running - it.last).collect();
        observations.quiet = (!is_final).then_some(Quiet { writers, awaited, is_only_cluster });
        let crashed = state::wanted_endings(&observations.rollup, &observations.look().1);
        observations.rollup.endings = crashed.into_iter().map(|at| (at, heard[at].ending.clone())).collect();

        let longest_silence = settings.rules.silences.iter().map(|rule| rule.effect).max();
        settings.all = true;
        let look = Look::of(Draft::new(&observations, None, catalogue, settings), &heard);
        if clock.running - self.forgot >= RECENT || self.heard.len() > MOST_WRITERS {
            self.forget(clock, WATCHED.saturating_add(longest_silence.unwrap_or(0)));
        }
        look
    }

    /// Follows a diagnosis, so that nothing goes unseen however fast a replay comes.
    fn forget(&mut self, clock: Clock, silence: i64) {
        let mut arrivals: Vec<_> = self.heard.values().map(|heard| heard.last).collect();
        arrivals.sort_unstable();
        let crowded_out = arrivals.len().checked_sub(MOST_WRITERS / 2).filter(|_| arrivals.len() > MOST_WRITERS);
        let last_forgotten = crowded_out.map_or(i64::MIN, |at| arrivals[at]).max(clock.running.saturating_sub(silence));
        self.heard.retain(|_, heard| heard.last > last_forgotten);
        self.accumulator.forget(|writer| match self.heard.get(writer) {
            Some(heard) if clock.running - heard.first < WATCHED => i64::MIN,
            Some(heard) => heard.present.saturating_sub(WATCHED),
            None => i64::MAX,
        });
        self.grave.retain(|_, then| clock.running - *then <= MINUTE);
        self.forgot = clock.running;
    }
}

impl Partial {
    /// Whether it has a failure of which one record is enough.
    pub fn is_grave(&self, catalogue: &Catalogue) -> bool {
        self.kinds.iter().any(|kind| is_grave(kind, catalogue))
    }
}

fn is_grave(kind: &Kind, catalogue: &Catalogue) -> bool {
    kind.key.level == Some(Level::Fatal)
        || kind.key.signatures.iter().any(|id| catalogue.get(id).is_some_and(|it| it.decisive))
}
