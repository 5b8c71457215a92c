//! No job and no submitter waits for a thread that sleeps.

use std::sync::Arc;
use std::time::Duration;

use shuttle::future::block_on;

use super::schedules::explore;
use super::support::{A, B, expect_first_attempts, identify, submit};
use crate::mesh::sync::{AtomicUsize, Ordering};
use crate::mesh::testing::rig::{Rig, one_root_and};
use crate::mesh::{Handler, Job, NodeId, Settings};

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
