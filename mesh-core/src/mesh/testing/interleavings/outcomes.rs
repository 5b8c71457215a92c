//! Whatever races to end a job or a term, one wins.

use std::sync::Arc;
use std::time::Duration;

use super::schedules::explore;
use super::support::{A, B, ROOT, expect_first_attempts, identify, submit};
use crate::mesh::dispatch::outcome;
use crate::mesh::job::JobRef;
use crate::mesh::state::Parts;
use crate::mesh::testing::algorithm::Smallest;
use crate::mesh::testing::rig::{Rig, one_root_and};
use crate::mesh::testing::setup::NEVER;
use crate::mesh::{JobError, JobOptions, NodeId, Settings};

#[test]
fn a_result_races_its_reassignment_to_one_outcome() {
    explore(|| {
        let rig = Rig::new(Settings { work_stealing: false, ..one_root_and(2) }, []);
        let tickets = submit(&rig, 1);
        rig.start(&[A, B]);
        rig.kill(&[A]);
        expect_first_attempts(tickets);
        rig.drain();
    });
}

#[test]
fn a_result_races_its_resend_to_one_outcome() {
    explore(|| {
        let rig = Rig::new(Settings { resend_after: Duration::ZERO, ..one_root_and(3) }, []);
        let tickets = submit(&rig, 3);
        rig.start(&[A, B, NodeId(4)]);
        rig.kill(&[ROOT, A]);
        expect_first_attempts(tickets);
        rig.drain();
    });
}

#[test]
fn a_result_a_deadline_and_a_cancellation_race_to_one_outcome() {
    explore(|| {
        let rig = Rig::new(Settings { abandon_after: Duration::MAX, ..one_root_and(1) }, []);
        rig.start(&[A]);
        let ticket = rig.mesh.with(JobOptions::new().deadline(Duration::ZERO)).submit_fn(identify).unwrap();
        let cancelled = ticket.cancel();
        let outcome = ticket.wait();
        assert_eq!(outcome == Err(JobError::Cancelled), cancelled, "{outcome:?}");
        rig.drain();
    });
}

/// The parent returns as soon as it can see that it is stopped, and so drops its tickets.
#[test]
fn a_stopped_parent_ends_the_children_that_it_held_and_those_that_it_goes_on_to_submit() {
    let cancel: fn(&Rig, &JobRef) = |rig, job| _ = outcome::abort(&rig.shared, job, JobError::Cancelled);
    let time_out: fn(&Rig, &JobRef) = |rig, job| outcome::overrun(&rig.shared, job, job.claim());
    for stop in [cancel, time_out] {
        explore(move || {
            let rig = Rig::new(Settings { abandon_after: Duration::MAX, ..one_root_and(1) }, []);
            rig.start(&[A]);
            let (mesh, (tell, told)) = (rig.mesh.with(JobOptions::new().delay(NEVER)), shuttle::sync::mpsc::channel());
            let parent = rig.mesh.with(JobOptions::new().attempts(1)).submit_fn(move |job| {
                let held = mesh.submit_fn(identify).unwrap();
                tell.send(()).unwrap();
                while !job.is_cancelled() {
                    shuttle::thread::yield_now();
                }
                drop(held);
                drop(mesh.submit_fn(identify).unwrap());
                tell.send(()).unwrap();
            });
            told.recv().unwrap();
            stop(&rig, &rig.shared.intake.find(parent.unwrap().id()).unwrap());
            told.recv().unwrap();
            assert_eq!(rig.shared.intake.unfinished(), 0, "a child went on");
            rig.drain();
        });
    }
}

#[test]
fn a_root_that_is_killed_as_it_wins_never_leads() {
    explore(|| {
        let settings = Settings { min_roots: Some(2), ..one_root_and(2) };
        let rig = Rig::of(Parts { settings, algorithm: Some(Arc::new(Smallest(0))), ..Parts::default() });
        let winner = rig.shared.registry.read().root_group[1].node.id;
        rig.mesh.resign(ROOT).unwrap();
        let managers = rig.spawn(Rig::run_staff);
        rig.mesh.kill(winner).unwrap();
        assert_ne!(rig.mesh.leader().map(|leader| leader.node), Some(winner));
        managers.join().unwrap();
        rig.run_staff();
        assert_eq!(rig.mesh.leader().map(|leader| leader.node), Some(ROOT));
    });
}
