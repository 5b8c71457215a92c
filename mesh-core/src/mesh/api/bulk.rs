//! Acts on all the jobs that a filter admits: grouping failures, retrying and cancelling.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::time::{Duration, Instant, SystemTime};

use serde::Serialize;

use super::handle::Mesh;
use super::stored::Accepted;
use crate::mesh::error::{Error, JobError};
use crate::mesh::ids::JobId;
use crate::mesh::store::{Answer, Filter, JobState, Page, StoredJob};

const PAGE: usize = 500;
/// What one grouping reads, and for how long.
const MOST_GROUPED: u64 = 20_000;
const GROUPING_TIME: Duration = Duration::from_secs(5);
/// The payloads of the retries that are on their way to the store at once.
const BYTES_IN_FLIGHT: usize = 16 << 20;

/// The failed jobs of one handler whose errors differ only in their numbers and ids.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FailureGroup {
    /// The name of their handler.
    pub handler: String,
    /// The first and last line of their errors, with `#` for what varies. [`Filter::error`] takes it.
    pub error: String,
    /// How many they are.
    pub count: u64,
    /// How many of them have been retried.
    pub retried: u64,
    /// The newest of them.
    pub newest: JobId,
    /// Its error.
    pub example: JobError,
    /// When the last of them failed.
    pub last: Option<SystemTime>,
}

/// What [`Mesh::failures`] finds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Failures {
    /// First those with the most jobs that have not been retried.
    pub groups: Vec<FailureGroup>,
    /// The jobs of all groups.
    pub total: u64,
    /// False if there are older failures than those that were read.
    pub complete: bool,
}

/// What [`Mesh::retry_all`] has done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Retried {
    /// Jobs that it has submitted again.
    pub retried: u64,
    /// Jobs that had been retried before, or whose payloads are gone.
    pub skipped: u64,
}

impl Mesh {
    /// Groups the failed jobs that `filter` admits by handler and error. It reads the newest 20,000, for 5 seconds at most.
    ///
    /// ```
    /// use rootmesh_core::{Filter, JobError, Mesh};
    ///
    /// let mesh = Mesh::builder().handler("mail", |job| Err(format!("no user {}", job.payload()[0]).into())).start()?;
    /// for user in 1..=3 {
    ///     assert_eq!(mesh.submit("mail", vec![user])?.wait(), Err(JobError::failed(format!("no user {user}"))));
    /// }
    /// let group = mesh.failures(&Filter::new())?.groups.remove(0);
    /// assert_eq!((&*group.error, group.count), ("no user #", 3));
    /// assert_eq!(mesh.retry_all(&Filter::new().handler(group.handler).error(group.error))?.retried, 3);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn failures(&self, filter: &Filter) -> Result<Failures, Error> {
        let (mut groups, mut total, start) = (BTreeMap::new(), 0, Instant::now());
        let complete = self.walk(only_failed(filter)?, |jobs| {
            for job in jobs {
                let Some((error, example)) = job.gist().zip(job.error) else { continue };
                let (handler, newest) = (job.handler, job.id);
                let group = groups.entry((handler.clone(), error.clone()));
                let group =
                    group.or_insert(FailureGroup { handler, error, count: 0, retried: 0, newest, example, last: None });
                (total, group.count, group.last) = (total + 1, group.count + 1, group.last.max(job.ended));
                group.retried += u64::from(job.retried_as.is_some());
            }
            let has_enough = total >= MOST_GROUPED || start.elapsed() >= GROUPING_TIME;
            Ok(if has_enough { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        let mut groups: Vec<FailureGroup> = groups.into_values().collect();
        groups.sort_by_key(|group| Reverse((group.count - group.retried, group.last)));
        Ok(Failures { groups, total, complete })
    }

    /// [Retries](Mesh::retry) every failed job that `filter` admits, whatever its limit. After an error it is safe to call
    /// again, since no job is retried twice.
    pub fn retry_all(&self, filter: &Filter) -> Result<Retried, Error> {
        let mut done = Retried::default();
        self.walk(only_failed(filter)?, |jobs| {
            let (mut answers, mut bytes) = (Vec::new(), 0);
            let confirm = |answers: Vec<Answer<Accepted>>| answers.into_iter().try_for_each(|it| it.wait().map(drop));
            for listed in jobs.into_iter().rev() {
                let job = if listed.retried_as.is_some() { Ok(listed) } else { self.find(listed.id) };
                bytes += job.as_ref().map_or(0, |job| job.payload.as_ref().map_or(0, Vec::len));
                match job.and_then(|job| job.retried_as.is_none().then(|| self.repeat(job)).transpose()) {
                    Ok(Some(answer)) => {
                        done.retried += 1;
                        answers.push(answer);
                    }
                    Ok(None) | Err(Error::CannotRetry { .. } | Error::UnknownJob { .. }) => done.skipped += 1,
                    Err(error) => return Err(error),
                }
                if bytes > BYTES_IN_FLIGHT {
                    bytes = confirm(std::mem::take(&mut answers)).map(|()| 0)?;
                }
            }
            confirm(answers).map(ControlFlow::Continue)
        })?;
        Ok(done)
    }

    /// [Cancels](Mesh::cancel) every unfinished job that `filter` admits, whatever its limit, and returns how many.
    pub fn cancel_all(&self, filter: &Filter) -> Result<u64, Error> {
        if filter.state.is_some_and(JobState::has_ended) || filter.error.is_some() {
            return Err(Error::setting("state", "only waiting, scheduled and running jobs can be cancelled"));
        }
        let mut cancelled = 0;
        // In the order of a job's life, so that one that moves on meanwhile is still met.
        for state in [JobState::Scheduled, JobState::Waiting, JobState::Running] {
            if filter.state.is_some_and(|wanted| wanted != state) {
                continue;
            }
            self.walk(filter.clone().state(state), |jobs| {
                for answer in jobs.iter().map(|job| self.withdraw(job.id)).collect::<Result<Vec<_>, _>>()? {
                    match answer.wait() {
                        Err(Error::UnknownJob { .. }) => {}
                        is_first => cancelled += u64::from(is_first?),
                    }
                }
                Ok(ControlFlow::Continue(()))
            })?;
        }
        Ok(cancelled)
    }

    /// Returns whether `visit` has had every page.
    fn walk(
        &self,
        mut filter: Filter,
        mut visit: impl FnMut(Vec<StoredJob>) -> Result<ControlFlow<()>, Error>,
    ) -> Result<bool, Error> {
        filter.limit = PAGE;
        loop {
            let Page { jobs, next } = self.jobs(&filter)?;
            if visit(jobs)?.is_break() || next.is_none() {
                return Ok(next.is_none());
            }
            filter.after = next;
        }
    }
}

fn only_failed(filter: &Filter) -> Result<Filter, Error> {
    match filter.state {
        None | Some(JobState::Failed) => Ok(filter.clone().state(JobState::Failed)),
        Some(_) => Err(Error::setting("state", "this is for failed jobs only; leave the state out")),
    }
}
