//! Leaves a stream of very short jobs to one worker, for as long as that one keeps up.
//!
//! A second worker would only fight the first and the submitter for the same cache lines, and be woken for each few jobs.
//! So a worker that has run out of such jobs becomes the *pacer*, and counts a lap each time that it runs out again. One
//! other, the *deputy*, naps instead of taking jobs, and the rest sleep. The deputy counts as searching, so the board wakes
//! nobody. After a nap without a lap, the pacer is behind or in a long job: the deputy ends its term, and all work as before.
//!
//! Nothing is published through these words, so all are relaxed. A stale value costs a nap, or ends a term early.

use crate::mesh::sync::{self, AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};

const NOBODY: usize = 0;

/// What a searching worker is to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    Take,
    /// There is a pacer and a deputy already.
    Sleep,
}

/// A worker is named by any number but 0 that no other has.
#[derive(Default)]
pub(crate) struct Pace {
    pacer: AtomicUsize,
    laps: AtomicU64,
    has_deputy: AtomicBool,
}

impl Pace {
    pub fn finish_lap(&self, me: usize) {
        if self.pacer.compare_exchange(NOBODY, me, Relaxed, Relaxed).unwrap_or_else(|pacer| pacer) == me {
            self.laps.fetch_add(1, Relaxed);
        }
    }

    pub fn step_down(&self, me: usize) {
        if self.pacer.load(Relaxed) == me {
            let _ = self.pacer.compare_exchange(me, NOBODY, Relaxed, Relaxed);
        }
    }

    #[inline]
    pub fn is_set(&self) -> bool {
        self.pacer.load(Relaxed) != NOBODY
    }

    #[inline]
    pub fn is_set_by_other_than(&self, me: usize) -> bool {
        ![NOBODY, me].contains(&self.pacer.load(Relaxed))
    }

    /// Is the deputy, unless there is one, for as long as another worker keeps up and this one is `wanted`.
    pub fn stand_by(&self, me: usize, wanted: impl Fn() -> bool) -> Part {
        if self.has_deputy.swap(true, Relaxed) {
            return Part::Sleep;
        }
        while self.is_set_by_other_than(me) && wanted() {
            let laps = self.laps.load(Relaxed);
            sync::nap();
            if self.laps.load(Relaxed) == laps {
                self.pacer.store(NOBODY, Relaxed);
            }
        }
        self.has_deputy.store(false, Relaxed);
        Part::Take
    }
}
