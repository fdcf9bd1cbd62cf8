//! The stores' files as a table: a plain Parquet scan of what their logs list, without the files and row groups that
//! cannot meet the query's filters.

mod bounds;
mod needs;
mod raw_near;
mod summed;
mod totals;

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use async_trait::async_trait;
use datafusion::arrow;
use datafusion::arrow::datatypes::{DataType, Field, FieldRef, Schema, SchemaRef};
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::stats::Precision;
use datafusion::common::{Statistics, project_schema};
use datafusion::datasource::file_format::FileFormat;
use datafusion::datasource::file_format::parquet::ParquetFormat;
use datafusion::datasource::listing::PartitionedFile;
use datafusion::datasource::object_store::ObjectStoreUrl;
use datafusion::datasource::physical_plan::parquet::{ParquetAccessPlan, RowGroupAccess};
use datafusion::datasource::physical_plan::{FileGroup, FileScanConfigBuilder, ParquetSource};
use datafusion::error::{DataFusionError, Result};
use datafusion::logical_expr::{Expr, TableProviderFilterPushDown, TableType};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::empty::EmptyExec;
use datafusion::physical_plan::union::UnionExec;
use futures::future::try_join_all;
use logweir_parsers::nanos::Time;
use logweir_pipeline::store::{DataFile, Snapshot, Store};
use tokio::sync::Mutex;

pub(crate) use self::raw_near::SearchPieces;
pub(crate) use self::summed::{Summed, Sums};
pub(crate) use self::totals::TotalsTable;

/// The stored columns, with text read as views into the decoded pages, which saves copying it.
pub(crate) fn schema() -> SchemaRef {
    static SCHEMA: LazyLock<SchemaRef> = LazyLock::new(|| with_views(&logweir_pipeline::schema::stored()));
    SCHEMA.clone()
}

fn with_views(schema: &Schema) -> SchemaRef {
    let as_view = |field: &FieldRef| match field.data_type() {
        DataType::Utf8 => Field::clone(field).with_data_type(DataType::Utf8View),
        DataType::Binary => Field::clone(field).with_data_type(DataType::BinaryView),
        _ => Field::clone(field),
    };
    Arc::new(Schema::new(schema.fields().iter().map(as_view).collect::<Vec<_>>()))
}

/// Clones agree on the snapshots that a query reads.
#[derive(Clone, Debug)]
pub(crate) struct StoredTable {
    stores: Vec<Store>,
    /// How many threads may search pages while a query is planned. None where executors are to do the reading.
    threads: usize,
    latest: Arc<Mutex<LatestQuery>>,
    /// What every query reads, in place of the newest snapshots.
    pinned: Option<Vec<Snapshot>>,
    /// The files that are left out, because their sums are read.
    left_out: Option<Summed>,
    /// The paths of the only files that are read, if not all are.
    only: Option<Arc<BTreeSet<String>>>,
}

#[derive(Debug, Default)]
struct LatestQuery {
    began: Option<i64>,
    /// One for each store. A query that names `logs` twice sees the same records both times.
    snapshots: Vec<Snapshot>,
    /// The earliest and the latest time in the files that it reads.
    span: Option<(Time, Time)>,
}

impl StoredTable {
    pub(crate) fn new(stores: Vec<Store>, threads: usize) -> StoredTable {
        StoredTable { stores, threads, latest: Arc::default(), pinned: None, left_out: None, only: None }
    }

    /// The table as it is now, for several queries that must see the same records.
    pub(crate) async fn pinned(&self) -> anyhow::Result<StoredTable> {
        Ok(StoredTable { pinned: Some(self.current().await?), ..self.clone() })
    }

    /// One for each store.
    pub(crate) async fn current(&self) -> anyhow::Result<Vec<Snapshot>> {
        match &self.pinned {
            Some(snapshots) => Ok(snapshots.clone()),
            None => try_join_all(self.stores.iter().map(Store::snapshot)).await,
        }
    }

    /// Only these `files` of `snapshots`.
    pub(crate) fn of_files(&self, snapshots: &[Snapshot], files: &[&DataFile]) -> StoredTable {
        let only = Some(Arc::new(files.iter().map(|file| file.path.clone()).collect()));
        StoredTable { pinned: Some(snapshots.to_vec()), only, ..self.clone() }
    }

    /// The earliest and the latest time of its records. None is read for it.
    pub(crate) async fn span(&self) -> anyhow::Result<Option<(i64, i64)>> {
        let snapshots = self.current().await?;
        let files = snapshots.iter().flat_map(Snapshot::files).filter(|file| !self.leaves_out(file));
        Ok(files.map(|file| (file.first_ts, file.last_ts)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))))
    }

    pub(crate) fn without(&self, summed: Summed) -> StoredTable {
        StoredTable { left_out: Some(summed), ..self.clone() }
    }

    /// The files that it leaves out, and whether there are others.
    pub(crate) async fn summed_files(&self, state: &dyn Session) -> Result<(Vec<(Store, DataFile)>, bool)> {
        let (mut summed, mut has_others) = (Vec::new(), false);
        for (store, snapshot) in self.stores.iter().zip(self.snapshots(state).await?) {
            let (own, others): (Vec<_>, Vec<_>) = snapshot.files().partition(|file| self.leaves_out(file));
            summed.extend(own.into_iter().map(|file| (store.clone(), file.clone())));
            has_others |= !others.is_empty();
        }
        Ok((summed, has_others))
    }

    fn leaves_out(&self, file: &DataFile) -> bool {
        self.left_out.is_some_and(|summed| summed.covers(file))
            || self.only.as_ref().is_some_and(|only| !only.contains(&file.path))
    }

    async fn snapshots(&self, state: &dyn Session) -> Result<Vec<Snapshot>> {
        let began = state.execution_props().query_execution_start_time.and_then(|time| time.timestamp_nanos_opt());
        let mut latest = self.latest.lock().await;
        if began.is_none() || began != latest.began {
            let snapshots = try_join_all(self.stores.iter().map(Store::snapshot)).await.map_err(external)?;
            *latest = LatestQuery { began, snapshots, span: None };
        }
        Ok(self.pinned.as_ref().unwrap_or(&latest.snapshots).clone())
    }

    async fn note_reading(&self, files: &[&DataFile]) {
        let mut latest = self.latest.lock().await;
        let spans = files.iter().map(|file| (file.first_ts, file.last_ts)).chain(latest.span);
        latest.span = spans.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    }

    /// A page that cannot be decoded gives an error without the file's name; the checksums in the log tell it.
    pub(crate) async fn damage(&self, error: &DataFusionError) -> Option<String> {
        use DataFusionError::{ArrowError, ExecutionJoin, External, ObjectStore, ParquetError};
        let is_value_mistake = |error: &arrow::error::ArrowError| {
            use arrow::error::ArrowError::{ArithmeticOverflow, CastError, DivideByZero, ParseError};
            matches!(error, CastError(_) | ParseError(_) | DivideByZero | ArithmeticOverflow(_))
        };
        match error.find_root() {
            ArrowError(error, _) if !is_value_mistake(error) => {}
            ParquetError(_) | ObjectStore(_) | ExecutionJoin(_) | External(_) => {}
            _ => return None,
        }
        let (snapshots, (first, last)) = {
            let latest = self.latest.lock().await;
            (latest.snapshots.clone(), latest.span?)
        };
        for (store, snapshot) in self.stores.iter().zip(snapshots) {
            let files = snapshot.files().filter(|file| file.overlaps(first, last)).cloned().collect();
            if let Some((_, damage)) = store.verify_files(files).await.ok()?.damaged.first() {
                return Some(format!("{damage}; `logweir store verify {store}` checks every file"));
            }
        }
        None
    }
}

#[async_trait]
impl TableProvider for StoredTable {
    fn schema(&self) -> SchemaRef {
        schema()
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    fn supports_filters_pushdown(&self, filters: &[&Expr]) -> Result<Vec<TableProviderFilterPushDown>> {
        Ok(vec![TableProviderFilterPushDown::Inexact; filters.len()])
    }

    async fn scan(
        &self,
        state: &dyn Session,
        projection: Option<&Vec<usize>>,
        filters: &[Expr],
        limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let (mut scans, need) = (Vec::new(), needs::of_filters(filters));
        for (store, snapshot) in self.stores.iter().zip(self.snapshots(state).await?) {
            let files = snapshot.files().filter(|file| !self.leaves_out(file)).collect();
            let files = bounds::prune(files, filters, state)?;
            self.note_reading(&files).await;
            let groups = store.row_groups_for(&files, &need, self.threads).await.map_err(external)?;
            let mut files: Vec<_> = files.into_iter().zip(groups).collect();
            files.retain(|(_, groups)| groups.as_ref().is_none_or(|groups| groups.contains(&true)));
            if !files.is_empty() {
                scans.push(scan_files(store, files, projection, limit, state).await?);
            }
        }
        if scans.is_empty() {
            return Ok(Arc::new(EmptyExec::new(project_schema(&schema(), projection)?)));
        }
        UnionExec::try_new(scans)
    }
}

/// Each file comes with the row groups to read, unless all are.
async fn scan_files(
    store: &Store,
    files: Vec<(&DataFile, Option<Vec<bool>>)>,
    projection: Option<&Vec<usize>>,
    limit: Option<usize>,
    state: &dyn Session,
) -> Result<Arc<dyn ExecutionPlan>> {
    let mut statistics = Statistics::new_unknown(&schema());
    let rows = files.iter().map(|(file, _)| file.rows as usize).sum();
    let is_whole = files.iter().all(|(_, groups)| groups.is_none());
    statistics.num_rows = if is_whole { Precision::Exact(rows) } else { Precision::Inexact(rows) };
    let access = |is_wanted| if is_wanted { RowGroupAccess::Scan } else { RowGroupAccess::Skip };
    let files = files.into_iter().map(|(file, groups)| {
        let whole = PartitionedFile::new(file.path.clone(), file.bytes);
        let plan = groups.map(|groups| ParquetAccessPlan::new(groups.into_iter().map(access).collect()));
        plan.into_iter().fold(whole, PartitionedFile::with_extension)
    });
    let config =
        FileScanConfigBuilder::new(ObjectStoreUrl::parse(store.url())?, Arc::new(ParquetSource::new(schema())))
            .with_file_groups(files.collect::<FileGroup>().split_files(state.config().target_partitions()))
            .with_projection_indices(projection.cloned())?
            .with_statistics(statistics)
            .with_limit(limit)
            .build();
    ParquetFormat::new().with_options(state.default_table_options().parquet).create_physical_plan(state, config).await
}

pub(crate) fn external(error: anyhow::Error) -> DataFusionError {
    DataFusionError::Execution(format!("{error:#}"))
}
