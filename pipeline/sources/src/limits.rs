//! How far an input may unpack, so that a hostile or broken archive costs little.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::codec::Explained;

/// Bounds on unpacking. The defaults lie far above what real bundles need.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// How many archives may lie within each other.
    pub max_archive_depth: usize,
    /// How many times its own size a file may unpack to, with all that is nested in it.
    pub max_expansion: u64,
    /// How many threads look at files; 0 for one on each core.
    pub threads: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Limits { max_archive_depth: 8, max_expansion: 1000, threads: 0 }
    }
}

/// A small file of repeated lines reaches any ratio and does no harm, so no file counts as smaller than this.
const SMALLEST_COUNTED_SIZE: u64 = 1 << 20;

/// What one file on disk may still unpack to.
#[derive(Debug)]
pub(super) struct Budget {
    ratio: u64,
    allowed: u64,
    used: AtomicU64,
}

impl Budget {
    pub(super) fn new(packed_size: u64, limits: &Limits) -> Arc<Self> {
        let allowed = packed_size.max(SMALLEST_COUNTED_SIZE).saturating_mul(limits.max_expansion);
        Arc::new(Budget { ratio: limits.max_expansion, allowed, used: AtomicU64::new(0) })
    }

    pub(super) fn is_spent(&self) -> bool {
        self.used.load(Ordering::Relaxed) > self.allowed
    }

    fn refusal(&self) -> io::Error {
        let (megabytes, ratio) = (self.allowed >> 20, self.ratio);
        Explained::error(format!(
            "unpacks to more than the {megabytes} MiB that --max-expansion {ratio} allows for its size"
        ))
    }
}

/// Charges one stream's output to a budget, once, however often the stream is read.
#[derive(Debug)]
pub(super) struct Meter {
    budget: Arc<Budget>,
    charged: AtomicU64,
}

impl Meter {
    pub(super) fn new(budget: &Arc<Budget>) -> Arc<Self> {
        Arc::new(Meter { budget: Arc::clone(budget), charged: AtomicU64::new(0) })
    }

    pub(super) fn watch<R: Read>(self: &Arc<Self>, inner: R) -> Metered<R> {
        Metered { inner, meter: Arc::clone(self), position: 0 }
    }
}

pub(super) struct Metered<R> {
    inner: R,
    meter: Arc<Meter>,
    position: u64,
}

impl<R: Read> Read for Metered<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Meter { budget, charged } = &*self.meter;
        let count = self.inner.read(buffer)?;
        self.position += count as u64;
        let new = self.position.saturating_sub(charged.fetch_max(self.position, Ordering::Relaxed));
        if new > 0 && budget.used.fetch_add(new, Ordering::Relaxed) + new > budget.allowed {
            return Err(budget.refusal());
        }
        Ok(count)
    }
}
