//! The ends of attempts and of jobs, other than by a result.

use std::sync::Arc;
use std::time::Duration;

use super::couriers;
use super::here::{Here, Seat};
use super::routing;
use crate::mesh::error::JobError;
use crate::mesh::job::{Claim, Header, JobOptions, JobRef};
use crate::mesh::observe::Outcome;
use crate::mesh::state::{Alarm, Moment, Shared};
use crate::panics;

/// The bookkeeping for a job that the caller has just marked done. It comes before the ticket hears, so that
/// whoever has an outcome finds it counted, and finds its room free.
#[inline]
pub(super) fn account(shared: &Shared, job: &Header, outcome: Outcome) {
    let outcomes = &shared.handlers.get(job.handler).outcomes;
    outcomes.count(outcome);
    let accepted = Moment::acceptance_of(job);
    if accepted != Moment(0) {
        outcomes.time(shared.timer.now().since(accepted));
        Moment::deadline_of(job).inspect(|&due| shared.timer.unset(due, Alarm::Deadline(job.id())));
    }
    if shared.intake.discharge(job.bytes) {
        shared.timer.poke();
    }
}

/// Ends a job now, wherever it is. Returns false if it had its outcome already.
pub(crate) fn abort(shared: &Shared, job: &JobRef, error: JobError) -> bool {
    let Some(claim) = job.abort() else { return false };
    if claim.is_running() {
        interrupt(shared, job, claim);
    } else {
        shared.timer.unset_release(job.id());
        if let Some(next) = shared.handlers.get(job.handler).cap.as_ref().and_then(|cap| cap.forget(job)) {
            routing::route(shared, [next]);
        }
    }
    deliver(shared, job, error);
    true
}

/// Ends an attempt that has run past its time-out.
pub(crate) fn overrun(shared: &Shared, job: &JobRef, attempt: Claim) {
    end_attempt(shared, job, attempt, JobError::TimedOut, Duration::ZERO, || interrupt(shared, job, attempt));
}

/// Follows a failed attempt with the next one, or makes `error` the outcome. Does nothing if the attempt is no longer
/// the live one; otherwise `first` runs before anything else.
pub(crate) fn end_attempt(
    shared: &Shared,
    job: &JobRef,
    attempt: Claim,
    error: JobError,
    least: Duration,
    first: impl FnOnce(),
) {
    let defaults = JobOptions::new();
    let pause = job.options.as_deref().unwrap_or(&defaults).pause_after(attempt.attempt(), &error);
    if !(if pause.is_some() { job.spend(attempt) } else { job.finish(attempt) }) {
        return;
    }
    first();
    let Some(pause) = pause.map(|pause| pause.max(least)) else { return deliver(shared, job, error) };
    log::info!("job {} will be tried again: {error}", job.id());
    shared.tallies.retried.add(1);
    if pause.is_zero() {
        routing::route(shared, [JobRef::clone(job)]);
    } else {
        shared.timer.set_after(pause, Alarm::Release(job.id()), Some(job));
        // Whoever ended it meanwhile found no alarm to take back.
        if job.is_done() {
            shared.timer.unset_release(job.id());
        }
        shared.reconsider_drain();
    }
}

/// Stops what can be stopped of an attempt that is no longer wanted, and arranges to look at its thread later.
fn interrupt(shared: &Shared, job: &JobRef, attempt: Claim) {
    let node = shared.registry.read().living(attempt.holder()).cloned();
    if let Some(node) = node {
        node.life.terminate_children(Some(job.id()));
        shared.timer.set_after(shared.settings.abandon_after, Alarm::Stuck(job.id(), attempt), None);
    }
}

fn deliver(shared: &Shared, job: &JobRef, error: JobError) {
    account(shared, job, Outcome::of(&error));
    let Some(timer) = Here::within(shared).filter(|here| matches!(here.seat, Seat::Timer)) else {
        return tell_ticket(shared, job, error);
    };
    let (mesh, job, left) = (Arc::clone(&timer.shared), JobRef::clone(job), job.work.offer(error));
    let errand = move || left.map_or_else(|| job.work.release(), |error| tell_ticket(&mesh, &job, error));
    couriers::send(&timer.shared, Box::new(errand));
}

fn tell_ticket(shared: &Shared, job: &JobRef, error: JobError) {
    if let Some(unheard) = job.work.fail(error) {
        report_unheard(shared, job, &unheard);
    }
}

/// Tells the failure hook of a job whose ticket was dropped. Whoever cancelled a job knows of it already.
pub(crate) fn report_unheard(shared: &Shared, job: &Header, error: &JobError) {
    let handler = &shared.handlers.get(job.handler).name;
    match &shared.on_failure {
        _ if *error == JobError::Cancelled => {}
        Some(hook) => panics::contain("the failure hook", || hook(job.id(), handler, error)),
        None => log::warn!("job {} of {handler} failed, and nobody waits for it: {error}", job.id()),
    }
}
