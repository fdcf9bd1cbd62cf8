//! What changed just before an onset: a process that stopped or started, a new leader, a log that fell silent.

use std::ops::Range;

use super::logs::Logs;
use crate::model::ChangeKind;
use crate::rollup::WriterId;
use crate::rollup::cell::{self, Cell};
use crate::time::{BUCKET, MINUTE, Nanos, SECOND, Span, Time, elapsed};

const LOOK_BACK: Nanos = 2 * MINUTE;
const SHOWN: usize = 3;
/// A pause is a silence if it lasts this long, and several times longer than any in the buckets before it.
const SILENCE: Nanos = 2 * MINUTE;
const HISTORY: usize = 30;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Moment<'r> {
    pub(crate) kind: ChangeKind,
    pub(crate) ts: Time,
    pub(crate) writer: WriterId,
    pub(crate) template: Option<&'r str>,
    /// When a log that stopped or fell silent went on.
    pub(crate) until: Option<Time>,
}

/// Every change in the logs, in the order of time.
pub(crate) struct Changes<'a, 'r> {
    logs: &'a Logs<'r>,
    moments: Vec<Moment<'r>>,
}

impl<'a, 'r> Changes<'a, 'r> {
    pub(crate) fn of(logs: &'a Logs<'r>) -> Self {
        let mut moments = Vec::new();
        for kind in &logs.rollup.kinds {
            let Some(change) = kind.change else { continue };
            for series in kind.series.iter().filter(|series| logs.is_timed(series.writer)) {
                let template = Some(kind.template.as_str());
                let moment =
                    |cell: &Cell| Moment { kind: change, ts: cell.first, writer: series.writer, template, until: None };
                moments.extend(series.cells.iter().map(moment));
            }
        }
        if let Some(all) = logs.span {
            let is_log = |writer: WriterId| logs.is_timed(writer) && !logs.rollup.activity[writer].is_of_events;
            for stream in logs.streams.iter().filter(|stream| (stream.start..stream.end).map(WriterId).any(is_log)) {
                moments.extend(unannounced(logs, stream, all));
            }
            // Where the logs begin, everything starts.
            moments.retain(|moment| elapsed(all.first, moment.ts) >= MINUTE / 2);
        }
        moments.sort_by_key(|moment| (moment.ts, moment.writer, moment.kind));
        Changes { logs, moments }
    }

    /// The last few before an episode, in the order of time. What goes on happening during it is a part of it.
    pub(crate) fn before(&self, episode: Span) -> Vec<Moment<'r>> {
        let onset = episode.first;
        let identity = |moment: &Moment<'_>| &self.logs.rollup.writers[moment.writer].identity;
        let end = self.moments.partition_point(|moment| moment.ts <= onset.saturating_add(SECOND));
        let recent = self.moments[..end].iter().rev().take_while(|moment| elapsed(moment.ts, onset) <= LOOK_BACK);
        let during = self.moments[end..].iter().take_while(|moment| moment.ts <= episode.last).take(10_000);
        let recurs = |moment: &Moment<'_>| {
            let is_same =
                |it: &&Moment<'_>| (it.writer, it.kind, it.template) == (moment.writer, moment.kind, moment.template);
            during.clone().filter(is_same).nth(2).is_some()
        };
        let mut found: Vec<Moment<'r>> = Vec::new();
        for moment in recent.take(100).filter(|moment| !recurs(moment)) {
            let is_halt = |kind| matches!(kind, ChangeKind::Stopped | ChangeKind::Silent);
            let is_alike = |known: &Moment<'_>| {
                identity(known) == identity(moment)
                    && (known.kind == moment.kind || is_halt(known.kind) && is_halt(moment.kind))
            };
            match found.iter().position(is_alike) {
                // A stop explains the silence that follows it.
                Some(at) if found[at].kind == ChangeKind::Silent => {
                    found[at] = Moment { until: found[at].until, ..*moment }
                }
                None if found.len() < SHOWN => found.push(*moment),
                _ => {}
            }
        }
        found.sort_by_key(|moment| moment.ts);
        found
    }
}

/// The starts and silences that show in the rhythm of a stream.
fn unannounced<'r>(logs: &Logs<'_>, stream: &Range<usize>, all: Span) -> Vec<Moment<'r>> {
    let rollup = logs.rollup;
    let mut cells: Vec<(Cell, WriterId)> = Vec::new();
    for writer in stream.clone().map(WriterId).filter(|writer| logs.is_timed(*writer)) {
        cells.extend(rollup.activity[writer].cells.iter().map(|cell| (*cell, writer)));
    }
    cells.sort_by_key(|(cell, _)| cell.first);
    let moment = |kind, ts, writer, until| Moment { kind, ts, writer, template: None, until };
    let mut moments = Vec::new();
    // Neither the log of a command that ran once nor a program's first line in a shared journal is a start.
    let begins_log = |(first, writer): &&(Cell, WriterId)| {
        logs.extent([*writer].into_iter()).is_some_and(|log| log.first == first.first)
    };
    if let Some((first, writer)) = cells.first().filter(begins_log).filter(|_| cells.len() >= 3) {
        moments.push(moment(ChangeKind::Started, first.first, *writer, None));
    }
    for (at, (cell, writer)) in cells.iter().enumerate() {
        let history = &cells[at.saturating_sub(HISTORY)..=at];
        let next = cells.get(at + 1);
        let pause = elapsed(cell.last, next.map_or(all.last, |(next, _)| next.first));
        let pauses = history.windows(2).map(|pair| elapsed(pair[0].0.last, pair[1].0.first));
        // The logs of a bundle do not all end at once.
        let least = if next.is_some() { SILENCE } else { SILENCE + MINUTE };
        if history.len() >= 6 && pause >= least && pause / 5 >= pauses.max().unwrap_or(0) {
            moments.push(moment(ChangeKind::Silent, cell.last, *writer, next.map(|(next, _)| next.first)));
        }
        let Some((next, next_writer)) = next else { break };
        let had_one_pid = cell.pid != 0 && history.len() >= 3 && history.iter().all(|(it, _)| it.pid == cell.pid);
        let has_new_pid = had_one_pid && next.pid != 0 && next.pid != cell.pid;
        if has_new_pid || (writer != next_writer && is_restart(logs, *writer, *next_writer, next)) {
            moments.push(moment(ChangeKind::Started, next.first, *next_writer, None));
        }
    }
    moments
}

/// A container's next run has its own file, unlike a rotation of one run, whose name goes on after `.log`.
fn is_restart(logs: &Logs<'_>, before: WriterId, after: WriterId, cell: &Cell) -> bool {
    let run = |writer: WriterId| logs.rollup.writers[writer].run();
    let is_first =
        cell::span(&logs.rollup.activity[after].cells).is_some_and(|it| elapsed(it.first, cell.first) < BUCKET);
    let is_numbered = |run: &str| run.parse::<u32>().is_ok();
    let (Some(old), Some(new)) = (run(before), run(after)) else { return false };
    is_first && old != new && (old.ends_with("previous") || (is_numbered(old) && is_numbered(new)))
}
