//! Why a call on a mesh fails, and why a job does.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::ids::{Epoch, JobId, NodeId};

/// Why a call on a mesh was refused. The mesh goes on as before.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)] // Each variant's message is its documentation.
pub enum Error {
    #[error("bad setting `{name}`: {problem}")]
    BadSetting { name: &'static str, problem: String },
    #[error("there is no handler named {name:?}; the mesh has {known:?}")]
    UnknownHandler { name: String, known: Vec<String> },
    #[error("there is no node {id}; a snapshot lists the live ones")]
    UnknownNode { id: NodeId },
    #[error("cannot run {program:?}: {cause}; check its name, its permissions and PATH")]
    UnknownProgram { program: String, cause: String },
    #[error("a payload of {bytes} bytes is past the limit of {limit}; send less, or raise `max_payload`")]
    PayloadTooLarge { bytes: usize, limit: usize },
    #[error("the mesh is full: `{limit}` is {value}; wait for jobs to finish, or raise it")]
    Full { limit: &'static str, value: usize },
    #[error("the mesh has reached its limit of {limit} nodes")]
    TooManyNodes { limit: u64 },
    #[error("the key {key:?} belongs to a job with another payload; use a new key")]
    KeyReused { key: String },
    #[error("the job is fenced with epoch {epoch}, but the epoch is now {current}")]
    Fenced { epoch: Epoch, current: Epoch },
    #[error("there is no job {id}; it was never accepted, or has ended and is not kept any longer")]
    UnknownJob { id: JobId },
    #[error("there is no schedule {id}; the mesh has {count}, numbered from 0")]
    UnknownSchedule { id: usize, count: usize },
    #[error("job {id} cannot be retried, because {why}")]
    CannotRetry { id: JobId, why: &'static str },
    #[error("the outcome of job {id} goes only to its ticket; give a job a key to have its outcome kept")]
    OutcomeNotKept { id: JobId },
    #[error("job {id} is one of {other:?}, and not of {task:?}; collect it with its own task")]
    OtherTask { id: JobId, task: &'static str, other: String },
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("this mesh elects no leader; build it with `elect_with`")]
    NoAlgorithm,
    #[error("node {id} is not the leader")]
    NotLeader { id: NodeId },
    #[error("the election of epoch {epoch} failed: {cause}")]
    ElectionFailed { epoch: Epoch, cause: String },
    #[error("waited {timeout:?} for {awaited} in vain")]
    WaitTimedOut { awaited: &'static str, timeout: Duration },
    #[error("the system refused a thread: {cause}; use fewer workers or a smaller `stack_size`")]
    ThreadRefused { cause: String },
    #[error("the mesh has been shut down")]
    ShutDown,
    #[error("this mesh belongs to the process that this one was forked from; start a new mesh here")]
    Forked,
}

impl Error {
    pub(crate) fn setting(name: &'static str, problem: impl Into<String>) -> Error {
        Error::BadSetting { name, problem: problem.into() }
    }

    /// Whether the end of any job may make room.
    #[inline]
    pub(crate) fn is_backlog(&self) -> bool {
        matches!(self, Error::Full { limit: "max_jobs" | "max_bytes", .. })
    }
}

/// What kind of trouble a [`StoreError`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StoreErrorKind {
    /// The store cannot be reached, read or written.
    Unavailable,
    /// It has no room for the job.
    Full,
    /// It has not said whether it took the job, which may yet run.
    Unconfirmed,
    /// The job is larger than it takes.
    TooLarge,
    /// It cannot honour one of the job's options.
    Unsupported,
}

/// Why a store refused a call, in that store's own words.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{cause}")]
pub struct StoreError {
    kind: StoreErrorKind,
    cause: Arc<dyn std::error::Error + Send + Sync>,
}

impl StoreError {
    #[doc(hidden)]
    pub fn new(kind: StoreErrorKind, cause: impl Into<HandlerError>) -> StoreError {
        StoreError { kind, cause: cause.into().into() }
    }

    #[doc(hidden)]
    pub fn unavailable(cause: impl Into<HandlerError>) -> StoreError {
        StoreError::new(StoreErrorKind::Unavailable, cause)
    }

    /// What kind of trouble it is.
    pub fn kind(&self) -> StoreErrorKind {
        self.kind
    }

    /// The store's own error, to downcast.
    pub fn cause(&self) -> &(dyn std::error::Error + Send + Sync + 'static) {
        &*self.cause
    }
}

impl PartialEq for StoreError {
    fn eq(&self, other: &StoreError) -> bool {
        self.kind == other.kind && self.to_string() == other.to_string()
    }
}

impl Eq for StoreError {}

// Its cause is only ever read.
impl std::panic::UnwindSafe for StoreError {}
impl std::panic::RefUnwindSafe for StoreError {}

/// What a handler fails with: any error, or a string.
pub type HandlerError = Box<dyn std::error::Error + Send + Sync>;

/// The outcome of a job that has no result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(tag = "outcome", rename_all = "snake_case")]
#[non_exhaustive]
pub enum JobError {
    /// The handler returned an error, or the command exited with another status than 0.
    #[error("{message}")]
    #[non_exhaustive]
    Failed {
        /// The handler's error; for a command, its status and the end of its error output.
        message: String,
        /// The command's exit status.
        exit_code: Option<i32>,
    },
    /// Every attempt ended in a panic, in [`Job::crash`](crate::Job::crash), or in the death of a child process.
    #[error("crashed on attempt {attempts}: {cause}{}", on_its_own_lines(error_output))]
    #[non_exhaustive]
    Crashed {
        /// How often the job was tried.
        attempts: u32,
        /// What ended the last attempt.
        cause: String,
        /// The signal that killed the child process.
        signal: Option<i32>,
        /// The status that the child process exited with.
        exit_code: Option<i32>,
        /// The last 4 KiB of the child's error output.
        error_output: String,
    },
    /// Its deadline passed, or its last attempt ran past the time-out.
    #[error("timed out")]
    TimedOut,
    /// Its ticket was cancelled.
    #[error("cancelled")]
    Cancelled,
    /// The mesh cancelled it, because a later epoch began than the one it was fenced with.
    #[error("cancelled, because the term that submitted it has ended")]
    Fenced,
    /// The mesh was shut down before the job finished.
    #[error("the mesh was shut down before the job finished")]
    ShutDown,
    /// No job ends so. A ticket gives its outcome once, and this is its answer from then on.
    #[error("this ticket has given its outcome already; keep the first answer")]
    Taken,
    /// The job succeeded and has not run again, but its result had to make room for later ones.
    #[error("the job succeeded, but its result is no longer kept; ask sooner, or raise `max_key_bytes`")]
    ResultGone,
    /// The mesh has left its store, where the job is kept. [`Mesh::collect`](crate::Mesh::collect) gives a new
    /// ticket for it.
    #[error("the mesh was shut down or lost its store; the job is kept there, and can be collected")]
    Kept,
}

pub(crate) fn on_its_own_lines(text: &str) -> String {
    if text.trim_end().is_empty() { String::new() } else { format!("\n{}", text.trim_end()) }
}

impl JobError {
    /// A handler's own error.
    pub fn failed(message: impl Into<String>) -> JobError {
        JobError::Failed { message: message.into(), exit_code: None }
    }

    /// A crash in which no child process took part.
    pub fn crashed(attempts: u32, cause: impl Into<String>) -> JobError {
        JobError::Crashed { attempts, cause: cause.into(), signal: None, exit_code: None, error_output: String::new() }
    }

    /// The bytes of its texts.
    pub(crate) fn bytes(&self) -> usize {
        match self {
            JobError::Failed { message, .. } => message.len(),
            JobError::Crashed { cause, error_output, .. } => cause.len() + error_output.len(),
            _ => 0,
        }
    }

    /// A copy in which no text is longer than `bytes`, but for a mark.
    pub(crate) fn clipped(&self, bytes: usize) -> JobError {
        let clip = |text: &str| match text.len() > bytes {
            true => format!("{}…", &text[..(0..=bytes).rfind(|&end| text.is_char_boundary(end)).unwrap_or(0)]),
            false => text.to_owned(),
        };
        let mut copy = match self {
            JobError::Failed { message, exit_code } => {
                return JobError::Failed { message: clip(message), exit_code: *exit_code };
            }
            other => other.clone(),
        };
        if let JobError::Crashed { cause, error_output, .. } = &mut copy {
            (*cause, *error_output) = (clip(cause), clip(error_output));
        }
        copy
    }
}
