//! The locks of a run's threads.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A poisoned lock means that another thread panicked, which the pool reports. Nothing is gained by a second panic.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
