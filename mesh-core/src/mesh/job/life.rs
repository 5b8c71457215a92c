//! What a running job needs of its node: whether it still lives, and a tie for child processes that die with it.

use std::sync::{Arc, Weak};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::mesh::ids::{Holder, JobId};
use crate::mesh::sync::{AtomicU8, Ordering};
use crate::platform::{GRACE, ProcessGroup};

/// Beyond the grace: for a worker process to see its input end, and for a killed group to go.
const SLACK: Duration = Duration::from_millis(1500);

/// What a node's workers are to do. A node goes to and fro between the first two, and otherwise only forward.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    /// Sleep: the node is a root, or has not joined yet.
    Standby,
    /// Run jobs.
    Serving,
    /// Finish the running job, then end.
    Leaving,
    /// End; any result is dropped.
    Dead,
}

pub(crate) struct Life {
    pub holder: Holder,
    stage: AtomicU8,
    children: Mutex<Vec<Weak<Tether>>>,
}

impl Life {
    pub fn new(holder: Holder) -> Life {
        Life { holder, stage: AtomicU8::new(Stage::Standby as u8), children: Mutex::default() }
    }

    #[inline]
    pub fn stage(&self) -> Stage {
        match self.stage.load(Ordering::SeqCst) {
            0 => Stage::Standby,
            1 => Stage::Serving,
            2 => Stage::Leaving,
            _ => Stage::Dead,
        }
    }

    #[inline]
    pub fn is_dead(&self) -> bool {
        self.stage() == Stage::Dead
    }

    /// Called under the registry's lock.
    pub fn enter(&self, stage: Stage) {
        self.stage.store(stage as u8, Ordering::SeqCst);
    }

    /// Ties a new child process to this node.
    pub fn tie(&self, group: Arc<ProcessGroup>) -> Arc<Tether> {
        let tether = Arc::new(Tether { group, job: Mutex::new(None) });
        let mut children = self.children.lock();
        children.retain(|child| child.strong_count() > 0);
        children.push(Arc::downgrade(&tether));
        tether
    }

    fn children(&self) -> Vec<Arc<Tether>> {
        self.children.lock().iter().filter_map(Weak::upgrade).collect()
    }

    /// Sends `SIGTERM` to the child that works for `job`, or with `None` for any job. It never waits: the child's
    /// worker follows with `SIGKILL`.
    pub fn terminate_children(&self, job: Option<JobId>) {
        for child in self.children() {
            let own = child.job.lock();
            if own.is_some() && (job.is_none() || *own == job) {
                child.group.terminate();
            }
        }
    }

    /// Kills the children that wait for a job, since their workers may be stuck in other code.
    pub fn kill_idle_children(&self) {
        self.children().iter().filter(|child| child.job.lock().is_none()).for_each(|child| child.group.kill());
    }

    /// Whether a worker is seeing the child of `job` to its end, which takes a bounded time.
    pub fn is_ending_child_of(&self, job: JobId) -> bool {
        self.children().iter().any(|child| *child.job.lock() == Some(job) && !child.group.is_spared())
    }

    /// Gives the workers of dead nodes the time to end their children, and kills those that are left.
    pub fn await_children<'a>(lives: impl Iterator<Item = &'a Life>) {
        let start = Instant::now();
        for life in lives {
            while !life.children().is_empty() && start.elapsed() < GRACE + SLACK {
                thread::sleep(Duration::from_millis(1));
            }
            life.children().iter().for_each(|child| child.group.kill());
        }
    }
}

/// Lets another thread signal a child process.
///
/// A worker assigns the job and then checks for cancellation; a canceller cancels and then looks for the job. So one of
/// them sees the other, and a signal never hits a child that has gone on to its next job.
pub(crate) struct Tether {
    group: Arc<ProcessGroup>,
    job: Mutex<Option<JobId>>,
}

impl Tether {
    /// Says which job the child works for now.
    pub fn assign(&self, job: Option<JobId>) {
        *self.job.lock() = job;
    }
}
