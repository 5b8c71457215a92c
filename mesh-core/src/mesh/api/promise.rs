//! Tickets for jobs that run outside a mesh.

use std::fmt;
use std::sync::{Arc, Weak};

use super::ticket::{Canceller, Ticket, Typed};
use crate::mesh::error::JobError;
use crate::mesh::ids::{Holder, JobId};
use crate::mesh::job::{Attempt, Header, Input, JobRef, Named, Task};
use crate::mesh::state::Shared;

struct Elsewhere<F> {
    on_cancel: F,
    original: Option<JobRef>,
}

impl<T, F: Fn() + Send + Sync + 'static> Input<T> for Elsewhere<F> {
    const FOLLOWS: bool = true;

    fn call(&self, _: &Attempt<'_>, _: Named<'_>) -> Result<T, JobError> {
        unreachable!("a promise's job is never routed")
    }

    fn cancelled(&self) {
        (self.on_cancel)();
    }

    fn original(&self) -> Option<JobRef> {
        self.original.clone()
    }
}

/// The other end of a [`Ticket`] whose job runs somewhere else, such as in another process.
///
/// Dropping it unfulfilled ends the job as [`JobError::ShutDown`].
pub struct Promise<T: 'static = Vec<u8>>(Typed<T>);

impl<T: Send> Promise<T> {
    /// A promise and its ticket. If the ticket is cancelled first, `on_cancel` runs on the thread that cancels it.
    pub fn new(id: JobId, on_cancel: impl Fn() + Send + Sync + 'static) -> (Promise<T>, Ticket<T>) {
        Promise::of(Weak::new(), 0, id, Elsewhere { on_cancel, original: None })
    }

    /// A promise whose ticket follows a job of `mesh`.
    pub(super) fn following(mesh: &Arc<Shared>, job: &JobRef) -> (Promise<T>, Ticket<T>) {
        let canceller = Canceller { job: JobRef::clone(job), mesh: Arc::downgrade(mesh) };
        let input = Elsewhere { on_cancel: move || _ = canceller.cancel(), original: Some(JobRef::clone(job)) };
        Promise::of(Arc::downgrade(mesh), job.handler, job.id(), input)
    }

    fn of(mesh: Weak<Shared>, handler: u16, id: JobId, input: impl Input<T>) -> (Promise<T>, Ticket<T>) {
        let job: Typed<T> = Task::record(Header::new(handler, 0, None), input);
        job.set_id(id);
        job.pass(Holder::NOBODY, Holder::ELSEWHERE);
        (Promise(Arc::clone(&job)), Ticket::new(job, mesh))
    }

    /// Whether the ticket is still held, or has a callback.
    #[doc(hidden)]
    pub fn is_awaited(&self) -> bool {
        !self.0.work.slot().is_closed()
    }

    /// Gives the ticket its outcome, unless it has been cancelled. If the ticket was dropped, an error comes back for the
    /// caller to report.
    pub fn fulfil(self, outcome: Result<T, JobError>) -> Option<JobError> {
        self.end(outcome)
    }
}

impl<T> Promise<T> {
    fn end(&self, outcome: Result<T, JobError>) -> Option<JobError> {
        self.0.abort()?;
        self.0.work.release();
        self.0.work.slot().fill(outcome)
    }
}

impl<T> Drop for Promise<T> {
    fn drop(&mut self) {
        self.end(Err(JobError::ShutDown));
    }
}

impl<T> fmt::Debug for Promise<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Promise").field("job", &self.0.id()).finish()
    }
}
