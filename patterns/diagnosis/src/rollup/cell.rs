//! Counts over time.

use crate::time::{BUCKET, Nanos, Span, Time, elapsed};

/// The records that fall in one bucket of time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Cell {
    pub(crate) first: Time,
    pub(crate) last: Time,
    /// The sum of `repeats`.
    pub(crate) count: u64,
    /// The highest pid, or 0 if the records have none.
    pub(crate) pid: i64,
}

impl Cell {
    pub(crate) fn span(&self) -> Span {
        Span { first: self.first, last: self.last }
    }

    #[inline]
    pub(crate) fn bucket(&self, width: Nanos) -> i64 {
        self.first.div_euclid(width)
    }

    /// How many of the finest buckets the records fill: one, unless the rollup had to widen its buckets.
    pub(crate) fn buckets_filled(&self) -> u64 {
        (elapsed(self.first, self.last) / BUCKET + 1).unsigned_abs().min(self.count)
    }

    #[inline]
    fn absorb(&mut self, other: &Cell) {
        self.first = self.first.min(other.first);
        self.last = self.last.max(other.last);
        self.count = self.count.saturating_add(other.count);
        self.pid = self.pid.max(other.pid);
    }
}

/// Adds to a list that may be in any order and hold a bucket twice.
#[inline]
pub(crate) fn push(cells: &mut Vec<Cell>, cell: Cell, width: Nanos) {
    match cells.last_mut() {
        Some(last) if last.bucket(width) == cell.bucket(width) => last.absorb(&cell),
        _ => cells.push(cell),
    }
}

/// Leaves one cell a bucket, in the order of time. Every function below expects that.
pub(crate) fn tidy(cells: &mut Vec<Cell>, width: Nanos) {
    cells.sort_by_key(|cell| cell.first);
    cells.dedup_by(|later, earlier| {
        let same = later.bucket(width) == earlier.bucket(width);
        if same {
            earlier.absorb(later);
        }
        same
    });
    cells.shrink_to_fit();
}

pub(crate) fn span(cells: &[Cell]) -> Option<Span> {
    Some(Span { first: cells.first()?.first, last: cells.last()?.last })
}

pub(crate) fn total(cells: &[Cell]) -> u64 {
    cells.iter().fold(0, |sum, cell| sum.saturating_add(cell.count))
}

/// The cells whose first record lies in `span`.
pub(crate) fn within(cells: &[Cell], span: Span) -> &[Cell] {
    let rest = &cells[cells.partition_point(|cell| cell.first < span.first)..];
    &rest[..rest.partition_point(|cell| cell.first <= span.last)]
}

/// The width of the buckets of many lists of cells, which grows so that together they stay within a budget.
///
/// The final width is the least at which all cells fit, whatever the order in which they came.
#[derive(Clone, Debug)]
pub(crate) struct Grain {
    pub(crate) width: Nanos,
    budget: usize,
    /// Cells that may still be added before the lists must be tidied.
    room: usize,
}

/// In buckets. Each divides the next, so that a cell never has to be split.
const WIDTHS: [i64; 8] = [1, 3, 6, 30, 90, 360, 2160, 8640];

impl Grain {
    pub(crate) fn new(budget: usize) -> Grain {
        Grain { width: BUCKET, budget, room: budget + budget / 2 }
    }

    /// Notes that cells were added, and says whether it is time to `settle`.
    pub(crate) fn spend(&mut self, cells: usize) -> bool {
        self.room = self.room.saturating_sub(cells);
        self.room == 0
    }

    pub(crate) fn settle(&mut self, mut lists: Vec<&mut Vec<Cell>>) {
        let narrowest = self.width;
        let mut cells = 0;
        for width in WIDTHS.map(|buckets| buckets * BUCKET).into_iter().filter(|width| *width >= narrowest) {
            self.width = width;
            lists.iter_mut().for_each(|list| tidy(list, width));
            cells = lists.iter().map(|list| list.len()).sum();
            // A list cannot have less than one cell.
            if cells <= self.budget + lists.len() {
                break;
            }
        }
        self.room = cells.max(self.budget) / 2;
    }
}
