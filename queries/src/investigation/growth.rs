//! The records that are added to the stores, each once, whatever is merged meanwhile.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use datafusion::logical_expr::{JoinType, LogicalPlanBuilder};
use datafusion::prelude::col;
use logweir_pipeline::store::{DataFile, Snapshot};

use super::inputs::Investigation;
use crate::session::logs;

/// How often the stores are asked whether they have a new commit.
const POLL: Duration = Duration::from_millis(400);

pub struct Growth {
    investigation: Investigation,
    /// One for each store.
    seen: Vec<Snapshot>,
}

impl Investigation {
    /// An investigation of the records that there are now, and the means to get those that come later.
    pub async fn follow(&self) -> Result<(Investigation, Growth)> {
        let now = self.session.stored().pinned().await?;
        let growth = Growth { investigation: self.clone(), seen: now.current().await? };
        Ok((Investigation { session: self.session.reading(now)?, ..self.clone() }, growth))
    }
}

impl Growth {
    /// Waits for new records, and gives an investigation of those alone.
    pub async fn next(&mut self) -> Result<Investigation> {
        let session = &self.investigation.session;
        loop {
            tokio::time::sleep(POLL).await;
            let before = std::mem::replace(&mut self.seen, session.stored().current().await?);
            let added = lacking(&self.seen, &before);
            // What a merge or a correction wrote again was in files that have gone.
            let mut gone = lacking(&before, &self.seen);
            gone.retain(|old| added.iter().any(|new| new.overlaps(old.first_ts, old.last_ts)));
            let rows = |files: &[&DataFile]| files.iter().map(|file| file.rows).sum::<u64>();
            if rows(&added) == rows(&gone) {
                continue;
            }
            let stored = session.stored().of_files(&self.seen, &added);
            let mut plan = LogicalPlanBuilder::from(logs(Arc::new(stored.clone()), None)?);
            if !gone.is_empty() {
                let old = LogicalPlanBuilder::from(logs(Arc::new(session.stored().of_files(&before, &gone)), None)?);
                let old = old
                    .project([col("source_id").alias("old_source_id"), col("seq").alias("old_seq")])?
                    .alias("old")?;
                let keys = (vec!["source_id", "seq"], vec!["old_source_id", "old_seq"]);
                plan = plan.join(old.build()?, JoinType::LeftAnti, keys, None)?;
            }
            return Ok(Investigation {
                session: session.viewing(plan.build()?, stored)?,
                ..self.investigation.clone()
            });
        }
    }
}

/// The files of `snapshots` that `others` lack.
fn lacking<'a>(snapshots: &'a [Snapshot], others: &[Snapshot]) -> Vec<&'a DataFile> {
    let known: BTreeSet<&String> = others.iter().flat_map(Snapshot::files).map(|file| &file.path).collect();
    snapshots.iter().flat_map(Snapshot::files).filter(|file| !known.contains(&file.path)).collect()
}
