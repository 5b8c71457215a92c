//! A named job on its way to the mesh's store.

use std::sync::Arc;

use super::accept;
use super::handle::Mesh;
use super::ticket::Ticket;
use crate::mesh::dispatch::{Here, Seat};
use crate::mesh::error::Error;
use crate::mesh::ids::JobUid;
use crate::mesh::job::Payload;
use crate::mesh::state::Phase;
use crate::mesh::store::{Answer, Followed, Link, NewJob, Reply, new_token};

/// What a submitter wants beyond the job's options.
#[derive(Clone, Copy, Default)]
pub(super) struct Intent {
    /// It is refused if the mesh is full.
    pub is_bounded: bool,
    pub wants_token: bool,
    /// The job is cancelled if its submitter has gone before the store answers.
    pub is_fickle: bool,
}

impl Intent {
    pub const BOUNDED: Intent = Intent { is_bounded: true, wants_token: false, is_fickle: false };
}

/// A store's answer. If nobody takes it, its ticket is dropped as any other would be.
pub(super) struct Accepted {
    ticket: Option<Ticket>,
    pub token: Option<u128>,
    is_fickle: bool,
}

impl Accepted {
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
        let job = self.new_job(link, handler, payload, intent.wants_token)?;
        if intent.is_bounded {
            link.desk.check_room(&self.shared, job.payload.len())?;
        }
        Ok(Answer::to(|reply| link.desk.submit(vec![(job, self.as_ticket(reply, intent.is_fickle))])))
    }

    pub(super) fn as_ticket(&self, reply: Reply<Accepted>, is_fickle: bool) -> Reply<Followed> {
        let mesh = Arc::downgrade(&self.shared);
        Reply::new(move |followed| {
            let accept =
                |Followed { ticket, token }| Accepted { ticket: Some(Ticket::new(ticket, mesh)), token, is_fickle };
            reply.send(followed.map(accept));
        })
    }

    /// The handler's other options apply where the job runs, so that a deploy can change them.
    pub(super) fn new_job(
        &self,
        link: &Link,
        handler: &str,
        payload: Payload,
        wants_token: bool,
    ) -> Result<NewJob, Error> {
        let shared = self.usable()?;
        let is_insider = || Here::within(&**shared).is_some_and(|here| !matches!(here.seat, Seat::Leader));
        if shared.intake.is_draining() && (shared.intake.phase() == Phase::Closed || !is_insider()) {
            return Err(Error::ShutDown);
        }
        accept::check_payload(shared, payload.len())?;
        let own = self.options.as_deref().cloned().unwrap_or_default();
        own.check()?;
        let mut options = own.as_submitted();
        if let Some(defaults) =
            shared.handlers.find(handler).ok().and_then(|at| shared.handlers.get(at).options.as_ref())
        {
            options.delay = options.delay.or(defaults.delay);
            // A cluster has no order of priorities, and counts a handler's deadline from when a member has the job.
            if link.abilities().cluster.is_none() {
                options.priority = options.priority.or(defaults.priority);
                options.deadline = options.deadline.or(defaults.deadline);
            }
        }
        let token = (wants_token || options.key.is_some()).then(new_token);
        let (uid, handler) = (JobUid::random(), handler.to_owned());
        Ok(NewJob { uid, handler, payload, options, slot: None, token, retry_of: own.retry_of })
    }
}
