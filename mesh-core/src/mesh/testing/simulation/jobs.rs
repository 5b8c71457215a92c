//! The steps of submitters and workers, beside a model that says what each job's outcome must be.

use std::sync::Arc;

use super::model::{Attempt, Kind, Outcome, Submitted};
use super::tasks::CAUSE;
use super::world::World;
use crate::mesh::dispatch::{execute, outcome};
use crate::mesh::job::JobRef;
use crate::mesh::testing::setup::NEVER;
use crate::mesh::{Canceller, Job, JobError, JobId, JobOptions, Mesh, NodeId, Priority};

const ATTEMPTS: u32 = 3;

impl World {
    /// A handle with some options, and whether its jobs join the group.
    pub fn draw_options(&mut self) -> (Mesh, bool) {
        let options = JobOptions::new().attempts(ATTEMPTS);
        let options = match self.rng.u8(..10) {
            0 => options.priority(Priority::High),
            1 => options.priority(Priority::Low),
            2 => options.deadline(NEVER),
            3 => options.delay(NEVER),
            4 => options.backoff(NEVER),
            _ => options,
        };
        let is_member = self.rng.u8(..4) == 0;
        (self.mesh.with(if is_member { options.group(&self.group.0) } else { options }), is_member)
    }

    pub fn draw_failures(&mut self) -> u32 {
        self.rng.u32(..16).saturating_sub(15 - ATTEMPTS)
    }

    pub fn enter(&mut self, id: JobId, canceller: Canceller, kind: Kind, failures: u32, is_member: bool) {
        let (follower, spent, expected, heard) = Default::default();
        self.jobs.insert(id, Submitted { canceller, kind, follower, failures, spent, expected, heard });
        self.group.1.extend(is_member.then_some(id));
    }

    /// The callback for a job's ticket.
    pub fn listen(&self, id: JobId) -> impl FnOnce(Outcome) + use<> {
        let heard = Arc::clone(&self.jobs[&id].heard);
        move |outcome| *heard.lock() = Some(outcome)
    }

    pub fn submit(&mut self, jobs: usize) {
        let (mesh, is_member) = self.draw_options();
        let plans: Vec<u32> = (0..jobs).map(|_| self.draw_failures()).collect();
        let closures = plans.iter().map(|&crashes| {
            move |job: &Job<'_>| {
                if job.attempt() <= crashes {
                    job.crash(CAUSE);
                }
                (job.id(), job.attempt(), job.node())
            }
        });
        let tickets = match jobs {
            1 => closures.map(|closure| mesh.submit_fn(closure).unwrap()).collect(),
            _ => mesh.submit_fn_batch(closures).unwrap(),
        };
        for (ticket, crashes) in tickets.into_iter().zip(plans) {
            self.enter(ticket.id(), ticket.canceller(), Kind::Closure, crashes, is_member);
            let heard = self.listen(ticket.id());
            ticket.on_done(heard);
        }
    }

    pub fn begin_attempt(&mut self, id: NodeId) {
        let member = self.members.get_mut(&id).unwrap();
        let (node, stolen) = (Arc::clone(&member.node), self.shared.tallies.stolen.get());
        let Some((job, claim)) = member.taker.take(&self.shared, &node) else {
            member.found_nothing = true;
            return;
        };
        member.has_stolen |= self.shared.tallies.stolen.get() > stolen;
        assert!(self.shared.settings.work_stealing || !member.has_stolen, "node {id} steals, though it may not");

        let (number, model) = (job.id(), &self.jobs[&job.id()]);
        assert!(model.expected.is_none(), "job {number} starts after its outcome");
        assert_eq!(claim.attempt(), model.spent + 1, "job {number} is on the wrong attempt");
        let twin = self.attempts.iter().any(|other| other.job.id() == number && other.counts());
        assert!(!twin, "job {number} has a second live copy");
        self.attempts.push(Attempt { node, job, claim, overran: false, flight: None });
    }

    pub fn finish_attempt(&mut self, at: usize) {
        let mut attempt = self.attempts.remove(at);
        let (id, number) = (attempt.job.id(), attempt.claim.attempt());
        let (crashes, is_future) = (number <= self.jobs[&id].failures, self.jobs[&id].kind == Kind::Future);
        if is_future && attempt.flight.is_none() {
            self.execute_task(&mut attempt);
            return self.attempts.extend(attempt.flight.is_some().then_some(attempt));
        }
        match (attempt.counts(), crashes) {
            (true, true) if is_future => self.expect_failed_attempt(id, JobError::failed(CAUSE)),
            (true, true) => self.expect_failed_attempt(id, JobError::crashed(number, CAUSE)),
            (true, false) => _ = self.expect(id, Ok((id, number, attempt.node.id))),
            (false, _) => {}
        }
        let open = self.jobs[&id].expected.is_none();
        self.reach_if(open && !crashes && attempt.is_on_dead_node(), "a result from a dead node is dropped");
        self.reach_if(attempt.counts() && crashes && number == ATTEMPTS, "a job crashes on every attempt");
        match (attempt.flight.take(), &self.jobs[&id].kind) {
            (Some(flight), _) => self.land(&attempt, flight),
            (None, Kind::Closure) => _ = execute(&self.shared, &attempt.node, &attempt.job, attempt.claim, &mut None),
            (None, _) => self.execute_task(&mut attempt),
        }
        self.check_outcome(id);
    }

    pub fn overrun(&mut self, at: usize) {
        if !self.attempts[at].counts() {
            return;
        }
        self.attempts[at].overran = true;
        let (job, claim) = (JobRef::clone(&self.attempts[at].job), self.attempts[at].claim);
        self.expect_failed_attempt(job.id(), JobError::TimedOut);
        self.reach_if(true, "an attempt overruns");
        outcome::overrun(&self.shared, &job, claim);
        self.check_outcome(job.id());
    }

    pub fn cancel(&mut self, id: JobId) {
        let first = self.expect(id, Err(JobError::Cancelled));
        let running = self.attempts.iter().any(|attempt| attempt.job.id() == id);
        self.reach_if(first && running, "a job is cancelled while it runs");
        assert_eq!(self.jobs[&id].canceller.cancel(), first, "job {id} gives the wrong answer to a cancellation");
        self.check_outcome(id);
    }

    pub fn expect_deadline(&mut self, id: JobId) {
        let first = self.expect(id, Err(JobError::TimedOut));
        self.reach_if(first, "a job misses its deadline");
    }

    pub fn expect_shutdown(&mut self) {
        self.jobs.values_mut().for_each(|job| _ = job.expected.get_or_insert(Err(JobError::ShutDown)));
    }

    /// The first outcome stands. Returns whether this is it.
    pub fn expect(&mut self, id: JobId, outcome: Outcome) -> bool {
        let job = self.jobs.get_mut(&id).unwrap();
        if job.expected.is_some() {
            return false;
        }
        job.expected = Some(outcome.clone());
        if let Some(step) = job.follower.filter(|_| outcome.is_err()) {
            let first = self.expect(step, outcome);
            self.reach_if(first, "a step fails with its input");
        }
        true
    }

    fn expect_failed_attempt(&mut self, id: JobId, error: JobError) {
        let job = self.jobs.get_mut(&id).unwrap();
        job.spent += 1;
        if job.spent == ATTEMPTS {
            self.expect(id, Err(error));
        }
    }

    fn check_outcome(&self, id: JobId) {
        let job = &self.jobs[&id];
        match job.follower {
            Some(step) => self.check_outcome(step),
            None => assert_eq!(*job.heard.lock(), job.expected, "job {id} has the wrong outcome"),
        }
    }

    /// A ticket can hear only once, so a second answer shows in the counters.
    pub fn check_outcomes(&self) {
        self.jobs.keys().for_each(|&id| self.check_outcome(id));
        self.check_group();
        let done = self.jobs.values().filter(|job| job.expected.is_some()).count() as u64;
        let all = self.shared.counters();
        let answers = all.succeeded + all.failed + all.crashed + all.timed_out + all.cancelled + all.shut_down;
        assert_eq!(answers, done, "a job was answered twice");
        assert_eq!(self.shared.intake.unfinished(), self.jobs.len() as u64 - done);
    }
}
