//! The steps of submitters and workers, beside a model that says what each job's outcome must be.

use std::sync::Arc;

use super::model::{Attempt, Outcome, Submitted};
use super::world::World;
use crate::mesh::dispatch::{execute, outcome};
use crate::mesh::job::JobRef;
use crate::mesh::testing::setup::NEVER;
use crate::mesh::{Job, JobError, JobId, JobOptions, NodeId, Priority};

const ATTEMPTS: u32 = 3;
const CAUSE: &str = "as planned";

impl World {
    pub fn submit(&mut self, jobs: usize) {
        let options = JobOptions::new().attempts(ATTEMPTS);
        let options = match self.rng.u8(..10) {
            0 => options.priority(Priority::High),
            1 => options.priority(Priority::Low),
            2 => options.deadline(NEVER),
            3 => options.delay(NEVER),
            4 => options.backoff(NEVER),
            _ => options,
        };
        let plans: Vec<u32> = (0..jobs).map(|_| self.rng.u32(..16).saturating_sub(15 - ATTEMPTS)).collect();
        let closures = plans.iter().map(|&crashes| {
            move |job: &Job<'_>| {
                if job.attempt() <= crashes {
                    job.crash(CAUSE);
                }
                (job.id(), job.attempt(), job.node())
            }
        });
        let mesh = self.mesh.with(options);
        let tickets = match jobs {
            1 => closures.map(|closure| mesh.submit_fn(closure).unwrap()).collect(),
            _ => mesh.submit_fn_batch(closures).unwrap(),
        };
        for (ticket, crashes) in tickets.into_iter().zip(plans) {
            let heard = Arc::default();
            let job = Submitted { canceller: ticket.canceller(), crashes, spent: 0, expected: None, heard };
            let heard = Arc::clone(&job.heard);
            self.jobs.insert(ticket.id(), job);
            ticket.on_done(move |outcome| *heard.lock() = Some(outcome));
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
        self.attempts.push(Attempt { node, job, claim, overran: false });
    }

    pub fn finish_attempt(&mut self, at: usize) {
        let attempt = self.attempts.remove(at);
        let (id, number) = (attempt.job.id(), attempt.claim.attempt());
        let crashes = number <= self.jobs[&id].crashes;
        match (attempt.counts(), crashes) {
            (true, true) => self.expect_failed_attempt(id, JobError::crashed(number, CAUSE)),
            (true, false) => _ = self.expect(id, Ok((id, number, attempt.node.id))),
            (false, _) => {}
        }
        let open = self.jobs[&id].expected.is_none();
        self.reach_if(open && !crashes && attempt.is_on_dead_node(), "a result from a dead node is dropped");
        self.reach_if(attempt.counts() && crashes && number == ATTEMPTS, "a job crashes on every attempt");
        execute(&self.shared, &attempt.node, &attempt.job, attempt.claim, &mut None);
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
    fn expect(&mut self, id: JobId, outcome: Outcome) -> bool {
        let expected = &mut self.jobs.get_mut(&id).unwrap().expected;
        let first = expected.is_none();
        expected.get_or_insert(outcome);
        first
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
        assert_eq!(*job.heard.lock(), job.expected, "job {id} has the wrong outcome");
    }

    /// A ticket can hear only once, so a second answer shows in the counters.
    pub fn check_outcomes(&self) {
        self.jobs.keys().for_each(|&id| self.check_outcome(id));
        let done = self.jobs.values().filter(|job| job.expected.is_some()).count() as u64;
        let all = self.shared.counters();
        let answers = all.succeeded + all.failed + all.crashed + all.timed_out + all.cancelled + all.shut_down;
        assert_eq!(answers, done, "a job was answered twice");
        assert_eq!(self.shared.intake.unfinished(), self.jobs.len() as u64 - done);
    }
}
