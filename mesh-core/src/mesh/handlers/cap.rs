//! A limit on how many of a handler's jobs run at once.
//!
//! A job that finds the cap reached leaves its node and waits here. Each method returns a waiting job for the caller
//! to route again whenever there may be room for one, so none is forgotten; one that was woken in vain comes back.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::mesh::ids::JobId;
use crate::mesh::job::{Claim, JobRef, Priority};
use crate::mesh::sync::Mutex;

type Rank = (Reverse<Priority>, JobId);

fn rank(job: &JobRef) -> Rank {
    (Reverse(job.priority), job.id())
}

struct State {
    room: usize,
    waiting: BTreeMap<Rank, JobRef>,
}

impl State {
    fn next(&mut self) -> Option<JobRef> {
        if self.room > 0 { self.waiting.pop_first().map(|(_, job)| job) } else { None }
    }
}

pub(crate) struct Cap(Mutex<State>);

impl Cap {
    pub fn new(limit: usize) -> Cap {
        Cap(Mutex::new(State { room: limit, waiting: BTreeMap::new() }))
    }

    /// Lets `attempt` run, unless there is no room or another job has the better right to it.
    pub fn enter(&self, job: &JobRef, attempt: Claim) -> Result<(), Option<JobRef>> {
        let mut state = self.0.lock();
        if state.room > 0 && state.waiting.first_key_value().is_none_or(|(first, _)| rank(job) < *first) {
            state.room -= 1;
            return Ok(());
        }
        if job.withdraw(attempt) {
            state.waiting.insert(rank(job), JobRef::clone(job));
        }
        Err(state.next())
    }

    pub fn leave(&self) -> Option<JobRef> {
        let mut state = self.0.lock();
        state.room += 1;
        state.next()
    }

    /// For a job that ended without running. It may have been the one woken for the free room.
    pub fn forget(&self, job: &JobRef) -> Option<JobRef> {
        let mut state = self.0.lock();
        state.waiting.remove(&rank(job));
        state.next()
    }
}
