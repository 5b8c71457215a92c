//! What a job's code sees of the job.

use std::fmt;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use super::advice::{Advice, TaskError};
use super::claim::{Claim, Header};
use super::life::Life;
use crate::mesh::error::JobError;
use crate::mesh::ids::{Epoch, JobId, JobUid, NodeId};

/// An attempt that ended as a crash.
pub(crate) struct Crash {
    pub error: JobError,
    /// Whether the worker's thread and state are spoiled, and not only a child process.
    pub takes_worker: bool,
    pub advice: Advice,
}

/// One run of a job on one worker.
pub(crate) struct Attempt<'a> {
    pub header: &'a Header,
    pub claim: Claim,
    pub life: &'a Life,
    /// The most bytes that a result may have.
    pub max_result: usize,
    /// What the uids of its mesh's jobs are made from.
    pub uids: &'a JobUid,
    /// The name of its handler.
    pub handler: &'a Arc<str>,
    pub crash: OnceLock<Box<Crash>>,
    /// Set when a future has taken the attempt over.
    pub is_detached: AtomicBool,
    /// Set when a context outlives the attempt, and so may wait for its end.
    pub has_bystanders: AtomicBool,
}

impl<'a> Attempt<'a> {
    #[inline]
    pub fn new(
        header: &'a Header,
        claim: Claim,
        life: &'a Life,
        max_result: usize,
        uids: &'a JobUid,
        handler: &'a Arc<str>,
    ) -> Self {
        let (crash, is_detached, has_bystanders) = Default::default();
        Attempt { header, claim, life, max_result, uids, handler, crash, is_detached, has_bystanders }
    }

    /// The first crash of an attempt is the one that counts.
    pub fn record(&self, crash: Crash) {
        let _ = self.crash.set(Box::new(crash));
    }
}

/// The job that a handler or closure is running.
pub struct Job<'a> {
    pub(crate) run: &'a Attempt<'a>,
    pub(crate) payload: &'a [u8],
}

impl<'a> Job<'a> {
    /// Its payload; empty for a closure.
    pub fn payload(&self) -> &'a [u8] {
        self.payload
    }

    /// Its id, which its ticket has too. Each mesh counts from 1, so for idempotence use [`Job::uid`].
    pub fn id(&self) -> JobId {
        self.run.header.known_as()
    }

    /// A name that no other job of any mesh has, and that is the same in every attempt. Record it with the job's
    /// effects, to tell a repeated run from new work.
    pub fn uid(&self) -> JobUid {
        self.run.header.uid(self.run.uids)
    }

    /// The idempotency [key](crate::JobOptions::key) that it was submitted with.
    pub fn key(&self) -> Option<&'a str> {
        self.run.header.options.as_deref()?.own_key()
    }

    /// The number of this attempt, from 1. A run that was lost with its node does not count.
    pub fn attempt(&self) -> u32 {
        self.run.claim.attempt()
    }

    /// The node that it is running on.
    pub fn node(&self) -> NodeId {
        self.run.life.holder.id()
    }

    /// The epoch that it is fenced with, or for a periodic job that of the term which submitted it.
    pub fn fence(&self) -> Option<Epoch> {
        self.run.header.epoch()
    }

    /// For a periodic job, the time slot that it stands for.
    pub fn slot(&self) -> Option<SystemTime> {
        self.run.header.option(|options| options.slot).map(|slot| slot.time)
    }

    /// Whether this run's result is no longer wanted: the job was cancelled, timed out or shut down, or its node died.
    /// A long job should look now and then, and return.
    pub fn is_cancelled(&self) -> bool {
        self.run.header.claim() != self.run.claim || self.run.life.is_dead()
    }

    /// Gives up the worker as a panic would, without unwinding. When the job's code returns, what it returns is dropped,
    /// the worker and its state are replaced, and the job follows its attempts.
    pub fn crash(&self, cause: impl Into<String>) {
        let error = JobError::crashed(self.attempt(), cause);
        self.run.record(Crash { error, takes_worker: true, advice: Advice::NONE });
    }

    /// Ends this attempt as a handler's own error would, whatever its code returns. It is for the C API's closures.
    #[doc(hidden)]
    pub fn fail(&self, message: String) {
        self.run.record(Crash { error: JobError::failed(message), takes_worker: false, advice: Advice::NONE });
    }

    /// Ends this attempt with `error`, whatever its code goes on to return. So a plain handler can say, as a task does,
    /// that an error is [permanent](TaskError::permanent).
    pub fn fail_as(&self, error: TaskError) {
        let (error, advice) = error.into_parts();
        self.run.record(Crash { error, takes_worker: false, advice });
    }
}

impl fmt::Debug for Job<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Job {} (attempt {} on node {})", self.id(), self.attempt(), self.node())
    }
}
