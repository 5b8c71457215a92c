//! What the cluster keeps of a job, and for how long.

use std::sync::mpsc::channel;
use std::time::{Duration, SystemTime};

use rootmesh_cluster::{Cluster, Error, Join};
use rootmesh_core::{Filter, Job, JobId, JobOptions, JobState, Schedule};
use serde_json::json;

use crate::nats::Nats;
use crate::support::*;

fn all(cluster: &Cluster, filter: Filter) -> Vec<JobId> {
    let page = |filter: &Filter| cluster.jobs(filter).unwrap();
    let pages =
        std::iter::successors(Some(page(&filter)), |last| Some(page(&filter.clone().after(last.next.clone()?))));
    pages.flat_map(|page| page.jobs).map(|job| job.id).collect()
}

/// The streams and every message that `rootmesh serve` 0.1.0 left, after one slot of `tick` and with the key `done`
/// finished and the key `open` queued. The slot is marked as owed, so that only its stored result keeps it from running.
fn load_first_format(nats: &Nats) {
    for mut config in [
        json!({ "name": "test_JOBS", "subjects": ["test.job.>"], "retention": "workqueue" }),
        json!({ "name": "test_RESULTS", "subjects": ["test.res.>", "test.note.>"],
            "republish": { "src": "test.res.>", "dest": "test.done.>" } }),
        json!({ "name": "KV_test_LEAD", "subjects": ["$KV.test_LEAD.>"], "max_msgs_per_subject": 1 }),
    ] {
        config["discard"] = "new".into();
        request(nats, &format!("$JS.API.STREAM.CREATE.{}", config["name"].as_str().unwrap()), &config.to_string());
    }
    for line in include_str!("../../fixtures/store-v1.jsonl").lines() {
        let (subject, record): (String, String) = serde_json::from_str(line).unwrap();
        assert!(request(nats, &subject, &record.replace("\"owed\":false", "\"owed\":true"))["seq"].is_u64());
    }
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn a_store_in_the_first_format_opens_with_every_job_result_key_and_slot() {
    let (nats, (tell, told)) = (Nats::start(), channel());
    load_first_format(&nats);
    let reader = Cluster::connect(config(&nats).expect_handler("hold")).unwrap();
    assert_eq!(all(&reader, Filter::new()).len(), 6);
    assert_eq!(reader.find(JobId(1_048_578)).unwrap().payload.unwrap(), b"handed back");
    assert_eq!(reader.find(JobId(1_048_577)).unwrap().state, JobState::Failed);

    let schedule = Schedule::every(Duration::from_secs(1)).unwrap().catch_up(true);
    let tick = move |job: &Job| Ok(tell.send(job.slot().unwrap()).map(|()| Vec::new())?);
    let builder = echo().handler("hold", |job| Ok(job.payload().to_ascii_uppercase()));
    let member = builder.handler("tick", tick).schedule("tick", schedule).join(config(&nats)).unwrap();
    let collect = |id| outcome(member.collect(JobId(id)).unwrap());
    assert_eq!([1_048_576, 1_048_578].map(|id| collect(id).unwrap()), [&b"plain"[..], b"HANDED BACK"]);
    assert_says(&collect(1_048_577).unwrap_err(), "exited with status 1");
    for (handler, key, payload, id, result) in [
        ("echo", "done", "keyed", 12_690_849_538_203_616_226, "keyed"),
        ("hold", "open", "queued", 13_746_269_458_815_240_932, "QUEUED"),
    ] {
        let keyed = member.with(JobOptions::new().key(key));
        assert_says(&keyed.submit(handler, "another").unwrap_err(), key);
        let ticket = keyed.submit(handler, payload).unwrap();
        assert_eq!((ticket.id(), outcome(ticket).unwrap()), (JobId(id), result.into()));
    }
    let next_slot = humantime_serde::re::humantime::parse_rfc3339("2026-12-29T21:39:17Z").unwrap();
    assert_eq!(told.recv_timeout(PATIENCE), Ok(next_slot));
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn a_back_off_outlasts_its_note_and_a_restart_of_the_server_and_counts_as_no_death() {
    let (mut nats, (tell, told), pause) = (Nats::start(), channel(), Duration::from_secs(8));
    let flaky = move |job: &Job| {
        tell.send((job.attempt(), SystemTime::now()))?;
        if job.attempt() == 1 { Err("not yet".into()) } else { Ok(Vec::new()) }
    };
    let cluster = echo().handler("flaky", flaky).join(config(&nats).max_crashes(1).keep_results(pause / 2)).unwrap();
    let options = JobOptions::new().retry_on_error(true).backoff(pause).max_backoff(pause);
    let ticket = cluster.with(options).submit("flaky", "").unwrap();
    eventually(|| cluster.find(ticket.id()).unwrap().state == JobState::Scheduled);
    let due = cluster.find(ticket.id()).unwrap().due.unwrap();
    nats.restart();
    assert_eq!(outcome(ticket), Ok(Vec::new()));
    let runs: Vec<_> = told.try_iter().map(|(attempt, time)| (attempt, time >= due)).collect();
    assert_eq!(runs, [(1, false), (2, true)]);
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn the_oldest_failed_jobs_lose_their_payloads_and_keep_their_outcomes() {
    let nats = Nats::start();
    let cluster = echo().max_failed_bytes(30_000).handler("bad", |_| Err("no".into())).join(config(&nats)).unwrap();
    let fail = |size| cluster.submit("bad", vec![7; size]).map(|ticket| (ticket.id(), outcome(ticket)).0).unwrap();
    let ids = [12_000, 12_000, 12_000, 40_000].map(fail);
    assert_eq!(ids.map(|id| cluster.find(id).unwrap().payload.is_some()), [false, true, true, false]);
    assert_says(&cluster.retry(ids[0]).unwrap_err(), "payload is gone");
    assert_says(&outcome(cluster.collect(ids[0]).unwrap()).unwrap_err(), "no");
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn a_failed_job_of_the_largest_payload_outlives_its_outcome() {
    let nats = Nats::start();
    let builder = echo().handler("bad", |_| Err("no".repeat(5000).into()));
    let cluster = builder.join(config(&nats).keep_results(LEASE).lease(NEVER).ack_wait(NEVER)).unwrap();
    let Err(Error::PayloadTooLarge { limit, .. }) = cluster.submit("bad", vec![1; 1 << 20]) else { panic!() };
    let ticket = cluster.submit("bad", vec![1; limit]).unwrap();
    let (id, error) = (ticket.id(), outcome(ticket).unwrap_err());
    eventually(|| messages_in(&nats, "test_RESULTS") == Some(0));
    let job = cluster.find(id).unwrap();
    assert_eq!((job.payload.unwrap().len(), job.error), (limit, Some(error.clone())));
    assert_eq!(outcome(cluster.collect(id).unwrap()), Err(error));
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn pages_go_back_across_the_gaps_that_other_handlers_leave() {
    let nats = Nats::start();
    let cluster = Cluster::connect(config(&nats).expect_handler("rare").expect_handler("common")).unwrap();
    let mut rare = Vec::new();
    for gap in [0, 0, 1, 2, 3, 70, 0, 5, 33] {
        drop(cluster.submit_batch("common", vec![""; gap]).unwrap());
        rare.insert(0, cluster.submit("rare", "").unwrap().id());
    }
    assert_eq!(all(&cluster, Filter::new().handler("rare").limit(2)), rare);
}
