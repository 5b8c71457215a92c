//! Tickets, options and room, as a user of one mesh would expect them.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::channel;
use std::time::Duration;

use rootmesh_cluster::{Cluster, Error, Join};
use rootmesh_core::{Error as MeshError, JobError, JobId, JobOptions, Mesh};

use crate::nats::Nats;
use crate::support::*;

fn undelivered(nats: &Nats) -> u64 {
    request(nats, "$JS.API.CONSUMER.INFO.test_JOBS.h-gate", "")["num_pending"].as_u64().unwrap()
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn a_ticket_gets_the_outcome_that_a_mesh_would_give() {
    let nats = Nats::start();
    let builder = echo().handler("fail", |_| Err("no good".into())).handler("panic", |_| panic!("oops"));
    let _member = builder.join(config(&nats)).unwrap();
    let cluster = client(&nats);
    let bytes: Vec<u8> = (0..=255).collect();
    assert_eq!(outcome(cluster.submit("echo", bytes.clone()).unwrap()), Ok(bytes));
    assert_eq!(outcome(cluster.submit("echo", "").unwrap()), Ok(Vec::new()));
    assert_eq!(outcome(cluster.submit("fail", "").unwrap()), Err(JobError::failed("no good")));
    let crashed = outcome(cluster.with(JobOptions::new().attempts(2)).submit("panic", "").unwrap());
    assert_eq!(crashed, Err(JobError::crashed(2, "panicked: oops")));
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn it_works_inside_another_runtime_and_from_a_callback() {
    let (nats, (tell, told)) = (Nats::start(), channel());
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
        let cluster = member(&nats);
        assert_eq!(cluster.submit_async("echo", "a").await.unwrap().await.unwrap(), b"a");
        let inner = cluster.clone();
        cluster
            .submit("echo", "b")
            .unwrap()
            .on_done(move |result| tell.send(inner.submit("echo", result.unwrap())).unwrap());
        assert_eq!(outcome(told.recv_timeout(PATIENCE).unwrap().unwrap()).unwrap(), b"b");
    });
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn handlers_with_awkward_names_keep_their_own_jobs() {
    let longest = ".".repeat(80);
    let (nats, names) = (Nats::start(), ["*", longest.as_str(), ">", "a b", "a.b", "a_2eb", "größe"]);
    let builder = names.iter().map(|name| name.to_string()).fold(Mesh::builder().workers(1), |builder, name| {
        builder.handler(name.clone(), move |_| Ok(name.clone().into()))
    });
    let cluster = builder.join(config(&nats)).unwrap();
    assert_eq!(cluster.handlers().unwrap(), names);
    for name in names {
        assert_eq!(outcome(cluster.submit(name, "").unwrap()).unwrap(), name.as_bytes());
    }
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn a_member_takes_only_what_it_has_room_for_and_keeps_it_past_the_ack_wait() {
    let (nats, gate, other) = (Nats::start(), Gate::new(), Gate::new());
    let cluster = gate.mesh(2).join(config(&nats)).unwrap();
    let tickets = cluster.submit_batch("gate", ["x"; 10]).unwrap();
    eventually(|| gate.entered() == 2);
    assert_eq!(undelivered(&nats), 8);
    other.open();
    let _second = other.mesh(2).join(config(&nats)).unwrap();
    assert!(!tickets[0].as_ref().unwrap().done_within(ACK_WAIT * 2));
    gate.open();
    tickets.into_iter().for_each(|ticket| assert_eq!(outcome(ticket.unwrap()).unwrap(), b"x"));
    assert_eq!((gate.entered(), other.entered()), (2, 8));
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn a_capped_handler_takes_no_more_than_its_cap() {
    let (nats, gate) = (Nats::start(), Gate::new());
    let cluster = echo().add_handler("gate", gate.handler().max_running(1)).join(config(&nats)).unwrap();
    let _tickets = cluster.submit_batch("gate", [""; 5]).unwrap();
    eventually(|| gate.entered() == 1);
    outcome(cluster.submit("echo", "").unwrap()).unwrap();
    assert_eq!(undelivered(&nats), 4);
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn a_job_that_finds_its_member_full_goes_to_another() {
    let (nats, gate) = (Nats::start(), Gate::new());
    let full = gate.mesh(1).handler("echo", |_| Ok("full".into())).join(config(&nats).ack_wait(NEVER)).unwrap();
    let _blocker = full.submit("gate", "").unwrap();
    eventually(|| gate.entered() == 1);
    let ticket = full.submit("echo", "other").unwrap();
    let _other = member(&nats);
    assert_eq!(outcome(ticket).unwrap(), b"other");
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn leaving_hands_jobs_back_at_once_and_costs_them_no_crash() {
    let (nats, gate) = (Nats::start(), Gate::new());
    let join = || gate.mesh(1).join(config(&nats).ack_wait(NEVER).max_crashes(1)).unwrap();
    let mut cluster = join();
    let ticket = cluster.submit("gate", "kept").unwrap();
    for runs in 1..=3 {
        eventually(|| gate.entered() == runs);
        cluster.leave();
        assert_eq!(cluster.submit("gate", "").unwrap_err(), Error::Mesh(MeshError::ShutDown));
        cluster = join();
    }
    gate.open();
    assert_eq!(outcome(cluster.collect(ticket.id()).unwrap()).unwrap(), b"kept");
    assert_eq!(outcome(ticket), Err(JobError::ShutDown));
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn leaving_within_a_time_lets_running_jobs_finish() {
    let (nats, gate) = (Nats::start(), Gate::new());
    let (cluster, watcher) = (gate.mesh(1).join(config(&nats)).unwrap(), client(&nats));
    let (own, _queued) = (cluster.submit("gate", "done").unwrap(), watcher.submit("gate", "").unwrap());
    eventually(|| gate.entered() == 1 && watcher.status().members.len() == 1);
    std::thread::scope(|scope| {
        scope.spawn(|| cluster.leave_within(NEVER));
        eventually(|| watcher.status().members.is_empty());
        gate.open();
    });
    assert_eq!(outcome(own).unwrap(), b"done");
    eventually(|| messages_in(&nats, "test_JOBS") == Some(1));
    assert_eq!(gate.entered(), 1);
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn cancelling_stops_a_running_job_and_keeps_a_queued_one_from_starting() {
    let (nats, gate) = (Nats::start(), Gate::new());
    let (_member, cluster) = (gate.mesh(1).join(config(&nats)).unwrap(), client(&nats));
    let [running, queued] = ["", ""].map(|payload| cluster.submit("gate", payload).unwrap());
    eventually(|| gate.entered() == 1);
    assert!(client(&nats).collect(queued.id()).unwrap().cancel());
    assert_eq!(outcome(queued), Err(JobError::Cancelled));
    assert!(running.cancel());
    eventually(|| gate.cancelled.load(SeqCst) == 1);
    assert_eq!(outcome(cluster.collect(running.id()).unwrap()), Err(JobError::Cancelled));
    gate.open();
    outcome(cluster.submit("gate", "").unwrap()).unwrap();
    assert_eq!(gate.entered(), 2);
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn a_deadline_holds_with_no_member_and_with_no_submitter() {
    let nats = Nats::start();
    let hurried = |milliseconds| client(&nats).with(JobOptions::new().deadline(Duration::from_millis(milliseconds)));
    let orphan = hurried(400).submit("echo", "").unwrap().id();
    let cluster = hurried(500);
    assert_eq!(outcome(cluster.submit("echo", "").unwrap()), Err(JobError::TimedOut));
    let member = member(&nats);
    eventually(|| messages_in(&nats, "test_JOBS") == Some(0));
    assert_eq!(outcome(cluster.collect(orphan).unwrap()), Err(JobError::TimedOut));
    assert_eq!(member.mesh().unwrap().snapshot().counters.submitted, 0);
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn a_key_gives_one_job_across_processes_and_a_restart_of_the_server() {
    let (mut nats, gate) = (Nats::start(), Gate::new());
    let _member = gate.mesh(2).join(config(&nats).ack_wait(NEVER)).unwrap();
    let clients = [(); 4].map(|()| client(&nats).with(JobOptions::new().key("order 7")));
    let is_reused = || matches!(clients[0].submit("gate", "other"), Err(Error::Mesh(MeshError::KeyReused { .. })));
    let tickets = std::thread::scope(|scope| {
        clients
            .each_ref()
            .map(|client| scope.spawn(|| client.submit("gate", "same").unwrap()))
            .map(|racer| racer.join().unwrap())
    });
    let id = tickets[0].id();
    assert!(is_reused());
    gate.open();
    tickets.into_iter().for_each(|ticket| assert_eq!((ticket.id(), outcome(ticket).unwrap()), (id, b"same".into())));
    nats.restart();
    assert_eq!(outcome(clients[1].submit("gate", "same").unwrap()).unwrap(), b"same");
    assert!(is_reused());
    assert_eq!(gate.entered(), 1);
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn an_id_that_is_unknown_or_too_old_is_refused() {
    let nats = Nats::start();
    let cluster = echo().join(config(&nats).keep_results(Duration::from_millis(500))).unwrap();
    assert_eq!(cluster.collect(JobId(7)).unwrap_err(), Error::UnknownJob { id: JobId(7) });
    let id = cluster.submit("echo", "").unwrap().id();
    eventually(|| cluster.collect(id).is_err_and(|error| error == Error::UnknownJob { id }));
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn the_failure_hook_hears_of_a_job_that_nobody_waits_for() {
    let (nats, (tell, told)) = (Nats::start(), channel());
    let builder =
        echo().on_failure(move |id, handler, error| tell.send((id, handler.to_owned(), error.clone())).unwrap());
    let cluster = builder.join(config(&nats).expect_handler("fail")).unwrap();
    let id = cluster.submit("fail", "").unwrap().id();
    let _other = echo().handler("fail", |_| Err("no good".into())).join(config(&nats)).unwrap();
    assert_eq!(told.recv_timeout(PATIENCE), Ok((id, "fail".to_owned(), JobError::failed("no good"))));
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn a_malformed_or_newer_job_is_set_aside_and_blocks_no_other() {
    let nats = Nats::start();
    let cluster = client(&nats);
    for (id, record) in [("1", "junk"), ("2", "{\"version\":2}\npayload"), ("x", "{\"version\":1}\n")] {
        request(&nats, &format!("test.job.echo.{id}"), record);
    }
    let (good, member) = (cluster.submit("echo", "good").unwrap(), member(&nats));
    assert_eq!(outcome(good).unwrap(), b"good");
    for (id, cause) in [(1, "malformed"), (2, "version 2")] {
        let report = outcome(cluster.collect(JobId(id)).unwrap()).unwrap_err().to_string();
        assert!(report.contains(cause), "{report}");
        assert!(report.contains("test_ASIDE"), "{report}");
    }
    eventually(|| messages_in(&nats, "test_JOBS") == Some(0));
    assert_eq!((member.status().set_aside, messages_in(&nats, "test_ASIDE")), (3, Some(3)));
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn a_later_process_overwrites_no_setting_and_two_clusters_share_nothing() {
    let nats = Nats::start();
    let _first = member(&nats);
    let _later = echo().join(config(&nats).ack_wait(NEVER).max_queue_bytes(4096)).unwrap();
    let queue = request(&nats, "$JS.API.CONSUMER.INFO.test_JOBS.h-echo", "");
    assert_eq!(queue["config"]["ack_wait"], ACK_WAIT.as_nanos() as u64);
    assert_eq!(request(&nats, "$JS.API.STREAM.INFO.test_JOBS", "")["config"]["max_bytes"], 64 << 20);
    let other = Cluster::connect(
        rootmesh_cluster::Config::new(nats.url(), "other").max_queue_bytes(4096).max_result_bytes(4096),
    );
    assert!(other.unwrap().handlers().unwrap().is_empty());
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn a_job_has_one_uid_and_its_key_on_every_member_and_no_other_job_has_that_uid() {
    let (nats, elsewhere, (tell, told)) = (Nats::start(), Nats::start(), channel());
    let join = |nats: &Nats| {
        let tell = tell.clone();
        let hold = move |job: &rootmesh_core::Job| {
            tell.send((job.uid(), job.key().map(str::to_owned))).unwrap();
            eventually(|| job.is_cancelled());
            Ok(Vec::new())
        };
        Mesh::builder().workers(2).handler("hold", hold).join(config(nats)).unwrap()
    };
    let seen_by = |_member: Cluster| BTreeSet::from([(); 2].map(|()| told.recv_timeout(PATIENCE).unwrap()));
    let submit_and_see = |nats: &Nats| {
        let member = join(nats);
        drop(member.with(JobOptions::new().key("order 7")).submit("hold", "").unwrap());
        // This record has no uid.
        request(nats, "test.job.hold.1048576", "{\"version\":1}\n");
        seen_by(member)
    };
    let first = submit_and_see(&nats);
    assert_eq!(BTreeSet::from_iter(first.iter().map(|(_, key)| key.as_deref())), [None, Some("order 7")].into());
    assert_eq!(seen_by(join(&nats)), first);
    assert!(submit_and_see(&elsewhere).is_disjoint(&first));
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn dropping_a_member_hands_back_the_clusters_jobs_and_finishes_its_own() {
    let (nats, held, local, other) = (Nats::start(), Gate::new(), Gate::new(), Gate::new());
    let member = held.mesh(2).add_handler("local", local.handler()).join(config(&nats).ack_wait(NEVER)).unwrap();
    let submitter = client(&nats);
    let (shared, own) = (submitter.submit("gate", "shared").unwrap(), member.mesh().unwrap().submit("local", "own"));
    eventually(|| held.entered() == 1 && local.entered() == 1);
    let dropping = std::thread::spawn(|| drop(member));
    other.open();
    let _other = other.mesh(1).join(config(&nats)).unwrap();
    assert_eq!(outcome(shared).unwrap(), b"shared");
    local.open();
    dropping.join().unwrap();
    assert_eq!(outcome(own.unwrap()).unwrap(), b"own");
}
