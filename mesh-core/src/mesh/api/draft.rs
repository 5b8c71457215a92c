//! A job that is to run in this mesh, and has not been accepted yet. Every way of submitting one goes through it.

use std::sync::Arc;

use super::accept::{self, Overdraw, WITHIN_BOUNDS};
use super::handle::Mesh;
use super::ticket::Ticket;
use crate::mesh::dispatch::routing;
use crate::mesh::error::Error;
use crate::mesh::handlers::CLOSURES;
use crate::mesh::job::{Closure, Header, Job, JobOptions, JobRef, Payload, Task, Typed};
use crate::mesh::store::{Followed, Keeper, Request};

/// Gets a job accepted whose outcome is kept, and gives the record of a ticket that follows it.
type Keep<T> = Box<dyn Fn(&Mesh, &Typed<T>, Overdraw) -> Result<Typed<T>, Error> + Send + Sync>;

pub(super) struct Draft<'m, T> {
    mesh: &'m Mesh,
    job: Typed<T>,
    keep: Option<Keep<T>>,
}

impl<'m, T: Send + 'static> Draft<'m, T> {
    #[inline]
    pub fn closure(
        mesh: &'m Mesh,
        options: Option<Arc<JobOptions>>,
        f: impl Fn(&Job<'_>) -> T + Send + Sync + 'static,
    ) -> Self {
        Draft { mesh, job: Task::record(Header::new(CLOSURES, 0, options), Closure(f)), keep: None }
    }
}

impl<'m> Draft<'m, Vec<u8>> {
    #[inline]
    pub fn named(
        mesh: &'m Mesh,
        handler: u16,
        options: Option<Arc<JobOptions>>,
        payload: Payload,
    ) -> Result<Self, Error> {
        accept::check_payload(&mesh.shared, payload.len())?;
        let has_key = options.as_ref().is_some_and(|options| options.key.is_some());
        let request = has_key.then(|| request_for(mesh, handler, options.as_deref(), &payload));
        let keep = request.map(|request| -> Keep<Vec<u8>> {
            Box::new(move |mesh, job, overdraw| Ok(keep(mesh, job, &request, overdraw)?.ticket))
        });
        Ok(Draft { mesh, job: Task::record(Header::new(handler, payload.len() as u32, options), payload), keep })
    }

    /// Submits a named job whose outcome is kept, with or without a key. If the mesh is full, it waits only if `patient`.
    pub fn submit_kept(mesh: &Mesh, handler: &str, payload: Payload, patient: bool) -> Result<Followed, Error> {
        let handler = mesh.shared.handlers.find(handler)?;
        let options = mesh.options_of(handler, true)?;
        accept::check_payload(&mesh.shared, payload.len())?;
        let request = request_for(mesh, handler, options.as_deref(), &payload);
        let job: Typed<Vec<u8>> = Task::record(Header::new(handler, payload.len() as u32, options), payload);
        let offer = |overdraw| keep(mesh, &job, &request, overdraw);
        if patient { accept::insist(&mesh.shared, offer) } else { offer(WITHIN_BOUNDS) }
    }
}

impl<T: 'static> Draft<'_, T> {
    #[inline]
    pub fn submit(self) -> Result<Ticket<T>, Error> {
        let follower = accept::insist(&self.mesh.shared, |overdraw| self.offer(overdraw))?;
        Ok(self.mesh.ticket(follower.unwrap_or(self.job)))
    }

    pub fn try_submit(self) -> Result<Ticket<T>, Error> {
        let follower = self.offer(WITHIN_BOUNDS)?;
        Ok(self.mesh.ticket(follower.unwrap_or(self.job)))
    }

    pub async fn submit_async(self) -> Result<Ticket<T>, Error> {
        let follower = accept::insist_async(&self.mesh.shared, || self.offer(WITHIN_BOUNDS)).await?;
        Ok(self.mesh.ticket(follower.unwrap_or(self.job)))
    }

    /// For a job of a batch, which has no key. The caller gets it accepted.
    #[inline]
    pub fn into_ticket(self) -> Ticket<T> {
        self.mesh.ticket(self.job)
    }

    #[inline]
    fn offer(&self, overdraw: Overdraw) -> Result<Option<Typed<T>>, Error> {
        if let Some(keep) = &self.keep {
            return keep(self.mesh, &self.job, overdraw).map(Some);
        }
        let jobs = [Arc::clone(&self.job) as JobRef];
        accept::admit(&self.mesh.shared, &jobs, overdraw)?;
        routing::launch(&self.mesh.shared, jobs);
        Ok(None)
    }
}

fn request_for(mesh: &Mesh, handler: u16, options: Option<&JobOptions>, payload: &[u8]) -> Request {
    let key = options.and_then(|options| options.key.as_deref());
    Keeper::of(&mesh.shared).local.request(&mesh.shared.handlers.get(handler).name, key, payload)
}

fn keep(mesh: &Mesh, job: &Typed<Vec<u8>>, request: &Request, overdraw: Overdraw) -> Result<Followed, Error> {
    let shared = &mesh.shared;
    Keeper::of(shared).local.keep(shared, job, request, |jobs| accept::admit(shared, jobs, overdraw))
}
