//! A limit on how many of a handler's jobs run at once, and on how many start in a period.
//!
//! A job that finds the cap reached leaves its node and waits here. Each method returns a waiting job for the caller
//! to route again whenever there may be room for one, so none is forgotten; one that was woken in vain comes back.
//!
//! A run that waits for another job lends its place meanwhile, but only to jobs that a worker waits for. So a handler
//! can wait for its own children, and the jobs behind it still see a full cap.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use super::rate::{Rate, Window};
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

/// Has [`Cap::handle_alarm`] called after a time.
pub(crate) type SetAlarm = Box<dyn Fn(Duration) + Send>;

struct Pace {
    rate: Rate,
    since: Instant,
    window: Window,
    set_alarm: SetAlarm,
    has_alarm: bool,
}

impl Pace {
    fn now(&self) -> u64 {
        self.since.elapsed().as_micros() as u64
    }

    /// If it does not, the alarm rings when it will.
    fn allows_a_start(&mut self) -> bool {
        let Err(wait) = self.window.allowance(self.rate, self.now()) else { return true };
        if !std::mem::replace(&mut self.has_alarm, true) {
            (self.set_alarm)(wait);
        }
        false
    }
}

#[derive(Default)]
struct State {
    pace: Option<Pace>,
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

    fn has_room_for(&mut self, rank: &Rank) -> bool {
        self.running.len() + if rank.is_awaited.0 { self.returning } else { self.lending.len() } < self.limit
            && self.pace.as_mut().is_none_or(Pace::allows_a_start)
    }

    fn next(&mut self) -> Option<JobRef> {
        let first = *self.waiting.keys().next()?;
        self.has_room_for(&first).then(|| self.waiting.remove(&first))?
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

    pub fn set_rate(&self, rate: Rate, set_alarm: SetAlarm) {
        self.state.lock().pace =
            Some(Pace { rate, since: Instant::now(), window: Window::default(), set_alarm, has_alarm: false });
    }

    pub fn handle_alarm(&self) -> Option<JobRef> {
        let mut state = self.state.lock();
        state.pace.iter_mut().for_each(|pace| pace.has_alarm = false);
        state.next()
    }

    /// Returns whether `attempt` may run: not if there is no room, or another job has the better right to it.
    pub fn enter(&self, job: &JobRef, attempt: Claim) -> (bool, Option<JobRef>) {
        let mut state = self.state.lock();
        let rank = state.rank(job);
        if state.has_room_for(&rank) && state.waiting.keys().next().is_none_or(|first| rank < *first) {
            state.running.insert((job.id(), attempt));
            let Some(pace) = &mut state.pace else { return (true, None) };
            pace.window.record(pace.rate, pace.now(), 1);
            // A new period has room for many at once, and each wakes the next.
            return (true, state.next());
        }
        if job.withdraw(attempt) {
            state.waiting.insert(rank, JobRef::clone(job));
        }
        (false, state.next())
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

    /// For a job that was held back before it could enter.
    pub fn pass_on(&self) -> Option<JobRef> {
        self.state.lock().next()
    }

    fn offer_room(&self, state: &mut State) -> Option<JobRef> {
        if state.returning > 0 {
            self.freed.notify_all();
        }
        state.next()
    }
}
