//! Counts per interval and per hour.

use std::io::Write;
use std::time::Duration;

use anyhow::{Result, ensure};
use logweir_diagnosis::phrases::number;
use logweir_parsers::nanos::{Nanos, SECOND, Time};

use super::chart::{Chart, Series, span_text};
use super::selection::rfc3339;
use super::wording::WIDTH;
use super::{Key, Query, Selection};
use crate::Session;

/// The intervals, in seconds, to choose from.
const STEPS: [i64; 14] = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 3 * 3600, 6 * 3600, 12 * 3600];
const DAY: i64 = 24 * 3600;
/// As many as fit beside the figures in 80 columns.
const CHOSEN_INTERVALS: i64 = 61;
const MOST_INTERVALS: i64 = 200_000;
/// The groups in a chart, unless a number is asked for.
const CHARTED_GROUPS: u32 = 20;

/// The rate of some records over the whole time of the logs.
pub struct Rate {
    selection: Selection,
    by: Option<Key>,
    /// The earliest and the latest record of any kind, so that a quiet time before the first match shows.
    span: (Time, Time),
    step: Nanos,
}

/// Records in equal steps of time, both in nanoseconds. The largest group is first.
pub struct Counts {
    pub start: Time,
    pub step: Nanos,
    pub series: Vec<Series>,
}

impl Rate {
    /// Looks up the time that the logs cover, and chooses the interval if `every` does not give it.
    pub async fn plan(
        session: &Session,
        selection: Selection,
        by: Option<Key>,
        every: Option<Duration>,
    ) -> Result<Rate> {
        let mut query = Query::new(include_str!("../../sql/span.sql"));
        selection.fill(&mut query);
        let rows = query.texts(session).await?;
        let time = |column: usize| rows.first().and_then(|row| row.get(column)?.as_deref()?.parse().ok()).unwrap_or(0);
        let span = (time(0), time(1));
        let step =
            every.map_or_else(|| fitting_step(span), |every| i64::try_from(every.as_nanos()).unwrap_or(i64::MAX));
        ensure!(step >= SECOND / 1000, "--every must be at least 1ms");
        let count = intervals(span, step);
        ensure!(
            count <= MOST_INTERVALS,
            "--every {} makes {} intervals from {} to {}; choose a longer one, or less time with --since and --until",
            span_text(step),
            number(count.unsigned_abs()),
            rfc3339(span.0),
            rfc3339(span.1)
        );
        Ok(Rate { selection, by, span, step })
    }

    /// Rows of `start`, the key if there is one, `count` and `per_hour`, for the `top` groups or for all.
    pub fn query(&self, top: Option<u32>) -> Query {
        let mut query = Query::new(include_str!("../../sql/rate.sql"));
        let start_of = |time: Time| time.saturating_sub(time.rem_euclid(self.step));
        query.set("start", rfc3339(start_of(self.span.0)));
        query.set("end", rfc3339(start_of(self.span.1).saturating_add(self.step)));
        let seconds = self.step as f64 / SECOND as f64;
        query.set("every", format!("{seconds} seconds"));
        query.set("seconds", seconds);
        let top = top.map_or("true".into(), |top| format!("place <= {}", query.placeholder(i64::from(top))));
        query.fill("top", &top);
        let key = self.by.as_ref().map_or("'all'".into(), |by| by.expression(&mut query));
        query.fill("key", &key);
        query.fill("shown_key", &self.by.as_ref().map_or(String::new(), |by| format!("key AS {}, ", by.name())));
        self.selection.fill(&mut query);
        query
    }

    /// Draws the chart, and says whether any record matched.
    pub async fn print(
        &self,
        session: &Session,
        top: Option<u32>,
        width: Option<usize>,
        out: &mut dyn Write,
    ) -> Result<bool> {
        let top = top.unwrap_or(CHARTED_GROUPS);
        let mut series = self.series(session, top.saturating_add(1)).await?;
        let has_more = series.len() > top as usize;
        series.truncate(top as usize);
        let chart = Chart { span: self.span, step: self.step, width: width.unwrap_or(WIDTH) };
        match (&self.by, series.first()) {
            (_, None) => return Ok(false),
            (None, Some(only)) => chart.bars(only, out)?,
            (Some(_), Some(_)) => chart.sparklines(&series, out)?,
        }
        if has_more {
            writeln!(out, "These are the {top} largest groups; --top N shows more.")?;
        }
        Ok(true)
    }

    /// Those of the `top` largest groups.
    pub(crate) async fn counts(&self, session: &Session, top: u32) -> Result<Counts> {
        let start = self.span.0.saturating_sub(self.span.0.rem_euclid(self.step));
        Ok(Counts { start, step: self.step, series: self.series(session, top).await? })
    }

    async fn series(&self, session: &Session, top: u32) -> Result<Vec<Series>> {
        let mut series: Vec<Series> = Vec::new();
        for row in self.query(Some(top)).texts(session).await? {
            let (key, count) = match &row[..] {
                [_, key, Some(count), _] => (key.clone(), count.parse()?),
                [_, Some(count), _] => (None, count.parse()?),
                _ => continue,
            };
            match series.last_mut().filter(|last| last.key == key) {
                Some(last) => last.counts.push(count),
                None => series.push(Series { key, counts: vec![count] }),
            }
        }
        Ok(series)
    }
}

fn intervals((first, last): (i64, i64), step: Nanos) -> i64 {
    (last.div_euclid(step)).saturating_sub(first.div_euclid(step)).saturating_add(1)
}

fn fitting_step(span: (Time, Time)) -> i64 {
    let steps = STEPS.into_iter().chain((0..12).map(|power| DAY << power)).map(|seconds| seconds * SECOND);
    steps.into_iter().find(|step| intervals(span, *step) <= CHOSEN_INTERVALS).unwrap_or((DAY << 12) * SECOND)
}
