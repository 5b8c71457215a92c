//! Blocks until a job has its outcome.
//!
//! A worker that waits must not starve the job that it waits for. If that job is still pending, the worker runs it
//! there and then, so a recursion goes depth first and needs no threads. Otherwise it lends its slot to a stand-in for
//! as long as it waits.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use super::attempt::execute;
use super::here::{Here, Seat};
use super::taking::start_from;
use crate::mesh::ids::Holder;
use crate::mesh::job::{JobRef, Priority, Record, Waiter, Work};
use crate::mesh::node::Node;
use crate::mesh::shared::Shared;
use crate::mesh::sync::{self, AtomicBool, Ordering};

/// Jobs that may run inside one another on one stack.
const MAX_DEPTH: u32 = 32;
/// Most waits are over before a stand-in's thread would have paid for itself.
const LEND_AFTER: Duration = Duration::from_millis(1);
/// A wait for a job that has this many newer ones behind it is part of a stream.
const STREAM: u64 = 128;
/// Far longer than a yield takes on a busy host.
const UNHURRIED: Duration = Duration::from_millis(100);

/// Waits for `job` of `mesh`, for `timeout` at most, and returns whether its outcome is there.
#[inline]
pub(crate) fn wait(job: &Record<dyn Work>, share: impl Fn() -> JobRef, mesh: &Weak<Shared>, timeout: Duration) -> bool {
    let here = Here::get();
    let Some((here, Seat::Worker(node, _))) = here.as_deref().map(|here| (here, &here.seat)) else {
        return step_aside(job, mesh, timeout) || block(job, timeout);
    };
    if timeout == Duration::MAX && Arc::as_ptr(&here.shared) == mesh.as_ptr() {
        while run_inside(here, node, &share()) {}
    }
    if block(job, timeout.min(LEND_AFTER)) || timeout <= LEND_AFTER {
        return job.work.is_filled();
    }
    let dismissed = Arc::new(AtomicBool::new(false));
    node.hire(Arc::clone(&dismissed));
    let done = block(job, timeout - LEND_AFTER);
    dismissed.store(true, Ordering::SeqCst);
    node.nudge_workers();
    done
}

/// Waits for the child that the running job last submitted past the bounds. So each job exceeds them by one at most.
pub(crate) fn settle_overdraft(here: &Here) {
    if let (Seat::Worker(_, worker), Some((task, child))) = (&here.seat, here.overdraft.take())
        && task == worker.duty.task()
    {
        wait(&child, || JobRef::clone(&child), &Arc::downgrade(&here.shared), Duration::MAX);
    }
}

/// Runs one attempt of `job` on this worker's stack, if it is pending and needs nothing that only a worker of its own
/// could give: state, or the means to be abandoned.
fn run_inside(here: &Here, node: &Node, job: &JobRef) -> bool {
    let shared = &*here.shared;
    let from = job.claim().holder();
    let within_reach = from == node.holder() || (shared.settings.work_stealing && from != Holder::NOBODY);
    let self_sufficient = !shared.handlers.get(job.handler).handler.keeps_state
        && job.option(|options| options.deadline.or(options.timeout)).is_none();
    if !(within_reach && self_sufficient && here.depth.get() < MAX_DEPTH && node.is_serving()) {
        return false;
    }
    let Some(claim) = start_from(shared, node, from, job) else { return false };
    let overdraft = here.overdraft.take();
    here.depth.set(here.depth.get() + 1);
    execute(shared, node, job, claim, &mut None);
    here.depth.set(here.depth.get() - 1);
    here.overdraft.set(overdraft);
    true
}

/// Offers this thread's core to the workers, if it is collecting a stream of jobs, and returns whether `job` is done.
///
/// To be woken for each job would take a core from a worker each time. After a yield, many outcomes are there at once.
fn step_aside(job: &Record<dyn Work>, mesh: &Weak<Shared>, timeout: Duration) -> bool {
    let is_in_stream =
        || mesh.upgrade().is_some_and(|mesh| mesh.intake.submitted() >= job.id().0.saturating_add(STREAM));
    let yields = if timeout >= UNHURRIED && job.priority != Priority::High && is_in_stream() { 4 } else { 0 };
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
