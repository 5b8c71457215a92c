//! Tickets for jobs that run outside a mesh.

use std::fmt;
use std::sync::{Arc, Weak};

use super::ticket::Ticket;
use crate::mesh::error::JobError;
use crate::mesh::ids::JobId;
use crate::mesh::job::{Follows, Typed, follower};

struct OnCancel<F>(F);

impl<F: Fn() + Send + Sync + 'static> Follows for OnCancel<F> {
    fn handle_cancelled(&self) {
        self.0();
    }
}

/// What a ticket follows that stands for another: the same job, if that is in a store.
struct Relayed(Option<(JobId, Arc<str>)>);

impl Follows for Relayed {
    fn handle_cancelled(&self) {}

    fn stored(&self) -> Option<(JobId, Arc<str>)> {
        self.0.clone()
    }
}

impl<T> Ticket<T> {
    /// A second ticket for a step to consume, and the promise through which this one's holder gives it the outcome. It
    /// is for the C API, where many steps may follow one ticket.
    #[doc(hidden)]
    pub fn relay(&self) -> (Promise, Ticket) {
        let job = follower(self.id(), Relayed(self.share().work.follows().and_then(|job| job.stored())));
        (Promise(Arc::clone(&job)), Ticket::new(job, self.mesh()))
    }
}

/// The other end of a [`Ticket`] whose job runs somewhere else, such as in another process.
///
/// Dropping it unfulfilled ends the job as [`JobError::ShutDown`].
pub struct Promise<T: 'static = Vec<u8>>(Typed<T>);

impl<T: Send> Promise<T> {
    /// A promise and its ticket. If the ticket is cancelled first, `on_cancel` runs on the thread that cancels it.
    pub fn new(id: JobId, on_cancel: impl Fn() + Send + Sync + 'static) -> (Promise<T>, Ticket<T>) {
        let job = follower(id, OnCancel(on_cancel));
        (Promise(Arc::clone(&job)), Ticket::new(job, Weak::new()))
    }

    /// Gives the ticket its outcome, unless it has been cancelled. If the ticket was dropped, an error comes back for the
    /// caller to report.
    pub fn fulfil(self, outcome: Result<T, JobError>) -> Option<JobError> {
        self.end(outcome)
    }
}

impl<T> Promise<T> {
    /// Whether its ticket is still held.
    pub(super) fn is_awaited(&self) -> bool {
        !self.0.work.slot().is_closed()
    }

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
