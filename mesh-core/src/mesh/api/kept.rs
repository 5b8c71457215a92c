//! The jobs that are unfinished or kept: listing, finding, cancelling, collecting and retrying them.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::draft::Draft;
use super::handle::Mesh;
use super::stored::{Accepted, Intent};
use super::ticket::Ticket;
use crate::mesh::error::{Error, JobError};
use crate::mesh::handlers::CLOSURES;
use crate::mesh::ids::JobId;
use crate::mesh::job::Payload;
use crate::mesh::store::{Answer, Filter, Followed, JobState, Keeper, Page, Reply, StoredJob};

/// How long one page looks for the jobs that have a filter's error.
const SIFTING_TIME: Duration = Duration::from_millis(15);

impl Mesh {
    /// A page of the jobs that are unfinished, have failed, or whose outcomes are kept. With a store they are the
    /// store's, so closures are not among them.
    ///
    /// ```
    /// use rootmesh_core::{Filter, JobError, JobState, Mesh};
    ///
    /// let mesh = Mesh::builder().handler("mail", |_job| Err("no such address".into())).start()?;
    /// assert_eq!(mesh.submit("mail", "nobody")?.wait(), Err(JobError::failed("no such address")));
    ///
    /// let failed = mesh.jobs(&Filter::new().state(JobState::Failed).handler("mail"))?.jobs;
    /// assert_eq!(mesh.find(failed[0].id)?.payload.as_deref(), Some(&b"nobody"[..]));
    /// let again = mesh.retry(failed[0].id)?;
    /// assert_eq!(mesh.collect(again)?.wait(), Err(JobError::failed("no such address")));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn jobs(&self, filter: &Filter) -> Result<Page, Error> {
        filter.check()?;
        let Some(wanted) = &filter.error else { return self.page(filter) };
        let (mut jobs, mut rest, start) = (Vec::new(), filter.clone().state(JobState::Failed), Instant::now());
        loop {
            let Page { jobs: more, next } = self.page(&rest)?;
            jobs.extend(more.into_iter().filter(|job| job.gist().as_ref() == Some(wanted)));
            if next.is_none() || jobs.len() == filter.limit || start.elapsed() >= SIFTING_TIME {
                return Ok(Page { jobs, next });
            }
            (rest.limit, rest.after) = (filter.limit - jobs.len(), next);
        }
    }

    fn page(&self, filter: &Filter) -> Result<Page, Error> {
        let shared = self.usable()?;
        let Page { jobs, next } = match self.link() {
            Some(link) => Answer::to(|reply| link.store().list(filter.clone(), reply)).wait()?,
            None => Keeper::of(shared).local.list(shared, filter)?,
        };
        Ok(Page { jobs: jobs.into_iter().map(|job| self.with_progress(job)).collect(), next })
    }

    /// One of those jobs, with its payload.
    pub fn find(&self, id: JobId) -> Result<StoredJob, Error> {
        let shared = self.usable()?;
        Ok(self.with_progress(match self.link() {
            Some(link) => Answer::to(|reply| link.store().find(id, reply)).wait()?,
            None => Keeper::of(shared).local.find(shared, id)?,
        }))
    }

    /// Ends a job as [`JobError::Cancelled`], and returns false if it had its outcome already.
    pub fn cancel(&self, id: JobId) -> Result<bool, Error> {
        self.withdraw(id)?.wait()
    }

    /// A ticket for a job whose outcome is kept: any job of a store, and otherwise one that has a key, is a retry or has
    /// failed.
    pub fn collect(&self, id: JobId) -> Result<Ticket, Error> {
        Ok(self.follow(id)?.wait()?.into_ticket())
    }

    /// As [`Mesh::collect`], but blocks no thread.
    pub async fn collect_async(&self, id: JobId) -> Result<Ticket, Error> {
        Ok(self.follow(id)?.arrival().await?.into_ticket())
    }

    /// Submits a failed job again, and returns the id to [collect](Mesh::collect). The old job keeps its outcome. The new
    /// one names it in [`StoredJob::retry_of`], and has its options but for the key, the fence and the delay.
    ///
    /// A job is retried once: every further call, in any process, gives the same id, which is its
    /// [`StoredJob::retried_as`]. If that job fails too, retry that one.
    pub fn retry(&self, id: JobId) -> Result<JobId, Error> {
        let job = self.find(id)?;
        job.retried_as.map_or_else(|| Ok(self.repeat(job)?.wait()?.into_ticket().id()), Ok)
    }

    pub(super) fn repeat(&self, job: StoredJob) -> Result<Answer<Accepted>, Error> {
        let id = job.id;
        let refuse = |why| Error::CannotRetry { id, why };
        let payload = match (job.state, job.payload) {
            (JobState::Failed, Some(payload)) => payload,
            (JobState::Failed, None) if job.handler == *self.shared.handlers.get(CLOSURES).name => {
                Err(refuse("a closure is not kept"))?
            }
            (JobState::Failed, None) => {
                Err(refuse("its payload is gone, past `max_failed_bytes`, or it is a step that never got one"))?
            }
            (JobState::Succeeded, _) => Err(refuse("it has succeeded, and its payload is gone"))?,
            _ => Err(refuse("it is unfinished; cancel it first"))?,
        };
        let options = job.options.for_retry(id, job.uid);
        self.with(options).submit_kept(&job.handler, payload.into(), Intent::bounded())
    }

    pub(super) fn submit_kept(
        &self,
        handler: &str,
        payload: Payload,
        intent: Intent,
    ) -> Result<Answer<Accepted>, Error> {
        match self.link() {
            Some(link) => self.send(link, handler, payload, intent),
            None => {
                let handler = self.shared.handlers.find(handler)?;
                let draft = Draft::kept_if(true, self, handler, self.options_of(handler, true)?, payload)?;
                let (ticket, token) = draft.submit_with_extras(!intent.is_bounded)?;
                Ok(Answer::to(|reply| reply.send(Ok(Accepted::new(ticket, token)))))
            }
        }
    }

    pub(super) fn withdraw(&self, id: JobId) -> Result<Answer<bool>, Error> {
        let shared = self.usable()?;
        Ok(Answer::to(|reply: Reply<bool>| match self.link() {
            Some(link) => link.store().withdraw(id, JobError::Cancelled, reply),
            None => reply.send(Keeper::of(shared).local.cancel(shared, id)),
        }))
    }

    pub(super) fn follow(&self, id: JobId) -> Result<Answer<Accepted>, Error> {
        let shared = self.usable()?;
        let mesh = Arc::downgrade(shared);
        let accept = move |Followed { ticket, token }| Accepted::new(Ticket::new(ticket, mesh), token);
        Ok(Answer::to(|reply| match self.link() {
            Some(link) => link.desk.collect(id, Reply::new(move |followed| reply.send(followed.map(accept)))),
            None => reply.send(Keeper::of(shared).local.collect(shared, id).map(accept)),
        }))
    }

    fn with_progress(&self, mut job: StoredJob) -> StoredJob {
        job.options.key = job.options.own_key().map(str::to_owned);
        StoredJob { progress: self.shared.progress.get(self.link().is_some(), job.id), ..job }
    }
}
