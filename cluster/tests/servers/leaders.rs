//! One leader at a time, and each slot of a schedule once.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use base64::prelude::{BASE64_STANDARD, Engine};
use rootmesh_cluster::{Cluster, Config, Error, Join};
use rootmesh_core::{Error as MeshError, JobError, JobOptions, Mesh, Schedule, Term};

use crate::nats::Nats;
use crate::process::{Journal, Process, SLOT, pause, resume};
use crate::support::*;

fn candidate(config: Config) -> (Cluster, Receiver<Term>) {
    let (tell, told) = channel();
    (echo().leader_task(move |term| _ = tell.send(term.clone())).join(config).unwrap(), told)
}

/// The epoch and the process of the first term after `epoch`, once it has lasted a while.
fn next_leader(journal: &Journal, epoch: u64) -> (u64, u64) {
    let later = || journal.all("leads").into_iter().filter(|leads| leads[0] > epoch).nth(50);
    eventually(|| later().is_some());
    later().map(|leads| (leads[0], leads[2])).unwrap()
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn leaders_never_overlap_and_no_slot_is_doubled_or_dropped_through_a_pause_and_a_kill() {
    let (nats, journal) = (Nats::start(), Journal::default());
    let mut members: Vec<_> = (0..3).map(|_| Process::start("leader", &nats.url(), &journal)).collect();
    let (first, paused) = next_leader(&journal, 0);
    let paused = &members.iter().find(|member| member.id() == paused).unwrap().0;
    pause(paused);
    let (second, killed) = next_leader(&journal, first);
    resume(paused);
    eventually(|| journal.all("deposed").contains(&vec![first]));
    members.retain(|member| member.id() != killed);
    let (third, _) = next_leader(&journal, second);
    eventually(|| journal.all("tick").iter().filter(|tick| tick[1] >= third).count() > 25);

    let mut leads = journal.all("leads");
    leads.sort_by_key(|leads| leads[1]);
    assert!(leads.is_sorted_by_key(|leads| leads[0]), "a leader acted after its successor had");
    assert!(leads.windows(2).all(|pair| pair[0][0] != pair[1][0] || pair[0][2] == pair[1][2]));

    let slots = || journal.all("tick").iter().map(|tick| tick[0]).collect::<BTreeSet<_>>();
    let (earliest, latest) = (*slots().first().unwrap(), *slots().last().unwrap());
    eventually(|| (earliest..=latest).step_by(SLOT.as_micros() as usize).all(|slot| slots().contains(&slot)));
    // A job that was held by the paused or the killed process may run again, but it is still the one job.
    let mut epochs = BTreeMap::new();
    assert!(journal.all("tick").iter().all(|tick| *epochs.entry(tick[0]).or_insert(tick[1]) == tick[1]));
    assert!(epochs.values().is_sorted());
    assert!(journal.count("tick") <= epochs.len() + 4);
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn a_leader_that_leaves_is_succeeded_without_waiting_for_its_lease() {
    let nats = Nats::start();
    let (first, terms) = candidate(config(&nats).lease(NEVER).member_name("first"));
    let old = terms.recv_timeout(PATIENCE).unwrap();
    let (second, terms) = candidate(config(&nats).lease(NEVER));
    let watcher = client(&nats);
    eventually(|| watcher.status().members.len() == 2);
    let status = watcher.status();
    assert_eq!((status.member, status.epoch, &status.leader), (None, old.epoch(), &first.status().member));
    assert!(status.members[0].id.starts_with("first-"));
    assert_eq!((status.members[0].workers, &*status.members[0].handlers), (2, &["echo".to_owned()][..]));

    first.leave();
    assert!(old.has_ended());
    assert!(terms.recv_timeout(PATIENCE).unwrap().epoch() > old.epoch());
    eventually(|| watcher.status().members.len() == 1 && watcher.status().leader == second.status().member);
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn shutting_the_mesh_down_hands_the_lease_back_too() {
    let nats = Nats::start();
    let (first, terms) = candidate(config(&nats).lease(NEVER));
    terms.recv_timeout(PATIENCE).unwrap();
    let (_second, terms) = candidate(config(&nats).lease(NEVER));
    first.mesh().unwrap().shutdown();
    terms.recv_timeout(PATIENCE).unwrap();
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn a_candidate_waits_by_the_holders_lease_and_not_its_own() {
    let nats = Nats::start();
    let (_first, terms) = candidate(config(&nats).lease(NEVER));
    terms.recv_timeout(PATIENCE).unwrap();
    let (_second, terms) = candidate(config(&nats).lease(Duration::from_millis(200)));
    assert_eq!(terms.recv_timeout(Duration::from_secs(1)).err(), Some(RecvTimeoutError::Timeout));
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn jobs_fenced_with_an_old_epoch_are_neither_accepted_nor_started() {
    let nats = Nats::start();
    let (first, terms) = candidate(config(&nats).lease(NEVER).expect_handler("late"));
    let fenced = client(&nats).with(JobOptions::new().fence(terms.recv_timeout(PATIENCE).unwrap().epoch()));
    assert_eq!(outcome(fenced.submit("echo", "in time").unwrap()).unwrap(), b"in time");
    let queued = fenced.submit("late", "").unwrap();
    first.leave();
    let (_second, terms) = candidate(config(&nats));
    terms.recv_timeout(PATIENCE).unwrap();

    assert!(matches!(fenced.submit("echo", ""), Err(Error::Mesh(MeshError::Fenced { .. }))));
    let _late = Mesh::builder().workers(1).handler("late", |_| Ok(Vec::new())).join(config(&nats)).unwrap();
    assert_eq!(outcome(queued), Err(JobError::Fenced));
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn epochs_keep_rising_when_the_bucket_is_made_anew() {
    let nats = Nats::start();
    drop(client(&nats));
    (0..20).for_each(|_| drop(request(&nats, "$KV.test_LEAD.filler", "")));
    let (_first, terms) = candidate(config(&nats));
    let old = terms.recv_timeout(PATIENCE).unwrap();
    assert_eq!(request(&nats, "$JS.API.STREAM.DELETE.KV_test_LEAD", "")["success"], true);
    let _remakes_it = client(&nats);
    assert!(terms.recv_timeout(PATIENCE).unwrap().epoch() > old.epoch());
    assert!(old.has_ended());
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn a_leader_task_submits_to_its_cluster() {
    let (nats, (tell, told)) = (Nats::start(), channel());
    let task = move |term: &Term| {
        let cluster = Cluster::current().unwrap().with(JobOptions::new().fence(term.epoch()));
        tell.send(cluster.submit("echo", "led").unwrap().wait()).unwrap();
    };
    let _cluster = echo().leader_task(task).join(config(&nats).lease(NEVER)).unwrap();
    assert_eq!(told.recv_timeout(PATIENCE).unwrap().unwrap(), b"led");
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn a_successor_queues_the_slot_that_was_claimed_and_never_queued_but_only_once() {
    let (nats, (tell, told)) = (Nats::start(), channel());
    let century = Duration::from_secs(100 * 365 * 24 * 3600);
    let join = || {
        let tell = tell.clone();
        let tick = move |job: &rootmesh_core::Job| Ok(tell.send(job.slot()).map(|()| Vec::new())?);
        echo().handler("tick", tick).schedule("tick", Schedule::every(century).unwrap()).join(config(&nats)).unwrap()
    };
    let stored = || request(&nats, "$JS.API.STREAM.MSG.GET.KV_test_LEAD", r#"{"last_by_subj":"$KV.test_LEAD.slot.>"}"#);
    let mut cluster = join();
    eventually(|| stored()["message"].is_object());
    for _ in 0..2 {
        cluster.leave();
        let key = stored()["message"]["subject"].as_str().unwrap().to_owned();
        let owed = request(&nats, &key, include_str!("../../fixtures/schedule-v1.record"))["seq"].as_u64().unwrap();
        cluster = join();
        // The lease, the takeover of the schedule, and the slot stored as paid.
        eventually(|| {
            stored()["message"]["seq"].as_u64() >= Some(owed + 3) && messages_in(&nats, "test_JOBS") == Some(0)
        });
    }
    assert_eq!(told.try_iter().collect::<Vec<_>>(), [Some(UNIX_EPOCH + Duration::from_secs(86_400))]);
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn a_schedule_goes_on_after_the_clock_has_stepped_back_and_its_slots_are_new_jobs() {
    let (nats, (tell, told)) = (Nats::start(), channel());
    let join = || {
        let tell = tell.clone();
        let tick = move |job: &rootmesh_core::Job| Ok(tell.send(job.slot()).map(|()| Vec::new())?);
        echo().handler("tick", tick).schedule("tick", Schedule::every(SLOT).unwrap()).join(config(&nats)).unwrap()
    };
    let stored = || request(&nats, "$JS.API.STREAM.MSG.GET.KV_test_LEAD", r#"{"last_by_subj":"$KV.test_LEAD.slot.>"}"#);
    let first = join();
    told.recv_timeout(PATIENCE).unwrap();
    drop(first);
    // As a leader would leave it whose clock was two hours ahead.
    let ahead = humantime_serde::re::humantime::format_rfc3339(SystemTime::now() + Duration::from_secs(7200));
    let record = format!("{{\"version\":1,\"served_until\":\"{ahead}\",\"owed\":false}}\n");
    request(&nats, stored()["message"]["subject"].as_str().unwrap(), &record);
    let (since, _second) = (SystemTime::now(), join());
    while told.recv_timeout(PATIENCE).unwrap() < Some(since) {}
    let record = BASE64_STANDARD.decode(stored()["message"]["data"].as_str().unwrap()).unwrap();
    assert!(String::from_utf8(record).unwrap().contains("\"round\":"));
}
