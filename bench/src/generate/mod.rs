//! Writes the logs of a made-up cluster.

mod faults;
mod line;
mod render;
#[cfg(test)]
mod tests;
mod values;
mod writers;

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, ensure};
use fastrand::Rng;
use jiff::Timestamp;
use serde::Serialize;

use faults::Event;
pub use faults::{Planted, Role};
use render::Renderer;
use writers::{WRITERS, Writer};

/// What to generate. The same plan always gives the same bytes.
#[derive(Clone, Debug)]
pub struct Plan {
    pub seed: u64,
    /// The size of the ordinary traffic. What is planted comes on top, and is a few megabytes.
    pub bytes: u64,
    pub start: Timestamp,
    /// Faults need 24 minutes or more to fit in; a shorter span has only the noise.
    pub span: Duration,
    /// How many messages the application has, up to 4,800. A tenth of them are rare warnings. All appear if `bytes`
    /// is at least 1,500 times this.
    pub templates: usize,
    /// Whether pods' lines are in CRI envelopes under `pods/`, or bare. Bare klog lines state no year.
    pub envelopes: bool,
    /// Without faults, the cluster is healthy and has only the noise.
    pub faults: bool,
}

impl Default for Plan {
    /// An hour, in 100 MB.
    fn default() -> Self {
        Plan {
            seed: 1,
            bytes: 100_000_000,
            start: Timestamp::constant(1_740_960_000, 0),
            span: Duration::from_secs(3600),
            templates: 2000,
            envelopes: true,
            faults: true,
        }
    }
}

impl Plan {
    /// A week with 2,000 templates, in about 10 MB: small enough for a test in the dev profile.
    pub fn week() -> Self {
        Plan { bytes: 3_000_000, span: Duration::from_secs(7 * 86_400), ..Plan::default() }
    }
}

/// What was written.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Truth {
    pub records: u64,
    pub bytes: u64,
    pub planted: Vec<Planted>,
}

/// Writes the logs of `plan` under `folder`, in constant memory but for the planted records.
pub fn generate(plan: &Plan, folder: &Path) -> anyhow::Result<Truth> {
    ensure!(plan.templates <= writers::MAX_TEMPLATES, "there can be at most {} templates", writers::MAX_TEMPLATES);
    let start = i64::try_from(plan.start.as_nanosecond()).ok().filter(|start| *start >= 0);
    let end = start.zip(i64::try_from(plan.span.as_nanos()).ok()).and_then(|(start, span)| start.checked_add(span));
    let times = start.zip(end).map(|(start, end)| start..end).context("the logs must lie between 1970 and 2262")?;
    ensure!(plan.span.as_secs() >= 1, "the span must be a second or longer");

    let mut rng = Rng::with_seed(plan.seed);
    let (planted, mut events) = faults::schedule(plan, &times, &mut rng);
    events.sort_by_key(|event| event.ts);
    let mut truth = Truth { planted, ..Truth::default() };
    for writer in &WRITERS {
        let path = folder.join(writer.path(plan.envelopes));
        let mut log = Log { plan, writer, times: times.clone(), renderer: Renderer::new(rng.fork()), rng: rng.fork() };
        let own = events.iter().filter(|event| event.writer == writer.name);
        log.write(&path, own, &mut truth).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(truth)
}

struct Log<'a> {
    plan: &'a Plan,
    writer: &'a Writer,
    times: std::ops::Range<i64>,
    renderer: Renderer,
    rng: Rng,
}

impl Log<'_> {
    /// Merges the planted events, which are in order, into the writer's ordinary traffic.
    fn write<'e>(
        &mut self,
        path: &Path,
        events: impl Iterator<Item = &'e Event>,
        truth: &mut Truth,
    ) -> std::io::Result<()> {
        path.parent().map(fs::create_dir_all).transpose()?;
        let mut file = BufWriter::with_capacity(1 << 18, File::create(path)?);
        let mut events = events.peekable();
        let share = self.plan.bytes / 100 * self.writer.percent;
        let (mut ordinary_bytes, mut ordinary_records) = (0, 0);
        loop {
            // Time follows the bytes written, so that the file ends at its size and at the end of the span.
            let next = (ordinary_bytes < share).then(|| self.time_at(ordinary_bytes, share));
            let text = match (events.next_if(|event| next.is_none_or(|ts| event.ts <= ts)), next) {
                (Some(event), _) => self.renderer.render(self.writer, self.plan.envelopes, event.ts, &event.line),
                (None, Some(ts)) => {
                    let line = self.writer.ordinary_line(self.plan.templates, ordinary_records, &mut self.rng);
                    let text = self.renderer.render(self.writer, self.plan.envelopes, ts, &line);
                    (ordinary_bytes, ordinary_records) = (ordinary_bytes + text.len() as u64, ordinary_records + 1);
                    text
                }
                (None, None) => return file.flush(),
            };
            file.write_all(text.as_bytes())?;
            (truth.records, truth.bytes) = (truth.records + 1, truth.bytes + text.len() as u64);
        }
    }

    fn time_at(&self, written: u64, of: u64) -> i64 {
        let span = i128::from(self.times.end - self.times.start);
        self.times.start + (span * i128::from(written) / i128::from(of)) as i64
    }
}
