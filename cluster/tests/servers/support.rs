//! Settings that make the tests quick, a gate for jobs, and a client that goes behind the crate's back.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use rootmesh_cluster::{Cluster, Config, Error, Join};
use rootmesh_core::{Builder, Handler, JobError, Mesh, Ticket};
use serde_json::Value;

use crate::nats::Nats;

/// Only a test that fails waits this long.
pub const PATIENCE: Duration = Duration::from_secs(60);
pub const LEASE: Duration = Duration::from_secs(2);
pub const ACK_WAIT: Duration = Duration::from_secs(2);
/// A lease or `ack_wait` that no test can sit out.
pub const NEVER: Duration = Duration::from_secs(3600);

pub fn config_at(servers: &str) -> Config {
    Config::new(servers, "test").lease(LEASE).ack_wait(ACK_WAIT).max_queue_bytes(64 << 20).max_result_bytes(64 << 20)
}

pub fn config(nats: &Nats) -> Config {
    config_at(&nats.url())
}

pub fn echo() -> Builder {
    Mesh::builder().workers(2).handler("echo", |job| Ok(job.payload().to_vec()))
}

pub fn member(nats: &Nats) -> Cluster {
    echo().join(config(nats)).unwrap()
}

pub fn client(nats: &Nats) -> Cluster {
    Cluster::connect(config(nats).expect_handler("echo")).unwrap()
}

#[track_caller]
pub fn outcome(ticket: Ticket) -> Result<Vec<u8>, JobError> {
    assert!(ticket.done_within(PATIENCE), "{ticket:?} got no outcome");
    ticket.wait()
}

#[track_caller]
pub fn assert_says(error: &impl std::fmt::Display, words: &str) {
    assert!(error.to_string().contains(words), "{error}");
}

/// Waits until the cluster says that no job can run, for a reason that has these words.
#[track_caller]
pub fn await_problem(cluster: &Cluster, words: &str) {
    eventually(|| cluster.status().problem.is_some_and(|problem| problem.contains(words)));
}

/// Now and then a new trio never agrees on a leader.
pub fn on_a_trio(more: &str, start: impl Fn(&[Nats]) -> Result<Cluster, Error>) -> (Cluster, Vec<Nats>) {
    let attempt = |_| {
        let trio = Nats::trio_with(more);
        Some((start(&trio).inspect_err(|error| eprintln!("{error}")).ok()?, trio))
    };
    (0..3).find_map(attempt).unwrap()
}

#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "it never came true");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Holds jobs until it is opened or they are cancelled.
#[derive(Default)]
pub struct Gate {
    open: AtomicBool,
    entered: AtomicUsize,
    pub cancelled: AtomicUsize,
}

impl Gate {
    pub fn new() -> Arc<Gate> {
        Arc::default()
    }

    pub fn handler(self: &Arc<Self>) -> Handler {
        let gate = Arc::clone(self);
        Handler::new(move |job| {
            gate.entered.fetch_add(1, SeqCst);
            eventually(|| gate.open.load(SeqCst) || job.is_cancelled());
            gate.cancelled.fetch_add(job.is_cancelled().into(), SeqCst);
            Ok(job.payload().to_vec())
        })
    }

    pub fn mesh(self: &Arc<Self>, workers: usize) -> Builder {
        Mesh::builder().workers(workers).add_handler("gate", self.handler())
    }

    pub fn entered(&self) -> usize {
        self.entered.load(SeqCst)
    }

    pub fn open(&self) {
        self.open.store(true, SeqCst);
    }
}

/// Sends one request, and returns the JSON of its answer: null if none comes.
pub fn request(nats: &Nats, subject: &str, body: &str) -> Value {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        let client = async_nats::connect(nats.url()).await.unwrap();
        let answer = client.request(subject.to_owned(), body.to_owned().into()).await;
        answer.map_or(Value::Null, |answer| serde_json::from_slice(&answer.payload).unwrap())
    })
}

pub fn messages_in(nats: &Nats, stream: &str) -> Option<u64> {
    request(nats, &format!("$JS.API.STREAM.INFO.{stream}"), "")["state"]["messages"].as_u64()
}
