//! Runs one attempt of a job.

use std::time::Duration;

use super::here::Here;
use super::outcome;
use super::{routing, witness};
use crate::mesh::error::JobError;
use crate::mesh::handlers::WorkerState;
use crate::mesh::job::{Advice, Attempt, Claim, Crash, Heritage, JobRef, Life};
use crate::mesh::node::Node;
use crate::mesh::observe::Outcome;
use crate::mesh::state::{Alarm, Moment, Shared};
use crate::mesh::sync::Ordering;
use crate::panics;

/// Runs the attempt `claim` on the calling thread, and returns whether it crashed that worker.
#[inline]
pub(crate) fn execute(shared: &Shared, node: &Node, job: &JobRef, claim: Claim, state: &mut WorkerState) -> bool {
    let entry = shared.handlers.get(job.handler);
    if entry.pause.is_on() && hold_back(shared, job, claim) {
        return false;
    }
    let Some(cap) = &entry.cap else { return run(shared, node, job, claim, state) };
    let (may_run, next) = cap.enter(job, claim);
    if let Some(next) = next {
        routing::route(shared, [next]);
    }
    if !may_run {
        return false;
    }
    let here = Here::get();
    here.iter().for_each(|here| here.place.set(Some((job.handler, (job.id(), claim)))));
    let crashed = run(shared, node, job, claim, state);
    // A future takes the place with it.
    if here.is_none_or(|here| here.place.take().is_some())
        && let Some(next) = cap.leave((job.id(), claim))
    {
        routing::route(shared, [next]);
    }
    crashed
}

/// Returns whether the job's handler is still paused. A store's job goes back there, so that it holds no room.
#[cold]
fn hold_back(shared: &Shared, job: &JobRef, claim: Claim) -> bool {
    let entry = shared.handlers.get(job.handler);
    if job.label().is_some() {
        let why = JobError::failed("its handler is paused");
        outcome::end_attempt(shared, job, claim, why, Advice::Snooze(Duration::ZERO));
    } else if !entry.pause.hold(job, claim) {
        return false;
    }
    // It may have been the one woken for the room under a cap.
    routing::route_each(shared, entry.cap.iter().filter_map(|cap| cap.pass_on()).collect());
    shared.reconsider_drain();
    true
}

#[inline]
fn run(shared: &Shared, node: &Node, job: &JobRef, claim: Claim, state: &mut WorkerState) -> bool {
    if job.option(|options| options.fence).is_some_and(|fence| fence < shared.epoch()) {
        outcome::end_attempt(shared, job, claim, JobError::Fenced, Advice::NONE);
        return false;
    }
    // The timer may not have got to it yet.
    if Moment::deadline_of(job).is_some_and(|deadline| deadline <= shared.timer.now()) {
        outcome::abort(shared, job, JobError::TimedOut);
        return false;
    }
    witness::started(shared, job, claim);
    let entry = shared.handlers.get(job.handler);
    let is_timed_here = |_: &_| !entry.handler.is_async && !entry.handler.starts_own_clock;
    let timeout = job.options.as_ref().filter(is_timed_here).and_then(|_| set_timeout(shared, job, claim));
    let attempt = Attempt::new(job, claim, &node.life, shared.settings.max_payload, &shared.uids, &entry.name);
    let committed = std::cell::Cell::new(false);
    let commit = || {
        committed.set(attempt.crash.get().is_none() && commit(shared, &node.life, job, claim));
        committed.get()
    };
    let call = || job.work.run(&attempt, &mut |job| entry.handler.call(state, job), &commit);
    let ran = panics::catch(|| Heritage::within(job.heritage(), call));
    if let Some(due) = timeout {
        shared.timer.unset(due, Alarm::Overrun(job.id(), claim));
    }
    let has_bystanders = attempt.has_bystanders.load(Ordering::Relaxed);
    let crashed = !committed.get() && conclude(shared, job, attempt, ran);
    witness::returned(shared, job, claim);
    if has_bystanders {
        node.stops.wake(Some(job.id()));
    }
    crashed
}

#[inline]
pub(super) fn set_timeout(shared: &Shared, job: &JobRef, claim: Claim) -> Option<Moment> {
    let timeout = job.option(|options| options.timeout)?;
    Some(shared.timer.set_after(timeout, Alarm::Overrun(job.id(), claim), Some(job)))
}

/// Makes an attempt's result the outcome, unless the attempt is no longer the live one. The caller must deliver it.
#[inline]
pub(super) fn commit(shared: &Shared, life: &Life, job: &JobRef, claim: Claim) -> bool {
    let is_live = !life.is_dead() && job.finish(claim);
    if is_live {
        witness::finished(shared, job, None);
        outcome::account(shared, job, Outcome::Succeeded);
        if claim.attempt() > 1
            && let Some(custodian) = outcome::custodian_of(shared, job)
        {
            custodian.handle_recovery(job);
        }
    }
    is_live
}

pub(super) fn panicked(claim: Claim, message: &str) -> JobError {
    JobError::crashed(claim.attempt(), format!("panicked: {message}"))
}

/// Deals with an attempt that gave the job no result.
fn conclude(shared: &Shared, job: &JobRef, attempt: Attempt<'_>, ran: Result<Result<(), JobError>, String>) -> bool {
    let Attempt { claim, life, crash, is_detached, .. } = attempt;
    let failure = match (ran, crash.into_inner()) {
        _ if is_detached.into_inner() => None,
        (Err(message), _) => Some(Crash { error: panicked(claim, &message), takes_worker: true, advice: Advice::NONE }),
        (_, Some(crash)) => Some(*crash),
        (Ok(own), None) => own.err().map(|error| Crash { error, takes_worker: false, advice: Advice::NONE }),
    };
    let takes_worker = failure.as_ref().is_some_and(|failure| failure.takes_worker);
    if takes_worker {
        shared.tallies.worker_restarts.add(1);
    }
    if let Some(Crash { error, advice, .. }) = failure {
        give_up(shared, life, job, claim, error, advice);
    }
    if job.is_done() {
        job.work.release();
    }
    takes_worker
}

/// Whatever comes from a dead node is dropped, so losing a node costs no attempt.
pub(super) fn give_up(shared: &Shared, life: &Life, job: &JobRef, claim: Claim, error: JobError, advice: Advice) {
    if !life.is_dead() {
        outcome::end_attempt(shared, job, claim, error, advice);
    }
}
