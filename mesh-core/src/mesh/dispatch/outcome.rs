//! The ends of attempts and of jobs, other than by a result.

use std::sync::Arc;
use std::time::Duration;

use super::cascade::cascade;
use super::couriers;
use super::here::{Here, Seat};
use super::{routing, witness};
use crate::mesh::error::JobError;
use crate::mesh::ids::JobId;
use crate::mesh::job::{Advice, Claim, Header, JobOptions, JobRef, Sequel};
use crate::mesh::node::Child;
use crate::mesh::observe::Outcome;
use crate::mesh::state::{Alarm, Custodian, Moment, Shared};
use crate::panics;

/// The bookkeeping for a job that the caller has just marked done. It comes before the ticket hears, so that
/// whoever has an outcome finds it counted, and finds its room free.
#[inline]
pub(super) fn account(shared: &Shared, job: &Header, outcome: Outcome) {
    let outcomes = &shared.handlers.get(job.handler).outcomes;
    outcomes.count(outcome);
    let accepted = Moment::acceptance_of(job);
    if accepted != Moment(0) {
        outcomes.time(shared.timer.now().since(accepted) + job.label().map_or(Duration::ZERO, |label| label.waited));
    }
    discharge(shared, job, accepted);
}

#[inline]
fn discharge(shared: &Shared, job: &Header, accepted: Moment) {
    if accepted != Moment(0)
        && let Some(due) = Moment::deadline_of(job)
    {
        shared.timer.unset(due, Alarm::Deadline(job.id()));
    }
    if shared.intake.discharge(job.bytes) {
        shared.timer.poke();
    }
}

/// Whoever keeps what becomes of `job`, unless it is a store's.
pub(super) fn custodian_of<'a>(shared: &'a Shared, job: &Header) -> Option<&'a dyn Custodian<Shared>> {
    shared.custodian.get().filter(|_| job.label().is_none()).map(|custodian| &**custodian)
}

/// Ends a job now, wherever it is. Returns false if it had its outcome already.
pub(crate) fn abort(shared: &Shared, job: &JobRef, error: JobError) -> bool {
    let (claim, children) = loop {
        let claim = job.claim();
        if job.is_done() {
            return false;
        }
        // A job that is handed back or cut short leaves its children to the same fate.
        let stops = claim.is_running() && error != JobError::ShutDown;
        if let Some(children) = take_claim(shared, job, claim, stops, || job.abort_at(claim)) {
            break (claim, children);
        }
    };
    witness::finished(shared, job, Some(&error));
    if claim.is_running() {
        interrupt(shared, job, claim, children);
    } else {
        shared.timer.unset_release(job.id());
        shared.handlers.get(job.handler).pause.forget(job.id());
        if let Some(next) = shared.handlers.get(job.handler).cap.as_ref().and_then(|cap| cap.forget(job)) {
            routing::route(shared, [next]);
        }
    }
    fail(shared, job, claim.is_running().then(|| claim.attempt()), error);
    true
}

/// Cancels the job of a ticket's record, and returns false if it had its outcome already.
pub(crate) fn cancel(shared: Option<&Shared>, ticket: &JobRef) -> bool {
    if !ticket.is_follower() {
        // A mesh that is gone has ended all its jobs.
        return shared.is_some_and(|shared| abort(shared, ticket, JobError::Cancelled));
    }
    let (is_open, follows) = (ticket.abort().is_some(), ticket.work.follows());
    if is_open {
        panics::contain("a cancellation's callback", || follows.iter().for_each(|job| job.handle_cancelled()));
        ticket.work.fail(JobError::Cancelled);
    }
    is_open
}

/// Takes a job's claim by `swap`, and is `None` if that fails. If this `stops` an attempt, it gives the children that must
/// end with it.
fn take_claim(
    shared: &Shared,
    job: &JobRef,
    claim: Claim,
    stops: bool,
    swap: impl FnOnce() -> bool,
) -> Option<Vec<Child>> {
    match stops.then(|| shared.registry.read().living(claim.holder()).cloned()).flatten() {
        Some(node) => node.family.stop(job, claim.attempt(), swap),
        None => swap().then(Vec::new),
    }
}

/// Ends the children of a stopped attempt. Of one that has a key, only the ticket ends.
pub(crate) fn cancel_children(shared: &Shared, children: Vec<Child>) {
    // The newest ends first, so that it makes no room for a younger one.
    for Child { ticket, has_key, .. } in children {
        if !has_key {
            let mesh = shared.own.upgrade();
            cascade(move || _ = cancel(mesh.as_deref(), &ticket));
        } else if ticket.abort().is_some() {
            ticket.work.fail(JobError::Cancelled);
        }
    }
}

/// Ends an attempt that has run past its time-out.
pub(crate) fn overrun(shared: &Shared, job: &JobRef, attempt: Claim) {
    close_attempt(shared, job, attempt, JobError::TimedOut, Advice::NONE, true);
}

/// Follows a failed attempt with the next one, or makes `error` the outcome. Does nothing if the attempt is no longer
/// the live one.
pub(crate) fn end_attempt(shared: &Shared, job: &JobRef, attempt: Claim, error: JobError, advice: Advice) {
    close_attempt(shared, job, attempt, error, advice, false);
}

/// As [`end_attempt`]. It `stops` an attempt whose code is still running.
fn close_attempt(shared: &Shared, job: &JobRef, attempt: Claim, error: JobError, advice: Advice, stops: bool) {
    let defaults = JobOptions::new();
    let sequel = job.options.as_deref().unwrap_or(&defaults).sequel_to(attempt.attempt(), &error, advice);
    // The next attempt of a store's job is the store's to give out.
    let swap = || match (sequel, job.label()) {
        (Sequel::Retry(_), None) => job.spend(attempt),
        (Sequel::Snooze(_), None) => job.withdraw(attempt),
        _ => job.finish(attempt),
    };
    let Some(children) = take_claim(shared, job, attempt, stops, swap) else { return };
    match sequel {
        Sequel::End => witness::finished(shared, job, Some(&error)),
        _ => witness::retrying(shared, job, attempt, &error),
    }
    if stops {
        interrupt(shared, job, attempt, children);
    }
    job.label().into_iter().for_each(|label| _ = label.sequel.set(sequel));
    let (Sequel::Retry(pause) | Sequel::Snooze(pause)) = sequel else {
        return fail(shared, job, Some(attempt.attempt()), error);
    };
    log::info!("job {} will be tried again: {error}", job.known_as());
    shared.tallies.retried.add(1);
    if job.label().is_some() {
        discharge(shared, job, Moment::acceptance_of(job));
        return deliver(shared, job, error);
    }
    if let Some(custodian) = custodian_of(shared, job).filter(|_| matches!(sequel, Sequel::Retry(_))) {
        custodian.handle_failed_attempt(job, attempt.attempt(), &error);
    }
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
fn interrupt(shared: &Shared, job: &JobRef, attempt: Claim, children: Vec<Child>) {
    cancel_children(shared, children);
    let node = shared.registry.read().living(attempt.holder()).cloned();
    if let Some(node) = node {
        node.stops.wake(Some(job.id()));
        node.life.terminate_children(Some(job.id()));
        shared.timer.set_after(shared.settings.abandon_after, Alarm::Stuck(job.id(), attempt), None);
    }
}

/// `attempt` is the one that `error` has ended, if any.
fn fail(shared: &Shared, job: &JobRef, attempt: Option<u32>, error: JobError) {
    if let Some(custodian) = custodian_of(shared, job) {
        custodian.handle_failure(shared, job, attempt, &error);
    }
    account(shared, job, Outcome::of(&error));
    deliver(shared, job, error);
}

fn deliver(shared: &Shared, job: &JobRef, error: JobError) {
    let Some(timer) = Here::within(shared).filter(|here| matches!(here.seat, Seat::Timer)) else {
        return tell_ticket(shared, job, error);
    };
    let (mesh, job, left) = (Arc::clone(&timer.shared), JobRef::clone(job), job.work.offer(error));
    let errand = move || left.map_or_else(|| job.work.release(), |error| tell_ticket(&mesh, &job, error));
    couriers::send(&timer.shared, Box::new(errand));
}

fn tell_ticket(shared: &Shared, job: &JobRef, error: JobError) {
    if let Some(unheard) = job.work.fail(error) {
        report_unheard(shared, job.id(), &shared.handlers.get(job.handler).name, &unheard);
    }
}

/// Tells the failure hook of a job whose ticket was dropped. Whoever cancelled a job knows of it already.
pub(crate) fn report_unheard(shared: &Shared, job: JobId, handler: &str, error: &JobError) {
    match &shared.on_failure {
        _ if *error == JobError::Cancelled => {}
        Some(hook) => panics::contain("the failure hook", || hook(job, handler, error)),
        None => log::warn!("job {job} of {handler} failed, and nobody waits for it: {error}"),
    }
}
