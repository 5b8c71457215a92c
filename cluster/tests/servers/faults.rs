//! Every job gets exactly one outcome, whatever dies.

use std::collections::HashSet;
use std::sync::mpsc::channel;

use futures_util::{StreamExt, TryStreamExt, stream};
use rootmesh_cluster::{Cluster, Join};
use rootmesh_core::{JobError, JobId, JobOptions, Ticket};

use crate::nats::Nats;
use crate::process::{Journal, MAX_CRASHES, Process, pause, resume};
use crate::support::*;

const JOBS: usize = 10_000;

fn workers(servers: &str, journal: &Journal) -> Vec<Process> {
    let workers = (0..3).map(|_| Process::start("worker", servers, journal)).collect();
    eventually(|| journal.count("ready") == 3);
    workers
}

/// Has `fault` strike while jobs are being both submitted and run.
fn submit_through(cluster: &Cluster, journal: &Journal, fault: impl FnOnce()) -> Vec<Ticket> {
    let submit = |numbers: std::ops::Range<usize>| {
        cluster.submit_batch("work", numbers.map(|number| number.to_string())).unwrap()
    };
    let mut tickets = submit(0..JOBS / 2);
    std::thread::scope(|scope| {
        let ran = journal.count("ran");
        let rest = scope.spawn(|| submit(JOBS / 2..JOBS));
        eventually(|| journal.count("ran") > ran.min(JOBS / 2) + 100);
        fault();
        tickets.extend(rest.join().unwrap());
    });
    tickets.into_iter().map(Result::unwrap).collect()
}

/// Each ticket has its own job's result, the server holds one result for each and no job, and a job that ran twice is
/// collected with the result that its ticket got.
fn assert_one_outcome_each(cluster: &Cluster, nats: &Nats, journal: &Journal, tickets: Vec<Ticket>) {
    assert_eq!(tickets.iter().map(Ticket::id).collect::<HashSet<_>>().len(), JOBS);
    let results: Vec<_> = tickets.into_iter().map(|ticket| (ticket.id(), outcome(ticket).unwrap())).collect();
    eventually(|| messages_in(nats, "test_JOBS") == Some(0));
    let mut once = HashSet::new();
    let twice: HashSet<_> = journal.all("ran").into_iter().map(|ran| ran[0]).filter(|&id| !once.insert(id)).collect();
    for (number, (id, result)) in results.into_iter().enumerate() {
        assert!(result.starts_with(format!("{number} ").as_bytes()));
        if twice.contains(&id.0) {
            assert_eq!(outcome(cluster.collect(id).unwrap()).unwrap(), result);
        }
    }
    let stored = request(nats, "$JS.API.STREAM.INFO.test_RESULTS", r#"{"subjects_filter":"test.res.>"}"#);
    let stored = stored["state"]["subjects"].as_object().unwrap();
    assert_eq!(stored.len(), JOBS);
    assert!(stored.values().all(|results| results == 1));
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn jobs_survive_the_kill_of_a_worker() {
    let (nats, journal) = (Nats::start(), Journal::default());
    let (mut workers, cluster) = (workers(&nats.url(), &journal), client(&nats));
    let tickets = submit_through(&cluster, &journal, || drop(workers.pop()));
    assert_one_outcome_each(&cluster, &nats, &journal, tickets);
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn outcomes_are_collected_after_the_kill_of_their_submitter() {
    let (nats, journal) = (Nats::start(), Journal::default());
    let _workers = workers(&nats.url(), &journal);
    let submitter = Process::start(&format!("submitter {JOBS}"), &nats.url(), &journal);
    eventually(|| journal.count("accepted") == JOBS);
    drop(submitter);
    let cluster = client(&nats);
    let ids = journal.all("accepted").into_iter().map(|accepted| JobId(accepted[0]));
    let collect = stream::iter(ids).map(|id| cluster.collect_async(id));
    let tickets = pollster::block_on(collect.buffered(64).try_collect());
    assert_one_outcome_each(&cluster, &nats, &journal, tickets.unwrap());
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn jobs_survive_a_restart_of_the_server() {
    let (mut nats, journal) = (Nats::start(), Journal::default());
    let (_workers, cluster) = (workers(&nats.url(), &journal), client(&nats));
    let tickets = submit_through(&cluster, &journal, || nats.restart());
    assert_one_outcome_each(&cluster, &nats, &journal, tickets);
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn jobs_survive_the_loss_of_one_server_of_three() {
    let urls = |trio: &[Nats]| trio.iter().map(Nats::url).collect::<Vec<_>>().join(",");
    let (cluster, mut trio) = on_a_trio("", |trio| Cluster::connect(config_at(&urls(trio)).expect_handler("work")));
    let (servers, journal) = (urls(&trio), Journal::default());
    let _workers = workers(&servers, &journal);
    let queue = request(&trio[0], "$JS.API.STREAM.INFO.test_JOBS", "");
    assert_eq!(queue["config"]["num_replicas"], 3);
    let leader = trio.iter().position(|nats| nats.is_called(queue["cluster"]["leader"].as_str().unwrap())).unwrap();
    let tickets = submit_through(&cluster, &journal, || drop(trio.remove(leader)));
    assert_one_outcome_each(&cluster, &trio[0], &journal, tickets);
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn a_job_that_kills_its_process_ends_as_crashed_and_those_beside_it_do_not() {
    let (nats, journal) = (Nats::start(), Journal::default());
    let cluster = Cluster::connect(config(&nats).expect_handler("poison").expect_handler("slow")).unwrap();
    let poison = cluster.submit("poison", "").unwrap();
    let innocents = cluster.submit_batch("slow", ["", "", ""]).unwrap();
    let mut worker = Process::start("worker", &nats.url(), &journal);
    eventually(|| {
        if worker.has_died() {
            worker = Process::start("worker", &nats.url(), &journal);
        }
        poison.is_done() && innocents.iter().flatten().all(Ticket::is_done)
    });
    assert!(matches!(outcome(poison), Err(JobError::Crashed { attempts: MAX_CRASHES, .. })));
    assert_eq!(journal.count("poison"), MAX_CRASHES as usize);
    assert!(journal.count("slow") > innocents.len(), "no innocent job died with the poison");
    innocents.into_iter().for_each(|ticket| assert_eq!(outcome(ticket.unwrap()), Ok(Vec::new())));
    eventually(|| messages_in(&nats, "test_JOBS") == Some(0));
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn a_job_that_the_server_has_lost_is_reported() {
    let nats = Nats::start();
    let cluster = client(&nats);
    let ticket = cluster.submit("echo", "").unwrap();
    assert_eq!(request(&nats, "$JS.API.STREAM.PURGE.test_JOBS", "")["purged"], 1);
    assert!(outcome(ticket).unwrap_err().to_string().contains("no longer has it"));
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn a_deadline_passes_and_a_submit_is_unconfirmed_while_the_server_is_frozen() {
    let nats = Nats::start();
    let cluster = Cluster::connect(config(&nats).expect_handler("echo").server_timeout(LEASE)).unwrap();
    let ticket = cluster.with(JobOptions::new().deadline(LEASE)).submit("echo", "").unwrap();
    pause(&nats.process);
    let refusal = cluster.submit("echo", "").unwrap_err();
    assert!(matches!(refusal, rootmesh_cluster::Error::Unconfirmed { .. }), "{refusal}");
    assert_eq!(outcome(ticket), Err(JobError::TimedOut));
    eventually(|| !cluster.status().connected);
    resume(&nats.process);
    eventually(|| cluster.status().connected);
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn a_leader_that_loses_its_server_stops_and_leads_again_in_a_later_epoch() {
    let (mut nats, (tell, told)) = (Nats::start(), channel());
    let cluster = echo().leader_task(move |term| tell.send(term.clone()).unwrap()).join(config(&nats)).unwrap();
    let first = told.recv_timeout(PATIENCE).unwrap();
    nats.kill();
    assert!(first.ends_within(PATIENCE));
    assert_eq!(cluster.status().leader, None);
    let fenced = cluster.mesh().unwrap().with(JobOptions::new().fence(first.epoch())).submit("echo", "");
    assert!(matches!(fenced, Err(rootmesh_core::Error::Fenced { .. })));
    nats.restart();
    assert!(told.recv_timeout(PATIENCE).unwrap().epoch() > first.epoch());
}
