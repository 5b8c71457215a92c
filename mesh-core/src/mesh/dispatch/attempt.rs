//! Runs one attempt of a job.

use std::time::Duration;

use super::here::Here;
use super::outcome;
use super::routing;
use crate::mesh::error::JobError;
use crate::mesh::handlers::WorkerState;
use crate::mesh::job::{Attempt, Claim, Crash, JobRef};
use crate::mesh::node::Node;
use crate::mesh::observe::Outcome;
use crate::mesh::state::{Alarm, Moment, Shared};
use crate::panics;

/// Runs the attempt `claim` on the calling thread, and returns whether it crashed that worker.
#[inline]
pub(crate) fn execute(shared: &Shared, node: &Node, job: &JobRef, claim: Claim, state: &mut WorkerState) -> bool {
    let Some(cap) = &shared.handlers.get(job.handler).cap else { return run(shared, node, job, claim, state) };
    let (crashed, next) = match cap.enter(job, claim) {
        Ok(()) => {
            let here = Here::get();
            here.iter().for_each(|here| here.place.set(Some((job.handler, (job.id(), claim)))));
            let crashed = run(shared, node, job, claim, state);
            here.iter().for_each(|here| here.place.set(None));
            (crashed, cap.leave((job.id(), claim)))
        }
        Err(next) => (false, next),
    };
    if let Some(next) = next {
        routing::route(shared, [next]);
    }
    crashed
}

#[inline]
fn run(shared: &Shared, node: &Node, job: &JobRef, claim: Claim, state: &mut WorkerState) -> bool {
    if job.option(|options| options.fence).is_some_and(|fence| fence < shared.epoch()) {
        outcome::end_attempt(shared, job, claim, JobError::Fenced, Duration::ZERO, || ());
        return false;
    }
    // The timer may not have got to it yet.
    if Moment::deadline_of(job).is_some_and(|deadline| deadline <= shared.timer.now()) {
        outcome::abort(shared, job, JobError::TimedOut);
        return false;
    }
    let overrun = Alarm::Overrun(job.id(), claim);
    let timeout =
        job.option(|options| options.timeout).map(|timeout| shared.timer.set_after(timeout, overrun, Some(job)));

    let name = &shared.handlers.get(job.handler).name;
    let attempt = Attempt::new(job, claim, &node.life, shared.settings.max_payload, &shared.uids, name);
    let handler = &shared.handlers.get(job.handler).handler;
    let committed = std::cell::Cell::new(false);
    let commit = || {
        committed.set(attempt.crash.get().is_none() && !node.life.is_dead() && job.finish(claim));
        if committed.get() {
            outcome::account(shared, job, Outcome::Succeeded);
            if claim.attempt() > 1
                && let Some(custodian) = outcome::custodian_of(shared, job)
            {
                custodian.handle_recovery(job);
            }
        }
        committed.get()
    };
    let ran = panics::catch(|| job.work.run(&attempt, &mut |job| handler.call(state, job), &commit));
    if let Some(due) = timeout {
        shared.timer.unset(due, overrun);
    }
    if committed.get() { false } else { conclude(shared, job, attempt, ran) }
}

/// Deals with an attempt that gave the job no result.
#[cold]
fn conclude(shared: &Shared, job: &JobRef, attempt: Attempt<'_>, ran: Result<Result<(), JobError>, String>) -> bool {
    let Attempt { claim, life, crash, .. } = attempt;
    let failure = match (ran, crash.into_inner()) {
        (Err(message), _) => {
            let error = JobError::crashed(claim.attempt(), format!("panicked: {message}"));
            Some(Crash { error, takes_worker: true, pause: Duration::ZERO })
        }
        (_, Some(crash)) => Some(*crash),
        (Ok(own), None) => own.err().map(|error| Crash { error, takes_worker: false, pause: Duration::ZERO }),
    };
    let takes_worker = failure.as_ref().is_some_and(|failure| failure.takes_worker);
    if takes_worker {
        shared.tallies.worker_restarts.add(1);
    }
    // Whatever comes from a dead node is dropped, so losing a node costs no attempt.
    if let Some(Crash { error, pause, .. }) = failure.filter(|_| !life.is_dead()) {
        outcome::end_attempt(shared, job, claim, error, pause, || ());
    }
    if job.is_done() {
        job.work.release();
    }
    takes_worker
}
