//! The locks, atomics and parking of the job path, in one place so that a model checker can swap them.
//!
//! # Lock order
//! what the keeper holds, registry, intake, waits, parked jobs, a lane's front, its back, its board. Every other lock comes
//! after all of these.
//! No job, callback or destructor runs under a lock; only the host's logger and the wakers of its futures may.

#[cfg(not(all(test, feature = "model-check")))]
mod latch;
#[cfg(all(test, feature = "model-check"))]
mod model;
mod signal;
#[cfg(all(test, feature = "weak-memory"))]
mod weak;

pub(crate) use crossbeam_utils::CachePadded;
#[cfg(all(test, feature = "model-check"))]
pub(crate) use model::*;
#[cfg(not(all(test, feature = "model-check")))]
pub(crate) use real::*;
pub(crate) use signal::Signal;

#[cfg(not(all(test, feature = "model-check")))]
mod real {
    pub(crate) use std::hint::spin_loop;
    pub(crate) use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicU64, AtomicUsize, Ordering};
    pub(crate) use std::thread::{Thread, current, park, park_timeout, yield_now};
    pub(crate) use std::thread_local;
    use std::time::{Duration, Instant};

    pub(crate) use parking_lot::{Condvar, Mutex, RwLock};

    pub(crate) use super::latch::Latch;
    pub(crate) use spin::mutex::SpinMutexGuard as LatchGuard;

    /// How many times a thread looks for what it awaits before it parks: a few microseconds in all. It does not
    /// yield instead, since on a busy host a yield gives the core away for milliseconds.
    pub(crate) const SPINS: u32 = 128;

    /// The longest that a worker lets very short jobs gather before it takes them.
    pub(crate) const GATHER: Duration = Duration::from_micros(20);

    /// The longest that a thread stays awake for a lone job on a worker process: about what two wake-ups take.
    pub(crate) const LOOKOUT: Duration = Duration::from_micros(60);

    /// Whether `jobs` that were run since `began` are many and very short.
    pub(crate) fn are_brisk(jobs: u32, began: Option<Instant>) -> bool {
        jobs >= 8 && began.is_some_and(|began| began.elapsed() < Duration::from_micros(jobs.into()))
    }

    #[inline]
    pub(crate) fn has_passed(time: Duration, since: Instant) -> bool {
        since.elapsed() > time
    }

    /// Several times [`GATHER`], so that a worker which keeps up has run out of jobs meanwhile.
    pub(crate) fn nap() {
        std::thread::sleep(Duration::from_micros(100));
    }
}
