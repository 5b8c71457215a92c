//! A list of jobs that nobody has to take an entry out of.

use std::collections::VecDeque;

use super::record::JobRef;

/// Below this length a list is never swept.
const SHORT: usize = 2048;

/// Jobs in the order of arrival. Entries go stale when their job moves on or is done, and pushing clears them out: the
/// list never holds much more than twice the most entries that were live at once, at a constant cost per push.
#[derive(Default)]
pub(crate) struct JobList {
    jobs: VecDeque<JobRef>,
    live_at_last_sweep: usize,
}

impl JobList {
    #[inline]
    pub fn push(&mut self, job: JobRef, is_live: impl Fn(&JobRef) -> bool) {
        if self.jobs.len() > SHORT + 2 * self.live_at_last_sweep {
            self.jobs.retain(is_live);
            self.live_at_last_sweep = self.jobs.len();
        }
        self.jobs.push_back(job);
    }

    /// As [`JobList::push`], for a list that nobody pops. Jobs mostly finish in order, so dropping stale ones at the
    /// front frees each job on the submitter's thread, just as its allocator wants the memory for the next.
    #[inline]
    pub fn log(&mut self, job: JobRef, is_live: impl Fn(&JobRef) -> bool) {
        for _ in 0..2 {
            if self.jobs.front().is_none_or(&is_live) {
                break;
            }
            self.jobs.pop_front();
        }
        self.push(job, is_live);
    }

    #[inline]
    pub fn pop(&mut self) -> Option<JobRef> {
        self.jobs.pop_front()
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.jobs.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.jobs.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &JobRef> {
        self.jobs.iter()
    }

    /// Takes every entry, stale ones too.
    pub fn take(&mut self) -> VecDeque<JobRef> {
        std::mem::take(self).jobs
    }
}
