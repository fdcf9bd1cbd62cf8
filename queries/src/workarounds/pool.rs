//! Shares the memory limit among the steps of running queries.
//!
//! In DataFusion's own pools, sorts fill the limit and leave nothing for merging what they spilled, so that a join of
//! two large inputs fails although every step of it can spill. Here a step that can spill is told to do so early, and
//! is never refused the little that it needs to go on.

use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use datafusion::error::{DataFusionError, Result};
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryLimit, MemoryPool, MemoryReservation};

/// How many spilled runs are merged at once, which bounds what a merge holds.
pub(crate) const MERGE_FAN_IN: usize = 8;
/// Room for a few batches.
const SMALLEST_SHARE: usize = 16 << 20;

#[derive(Debug)]
pub(crate) struct Pool {
    limit: usize,
    usage: Mutex<Usage>,
}

#[derive(Debug, Default)]
struct Usage {
    /// How many steps can spill.
    spillers: usize,
    /// The bytes of the steps that can neither spill nor are merges.
    rigid: usize,
    total: usize,
}

#[derive(PartialEq, Eq)]
enum Step {
    Spiller,
    Merge,
    Rigid,
}

fn step(consumer: &MemoryConsumer) -> Step {
    let is_merge = ["ExternalSorterMerge", "SortPreservingMerge"].iter().any(|name| consumer.name().starts_with(name));
    match (consumer.can_spill(), is_merge) {
        (true, _) => Step::Spiller,
        (false, true) => Step::Merge,
        (false, false) => Step::Rigid,
    }
}

impl Pool {
    pub(crate) fn new(limit: usize) -> Pool {
        Pool { limit, usage: Mutex::default() }
    }

    fn lock(&self) -> MutexGuard<'_, Usage> {
        self.usage.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Usage {
    fn add(&mut self, step: Step, bytes: usize) {
        self.total += bytes;
        self.rigid += if step == Step::Rigid { bytes } else { 0 };
    }
}

impl MemoryPool for Pool {
    fn name(&self) -> &str {
        "logweir"
    }

    fn register(&self, consumer: &MemoryConsumer) {
        self.lock().spillers += usize::from(consumer.can_spill());
    }

    fn unregister(&self, consumer: &MemoryConsumer) {
        self.lock().spillers -= usize::from(consumer.can_spill());
    }

    fn grow(&self, reservation: &MemoryReservation, additional: usize) {
        self.lock().add(step(reservation.consumer()), additional);
    }

    fn shrink(&self, reservation: &MemoryReservation, bytes: usize) {
        let mut used = self.lock();
        used.total -= bytes;
        used.rigid -= if step(reservation.consumer()) == Step::Rigid { bytes } else { 0 };
    }

    fn try_grow(&self, reservation: &MemoryReservation, additional: usize) -> Result<()> {
        let (mut used, step, held) = (self.lock(), step(reservation.consumer()), reservation.size());
        let left = self.limit.saturating_sub(used.rigid);
        // The other half is for the merges, and for the batches on their way.
        let share = (left / 2 / used.spillers.max(1)).max(SMALLEST_SHARE);
        let is_granted = match step {
            Step::Spiller => held == 0 || held.saturating_add(additional) <= share,
            Step::Merge => true,
            Step::Rigid => additional <= left,
        };
        if !is_granted {
            let name = reservation.consumer().name();
            return Err(DataFusionError::ResourcesExhausted(format!(
                "{name} holds {held} bytes and needs {additional} more"
            )));
        }
        used.add(step, additional);
        Ok(())
    }

    fn reserved(&self) -> usize {
        self.lock().total
    }

    fn memory_limit(&self) -> MemoryLimit {
        MemoryLimit::Finite(self.limit)
    }
}

impl fmt::Display for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a pool of {} bytes", self.limit)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use datafusion::execution::runtime_env::RuntimeEnvBuilder;
    use datafusion::prelude::SessionContext;

    use super::*;

    #[tokio::test]
    async fn only_its_name_tells_the_merge_of_a_sort_from_a_step_that_must_be_refused() {
        let pool = Arc::new(datafusion::execution::memory_pool::GreedyMemoryPool::new(1 << 10));
        let runtime = RuntimeEnvBuilder::new().with_memory_pool(pool).build_arc().unwrap();
        let context = SessionContext::new_with_config_rt(Default::default(), runtime);
        let sorted = context.sql("SELECT value FROM range(100000) ORDER BY value % 7").await.unwrap().collect().await;
        let refusal = sorted.unwrap_err().to_string();
        let name = refusal
            .split([' ', '['])
            .find(|word| word.contains("Merge"))
            .expect("DataFusion no longer refuses a merge");
        assert!(step(&MemoryConsumer::new(name)) == Step::Merge, "{refusal}");
    }

    #[test]
    fn sorts_spill_early_and_only_what_cannot_spill_meets_the_limit() {
        const MIB: usize = 1 << 20;
        let pool: Arc<dyn MemoryPool> = Arc::new(Pool::new(400 * MIB));
        let sorts = [(); 2].map(|()| MemoryConsumer::new("ExternalSorter[0]").with_can_spill(true).register(&pool));
        sorts[0].try_grow(100 * MIB).unwrap();
        assert!(sorts[0].try_grow(1).is_err());
        sorts[1].try_grow(150 * MIB).expect("a first batch cannot be spilled");

        let join = MemoryConsumer::new("HashJoinInput").register(&pool);
        join.try_grow(400 * MIB).unwrap();
        assert!(join.try_grow(1).is_err());
        MemoryConsumer::new("ExternalSorterMerge[0]").register(&pool).try_grow(MIB).unwrap();
        drop((sorts, join));
        assert_eq!(pool.reserved(), 0);
    }
}
