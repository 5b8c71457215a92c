//! Jobs that are counted, awaited and cancelled together.

use std::any::Any;
use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::promise::Promise;
use super::ticket::{Canceller, Ticket};
use crate::mesh::dispatch::outcome;
use crate::mesh::error::JobError;
use crate::mesh::ids::JobId;
use crate::mesh::job::{Follows, Heritage, JobOptions, JobRef, Typed, follower};
use crate::mesh::state::Shared;

/// How the jobs of a [`Group`] stand.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GroupCounts {
    /// Jobs that have no outcome yet.
    pub unfinished: u64,
    /// Jobs that ended with a result.
    pub succeeded: u64,
    /// Jobs that were cancelled.
    pub cancelled: u64,
    /// Jobs that ended in any other way.
    pub failed: u64,
}

#[derive(Default)]
struct State {
    counts: GroupCounts,
    unfinished: HashMap<u64, Canceller>,
    arrivals: u64,
    is_cancelled: bool,
    waiters: Vec<Promise<GroupCounts>>,
}

/// Jobs that are counted, awaited and cancelled together, along with all that they submit. It is a cheap handle.
///
/// A group lives in the memory of one process. With a store its named jobs outlive it, and it covers the children of
/// those that run in this process.
///
/// ```
/// use rootmesh_core::{JobOptions, Mesh};
///
/// let mesh = Mesh::builder().start()?;
/// let group = mesh.group();
/// for n in 0..10 {
///     mesh.with(JobOptions::new().group(&group)).submit_fn(move |_job| n * n)?;
/// }
/// assert_eq!(group.wait().succeeded, 10);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Group(Arc<Mutex<State>>);

impl JobOptions {
    /// Makes the job a member of `group`, and not of its parent's.
    pub fn group(mut self, group: &Group) -> JobOptions {
        self.heritage = Some(Heritage::of_group(Arc::clone(&group.0) as _));
        self
    }
}

impl Group {
    pub(super) fn new() -> Group {
        Group(Arc::default())
    }

    pub(super) fn from_any(group: Arc<dyn Any + Send + Sync>) -> Option<Group> {
        group.downcast().ok().map(Group)
    }

    /// How its jobs stand now.
    pub fn counts(&self) -> GroupCounts {
        self.0.lock().counts
    }

    /// Cancels its unfinished jobs, and all that are submitted to it from now on. Those end at once, with the id 0.
    pub fn cancel(&self) {
        let mut state = self.0.lock();
        state.is_cancelled = true;
        let mut jobs: Vec<_> = state.unfinished.iter().map(|(&arrival, job)| (arrival, job.clone())).collect();
        drop(state);
        // Newest first, so that a job that is cancelled makes no room for another.
        jobs.sort_by_key(|(arrival, _)| std::cmp::Reverse(*arrival));
        jobs.into_iter().for_each(|(_, job)| _ = job.cancel());
    }

    /// Whether it has been cancelled.
    pub fn is_cancelled(&self) -> bool {
        self.0.lock().is_cancelled
    }

    /// Blocks until none of its jobs is unfinished. One of those jobs must not call this.
    pub fn wait(&self) -> GroupCounts {
        self.quiet().wait().unwrap_or_else(|_| self.counts())
    }

    /// As [`Group::wait`], for `timeout` at most. Returns whether none is unfinished.
    pub fn done_within(&self, timeout: Duration) -> bool {
        self.quiet().done_within(timeout)
    }

    /// As [`Group::wait`], but blocks no thread.
    pub async fn wait_async(&self) -> GroupCounts {
        self.quiet().await.unwrap_or_else(|_| self.counts())
    }

    /// A ticket, so that a worker that waits for it is stood in for.
    fn quiet(&self) -> Ticket<GroupCounts> {
        let ((promise, ticket), mut state) = (Promise::new(JobId(0), || ()), self.0.lock());
        state.waiters.retain(Promise::is_awaited);
        match state.counts.unfinished {
            0 => _ = promise.fulfil(Ok(state.counts)),
            _ => state.waiters.push(promise),
        }
        ticket
    }

    pub(super) fn refuse_if_cancelled<T: Send>(&self) -> Option<Ticket<T>> {
        let mut state = self.0.lock();
        state.counts.cancelled += u64::from(state.is_cancelled);
        state.is_cancelled.then(|| Ticket::ended(JobError::Cancelled))
    }

    /// The group takes the job's own ticket, and gives another that follows it.
    pub(super) fn enrol<T: Send>(&self, ticket: Ticket<T>, handler: &str) -> Ticket<T> {
        let (mesh, canceller) = (ticket.mesh(), ticket.canceller());
        let member = Member { mesh: mesh.clone(), job: ticket.share(), handler: handler.into() };
        let outer: Typed<T> = follower(ticket.id(), member);
        let mut state = self.0.lock();
        (state.arrivals, state.counts.unfinished) = (state.arrivals + 1, state.counts.unfinished + 1);
        let (arrival, is_cancelled) = (state.arrivals, state.is_cancelled);
        state.unfinished.insert(arrival, canceller.clone());
        drop(state);
        let (group, record) = (self.clone(), Arc::clone(&outer));
        ticket.on_done(move |outcome| {
            let (counts, waiters) = group.count(arrival, outcome.as_ref().err());
            let unheard = record.abort().and_then(|_| record.work.slot().fill(outcome));
            if let Some((job, unheard)) = record.work.follows().zip(unheard) {
                job.handle_dropped(Some(unheard));
            }
            waiters.into_iter().for_each(|waiter| _ = waiter.fulfil(Ok(counts)));
        });
        if is_cancelled {
            canceller.cancel();
        }
        Ticket::new(outer, mesh)
    }

    /// Returns those who need wait no longer.
    fn count(&self, arrival: u64, error: Option<&JobError>) -> (GroupCounts, Vec<Promise<GroupCounts>>) {
        let state = &mut *self.0.lock();
        state.unfinished.remove(&arrival);
        state.counts.unfinished -= 1;
        *match error {
            None => &mut state.counts.succeeded,
            Some(JobError::Cancelled) => &mut state.counts.cancelled,
            Some(_) => &mut state.counts.failed,
        } += 1;
        (state.counts, if state.counts.unfinished == 0 { std::mem::take(&mut state.waiters) } else { Vec::new() })
    }
}

impl fmt::Debug for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Group").field(&self.counts()).finish()
    }
}

/// What the submitter's ticket of a group's job follows.
struct Member {
    mesh: Weak<Shared>,
    /// The record of the ticket that the group has.
    job: JobRef,
    handler: Box<str>,
}

impl Follows for Member {
    fn handle_cancelled(&self) {
        outcome::cancel(self.mesh.upgrade().as_deref(), &self.job);
    }

    fn handle_dropped(&self, unheard: Option<JobError>) {
        if let Some((mesh, error)) = self.mesh.upgrade().zip(unheard.filter(|error| *error != JobError::Kept)) {
            outcome::report_unheard(&mesh, self.job.id(), &self.handler, &error);
        }
    }

    fn handle_awaited(&self, begun: bool) {
        self.job.work.follows().into_iter().for_each(|job| job.handle_awaited(begun));
    }

    fn stored(&self) -> Option<(JobId, Arc<str>)> {
        self.job.work.follows()?.stored()
    }

    fn original(&self) -> Option<JobRef> {
        if self.job.is_follower() { self.job.work.follows()?.original() } else { Some(JobRef::clone(&self.job)) }
    }
}
