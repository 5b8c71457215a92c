//! The tickets of kept jobs. Any number of them can follow one job, and each gets a copy of its outcome.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::records::Outcome;
use crate::mesh::dispatch::{couriers, outcome};
use crate::mesh::error::JobError;
use crate::mesh::ids::JobId;
use crate::mesh::job::{JobRef, Typed};
use crate::mesh::state::{Shared, TaskKey};

pub(crate) type Follower = Typed<Vec<u8>>;

/// What this process has to do with one unfinished job.
#[derive(Default)]
pub(super) struct Following {
    pub handler: Arc<str>,
    pub tickets: Vec<Follower>,
    /// Whether its failure is to be reported from here, if no ticket hears of it.
    pub reports: bool,
    /// The job itself, if it never leaves this mesh.
    pub original: Option<JobRef>,
    /// How often the store watches it for us.
    pub watches: usize,
    /// What ends it at its deadline.
    pub expiry: Option<TaskKey>,
}

impl Following {
    /// Forgets the tickets that have been dropped or cancelled.
    pub fn prune(&mut self) {
        self.tickets.retain(|ticket| !ticket.is_done() && !ticket.work.slot().is_closed());
    }

    /// Gives the tickets their outcome, and returns whether any was still held. No user's code runs on this thread.
    pub fn finish(mut self, shared: &Arc<Shared>, id: JobId, outcome: Outcome) -> bool {
        self.expiry.into_iter().for_each(|task| shared.timer.cancel_task(task));
        self.prune();
        let is_heard = !self.tickets.is_empty();
        if let (false, true, Err(error)) = (is_heard, self.reports, &outcome) {
            report(shared, id, self.handler, error.clone());
        }
        let outcomes = std::iter::repeat_n(outcome, self.tickets.len());
        for (ticket, outcome) in self.tickets.into_iter().zip(outcomes) {
            if let Some(outcome) = ticket.abort().and_then(|_| ticket.work.slot().offer(outcome)) {
                couriers::send(shared, Box::new(move || give(&ticket, outcome)));
            }
        }
        is_heard
    }
}

/// A ticket that was dropped a moment ago hears of a failure as one that is dropped later would.
fn give(ticket: &Follower, outcome: Outcome) {
    if let Some((unheard, job)) = ticket.work.slot().fill(outcome).zip(ticket.work.follows()) {
        job.handle_dropped(Some(unheard));
    }
}

/// Has a courier tell the failure hook or the log.
pub(super) fn report(shared: &Arc<Shared>, id: JobId, handler: Arc<str>, error: JobError) {
    if error != JobError::Cancelled {
        let mesh = Arc::clone(shared);
        couriers::send(shared, Box::new(move || outcome::report_unheard(&mesh, id, &handler, &error)));
    }
}

pub(super) type Followers = Mutex<HashMap<JobId, Following>>;

/// For a ticket whose job has ended already.
pub(super) fn ended(ticket: Follower, outcome: Outcome) -> Follower {
    ticket.abort();
    ticket.work.slot().fill(outcome);
    ticket
}

/// A ticket's record, with the job's token if it has one.
pub(crate) struct Followed {
    pub ticket: Follower,
    pub token: Option<u128>,
}
