//! The diagnosis's rollup of a file's records, for each of their clusters.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use anyhow::Result;
use arrow::array::{AsArray, BooleanArray, RecordBatch};
use arrow::compute::filter_record_batch;
use logweir_core::arrays::any_column;
use logweir_core::columns::Columns;
use logweir_core::schema;
use logweir_diagnosis::{Accumulator, Partial, ROLLUP_DEFINITION, Scope};
use xxhash_rust::xxh3::xxh3_64;

use crate::encode::THOROUGH_LEVEL;

/// Each with its cluster.
pub(crate) type Rollups = Vec<(Option<String>, Partial)>;

/// Changes with the rules by which records are rolled up. Rollups of another version are not read.
pub(crate) fn version() -> &'static str {
    static VERSION: LazyLock<String> =
        LazyLock::new(|| format!("{:016x}", xxh3_64(ROLLUP_DEFINITION.concat().concat().as_bytes())));
    &VERSION
}

#[derive(Default)]
pub(super) struct RollupBuilder(BTreeMap<Option<String>, Accumulator>);

impl RollupBuilder {
    /// Takes rows of `logs`.
    pub(super) fn add(&mut self, records: &RecordBatch) -> Result<()> {
        let mut scope = Scope::default();
        scope.census = true;
        let clusters = any_column(records, schema::CLUSTER)?.as_string::<i32>();
        for name in clusters.iter().collect::<BTreeSet<_>>() {
            let is_own: BooleanArray = clusters.iter().map(|other| Some(other == name)).collect();
            let partial = Partial::of(&Columns::of(&filter_record_batch(records, &is_own)?)?, scope);
            self.0.entry(name.map(str::to_owned)).or_default().absorb(partial);
        }
        Ok(())
    }

    /// `None` if one had to give up detail.
    pub(super) fn finish(self) -> Result<Option<Vec<u8>>> {
        let rollups: Option<Rollups> = self.0.into_iter().map(|(name, it)| Some((name, it.into_exact()?))).collect();
        rollups.map(|it| Ok(zstd::bulk::compress(&serde_json::to_vec(&it)?, THOROUGH_LEVEL)?)).transpose()
    }
}

pub(crate) fn read(bytes: &[u8]) -> Result<Rollups> {
    let rollups: Rollups = serde_json::from_slice(&zstd::decode_all(bytes)?)?;
    anyhow::ensure!(rollups.iter().all(|(_, partial)| partial.is_sound()), "a rollup names a writer that it lacks");
    Ok(rollups)
}
