//! The drawing of a run's steps.

use std::sync::Arc;
use std::time::Duration;

use super::world::{Step, World};
use crate::mesh::Departure;
use crate::mesh::control::{shutdown, timekeeper};
use crate::mesh::job::Stage;
use crate::mesh::state::{Alarm, Moment};

/// A calm that takes more steps than this will never end.
const MOST_STEPS: usize = 5_000;
const MOST_NODES: usize = 14;

impl World {
    pub fn run(&mut self) {
        (0..self.shared.layout.nodes).for_each(|_| self.take(Step::Add));
        if self.rng.bool() {
            self.calm();
        }
        for _ in 0..2 {
            self.storm();
            self.calm();
        }
        self.storm();
        self.take(Step::ShutDown);
        self.check_outcomes();
        let counters = self.shared.counters();
        self.reach_if(counters.parked > 0, "a job is parked");
        self.reach_if(counters.refused > 0, "a job is refused by a root with no leaves");
        self.reach_if(counters.retried > 0, "a job is retried");
        self.reach_if(counters.stolen > 0, "a job is stolen");
        self.reach_if(counters.rejoins > 0, "an orphan rejoins");
        self.reach_if(counters.promotions > 0, "a leaf is promoted");
        self.reach_if(counters.demotions > 0, "a root is demoted");
        self.reach_if(counters.shut_down > 0, "a shutdown cuts jobs short");
    }

    /// Anything may happen at any step: alarms ring early, and the workers of dead nodes come back with results.
    fn storm(&mut self) {
        let (turmoil, hasty_timer) = (self.rng.u8(15..60), self.rng.bool());
        for _ in 0..self.rng.usize(10..70) {
            let step = if self.rng.u8(..100) < turmoil {
                self.draw_fault()
            } else {
                let mut steps = self.work_in_hand();
                steps.extend(
                    (0..self.attempts.len()).filter(|&at| self.attempts[at].is_on_dead_node()).map(Step::Finish),
                );
                steps.extend(self.rng.choice(self.alarms.keys()).filter(|_| hasty_timer).copied().map(Step::Ring));
                self.rng.choice(steps).or_else(|| self.draw_fault())
            };
            step.into_iter().for_each(|step| self.take(step));
        }
    }

    /// The mesh must come to rest with no help from dead nodes, deadlines or time-outs. The resends come last, so that
    /// they cannot do the work of a rule that is missing.
    fn calm(&mut self) {
        self.work_until_idle();
        self.check_that_only_a_resend_could_help();
        let resends: Vec<_> = self.alarms.keys().copied().filter(|alarm| matches!(alarm, Alarm::Resend(_))).collect();
        resends.into_iter().for_each(|alarm| self.take(Step::Ring(alarm)));
        self.work_until_idle();
        self.check_quiet_mesh();
    }

    fn work_until_idle(&mut self) {
        for _ in 0..MOST_STEPS {
            let steps = self.work_in_hand();
            let Some(step) = self.rng.choice(steps) else { return };
            self.take(step);
        }
        panic!("the mesh never comes to rest");
    }

    /// What the threads of live nodes could do now.
    fn work_in_hand(&self) -> Vec<Step> {
        let mut steps = Vec::new();
        for (&id, member) in &self.members {
            let node = &member.node;
            if member.manager.is_none() {
                steps.push(Step::Restart(id));
                continue;
            }
            if !node.inbox.is_empty() {
                steps.push(Step::Deliver(id));
            }
            let own = self.attempts.iter().filter(|attempt| Arc::ptr_eq(&attempt.node, node));
            let busy = own.clone().filter(|attempt| attempt.flight.is_none()).count();
            match node.life.stage() {
                Stage::Leaving if own.count() == 0 => steps.push(Step::Drain(id)),
                Stage::Serving if busy < self.shared.layout.workers_per_node && !member.found_nothing => {
                    steps.push(Step::Take(id));
                }
                _ => {}
            }
        }
        steps.extend((0..self.attempts.len()).filter(|&at| !self.attempts[at].is_on_dead_node()).map(Step::Finish));
        steps.extend(self.alarms.keys().filter(|alarm| matches!(alarm, Alarm::Release(_))).copied().map(Step::Ring));
        steps
    }

    fn draw_fault(&mut self) -> Option<Step> {
        let (rng, ids) = (&mut self.rng, self.members.keys().copied());
        let why = if rng.bool() { Departure::Crashed } else { Departure::Killed };
        Some(match rng.u8(..28) {
            _ if ids.len() == 0 => Step::Add,
            0..7 => Step::Submit(if rng.bool() { 1 } else { rng.usize(2..8) }),
            7..11 if ids.len() < MOST_NODES => Step::Add,
            7..15 => Step::Bury(vec![rng.choice(ids)?], why),
            15 => Step::Bury((0..3).filter_map(|_| rng.choice(ids.clone())).collect(), why),
            16 => {
                let leaf = rng.choice(ids)?;
                Step::Bury(vec![leaf, self.monitor_of(leaf)?.id()], why)
            }
            17 => Step::Bury(vec![self.mesh.leader()?.node], why),
            18..20 => Step::Leave(rng.choice(ids)?),
            20 => self.mesh.leader().map(|_| Step::Resign)?,
            21 => Step::Cancel(*rng.choice(self.jobs.keys())?),
            22 => Step::Cancel(rng.choice(&self.attempts)?.job.id()),
            23..26 => Step::Workflow(rng.u32(..3)),
            26 => Step::CancelGroup,
            _ => Step::Overrun(rng.choice(0..self.attempts.len())?),
        })
    }

    fn take(&mut self, step: Step) {
        self.transcript.push(step.clone());
        if !matches!(step, Step::Take(_)) {
            self.members.values_mut().for_each(|member| member.found_nothing = false);
        }
        match step {
            Step::Deliver(id) => self.deliver(id),
            Step::Restart(id) => self.restart(id),
            Step::Drain(id) => self.bury(&[id], Departure::Drained),
            Step::Take(id) => self.begin_attempt(id),
            Step::Finish(at) => self.finish_attempt(at),
            Step::Ring(alarm) => self.ring(alarm),
            Step::Add => self.add_node(),
            Step::Bury(ref ids, why) => self.bury(ids, why),
            Step::Leave(id) => self.leave(id),
            Step::Resign => self.resign(),
            Step::Submit(jobs) => self.submit(jobs),
            Step::Workflow(depth) => self.submit_workflow(depth),
            Step::CancelGroup => self.cancel_group(),
            Step::Cancel(job) => self.cancel(job),
            Step::Overrun(at) => self.overrun(at),
            Step::ShutDown => {
                self.expect_shutdown();
                shutdown::begin_shutdown(&self.shared, Duration::ZERO);
                shutdown::tear_down(&self.shared);
            }
        }
        self.alarms.extend(std::iter::from_fn(|| self.shared.timer.take_due(Moment(u64::MAX))));
        // The mesh cannot see the simulator's workers, so a node leaves only by `Step::Drain`.
        self.alarms.retain(|alarm, _| !matches!(alarm, Alarm::Depart(_)));
        self.check_leadership(&step);
        self.check_flights();
    }

    fn ring(&mut self, alarm: Alarm) {
        match alarm {
            Alarm::Deadline(job) => self.expect_deadline(job),
            Alarm::Election(epoch) => self.terms.timed_out.push(epoch),
            _ => {}
        }
        let job = self.alarms.remove(&alarm).unwrap();
        timekeeper::handle_alarm(&self.shared, alarm, job);
    }
}
