//! Jobs as a host sees them in a list.

use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::gist::gist;
use crate::mesh::error::{Error, JobError};
use crate::mesh::ids::{JobId, JobUid};
use crate::mesh::job::JobOptions;
use crate::mesh::observe::Progress;
use crate::mesh::settings::in_range;

const DEFAULT_LIMIT: usize = 100;
const MAX_LIMIT: usize = 1000;

/// Where a job stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum JobState {
    /// It waits for a worker, or for the jobs that it follows.
    #[default]
    Waiting,
    /// It waits for its delay or back-off to end.
    Scheduled,
    /// A worker has it.
    Running,
    /// It has ended without a result.
    Failed,
    /// It has ended with a result.
    Succeeded,
}

impl JobState {
    /// Whether the job has its outcome.
    pub fn has_ended(self) -> bool {
        matches!(self, JobState::Failed | JobState::Succeeded)
    }
}

/// An attempt that gave no result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FailedAttempt {
    /// Its number, from 1.
    pub attempt: u32,
    /// When it ended.
    #[serde(with = "humantime_serde")]
    pub at: SystemTime,
    /// Why, with at most 8 KiB of each text.
    pub error: JobError,
}

/// A job that is unfinished or kept, from [`Mesh::jobs`](crate::Mesh::jobs) or [`Mesh::find`](crate::Mesh::find).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct StoredJob {
    /// Its id.
    pub id: JobId,
    /// Its uid, if its store knows it.
    pub uid: Option<JobUid>,
    /// The name of its handler; `(closure)` for a closure.
    pub handler: String,
    /// Where it stands.
    pub state: JobState,
    /// Only `find` gives it, for a named job that is unfinished or has failed.
    pub payload: Option<Vec<u8>>,
    /// The options that it was submitted with.
    pub options: JobOptions,
    /// How many of its attempts have ended.
    pub attempts: u32,
    /// The last 100 of those that failed, oldest first.
    pub errors: Vec<FailedAttempt>,
    /// Its outcome, if it has failed.
    pub error: Option<JobError>,
    /// When it was accepted. Without a store, a job reads the clock only if it has a key, a delay or a deadline, or the
    /// mesh measures latency.
    pub accepted: Option<SystemTime>,
    /// When its delay or back-off ends, while it is scheduled.
    pub due: Option<SystemTime>,
    /// What it last reported, while it runs in this process.
    pub progress: Option<Progress>,
    /// When it got its outcome.
    pub ended: Option<SystemTime>,
    /// The job that this one [repeats](crate::Mesh::retry).
    pub retry_of: Option<JobId>,
    /// The job that repeats this one.
    pub retried_as: Option<JobId>,
}

impl StoredJob {
    /// The [`error`](crate::FailureGroup::error) of its group, if it has failed.
    pub(crate) fn gist(&self) -> Option<String> {
        self.error.as_ref().map(gist)
    }
}

/// Which jobs to list. By default, the newest 100 of any state and handler.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)] // Each field's method documents it.
pub struct Filter {
    pub state: Option<JobState>,
    pub handler: Option<String>,
    pub error: Option<String>,
    pub limit: usize,
    pub after: Option<String>,
}

impl Default for Filter {
    fn default() -> Filter {
        Filter { state: None, handler: None, error: None, limit: DEFAULT_LIMIT, after: None }
    }
}

impl Filter {
    /// Any job.
    pub fn new() -> Filter {
        Filter::default()
    }

    /// Only jobs in this state.
    pub fn state(self, state: JobState) -> Filter {
        Filter { state: Some(state), ..self }
    }

    /// Only jobs of this handler.
    pub fn handler(self, handler: impl Into<String>) -> Filter {
        Filter { handler: Some(handler.into()), ..self }
    }

    /// Only the failed jobs that are grouped under this [`error`](crate::FailureGroup::error). No index has them, so a page
    /// may be short or empty though another follows.
    pub fn error(self, error: impl Into<String>) -> Filter {
        Filter { error: Some(error.into()), ..self }
    }

    /// At most this many jobs on a page, from 1 to 1,000.
    pub fn limit(self, limit: usize) -> Filter {
        Filter { limit, ..self }
    }

    /// The page that follows the one whose [`Page::next`] this is.
    pub fn after(self, next: impl Into<String>) -> Filter {
        Filter { after: Some(next.into()), ..self }
    }

    /// Whether a job of this state and handler is wanted.
    #[doc(hidden)]
    pub fn admits(&self, state: JobState, handler: &str) -> bool {
        self.state.is_none_or(|wanted| wanted == state) && self.handler.as_ref().is_none_or(|wanted| wanted == handler)
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        if self.error.is_some() && self.state.is_some_and(|state| state != JobState::Failed) {
            return Err(Error::setting("error", "only failed jobs have one; leave the state out"));
        }
        in_range("limit", Some(self.limit), 1, MAX_LIMIT)
    }

    /// For a store whose ids rise: the id that every job of the page is below.
    #[doc(hidden)]
    pub fn below(&self) -> Result<JobId, Error> {
        let Some(after) = &self.after else { return Ok(JobId(u64::MAX)) };
        after.parse().map(JobId).map_err(|_| Error::setting("after", format!("{after:?} is not the `next` of a page")))
    }
}

/// Some of the jobs that a [`Filter`] admits, newest first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Page {
    /// The jobs, without their payloads.
    pub jobs: Vec<StoredJob>,
    /// For [`Filter::after`], unless this is the last page.
    pub next: Option<String>,
}

impl Page {
    /// For a store whose ids rise: the page of `jobs`, which are more than `limit` if another page follows.
    #[doc(hidden)]
    pub fn of(mut jobs: Vec<StoredJob>, limit: usize) -> Page {
        jobs.sort_by_key(|job| std::cmp::Reverse(job.id));
        jobs.dedup_by_key(|job| job.id);
        let next = (jobs.len() > limit).then(|| jobs[limit - 1].id.to_string());
        jobs.truncate(limit);
        Page { jobs, next }
    }
}
