//! Bounds the memory of messages that are still arriving, however many connections there are.
//!
//! Each connection has a small allowance and takes more from a pool as its message grows. Half-read messages could
//! fill the pool and then all wait for it, so a few connections at a time may finish without it.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

pub(super) const ALLOWANCE: usize = 32 << 10;
const POOL_BYTES: usize = 48 << 20;
const OVERDRAFTS: usize = 2;

pub(crate) struct Memory {
    pool: Arc<Semaphore>,
    overdrafts: Arc<Semaphore>,
}

/// What one message holds of the [`Memory`], until it is dropped.
#[derive(Default)]
pub(super) struct Lease {
    pool: Option<OwnedSemaphorePermit>,
    overdraft: Option<OwnedSemaphorePermit>,
}

impl Memory {
    pub(crate) fn new() -> Memory {
        Memory { pool: Arc::new(Semaphore::new(POOL_BYTES)), overdrafts: Arc::new(Semaphore::new(OVERDRAFTS)) }
    }

    /// Makes room for `more` bytes in `buffer`, once `lease` covers them.
    pub(super) async fn grow(&self, buffer: &mut Vec<u8>, more: usize, lease: &mut Lease) {
        if buffer.capacity() - buffer.len() >= more {
            return;
        }
        let capacity = (buffer.len() + more).max(buffer.capacity() * 3 / 2);
        let held = ALLOWANCE + lease.pool.as_ref().map_or(0, OwnedSemaphorePermit::num_permits);
        if capacity > held && lease.overdraft.is_none() {
            let wanted = u32::try_from(capacity - held).unwrap_or(u32::MAX);
            tokio::select! {
                biased;
                Ok(permit) = self.pool.clone().acquire_many_owned(wanted) => match &mut lease.pool {
                    Some(held) => held.merge(permit),
                    None => lease.pool = Some(permit),
                },
                permit = self.overdrafts.clone().acquire_owned() => lease.overdraft = permit.ok(),
            }
        }
        buffer.reserve_exact(capacity - buffer.len());
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[test]
    fn with_the_pool_spent_small_messages_pass_and_large_ones_take_turns() {
        let memory = Memory::new();
        let take = |bytes| {
            let mut lease = Lease::default();
            memory.grow(&mut Vec::new(), bytes, &mut lease).now_or_never().map(|()| lease)
        };
        let _pool = take(ALLOWANCE + POOL_BYTES).unwrap();
        let mut overdrafts: Vec<_> = (0..OVERDRAFTS).map(|_| take(1 << 20).unwrap()).collect();
        assert!(take(1 << 20).is_none());
        assert!(take(ALLOWANCE).is_some());
        overdrafts.pop();
        assert!(take(1 << 20).is_some());
    }
}
