//! Holds back the jobs of a handler that is paused.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use parking_lot::Mutex;

use crate::mesh::ids::JobId;
use crate::mesh::job::{Claim, JobRef};

/// The flag changes only under the lock, so no job is left behind by a resumption. A model checker need not see either.
#[derive(Default)]
pub(crate) struct Pause {
    is_on: AtomicBool,
    held: Mutex<BTreeMap<JobId, JobRef>>,
}

impl Pause {
    #[inline]
    pub fn is_on(&self) -> bool {
        self.is_on.load(SeqCst)
    }

    /// Returns the jobs that are free again, for the caller to route.
    pub fn set(&self, is_on: bool) -> Vec<JobRef> {
        let mut held = self.held.lock();
        self.is_on.store(is_on, SeqCst);
        if is_on { Vec::new() } else { std::mem::take(&mut *held).into_values().collect() }
    }

    /// Takes the job from `attempt`, which must then not run. Returns false if the pause is over.
    pub fn hold(&self, job: &JobRef, attempt: Claim) -> bool {
        let mut held = self.held.lock();
        if self.is_on() && job.withdraw(attempt) {
            held.insert(job.id(), JobRef::clone(job));
        }
        self.is_on()
    }

    /// For a job that ended without running.
    pub fn forget(&self, job: JobId) {
        let forgotten = self.is_on().then(|| self.held.lock().remove(&job));
        drop(forgotten);
    }

    pub fn jobs(&self) -> u64 {
        if self.is_on() { self.held.lock().len() as u64 } else { 0 }
    }
}
