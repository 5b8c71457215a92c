//! The submitter's end of a job.
//!
//! C holds a ticket as one count of an `Arc`. A callback or queue holds another until the job ends, so the user may go
//! on using the ticket, or free it at once.

use std::mem::MaybeUninit;
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::task::Wake;

use parking_lot::Mutex;
use rootmesh_core::{JobError, Mesh, Promise, Ticket};

use super::job::{Cause, Output};
use super::step::{Follower, Step};
use crate::arguments::{duration, need, offer};
use crate::status::{Answer, Failure, ROOTMESH_PENDING, guard, rootmesh_status};

/// A Rust ticket of either type.
pub(crate) enum Source {
    Named(Ticket),
    /// Only a function that was submitted as a step has the second part.
    Function(Ticket<Output>, Option<Arc<Step>>),
}

macro_rules! either {
    ($handle:expr, $ticket:ident => $call:expr) => {
        match &$handle.source {
            Source::Named($ticket) => $call,
            Source::Function($ticket, _) => $call,
        }
    };
}
pub(super) use either;

/// Gets a job's one outcome. It may outlive its mesh.
pub struct rootmesh_ticket {
    pub(super) source: Source,
    outcome: OnceLock<Result<Output, Box<JobError>>>,
    watched: AtomicBool,
    /// Whoever adds the first has the ticket woken when its job ends.
    followers: Mutex<Vec<Follower>>,
}

impl Source {
    /// The handle that `rootmesh_ticket_free` takes.
    #[inline]
    pub fn into_handle(self) -> *mut rootmesh_ticket {
        let (outcome, watched, followers) = Default::default();
        let ticket = rootmesh_ticket { source: self, outcome, watched, followers };
        Arc::into_raw(Arc::new(ticket)).cast_mut()
    }
}

/// An entry that submits one job. With no place for the ticket, the job runs unwatched.
#[inline]
pub(crate) fn give_ticket(
    mut out: Option<&mut MaybeUninit<*mut rootmesh_ticket>>,
    submit: impl FnOnce() -> Answer<Source>,
) -> rootmesh_status {
    offer(out.as_deref_mut(), ptr::null_mut());
    guard(|| submit().map(|source| _ = out.map(|out| out.write(source.into_handle()))))
}

/// The places for a batch's tickets, each set to null; none if `tickets` is null.
///
/// # Safety
/// Unless it is null, `tickets` has room for `count` pointers, which nothing else uses during `'a`.
pub(crate) unsafe fn empty_places<'a>(
    tickets: *mut *mut rootmesh_ticket,
    count: usize,
) -> &'a mut [MaybeUninit<*mut rootmesh_ticket>] {
    if tickets.is_null() {
        return &mut [];
    }
    // SAFETY: the caller's promise.
    let places = unsafe { std::slice::from_raw_parts_mut(tickets.cast(), count) };
    places.fill(MaybeUninit::new(ptr::null_mut()));
    places
}

impl rootmesh_ticket {
    #[inline]
    pub(super) fn outcome_within(&self, timeout: u64) -> Answer<&Result<Output, Box<JobError>>> {
        if !either!(self, ticket => ticket.done_within(duration(timeout))) {
            return Err(Failure::new(ROOTMESH_PENDING, format_args!("the job has no outcome after {timeout} ms")));
        }
        Ok(self.outcome.get_or_init(|| match &self.source {
            Source::Named(ticket) => Ok(Output::Written(ticket.take_shared()?)),
            Source::Function(ticket, _) => Ok(ticket.take_shared()?),
        }))
    }

    /// What the function that failed, here or in a job that this one follows, gave as its cause.
    pub(super) fn cause(&self) -> Option<Arc<Cause>> {
        let Source::Function(_, Some(step)) = &self.source else { return None };
        matches!(self.failure()?, JobError::Failed { .. }).then(|| step.cause())?
    }

    pub(super) fn failure(&self) -> Option<&JobError> {
        self.is_done().then(|| self.outcome_within(0).ok()?.as_ref().err().map(|error| &**error))?
    }

    fn is_done(&self) -> bool {
        either!(self, ticket => ticket.is_done())
    }

    pub(super) fn has_succeeded(&self) -> bool {
        self.is_done() && self.failure().is_none()
    }

    pub(super) fn mesh(&self) -> Option<Mesh> {
        either!(self, ticket => Mesh::of_ticket(ticket))
    }

    pub(super) fn relay(&self) -> (Promise, Ticket) {
        either!(self, ticket => ticket.relay())
    }

    /// Tells `follower`, which stands for `step` of `mesh`, the outcome: at once if it is there.
    pub(super) fn add_follower<T>(self: &Arc<Self>, mesh: &Mesh, step: &Ticket<T>, follower: Follower) {
        if self.is_done() {
            return self.tell(follower);
        }
        either!(self, ticket => mesh.hand_over(ticket, step));
        let mut followers = self.followers.lock();
        followers.push(follower);
        let is_first = followers.len() == 1;
        drop(followers);
        if is_first {
            either!(self, ticket => ticket.wake_when_done(Arc::clone(self).into()));
        }
    }

    fn tell(&self, follower: Follower) {
        match self.outcome_within(0) {
            Ok(Ok(output)) => follower.handle_result(output.bytes()),
            Ok(Err(error)) => follower.handle_failure(error, self.cause()),
            Err(_) => unreachable!("a follower is told only of a job that is done"),
        }
    }
}

impl Wake for rootmesh_ticket {
    fn wake(self: Arc<Self>) {
        let followers = std::mem::take(&mut *self.followers.lock());
        followers.into_iter().for_each(|follower| self.tell(follower));
    }
}

/// Another count of the handle called `name`.
///
/// # Safety
/// `ticket` is null, or a handle that has not been freed.
#[inline]
pub(super) unsafe fn share(ticket: *const rootmesh_ticket, name: &str) -> Answer<Arc<rootmesh_ticket>> {
    need((!ticket.is_null()).then_some(()), name)?;
    // SAFETY: a handle is a count of an `Arc`, and this takes another.
    Ok(unsafe {
        Arc::increment_strong_count(ticket);
        Arc::from_raw(ticket)
    })
}

struct Watcher<F>(Mutex<Option<F>>);

impl<F: FnOnce() + Send + 'static> Wake for Watcher<F> {
    fn wake(self: Arc<Self>) {
        let tell = self.0.lock().take();
        tell.into_iter().for_each(|tell| tell());
    }
}

/// Calls `tell` once the job is done.
///
/// # Safety
/// `ticket` is null, or a handle that has not been freed.
pub(super) unsafe fn watch(
    ticket: *const rootmesh_ticket,
    tell: impl FnOnce(&rootmesh_ticket) + Send + 'static,
) -> Answer {
    // SAFETY: the caller's promise.
    let ticket = unsafe { share(ticket, "ticket") }?;
    if ticket.watched.swap(true, Ordering::Relaxed) {
        return Err(Failure::invalid("this ticket has a callback or a queue already, and can have only one"));
    }
    let held = Arc::clone(&ticket);
    let watcher = Arc::new(Watcher(Mutex::new(Some(move || tell(&held)))));
    either!(ticket, ticket => ticket.wake_when_done(watcher.into()));
    Ok(())
}
