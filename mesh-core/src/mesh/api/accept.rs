//! Gets jobs accepted: at once, by waiting for room, or by awaiting it.

use std::sync::Arc;

use event_listener::Listener;

use crate::mesh::dispatch::{Here, Seat, settle_overdraft};
use crate::mesh::error::Error;
use crate::mesh::job::JobRef;
use crate::mesh::state::{Pass, Shared};

/// Whether an offer may exceed the bounds. Only [`insist`] says yes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Overdraw(bool);

pub(super) const WITHIN_BOUNDS: Overdraw = Overdraw(false);

#[inline]
pub(super) fn check_payload(shared: &Shared, bytes: usize) -> Result<(), Error> {
    let limit = shared.settings.max_payload.min(shared.settings.max_bytes);
    if bytes > limit { Err(Error::PayloadTooLarge { bytes, limit }) } else { Ok(()) }
}

/// Accepts the first few of `jobs`, which share their options, and returns how many. The caller must launch those.
#[inline]
pub(super) fn admit(shared: &Shared, jobs: &[JobRef], overdraw: Overdraw) -> Result<usize, Error> {
    if let Some(epoch) = jobs[0].option(|options| options.fence).filter(|&epoch| epoch < shared.epoch()) {
        return Err(Error::Fenced { epoch, current: shared.epoch() });
    }
    let admitted = shared.intake.admit(jobs, || match Here::within(shared).as_ref().map(|here| &here.seat) {
        None | Some(Seat::Leader) => Pass::Host,
        Some(_) if overdraw.0 => Pass::Overdraft,
        Some(_) => Pass::Insider,
    })?;
    if let Some(here) = overdraw.0.then(|| Here::within(shared)).flatten() {
        here.note_overdraft(&jobs[0]);
    }
    Ok(admitted)
}

/// Repeats `offer` until the mesh is not full.
///
/// A job cannot wait for room, since the mesh may be full of jobs that all wait to submit a child. It waits instead
/// for its own last child that was over the bounds, and then exceeds them by one.
#[inline]
pub(super) fn insist<T>(shared: &Arc<Shared>, mut offer: impl FnMut(Overdraw) -> Result<T, Error>) -> Result<T, Error> {
    match offer(WITHIN_BOUNDS) {
        Err(error) if error.is_backlog() => {}
        answer => return answer,
    }
    if let Some(here) = Here::within(&**shared).filter(|here| !matches!(here.seat, Seat::Leader)) {
        settle_overdraft(&here);
        return offer(Overdraw(true));
    }
    let waiter = shared.intake.queue_up();
    loop {
        let room = waiter.listen();
        match offer(WITHIN_BOUNDS) {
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
