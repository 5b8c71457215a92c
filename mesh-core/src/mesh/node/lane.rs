//! The jobs of one priority in a pending list.
//!
//! Submitters push at the back and workers pop at the front, each end under a lock and on a cache line of its own.
//! Workers touch the back only when the front runs out, and then take all of it. So handing jobs from one core to
//! another costs its cache misses once for a lot of them. Lock the front first.

use std::mem;
use std::time::{Duration, Instant};

use crate::mesh::job::{JobList, JobRef};
use crate::mesh::sync::{AtomicUsize, CachePadded, GATHER, Mutex, Ordering::Relaxed};

/// More than a submitter needs for one job. So a lot that has gathered for this long per job is larger than the last.
const GATHER_PER_JOB: Duration = Duration::from_nanos(400);

#[derive(Default)]
pub(super) struct Front {
    pub jobs: JobList,
    /// Until when a worker that is busy with a stream of jobs leaves the back alone.
    gathering_until: Option<Instant>,
}

#[derive(Default)]
pub(super) struct Back {
    pub jobs: JobList,
    pub open: bool,
    /// Whether the lane is on its board, which it is exactly while either end has a job.
    pub posted: bool,
}

#[derive(Default)]
pub(super) struct End<T> {
    pub state: Mutex<T>,
    /// The number of its jobs, for readers that do without the lock.
    pub length: AtomicUsize,
}

#[derive(Default)]
pub(super) struct Lane {
    pub front: CachePadded<End<Front>>,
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

    /// Adds jobs at the front's end, ahead of those that have gathered at the back.
    pub fn join_front(&self, front: &mut Front, jobs: Vec<JobRef>, is_live: impl Fn(&JobRef) -> bool) {
        jobs.into_iter().for_each(|job| front.jobs.push(job, &is_live));
        self.front.length.store(front.jobs.len(), Relaxed);
    }

    /// Pops the first job, and as many more for `rest` as `more` says of the number left. If that empties the lane, it
    /// calls `emptied` under both locks.
    #[inline]
    pub fn take(&self, more: impl FnOnce(usize) -> usize, emptied: impl FnOnce()) -> Option<(JobRef, Vec<JobRef>)> {
        let mut front = self.front.state.lock();
        let mut back = None;
        if front.jobs.is_empty() {
            let back = back.insert(self.back.state.lock());
            self.refill(&mut front, back);
        }
        let first = front.jobs.pop()?;
        let rest = (0..more(front.jobs.len())).map_while(|_| front.jobs.pop()).collect();
        if front.jobs.is_empty() {
            let back = back.get_or_insert_with(|| self.back.state.lock());
            self.refill(&mut front, back);
            if front.jobs.is_empty() {
                back.posted = false;
                emptied();
            }
        }
        self.front.length.store(front.jobs.len(), Relaxed);
        Some((first, rest))
    }

    fn refill(&self, front: &mut Front, back: &mut Back) {
        mem::swap(&mut front.jobs, &mut back.jobs);
        self.front.length.store(front.jobs.len(), Relaxed);
        self.back.length.store(0, Relaxed);
        let lot = front.jobs.len().min(1000) as u32;
        front.gathering_until =
            (lot > 1 && !GATHER.is_zero()).then(|| Instant::now() + GATHER.min(lot * GATHER_PER_JOB));
        (0..JobList::AHEAD).for_each(|position| front.jobs.prefetch(position));
    }

    /// Whether to leave the lane alone for a moment, because the next take would visit the back too soon after the last.
    ///
    /// A worker that outruns its submitter would otherwise take each job singly, and slow that submitter down by
    /// snatching its cache lines. A lone job never waits. In a stream of very short ones, none waits past [`GATHER`].
    #[inline]
    pub fn is_gathering(&self) -> bool {
        let until = (self.front.length.load(Relaxed) == 1).then(|| self.front.state.lock().gathering_until);
        until.flatten().is_some_and(|until| Instant::now() < until)
    }
}
