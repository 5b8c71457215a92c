//! The real job path under shuttle, which may switch threads at every lock, atomic and wake-up.
//!
//! A lost job or a lost wake-up shows as a deadlock, since the model has no clock to end a wait. Run it with
//! `--features model-check`; `ROOTMESH_SCHEDULES` sets the number of schedules for each scenario.

mod schedules;

use std::sync::Arc;
use std::time::Duration;

use schedules::explore;
use shuttle::future::block_on;
use shuttle::rand::Rng;

use crate::mesh::dispatch::{Taker, execute, routing};
use crate::mesh::node::Message;
use crate::mesh::state::Parts;
use crate::mesh::sync::{AtomicUsize, Ordering};
use crate::mesh::testing::algorithm::Smallest;
use crate::mesh::testing::rig::{Rig, one_root_and};
use crate::mesh::{Error, Handler, Job, JobError, JobId, JobOptions, NodeId, Settings, Ticket};

const ROOT: NodeId = NodeId(1);
const A: NodeId = NodeId(2);
const B: NodeId = NodeId(3);

type Run = (JobId, u32);

fn identify(job: &Job<'_>) -> Run {
    (job.id(), job.attempt())
}

/// With stealing, these all go to one leaf.
fn submit(rig: &Rig, jobs: usize) -> Vec<Ticket<Run>> {
    rig.mesh.submit_fn_batch((0..jobs).map(|_| identify)).unwrap()
}

fn expect_first_attempts(tickets: Vec<Ticket<Run>>) {
    for ticket in tickets {
        let id = ticket.id();
        assert_eq!(ticket.wait(), Ok((id, 1)));
    }
}

#[test]
fn a_job_wakes_a_worker_that_is_falling_asleep() {
    for work_stealing in [true, false] {
        explore(move || {
            let rig = Rig::new(Settings { work_stealing, ..one_root_and(2) }, []);
            rig.start(&[A, B]);
            let other = rig.spawn(|rig| expect_first_attempts(submit(rig, 1)));
            (0..2).for_each(|_| expect_first_attempts(submit(&rig, 1)));
            other.join().unwrap();
            rig.drain();
        });
    }
}

#[test]
fn an_outcome_reaches_a_thread_that_keeps_a_lookout_or_gives_it_up_or_finds_it_taken() {
    explore(|| {
        let mut echo = Handler::new(|job| Ok(job.payload().to_vec()));
        echo.lookout = Some(Default::default());
        let rig = Rig::new(one_root_and(1), [("echo", echo)]);
        rig.start(&[A]);
        let ask = |rig: &Rig, text: &str| assert_eq!(rig.mesh.submit("echo", text).unwrap().wait(), Ok(text.into()));
        let other = rig.spawn(move |rig| ask(rig, "other"));
        ["first", "second"].into_iter().for_each(|text| ask(&rig, text));
        other.join().unwrap();
        rig.drain();
    });
}

#[test]
fn no_job_waits_behind_a_busy_worker_while_another_sleeps() {
    explore(|| {
        let rig = Rig::new(one_root_and(2), []);
        rig.start(&[A, B]);
        let both_run = Arc::new(shuttle::sync::Barrier::new(2));
        let meet = move |_: &Job<'_>| _ = both_run.wait();
        for ticket in rig.mesh.submit_fn_batch([meet.clone(), meet]).unwrap() {
            ticket.wait().unwrap();
        }
        rig.drain();
    });
}

/// A worker that has run one job becomes the pacer here, and the others stand by or sleep.
#[test]
fn no_job_waits_behind_a_pacer_that_has_gone_into_a_long_job() {
    explore(|| {
        let rig = Rig::new(one_root_and(3), []);
        rig.start(&[A, B, NodeId(4)]);
        expect_first_attempts(submit(&rig, 1));
        let all_run = Arc::new(shuttle::sync::Barrier::new(3));
        let meet = move |_: &Job<'_>| _ = all_run.wait();
        for ticket in rig.mesh.submit_fn_batch(vec![meet; 3]).unwrap() {
            ticket.wait().unwrap();
        }
        rig.drain();
    });
}

/// The pacer is in a long job, and the deputy's node dies.
#[test]
fn the_last_searcher_does_not_leave_a_job_to_a_deputy_that_has_gone() {
    explore(|| {
        let rig = Rig::new(one_root_and(2), []);
        rig.node(A).pending.board.pace.finish_lap(1);
        let tickets = submit(&rig, 1);
        rig.start(&[A, B]);
        rig.kill(&[A]);
        expect_first_attempts(tickets);
        rig.drain();
    });
}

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
fn a_worker_that_is_woken_as_its_node_dies_passes_the_search_on() {
    explore(|| {
        let rig = Rig::new(one_root_and(2), []);
        rig.start(&[A, B]);
        let killer = rig.spawn(|rig| rig.kill(&[B]));
        expect_first_attempts(submit(&rig, 1));
        killer.join().unwrap();
        rig.drain();
    });
}

#[test]
fn a_full_mesh_wakes_every_waiting_submitter() {
    explore(|| {
        let rig = Rig::new(Settings { max_jobs: 1, ..one_root_and(1) }, []);
        rig.start(&[A]);
        let submitters = [(); 3].map(|()| rig.spawn(|rig| block_on(rig.mesh.submit_fn_async(identify)).unwrap()));
        expect_first_attempts(submitters.map(|submitter| submitter.join().unwrap()).into());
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

#[test]
fn a_cap_forgets_no_job_when_one_is_cancelled() {
    explore(|| {
        let running = AtomicUsize::new(0);
        let alone = Handler::new(move |_| {
            let others = running.fetch_add(1, Ordering::SeqCst);
            running.fetch_sub(1, Ordering::SeqCst);
            Ok(vec![others as u8])
        });
        let settings = Settings { abandon_after: Duration::MAX, ..one_root_and(2) };
        let rig = Rig::new(settings, [("alone", alone.max_running(1))]);
        let mut tickets = rig.mesh.submit_batch("alone", [""; 3]).unwrap();
        rig.start(&[A, B]);
        tickets.remove(1).cancel();
        tickets.into_iter().for_each(|ticket| assert_eq!(ticket.wait(), Ok(vec![0])));
        rig.drain();
    });
}

#[test]
fn a_submit_that_races_shutdown_is_refused_finished_or_reported() {
    for drains in [true, false] {
        explore(move || {
            let rig = Rig::new(one_root_and(1), []);
            rig.start(&[A]);
            let submitter = rig.spawn(|rig| rig.mesh.submit_fn(identify).map(Ticket::wait));
            let report = if drains { rig.drain() } else { rig.shut_down(Duration::ZERO) };
            match submitter.join().unwrap() {
                Err(Error::ShutDown) | Ok(Ok(_)) => assert_eq!(report.cut_short, 0),
                Ok(Err(JobError::ShutDown)) if !drains => assert_eq!(report.cut_short, 1),
                other => panic!("{other:?}"),
            }
        });
    }
}

#[test]
fn shutdown_wakes_a_submitter_that_waits_for_room() {
    explore(|| {
        let rig = Rig::new(Settings { max_jobs: 1, ..one_root_and(1) }, []);
        let _never_run = submit(&rig, 1);
        rig.start(&[]);
        let submitter = rig.spawn(|rig| block_on(rig.mesh.submit_fn_async(identify)).err());
        rig.shut_down(Duration::ZERO);
        assert_eq!(submitter.join().unwrap(), Some(Error::ShutDown));
    });
}

/// The sole survivor is a root, so a job that it gives up has nowhere to go. Nor has one whose pause outlasts the drain.
#[test]
fn a_drain_ends_once_its_last_job_can_no_longer_finish() {
    for pauses in [false, true] {
        explore(move || {
            let rig = Rig::new(one_root_and(1), []);
            let backoff = if pauses { Duration::MAX } else { Duration::ZERO };
            let ticket = rig.mesh.with(JobOptions::new().backoff(backoff)).submit_fn(|job| job.crash("always"));
            let node = rig.node(A);
            let (job, claim) = Taker::default().take(&rig.shared, &node).unwrap();
            if !pauses {
                rig.kill(&[ROOT]);
            }
            rig.start(&[]);
            rig.spawn(move |rig| execute(&rig.shared, &node, &job, claim, &mut None));
            assert_eq!(rig.drain().cut_short, 1);
            assert_eq!(ticket.unwrap().wait(), Err(JobError::ShutDown));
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
