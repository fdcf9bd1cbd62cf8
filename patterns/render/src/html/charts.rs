//! The charts. They fill their box at any width, so their labels are HTML beside them.

use askama::Template;
use jiff::Timestamp;
use logweir_diagnosis::Chart;

use crate::words::{self, Clock};

const HEIGHT: f64 = 100.0;

/// Distances between labels that people find round, in seconds.
const TICKS: [i64; 20] = [
    1, 2, 5, 10, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200, 86_400, 172_800, 604_800,
    2_592_000,
];

/// The seconds from the start of a chart to its end.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    start: i64,
    length: i64,
}

impl Extent {
    fn of(chart: &Chart) -> Extent {
        Extent { start: chart.start.as_second(), length: (chart.step_seconds * chart.counts.len() as i64).max(1) }
    }

    /// That of all `charts`, which differ between clusters. `None` if none of them has a course.
    pub(super) fn covering(charts: &[&Chart]) -> Option<Extent> {
        charts.iter().find(|chart| chart.counts.len() > 1)?;
        let extents = charts.iter().map(|chart| Extent::of(chart));
        let (start, end) = (extents.clone().map(|it| it.start).min()?, extents.map(|it| it.start + it.length).max()?);
        Some(Extent { start, length: end - start })
    }

    /// How far along it `second` is, in percent.
    pub(super) fn place(self, second: i64) -> f64 {
        ((second - self.start) as f64 * 100.0 / self.length as f64).clamp(0.0, 100.0)
    }

    pub(super) fn axis(self) -> Axis {
        Axis::new(self.start, self.length)
    }
}

struct Bar {
    step: usize,
    height: u32,
    count: u64,
}

/// One record is at least `least` high, so that it can be seen.
fn bars(counts: &[u64], least: f64) -> Vec<Bar> {
    let peak = counts.iter().copied().max().unwrap_or(0).max(1) as f64;
    let height = |count: u64| (count as f64 / peak * HEIGHT).max(least).round() as u32;
    let present = counts.iter().enumerate().filter(|(_, count)| **count > 0);
    present.map(|(step, &count)| Bar { step, height: height(count), count }).collect()
}

/// Small bars without labels.
#[derive(Template)]
#[template(path = "strip.html", whitespace = "suppress")]
pub struct Strip {
    /// The steps that its box shows.
    first: f64,
    steps: f64,
    bars: Vec<Bar>,
}

impl Strip {
    pub fn new(counts: &[u64]) -> Strip {
        Strip { first: 0.0, steps: counts.len().max(1) as f64, bars: bars(counts, 22.0) }
    }

    /// At its place in a timeline that spans `whole`.
    pub(super) fn within(chart: &Chart, whole: Extent) -> Strip {
        let steps = |seconds: i64| seconds as f64 / chart.step_seconds.max(1) as f64;
        let first = steps(whole.start - chart.start.as_second());
        Strip { first, steps: steps(whole.length).max(1.0), ..Strip::new(&chart.counts) }
    }
}

/// Round times under a chart.
#[derive(Template)]
#[template(path = "axis.html")]
pub struct Axis {
    /// Each with its place, in percent.
    labels: Vec<(f64, String)>,
}

impl Axis {
    /// Both are in seconds.
    pub fn new(start: i64, length: i64) -> Axis {
        let extent = Extent { start, length: length.max(1) };
        let tick = TICKS.into_iter().find(|tick| length / tick <= 6).unwrap_or(length / 4 + 1);
        let format = match tick {
            ..60 => "%H:%M:%S",
            60..21_600 => "%H:%M",
            21_600..86_400 => "%b %d %H:%M",
            86_400..2_592_000 => "%b %d",
            _ => "%Y-%m-%d",
        };
        let label = |second: i64| {
            let place = Some(extent.place(second)).filter(|place| (3.0..97.0).contains(place))?;
            Some((place, words::format_time(Timestamp::from_second(second).ok()?, format)))
        };
        let ticks = start.div_euclid(tick) + 1..=(start + length).div_euclid(tick);
        Axis { labels: ticks.filter_map(|number| label(number * tick)).collect() }
    }
}

/// Bars that tell their time and count when pointed at, with both axes.
#[derive(Template)]
#[template(path = "figure.html")]
pub(super) struct Figure {
    caption: String,
    steps: usize,
    bars: Vec<(Bar, String)>,
    axis: Axis,
}

impl Figure {
    pub(super) fn new(chart: &Chart, name: &str, clock: Clock) -> Figure {
        let peak = words::number(chart.counts.iter().copied().max().unwrap_or(0));
        let labelled = |bar: Bar| {
            let start = Timestamp::from_second(chart.start.as_second() + bar.step as i64 * chart.step_seconds);
            let label = format!("{}: {}", clock.time(start.unwrap_or(chart.start)), words::number(bar.count));
            (bar, label)
        };
        Figure {
            caption: format!("{name}: records in each {}, at most {peak}", words::duration(chart.step_seconds)),
            steps: chart.counts.len().max(1),
            bars: bars(&chart.counts, 3.0).into_iter().map(labelled).collect(),
            axis: Extent::of(chart).axis(),
        }
    }
}
