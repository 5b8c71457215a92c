//! What the topics of the suite share.

use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, Instant};

use rootmesh_core::{
    Builder, Handler, HandlerError, Job, JobError, JobId, JobOptions, JobState, Mesh, StoredJob, Task, TaskError,
    TaskTicket, Ticket,
};

use super::Rig;

pub const PATIENCE: Duration = Duration::from_secs(60);
pub const MOMENT: Duration = Duration::from_millis(50);
pub const HOUR: Duration = Duration::from_secs(3600);
pub const DOUBLE: Task<u64, u64> = Task::new("double");
pub const JOIN: Task<Vec<u64>, String> = Task::new("join");

pub fn echo(job: &Job<'_>) -> Result<Vec<u8>, HandlerError> {
    Ok(job.payload().to_vec())
}

pub fn builder() -> Builder {
    Mesh::builder().workers(1).shutdown_timeout(Duration::ZERO).handler("echo", echo)
}

pub fn start(rig: &impl Rig, builder: Builder) -> Mesh {
    builder.store(rig.store()).start().unwrap()
}

pub fn outcome(ticket: Ticket) -> Result<Vec<u8>, JobError> {
    assert!(ticket.done_within(PATIENCE), "job {} never got its outcome", ticket.id());
    ticket.wait()
}

pub fn next<T>(receiver: &Receiver<T>) -> T {
    receiver.recv_timeout(PATIENCE).expect("it never came")
}

/// For a state of the store that no event announces.
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "it never happened that {what}");
        std::thread::sleep(Duration::from_millis(2));
    }
}

pub fn options() -> JobOptions {
    JobOptions::new()
}

/// A handler that tells its attempt, runs until it is cancelled, and then tells 0.
pub fn stubborn(tell: Sender<u32>) -> Handler {
    Handler::new(move |job| {
        tell.send(job.attempt())?;
        eventually("the job was cancelled", || job.is_cancelled());
        Ok(tell.send(0).map(|()| vec![])?)
    })
}

pub fn failing(job: &Job<'_>) -> Result<Vec<u8>, HandlerError> {
    Err(format!("down on attempt {}", job.attempt()).into())
}

pub fn find_when(mesh: &Mesh, id: JobId, state: JobState) -> StoredJob {
    eventually(&format!("job {id} was {state:?}"), || mesh.find(id).unwrap().state == state);
    mesh.find(id).unwrap()
}

pub fn with_tasks() -> Builder {
    let double = DOUBLE.run(|n, _| if n == 13 { Err(TaskError::permanent("unlucky")) } else { Ok(2 * n) });
    builder().task(double).task(JOIN.run(|all, _| Ok(format!("{all:?}"))))
}

pub fn output<T: serde::de::DeserializeOwned>(ticket: TaskTicket<T>) -> Result<T, JobError> {
    assert!(ticket.done_within(PATIENCE), "job {} never got its outcome", ticket.id());
    ticket.wait()
}
