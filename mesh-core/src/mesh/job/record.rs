//! A job's one allocation: its header, its input and the slot for its outcome.
//!
//! Lists may keep a finished job for a while, and drop it under a lock. That is cheap and safe because the input is
//! freed when the job is done, and the outcome by the ticket: what is left has no user's destructor.

use std::ops::Deref;
use std::sync::Arc;

use super::claim::Header;
use super::context::{Attempt, Job};
use super::slot::{Marks, Slot, Waiter};
use crate::mesh::error::JobError;
use crate::mesh::ids::JobId;
use crate::mesh::sync::RwLock;
use crate::panics;

pub(crate) struct Record<W: ?Sized> {
    pub header: Header,
    pub work: W,
}

impl<W: ?Sized> Deref for Record<W> {
    type Target = Header;

    #[inline]
    fn deref(&self) -> &Header {
        &self.header
    }
}

pub(crate) type JobRef = Arc<Record<dyn Work>>;
pub(crate) type Typed<T> = Arc<Record<dyn Yields<T>>>;

/// The named handler of a job, bound to the state of the worker that runs it.
pub(crate) type Named<'a> = &'a mut dyn FnMut(&Job<'_>) -> Result<Vec<u8>, JobError>;

/// A job of any type, as the mesh sees it.
pub(crate) trait Work: Send + Sync {
    /// Runs one attempt. If that gives a result, `commit` decides whether it is the job's outcome.
    fn run(&self, attempt: &Attempt<'_>, handler: Named<'_>, commit: &dyn Fn() -> bool) -> Result<(), JobError>;

    /// Delivers the result of a named job that is done, for an attempt that has outlasted [`Work::run`].
    fn succeed(&self, result: Vec<u8>);

    /// Delivers the outcome of a job that is done. Gives it back if there is no ticket left to hear it.
    fn fail(&self, error: JobError) -> Option<JobError>;

    /// Delivers the outcome of a job that is done, or gives it back if that would run a user's code.
    fn offer(&self, error: JobError) -> Option<JobError>;

    /// Frees the input of a job that is done, unless an attempt is still using it. That attempt calls this again.
    fn release(&self);

    /// See [`Input::follows`].
    fn follows(&self) -> Option<Arc<dyn Follows>>;

    /// A copy of the payload of a named job, until it is freed.
    fn payload(&self) -> Option<Arc<[u8]>>;

    fn marks(&self) -> &Marks;

    /// See [`Slot::is_held`].
    fn is_held(&self) -> bool;

    fn is_filled(&self) -> bool;

    /// See [`Slot::enlist`].
    fn enlist(&self, waiter: Waiter) -> bool;
}

/// A job as its ticket sees it.
pub(crate) trait Yields<T>: Work {
    fn slot(&self) -> &Slot<T>;
}

/// What a job is made from.
pub(crate) trait Input<T>: Send + Sync + 'static {
    /// Whether it is freed as soon as its job has failed.
    const IS_RELEASED: bool = true;

    fn call(&self, run: &Attempt<'_>, handler: Named<'_>) -> Result<T, JobError>;

    /// For a [follower](super::follower), the job that it stands for.
    fn follows(&self) -> Option<Arc<dyn Follows>> {
        None
    }

    fn payload(&self) -> Option<&[u8]> {
        None
    }

    /// For a named job, the bytes themselves.
    fn result_from(_bytes: Vec<u8>) -> Option<T> {
        None
    }
}

/// A job that runs under another record than its ticket's. It hears what becomes of that ticket.
pub(crate) trait Follows: Send + Sync + 'static {
    fn handle_cancelled(&self);

    /// `unheard` is the failure that the ticket held.
    fn handle_dropped(&self, _unheard: Option<JobError>) {}

    /// A worker of its mesh has begun to wait for it, or with `false` has stopped.
    fn handle_awaited(&self, _begun: bool) {}

    /// The name of its handler, if it is kept.
    fn handler(&self) -> Option<&str> {
        None
    }

    /// Its id and its handler, if it is in the store of the ticket's mesh.
    fn stored(&self) -> Option<(JobId, Arc<str>)> {
        None
    }

    /// Whether it was put in that store as a step.
    fn is_stored_step(&self) -> bool {
        false
    }

    /// Its own record, if it runs in the ticket's mesh.
    fn original(&self) -> Option<JobRef> {
        None
    }
}

/// How a record holds its input.
trait Holds: Send + Sync + 'static {
    type Input;

    /// `None` once the input has been freed.
    fn with<R>(&self, look: impl FnOnce(&Self::Input) -> R) -> Option<R>;

    /// See [`Work::release`].
    fn release(&self);
}

/// An input with no destructor. It is never freed before its record, so it needs no lock.
struct Plain<I>(I);

impl<I: Send + Sync + 'static> Holds for Plain<I> {
    type Input = I;

    #[inline]
    fn with<R>(&self, look: impl FnOnce(&I) -> R) -> Option<R> {
        Some(look(&self.0))
    }

    fn release(&self) {}
}

/// Attempts share it, since one on a dead node may still be running when the next begins. Nobody ever waits for this
/// lock but to drop the input.
impl<I: Send + Sync + 'static> Holds for RwLock<Option<I>> {
    type Input = I;

    #[inline]
    fn with<R>(&self, look: impl FnOnce(&I) -> R) -> Option<R> {
        self.read().as_ref().map(look)
    }

    #[inline]
    fn release(&self) {
        let input = self.try_write().and_then(|mut input| input.take());
        panics::contain("a job's destructor", || drop(input));
    }
}

struct Body<H, T> {
    input: H,
    slot: Slot<T>,
}

#[inline(always)]
pub(crate) fn record<I: Input<T>, T: Send + 'static>(header: Header, input: I) -> Typed<T> {
    if const { std::mem::needs_drop::<I>() } {
        Arc::new(Record { header, work: Body { input: RwLock::new(Some(input)), slot: Slot::new() } })
    } else {
        Arc::new(Record { header, work: Body { input: Plain(input), slot: Slot::new() } })
    }
}

impl<H: Holds<Input: Input<T>>, T: Send> Work for Body<H, T> {
    fn run(&self, attempt: &Attempt<'_>, handler: Named<'_>, commit: &dyn Fn() -> bool) -> Result<(), JobError> {
        let value = self.input.with(|input| input.call(attempt, handler)).ok_or(JobError::Cancelled)??;
        if commit() {
            self.release();
            self.slot.fill(Ok(value));
        }
        Ok(())
    }

    fn succeed(&self, result: Vec<u8>) {
        self.release();
        self.slot.fill(Ok(H::Input::result_from(result).expect("only a named job is async")));
    }

    fn fail(&self, error: JobError) -> Option<JobError> {
        if H::Input::IS_RELEASED {
            self.release();
        }
        self.slot.fill(Err(error))
    }

    fn offer(&self, error: JobError) -> Option<JobError> {
        self.slot.offer(Err(error))?.err()
    }

    #[inline]
    fn release(&self) {
        self.input.release();
    }

    fn follows(&self) -> Option<Arc<dyn Follows>> {
        self.input.with(Input::follows)?
    }

    fn payload(&self) -> Option<Arc<[u8]>> {
        self.input.with(|input| input.payload().map(Arc::from))?
    }

    fn marks(&self) -> &Marks {
        &self.slot.marks
    }

    fn is_held(&self) -> bool {
        self.slot.is_held()
    }

    fn is_filled(&self) -> bool {
        self.slot.is_filled()
    }

    fn enlist(&self, waiter: Waiter) -> bool {
        self.slot.enlist(waiter)
    }
}

impl<H: Holds<Input: Input<T>>, T: Send> Yields<T> for Body<H, T> {
    fn slot(&self) -> &Slot<T> {
        &self.slot
    }
}
