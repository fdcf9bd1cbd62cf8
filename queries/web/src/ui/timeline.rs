//! The records over time, by level. `ui.js` lets it be dragged.

use anyhow::Result;
use askama::Template;
use logweir_diagnosis::phrases::{count, duration};
use logweir_parsers::Level;
use logweir_queries::investigation::{Counts, Investigation};
use logweir_render::html::Axis;

use super::address::{Address, View};
use crate::times::{self, SECOND};

/// From the bottom up, each with its class and its noun.
const LAYERS: [(&str, &str); 3] = [("error", "error"), ("warn", "warning"), ("info", "other record")];
/// In percent, so that one error shows beside a million other records.
const LEAST_HEIGHT: f64 = 4.0;

#[derive(Template)]
#[template(path = "timeline.html")]
struct Timeline {
    /// In seconds.
    start: i64,
    step: i64,
    /// One for each step, with a count for each layer.
    stacks: Vec<[u64; 3]>,
    is_of_trouble: bool,
}

struct Block {
    class: &'static str,
    top: f64,
    height: f64,
}

pub(super) async fn part(investigation: Investigation, address: Address) -> Result<String> {
    let mut selection = address.in_view(address.view).selection(&investigation).await?;
    let is_of_trouble = matches!(address.view, View::Problems | View::Cluster);
    selection.filter.level = selection.filter.level.or(is_of_trouble.then_some(Level::Warn));
    let Counts { start, step, series } = investigation.timeline(&selection).await?;
    let mut stacks = vec![[0; 3]; series.first().map_or(0, |it| it.counts.len())];
    for series in series {
        let layer = match series.key.as_deref().and_then(Level::from_name) {
            Some(Level::Error | Level::Fatal) => 0,
            Some(Level::Warn) => 1,
            _ => 2,
        };
        stacks.iter_mut().zip(series.counts).for_each(|(stack, count)| stack[layer] += count);
    }
    Ok(Timeline { start: start / SECOND, step: step / SECOND, stacks, is_of_trouble }.render()?)
}

impl Timeline {
    fn blocks(&self, stack: &[u64; 3]) -> Vec<Block> {
        let peak = self.stacks.iter().map(|it| it.iter().sum::<u64>()).max().unwrap_or(0).max(1) as f64;
        let mut top = 100.0;
        let block = |((class, _), count): ((&'static str, _), &u64)| {
            let height = (*count as f64 / peak * (100.0 - 2.0 * LEAST_HEIGHT)).max(LEAST_HEIGHT).round();
            top -= height;
            Block { class, top, height }
        };
        LAYERS.into_iter().zip(stack).filter(|(_, count)| **count > 0).map(block).collect()
    }

    fn counts(stack: &[u64; 3]) -> Vec<(&'static str, String)> {
        let present = LAYERS.into_iter().zip(stack).filter(|(_, amount)| **amount > 0);
        let has_trouble = stack[0] + stack[1] > 0;
        present
            .map(|((class, noun), amount)| (class, count(*amount, if has_trouble { noun } else { "record" })))
            .collect()
    }

    fn totals(&self) -> Vec<(&'static str, String)> {
        Timeline::counts(&std::array::from_fn(|layer| self.stacks.iter().map(|stack| stack[layer]).sum()))
    }

    fn label(&self, at: usize) -> String {
        let counts: Vec<_> = Timeline::counts(&self.stacks[at]).into_iter().map(|(_, text)| text).collect();
        let time = times::show((self.start + at as i64 * self.step).saturating_mul(SECOND), "%F %T");
        format!("{time}: {}", if counts.is_empty() { "nothing".to_owned() } else { counts.join(", ") })
    }

    fn axis(&self) -> Axis {
        Axis::new(self.start, self.step * self.stacks.len() as i64)
    }

    fn step_text(&self) -> String {
        duration(self.step)
    }
}
