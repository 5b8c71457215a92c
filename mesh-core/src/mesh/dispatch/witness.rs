//! Tells listeners of each step on a job's way. While there are none, a step costs one load and one branch.
//!
//! Each step is told before the job can take its next one, so that a listener gets them in their order.

use std::time::Instant;

use super::here::{Here, Seat};
use crate::mesh::error::JobError;
use crate::mesh::ids::Holder;
use crate::mesh::job::{Claim, Header, JobRef};
use crate::mesh::observe::{JobEvent, JobStep};
use crate::mesh::state::{Place, Registry, Shared};

const ERROR_BYTES: usize = 256;

#[inline(always)]
fn if_heard(shared: &Shared, tell: impl FnOnce()) {
    #[cold]
    #[inline(never)]
    fn aside(tell: impl FnOnce()) {
        tell();
    }
    if shared.job_listeners.may_listen() {
        aside(tell);
    }
}

fn emit(shared: &Shared, job: &Header, step: JobStep) {
    let (uid, handler) = (job.uid(&shared.uids), shared.handlers.get(job.handler).name.clone());
    shared.job_listeners.emit(&JobEvent { at: Instant::now(), job: job.known_as(), uid, handler, step });
}

#[inline(always)]
fn tell_each(shared: &Shared, jobs: &[JobRef], step: impl Fn(&Header) -> JobStep) {
    if_heard(shared, move || jobs.iter().for_each(|job| emit(shared, job, step(job))));
}

/// The number of the calling worker, which it gets when it is first asked for one.
fn worker(shared: &Shared) -> u64 {
    match Here::get().as_deref().map(|here| &here.seat) {
        Some(Seat::Worker(_, worker)) => *worker.number.get_or_init(|| shared.job_listeners.number_a_worker()),
        _ => 0,
    }
}

#[inline(always)]
pub(super) fn accepted(shared: &Shared, jobs: &[JobRef]) {
    tell_each(shared, jobs, |job| JobStep::Accepted { stored: job.label().is_some() });
}

#[inline(always)]
pub(super) fn routed(shared: &Shared, registry: &Registry, jobs: &[JobRef], leaf: Holder) {
    tell_each(shared, jobs, move |_| match registry.place(leaf.id()) {
        Some(Place::LeafOf(root)) => JobStep::Routed { root: root.id, leaf: leaf.id() },
        _ => unreachable!("a leaf is chosen among those of the roots, under the registry's lock"),
    });
}

pub(super) fn parked(shared: &Shared, jobs: &[JobRef]) {
    tell_each(shared, jobs, |_| JobStep::Parked);
}

#[inline]
pub(super) fn stolen(shared: &Shared, jobs: &[JobRef], from: Holder, to: Holder) {
    tell_each(shared, jobs, move |_| JobStep::Stolen { from: from.id(), to: to.id() });
}

pub(super) fn moved(shared: &Shared, job: &Header, from: Holder, resent: bool) {
    let from = from.id();
    if_heard(shared, || {
        emit(shared, job, if resent { JobStep::Resent { from } } else { JobStep::Reassigned { from } })
    });
}

#[inline(always)]
pub(super) fn started(shared: &Shared, job: &Header, claim: Claim) {
    let step = move || JobStep::Started { attempt: claim.attempt(), node: claim.holder().id(), worker: worker(shared) };
    if_heard(shared, move || emit(shared, job, step()));
}

#[inline(always)]
pub(super) fn returned(shared: &Shared, job: &Header, claim: Claim) {
    let step =
        move || JobStep::Returned { attempt: claim.attempt(), node: claim.holder().id(), worker: Some(worker(shared)) };
    if_heard(shared, move || emit(shared, job, step()));
}

#[inline]
pub(super) fn detached(shared: &Shared, job: &Header, claim: Claim) {
    let step =
        move || JobStep::Detached { attempt: claim.attempt(), node: claim.holder().id(), worker: worker(shared) };
    if_heard(shared, move || emit(shared, job, step()));
}

#[inline]
pub(super) fn landed(shared: &Shared, job: &Header, claim: Claim) {
    let step = move || JobStep::Returned { attempt: claim.attempt(), node: claim.holder().id(), worker: None };
    if_heard(shared, move || emit(shared, job, step()));
}

pub(super) fn retrying(shared: &Shared, job: &Header, claim: Claim, error: &JobError) {
    if_heard(shared, || {
        emit(shared, job, JobStep::Retrying { attempt: claim.attempt(), error: error.clipped(ERROR_BYTES) })
    });
}

#[inline(always)]
pub(super) fn finished(shared: &Shared, job: &Header, error: Option<&JobError>) {
    if_heard(shared, move || {
        emit(shared, job, JobStep::Finished { error: error.map(|error| error.clipped(ERROR_BYTES)) })
    });
}
