//! The records of a selection, a page at a time.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Result};
use datafusion::prelude::{Expr, col, lit};
use logweir_parsers::nanos::Time;

use super::inputs::Investigation;
use crate::questions::{Query, Record, RecordKey, Selection, Show};
use crate::scalars::timestamp;

/// A store's files have a day each, so the first look for a page is at about one of them.
const FIRST_WINDOW: i64 = 12 * 3600 * 1_000_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    OldestFirst,
    NewestFirst,
}

/// Where a record stands among all. As text, it can be part of an address.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    ts: Time,
    pub(super) key: RecordKey,
}

pub struct Page {
    pub records: Vec<Record>,
    /// That of the last record, if more follow it.
    pub next: Option<Position>,
}

impl Order {
    fn sql(self) -> &'static str {
        match self {
            Order::OldestFirst => "ts, source_id, seq",
            Order::NewestFirst => "ts DESC, source_id DESC, seq DESC",
        }
    }
}

impl Position {
    pub fn of(record: &Record) -> Position {
        Position { ts: record.ts.unwrap_or_default(), key: record.key.clone() }
    }

    /// Before all records of that time.
    pub(super) fn at(ts: Time) -> Position {
        Position { ts, key: RecordKey::default() }
    }

    pub(super) fn expr(&self) -> Expr {
        col("ts").eq(lit(timestamp(self.ts))).and(self.key.expr())
    }

    /// That a record comes after it in `order`.
    pub(super) fn is_before(&self, order: Order) -> Expr {
        let [beyond, reaches] = match order {
            Order::OldestFirst => [Expr::gt, Expr::gt_eq],
            Order::NewestFirst => [Expr::lt, Expr::lt_eq],
        };
        let (ts, source_id) = (lit(timestamp(self.ts)), lit(&self.key.source_id));
        let in_source = col("source_id").eq(source_id.clone()).and(beyond(col("seq"), lit(self.key.seq)));
        reaches(col("ts"), ts.clone()).and(beyond(col("ts"), ts).or(beyond(col("source_id"), source_id)).or(in_source))
    }

    /// That a record comes no later than it in `order`.
    pub(super) fn is_not_before(&self, order: Order) -> Expr {
        let (step, reverse) =
            if order == Order::OldestFirst { (1, Order::NewestFirst) } else { (-1, Order::OldestFirst) };
        let key = RecordKey { seq: self.key.seq.saturating_add(step), ..self.key.clone() };
        Position { ts: self.ts, key }.is_before(reverse)
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}_{}_{}", self.ts, self.key.seq, self.key.source_id)
    }
}

impl FromStr for Position {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Position> {
        let read = || {
            let [ts, seq, source_id] = text.splitn(3, '_').collect::<Vec<_>>()[..] else { return None };
            Some(Position {
                ts: ts.parse().ok()?,
                key: RecordKey { source_id: source_id.to_owned(), seq: seq.parse().ok()? },
            })
        };
        read().with_context(|| format!("{text} is not the position of a record"))
    }
}

impl Investigation {
    /// Up to `size` records that follow `after`, with the state of their time. Their secrets are masked, unless asked otherwise.
    pub async fn page(
        &self,
        selection: &Selection,
        order: Order,
        after: Option<&Position>,
        size: usize,
    ) -> Result<Page> {
        let mut positions = self.positions(selection, order, after, size.saturating_add(1)).await?;
        let has_more = positions.len() > size;
        positions.truncate(size);
        let mut records = Vec::new();
        if let Some((earliest, latest)) = positions.iter().min().zip(positions.iter().max()) {
            let between = earliest.is_not_before(Order::NewestFirst).and(latest.is_not_before(Order::OldestFirst));
            records = self.records(&selection.within(between)).await?;
        }
        let next = positions.pop().filter(|_| has_more);
        // The state comes before the records of its time, and what has no time before all.
        let is_past = |it: &Record, position: &Position| match (it.ts, order) {
            (None, _) => false,
            (Some(ts), Order::OldestFirst) => ts > position.ts,
            (Some(ts), Order::NewestFirst) => ts <= position.ts,
        };
        let is_here = |it: &&Record| {
            after.is_none_or(|after| is_past(it, after)) && !next.as_ref().is_some_and(|next| is_past(it, next))
        };
        let (timed, untimed): (Vec<_>, Vec<_>) =
            selection.state().filter(is_here).cloned().partition(|it| it.ts.is_some());
        if !timed.is_empty() {
            records.splice(..0, timed);
            records.sort_by_key(|it| it.ts);
        }
        records.splice(..0, untimed.iter().cloned());
        self.mask(&mut records);
        if order == Order::NewestFirst {
            records[untimed.len()..].reverse();
        }
        Ok(Page { records, next })
    }

    /// Narrows `selection` to its first `count` records in `order`, and says whether that left any out.
    pub async fn keep_first(&self, selection: &mut Selection, order: Order, count: usize) -> Result<bool> {
        let positions = self.positions(selection, order, None, count.saturating_add(1)).await?;
        let Some([last, _]) = positions.get(count.saturating_sub(1)..) else { return Ok(false) };
        selection.subsets.push(last.is_not_before(order));
        selection.state.retain(|it| it.ts.is_none_or(|ts| (ts <= last.ts) == (order == Order::OldestFirst)));
        Ok(true)
    }

    /// All of them, oldest first and not yet masked.
    pub(super) async fn records(&self, selection: &Selection) -> Result<Vec<Record>> {
        let (mut rows, mut records) =
            (Show::new(selection.clone()).selecting(Record::WHOLE).run(&self.session).await?, Vec::new());
        while let Some(batch) = rows.next().await? {
            records.extend(Record::of_batch(&batch)?);
        }
        records.iter_mut().for_each(|it| it.is_marked = selection.marked.contains(&it.key));
        Ok(records)
    }

    /// It looks at ever longer times until it has `count`, so a common text is not sought in the whole store.
    pub(super) async fn positions(
        &self,
        selection: &Selection,
        order: Order,
        after: Option<&Position>,
        count: usize,
    ) -> Result<Vec<Position>> {
        let Some((first, last)) = self.session.stored().span().await? else { return Ok(Vec::new()) };
        let mut since = selection.filter.since.unwrap_or(first).max(first);
        let mut until = selection.filter.until.unwrap_or(i64::MAX).min(last.saturating_add(1));
        match (after, order) {
            (Some(after), Order::OldestFirst) => since = since.max(after.ts),
            (Some(after), Order::NewestFirst) => until = until.min(after.ts.saturating_add(1)),
            (None, _) => {}
        }
        let mut window = after.map_or_else(|| selection.clone(), |after| selection.within(after.is_before(order)));
        let (mut positions, mut length) = (Vec::new(), FIRST_WINDOW);
        while positions.len() < count && since < until {
            let (start, end) = match order {
                Order::OldestFirst => (since, until.min(since.saturating_add(length))),
                Order::NewestFirst => (since.max(until.saturating_sub(length)), until),
            };
            (window.filter.since, window.filter.until) = (Some(start), Some(end));
            positions.extend(self.first_positions(&window, order.sql(), count - positions.len()).await?);
            (since, until) = if order == Order::OldestFirst { (end, until) } else { (since, start) };
            length = length.saturating_mul(6);
        }
        Ok(positions)
    }

    pub(super) async fn first_positions(
        &self,
        selection: &Selection,
        order: &str,
        count: usize,
    ) -> Result<Vec<Position>> {
        let mut query = Query::new(include_str!("../../sql/positions.sql"));
        query.fill("order", order);
        query.set("limit", i64::try_from(count).unwrap_or(i64::MAX));
        selection.fill(&mut query);
        let (mut rows, mut positions) = (query.run(&self.session).await?, Vec::new());
        while let Some(batch) = rows.next().await? {
            positions.extend(Record::of_batch(&batch)?.iter().map(Position::of));
        }
        Ok(positions)
    }
}
