//! Gets jobs accepted: at once, by waiting for room, or by awaiting it.

use std::sync::Arc;

use event_listener::Listener;

use crate::mesh::dispatch::{Here, Seat, settle_overdraft};
use crate::mesh::error::Error;
use crate::mesh::intake::Pass;
use crate::mesh::job::JobRef;
use crate::mesh::shared::Shared;

/// Whether an offer may exceed the bounds. Only [`Shared::insist`] says yes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Overdraw(bool);

pub(super) const WITHIN_BOUNDS: Overdraw = Overdraw(false);

impl Shared {
    #[inline]
    pub(super) fn check_payload(&self, bytes: usize) -> Result<(), Error> {
        let limit = self.settings.max_payload.min(self.settings.max_bytes);
        if bytes > limit { Err(Error::PayloadTooLarge { bytes, limit }) } else { Ok(()) }
    }

    /// Accepts the first few of `jobs`, which share their options, and returns how many. The caller must launch those.
    #[inline]
    pub(super) fn admit(&self, jobs: &[JobRef], overdraw: Overdraw) -> Result<usize, Error> {
        if let Some(epoch) = jobs[0].option(|options| options.fence).filter(|&epoch| epoch < self.epoch()) {
            return Err(Error::Fenced { epoch, current: self.epoch() });
        }
        let admitted = self.intake.admit(jobs, || match Here::within(self).as_ref().map(|here| &here.seat) {
            None | Some(Seat::Leader) => Pass::Host,
            Some(_) if overdraw.0 => Pass::Overdraft,
            Some(_) => Pass::Insider,
        })?;
        if let Some(here) = overdraw.0.then(|| Here::within(self)).flatten() {
            here.note_overdraft(&jobs[0]);
        }
        Ok(admitted)
    }

    #[inline]
    pub(super) fn accept(&self, job: JobRef, overdraw: Overdraw) -> Result<(), Error> {
        let jobs = [job];
        self.admit(&jobs, overdraw)?;
        self.launch(jobs);
        Ok(())
    }

    /// Repeats `offer` until the mesh is not full.
    ///
    /// A job cannot wait for room, since the mesh may be full of jobs that all wait to submit a child. It waits instead
    /// for its own last child that was over the bounds, and then exceeds them by one.
    #[inline]
    pub(super) fn insist<T>(self: &Arc<Self>, mut offer: impl FnMut(Overdraw) -> Result<T, Error>) -> Result<T, Error> {
        match offer(WITHIN_BOUNDS) {
            Err(Error::Full { .. }) => {}
            answer => return answer,
        }
        if let Some(here) = Here::within(&**self).filter(|here| !matches!(here.seat, Seat::Leader)) {
            settle_overdraft(&here);
            return offer(Overdraw(true));
        }
        let waiter = self.intake.queue_up();
        loop {
            let room = waiter.listen();
            match offer(WITHIN_BOUNDS) {
                Err(Error::Full { .. }) => room.wait(),
                answer => return answer,
            }
        }
    }

    /// Repeats `offer` until the mesh is not full, and blocks no thread meanwhile.
    pub(super) async fn insist_async<T>(&self, offer: impl Fn() -> Result<T, Error>) -> Result<T, Error> {
        match offer() {
            Err(Error::Full { .. }) => {}
            answer => return answer,
        }
        let waiter = self.intake.queue_up();
        loop {
            let room = waiter.listen();
            match offer() {
                Err(Error::Full { .. }) => {}
                answer => return answer,
            }
            room.await;
        }
    }
}
