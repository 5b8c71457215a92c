//! The submitter's end of a job.

use std::fmt;
use std::pin::Pin;
use std::sync::{Arc, Weak};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use crate::mesh::dispatch::{outcome, wait};
use crate::mesh::error::JobError;
use crate::mesh::ids::JobId;
use crate::mesh::job::{Follows, JobRef, Typed, Waiter, follower};
use crate::mesh::observe::Progress;
use crate::mesh::state::Shared;

/// Gets a job's one outcome: by waiting, by awaiting it as a future on any runtime, or through a callback.
///
/// Dropping a ticket lets the job run; if it fails, the [failure hook](crate::Builder::on_failure) hears. A ticket may
/// outlive its mesh.
///
/// ```
/// use std::time::Duration;
///
/// let mesh = rootmesh_core::Mesh::builder().start()?;
/// let ticket = mesh.submit_fn(|_job| 6 * 7)?;
/// if !ticket.done_within(Duration::from_secs(10)) {
///     ticket.cancel();
/// }
/// assert_eq!(ticket.wait()?, 42);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Ticket<T: 'static = Vec<u8>> {
    /// `None` only while the ticket is being consumed.
    job: Option<Typed<T>>,
    mesh: Weak<Shared>,
}

impl<T> Ticket<T> {
    #[inline]
    pub(super) fn new(job: Typed<T>, mesh: Weak<Shared>) -> Ticket<T> {
        Ticket { job: Some(job), mesh }
    }

    #[inline]
    fn job(&self) -> &Typed<T> {
        self.job.as_ref().expect("whatever takes the job consumes the ticket")
    }

    #[inline]
    pub(super) fn share(&self) -> JobRef {
        Arc::clone(self.job()) as JobRef
    }

    pub(super) fn mesh(&self) -> Weak<Shared> {
        Weak::clone(&self.mesh)
    }

    /// The job's id, if it is in the store of `mesh`.
    pub(super) fn id_in_store_of(&self, mesh: &Arc<Shared>) -> Option<JobId> {
        Some(self.job().work.follows().filter(|_| self.mesh.as_ptr() == Arc::as_ptr(mesh))?.stored()?.0)
    }

    /// What the job has last [reported](crate::JobContext::progress), while it runs in this process.
    pub fn progress(&self) -> Option<Progress> {
        let mesh = self.mesh.upgrade().filter(|mesh| mesh.generation.is_current())?;
        mesh.progress.get(self.job().is_follower() && self.id_in_store_of(&mesh).is_some(), self.id())
    }

    /// The job's id.
    pub fn id(&self) -> JobId {
        self.job().id()
    }

    /// Whether the outcome is there, so that [`Ticket::wait`] will not block.
    #[inline]
    pub fn is_done(&self) -> bool {
        self.job().work.slot().is_filled() || !self.job().generation.is_current()
    }

    /// Blocks until the outcome is there, for `timeout` at most, and returns whether it is.
    #[doc(alias = "wait_timeout")]
    #[inline]
    pub fn done_within(&self, timeout: Duration) -> bool {
        self.is_done() || wait(&**self.job(), || self.share(), &self.mesh, timeout)
    }

    /// Blocks until the job has its outcome. A job may wait for another: its worker runs that job, or is stood in for.
    #[inline]
    pub fn wait(mut self) -> Result<T, JobError> {
        if let Some(result) = self.job().generation.is_current().then(|| self.job().work.slot().take_result()).flatten()
        {
            self.job = None;
            return Ok(result);
        }
        self.done_within(Duration::MAX);
        self.job.take().as_ref().map_or(Err(JobError::Taken), take_outcome)
    }

    /// Ends the job as [`JobError::Cancelled`], and returns false if it had its outcome already. A job that is running
    /// is told, and its child process is killed.
    pub fn cancel(&self) -> bool {
        self.canceller().cancel()
    }

    /// The means to cancel the job after this ticket has been given up or moved.
    pub fn canceller(&self) -> Canceller {
        self.job().work.marks().note_canceller();
        Canceller { job: self.share(), mesh: Weak::clone(&self.mesh) }
    }

    /// Gives the outcome to `callback`, on whichever thread ends the job, or on this one if it has ended. That may be
    /// a worker, which runs no other job meanwhile, so the callback should be quick.
    pub fn on_done(mut self, callback: impl FnOnce(Result<T, JobError>) + Send + 'static) {
        match self.job.take().filter(|job| job.generation.is_current()) {
            Some(job) => job.work.slot().call_back(Box::new(callback)),
            None => callback(Err(JobError::ShutDown)),
        }
    }

    /// Takes the outcome of a job that is done, once. It is for the C API, where threads share a ticket.
    #[doc(hidden)]
    #[inline]
    pub fn take_shared(&self) -> Result<T, JobError> {
        take_outcome(self.job())
    }

    /// Wakes `waker` once the job is done, and leaves the outcome here. It is for the C API too.
    #[doc(hidden)]
    pub fn wake_when_done(&self, waker: Waker) {
        if self.is_done() || !self.job().work.enlist(Waiter::Hook(waker.clone())) {
            waker.wake();
        }
    }
}

/// What the ticket of a job that was never accepted follows.
struct Nothing;

impl Follows for Nothing {
    fn handle_cancelled(&self) {}
}

impl<T: Send> Ticket<T> {
    /// For a job that was never accepted, and so has the id 0.
    pub(super) fn ended(error: JobError) -> Ticket<T> {
        let record: Typed<T> = follower(JobId(0), Nothing);
        record.abort();
        record.work.fail(error);
        Ticket::new(record, Weak::new())
    }
}

/// In a forked child, no thread is left to finish the job, and its lock may be held for ever.
#[inline]
fn take_outcome<T>(job: &Typed<T>) -> Result<T, JobError> {
    if job.generation.is_current() {
        job.work.slot().close().unwrap_or(Err(JobError::Taken))
    } else {
        Err(JobError::ShutDown)
    }
}

impl<T> Future for Ticket<T> {
    type Output = Result<T, JobError>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        if !self.is_done() && self.job().work.enlist(Waiter::Task(context.waker().clone())) {
            return Poll::Pending;
        }
        Poll::Ready(take_outcome(self.job()))
    }
}

impl<T> Drop for Ticket<T> {
    #[inline]
    fn drop(&mut self) {
        let Some(job) = self.job.take().filter(|job| job.generation.is_current()) else { return };
        let unheard = job.work.slot().close().and_then(Result::err);
        if job.is_follower() {
            if let Some(follows) = job.work.follows() {
                follows.handle_dropped(unheard);
            }
        } else if let Some(error) = unheard
            && let Some(mesh) = self.mesh.upgrade()
        {
            outcome::report_unheard(&mesh, job.id(), &mesh.handlers.get(job.handler).name, &error);
        }
    }
}

impl<T> fmt::Debug for Ticket<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ticket").field("job", &self.job.as_ref().map(|job| job.id())).finish()
    }
}

/// Cancels one job. See [`Ticket::canceller`].
#[derive(Clone)]
pub struct Canceller {
    job: JobRef,
    mesh: Weak<Shared>,
}

impl Canceller {
    /// As [`Ticket::cancel`].
    pub fn cancel(&self) -> bool {
        self.job.generation.is_current() && outcome::cancel(self.mesh.upgrade().as_deref(), &self.job)
    }
}

impl fmt::Debug for Canceller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Canceller").field("job", &self.job.id()).finish()
    }
}
