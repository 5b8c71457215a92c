//! The ends of attempts and of jobs, other than by a result.

use std::sync::Arc;
use std::time::Duration;

use super::couriers;
use super::here::{Here, Seat};
use crate::mesh::error::JobError;
use crate::mesh::job::{Claim, Header, JobOptions, JobRef};
use crate::mesh::observe::Outcome;
use crate::mesh::shared::Shared;
use crate::mesh::timer::{Alarm, Moment};
use crate::panics;

impl Shared {
    /// The bookkeeping for a job that the caller has just marked done. It comes before the ticket hears, so that
    /// whoever has an outcome finds it counted, and finds its room free.
    #[inline]
    pub(super) fn account(&self, job: &Header, outcome: Outcome) {
        let outcomes = &self.handlers.get(job.handler).outcomes;
        outcomes.count(outcome);
        let accepted = Moment::acceptance_of(job);
        if accepted != Moment(0) {
            outcomes.time(self.timer.now().since(accepted));
            Moment::deadline_of(job).inspect(|&due| self.timer.unset(due, Alarm::Deadline(job.id())));
        }
        if self.intake.discharge(job.bytes) {
            self.timer.poke();
        }
    }

    /// Ends a job now, wherever it is. Returns false if it had its outcome already.
    pub fn abort(&self, job: &JobRef, error: JobError) -> bool {
        let Some(claim) = job.abort() else { return false };
        if claim.is_running() {
            self.interrupt(job, claim);
        } else {
            self.timer.unset_release(job.id());
            if let Some(next) = self.handlers.get(job.handler).cap.as_ref().and_then(|cap| cap.forget(job)) {
                self.route([next]);
            }
        }
        self.deliver(job, error);
        true
    }

    /// Ends an attempt that has run past its time-out.
    pub fn overrun(&self, job: &JobRef, attempt: Claim) {
        self.end_attempt(job, attempt, JobError::TimedOut, Duration::ZERO, || self.interrupt(job, attempt));
    }

    /// Follows a failed attempt with the next one, or makes `error` the outcome. Does nothing if the attempt is no longer
    /// the live one; otherwise `first` runs before anything else.
    pub fn end_attempt(&self, job: &JobRef, attempt: Claim, error: JobError, least: Duration, first: impl FnOnce()) {
        let defaults = JobOptions::new();
        let pause = job.options.as_deref().unwrap_or(&defaults).pause_after(attempt.attempt(), &error);
        if !(if pause.is_some() { job.spend(attempt) } else { job.finish(attempt) }) {
            return;
        }
        first();
        let Some(pause) = pause.map(|pause| pause.max(least)) else { return self.deliver(job, error) };
        log::info!("job {} will be tried again: {error}", job.id());
        self.tallies.retried.add(1);
        if pause.is_zero() {
            self.route([JobRef::clone(job)]);
        } else {
            self.timer.set_after(pause, Alarm::Release(job.id()), Some(job));
            // Whoever ended it meanwhile found no alarm to take back.
            if job.is_done() {
                self.timer.unset_release(job.id());
            }
            self.reconsider_drain();
        }
    }

    /// Called when a job has been set aside. A drain that waits for it alone may now be waiting in vain.
    pub(super) fn reconsider_drain(&self) {
        if self.intake.is_draining() {
            self.timer.poke();
        }
    }

    /// Stops what can be stopped of an attempt that is no longer wanted, and arranges to look at its thread later.
    fn interrupt(&self, job: &JobRef, attempt: Claim) {
        let node = self.registry.read().living(attempt.holder()).cloned();
        if let Some(node) = node {
            node.life.terminate_children(Some(job.id()));
            self.timer.set_after(self.settings.abandon_after, Alarm::Stuck(job.id(), attempt), None);
        }
    }

    fn deliver(&self, job: &JobRef, error: JobError) {
        self.account(job, Outcome::of(&error));
        let Some(timer) = Here::within(self).filter(|here| matches!(here.seat, Seat::Timer)) else {
            return self.tell_ticket(job, error);
        };
        let (mesh, job, left) = (Arc::clone(&timer.shared), JobRef::clone(job), job.work.offer(error));
        let errand = move || left.map_or_else(|| job.work.release(), |error| mesh.tell_ticket(&job, error));
        couriers::send(&timer.shared, Box::new(errand));
    }

    fn tell_ticket(&self, job: &JobRef, error: JobError) {
        if let Some(unheard) = job.work.fail(error) {
            self.report_unheard(job, &unheard);
        }
    }

    /// Tells the failure hook of a job whose ticket was dropped. Whoever cancelled a job knows of it already.
    pub fn report_unheard(&self, job: &Header, error: &JobError) {
        let handler = &self.handlers.get(job.handler).name;
        match &self.on_failure {
            _ if *error == JobError::Cancelled => {}
            Some(hook) => panics::contain("the failure hook", || hook(job.id(), handler, error)),
            None => log::warn!("job {} of {handler} failed, and nobody waits for it: {error}", job.id()),
        }
    }
}
