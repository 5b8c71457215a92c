//! What a thread of the mesh is doing.

use crate::mesh::ids::JobId;
use crate::mesh::sync::{AtomicBool, AtomicU64, Ordering};

/// Whether a thread is in a user's code, from which it may never return.
#[derive(Default)]
pub(crate) struct Duty {
    /// 0 while it is in the mesh's own code. On a worker, the id of its job.
    task: AtomicU64,
    abandoned: AtomicBool,
}

impl Duty {
    /// A task that is not a job.
    pub const OTHER: u64 = u64::MAX;
    /// A destructor or callback.
    pub const CLEAN_UP: u64 = u64::MAX - 1;

    #[inline]
    pub fn perform<T>(&self, task: u64, body: impl FnOnce() -> T) -> T {
        self.task.store(task, Ordering::Relaxed);
        let value = body();
        self.task.store(0, Ordering::Relaxed);
        value
    }

    /// For the end of the thread, when the destructors of its own values run.
    pub fn begin_clean_up(&self) {
        self.task.store(Duty::CLEAN_UP, Ordering::Relaxed);
    }

    pub fn task(&self) -> u64 {
        self.task.load(Ordering::Relaxed)
    }

    pub fn job(&self) -> Option<JobId> {
        Some(JobId(self.task())).filter(|job| (1..Duty::CLEAN_UP).contains(&job.0))
    }

    pub fn abandon(&self) {
        self.abandoned.store(true, Ordering::SeqCst);
    }

    #[inline]
    pub fn is_abandoned(&self) -> bool {
        self.abandoned.load(Ordering::SeqCst)
    }
}
