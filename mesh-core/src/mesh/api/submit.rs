//! Submitting one job.

use std::sync::Arc;

use super::accept;
use super::accept::{Overdraw, WITHIN_BOUNDS};
use super::handle::Mesh;
use super::keyed;
use super::ticket::{Ticket, Typed};
use crate::mesh::error::Error;
use crate::mesh::handlers::CLOSURES;
use crate::mesh::job::{Closure, Header, Job, JobOptions, JobRef, Payload, Task};
use crate::mesh::state::{Key, Keys};

/// A named job that has not been accepted yet.
struct Draft {
    job: Typed<Vec<u8>>,
    /// With its payload's fingerprint.
    key: Option<(Key, u64)>,
}

impl Mesh {
    /// Submits a job to the handler called `handler`. If the mesh is full, it waits for room.
    ///
    /// ```
    /// let mesh = rootmesh_core::Mesh::builder().handler("upper", |job| Ok(job.payload().to_ascii_uppercase())).start()?;
    /// assert_eq!(mesh.submit("upper", "mesh")?.wait()?, b"MESH");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn submit(&self, handler: &str, payload: impl Into<Payload>) -> Result<Ticket, Error> {
        let draft = self.draft(handler, payload.into())?;
        let keyed = accept::insist(&self.shared, |overdraw| self.offer(&draft, overdraw))?;
        Ok(keyed.unwrap_or_else(|| self.ticket(draft.job)))
    }

    /// As [`Mesh::submit`], but fails with [`Error::Full`] rather than wait.
    pub fn try_submit(&self, handler: &str, payload: impl Into<Payload>) -> Result<Ticket, Error> {
        let draft = self.draft(handler, payload.into())?;
        Ok(self.offer(&draft, WITHIN_BOUNDS)?.unwrap_or_else(|| self.ticket(draft.job)))
    }

    /// As [`Mesh::submit`], but awaits room. Dropping the future before it is ready submits nothing.
    pub async fn submit_async(&self, handler: &str, payload: impl Into<Payload>) -> Result<Ticket, Error> {
        let draft = self.draft(handler, payload.into())?;
        let keyed = accept::insist_async(&self.shared, || self.offer(&draft, WITHIN_BOUNDS)).await?;
        Ok(keyed.unwrap_or_else(|| self.ticket(draft.job)))
    }

    /// Submits a closure. If the mesh is full, it waits for room.
    ///
    /// The closure is `Fn + Sync` because it may run again after a crash, even while a run on a dead node goes on.
    #[inline]
    pub fn submit_fn<T: Send>(&self, f: impl Fn(&Job<'_>) -> T + Send + Sync + 'static) -> Result<Ticket<T>, Error> {
        let job = closure_job(self.options_of(CLOSURES, false)?, f);
        accept::insist(&self.shared, |overdraw| accept::accept(&self.shared, Arc::clone(&job) as JobRef, overdraw))?;
        Ok(self.ticket(job))
    }

    /// As [`Mesh::submit_fn`], but fails with [`Error::Full`] rather than wait.
    pub fn try_submit_fn<T: Send>(
        &self,
        f: impl Fn(&Job<'_>) -> T + Send + Sync + 'static,
    ) -> Result<Ticket<T>, Error> {
        let job = closure_job(self.options_of(CLOSURES, false)?, f);
        accept::accept(&self.shared, Arc::clone(&job) as JobRef, WITHIN_BOUNDS)?;
        Ok(self.ticket(job))
    }

    /// As [`Mesh::submit_fn`], but awaits room. Dropping the future before it is ready submits nothing.
    pub async fn submit_fn_async<T: Send + 'static>(
        &self,
        f: impl Fn(&Job<'_>) -> T + Send + Sync + 'static,
    ) -> Result<Ticket<T>, Error> {
        let job = closure_job(self.options_of(CLOSURES, false)?, f);
        accept::insist_async(&self.shared, || accept::accept(&self.shared, Arc::clone(&job) as JobRef, WITHIN_BOUNDS))
            .await?;
        Ok(self.ticket(job))
    }

    #[inline]
    fn draft(&self, handler: &str, payload: Payload) -> Result<Draft, Error> {
        let handler = self.shared.handlers.find(handler)?;
        let options = self.options_of(handler, true)?;
        let key = options.as_ref().and_then(|options| options.key.as_deref());
        let key = key.map(|key| ((handler, Arc::from(key)), Keys::fingerprint(&payload)));
        Ok(Draft { job: self.named_job(handler, options, payload)?, key })
    }

    /// A job with a key gets its ticket here.
    #[inline]
    fn offer(&self, draft: &Draft, overdraw: Overdraw) -> Result<Option<Ticket>, Error> {
        match &draft.key {
            Some(key) => keyed::accept_keyed(&self.shared, &draft.job, key, overdraw).map(Some),
            None => accept::accept(&self.shared, Arc::clone(&draft.job) as JobRef, overdraw).map(|()| None),
        }
    }

    /// This handle's options on top of the handler's. Every way of submitting begins here.
    #[inline]
    pub(super) fn options_of(&self, handler: u16, may_have_key: bool) -> Result<Option<Arc<JobOptions>>, Error> {
        let defaults = &self.usable()?.handlers.get(handler).options;
        let Some(own) = &self.options else { return Ok(defaults.clone()) };
        own.check()?;
        if own.key.is_some() && !may_have_key {
            return Err(Error::setting("key", "only a single job for a named handler can have one"));
        }
        Ok(Some(defaults.as_ref().map_or_else(|| Arc::clone(own), |defaults| Arc::new(own.or(defaults)))))
    }

    #[inline]
    pub(super) fn named_job(
        &self,
        handler: u16,
        options: Option<Arc<JobOptions>>,
        payload: Payload,
    ) -> Result<Typed<Vec<u8>>, Error> {
        let bytes = payload.len();
        accept::check_payload(&self.shared, bytes)?;
        Ok(Task::record(Header::new(handler, bytes as u32, options), payload))
    }

    #[inline]
    pub(super) fn ticket<T>(&self, job: Typed<T>) -> Ticket<T> {
        Ticket::new(job, Arc::downgrade(&self.shared))
    }
}

#[inline]
pub(super) fn closure_job<T: Send + 'static>(
    options: Option<Arc<JobOptions>>,
    f: impl Fn(&Job<'_>) -> T + Send + Sync + 'static,
) -> Typed<T> {
    Task::record(Header::new(CLOSURES, 0, options), Closure(f))
}
