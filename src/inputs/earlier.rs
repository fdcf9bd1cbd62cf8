//! The two times that `--baseline 1d` compares.

use std::time::Duration;

use anyhow::{Context, Result};
use jiff::Timestamp;
use logweir_queries::Inputs;

use super::day;

/// Each is its start, and the first time that is too late.
pub(crate) struct Periods {
    pub(crate) today: (i64, i64),
    pub(crate) baseline: (i64, i64),
}

impl Periods {
    /// The time that the filter of `inputs` asks for, or else the last `shift` of their records, and that much earlier.
    pub(crate) async fn of(inputs: &Inputs, shift: Duration) -> Result<Periods> {
        let (since, until) = (inputs.filter.since, inputs.filter.until);
        let shift = i64::try_from(shift.as_nanos()).unwrap_or(i64::MAX);
        if let Some(today) = since.zip(until) {
            return Ok(Periods::before(today, shift));
        }
        let newest = day::bounds(inputs).await?.into_iter().max();
        let end = newest.context("the inputs have no records to take its time from")?.saturating_add(1);
        let today = match since {
            Some(since) if since < end => (since, end),
            // The logs have fallen silent, which the baseline can show.
            Some(since) => (since, i64::try_from(Timestamp::now().as_nanosecond())?.max(since)),
            None => {
                let end = until.map_or(end, |until| until.min(end));
                (end.saturating_sub(shift), end)
            }
        };
        Ok(Periods::before(today, shift))
    }

    /// A baseline that reached into the time reported on would excuse what happened there.
    fn before((since, until): (i64, i64), shift: i64) -> Periods {
        Periods {
            today: (since, until),
            baseline: (since.saturating_sub(shift), until.saturating_sub(shift).min(since)),
        }
    }

    pub(crate) fn note(&self) -> String {
        let time = |ts: i64| logweir_parsers::nanos::timestamp(ts).strftime("%F %T").to_string();
        let period = |(since, until): (i64, i64)| format!("{} to {}", time(since), time(until));
        format!("This report is on {} UTC, and its baseline is {}.", period(self.today), period(self.baseline))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_baseline_is_the_same_time_earlier_and_ends_where_the_report_begins() {
        assert_eq!(Periods::before((100, 102), 24).baseline, (76, 78));
        assert_eq!(Periods::before((100, 172), 24).baseline, (76, 100));
        assert_eq!(Periods::before((-5, 0), i64::MAX).baseline.0, i64::MIN);
    }
}
