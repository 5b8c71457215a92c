//! The jobs of one priority in a pending list.
//!
//! Submitters push at the back and workers pop at the front, each end under a lock and on a cache line of its own.
//! Workers touch the back only when the front runs out, and then take all of it. So handing jobs from one core to
//! another costs its cache misses once for a lot of them. Lock the front first.

use std::mem;

use crate::mesh::job::{JobList, JobRef};
use crate::mesh::sync::{AtomicUsize, CachePadded, Latch, Ordering::Relaxed};

#[derive(Default)]
pub(super) struct Back {
    pub jobs: JobList,
    pub open: bool,
    /// Whether the lane is on its board, which it is exactly while either end has a job.
    pub posted: bool,
}

#[derive(Default)]
pub(super) struct End<T> {
    pub state: Latch<T>,
    /// The number of its jobs, for readers that do without the lock.
    pub length: AtomicUsize,
}

#[derive(Default)]
pub(super) struct Lane {
    pub front: CachePadded<End<JobList>>,
    pub back: CachePadded<End<Back>>,
}

impl Lane {
    #[inline]
    pub fn len(&self) -> usize {
        self.front.length.load(Relaxed) + self.back.length.load(Relaxed)
    }

    #[inline]
    pub fn has_jobs(&self) -> bool {
        self.front.length.load(Relaxed) > 0 || self.back.length.load(Relaxed) > 0
    }

    /// Pops the first job, and as many more for `rest` as `more` says of the number left. If that empties the lane, it
    /// calls `emptied` under both locks.
    #[inline]
    pub fn take(&self, more: impl FnOnce(usize) -> usize, emptied: impl FnOnce()) -> Option<(JobRef, Vec<JobRef>)> {
        let mut front = self.front.state.lock();
        let mut back = None;
        if front.is_empty() {
            let back = back.insert(self.back.state.lock());
            self.refill(&mut front, back);
        }
        let first = front.pop()?;
        let rest = match more(front.len()) {
            0 => Vec::new(),
            count => front.pop_many(count),
        };
        if front.is_empty() {
            let back = back.get_or_insert_with(|| self.back.state.lock());
            self.refill(&mut front, back);
            if front.is_empty() {
                back.posted = false;
                emptied();
            }
        }
        self.front.length.store(front.len(), Relaxed);
        Some((first, rest))
    }

    fn refill(&self, front: &mut JobList, back: &mut Back) {
        mem::swap(front, &mut back.jobs);
        self.front.length.store(front.len(), Relaxed);
        self.back.length.store(0, Relaxed);
        (0..JobList::AHEAD).for_each(|position| front.prefetch(position));
    }
}
