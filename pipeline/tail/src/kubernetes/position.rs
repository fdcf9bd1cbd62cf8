//! How far the log of a container has been read.
//!
//! A kubelet knows no offsets, only times, and those to the second. Nor do the times of a log always rise: a runtime
//! stamps standard output and standard error apart. So a log is asked for from a little earlier, and the place is found
//! again by the latest time that was read and by counting the lines from there.

use std::time::Duration;

use jiff::Timestamp;
use logweir_kube::{Reach, Run};
use serde::{Deserialize, Serialize};

/// How much is read of a run that began before anything followed the cluster.
const FIRST_TIME: Duration = Duration::from_secs(3600);
const FIRST_LINES: u64 = 1000;
/// How much earlier than the line before it a line may be.
const DISORDER: Duration = Duration::from_secs(1);

/// Where the reading of a cluster's logs begins.
#[derive(Clone, Copy)]
pub(super) struct Outset {
    /// A run that started since is read from its first line.
    followed_from: Timestamp,
    /// Nothing earlier is read, but the last words in a troubled pod.
    horizon: Timestamp,
}

impl Outset {
    /// `earlier` are the positions at which the run before stopped.
    pub(super) fn new(now: Timestamp, earlier: impl Iterator<Item = Position>) -> Outset {
        let stopped = earlier.map(|position| position.latest).filter(|time| !time.is_zero()).max();
        let followed_from = stopped.map_or(now, |time| time.min(now));
        Outset { followed_from, horizon: followed_from.min(now - FIRST_TIME) }
    }
}

/// The store keeps it in the commit that holds the records before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Position {
    run: Option<u32>,
    /// Of this run.
    pub(super) lines: i64,
    /// It holds across runs, since a container may restart between a look at its status and the request for its log.
    pub(super) latest: Timestamp,
    /// The lines from the first that has the time `latest` on.
    since_latest: u64,
    /// The run has been read to its end, which was at the time `ended`.
    is_whole: bool,
    ended: Option<Timestamp>,
}

fn has_telling_end(run: &Run) -> bool {
    run.is_troubled && run.has_last_words
}

impl Position {
    /// The oldest of a container's runs that has lines still to be read.
    pub(super) fn next<'a>(&self, runs: &'a [Run], outset: Outset) -> Option<&'a Run> {
        // The count begins again if a node loses its containers.
        if let Some(last) = runs.last().filter(|last| Some(last.number) < self.run) {
            return Some(last);
        }
        runs.iter().find(|run| match Some(run.number).cmp(&self.run) {
            std::cmp::Ordering::Less => false,
            std::cmp::Ordering::Equal => !(self.is_whole && run.has_ended && run.ended == self.ended),
            std::cmp::Ordering::Greater => has_telling_end(run) || !run.ended_before(outset.horizon),
        })
    }

    /// From where `run` is read, and what to ask for.
    pub(super) fn resume(&self, run: &Run, outset: Outset) -> (Position, Reach) {
        let mut position = Position { run: Some(run.number), is_whole: false, ended: None, ..*self };
        let mut lines = None;
        if position.run != self.run {
            position.lines = 0;
            if run.started.is_none_or(|started| started.as_second() < outset.followed_from.as_second()) {
                lines = Some(FIRST_LINES);
                if position.latest < outset.horizon && !has_telling_end(run) {
                    (position.latest, position.since_latest) = (outset.horizon, 0);
                }
            }
        }
        let since = (!position.latest.is_zero()).then(|| position.latest - DISORDER);
        (position, Reach { since, lines, follows: !run.has_ended })
    }

    pub(super) fn advance(&mut self, lines: &[u8]) {
        for time in lines.split_inclusive(|byte| *byte == b'\n').filter_map(time_of) {
            if time > self.latest {
                (self.latest, self.since_latest) = (time, 0);
            }
            self.since_latest += 1;
            self.lines += 1;
        }
    }

    pub(super) fn at_end_of(self, run: &Run) -> Position {
        Position { is_whole: true, ended: run.ended, ..self }
    }
}

pub(super) fn time_of(line: &[u8]) -> Option<Timestamp> {
    let start = &line[..line.len().min(40)];
    str::from_utf8(&start[..memchr::memchr(b' ', start)?]).ok()?.parse().ok()
}

/// Takes out of one answer the lines that are before a position.
pub(super) struct Overlap {
    latest: Timestamp,
    /// How many lines to pass over from the first that has the time `latest`.
    left: u64,
    has_met_latest: bool,
    is_over: bool,
    /// The last line so far, if it has no time: a kubelet writes its own errors into the answer.
    pub(super) stray: Option<String>,
}

impl Overlap {
    pub(super) fn before(position: &Position) -> Overlap {
        let (latest, left) = (position.latest, position.since_latest);
        Overlap { latest, left, has_met_latest: false, is_over: false, stray: None }
    }

    /// The lines that are new. One without its newline is complete only if the run `has_ended`, and else comes again.
    pub(super) fn news_in(&mut self, lines: &[u8], has_ended: bool) -> Vec<u8> {
        let mut news = Vec::with_capacity(lines.len());
        for line in lines.split_inclusive(|byte| *byte == b'\n') {
            let time = time_of(line);
            self.stray =
                time.is_none().then(|| String::from_utf8_lossy(&line[..line.len().min(200)]).trim().to_owned());
            if (has_ended || line.ends_with(b"\n")) && time.is_some_and(|time| self.is_new(time)) {
                news.extend_from_slice(line.strip_suffix(b"\n").unwrap_or(line));
                news.push(b'\n');
            }
        }
        news
    }

    fn is_new(&mut self, time: Timestamp) -> bool {
        self.has_met_latest |= time == self.latest;
        self.is_over |= time > self.latest || (self.has_met_latest && self.left == 0);
        self.left = self.left.saturating_sub(u64::from(self.has_met_latest));
        self.is_over
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn time(clock: &str) -> Timestamp {
        format!("2026-03-14T{clock}Z").parse().unwrap()
    }

    fn run(number: u32, started: &str, ended: Option<&str>) -> Run {
        let mut run = Run::default();
        (run.number, run.started) = (number, Some(time(started)));
        (run.has_ended, run.has_last_words, run.ended) = (ended.is_some(), ended.is_some(), ended.map(time));
        run
    }

    #[test]
    fn wherever_a_reading_stops_the_next_gives_just_the_rest() {
        let fractions = [1, 2, 2, 2, 5, 4, 5, 3, 7, 7, 6];
        let lines: Vec<String> = fractions
            .iter()
            .enumerate()
            .map(|(index, it)| format!("2026-03-14T12:00:00.{it}Z line {index}\n"))
            .collect();
        for stop in 0..=lines.len() {
            let mut position = Position::default();
            position.advance(lines[..stop].concat().as_bytes());
            let news = Overlap::before(&position).news_in(lines.concat().as_bytes(), false);
            assert_eq!(String::from_utf8(news).unwrap(), lines[stop..].concat(), "after {stop} lines");
        }
    }

    #[test]
    fn half_a_line_waits_for_the_end_of_the_run_and_the_words_of_a_kubelet_are_no_line() {
        let (half, mut overlap) = (b"2026-03-14T12:00:00Z hal", Overlap::before(&Position::default()));
        assert!(overlap.news_in(half, false).is_empty());
        assert_eq!(overlap.news_in(half, true), b"2026-03-14T12:00:00Z hal\n");
        assert!(overlap.news_in(b"failed to create fsnotify watcher", true).is_empty());
        assert_eq!(overlap.stray.as_deref(), Some("failed to create fsnotify watcher"));
    }

    #[test]
    fn a_run_is_read_to_its_end_before_the_next_and_only_an_old_one_is_bounded() {
        let outset = Outset::new(time("12:00:00"), std::iter::empty());
        let old = [run(2, "08:00:00", Some("09:00:00")), run(3, "09:00:01", None)];
        let (mut position, reach) = Position::default().resume(Position::default().next(&old, outset).unwrap(), outset);
        assert_eq!(reach, Reach { since: Some(time("10:59:59")), lines: Some(FIRST_LINES), follows: true });
        position.advance(b"2026-03-14T12:01:00Z working\n");

        let new = [run(3, "09:00:01", Some("12:02:00")), run(4, "12:02:01", None)];
        let (position, reach) = position.resume(position.next(&new, outset).unwrap(), outset);
        assert_eq!((position.lines, reach), (1, Reach { since: Some(time("12:00:59")), lines: None, follows: false }));
        let position = position.at_end_of(&new[0]);
        assert!(position.next(&new[..1], outset).is_none());
        let (position, reach) = position.resume(position.next(&new, outset).unwrap(), outset);
        assert_eq!((position.run, position.lines, reach.lines), (Some(4), 0, None));
    }
}
