//! The options of DataFusion that every query runs with.

use datafusion::prelude::SessionConfig;

pub(crate) const CATALOG: &str = "logweir";

pub(crate) const SCHEMA: &str = "public";

pub(crate) fn config(threads: usize) -> SessionConfig {
    let mut config = SessionConfig::new()
        .with_default_catalog_and_schema(CATALOG, SCHEMA)
        .with_information_schema(true)
        .with_target_partitions(threads.max(1));
    let options = config.options_mut();
    options.execution.time_zone = Some("UTC".into());
    // It refuses sound queries, when its two planners differ on whether a column can be null.
    options.execution.skip_physical_aggregate_schema_check = true;
    // Most footers are shorter, and the usual half a megabyte is much to fetch of each file.
    options.execution.parquet.metadata_size_hint = Some(128 << 10);
    options.sql_parser.collect_spans = true;
    config
}
