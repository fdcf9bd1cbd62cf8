//! The chart of a query's rows: lines if they have a time, and else bars.

use std::fmt::Display;

use askama::Template;
use logweir_queries::investigation::{ColumnKind, Table};
use logweir_render::html::Axis;

use crate::times::{self, SECOND};

const MOST_BARS: usize = 25;
/// As many as `ui.css` has colours.
const MOST_LINES: usize = 8;

#[derive(Template)]
#[template(path = "chart.html")]
pub(super) struct Chart {
    caption: String,
    /// Each with its name, its value as written, and its length in percent.
    bars: Vec<(String, String, f64)>,
    /// Each with its name and its points, in percent.
    lines: Vec<(String, Vec<(f64, f64)>)>,
    axis: Option<Axis>,
}

/// The class of a line in `ui.css`. A level has the colour that it has elsewhere.
fn colour(name: &str, at: impl Display) -> String {
    if matches!(name, "info" | "warn" | "error" | "fatal") { name.to_owned() } else { format!("c{at}") }
}

impl Chart {
    /// Of the first column of numbers. `None` if there is none, or nothing to set it against.
    pub(super) fn of(table: &Table) -> Option<Chart> {
        let first = |kind| table.columns.iter().position(|(_, own)| *own == kind);
        let numbers = (0..table.columns.len()).filter(|at| table.columns[*at].1 == ColumnKind::Number);
        // A line's number tells where a record stands, and is no amount.
        let mut numbers = numbers.filter(|at| !matches!(table.columns[*at].0.as_str(), "line" | "seq" | "pid"));
        let (names, time, leading) = (first(ColumnKind::Other), first(ColumnKind::Time), numbers.next()?);
        let (names, values) =
            if names.or(time).is_some() { (names, leading) } else { (Some(leading), numbers.next()?) };
        let rows = table.rows.iter().filter_map(|row| {
            let value = row[values].as_ref()?.parse::<f64>().ok().filter(|value| value.is_finite())?;
            Some((row, names.map(|at| row[at].clone().unwrap_or("null".into())).unwrap_or_default(), value))
        });
        let rows: Vec<_> = rows.collect();
        let (least, peak) = rows.iter().fold((0.0_f64, 0.0_f64), |(least, peak), it| (least.min(it.2), peak.max(it.2)));
        let height = |value: f64| ((value - least) / (peak - least) * 1000.0).round() / 10.0;
        let name = &table.columns[values].0;
        let mut chart = Chart { caption: name.clone(), bars: Vec::new(), lines: Vec::new(), axis: None };
        let Some(time) = time else {
            let bar = |(row, name, value): &(&Vec<Option<String>>, String, f64)| {
                (name.clone(), row[values].clone().unwrap_or_default(), height(*value))
            };
            chart.bars = rows.iter().take(MOST_BARS).map(bar).collect();
            chart.caption += if rows.len() > MOST_BARS { ", of the first rows" } else { "" };
            return (rows.len() > 1 && peak > least).then_some(chart);
        };
        let mut points: Vec<_> = rows
            .into_iter()
            .filter_map(|(row, name, value)| Some((times::parse(row[time].as_ref()?).ok()?, name, value)))
            .collect();
        points.sort_by_key(|(ts, ..)| *ts);
        let (start, length) = (points.first()?.0, points.last()?.0.saturating_sub(points.first()?.0));
        for (ts, name, value) in points {
            let point =
                ((ts.saturating_sub(start) as f64 / length as f64 * 1000.0).round() / 10.0, 100.0 - height(value));
            match chart.lines.iter_mut().find(|(own, _)| *own == name) {
                Some((_, line)) => line.push(point),
                None => chart.lines.push((name, vec![point])),
            }
        }
        let note = if chart.lines.len() > MOST_LINES {
            format!(", the first {MOST_LINES} of {} series", chart.lines.len())
        } else {
            String::new()
        };
        chart.lines.truncate(MOST_LINES);
        (chart.caption, chart.axis) =
            (format!("{name}, from {least} to {peak}{note}"), Some(Axis::new(start / SECOND, length / SECOND)));
        (length > 0 && peak > least).then_some(chart)
    }
}
