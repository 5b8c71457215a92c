//! Why a call on a mesh fails, and why a job does.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::ids::{Epoch, NodeId};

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
}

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
}
