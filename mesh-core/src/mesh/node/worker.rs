//! One worker thread, as others see it.

use std::sync::{Arc, OnceLock};

use super::board::Sleeper;
use super::duty::Duty;
use crate::mesh::ids::JobId;
use crate::mesh::job::Claim;
use crate::mesh::sync::{AtomicBool, AtomicU64, Latch, Ordering::SeqCst};

#[derive(Default)]
pub(crate) struct Worker {
    pub duty: Arc<Duty>,
    pub sleeper: Arc<Sleeper>,
    /// The number of the attempt that it is running.
    pub attempt: AtomicU64,
    /// The children that it is running inside that attempt, the innermost last.
    pub guests: Latch<Vec<(JobId, Claim)>>,
    pub is_stand_in: bool,
    /// What listeners know it by.
    pub number: OnceLock<u64>,
    /// Written under the lock of the mesh's waits.
    resting: AtomicBool,
    /// The task in which it was last found stuck, and one too many to abandon.
    pub overdue: AtomicU64,
}

impl Worker {
    pub fn new(is_stand_in: bool) -> Arc<Worker> {
        Arc::new(Worker { is_stand_in, ..Worker::default() })
    }

    pub fn is_on_duty(&self) -> bool {
        !self.resting.load(SeqCst)
    }

    pub fn is_overdue(&self) -> bool {
        self.duty.job().is_some_and(|job| job.0 == self.overdue.load(SeqCst))
    }

    pub fn call_to_duty(&self) {
        self.resting.store(false, SeqCst);
        self.sleeper.nudge();
    }

    pub fn rest(&self) {
        self.resting.store(true, SeqCst);
    }
}
