//! Gets jobs accepted: at once, by waiting for room, or by awaiting it.

use std::future::poll_fn;
use std::task::Poll;

use event_listener::Listener;

use crate::mesh::dispatch::{Here, Running, routing, settle_overdraft};
use crate::mesh::error::Error;
use crate::mesh::ids::JobId;
use crate::mesh::job::{JobRef, Waiter};
use crate::mesh::state::{Entrance, Pass, Shared};

/// What an offer may do beyond a host's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Overdraw {
    No,
    /// It is a running job's, though perhaps made on no thread of the mesh. So a draining mesh takes it.
    FromInside,
    /// It is a running job's, and may exceed the bounds too.
    Yes,
}

#[inline]
pub(super) fn check_payload(shared: &Shared, bytes: usize) -> Result<(), Error> {
    let limit = shared.settings.max_payload.min(shared.settings.max_bytes);
    if bytes > limit { Err(Error::PayloadTooLarge { bytes, limit }) } else { Ok(()) }
}

/// Accepts the first few of `jobs`, which share their options. The caller must launch those.
#[inline]
pub(super) fn admit<'a>(shared: &'a Shared, jobs: &[JobRef], overdraw: Overdraw) -> Result<Entrance<'a>, Error> {
    if let Some(epoch) = jobs[0].option(|options| options.fence).filter(|&epoch| epoch < shared.epoch()) {
        return Err(Error::Fenced { epoch, current: shared.epoch() });
    }
    let entrance = shared.intake.admit(jobs, || match overdraw {
        Overdraw::Yes => Pass::Overdraft,
        Overdraw::FromInside => Pass::Insider,
        Overdraw::No if Here::insider(shared).is_some() => Pass::Insider,
        Overdraw::No => Pass::Host,
    })?;
    if let Some(here) = (overdraw == Overdraw::Yes).then(|| Here::within(shared)).flatten() {
        here.note_overdraft(&jobs[0]);
    }
    Ok(entrance)
}

/// Accepts and launches a job that nothing stands in the way of, as is usual, and otherwise returns false.
#[inline]
pub(super) fn launch_at_once(shared: &Shared, job: JobRef) -> bool {
    let is_fenced = job.option(|options| options.fence).is_some();
    let Some(entrance) = (!is_fenced).then(|| shared.intake.admit_if_open(&job)).flatten() else { return false };
    routing::launch_from(shared, entrance, [job]);
    true
}

/// Repeats `offer` until the mesh is not full.
///
/// A job cannot wait for room, since the mesh may be full of jobs that all wait to submit a child. It waits instead
/// for its own last child that was over the bounds, and then exceeds them by one.
#[inline]
pub(super) fn insist<T>(shared: &Shared, offer: impl FnMut(Overdraw) -> Result<T, Error>) -> Result<T, Error> {
    insist_as(shared, false, offer)
}

/// As [`insist`]. A job that `is_inside`, but on the thread of a runtime, must not block it, and exceeds the bounds at once.
#[inline]
pub(super) fn insist_as<T>(
    shared: &Shared,
    is_inside: bool,
    mut offer: impl FnMut(Overdraw) -> Result<T, Error>,
) -> Result<T, Error> {
    match offer(if is_inside { Overdraw::FromInside } else { Overdraw::No }) {
        Err(error) if error.is_backlog() => {}
        answer => return answer,
    }
    let here = Here::insider(shared);
    if is_inside || here.is_some() {
        here.iter().for_each(|here| settle_overdraft(here));
        return offer(Overdraw::Yes);
    }
    let waiter = shared.intake.queue_up();
    loop {
        let room = waiter.listen();
        match offer(Overdraw::No) {
            Err(error) if error.is_backlog() => room.wait(),
            answer => return answer,
        }
    }
}

/// Repeats `offer` until the mesh is not full, and blocks no thread meanwhile.
pub(super) async fn insist_async<T>(shared: &Shared, offer: impl Fn() -> Result<T, Error>) -> Result<T, Error> {
    match offer() {
        Err(error) if error.is_backlog() => {}
        answer => return answer,
    }
    let waiter = shared.intake.queue_up();
    loop {
        let room = waiter.listen();
        match offer() {
            Err(error) if error.is_backlog() => {}
            answer => return answer,
        }
        room.await;
    }
}

/// What [`insist`] does for a job, for its future. `child` is the job that is offered.
pub(super) async fn overdraw_async<T>(
    parent: &Running,
    child: &JobRef,
    offer: impl Fn(Overdraw) -> Result<T, Error>,
) -> Result<T, Error> {
    match offer(Overdraw::FromInside) {
        Err(error) if error.is_backlog() => {}
        answer => return answer,
    }
    let last = parent.overdraft.lock().take();
    // On a worker the future may be all that runs, and the child would never start.
    if let Some(last) = last.filter(|_| Here::get().is_none()) {
        poll_fn(|context| {
            if last.work.enlist(Waiter::Bystander(context.waker().clone())) { Poll::Pending } else { Poll::Ready(()) }
        })
        .await;
    }
    offer(Overdraw::Yes)
        .inspect(|_| *parent.overdraft.lock() = Some(JobRef::clone(child)).filter(|child| child.id() != JobId(0)))
}
