//! A stop answers every job and every submitter.

use std::time::Duration;

use shuttle::future::block_on;

use super::schedules::explore;
use super::support::{A, ROOT, identify, submit};
use crate::mesh::dispatch::{Taker, execute};
use crate::mesh::testing::rig::{Rig, one_root_and};
use crate::mesh::{Error, JobError, JobOptions, Settings, Ticket};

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
