//! Finds the records that a report quotes.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use datafusion::arrow::array::RecordBatch;
use datafusion::prelude::{Expr, col, lit};
use foldhash::HashMap;

use super::{Reader, Text, lock};
use crate::filter::timestamp;
use crate::report::diagnose::group::Stretch;
use crate::report::rollup::columns::{KindColumns, Texts, strings};
use crate::report::rollup::{KindKey, RARE_TEMPLATES, Rollup, Sample};
use crate::report::time::{MINUTE, Span};

/// How many records are shown on each side of the evidence, and how far from it they may be.
const NEIGHBOURS: usize = 3;
const NEAR_LINES: i64 = 60;
const NEAR_TIME: i64 = MINUTE;

/// The evidence of one finding.
pub(in crate::report) struct Exhibit<'r> {
    /// The record is the first of this.
    pub(in crate::report) witness: Stretch<'r>,
    /// `None` only if the logs changed while they were read.
    pub(in crate::report) record: Option<Sample>,
    pub(in crate::report) before: Vec<Sample>,
    pub(in crate::report) after: Vec<Sample>,
}

impl<'r> Exhibit<'r> {
    /// With the record, if the rollup kept it.
    pub(in crate::report) fn of(witness: Stretch<'r>, rollup: &Rollup) -> Exhibit<'r> {
        let place = Place::of(witness, rollup);
        let same_source = witness.kind.series.iter().filter(|series| {
            let writer = &rollup.writers[series.writer];
            writer.source == place.0 && writer.source_id == place.1
        });
        let samples = same_source.flat_map(|series| &series.samples).filter(|sample| sample.ts == witness.first());
        Exhibit {
            witness,
            record: samples.min_by_key(|sample| sample.seq).cloned(),
            before: Vec::new(),
            after: Vec::new(),
        }
    }
}

/// A source's name and id.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Place(String, String);

impl Place {
    fn of(witness: Stretch<'_>, rollup: &Rollup) -> Place {
        let writer = &rollup.writers[witness.series.writer];
        Place(writer.source.clone(), writer.source_id.clone())
    }
}

/// What is sought for one exhibit, and the best that was found so far.
struct Search {
    exhibit: usize,
    target: Target,
    found: Vec<Sample>,
}

enum Target {
    /// The first record of this kind at this time.
    Record(KindKey, i64),
    /// The records around this one.
    Around { seq: i64, line: Option<i64>, ts: i64 },
}

type Searches = HashMap<Place, Vec<Search>>;

impl Reader<'_> {
    /// Fetches the records that the rollup did not keep. For loose files that is rare, and means reading them again.
    pub(in crate::report) async fn complete(self, exhibits: &mut [Exhibit<'_>], rollup: &Rollup) -> Result<()> {
        let (mut searches, mut times) = (Searches::default(), Vec::new());
        for (exhibit, it) in exhibits.iter().enumerate().filter(|(_, it)| it.record.is_none()) {
            let target = Target::Record(it.witness.kind.key.clone(), it.witness.first());
            searches.entry(Place::of(it.witness, rollup)).or_default().push(Search {
                exhibit,
                target,
                found: Vec::new(),
            });
            times.push(lit(timestamp(it.witness.first())));
        }
        for search in self.search(searches, col("ts").in_list(times, false)).await? {
            exhibits[search.exhibit].record = search.found.into_iter().next();
        }
        Ok(())
    }

    /// Fetches the records around each exhibit.
    pub(in crate::report) async fn surround(self, exhibits: &mut [Exhibit<'_>], rollup: &Rollup) -> Result<()> {
        let (mut searches, mut condition) = (Searches::default(), lit(false));
        for (exhibit, it) in exhibits.iter().enumerate() {
            let Some(&Sample { seq, line, ts, .. }) = it.record.as_ref() else { continue };
            let place = Place::of(it.witness, rollup);
            let Span { first, last } = near(line, ts);
            let is_near = match line {
                Some(_) => col("line").between(lit(first), lit(last)),
                None => col("ts").between(lit(timestamp(first)), lit(timestamp(last))),
            };
            condition = condition.or(col("source_id").eq(lit(place.1.as_str())).and(is_near));
            let target = Target::Around { seq, line, ts };
            searches.entry(place).or_default().push(Search { exhibit, target, found: Vec::new() });
        }
        for search in self.search(searches, condition).await? {
            let exhibit = &mut exhibits[search.exhibit];
            let seq = exhibit.record.as_ref().map_or(0, |record| record.seq);
            (exhibit.before, exhibit.after) = search.found.into_iter().partition(|record| record.seq < seq);
        }
        Ok(())
    }

    /// `condition` spares the stores the rows that no search could want.
    async fn search(self, searches: Searches, condition: Expr) -> Result<Vec<Search>> {
        if searches.is_empty() {
            return Ok(Vec::new());
        }
        let ids: BTreeSet<_> = searches.keys().map(|place| place.1.clone()).collect();
        let logs = self.files.iter().flat_map(|inputs| &inputs.discovery.logs);
        let logs = logs.filter(|log| log.parts.iter().any(|part| ids.contains(&part.origin.id))).cloned().collect();
        let shared = Arc::new(Mutex::new(searches));
        self.query(include_str!("../sql/records.sql"), Some(condition), |batch| offer(&shared, batch)).await?;
        self.parse(logs, Text::OfAll, &shared, offer).await?;
        let searches = std::mem::take(&mut *lock(&shared));
        Ok(searches.into_values().flatten().collect())
    }
}

/// The lines, or for want of lines the times, in which the neighbours of a record are sought.
fn near(line: Option<i64>, ts: i64) -> Span {
    let (middle, reach) = line.map_or((ts, NEAR_TIME), |line| (line, NEAR_LINES));
    Span { first: middle, last: middle }.widened(reach, reach)
}

fn offer(searches: &Mutex<Searches>, batch: &RecordBatch) -> Result<()> {
    let (names, ids) = (strings(batch, "source")?, strings(batch, "source_id")?);
    let (kinds, texts) = (KindColumns::of(batch)?, Texts::of(batch)?);
    let rows: Vec<_> = (0..batch.num_rows()).collect();
    let source = |row: &usize| (names.value(*row), ids.value(*row));
    for rows in rows.chunk_by(|a, b| source(a) == source(b)) {
        let (name, id) = source(&rows[0]);
        for search in lock(searches).get_mut(&Place(name.to_owned(), id.to_owned())).into_iter().flatten() {
            rows.iter().for_each(|row| search.offer(&kinds, &texts, *row));
        }
    }
    Ok(())
}

impl Search {
    fn offer(&mut self, kinds: &KindColumns, texts: &Texts, row: usize) {
        match self.target {
            Target::Record(ref key, ts) if texts.ts.value(row) == ts => {
                let mut own = kinds.key(row);
                if key.template_id == RARE_TEMPLATES {
                    own.template_id = RARE_TEMPLATES;
                }
                if own == *key && self.found.first().is_none_or(|best| texts.seq.value(row) < best.seq) {
                    self.found = vec![texts.sample(row)];
                }
            }
            Target::Record(..) => {}
            Target::Around { seq, line, ts } => {
                let position = if line.is_some() { texts.line(row) } else { Some(texts.ts.value(row)) };
                if texts.seq.value(row) != seq && position.is_some_and(|position| near(line, ts).contains(position)) {
                    self.found.push(texts.sample(row));
                    self.found.sort_by_key(|record| record.seq);
                    self.found.dedup_by_key(|record| record.seq);
                    let before = self.found.partition_point(|record| record.seq < seq);
                    self.found.truncate(before + NEIGHBOURS);
                    self.found.drain(..before.saturating_sub(NEIGHBOURS));
                }
            }
        }
    }
}
