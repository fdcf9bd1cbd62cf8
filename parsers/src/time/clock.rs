//! Gives each record of one log, in order, its instant.

use jiff::Timestamp;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};

use super::{DAY, Local, SECOND, Stamp, YEARS};
use crate::Defaults;

const HALF_YEAR: u64 = 182 * DAY as u64;
/// Logs whose dates lie further apart than this do not show that they are of one year.
const NEIGHBOURLY: u64 = 45 * DAY as u64;
const QUARTER_HOUR: i64 = 900 * SECOND;
/// No two zones in use are further from UTC than this.
const WIDEST_ZONE: i64 = 14 * 3600 * SECOND;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Time {
    pub(crate) nanos: i64,
    pub(crate) inferred: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Clock {
    given_year: Option<i16>,
    given_zone: Option<TimeZone>,
    reference: i64,
    near: Option<i64>,
    /// The time for a record that has none.
    previous: Option<i64>,
    /// The time that a missing year is chosen to be near.
    anchor: Option<i64>,
    /// When a collector received the record, which was therefore not written much later.
    received: Option<i64>,
    /// Seconds east of UTC of the log's local clock, as the last complete time showed it.
    offset: i32,
    /// The year that was chosen last, and so is tried first.
    last_year: i16,
}

impl Clock {
    pub(crate) fn new(defaults: &Defaults) -> Self {
        Clock {
            given_year: defaults.year,
            given_zone: defaults.zone.clone(),
            reference: in_range(defaults.reference),
            near: defaults.near.map(in_range),
            previous: None,
            anchor: None,
            received: None,
            offset: defaults.offset,
            last_year: *YEARS.start(),
        }
    }

    pub(crate) fn set_reference(&mut self, nanos: i64) {
        let (before, now) = (self.reference, in_range(nanos));
        // In a live stream the record before may be days old, and the time of reading is the better guess.
        // In a backlog, which comes without pauses and is far behind the reference, it is not.
        let is_outdated = |previous: i64| {
            let is_live = now.saturating_sub(before) > 5 * SECOND || before.saturating_sub(previous) < 60 * SECOND;
            is_live && now.saturating_sub(previous) > 2 * SECOND
        };
        self.previous = self.previous.filter(|&previous| now == before || !is_outdated(previous));
        self.reference = now;
    }

    /// Goes on as if a record at `nanos` had just been read.
    pub(crate) fn resume_after(&mut self, nanos: i64) {
        self.previous = Some(in_range(nanos));
        self.anchor = self.previous;
    }

    /// The next record reached a collector at `nanos`.
    pub(crate) fn receive(&mut self, nanos: i64) {
        self.resume_after(nanos);
        self.received = self.previous;
    }

    /// Takes the year and zone from a complete time further on, for the records that come before it.
    pub(crate) fn foresee_complete(&mut self, envelope: Option<Stamp>, body: Option<Stamp>) {
        let (previous, anchor) = (self.previous, self.anchor);
        self.settle(envelope, body);
        (self.previous, self.anchor) = (previous, anchor.or(self.anchor));
    }

    /// Takes the first time of the log, for the records without one that come before it.
    pub(crate) fn foresee_first(&mut self, envelope: Option<Stamp>, body: Option<Stamp>) {
        self.previous = self.previous.or_else(|| Some(self.clone().settle(envelope, body).nanos));
    }

    /// The time of the next record, from what its envelope and its body state.
    #[inline]
    pub(crate) fn settle(&mut self, envelope: Option<Stamp>, body: Option<Stamp>) -> Time {
        let stated = match (envelope, body) {
            (None, None) => None,
            (Some(Stamp::Local(outer)), Some(Stamp::Exact { nanos, offset })) => {
                // The two clocks side by side show the envelope's zone, even when the body is written in UTC.
                Some(self.exact(nanos, zone_between(outer, nanos).map(|(offset, _)| offset).or(offset)))
            }
            (Some(outer), Some(Stamp::Local(inner))) => self.enveloped(outer, inner),
            (_, Some(stamp)) | (Some(stamp), None) => self.alone(stamp),
        };
        let time = stated.unwrap_or(Time { nanos: self.previous.unwrap_or(self.reference), inferred: true });
        if stated.is_some() {
            self.previous = Some(time.nanos);
        }
        time
    }

    #[inline]
    fn alone(&mut self, stamp: Stamp) -> Option<Time> {
        match stamp {
            Stamp::Exact { nanos, offset } => Some(self.exact(nanos, offset)),
            Stamp::Local(local) => self.local(local),
        }
    }

    #[inline]
    fn exact(&mut self, nanos: i64, offset: Option<i32>) -> Time {
        self.offset = offset.unwrap_or(self.offset);
        // A year that the user gave outranks a neighbour that disagrees with it.
        let agrees = |year| self.anchor.map_or_else(|| year_of(nanos) == year, |at| at.abs_diff(nanos) < HALF_YEAR);
        if self.given_year.is_none_or(agrees) {
            self.anchor = Some(nanos);
        }
        Time { nanos, inferred: false }
    }

    fn enveloped(&mut self, outer: Stamp, inner: Local) -> Option<Time> {
        let Some(around) = self.alone(outer) else { return self.local(inner) };
        let likely = inner.as_utc(inner.year.unwrap_or(self.last_year));
        if likely.is_none_or(|wall| wall.abs_diff(around.nanos) > HALF_YEAR) {
            self.last_year = year_of(around.nanos);
        }
        match zone_in_year(inner, inner.year.unwrap_or(self.last_year), around.nanos)
            .or_else(|| zone_between(inner, around.nanos))
        {
            Some((_, nanos)) => Some(Time { nanos, ..around }),
            // No zone explains the gap, so the body was written at another time than the envelope.
            None => self.local(inner).map(|time| Time { inferred: true, ..time }),
        }
    }

    #[inline]
    fn local(&mut self, local: Local) -> Option<Time> {
        let mut nanos = match (local.year, self.anchor) {
            (Some(year), _) => self.in_year(local, year)?,
            (None, Some(anchor)) => match self.in_year(local, self.last_year) {
                Some(nanos) if nanos.abs_diff(anchor) < HALF_YEAR => nanos,
                _ => self.nearest(local, anchor)?,
            },
            (None, None) => self.first(local)?,
        };
        if local.year.is_none() && self.received.is_some_and(|received| nanos > received + DAY) {
            nanos = self.in_year(local, year_of(nanos) - 1).unwrap_or(nanos);
        }
        self.anchor = Some(nanos);
        let has_year = local.year.is_some() || self.given_year.is_some();
        Some(Time { nanos, inferred: !(has_year && self.given_zone.is_some()) })
    }

    #[cold]
    fn nearest(&mut self, local: Local, anchor: i64) -> Option<i64> {
        // Four years either way reach a 29 February.
        let year = year_of(anchor);
        let readings = (year - 4..=year + 4).filter_map(|year| Some((year, self.in_year(local, year)?)));
        let (year, nanos) = readings.min_by_key(|(_, nanos)| nanos.abs_diff(anchor))?;
        self.last_year = year;
        Some(nanos)
    }

    #[cold]
    fn first(&self, local: Local) -> Option<i64> {
        if let Some(nanos) = self.given_year.and_then(|year| self.in_year(local, year)) {
            return Some(nanos);
        }
        let beside = |near| self.clone().nearest(local, near).filter(|nanos| nanos.abs_diff(near) < NEIGHBOURLY);
        if let Some(nanos) = self.near.and_then(beside) {
            return Some(nanos);
        }
        let latest = self.reference + DAY;
        let year = year_of(latest);
        (year - 8..=year).rev().filter_map(|year| self.in_year(local, year)).find(|&nanos| nanos <= latest)
    }

    #[inline]
    fn in_year(&self, local: Local, year: i16) -> Option<i64> {
        let wall = local.as_utc(year)?;
        match &self.given_zone {
            None => Some(wall - i64::from(self.offset) * SECOND),
            Some(zone) => self.in_zone(wall, zone),
        }
    }

    fn in_zone(&self, wall: i64, zone: &TimeZone) -> Option<i64> {
        let civil = Offset::UTC.to_datetime(Timestamp::from_second(wall.div_euclid(SECOND)).ok()?);
        let at = |offset: Offset| wall - i64::from(offset.seconds()) * SECOND;
        Some(match zone.to_ambiguous_timestamp(civil).offset() {
            AmbiguousOffset::Unambiguous { offset } | AmbiguousOffset::Gap { before: offset, .. } => at(offset),
            AmbiguousOffset::Fold { before, after } => match self.previous {
                Some(previous) if at(after).abs_diff(previous) < at(before).abs_diff(previous) => at(after),
                _ => at(before),
            },
        })
    }
}

/// A time that a log states in full.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CompleteTime {
    pub nanos: i64,
    /// Seconds east of UTC of the writer's clock, if the line shows that.
    pub offset: Option<i32>,
}

impl CompleteTime {
    pub(crate) fn of(envelope: Option<Stamp>, body: Option<Stamp>) -> Option<CompleteTime> {
        match (envelope, body) {
            (Some(Stamp::Local(local)), Some(Stamp::Exact { nanos, .. }))
            | (Some(Stamp::Exact { nanos, .. }), Some(Stamp::Local(local))) => {
                Some(CompleteTime { nanos, offset: zone_between(local, nanos).map(|(offset, _)| offset) })
            }
            (_, Some(Stamp::Exact { nanos, offset })) => Some(CompleteTime { nanos, offset }),
            // An envelope's zone is the node's, and says nothing of the program's.
            (Some(Stamp::Exact { nanos, .. }), None) => Some(CompleteTime { nanos, offset: None }),
            _ => None,
        }
    }
}

/// The offset of the zone in which `local` is read at about `instant`, and the instant that it then is.
fn zone_between(local: Local, instant: i64) -> Option<(i32, i64)> {
    if let Some(year) = local.year {
        return zone_in_year(local, year, instant);
    }
    let year = year_of(instant);
    [year, year - 1, year + 1].into_iter().find_map(|year| zone_in_year(local, year, instant))
}

#[inline]
fn zone_in_year(local: Local, year: i16, instant: i64) -> Option<(i32, i64)> {
    let wall = local.as_utc(year)?;
    let offset = wall.checked_sub(instant)?.checked_add(QUARTER_HOUR / 2)?.div_euclid(QUARTER_HOUR);
    (offset.abs() <= WIDEST_ZONE / QUARTER_HOUR).then(|| (offset as i32 * 900, wall - offset * QUARTER_HOUR))
}

fn year_of(nanos: i64) -> i16 {
    Timestamp::from_second(nanos.div_euclid(SECOND)).map_or(1970, |time| Offset::UTC.to_datetime(time).year())
}

/// Keeps a time from outside the log, such as a file's, where arithmetic on it cannot overflow.
fn in_range(nanos: i64) -> i64 {
    nanos.clamp(-25_000 * DAY, 80_000 * DAY)
}
