//! Set-up that the scenarios share.

use std::collections::BTreeMap;
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, unbounded};
use rootmesh_core::{Builder, Job, JobError, JobOptions, Mesh, NodeId, Role, Snapshot, TaskTicket, Ticket};

/// Only a test that is about to fail waits this long.
pub const PATIENCE: Duration = Duration::from_secs(60);
pub const NEVER: Duration = Duration::from_secs(3600);
pub const MOMENT: Duration = Duration::from_millis(5);

/// One worker per node, and no resend to cover for a missing reassignment.
pub fn shaped(nodes: usize, min_roots: usize, max_children: usize) -> Builder {
    let builder = Mesh::builder().nodes(nodes).min_roots(min_roots).max_children(max_children).workers_per_node(1);
    builder.resend_after(NEVER).shutdown_timeout(Duration::ZERO).election_timeout(PATIENCE)
}

pub fn one_worker() -> Builder {
    shaped(2, 1, 1)
}

pub fn echo(job: &Job<'_>) -> Result<Vec<u8>, rootmesh_core::HandlerError> {
    Ok(job.payload().to_vec())
}

pub fn options() -> JobOptions {
    JobOptions::new()
}

pub fn outcome<T>(ticket: Ticket<T>) -> Result<T, JobError> {
    assert!(ticket.done_within(PATIENCE), "job {} never got its outcome", ticket.id());
    ticket.wait()
}

pub fn output<T: serde::de::DeserializeOwned>(ticket: TaskTicket<T>) -> Result<T, JobError> {
    assert!(ticket.done_within(PATIENCE), "job {} never got its outcome", ticket.id());
    ticket.wait()
}

/// A runtime of one thread, and `builder` with a way onto it.
pub fn on_tokio(builder: Builder) -> (tokio::runtime::Runtime, Builder) {
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).build().unwrap();
    let handle = runtime.handle().clone();
    (runtime, builder.spawner(move |future| drop(handle.spawn(future))))
}

pub fn next<T>(receiver: &Receiver<T>) -> T {
    receiver.recv_timeout(PATIENCE).expect("it never came")
}

/// For a state that no event announces.
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "it never happened that {what}");
        std::thread::yield_now();
    }
}

pub fn settled(mesh: &Mesh) -> Snapshot {
    mesh.wait_until_settled(PATIENCE).unwrap();
    mesh.snapshot()
}

/// Each root's id with its leaves' ids, once the mesh has settled.
pub fn groups(mesh: &Mesh) -> Vec<(u64, Vec<u64>)> {
    let nodes = settled(mesh).nodes;
    let mut groups: BTreeMap<_, _> =
        nodes.iter().filter(|node| node.role == Role::Root).map(|root| (root.id.0, vec![])).collect();
    for leaf in nodes.iter().filter(|node| node.role == Role::Leaf) {
        groups.get_mut(&leaf.root.unwrap().0).expect("a leaf's root is a live root").push(leaf.id.0);
    }
    groups.into_iter().collect()
}

pub fn root_of(mesh: &Mesh, leaf: NodeId) -> NodeId {
    settled(mesh).nodes.iter().find(|node| node.id == leaf).unwrap().root.unwrap()
}

/// Holds jobs in their workers until it is opened or dropped. They ignore cancellation.
pub struct Gate {
    key: Sender<()>,
    arrivals: Receiver<NodeId>,
    post: Post,
}

#[derive(Clone)]
pub struct Post(Arc<(Sender<NodeId>, Receiver<()>)>);

impl Post {
    /// For code that has no job.
    pub fn block(&self) {
        self.0.0.send(NodeId(0)).ok();
        self.0.1.recv().ok();
    }

    pub fn wait(&self, job: &Job<'_>) -> NodeId {
        self.0.0.send(job.node()).ok();
        self.0.1.recv().ok();
        job.node()
    }
}

impl Gate {
    pub fn new() -> Gate {
        let ((key, lock), (arrive, arrivals)) = (unbounded(), unbounded());
        Gate { key, arrivals, post: Post(Arc::new((arrive, lock))) }
    }

    pub fn post(&self) -> Post {
        self.post.clone()
    }

    /// Submits a job that waits here, and whose result is its node.
    pub fn submit(&self, mesh: &Mesh) -> Ticket<NodeId> {
        let post = self.post();
        mesh.submit_fn(move |job| post.wait(job)).unwrap()
    }

    /// Submits such a job, and returns once it is running.
    pub fn occupy(&self, mesh: &Mesh) -> (Ticket<NodeId>, NodeId) {
        (self.submit(mesh), self.arrival())
    }

    /// The node of the next job to arrive.
    pub fn arrival(&self) -> NodeId {
        next(&self.arrivals)
    }

    pub fn let_one_through(&self) {
        self.key.send(()).unwrap();
    }

    pub fn open(self) {}
}

/// Polls a future on this thread, with no runtime.
pub use pollster::block_on;

/// The command that runs just the calling test again, with [`is_alone`] true.
pub fn rerun() -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", std::thread::current().name().unwrap(), "--nocapture"]).env("ROOTMESH_TEST_ALONE", "1");
    command
}

pub fn is_alone() -> bool {
    std::env::var_os("ROOTMESH_TEST_ALONE").is_some()
}

/// Runs `test` in a process of its own, so that it can count threads and children or change limits.
pub fn alone(test: impl FnOnce()) {
    if is_alone() {
        return test();
    }
    assert_passes(rerun());
}

/// Like [`rerun`], in the state that a shell's `script` leaves.
#[cfg(unix)]
pub fn rerun_after(script: &str) -> Command {
    let (test, mut shell) = (rerun(), Command::new("sh"));
    shell.args(["-c", &format!("{script}; exec \"$@\""), "sh"]).arg(test.get_program()).args(test.get_args());
    shell.env("ROOTMESH_TEST_ALONE", "1");
    shell
}

pub fn assert_passes(mut rerun: Command) {
    let output = rerun.output().unwrap();
    let said = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{said}");
    assert!(said.contains("1 passed"), "{said}");
}

/// The warnings that are logged from now on. Only a test that is [`alone`] may ask.
pub fn warnings() -> Receiver<String> {
    struct Logger(Sender<String>);
    impl log::Log for Logger {
        fn enabled(&self, _: &log::Metadata) -> bool {
            true
        }
        fn log(&self, record: &log::Record) {
            self.0.send(record.args().to_string()).ok();
        }
        fn flush(&self) {}
    }
    let (tell, told) = unbounded();
    log::set_logger(Box::leak(Box::new(Logger(tell)))).unwrap();
    log::set_max_level(log::LevelFilter::Warn);
    told
}

/// Whether a process is gone, or dead and waiting for whoever has inherited it.
#[cfg(unix)]
pub fn is_dead(pid: &str) -> bool {
    if cfg!(not(target_os = "linux")) {
        let state = Command::new("ps").args(["-o", "stat=", "-p", pid.trim()]).output().unwrap().stdout;
        return matches!(state.trim_ascii(), [] | [b'Z', ..]);
    }
    std::fs::read_to_string(format!("/proc/{}/status", pid.trim())).map_or(true, |status| status.contains("State:\tZ"))
}

/// A panic that leaves the test's output quiet.
pub fn blow_up<T>(message: &'static str) -> T {
    std::panic::resume_unwind(Box::new(message))
}
