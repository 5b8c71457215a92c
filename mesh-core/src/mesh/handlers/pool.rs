//! The worker processes that all workers of a mesh share.
//!
//! The handler's cap keeps jobs away while all are busy. A job waits here only for a child that is being ended, after
//! its run has lost its place under that cap.

use std::thread;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use super::resident::Resident;
use crate::mesh::job::Job;
use crate::platform::GRACE;

/// How often a job that waits looks whether it has been cancelled.
const GLANCE: Duration = Duration::from_millis(10);

#[derive(Default)]
struct State {
    /// The one that worked last is last, so that no more are kept warm than the load needs.
    idle: Vec<Resident>,
    lent: usize,
    is_closed: bool,
}

pub(super) struct Pool {
    size: usize,
    state: Mutex<State>,
    returned: Condvar,
}

/// One of the pool's places, with its child if it has one. Dropping it gives both back.
pub(super) struct Loan<'a> {
    pool: &'a Pool,
    pub resident: Option<Resident>,
}

impl Pool {
    pub fn new(size: usize) -> Pool {
        Pool { size, state: Mutex::default(), returned: Condvar::new() }
    }

    /// `None` if the job is cancelled first.
    pub fn lend(&self, job: &Job<'_>) -> Option<Loan<'_>> {
        let mut state = self.state.lock();
        while !job.is_cancelled() {
            if state.lent < self.size {
                state.lent += 1;
                return Some(Loan { pool: self, resident: state.idle.pop() });
            }
            self.returned.wait_for(&mut state, GLANCE);
        }
        None
    }

    /// Ends every child, once the mesh has ended their jobs.
    pub fn close(&self) {
        let mut state = self.state.lock();
        state.is_closed = true;
        let idle = std::mem::take(&mut state.idle);
        drop(state);
        // Each may take its whole grace. One that is refused a thread is dropped on this one.
        thread::scope(|scope| {
            idle.into_iter().for_each(|resident| _ = thread::Builder::new().spawn_scoped(scope, || drop(resident)));
        });
        self.returned.wait_while_until(&mut self.state.lock(), |state| state.lent > 0, Instant::now() + 2 * GRACE);
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        let mut state = self.pool.state.lock();
        if let Some(mut resident) = self.resident.take() {
            resident.tied.untie();
            if state.is_closed {
                parking_lot::MutexGuard::unlocked(&mut state, || drop(resident));
            } else {
                state.idle.push(resident);
            }
        }
        state.lent -= 1;
        self.pool.returned.notify_all();
    }
}
