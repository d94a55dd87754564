//! Locks that outlive a panic.
//!
//! A panic becomes an error code at the C boundary, and the application carries on, so poisoning would turn one failed
//! call into many. The standard locks are bare futexes, which matters after `fork`: they share no global table.

use std::sync::{Condvar, Mutex, MutexGuard, OnceLock, PoisonError, TryLockError};

/// A mutex without poisoning.
#[derive(Debug, Default)]
pub struct Lock<T>(Mutex<T>);

impl<T> Lock<T> {
    /// An open lock.
    pub const fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    /// Waits for the lock.
    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes the lock if it is open.
    pub fn try_lock(&self) -> Option<MutexGuard<'_, T>> {
        match self.0.try_lock() {
            Err(TryLockError::Poisoned(poison)) => Some(poison.into_inner()),
            outcome => outcome.ok(),
        }
    }
}

/// Sleeps on `condition` with the lock open.
pub fn wait<'a, T>(condition: &Condvar, guard: MutexGuard<'a, T>) -> MutexGuard<'a, T> {
    condition.wait(guard).unwrap_or_else(PoisonError::into_inner)
}

/// The value in `cell`, made now if there is none. Threads that race may each call `make`, and one result is kept.
pub fn get_or_try_init<T, E>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T, E>) -> Result<&T, E> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lock_is_open_after_a_panic() {
        let lock = Lock::new(());
        let holder = std::panic::catch_unwind(|| {
            let _guard = lock.lock();
            assert!(lock.try_lock().is_some(), "this panics, since the lock is held");
        });
        assert!(holder.is_err() && lock.try_lock().is_some());
    }
}
