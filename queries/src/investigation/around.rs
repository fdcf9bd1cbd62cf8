//! The lines around one.

use anyhow::{Context, Result, bail, ensure};
use datafusion::prelude::{col, lit};
use logweir_diagnosis::short_pod_name;

use super::inputs::Investigation;
use super::pages::{Order, Position};
use super::pods::pods;
use crate::questions::{Query, Record, Selection};
use crate::{Condition, Filter};

/// How many of the logs that have a name are listed when it is ambiguous.
const LOGS_NAMED: usize = 5;

#[derive(Clone, Debug)]
pub enum Around {
    /// The name of a log or the end of it, in which `*` stands for any text, or that of its pod; and a line.
    Line(String, i64),
    Record(Position),
    /// In nanoseconds since 1970.
    Time(i64),
}

impl Around {
    /// From `FILE:LINE`, as a report or `grep -n` writes it.
    pub fn line(text: &str) -> Option<Around> {
        let (file, line) = text.trim().trim_end_matches(':').rsplit_once(':')?;
        Some(Around::Line(file.to_owned(), line.parse().ok().filter(|line| *line > 0)?))
    }
}

impl Investigation {
    /// Narrows `selection` to `count` of its records on either side: in the same log, or of all logs around a time.
    pub async fn keep_around(&self, selection: &mut Selection, around: &Around, count: usize) -> Result<()> {
        let middle = match around {
            Around::Line(name, line) => self.record_at(name, *line).await?,
            Around::Record(position) => position.clone(),
            Around::Time(ts) => {
                let middle = Position::at(*ts);
                let before = self.positions(selection, Order::NewestFirst, Some(&middle), count).await?;
                let after = self.positions(selection, Order::OldestFirst, Some(&middle), count.max(1)).await?;
                let (first, last) = (before.last().unwrap_or(&middle), after.last().unwrap_or(&middle));
                selection
                    .subsets
                    .extend([first.is_not_before(Order::NewestFirst), last.is_not_before(Order::OldestFirst)]);
                selection.marked = after.first().map(|it| it.key.clone()).into_iter().collect();
                return Ok(());
            }
        };
        selection.subsets.push(col("source_id").eq(lit(&middle.key.source_id)));
        let seq = || lit(middle.key.seq);
        let before = self.first_positions(&selection.within(col("seq").lt(seq())), "seq DESC", count).await?;
        let after = self.first_positions(&selection.within(col("seq").gt(seq())), "seq", count).await?;
        let near = || before.iter().chain([&middle]).chain(&after);
        // The times let most of the store go unread.
        let (earliest, latest) = (near().min().unwrap_or(&middle), near().max().unwrap_or(&middle));
        selection
            .subsets
            .extend([earliest.is_not_before(Order::NewestFirst), latest.is_not_before(Order::OldestFirst)]);
        let [first, last] = [&before, &after].map(|side| lit(side.last().unwrap_or(&middle).key.seq));
        selection.subsets.push(col("seq").gt_eq(first).and(col("seq").lt_eq(last)));
        (selection.marked, selection.is_one_log) = (vec![middle.key], true);
        Ok(())
    }

    /// A record and `count` on either side of it in its log, whatever the inputs are filtered by. They are masked, unless asked otherwise.
    pub async fn neighbours(&self, around: &Around, count: usize) -> Result<Vec<Record>> {
        let mut selection = Selection::default();
        self.keep_around(&mut selection, around, count).await?;
        let mut records = self.records(&selection).await?;
        self.mask(&mut records);
        Ok(records)
    }

    async fn record_at(&self, name: &str, line: i64) -> Result<Position> {
        let name = name.trim_start_matches("./");
        let mut logs = [name.to_owned(), format!("*/{name}"), format!("*!{name}")]
            .map(|it| Condition::named("source", &it))
            .to_vec();
        let mut found = self.last_records(&logs, line).await?;
        if found.is_empty() && self.last_records(&logs, i64::MAX).await?.is_empty() {
            logs = self.logs_of_pod(name).await?.with_context(|| {
                format!("no log or pod is named {name}; `logweir sources` lists the logs, and the lines of a manifest are not kept")
            })?;
            found = self.last_records(&logs, line).await?;
        }
        let is_exact = |it: &Record| it.source == name || it.pod.is_some() && it.writer() == name;
        if found.iter().any(is_exact) {
            found.retain(is_exact);
        }
        if found.len() > 1 {
            let names: Vec<_> = found.iter().take(LOGS_NAMED).map(|it| format!("\n  {}", it.source)).collect();
            bail!("{} logs are named {name}; give more of the path:{}", found.len(), names.concat());
        }
        let record = found.first().with_context(|| format!("{name} has no record at line {line}"))?;
        let position = Position::of(record);
        if record.line < Some(line) {
            let last = self.records(&Selection::default().within(position.expr())).await?;
            let end = last.first().and_then(|it| Some(it.line? + it.raw.matches('\n').count() as i64)).unwrap_or(line);
            ensure!(line <= end, "{} ends at line {end}", record.source);
        }
        Ok(position)
    }

    /// For `POD` or `POD/CONTAINER`, where the pod's name may be short, as it is before each line on a terminal.
    async fn logs_of_pod(&self, name: &str) -> Result<Option<Vec<Condition>>> {
        let (pod, container) = name.split_once('/').map_or((name, None), |(pod, container)| (pod, Some(container)));
        let known = pods(&self.session, Filter::default()).await?;
        let pods = known.iter().filter(|it| *it == pod || short_pod_name(it) == pod);
        let pods: Vec<_> = pods.map(|it| Condition::named("pod", it)).collect();
        let others = [Condition::named("format", "event").negated()]
            .into_iter()
            .chain(container.map(|it| Condition::named("container", it)));
        Ok((!pods.is_empty()).then(|| pods.into_iter().chain(others).collect()))
    }

    /// In each of the `logs`, the last record that begins no later than `line`.
    async fn last_records(&self, logs: &[Condition], line: i64) -> Result<Vec<Record>> {
        let mut query = Query::new(include_str!("../../sql/line.sql"));
        query.set("line", line);
        Selection { filter: Filter { conditions: logs.into(), ..Filter::default() }, ..Selection::default() }
            .fill(&mut query);
        let (mut rows, mut found) = (query.run(&self.session).await?, Vec::new());
        while let Some(batch) = rows.next().await? {
            found.extend(Record::of_batch(&batch)?);
        }
        Ok(found)
    }
}
