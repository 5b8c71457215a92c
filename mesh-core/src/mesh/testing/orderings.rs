//! The real job path under loom, where a relaxed load may give a stale value. shuttle's never does.
//!
//! loom tries every schedule with a few preemptions, so these scenarios are small. Run them with `--features weak-memory`;
//! `LOOM_MAX_PREEMPTIONS` sets that number.

use std::sync::Arc;
use std::time::Duration;

use super::rig::{Rig, one_root_and};
use super::setup::number_in;
use crate::mesh::dispatch::Taker;
use crate::mesh::job::Waiter;
use crate::mesh::state::Moment;
use crate::mesh::sync::{self, AtomicBool, Ordering::Relaxed};
use crate::mesh::{Job, JobId, JobOptions, NodeId};

const ROOT: NodeId = NodeId(1);
const A: NodeId = NodeId(2);
const B: NodeId = NodeId(3);

/// A lost wake-up shows as a deadlock. The workers end with their nodes.
fn explore(leaves: usize, scenario: fn(&Rig)) {
    let mut model = loom::model::Builder::new();
    model.preemption_bound = Some(number_in("LOOM_MAX_PREEMPTIONS").unwrap_or(2) as usize);
    model.max_branches = 20_000;
    model.check(move || {
        let host = sync::spawn(move || {
            let rig = Rig::new(one_root_and(leaves), []);
            scenario(&rig);
            loom::stop_exploring();
            rig.kill(&[ROOT, A, B][..=leaves]);
        });
        host.join().unwrap();
    });
}

/// The board's hint, the lengths of a lane, the sleeper's flag, the job's id and first holder, and the slot's flag.
#[test]
fn a_job_reaches_a_worker_that_is_falling_asleep_and_its_result_comes_back() {
    explore(1, |rig| {
        rig.start_workers(A);
        for id in 1..=2 {
            assert_eq!(rig.mesh.submit_fn(|job| job.id()).unwrap().wait(), Ok(JobId(id)));
        }
    });
}

#[test]
fn a_thief_finds_a_job_that_was_given_to_another_leaf() {
    explore(2, |rig| {
        rig.start_workers(B);
        let tickets = rig.mesh.submit_fn_batch([|job: &Job<'_>| job.node(); 2]).unwrap();
        tickets.into_iter().for_each(|ticket| assert_eq!(ticket.wait(), Ok(B)));
    });
}

#[test]
fn a_job_sees_what_its_submitter_wrote_and_its_ticket_what_the_job_wrote() {
    explore(1, |rig| {
        let [before, during] = [(); 2].map(|()| Arc::new(AtomicBool::new(false)));
        let (read, written) = (Arc::clone(&before), Arc::clone(&during));
        rig.start_workers(A);
        before.store(true, Relaxed);
        let ticket = rig.mesh.submit_fn(move |_| (written.store(true, Relaxed), read.load(Relaxed)).1).unwrap();
        assert!(ticket.done_within(Duration::MAX));
        assert!(during.load(Relaxed), "the ticket is done before the job's write shows");
        assert_eq!(ticket.wait(), Ok(true));
    });
}

#[test]
fn a_worker_sees_when_its_job_was_accepted() {
    explore(1, |rig| {
        let worker = rig.spawn(|rig| {
            let (job, _) = Taker::default().take(&rig.shared, &rig.node(A))?;
            Some(Moment::acceptance_of(&job))
        });
        let _ticket = rig.mesh.with(JobOptions::new().deadline(Duration::MAX)).submit_fn(|_| ()).unwrap();
        assert_ne!(worker.join().unwrap(), Some(Moment(0)));
    });
}

#[test]
fn a_waiter_that_enlists_as_the_job_ends_is_woken_or_finds_the_outcome() {
    explore(1, |rig| {
        let ticket = rig.mesh.submit_fn(|_| 7).unwrap();
        let job = rig.shared.intake.find(ticket.id()).unwrap();
        rig.start_workers(A);
        if job.work.enlist(Waiter::Thread(sync::current())) {
            sync::park();
        }
        assert!(ticket.is_done());
    });
}

/// The pacer here is a worker that has gone into a long job, and so finishes no more laps.
#[test]
fn a_deputy_takes_over_from_a_pacer_that_has_stopped() {
    explore(1, |rig| {
        rig.start_workers(A);
        rig.node(A).pending.board.pace.finish_lap(1);
        assert_eq!(rig.mesh.submit_fn(|_| 7).unwrap().wait(), Ok(7));
    });
}
