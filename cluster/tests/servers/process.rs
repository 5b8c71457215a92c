//! Members and submitters in processes of their own, which can be killed and paused. Each is this test program, run
//! again, and tells what it does in lines on its standard output.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rootmesh_cluster::{Cluster, Join};
use rootmesh_core::{Mesh, Schedule};
use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};

use crate::nats::Nats;
use crate::support::{config, config_at, eventually, outcome};

pub const SLOT: Duration = Duration::from_millis(100);
pub const MAX_CRASHES: u32 = 3;

/// What processes have told: a word, and its numbers.
#[derive(Clone, Default)]
pub struct Journal(Arc<Mutex<Vec<Line>>>);
type Line = (String, Vec<u64>);

impl Journal {
    pub fn all(&self, word: &str) -> Vec<Vec<u64>> {
        self.0.lock().unwrap().iter().filter(|line| line.0 == word).map(|line| line.1.clone()).collect()
    }

    pub fn count(&self, word: &str) -> usize {
        self.0.lock().unwrap().iter().filter(|line| line.0 == word).count()
    }
}

pub struct Process(pub Child);

impl Process {
    /// `role` is `worker`, `leader`, or `submitter` and a number of jobs.
    pub fn start(role: &str, servers: &str, journal: &Journal) -> Process {
        let mut child = Command::new(std::env::current_exe().unwrap())
            .args(["--exact", "process::a_job_runs_in_another_process_under_the_same_id", "--ignored", "--nocapture"])
            .envs([("CLUSTER_TEST_ROLE", role), ("CLUSTER_TEST_SERVERS", servers)])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let (lines, journal) = (BufReader::new(child.stdout.take().unwrap()).lines(), journal.clone());
        std::thread::spawn(move || {
            for line in lines.map(Result::unwrap) {
                let Some((_, told)) = line.split_once('@') else { continue };
                let mut words = told.split(' ');
                let line = (words.next().unwrap().to_owned(), words.map(|number| number.parse().unwrap()).collect());
                journal.0.lock().unwrap().push(line);
            }
        });
        Process(child)
    }

    pub fn id(&self) -> u64 {
        self.0.id().into()
    }

    pub fn has_died(&mut self) -> bool {
        self.0.try_wait().unwrap().is_some()
    }
}

impl Drop for Process {
    /// As `kill -9`.
    fn drop(&mut self) {
        let _ = self.0.kill();
        self.0.wait().unwrap();
    }
}

/// Returns once every thread has stopped: for a moment after the signal, some still run and answer.
pub fn pause(child: &Child) {
    let pid = Pid::from_child(child);
    kill_process(pid, Signal::STOP).unwrap();
    let (_, status) = waitpid(Some(pid), WaitOptions::UNTRACED).unwrap().unwrap();
    assert!(status.stopped(), "{status:?}");
}

pub fn resume(child: &Child) {
    kill_process(Pid::from_child(child), Signal::CONT).unwrap();
}

fn micros(time: SystemTime) -> u128 {
    time.duration_since(UNIX_EPOCH).unwrap().as_micros()
}

fn play(role: &str, servers: &str) {
    let (pid, config) = (std::process::id(), config_at(servers).max_crashes(MAX_CRASHES));
    let builder = Mesh::builder()
        .workers(8)
        // Two runs of one job give different results.
        .handler("work", move |job| {
            println!("@ran {} {pid}", job.id());
            std::thread::sleep(Duration::from_millis(2));
            Ok([job.payload(), format!(" {}", fastrand::u64(..)).as_bytes()].concat())
        })
        .handler("slow", |job| {
            println!("@slow {}", job.id());
            std::thread::sleep(Duration::from_millis(500));
            Ok(Vec::new())
        })
        .handler("poison", |job| {
            println!("@poison {}", job.id());
            std::thread::sleep(Duration::from_millis(200));
            Ok(kill_process(rustix::process::getpid(), Signal::KILL).map(|()| Vec::new())?)
        });
    let leader = |builder: rootmesh_core::Builder| {
        builder
            .handler("tick", |job| {
                println!("@tick {} {}", micros(job.slot().unwrap()), job.fence().unwrap());
                Ok(Vec::new())
            })
            .schedule("tick", Schedule::every(SLOT).unwrap().catch_up(true).overlap(true))
            .leader_task(move |term| {
                // Each time that it tells lies between two looks that found the term alive.
                while !term.ends_within(Duration::from_millis(5)) {
                    let now = micros(SystemTime::now());
                    if !term.has_ended() {
                        println!("@leads {} {now} {pid}", term.epoch());
                    }
                }
                println!("@deposed {}", term.epoch());
            })
    };
    let cluster = match role {
        "worker" => builder.join(config),
        "leader" => leader(builder).join(config),
        _ => Cluster::connect(config.expect_handler("work")),
    };
    let cluster = cluster.unwrap();
    println!("@ready {pid}");
    let jobs: Vec<u64> = (0..role.strip_prefix("submitter ").map_or(0, |jobs| jobs.parse().unwrap())).collect();
    for numbers in jobs.chunks(500) {
        for (number, ticket) in
            numbers.iter().zip(cluster.submit_batch("work", numbers.iter().map(u64::to_string)).unwrap())
        {
            println!("@accepted {} {number}", ticket.unwrap().id());
        }
    }
    std::io::stdin().read_to_end(&mut Vec::new()).unwrap();
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn a_job_runs_in_another_process_under_the_same_id() {
    if let Ok(role) = std::env::var("CLUSTER_TEST_ROLE") {
        return play(&role, &std::env::var("CLUSTER_TEST_SERVERS").unwrap());
    }
    let (nats, journal) = (Nats::start(), Journal::default());
    let worker = Process::start("worker", &nats.url(), &journal);
    let cluster = Cluster::connect(config(&nats).expect_handler("work")).unwrap();
    let ticket = cluster.submit("work", "far").unwrap();
    let id = ticket.id().0;
    assert!(outcome(ticket).unwrap().starts_with(b"far "));
    eventually(|| journal.all("ran") == [[id, worker.id()]]);
}
