//! Blocks until a job has its outcome.
//!
//! A worker that waits must not starve the job that it waits for. If that job is still pending, the worker runs it
//! there and then, so a recursion goes depth first and needs no threads. Otherwise a stand-in takes its slot for as long
//! as it waits.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use super::attempt::execute;
use super::here::{Here, Seat};
use super::routing;
use super::taking::{is_within_reach, start_from};
use crate::mesh::ids::Holder;
use crate::mesh::job::{JobRef, Priority, Record, Waiter, Work};
use crate::mesh::node::{Node, Worker};
use crate::mesh::state::{Runs, Shared, Wait};
use crate::mesh::sync;

/// Jobs that may run inside one another on one stack.
const MAX_DEPTH: usize = 32;
/// Most waits for a running job are over before a stand-in would have paid for itself.
const LEND_AFTER: Duration = Duration::from_millis(1);
/// A wait for a job that has this many newer ones behind it is part of a stream.
const STREAM: u64 = 128;
/// Far longer than a yield takes on a busy host.
const UNHURRIED: Duration = Duration::from_millis(100);

/// Waits for `job` of `mesh`, for `timeout` at most, and returns whether its outcome is there.
#[inline]
pub(crate) fn wait(job: &Record<dyn Work>, share: impl Fn() -> JobRef, mesh: &Weak<Shared>, timeout: Duration) -> bool {
    let here = Here::get();
    let Some((here, Seat::Worker(node, worker))) = here.as_deref().map(|here| (here, &here.seat)) else {
        return stay_awake(job, mesh, timeout) || block(job, timeout);
    };
    if timeout.is_zero() {
        return job.work.is_filled();
    }
    let (place, shared) = (here.place.take(), &*here.shared);
    let cap = place.and_then(|(handler, run)| Some((shared.handlers.get(handler).cap.as_ref()?, run)));
    if let Some(next) = cap.and_then(|(cap, run)| cap.lend(run)) {
        routing::route(shared, [next]);
    }
    let is_own = Arc::as_ptr(&here.shared) == mesh.as_ptr();
    let other = if is_own { None } else { mesh.upgrade() };
    let waiter = WorkerWait { here, node, worker, owner: if is_own { Some(shared) } else { other.as_deref() } };
    let done = waiter.wait(&share(), timeout);
    if let Some((cap, run)) = cap {
        cap.take_back(run, done);
    }
    here.place.set(place);
    done
}

/// A wait on a worker's thread.
struct WorkerWait<'a> {
    here: &'a Here,
    node: &'a Arc<Node>,
    worker: &'a Worker,
    /// The mesh of the job.
    owner: Option<&'a Shared>,
}

impl WorkerWait<'_> {
    fn wait(&self, ticket: &JobRef, timeout: Duration) -> bool {
        let follows = ticket.is_follower().then(|| ticket.work.follows()).flatten();
        let original = follows.as_ref().and_then(|follows| follows.original());
        let job = original.as_ref().unwrap_or(ticket);
        let runs = match (self.owner.map(|owner| std::ptr::eq(owner, &*self.here.shared)), job.is_follower()) {
            (Some(true), false) => Runs::Here,
            (Some(true), true) => Runs::InStore,
            (Some(false), false) => Runs::InAnotherMesh,
            _ => Runs::Unknown,
        };
        let tell_cap = |begun| {
            if let Some(owner) = self.owner.filter(|_| !job.is_follower())
                && let Some(next) =
                    owner.handlers.get(job.handler).cap.as_ref().and_then(|cap| cap.set_awaited(job, begun))
            {
                routing::route(owner, [next]);
            }
        };
        tell_cap(true);
        if timeout == Duration::MAX && runs == Runs::Here && original.is_none() {
            while self.run_inside(job) {}
        }
        let first = if job.claim().is_running() { timeout.min(LEND_AFTER) } else { Duration::ZERO };
        let done = block(ticket, first) || (first < timeout && self.stand_aside(ticket, job, runs, timeout - first));
        tell_cap(false);
        done
    }

    /// Runs one attempt of `job` on this worker's stack, if it is pending and needs nothing that only a worker of its
    /// own could give: state, or the means to be abandoned.
    fn run_inside(&self, job: &JobRef) -> bool {
        let (shared, node) = (&*self.here.shared, &**self.node);
        let Some(from) = job.claim().pending_at().filter(|&from| is_within_reach(shared, node, from)) else {
            return false;
        };
        let self_sufficient = !shared.handlers.get(job.handler).handler.keeps_state
            && job.option(|options| options.deadline.or(options.timeout)).is_none()
            && !job.work.marks().has_canceller();
        if !(self_sufficient && self.worker.guests.lock().len() < MAX_DEPTH && node.is_serving()) {
            return false;
        }
        let Some(claim) = start_from(shared, node, from, job) else { return false };
        let overdraft = self.here.overdraft.take();
        self.worker.guests.lock().push((job.id(), claim));
        self.here.guests.borrow_mut().push((JobRef::clone(job), claim));
        execute(shared, node, job, claim, &mut None);
        self.here.guests.borrow_mut().pop();
        self.worker.guests.lock().pop();
        self.here.overdraft.set(overdraft);
        true
    }

    /// Blocks, while a stand-in has this worker's slot.
    fn stand_aside(&self, ticket: &JobRef, job: &JobRef, runs: Runs, timeout: Duration) -> bool {
        let waits = &self.here.shared.waits;
        let counts = runs != Runs::Unknown && self.owner.is_some_and(|owner| !may_hang_on_others(owner, job));
        let wait = Wait { job: JobRef::clone(job), runs, counts, node: self.node.holder() };
        let abroad = self.owner.filter(|_| runs == Runs::InAnotherMesh);
        let abroad =
            abroad.map(|owner| (owner, Wait { runs: Runs::Here, counts: false, node: Holder::NOBODY, ..wait.clone() }));
        abroad.iter().for_each(|(owner, wait)| owner.waits.begin(wait));
        waits.begin(&wait);
        waits.staff(self.node);
        let follows = (runs == Runs::InStore).then(|| job.work.follows()).flatten();
        follows.iter().for_each(|follows| follows.handle_awaited(true));
        let done = block(ticket, timeout);
        follows.iter().for_each(|follows| follows.handle_awaited(false));
        waits.end(&wait);
        waits.staff(self.node);
        abroad.iter().for_each(|(owner, wait)| owner.waits.end(wait));
        done
    }
}

/// Whether a job is a step or is async. A store's job might be either, but stand-ins take all of those.
fn may_hang_on_others(shared: &Shared, job: &JobRef) -> bool {
    !job.is_follower()
        && (job.options.as_ref().is_some_and(|options| options.is_step)
            || shared.handlers.get(job.handler).handler.is_async)
}

/// Waits for the child that the running job last submitted past the bounds. So each job exceeds them by one at most.
pub(crate) fn settle_overdraft(here: &Here) {
    if let (Seat::Worker(_, worker), Some((task, child))) = (&here.seat, here.overdraft.take())
        && task == worker.duty.task()
    {
        wait(&child, || JobRef::clone(&child), &Arc::downgrade(&here.shared), Duration::MAX);
    }
}

/// Tries to do without being woken, and returns whether `job` is done.
///
/// A thread that is collecting a stream of jobs offers its core to the workers. To be woken for each job would take a core
/// from a worker each time, and after a yield many outcomes are there at once. One that waits for the newest job keeps its
/// handler's lookout, if that has one.
fn stay_awake(job: &Record<dyn Work>, mesh: &Weak<Shared>, timeout: Duration) -> bool {
    let Some(mesh) = (timeout >= UNHURRIED).then(|| mesh.upgrade()).flatten() else { return false };
    let newer = mesh.intake.submitted().saturating_sub(job.id().0);
    if newer == 0 && !job.is_follower() {
        let lookout = mesh.handlers.get(job.handler).handler.lookout.as_ref();
        return lookout.is_some_and(|lookout| lookout.keep(|| job.work.is_filled()));
    }
    drop(mesh);
    let yields = if job.priority != Priority::High && newer >= STREAM { 4 } else { 0 };
    (0..yields).any(|_| {
        sync::yield_now();
        job.work.is_filled()
    })
}

#[inline]
fn block(job: &Record<dyn Work>, timeout: Duration) -> bool {
    if timeout.is_zero() {
        return job.work.is_filled();
    }
    for _ in 0..sync::SPINS {
        if job.work.is_filled() {
            return true;
        }
        sync::spin_loop();
    }
    let deadline = (timeout != Duration::MAX).then(Instant::now).and_then(|now| now.checked_add(timeout));
    if job.work.enlist(Waiter::Thread(sync::current())) {
        while !job.work.is_filled() {
            match deadline.map(|deadline| deadline.saturating_duration_since(Instant::now())) {
                Some(Duration::ZERO) => return false,
                Some(left) => sync::park_timeout(left),
                None => sync::park(),
            }
        }
    }
    true
}
