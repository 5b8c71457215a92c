//! A leaf's pending list: the queue that its workers pull from, and that idle leaves steal from.

use std::sync::Arc;

use super::board::{Board, Wake};
use super::lane::{Back, Lane};
use crate::mesh::ids::Holder;
use crate::mesh::job::{JobList, JobRef, Priority};
use crate::mesh::sync::Ordering::Relaxed;

/// The most jobs that one theft takes.
const MOST_STOLEN: usize = 256;

pub(crate) struct Pending {
    pub holder: Holder,
    pub board: Arc<Board<Pending>>,
    lanes: [Lane; 3],
}

impl Pending {
    /// A list that is closed until its node becomes a leaf.
    pub fn new(holder: Holder, board: Arc<Board<Pending>>) -> Pending {
        Pending { holder, board, lanes: Default::default() }
    }

    #[inline]
    fn lane(&self, priority: Priority) -> &Lane {
        &self.lanes[priority as usize]
    }

    pub fn open(&self) {
        self.lanes.iter().for_each(|lane| lane.back.state.lock().open = true);
    }

    /// Refuses pushes from now on, and gives up what it has, most urgent first.
    pub fn close(&self) -> Vec<JobRef> {
        let mut jobs = Vec::new();
        for priority in Priority::HIGHEST_FIRST {
            self.lane(priority).back.state.lock().open = false;
            while let Some((first, rest)) = self.take(priority, |left| left) {
                jobs.extend([first].into_iter().chain(rest));
            }
        }
        jobs
    }

    /// The entries that would start before a new job of `priority`.
    #[inline]
    pub fn ahead_of(&self, priority: Priority) -> usize {
        self.lanes[priority as usize..].iter().map(Lane::len).sum()
    }

    #[inline]
    pub fn has(&self, priority: Priority) -> bool {
        self.lane(priority).has_jobs()
    }

    /// The jobs that are really waiting here.
    pub fn count(&self) -> usize {
        let in_lane = |lane: &Lane| {
            let (front, back) = (lane.front.state.lock(), lane.back.state.lock());
            front.iter().chain(back.jobs.iter()).filter(|job| self.is_waiting(job)).count()
        };
        self.lanes.iter().map(in_lane).sum()
    }

    /// Adds one or more jobs of one priority, or gives them back if the list is closed.
    #[inline]
    pub fn push<J: IntoIterator<Item = JobRef>>(self: &Arc<Self>, priority: Priority, jobs: J) -> Result<Wake, J> {
        let end = &self.lane(priority).back;
        let mut back = end.state.lock();
        if !back.open {
            return Err(jobs);
        }
        jobs.into_iter().for_each(|job| back.jobs.push(job, |job| self.is_waiting(job)));
        end.length.store(back.jobs.len(), Relaxed);
        Ok(self.post(&mut back, priority))
    }

    /// As [`Pending::push`], for one of this leaf's own workers with what it has stolen. These go ahead of the jobs that
    /// have gathered at the back.
    pub fn push_stolen(self: &Arc<Self>, priority: Priority, jobs: Vec<JobRef>) -> Result<Wake, Vec<JobRef>> {
        self.join_front(priority, jobs, |front, job| front.push(job, |job| self.is_waiting(job)))
    }

    /// As [`Pending::push`], ahead of every job of that priority.
    pub fn push_first<J: IntoIterator<Item = JobRef>>(
        self: &Arc<Self>,
        priority: Priority,
        jobs: J,
    ) -> Result<Wake, J> {
        self.join_front(priority, jobs, JobList::push_first)
    }

    fn join_front<J: IntoIterator<Item = JobRef>>(
        self: &Arc<Self>,
        priority: Priority,
        jobs: J,
        add: impl Fn(&mut JobList, JobRef),
    ) -> Result<Wake, J> {
        let lane = self.lane(priority);
        let (mut front, mut back) = (lane.front.state.lock(), lane.back.state.lock());
        if !back.open {
            return Err(jobs);
        }
        let wake = self.post(&mut back, priority);
        drop(back);
        jobs.into_iter().for_each(|job| add(&mut front, job));
        lane.front.length.store(front.len(), Relaxed);
        Ok(wake)
    }

    #[inline]
    fn post(self: &Arc<Self>, back: &mut Back, priority: Priority) -> Wake {
        if std::mem::replace(&mut back.posted, true) { Wake::default() } else { self.board.post(self, priority) }
    }

    #[inline]
    pub fn pop(&self, priority: Priority) -> Option<JobRef> {
        self.take(priority, |_| 0).map(|(first, _)| first)
    }

    /// Takes the older half of the jobs of `priority` that are at hand, or all for a thief that `is_brisk`: the oldest,
    /// and the rest.
    pub fn steal(&self, priority: Priority, is_brisk: bool) -> Option<(JobRef, Vec<JobRef>)> {
        self.take(priority, |left| if is_brisk { left } else { left / 2 }.min(MOST_STOLEN))
    }

    #[inline]
    fn take(&self, priority: Priority, more: impl FnOnce(usize) -> usize) -> Option<(JobRef, Vec<JobRef>)> {
        self.lane(priority).take(more, || self.board.unpost(self, priority))
    }

    #[inline]
    fn is_waiting(&self, job: &JobRef) -> bool {
        let claim = job.claim();
        claim.holder() == self.holder && !claim.is_running()
    }
}
