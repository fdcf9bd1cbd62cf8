//! What a report reads of stores: their rollups, and by SQL the records that have none.

use std::sync::Arc;

use anyhow::Result;
use async_trait::async_trait;
use datafusion::arrow::array::{ArrayRef, AsArray, RecordBatch, StringArray, UInt64Array};
use datafusion::arrow::datatypes::UInt64Type;
use datafusion::functions_nested::expr_fn::cardinality;
use datafusion::prelude::{Expr, col, lit};
use futures::{StreamExt, TryStreamExt, stream};
use logweir_diagnosis::{Partial, Window};
use logweir_pipeline::report::{Scan, Stores, WRITER_COLUMNS};

use crate::scalars::timestamp;
use crate::scan::{Summed, Sums};
use crate::{Filter, Session};

/// Files whose rollups are fetched and unpacked at once.
const READS: usize = 4;

#[async_trait]
impl Stores for Session {
    async fn rollups(&self, census: bool, visit: &mut (dyn FnMut(Partial) + Send)) -> Result<Option<Box<dyn Stores>>> {
        let rest = self.stored().pinned().await?.without(Summed::new(Sums::Rollups { census }, self.filter()));
        let (mut files, has_others) = rest.summed_files(&self.context().state()).await?;
        files.retain(|(_, it)| {
            it.clusters.is_empty() || it.clusters.iter().any(|it| self.selects_cluster(&Some(it.clone())))
        });
        let of_writers = self.filter().at_any_time().in_any_cluster();
        let reads = stream::iter(files).map(|(store, file)| async move { store.rollups(&file).await });
        let mut reads = reads.buffered(READS).boxed();
        while let Some(rollups) = reads.try_next().await? {
            for (_, mut rollup) in rollups.into_iter().filter(|(cluster, _)| self.selects_cluster(cluster)) {
                if !census {
                    rollup.drop_census();
                }
                if of_writers != Filter::default() {
                    rollup.keep_writers(&passing_writers(&rollup, &of_writers)?);
                }
                visit(rollup);
            }
        }
        Ok(if has_others { Some(Box::new(self.reading(rest)?)) } else { None })
    }

    async fn scan(&self, scan: Scan<'_>, visit: &mut (dyn FnMut(RecordBatch) -> Result<()> + Send)) -> Result<()> {
        let records = include_str!("../../sql/report_records.sql");
        let (sql, condition) = match scan {
            Scan::Sums => (include_str!("../../sql/report_sums.sql"), None),
            Scan::Notable(templates) => (records, Some(is_notable(templates))),
            Scan::All => (records, None),
            Scan::Within(windows) => (records, Some(is_within(windows))),
        };
        let mut rows = self.sql(sql).await?;
        if let Some(condition) = condition {
            rows = rows.filter(condition)?;
        }
        let mut batches = self.run_plan(rows.into_unoptimized_plan(), sql.into()).await?;
        while let Some(batch) = batches.next().await? {
            visit(batch)?;
        }
        Ok(())
    }
}

fn passing_writers(rollup: &Partial, filter: &Filter) -> Result<Vec<usize>> {
    let names = WRITER_COLUMNS.into_iter().enumerate().map(|(at, column)| {
        (column, Arc::new(rollup.writers().map(|names| names[at]).collect::<StringArray>()) as ArrayRef)
    });
    let numbers: ArrayRef = Arc::new(UInt64Array::from_iter_values(0..rollup.writers().count() as u64));
    let passing = filter.apply(RecordBatch::try_from_iter(names.chain([("number", numbers)]))?)?;
    Ok(passing["number"].as_primitive::<UInt64Type>().values().iter().map(|number| *number as usize).collect())
}

fn is_notable(templates: &[String]) -> Expr {
    let is_trouble = col("level").in_list(["warn", "error", "fatal"].map(lit).to_vec(), false);
    let is_listed = col("template_id").in_list(templates.iter().map(lit).collect(), false);
    let is_event = col("format").eq(lit("event"));
    is_trouble.or(is_event).or(cardinality(col("signatures")).gt(lit(0_u64))).or(is_listed)
}

fn is_within(windows: &[Window]) -> Expr {
    // There may be thousands of single records, too many for a chain of conditions.
    let (instants, ranges): (Vec<_>, Vec<_>) = windows.iter().partition(|it| !it.is_of_lines && it.first == it.last);
    let is_at = col("ts").in_list(instants.iter().map(|it| lit(timestamp(it.first))).collect(), false);
    ranges.into_iter().fold(is_at, |any, Window { source_id, is_of_lines, first, last }| {
        let is_near = match is_of_lines {
            true => col("line").between(lit(*first), lit(*last)),
            false => col("ts").between(lit(timestamp(*first)), lit(timestamp(*last))),
        };
        any.or(col("source_id").eq(lit(source_id)).and(is_near))
    })
}
