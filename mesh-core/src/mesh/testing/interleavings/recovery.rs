//! No job is lost with a node or a worker.

use std::sync::Arc;
use std::time::Duration;

use shuttle::rand::Rng;

use super::schedules::explore;
use super::support::{A, B, ROOT, expect_first_attempts, identify, submit};
use crate::mesh::dispatch::{Taker, routing};
use crate::mesh::node::Message;
use crate::mesh::sync::{AtomicUsize, Ordering};
use crate::mesh::testing::rig::{Rig, one_root_and};
use crate::mesh::{Job, NodeId, Settings};

/// A submitter routes by the intake's copy of the roots, under the intake's lock, and a change publishes a new copy under
/// the registry's.
#[test]
fn a_job_routed_by_a_stale_copy_of_the_roots_is_refused_or_recovered() {
    let leave: fn(&Rig) = |rig| rig.node(A).send(Message::Leave);
    let die: fn(&Rig) = |rig| rig.mesh.kill(A).unwrap();
    for change in [leave, die] {
        explore(move || {
            let rig = Rig::new(Settings { work_stealing: false, ..one_root_and(2) }, []);
            rig.start(&[A, B]);
            let submit_two = |rig: &Rig| [(); 2].map(|()| rig.mesh.submit_fn(identify).unwrap());
            let submitters = [(); 2].map(|()| rig.spawn(submit_two));
            change(&rig);
            rig.run_staff();
            submitters.into_iter().for_each(|submitter| expect_first_attempts(submitter.join().unwrap().into()));
            rig.drain();
        });
    }
}

/// Thieves add to their ledgers and sweep them while the submitter does.
#[test]
fn a_sweep_of_the_ledger_keeps_every_job_that_its_leaf_holds() {
    explore(|| {
        let rig = Rig::new(Settings { workers_per_node: Some(2), ..one_root_and(2) }, []);
        rig.start(&[B]);
        let tickets: Vec<_> = (0..3).flat_map(|_| submit(&rig, 3)).collect();
        rig.kill(&[B]);
        rig.start_workers(A);
        expect_first_attempts(tickets);
        rig.drain();
    });
}

#[test]
fn a_map_gives_each_item_its_result_though_a_node_dies_in_a_lot() {
    explore(|| {
        let rig = Rig::new(one_root_and(2), []);
        rig.start(&[A, B]);
        let killer = rig.spawn(|rig| rig.kill(&[A]));
        assert_eq!(rig.mesh.map(0..4, |n| n * n).collect::<Vec<_>>(), [0, 1, 4, 9].map(Ok));
        killer.join().unwrap();
        rig.drain();
    });
}

#[test]
fn a_theft_survives_the_death_of_the_thief() {
    explore(|| {
        let rig = Rig::new(one_root_and(2), []);
        let tickets = submit(&rig, 4);
        assert_eq!(rig.node(A).pending.count(), 4);
        rig.start(&[B]);
        rig.kill(&[B]);
        rig.start_workers(A);
        expect_first_attempts(tickets);
        rig.drain();
    });
}

#[test]
fn a_theft_survives_the_death_of_the_victim() {
    explore(|| {
        let rig = Rig::new(one_root_and(2), []);
        let runs = Arc::new(AtomicUsize::new(0));
        let counted = Arc::clone(&runs);
        let count = move |_: &Job<'_>| _ = counted.fetch_add(1, Ordering::SeqCst);
        let tickets = rig.mesh.submit_fn_batch(vec![count; 3]).unwrap();
        rig.start(&[B]);
        rig.kill(&[A]);
        tickets.into_iter().for_each(|ticket| ticket.wait().unwrap());
        rig.drain();
        assert_eq!(runs.load(Ordering::SeqCst), 3, "a job ran twice on a live node");
    });
}

/// A thief may start a job after recovery has found it with the victim.
#[test]
fn recovery_leaves_a_job_that_a_thief_has_started() {
    explore(|| {
        let rig = Rig::new(one_root_and(2), []);
        let _tickets = submit(&rig, 1);
        let (victim, found) = (rig.node(A).holder(), rig.shared.intake.unfinished_where(|_| true));
        let thief = rig.spawn(|rig| Taker::default().take(&rig.shared, &rig.node(B)));
        routing::recover(&rig.shared, victim, found.into_iter(), false);
        if let Some((job, claim)) = thief.join().unwrap() {
            assert_eq!(job.claim(), claim, "the job was taken from a live node");
        }
    });
}

/// Recovery looks at a dead node's jobs once. It could miss one that began to run there afterwards.
#[test]
fn a_dead_node_starts_no_job() {
    explore(|| {
        let rig = Rig::new(one_root_and(1), []);
        let _tickets = submit(&rig, 1);
        let job = rig.shared.intake.unfinished_where(|_| true).remove(0);
        let worker = rig.spawn(|rig| Taker::default().take(&rig.shared, &rig.node(A)).is_some());
        rig.mesh.kill(A).unwrap();
        let was_running = job.claim().is_running();
        assert!(!worker.join().unwrap() || was_running, "the job began after its node's death");
    });
}

#[test]
fn a_job_submitted_as_the_last_leaf_dies_reaches_the_next() {
    explore(|| {
        let rig = Rig::new(one_root_and(1), []);
        rig.start(&[A]);
        let operator = rig.spawn(|rig| {
            rig.kill(&[A]);
            rig.start_workers(rig.add_node());
        });
        expect_first_attempts(submit(&rig, 2));
        operator.join().unwrap();
        rig.drain();
    });
}

#[test]
fn a_leaf_that_leaves_or_becomes_a_root_strands_no_job() {
    let leave: fn(&Rig) = |rig| rig.node(A).send(Message::Leave);
    let become_root: fn(&Rig) = |rig| rig.mesh.kill(ROOT).unwrap();
    for change in [leave, become_root] {
        explore(move || {
            let rig = Rig::new(one_root_and(2), []);
            let tickets = submit(&rig, 3);
            rig.start(&[A, B]);
            change(&rig);
            rig.run_staff();
            expect_first_attempts(tickets);
            rig.drain();
        });
    }
}

#[test]
fn a_crashed_worker_is_replaced_and_its_job_runs_again() {
    explore(|| {
        let rig = Rig::new(one_root_and(1), []);
        rig.start(&[A]);
        let crash_once = |job: &Job<'_>| (job.attempt() == 1).then(|| job.crash("once")).map_or(job.attempt(), |()| 0);
        assert_eq!(rig.mesh.submit_fn(crash_once).unwrap().wait(), Ok(2));
        rig.drain();
    });
}

/// For the races that no scenario above has thought of.
#[test]
fn no_job_is_lost_when_two_threads_cause_faults_at_once() {
    explore(|| {
        let draw = |bound: u64| shuttle::rand::thread_rng().gen_range(0..bound);
        let rig = Rig::new(
            Settings {
                min_roots: Some(1 + draw(2) as usize),
                max_children: Some(1 + draw(3) as usize),
                workers_per_node: Some(1 + draw(2) as usize),
                work_stealing: draw(4) > 0,
                resend_after: Duration::ZERO,
                ..one_root_and(3)
            },
            [],
        );
        let mut tickets = submit(&rig, 4);
        rig.start(&[ROOT, A, B, NodeId(4)]);
        let first = draw(4);
        let operators = [first, (first + 1 + draw(3)) % 4].map(|victim| {
            rig.spawn(move |rig| {
                match draw(3) {
                    0 => rig.node(NodeId(1 + victim)).send(Message::Leave),
                    _ => rig.mesh.kill(NodeId(1 + victim)).unwrap(),
                }
                rig.run_staff();
                if draw(2) == 0 {
                    rig.start_workers(rig.add_node());
                }
            })
        });
        tickets.extend(submit(&rig, 2));
        operators.into_iter().for_each(|operator| operator.join().unwrap());
        expect_first_attempts(tickets);
        rig.drain();
    });
}
