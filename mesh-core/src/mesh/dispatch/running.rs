//! One attempt, for code that outlasts its worker's stack or has left it: a future, a context, or a child's submission.

use std::sync::Arc;
use std::task::{Context, Poll};

use parking_lot::Mutex;

use super::here::{Here, Seat};
use crate::mesh::job::{Claim, Job, JobRef};
use crate::mesh::node::Node;
use crate::mesh::state::Shared;

pub(crate) struct Running {
    pub shared: Arc<Shared>,
    pub node: Arc<Node>,
    pub job: JobRef,
    pub claim: Claim,
    /// The child that its future last submitted past the bounds.
    pub overdraft: Mutex<Option<JobRef>>,
}

impl Running {
    /// The innermost attempt on the calling thread.
    pub fn of(here: &Here) -> Option<Running> {
        let Seat::Worker(node, _) = &here.seat else { return None };
        let (job, claim) = here.guests.borrow().last().cloned().or_else(|| here.taken.borrow().clone())?;
        Some(Running {
            shared: Arc::clone(&here.shared),
            node: Arc::clone(node),
            job,
            claim,
            overdraft: Mutex::new(None),
        })
    }

    /// The attempt of `job`, if that runs on the calling thread.
    pub fn behind(job: &Job<'_>) -> Option<Running> {
        Running::of(&*Here::get()?).filter(|run| std::ptr::eq(&run.job.header, job.run.header))
    }

    /// Whether its result is no longer wanted.
    pub fn is_cancelled(&self) -> bool {
        self.job.claim() != self.claim || self.node.life.is_dead()
    }
}

/// One future's watch on an attempt.
pub(crate) struct Vigil<'a> {
    run: &'a Running,
    number: Option<u64>,
}

impl Vigil<'_> {
    pub fn new(run: &Running) -> Vigil<'_> {
        Vigil { run, number: None }
    }

    pub fn poll_cancelled(&mut self, context: &Context<'_>) -> Poll<()> {
        self.number = Some(self.run.node.stops.enlist(self.run.job.id(), self.number, context.waker()));
        if self.run.is_cancelled() { Poll::Ready(()) } else { Poll::Pending }
    }
}

impl Drop for Vigil<'_> {
    fn drop(&mut self) {
        self.number.into_iter().for_each(|number| self.run.node.stops.dismiss(self.run.job.id(), number));
    }
}
