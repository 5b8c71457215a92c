//! The stream of each job's way through a mesh.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use serde::Serialize;

use super::feed::{Feed, Tap};
use crate::mesh::error::JobError;
use crate::mesh::ids::{JobId, JobUid, NodeId};

/// Events that a listener may fall behind by.
const BUFFER: usize = 65_536;

/// One step on a job's way. Workers are numbered from 1 in each mesh, and one that replaces another has a new number.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "step", rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs)] // The fields' names say all.
pub enum JobStep {
    /// The mesh has taken the job. One that is `stored` is taken anew for each attempt, by any mesh of its store.
    #[non_exhaustive]
    Accepted { stored: bool },
    /// It went through a root to a leaf, and waits there.
    #[non_exhaustive]
    Routed { root: NodeId, leaf: NodeId },
    /// There was no leaf anywhere.
    Parked,
    /// An idle leaf took it from a busy one.
    #[non_exhaustive]
    Stolen { from: NodeId, to: NodeId },
    /// A manager moved it off a leaf that died, left or became a root.
    #[non_exhaustive]
    Reassigned { from: NodeId },
    /// The submitting side sent it again, since no root had reassigned it.
    #[non_exhaustive]
    Resent { from: NodeId },
    /// A worker began an attempt. One that is lost with its node is made again under the same number.
    #[non_exhaustive]
    Started { attempt: u32, node: NodeId, worker: u64 },
    /// The worker handed the attempt to a future.
    #[non_exhaustive]
    Detached { attempt: u32, node: NodeId, worker: u64 },
    /// The attempt failed, and another will follow.
    #[non_exhaustive]
    Retrying { attempt: u32, error: JobError },
    /// The job has its outcome.
    #[non_exhaustive]
    Finished { error: Option<JobError> },
    /// The worker is done with the attempt, or with no `worker` the future is. That may be long after the outcome.
    #[non_exhaustive]
    Returned { attempt: u32, node: NodeId, worker: Option<u64> },
}

/// Something that happened to a job. An error's texts are cut at 256 bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct JobEvent {
    /// When it happened.
    pub at: Instant,
    /// The id that the job's ticket has.
    pub job: JobId,
    /// What tells the job from every other. A closure and a store's job may share an id.
    pub uid: JobUid,
    /// The name of its handler, or `(closure)`.
    pub handler: Arc<str>,
    /// What happened.
    pub step: JobStep,
}

/// A listener's stream, from [`Mesh::job_events`](crate::Mesh::job_events). As an iterator it blocks for each event, and
/// ends after the mesh has shut down.
#[derive(Debug)]
pub struct JobEvents {
    tap: Tap<JobEvent>,
    missed: AtomicU64,
}

impl JobEvents {
    /// The next event, or `None` if none comes in time or the stream has ended.
    pub fn next_within(&self, timeout: Duration) -> Option<JobEvent> {
        loop {
            match self.tap.next_within(timeout)? {
                Ok(event) => return Some(event),
                Err(missed) => _ = self.missed.fetch_add(missed, Relaxed),
            }
        }
    }

    /// The next event, or `None` once the stream has ended.
    pub async fn next_async(&self) -> Option<JobEvent> {
        loop {
            match self.tap.next_async().await? {
                Ok(event) => return Some(event),
                Err(missed) => _ = self.missed.fetch_add(missed, Relaxed),
            }
        }
    }

    /// How many events before the last one given were dropped, because this listener was over 65,536 behind.
    pub fn missed(&self) -> u64 {
        self.missed.load(Relaxed)
    }

    /// Whether the mesh has shut down and every event has been read.
    pub fn has_ended(&self) -> bool {
        self.tap.has_ended()
    }

    /// A stream that has ended already.
    pub(crate) fn ended() -> JobEvents {
        JobEvents { tap: Tap::ended(), missed: AtomicU64::new(0) }
    }
}

impl Iterator for JobEvents {
    type Item = JobEvent;

    fn next(&mut self) -> Option<JobEvent> {
        self.next_within(Duration::MAX)
    }
}

pub(crate) struct JobListeners {
    /// All that a job looks at while nobody listens. It orders nothing, so a model checker need not see it.
    may_listen: AtomicBool,
    workers: AtomicU64,
    feed: Feed<JobEvent>,
}

impl JobListeners {
    pub fn new() -> JobListeners {
        JobListeners { may_listen: AtomicBool::new(false), workers: AtomicU64::new(0), feed: Feed::new() }
    }

    #[inline]
    pub fn may_listen(&self) -> bool {
        branches::unlikely(self.may_listen.load(Relaxed))
    }

    pub fn subscribe(&self) -> JobEvents {
        JobEvents { tap: self.tap(BUFFER), missed: AtomicU64::new(0) }
    }

    pub(super) fn tap(&self, capacity: usize) -> Tap<JobEvent> {
        let tap = self.feed.subscribe(capacity, None);
        self.may_listen.store(true, Relaxed);
        tap
    }

    pub fn number_a_worker(&self) -> u64 {
        self.workers.fetch_add(1, Relaxed) + 1
    }

    pub fn emit(&self, event: &JobEvent) {
        self.feed.emit(event, || self.may_listen.store(false, Relaxed));
    }

    pub fn end(&self) {
        self.feed.end();
    }
}
