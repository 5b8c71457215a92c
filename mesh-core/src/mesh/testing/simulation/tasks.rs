//! Async jobs, workflows and groups. The simulator is the futures' runtime.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::task::{Context, Wake, Waker};

use super::handlers::{FLY, JOIN};
use super::model::{Attempt, Flight, Kind, Report, Stage};
use super::world::World;
use crate::mesh::dispatch::{Here, Seat, execute};
use crate::mesh::job::JobRef;
use crate::mesh::node::Worker;
use crate::mesh::{JobError, Mesh, TaskTicket};

struct Bell(Arc<AtomicBool>);

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        self.0.store(true, SeqCst);
    }
}

impl Flight {
    /// Returns whether it has ended.
    fn poll(&mut self) -> bool {
        let waker = Waker::from(Arc::new(Bell(Arc::clone(&self.is_woken))));
        self.future.as_mut().poll(&mut Context::from_waker(&waker)).is_ready()
    }
}

impl World {
    /// A tree of steps, with async jobs for its leaves.
    pub fn submit_workflow(&mut self, depth: u32) {
        let (mesh, is_member) = self.draw_options();
        let ticket = self.submit_tree(&mesh, is_member, depth);
        let heard = self.listen(ticket.id());
        ticket.on_done(heard);
    }

    fn submit_tree(&mut self, mesh: &Mesh, is_member: bool, depth: u32) -> TaskTicket<Report> {
        let (ticket, kind, failures) = if depth == 0 {
            let failures = self.draw_failures();
            (mesh.job(FLY, &failures).submit().unwrap(), Kind::Future, failures)
        } else {
            let depths: Vec<_> = (0..self.rng.u8(1..=2)).map(|_| self.rng.u32(..depth)).collect();
            let inputs: Vec<_> = depths.into_iter().map(|depth| self.submit_tree(mesh, is_member, depth)).collect();
            let ids: Vec<_> = inputs.iter().map(TaskTicket::id).collect();
            let step = mesh.after_all(inputs, JOIN).submit().unwrap();
            ids.iter().for_each(|input| self.jobs.get_mut(input).unwrap().follower = Some(step.id()));
            (step, Kind::Step(ids), 0)
        };
        self.enter(ticket.id(), ticket.canceller(), kind, failures, is_member);
        ticket
    }

    /// Has a worker run the attempt, which then is over or has a flight.
    pub fn execute_task(&mut self, attempt: &mut Attempt) {
        let Attempt { node, job, claim, .. } = &*attempt;
        self.stage.lock().node = Some(node.id);
        Here::enter(&self.shared, Seat::Worker(Arc::clone(node), Worker::new(false)), || {
            Here::get().unwrap().taken.replace(Some((JobRef::clone(job), *claim)));
            execute(&self.shared, node, job, *claim, &mut None);
        });
        let Stage { spawned, inputs, .. } = std::mem::take(&mut *self.stage.lock());
        if let (Kind::Step(ids), Some(inputs)) = (&self.jobs[&job.id()].kind, inputs) {
            let expected: Vec<_> = ids.iter().map(|id| self.jobs[id].expected.clone()).collect();
            assert_eq!(Vec::from_iter(inputs.into_iter().map(Ok).map(Some)), expected, "a step has the wrong inputs");
            self.reach_if(true, "a step runs");
        }
        attempt.flight = spawned.map(|future| Flight { future, is_woken: Arc::default() });
        attempt.flight.take_if(Flight::poll);
    }

    pub fn land(&mut self, attempt: &Attempt, mut flight: Flight) {
        self.reach_if(attempt.is_on_dead_node(), "a node dies under a future");
        self.reach_if(attempt.overran, "a future overruns");
        self.stage.lock().node = Some(attempt.node.id);
        assert!(flight.poll(), "the future of job {} never ends", attempt.job.id());
        assert!(!self.stage.lock().ran_unwanted, "job {} goes on after its attempt was stopped", attempt.job.id());
    }

    /// A runtime polls, and so drops, only a future that has been woken.
    pub fn check_flights(&self) {
        for attempt in &self.attempts {
            let (id, is_asleep) = (attempt.job.id(), |flight: &Flight| !flight.is_woken.load(SeqCst));
            let is_wanted = attempt.counts() && self.jobs[&id].expected.is_none();
            assert!(is_wanted || !attempt.flight.as_ref().is_some_and(is_asleep), "job {id} keeps its future");
        }
    }

    pub fn cancel_group(&mut self) {
        for id in self.group.1.clone() {
            let first = self.expect(id, Err(JobError::Cancelled));
            self.reach_if(first, "a group's job is cancelled with it");
        }
        self.group.0.cancel();
        self.check_outcomes();
        self.group = (self.mesh.group(), Vec::new());
    }

    pub fn check_group(&self) {
        let mut expected = [0; 4];
        for id in &self.group.1 {
            expected[match self.jobs[id].expected {
                None => 0,
                Some(Ok(_)) => 1,
                Some(Err(JobError::Cancelled)) => 2,
                Some(Err(_)) => 3,
            }] += 1;
        }
        let counts = self.group.0.counts();
        assert_eq!(
            [counts.unfinished, counts.succeeded, counts.cancelled, counts.failed],
            expected,
            "the group's counts"
        );
    }
}
