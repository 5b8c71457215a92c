//! A job that is to run in this mesh, and has not been accepted yet. Every way of submitting one goes through it.

use std::sync::Arc;

use super::accept::{self, Overdraw};
use super::handle::Mesh;
use super::kin::Kin;
use super::ticket::Ticket;
use crate::mesh::dispatch::{Running, routing};
use crate::mesh::error::Error;
use crate::mesh::job::{Header, Input, JobOptions, JobRef, Typed, record};
use crate::mesh::store::{Followed, Keeper};

/// Gets a job accepted whose outcome is kept, and gives the record of a ticket that follows it, and the job's token.
type Keep<T> = Box<dyn Fn(&Mesh, &Typed<T>, Overdraw) -> Result<(Typed<T>, Option<u128>), Error> + Send + Sync>;

/// What most jobs do without.
struct Extras<T> {
    keep: Option<Keep<T>>,
    kin: Option<Kin>,
}

pub(super) struct Draft<'m, T> {
    mesh: &'m Mesh,
    job: Typed<T>,
    extras: Option<Box<Extras<T>>>,
}

impl<'m> Draft<'m, Vec<u8>> {
    #[inline]
    pub fn named(
        mesh: &'m Mesh,
        handler: u16,
        options: Option<Arc<JobOptions>>,
        input: impl Input<Vec<u8>>,
    ) -> Result<Self, Error> {
        let has_key = options.as_ref().is_some_and(|options| options.key.is_some());
        Draft::kept_if(has_key, mesh, handler, options, input)
    }

    #[inline]
    pub fn kept_if(
        is_kept: bool,
        mesh: &'m Mesh,
        handler: u16,
        options: Option<Arc<JobOptions>>,
        input: impl Input<Vec<u8>>,
    ) -> Result<Self, Error> {
        let payload = input.payload().unwrap_or_default();
        accept::check_payload(&mesh.shared, payload.len())?;
        let keep = is_kept.then(|| keeping(mesh, handler, options.as_deref(), payload));
        let mut draft = Draft::new(mesh, handler, options, input);
        if keep.is_some() {
            draft.extras = Some(Box::new(Extras { keep, kin: draft.extras.and_then(|extras| extras.kin) }));
        }
        Ok(draft)
    }
}

impl<'m, T: Send + 'static> Draft<'m, T> {
    #[inline]
    pub fn new(mesh: &'m Mesh, handler: u16, options: Option<Arc<JobOptions>>, input: impl Input<T>) -> Self {
        Draft::resumed(mesh, handler, options, 0, input)
    }

    /// For work that has `spent` some attempts in another job.
    #[inline(always)]
    pub fn resumed(
        mesh: &'m Mesh,
        handler: u16,
        mut options: Option<Arc<JobOptions>>,
        spent: u32,
        input: impl Input<T>,
    ) -> Self {
        let kin = Kin::of(&mesh.shared, mesh.parent.as_ref(), &mut options);
        let header = Header::new(handler, input.payload().map_or(0, <[u8]>::len) as u32, options);
        Draft {
            mesh,
            job: record(header.with_spent(spent), input),
            extras: kin.map(|kin| Box::new(Extras { keep: None, kin: Some(kin) })),
        }
    }

    #[inline]
    pub fn record(&self) -> JobRef {
        Arc::clone(&self.job) as JobRef
    }

    #[inline]
    pub fn submit(self) -> Result<Ticket<T>, Error> {
        self.submit_as(true)
    }

    #[inline]
    pub fn try_submit(self) -> Result<Ticket<T>, Error> {
        self.submit_as(false)
    }

    #[inline(always)]
    fn submit_as(self, is_patient: bool) -> Result<Ticket<T>, Error> {
        if self.extras.is_none() && accept::launch_at_once(&self.mesh.shared, self.record()) {
            return Ok(self.into_ticket());
        }
        self.submit_slowly(is_patient)
    }

    #[inline(never)]
    fn submit_slowly(self, is_patient: bool) -> Result<Ticket<T>, Error> {
        if self.extras.is_some() || !is_patient {
            return Ok(self.submit_with_extras(is_patient)?.0);
        }
        accept::insist(&self.mesh.shared, |overdraw| self.admit(overdraw))?;
        Ok(self.into_ticket())
    }

    pub async fn submit_async(self) -> Result<Ticket<T>, Error> {
        let (shared, offer) = (&self.mesh.shared, |overdraw| self.offer(overdraw));
        let accepted = match self.parent() {
            Some(parent) => accept::overdraw_async(parent, &self.record(), offer).await,
            None => accept::insist_async(shared, || offer(Overdraw::No)).await,
        };
        Ok(accepted?.0)
    }

    /// With the job's token, if it is kept. If the mesh is full, it waits only if `is_patient`.
    pub fn submit_with_extras(self, is_patient: bool) -> Result<(Ticket<T>, Option<u128>), Error> {
        match (is_patient, &self.mesh.parent) {
            (false, None) => self.offer(Overdraw::No),
            (false, Some(_)) => self.offer(Overdraw::FromInside),
            (true, parent) => accept::insist_as(&self.mesh.shared, parent.is_some(), |overdraw| self.offer(overdraw)),
        }
    }

    /// For a job of a batch, which has no key. The caller gets it accepted, and then has it adopted.
    #[inline]
    pub fn into_ticket(self) -> Ticket<T> {
        self.mesh.ticket(self.job)
    }

    fn parent(&self) -> Option<&Running> {
        self.extras.as_ref()?.kin.as_ref()?.parent.as_deref()
    }

    fn admit(&self, overdraw: Overdraw) -> Result<(), Error> {
        let jobs = [self.record()];
        let entrance = accept::admit(&self.mesh.shared, &jobs, overdraw)?;
        routing::launch_from(&self.mesh.shared, entrance, jobs);
        Ok(())
    }

    fn offer(&self, overdraw: Overdraw) -> Result<(Ticket<T>, Option<u128>), Error> {
        let (keep, kin) =
            self.extras.as_ref().map_or((None, None), |extras| (extras.keep.as_ref(), extras.kin.as_ref()));
        if let Some(ticket) = kin.and_then(Kin::stillborn) {
            return Ok((ticket, None));
        }
        let (record, token) = match keep {
            Some(keep) => keep(self.mesh, &self.job, overdraw)?,
            None => self.admit(overdraw).map(|()| (Arc::clone(&self.job), None))?,
        };
        let ticket = self.mesh.ticket(record);
        let Some(kin) = kin else { return Ok((ticket, token)) };
        let has_key = self.job.options.as_ref().is_some_and(|options| options.key.is_some());
        Ok((kin.adopt(ticket, &self.mesh.shared.handlers.get(self.job.handler).name, has_key), token))
    }
}

fn keeping(mesh: &Mesh, handler: u16, options: Option<&JobOptions>, payload: &[u8]) -> Keep<Vec<u8>> {
    let key = options.and_then(|options| options.key.as_deref());
    let request = Keeper::of(&mesh.shared).local.request(&mesh.shared.handlers.get(handler).name, key, payload);
    Box::new(move |mesh, job, overdraw| {
        let shared = &mesh.shared;
        let admit = |jobs: &[JobRef]| accept::admit(shared, jobs, overdraw).map(|entrance| entrance.admitted);
        Keeper::of(shared).local.keep(shared, job, &request, admit).map(|Followed { ticket, token }| (ticket, token))
    })
}
