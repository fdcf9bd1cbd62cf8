//! Which files' stored sums can stand for their records under a filter.

use logweir_parsers::nanos::Time;
use logweir_pipeline::report::{TOTALS_KEYS, WRITER_COLUMNS};
use logweir_pipeline::store::DataFile;

use crate::Filter;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Sums {
    Totals,
    /// Their census is of all writers together.
    Rollups {
        census: bool,
    },
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Summed {
    sums: Sums,
    /// The filter reads no column but those that the sums keep apart.
    fits: bool,
    since: Option<Time>,
    until: Option<Time>,
}

impl Summed {
    pub(crate) fn new(sums: Sums, filter: &Filter) -> Summed {
        let kept_apart: &[&str] = match sums {
            Sums::Totals => &TOTALS_KEYS,
            Sums::Rollups { census: false } => &WRITER_COLUMNS,
            Sums::Rollups { census: true } => &[],
        };
        let condition = filter.at_any_time().in_any_cluster().expr();
        let fits = condition.iter().flat_map(|it| it.column_refs()).all(|it| kept_apart.contains(&it.name.as_str()));
        Summed { sums, fits, since: filter.since, until: filter.until }
    }

    pub(crate) fn may_cover_any(&self) -> bool {
        self.fits
    }

    pub(super) fn covers(&self, file: &DataFile) -> bool {
        let has_sums = match self.sums {
            Sums::Totals => file.has_totals(),
            Sums::Rollups { .. } => file.has_rollups(),
        };
        self.fits
            && has_sums
            && self.since.is_none_or(|since| since <= file.first_ts)
            && self.until.is_none_or(|until| file.last_ts < until)
    }
}
