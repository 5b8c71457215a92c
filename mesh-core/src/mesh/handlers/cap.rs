//! A limit on how many of a handler's jobs run at once.
//!
//! A job that finds the cap reached leaves its node and waits here. Each method returns a waiting job for the caller
//! to route again whenever there may be room for one, so none is forgotten; one that was woken in vain comes back.
//!
//! A run that waits for another job lends its place meanwhile, but only to jobs that a worker waits for. So a handler
//! can wait for its own children, and the jobs behind it still see a full cap.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::mesh::ids::JobId;
use crate::mesh::job::{Claim, JobRef, Priority};
use crate::mesh::sync::{Condvar, Mutex};

/// One attempt of one job.
pub(crate) type Run = (JobId, Claim);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    is_awaited: Reverse<bool>,
    priority: Reverse<Priority>,
    id: JobId,
}

#[derive(Default)]
struct State {
    limit: usize,
    running: BTreeSet<Run>,
    lending: BTreeSet<Run>,
    /// The lenders whose wait is over. They come before any newcomer.
    returning: usize,
    waiting: BTreeMap<Rank, JobRef>,
    /// How many workers wait for each job.
    awaited: BTreeMap<JobId, usize>,
}

impl State {
    fn rank(&self, job: &JobRef) -> Rank {
        Rank {
            is_awaited: Reverse(self.awaited.contains_key(&job.id())),
            priority: Reverse(job.priority),
            id: job.id(),
        }
    }

    fn has_room_for(&self, rank: &Rank) -> bool {
        self.running.len() + if rank.is_awaited.0 { self.returning } else { self.lending.len() } < self.limit
    }

    fn next(&mut self) -> Option<JobRef> {
        let first = *self.waiting.keys().next().filter(|rank| self.has_room_for(rank))?;
        self.waiting.remove(&first)
    }
}

pub(crate) struct Cap {
    state: Mutex<State>,
    freed: Condvar,
}

impl Cap {
    pub fn new(limit: usize) -> Cap {
        Cap { state: Mutex::new(State { limit, ..State::default() }), freed: Condvar::new() }
    }

    /// Lets `attempt` run, unless there is no room or another job has the better right to it.
    pub fn enter(&self, job: &JobRef, attempt: Claim) -> Result<(), Option<JobRef>> {
        let mut state = self.state.lock();
        let rank = state.rank(job);
        if state.has_room_for(&rank) && state.waiting.keys().next().is_none_or(|first| rank < *first) {
            state.running.insert((job.id(), attempt));
            return Ok(());
        }
        if job.withdraw(attempt) {
            state.waiting.insert(rank, JobRef::clone(job));
        }
        Err(state.next())
    }

    /// Frees the place of `run`, unless it has lost it already.
    pub fn leave(&self, run: Run) -> Option<JobRef> {
        let mut state = self.state.lock();
        (state.running.remove(&run) || state.lending.remove(&run)).then(|| self.offer_room(&mut state))?
    }

    /// Takes their places from the runs that are `lost`, though their code has not returned.
    pub fn evict(&self, lost: impl Fn(Run) -> bool) -> Vec<JobRef> {
        let state = self.state.lock();
        let runs: Vec<Run> = state.running.iter().chain(&state.lending).copied().filter(|&run| lost(run)).collect();
        drop(state);
        runs.into_iter().filter_map(|run| self.leave(run)).collect()
    }

    /// For a run that begins to wait for another job.
    pub fn lend(&self, run: Run) -> Option<JobRef> {
        let mut state = self.state.lock();
        (state.running.remove(&run) && state.lending.insert(run)).then(|| self.offer_room(&mut state))?
    }

    /// Ends [`Cap::lend`]. A run that is `patient` first waits for a borrower to finish.
    pub fn take_back(&self, run: Run, patient: bool) {
        let mut state = self.state.lock();
        state.returning += 1;
        while patient && state.lending.contains(&run) && state.running.len() >= state.limit {
            self.freed.wait(&mut state);
        }
        state.returning -= 1;
        if state.lending.remove(&run) {
            state.running.insert(run);
        }
    }

    /// Notes that a worker has begun to wait for `job`, or with `false` that it has stopped.
    pub fn set_awaited(&self, job: &JobRef, begun: bool) -> Option<JobRef> {
        let mut state = self.state.lock();
        let before = state.rank(job);
        let waiters = state.awaited.remove(&job.id()).unwrap_or(0);
        let waiters = if begun { waiters + 1 } else { waiters - 1 };
        if waiters > 0 {
            state.awaited.insert(job.id(), waiters);
        }
        let (job, rank) = (state.waiting.remove(&before)?, state.rank(job));
        state.waiting.insert(rank, job);
        state.next()
    }

    /// For a job that ended without running. It may have been the one woken for the free room.
    pub fn forget(&self, job: &JobRef) -> Option<JobRef> {
        let mut state = self.state.lock();
        let rank = state.rank(job);
        state.waiting.remove(&rank);
        state.next()
    }

    fn offer_room(&self, state: &mut State) -> Option<JobRef> {
        if state.returning > 0 {
            self.freed.notify_all();
        }
        state.next()
    }
}
