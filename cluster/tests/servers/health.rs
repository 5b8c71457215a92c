//! A member mends what it can, and otherwise says why no job can run.

use rootmesh_cluster::{Cluster, Error, Join};
use rootmesh_core::{JobError, JobOptions};

use crate::log;
use crate::nats::Nats;
use crate::support::*;

const RESULT: [u8; 3000] = [7; 3000];

fn with_room_for_five_results(nats: &Nats) -> Cluster {
    echo().join(config(nats).max_result_bytes(17_500)).unwrap()
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn streams_and_consumers_that_are_gone_are_made_again() {
    let mut nats = Nats::start();
    let (member, client) = (member(&nats), Cluster::connect(config(&nats)).unwrap());
    let works = |key: &str| {
        assert_eq!(
            outcome(client.with(JobOptions::new().key(key)).submit("echo", key).unwrap()).unwrap(),
            key.as_bytes()
        );
        eventually(|| member.status().problem.is_none());
    };
    works("at first");
    for gone in ["CONSUMER.DELETE.test_JOBS.h-echo", "STREAM.DELETE.test_JOBS", "STREAM.DELETE.test_RESULTS"] {
        assert_eq!(request(&nats, &format!("$JS.API.{gone}"), "")["success"], true);
        works(gone);
    }
    nats.go_back();
    works("an empty store");
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn a_stream_that_cannot_be_made_again_is_a_problem() {
    let mut nats = Nats::start();
    let member = member(&nats);
    assert_eq!(member.status().problem, None);
    nats.reconfigure("jetstream { store_dir: other, max_file_store: 1MB }");
    await_problem(&member, "insufficient storage");
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn the_loss_of_the_majority_is_a_problem_until_it_is_back() {
    let (member, mut trio) = on_a_trio("", |trio| echo().join(config(&trio[0])));
    eventually(|| member.status().problem.is_none());
    trio[1..].iter_mut().for_each(Nats::kill);
    await_problem(&member, "the NATS server could not");
    assert!(member.status().connected);
    trio[1..].iter_mut().for_each(Nats::restart);
    eventually(|| member.status().problem.is_none());
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn delivered_results_make_room_and_one_that_nobody_has_seen_is_kept() {
    let nats = Nats::start();
    // With no member yet, so that its result cannot come before its ticket has gone.
    drop(with_room_for_five_results(&nats));
    let unseen = client(&nats).submit("echo", RESULT.to_vec()).unwrap().id();
    let cluster = with_room_for_five_results(&nats);
    let tickets = cluster.submit_batch("echo", vec![RESULT.to_vec(); 12]).unwrap();
    let first = tickets[0].as_ref().unwrap().id();
    tickets.into_iter().for_each(|ticket| assert_eq!(outcome(ticket.unwrap()).unwrap(), RESULT));
    assert_eq!(cluster.collect(first).unwrap_err(), Error::UnknownJob { id: first });
    assert_eq!(outcome(cluster.collect(unseen).unwrap()).unwrap(), RESULT);
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn a_key_outlives_its_dropped_result() {
    let nats = Nats::start();
    let cluster = with_room_for_five_results(&nats);
    let submit = |key: usize| cluster.with(JobOptions::new().key(key.to_string())).submit("echo", RESULT.to_vec());
    (0..7).for_each(|key| assert_eq!(outcome(submit(key).unwrap()).unwrap(), RESULT));
    assert_eq!(outcome(submit(0).unwrap()), Err(JobError::ResultGone));
    assert_eq!(cluster.mesh().unwrap().snapshot().counters.submitted, 7);
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn results_that_nobody_has_seen_are_a_problem_until_they_are_collected() {
    let nats = Nats::start();
    drop(with_room_for_five_results(&nats));
    let submitter = client(&nats);
    let ids = [(); 6].map(|()| submitter.submit("echo", RESULT.to_vec()).unwrap().id());
    drop(submitter);
    let member = member(&nats);
    await_problem(&member, "test_RESULTS is full");
    let tickets = ids.map(|id| member.collect(id).unwrap());
    tickets.into_iter().for_each(|ticket| assert_eq!(outcome(ticket).unwrap(), RESULT));
    eventually(|| member.status().problem.is_none());
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn a_result_that_could_never_fit_fails_its_job() {
    let nats = Nats::start();
    let cluster = with_room_for_five_results(&nats);
    assert_says(&outcome(cluster.submit("echo", vec![7; 20_000]).unwrap()).unwrap_err(), "raise `max_bytes`");
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn a_backlog_of_large_jobs_is_pulled_in_parts_that_the_server_can_hold() {
    let nats = Nats::with("jetstream { store_dir: data }\nmax_pending: 20MB");
    let submitter = Cluster::connect(config(&nats).ack_wait(NEVER).expect_handler("size")).unwrap();
    let tickets: Vec<_> = (0..60).map(|_| submitter.submit("size", vec![7; 1_000_000]).unwrap()).collect();
    let builder = echo().handler("size", |job| Ok(job.payload().len().to_string().into()));
    let _member = builder.join(config(&nats).prefetch(256)).unwrap();
    tickets.into_iter().for_each(|ticket| assert_eq!(outcome(ticket).unwrap(), b"1000000"));
    assert!(!nats.log().contains("Slow Consumer"));
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn a_failure_is_logged_where_the_job_ran_though_its_submitter_has_gone() {
    log::listen();
    let nats = Nats::start();
    let id = Cluster::connect(config(&nats).expect_handler("mail")).unwrap().submit("mail", "").unwrap().id();
    let _member = echo().handler("mail", |_| Err("no such mailbox".into())).join(config(&nats)).unwrap();
    log::await_line(&[&format!("job {id} of mail"), "no such mailbox"]);
}
