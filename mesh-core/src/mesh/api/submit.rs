//! Submitting one job.

use super::draft::Draft;
use super::handle::Mesh;
use super::stored::Intent;
use super::ticket::Ticket;
use crate::mesh::error::Error;
use crate::mesh::handlers::CLOSURES;
use crate::mesh::job::{Closure, Job, JobOptions, Once, Payload};

impl Mesh {
    /// Submits a job to the handler called `handler`. If the mesh is full, it waits for room. With a
    /// [store](crate::Builder::store), it returns once the store has the job.
    ///
    /// ```
    /// let mesh = rootmesh_core::Mesh::builder().handler("upper", |job| Ok(job.payload().to_ascii_uppercase())).start()?;
    /// assert_eq!(mesh.submit("upper", "mesh")?.wait()?, b"MESH");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn submit(&self, handler: &str, payload: impl Into<Payload>) -> Result<Ticket, Error> {
        match self.link() {
            Some(link) => Ok(self.send(link, handler, payload.into(), Intent::default())?.wait()?.into_ticket()),
            None => self.draft(handler, payload.into())?.submit(),
        }
    }

    /// As [`Mesh::submit`], but fails with [`Error::Full`] rather than wait. With a store it still waits for the write,
    /// and the mesh is full when `max_jobs` of its tickets are out.
    pub fn try_submit(&self, handler: &str, payload: impl Into<Payload>) -> Result<Ticket, Error> {
        match self.link() {
            Some(link) => Ok(self.send(link, handler, payload.into(), Intent::bounded())?.wait()?.into_ticket()),
            None => self.draft(handler, payload.into())?.try_submit(),
        }
    }

    /// As [`Mesh::submit`], but awaits room. Dropping the future before it is ready submits nothing, unless the job is
    /// on its way to a store.
    pub async fn submit_async(&self, handler: &str, payload: impl Into<Payload>) -> Result<Ticket, Error> {
        let payload = payload.into();
        match self.link() {
            Some(link) => Ok(self.send(link, handler, payload, Intent::default())?.arrival().await?.into_ticket()),
            None => self.draft(handler, payload)?.submit_async().await,
        }
    }

    /// Submits a closure. If the mesh is full, it waits for room. A closure stays in memory, even with a store.
    ///
    /// The closure is `Fn + Sync` because it may run again after a crash, even while a run on a dead node goes on.
    #[inline]
    pub fn submit_fn<T: Send>(&self, f: impl Fn(&Job<'_>) -> T + Send + Sync + 'static) -> Result<Ticket<T>, Error> {
        Draft::new(self, CLOSURES, self.options_of(CLOSURES, false)?, Closure(f)).submit()
    }

    /// As [`Mesh::submit_fn`], but fails with [`Error::Full`] rather than wait.
    pub fn try_submit_fn<T: Send>(
        &self,
        f: impl Fn(&Job<'_>) -> T + Send + Sync + 'static,
    ) -> Result<Ticket<T>, Error> {
        Draft::new(self, CLOSURES, self.options_of(CLOSURES, false)?, Closure(f)).try_submit()
    }

    /// As [`Mesh::submit_fn`], but awaits room. Dropping the future before it is ready submits nothing.
    pub async fn submit_fn_async<T: Send + 'static>(
        &self,
        f: impl Fn(&Job<'_>) -> T + Send + Sync + 'static,
    ) -> Result<Ticket<T>, Error> {
        Draft::new(self, CLOSURES, self.options_of(CLOSURES, false)?, Closure(f)).submit_async().await
    }

    /// As [`Mesh::submit_fn`], for a closure that consumes what it holds. It runs at most once: if its node dies under it,
    /// the job ends as [`JobError::Crashed`](crate::JobError::Crashed).
    pub fn submit_fn_once<T: Send>(&self, f: impl FnOnce(&Job<'_>) -> T + Send + 'static) -> Result<Ticket<T>, Error> {
        let mesh = self.with(JobOptions::new().attempts(1));
        Draft::new(&mesh, CLOSURES, mesh.options_of(CLOSURES, false)?, Once(Some(f).into())).submit()
    }

    #[inline]
    fn draft(&self, handler: &str, payload: Payload) -> Result<Draft<'_, Vec<u8>>, Error> {
        let handler = self.shared.handlers.find(handler)?;
        Draft::named(self, handler, self.options_of(handler, true)?, payload)
    }
}
