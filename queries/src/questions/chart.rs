//! Counts over time, drawn in text.

use std::io::{self, Write};

use jiff::SignedDuration;
use logweir_diagnosis::phrases::{number, sparkline};
use logweir_parsers::nanos::{DAY, Nanos, Time};
use logweir_patterns::printable;

use super::selection::rfc3339;
use super::wording::clock;
use crate::fit::cut;

const HOUR: f64 = 3600e9;

/// The counts of one group, one for each interval of the chart.
pub struct Series {
    pub key: Option<String>,
    pub counts: Vec<u64>,
}

pub(super) struct Chart {
    pub(super) span: (Time, Time),
    pub(super) step: Nanos,
    pub(super) width: usize,
}

impl Chart {
    /// A line for each interval.
    pub(super) fn bars(&self, series: &Series, out: &mut dyn Write) -> io::Result<()> {
        let peak = series.counts.iter().copied().max().unwrap_or(0);
        let count_width = number(peak).len().max("count".len());
        let rate_width = per_hour(peak, self.step).len().max("per hour".len());
        let time_width = self.start(0).len();
        let room = self.width.saturating_sub(time_width + count_width + rate_width + 6).max(1);
        let heading = format!("UTC, every {}", span_text(self.step));
        writeln!(out, "{heading:time_width$}  {:>count_width$}  {:>rate_width$}", "count", "per hour")?;
        for (index, &count) in series.counts.iter().enumerate() {
            let (figure, rate) = (number(count), per_hour(count, self.step));
            let line = format!(
                "{}  {figure:>count_width$}  {rate:>rate_width$}  {}",
                self.start(index),
                bar(count, peak, room)
            );
            writeln!(out, "{}", line.trim_end())?;
        }
        let (total, length) = (series.counts.iter().sum(), self.length());
        writeln!(
            out,
            "{} in {}, or {} an hour",
            number(total),
            span_text(whole_seconds(length)),
            per_hour(total, length)
        )?;
        self.note_partial_intervals(series, out)
    }

    /// A short bar at either end would otherwise pass for a rise or a recovery.
    fn note_partial_intervals(&self, series: &Series, out: &mut dyn Write) -> io::Result<()> {
        let (first, last) = self.span;
        let ends = match series.counts.len() {
            1 => vec![(last - first, "the")],
            _ => vec![(self.step - first.rem_euclid(self.step), "the first"), (last.rem_euclid(self.step), "the last")],
        };
        for (covered, which) in ends.into_iter().filter(|(covered, _)| *covered < self.step / 10 * 9) {
            let percent = (covered as f64 / self.step as f64 * 100.0).ceil().max(1.0);
            writeln!(out, "The logs cover {percent}% of {which} interval, so its rate may be too low.")?;
        }
        Ok(())
    }

    /// For each group, its name and a line of marks scaled to its own peak.
    pub(super) fn sparklines(&self, all: &[Series], out: &mut dyn Write) -> io::Result<()> {
        let largest = all.iter().map(|series| series.counts.iter().sum::<u64>()).max().unwrap_or(0);
        let count_width = number(largest).len().max("count".len());
        let rate_width = per_hour(largest, self.length()).len().max("per hour".len());
        let room = self.width.saturating_sub(count_width + rate_width + 4).max(1);
        let per_mark = all.first().map_or(1, |series| series.counts.len().div_ceil(room).max(1));
        let mark = span_text(self.step.saturating_mul(per_mark as i64));
        let heading = format!("{} to {} UTC, {mark} a mark", self.start(0), self.end());
        writeln!(out, "{:>count_width$}  {:>rate_width$}  {heading}", "count", "per hour")?;
        for series in all {
            let total = series.counts.iter().sum();
            let marks: Vec<u64> = series.counts.chunks(per_mark).map(|counts| counts.iter().sum()).collect();
            writeln!(out, "{}", cut(&printable(series.key.as_deref().unwrap_or("(none)")), self.width))?;
            let (figure, rate) = (number(total), per_hour(total, self.length()));
            writeln!(out, "{figure:>count_width$}  {rate:>rate_width$}  {}", sparkline(&marks))?;
        }
        Ok(())
    }

    /// From the first record to the last, but a burst within one second has no meaningful rate beyond that.
    fn length(&self) -> Nanos {
        self.span.1.saturating_sub(self.span.0).max(1_000_000_000)
    }

    fn start(&self, index: usize) -> String {
        let first = self.span.0.saturating_sub(self.span.0.rem_euclid(self.step));
        let time = first.saturating_add(self.step.saturating_mul(index as i64));
        let whole = clock(&rfc3339(time));
        if self.step % 1_000_000_000 == 0 {
            whole
        } else {
            format!("{whole}.{:03}", time.rem_euclid(1_000_000_000) / 1_000_000)
        }
    }

    /// The time of the last record, without its date if that is the first's.
    fn end(&self) -> String {
        let end = clock(&rfc3339(self.span.1));
        match end.split_once(' ') {
            Some((date, time)) if self.start(0).starts_with(date) => time.to_owned(),
            _ => end,
        }
    }
}

fn per_hour(count: u64, nanoseconds: i64) -> String {
    let rate = count as f64 * HOUR / nanoseconds as f64;
    if count > 0 && rate < 10.0 { format!("{rate:.2}") } else { number(rate.round() as u64) }
}

fn whole_seconds(nanoseconds: i64) -> i64 {
    nanoseconds - nanoseconds % 1_000_000_000
}

/// A length of time as `--every` takes it.
pub(super) fn span_text(nanoseconds: i64) -> String {
    let rest = format!("{:#}", SignedDuration::from_nanos(nanoseconds % DAY)).replace(' ', "");
    match (nanoseconds / DAY, nanoseconds % DAY) {
        (0, _) => rest,
        (days, 0) => format!("{days}d"),
        (days, _) => format!("{days}d{rest}"),
    }
}

/// Any count above zero shows.
fn scale(count: u64, peak: u64, steps: usize) -> usize {
    (count as f64 / peak.max(1) as f64 * steps as f64).ceil() as usize
}

fn bar(count: u64, peak: u64, room: usize) -> String {
    let eighths = scale(count, peak, room * 8);
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}
