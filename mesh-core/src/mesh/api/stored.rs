//! A named job on its way to the mesh's store.

use std::sync::Arc;

use super::accept;
use super::handle::Mesh;
use super::kin::Kin;
use super::ticket::Ticket;
use crate::mesh::dispatch::Here;
use crate::mesh::error::Error;
use crate::mesh::ids::JobUid;
use crate::mesh::job::{JobOptions, Payload};
use crate::mesh::state::Phase;
use crate::mesh::store::{Answer, Followed, Inputs, Link, NewJob, Reply, new_token};

/// What a submitter wants beyond the job's options.
#[derive(Default)]
pub(super) struct Intent {
    /// It is refused if the mesh is full.
    pub is_bounded: bool,
    pub wants_token: bool,
    /// The job is cancelled if its submitter has gone before the store answers.
    pub is_fickle: bool,
    /// For a step.
    pub inputs: Option<Inputs>,
}

impl Intent {
    pub fn bounded() -> Intent {
        Intent { is_bounded: true, ..Intent::default() }
    }
}

/// A store's answer. If nobody takes it, its ticket is dropped as any other would be.
pub(super) struct Accepted {
    ticket: Option<Ticket>,
    pub token: Option<u128>,
    is_fickle: bool,
}

impl Accepted {
    pub fn new(ticket: Ticket, token: Option<u128>) -> Accepted {
        Accepted { ticket: Some(ticket), token, is_fickle: false }
    }

    pub fn into_ticket(mut self) -> Ticket {
        self.ticket.take().expect("only this takes the ticket")
    }
}

impl Drop for Accepted {
    fn drop(&mut self) {
        self.ticket.iter().filter(|_| self.is_fickle).for_each(|ticket| _ = ticket.cancel());
    }
}

impl Mesh {
    pub(super) fn send(
        &self,
        link: &Link,
        handler: &str,
        payload: Payload,
        intent: Intent,
    ) -> Result<Answer<Accepted>, Error> {
        let mut jobs = Vec::new();
        let answer = self.enlist(link, handler, payload, intent, &mut jobs)?;
        link.desk.submit(jobs);
        Ok(answer)
    }

    /// Adds a job to those that are about to be sent.
    pub(super) fn enlist(
        &self,
        link: &Link,
        handler: &str,
        payload: Payload,
        intent: Intent,
        jobs: &mut Vec<(NewJob, Reply<Followed>)>,
    ) -> Result<Answer<Accepted>, Error> {
        let (Intent { is_bounded, wants_token, is_fickle, inputs }, shared) = (intent, self.usable()?);
        let is_inside = || self.parent.is_some() || Here::insider(&**shared).is_some();
        if shared.intake.is_draining() && (shared.intake.phase() == Phase::Closed || !is_inside()) {
            return Err(Error::ShutDown);
        }
        accept::check_payload(shared, payload.len())?;
        if is_bounded {
            link.desk.check_room(shared, payload.len())?;
        }
        let (options, kin) = self.options_in_store(link, handler)?;
        if let Some(ticket) = kin.as_ref().and_then(Kin::stillborn) {
            return Ok(Answer::to(|reply| reply.send(Ok(Accepted::new(ticket, None)))));
        }
        let (has_key, mesh, name) = (options.key.is_some(), Arc::downgrade(shared), handler.to_owned());
        let (uid, token, retry_of) = (JobUid::random(), (wants_token || has_key).then(new_token), options.retry_of);
        let options = JobOptions { heritage: options.heritage.clone(), ..options.as_submitted() };
        let job =
            NewJob { uid, handler: name.clone(), payload, options, slot: None, token, retry_of, inputs, failure: None };
        let accept = move |Followed { ticket, token }| {
            let ticket = kin.iter().fold(Ticket::new(ticket, mesh), |ticket, kin| kin.adopt(ticket, &name, has_key));
            Accepted { ticket: Some(ticket), token, is_fickle }
        };
        Ok(Answer::to(|reply| jobs.push((job, Reply::new(move |followed| reply.send(followed.map(accept)))))))
    }

    /// The handler's other options apply where the job runs, so that a deploy can change them.
    fn options_in_store(&self, link: &Link, handler: &str) -> Result<(JobOptions, Option<Kin>), Error> {
        let (shared, mut options) = (&self.shared, self.options.as_deref().cloned().unwrap_or_default());
        options.check()?;
        let (own_priority, is_cluster) = (options.priority, link.abilities().cluster.is_some());
        if let Some(defaults) =
            shared.handlers.find(handler).ok().and_then(|at| shared.handlers.get(at).options.as_ref())
        {
            options.delay = options.delay.or(defaults.delay);
            options.priority = options.priority.or(defaults.priority);
            // A cluster counts a handler's deadline from when a member has the job.
            options.deadline = options.deadline.or(defaults.deadline.filter(|_| !is_cluster));
        }
        let mut inherited = Some(Arc::new(options));
        let kin = Kin::of(shared, self.parent.as_ref(), &mut inherited);
        let options = inherited.map(Arc::unwrap_or_clone).unwrap_or_default();
        // It has no order of priorities either, and refuses a job that asks for one.
        Ok((JobOptions { priority: if is_cluster { own_priority } else { options.priority }, ..options }, kin))
    }
}
