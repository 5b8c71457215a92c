//! A model checker's locks, atomics and parking, in the shape of the real ones.
//!
//! shuttle and loom run all threads on one, and switch at each of these calls. A lock that is not from here must therefore
//! never be held across one of them.

use std::ops::{Deref, DerefMut};
use std::time::{Duration, Instant};

pub(crate) use checker::hint::spin_loop;
pub(crate) use checker::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicU64, AtomicUsize, Ordering};
use checker::sync::{self, RwLockReadGuard, RwLockWriteGuard};
pub(crate) use checker::thread::{JoinHandle, Thread, current, park, park_timeout, spawn, yield_now};
pub(crate) use checker::thread_local;
#[cfg(not(feature = "weak-memory"))]
use shuttle as checker;

#[cfg(feature = "weak-memory")]
use super::weak as checker;

/// A second spin would reach no state that the first does not.
pub(crate) const SPINS: u32 = 1;
/// A schedule must not depend on the clock.
pub(crate) const GATHER: Duration = Duration::ZERO;
pub(crate) const LOOKOUT: Duration = Duration::ZERO;

/// Scenarios have few jobs, so any streak of an odd length will do.
pub(crate) fn are_brisk(jobs: u32, _began: Option<Instant>) -> bool {
    jobs % 2 == 1
}

pub(crate) fn has_passed(_time: Duration, _since: Instant) -> bool {
    false
}

pub(crate) fn nap() {
    yield_now();
}

#[derive(Default)]
pub(crate) struct Mutex<T>(sync::Mutex<T>);

pub(crate) type Latch<T> = Mutex<T>;
pub(crate) type LatchGuard<'a, T> = MutexGuard<'a, T>;

/// Empty only while a [`Condvar`] waits.
pub(crate) struct MutexGuard<'a, T>(Option<sync::MutexGuard<'a, T>>);

impl<T> Mutex<T> {
    pub fn new(value: T) -> Self {
        Mutex(sync::Mutex::new(value))
    }

    pub fn lock(&self) -> MutexGuard<'_, T> {
        MutexGuard(Some(self.0.lock().unwrap()))
    }
}

impl<T> Deref for MutexGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_ref().unwrap()
    }
}

impl<T> DerefMut for MutexGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.0.as_mut().unwrap()
    }
}

pub(crate) struct RwLock<T>(sync::RwLock<T>);

impl<T> RwLock<T> {
    pub fn new(value: T) -> Self {
        RwLock(sync::RwLock::new(value))
    }

    pub fn read(&self) -> RwLockReadGuard<'_, T> {
        self.0.read().unwrap()
    }

    pub fn write(&self) -> RwLockWriteGuard<'_, T> {
        self.0.write().unwrap()
    }

    pub fn try_write(&self) -> Option<RwLockWriteGuard<'_, T>> {
        self.0.try_write().ok()
    }
}

pub(crate) struct Condvar(sync::Condvar);

impl Condvar {
    pub fn new() -> Self {
        Condvar(sync::Condvar::new())
    }

    pub fn notify_one(&self) {
        self.0.notify_one();
    }

    pub fn notify_all(&self) {
        self.0.notify_all();
    }

    pub fn wait<T>(&self, guard: &mut MutexGuard<'_, T>) {
        guard.0 = guard.0.take().map(|held| self.0.wait(held).unwrap());
    }

    /// The model has no clock: an alarm is due at once, or never.
    pub fn wait_for<T>(&self, guard: &mut MutexGuard<'_, T>, timeout: Duration) -> bool {
        if !timeout.is_zero() {
            self.wait(guard);
        }
        timeout.is_zero()
    }
}
