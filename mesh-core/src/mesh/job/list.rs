//! A list of jobs that nobody has to take an entry out of.

use std::collections::VecDeque;
use std::ops::Range;

use super::record::JobRef;
use crate::mesh::ids::JobId;

/// Below this length a list is never swept.
const SHORT: usize = 2048;

/// Starts to fetch a job from the core that had it last, so that several such misses overlap.
#[inline]
pub(crate) fn prefetch(job: &JobRef) {
    // The counts of the `Arc` lie just before the record, and a small job spans three lines at most.
    let start = JobRef::as_ptr(job).cast::<u8>().wrapping_sub(2 * size_of::<usize>());
    for offset in [0, 64, 104] {
        branches::prefetch_write_data::<_, 0>(start.wrapping_add(offset));
    }
}

/// Jobs in the order of arrival. Entries go stale when their job moves on or is done, and pushing clears them out: the
/// list never holds much more than twice the most entries that were live at once, at a constant cost per push.
#[derive(Default)]
pub(crate) struct JobList {
    jobs: VecDeque<JobRef>,
    live_at_last_sweep: usize,
    resting: u8,
}

impl JobList {
    /// How far ahead of a pop jobs are prefetched.
    pub const AHEAD: usize = 4;
    /// How many of a mesh's newest jobs are likely to be in a worker's hands, when jobs are short.
    const RECENT: usize = 256;

    #[inline]
    pub fn push(&mut self, job: JobRef, is_live: impl Fn(&JobRef) -> bool) {
        if self.jobs.len() > SHORT + 2 * self.live_at_last_sweep {
            self.jobs.retain(is_live);
            self.live_at_last_sweep = self.jobs.len();
        }
        self.jobs.push_back(job);
        // Another core may have read the places that are written next.
        let last = self.jobs.back().map_or(std::ptr::null(), std::ptr::from_ref);
        branches::prefetch_write_data::<_, 0>(last.wrapping_add(2 * Self::AHEAD));
    }

    pub fn push_first(&mut self, job: JobRef) {
        self.jobs.push_front(job);
    }

    /// As [`JobList::push`], for a list that nobody pops. Jobs mostly finish in order, so it drops stale entries at the
    /// front as it goes, and a job's memory is free for the next one soon after its ticket has gone.
    ///
    /// It leaves the newest few alone, and rests after meeting a live one: to look at a job that a worker is about to
    /// run takes the cache line away from that worker.
    #[inline]
    pub fn log(&mut self, job: JobRef, is_live: impl Fn(&JobRef) -> bool) {
        self.resting = self.resting.saturating_sub(1);
        for _ in 0..2 {
            if self.resting > 0 || self.jobs.len() <= Self::RECENT {
                break;
            } else if is_live(&self.jobs[0]) {
                self.resting = 32;
            } else {
                self.pop();
            }
        }
        self.push(job, is_live);
    }

    #[inline]
    pub fn pop(&mut self) -> Option<JobRef> {
        self.prefetch(Self::AHEAD);
        self.jobs.pop_front()
    }

    pub fn pop_many(&mut self, count: usize) -> Vec<JobRef> {
        (0..Self::AHEAD).for_each(|position| self.prefetch(count + position));
        self.jobs.drain(..count).collect()
    }

    #[inline]
    pub fn prefetch(&self, position: usize) {
        self.jobs.get(position).into_iter().for_each(prefetch);
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.jobs.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.jobs.is_empty()
    }

    /// For a list in the order of ids.
    pub fn find(&self, id: JobId) -> Option<&JobRef> {
        self.jobs.get(self.jobs.binary_search_by_key(&id, |job| job.id()).ok()?)
    }

    /// For a list in the order of ids.
    pub fn among(&self, ids: Range<JobId>) -> impl Iterator<Item = &JobRef> {
        let is_before = |job: &JobRef| job.id() < ids.start;
        let start = if self.jobs.front().is_some_and(is_before) { self.jobs.partition_point(is_before) } else { 0 };
        self.jobs.range(start..).take_while(move |job| job.id() < ids.end)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &JobRef> {
        self.jobs.iter()
    }

    /// Takes every entry, stale ones too.
    pub fn take(&mut self) -> VecDeque<JobRef> {
        std::mem::take(self).jobs
    }
}
