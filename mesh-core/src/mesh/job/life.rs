//! What a running job needs of its node: whether it still lives, and a tie for child processes that die with it.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use crate::mesh::ids::{Holder, JobId};
use crate::mesh::sync::{AtomicU8, Ordering};
use crate::platform::ProcessGroup;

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
    pub fn tie(&self, group: ProcessGroup) -> Arc<Tether> {
        let tether = Arc::new(Tether(Mutex::new(Tied { group: Some(group), job: None })));
        let mut children = self.children.lock();
        children.retain(|child| child.strong_count() > 0);
        children.push(Arc::downgrade(&tether));
        tether
    }

    /// Kills the child that works for `job`, or with `None` every child.
    pub fn kill_children(&self, job: Option<JobId>) {
        let children: Vec<_> = self.children.lock().iter().filter_map(Weak::upgrade).collect();
        for child in children {
            let mut tied = child.0.lock();
            if job.is_none() || tied.job == job {
                tied.group = None;
            }
        }
    }
}

struct Tied {
    /// Dropping it kills the group.
    group: Option<ProcessGroup>,
    job: Option<JobId>,
}

/// Lets another thread kill a child process.
///
/// A worker assigns the job and then checks for cancellation; a killer cancels and then looks for the job. So one of
/// them sees the other, and a kill never hits a child that has gone on to its next job.
pub(crate) struct Tether(Mutex<Tied>);

impl Tether {
    /// Says which job the child works for now, and returns whether it has been spared so far.
    pub fn assign(&self, job: Option<JobId>) -> bool {
        let mut tied = self.0.lock();
        tied.job = job;
        tied.group.is_some()
    }

    pub fn kill(&self) {
        self.0.lock().group = None;
    }
}
