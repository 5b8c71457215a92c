//! NATS comes back with an older store, or an empty one.

use std::collections::HashSet;
use std::sync::mpsc::channel;
use std::time::Duration;

use rootmesh_cluster::{Cluster, Join};
use rootmesh_core::{JobOptions, Schedule};

use crate::nats::Nats;
use crate::support::*;

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn submitters_from_before_and_after_share_no_id_and_get_their_own_results() {
    let mut nats = Nats::start();
    let before = member(&nats);
    nats.back_up();
    outcome(before.submit("echo", "first").unwrap()).unwrap();
    nats.go_back();
    let (after, mut ids) = (member(&nats), HashSet::new());
    for (cluster, name) in [(&after, "after"), (&before, "before")] {
        for ticket in cluster.submit_batch("echo", [name; 5]).unwrap().into_iter().map(Result::unwrap) {
            assert!(ids.insert(ticket.id()));
            assert_eq!(outcome(ticket).unwrap(), name.as_bytes());
        }
    }
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn a_ticket_whose_key_has_gone_to_another_payload_does_not_get_its_result() {
    let mut nats = Nats::start();
    let keyed = |cluster: Cluster| cluster.with(JobOptions::new().key("order"));
    let first = keyed(Cluster::connect(config(&nats).ack_wait(NEVER).expect_handler("echo")).unwrap());
    let lost = first.submit("echo", "mine").unwrap();
    nats.go_back();
    let second = keyed(member(&nats));
    assert_eq!(outcome(second.submit("echo", "theirs").unwrap()).unwrap(), b"theirs");
    assert_says(&outcome(lost).unwrap_err(), "no longer has it");
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn a_job_from_before_does_not_acknowledge_the_one_that_has_its_place_now() {
    let (mut nats, old, new) = (Nats::start(), Gate::new(), Gate::new());
    let before = old.mesh(1).join(config(&nats).ack_wait(NEVER)).unwrap();
    let first = before.submit("gate", "old").unwrap();
    eventually(|| old.entered() == 1);
    nats.go_back();
    let after = new.mesh(1).join(config(&nats).ack_wait(NEVER)).unwrap();
    let _second = after.submit("gate", "new").unwrap();
    eventually(|| new.entered() == 1);
    old.open();
    assert_eq!(outcome(first).unwrap(), b"old");
    before.leave();
    assert_eq!(request(&nats, "$JS.API.CONSUMER.INFO.test_JOBS.h-gate", "")["num_ack_pending"], 1);
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn a_lost_job_is_reported_though_an_earlier_one_still_waits() {
    let nats = Nats::start();
    let cluster = client(&nats);
    let [_waits, lost] = ["", ""].map(|payload| cluster.submit("echo", payload).unwrap());
    assert_eq!(request(&nats, "$JS.API.STREAM.MSG.DELETE.test_JOBS", r#"{"seq":2}"#)["success"], true);
    assert_says(&outcome(lost).unwrap_err(), "no longer has it");
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn epochs_keep_rising_though_neither_the_store_nor_a_member_remembers_one() {
    let (mut nats, (tell, told)) = (Nats::start(), channel());
    let lead = |nats: &Nats| {
        let tell = tell.clone();
        let _leader = echo().leader_task(move |term| tell.send(term.epoch()).unwrap()).join(config(nats)).unwrap();
        told.recv_timeout(PATIENCE).unwrap()
    };
    let earlier = lead(&nats);
    nats.go_back();
    assert!(lead(&nats) > earlier);
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn a_schedule_does_not_go_back_with_the_store() {
    let (mut nats, (tell, told)) = (Nats::start(), channel());
    let tick = move |job: &rootmesh_core::Job| Ok(tell.send(job.slot().unwrap()).map(|()| Vec::new())?);
    let schedule = Schedule::every(Duration::from_millis(100)).unwrap().catch_up(true);
    let _cluster = echo().handler("tick", tick).schedule("tick", schedule).join(config(&nats)).unwrap();
    let next = || told.recv_timeout(PATIENCE).unwrap();
    next();
    nats.back_up();
    told.try_iter().for_each(drop);
    // The first two may be in the backup's queue, and the last two on their way, and so run again.
    let before: Vec<_> = (0..12).map(|_| next()).collect();
    let settled = before[4..8].to_vec();
    told.try_iter().for_each(drop);
    nats.go_back();
    let end = std::time::SystemTime::now();
    assert!(std::iter::repeat_with(next).take_while(|&slot| slot < end).all(|slot| !settled.contains(&slot)));
}
