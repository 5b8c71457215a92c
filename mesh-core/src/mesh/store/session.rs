//! What all that deal with one attached store share.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use serde_json::Value;

use super::followers::{self, Followers};
use super::lease::LeaseRecord;
use super::records::Outcome;
use super::reply::Reply;
use super::seam::{Abilities, Register, Store};
use crate::mesh::error::JobError;
use crate::mesh::ids::{JobId, JobUid};
use crate::mesh::job::Heritage;
use crate::mesh::leadership::Mandate;
use crate::mesh::state::Shared;

pub(super) struct Session {
    pub shared: Weak<Shared>,
    pub store: Arc<dyn Store>,
    pub abilities: Abilities,
    pub mandate: Arc<Mandate>,
    pub followers: Followers,
    /// Of the jobs that were submitted here and whose tickets live, in case they run here too.
    pub heritages: Mutex<HashMap<JobUid, Heritage>>,
}

impl Session {
    /// Replies once the mandate knows the latest epoch, as of a read that began after this call.
    pub fn learn_epoch(&self, reply: Reply<()>) {
        let mandate = Arc::clone(&self.mandate);
        let learn = move |stored: Option<(u64, Value)>| {
            let epoch = stored.and_then(|(revision, value)| Some(read_lease(value)?.epoch_at(revision)));
            epoch.into_iter().for_each(|epoch| mandate.handle_epoch(epoch));
        };
        self.store.read(&Register::Lease, Reply::new(move |stored| reply.send(stored.map(learn))));
    }

    pub fn handle_finished(&self, id: JobId, outcome: Outcome) {
        let following = self.followers.lock().remove(&id);
        let is_result = outcome.is_ok();
        if let Some((following, shared)) = following.zip(self.shared.upgrade())
            && following.finish(&shared, id, outcome)
            && is_result
        {
            self.store.handle_delivered(id);
        }
    }

    /// For a job that has failed here. In a cluster, the failure hook is that of the process which submitted it.
    pub fn report_failure(&self, id: JobId, handler: u16, error: &JobError) {
        let Some(shared) = self.shared.upgrade().filter(|_| *error != JobError::Cancelled) else { return };
        let handler = &shared.handlers.get(handler).name;
        if let Some(following) = self.followers.lock().get_mut(&id) {
            return following.reports = true;
        }
        match self.abilities.cluster {
            Some(_) => log::warn!("job {id} of {handler} failed in this process: {error}"),
            None => followers::report(&shared, id, Arc::clone(handler), error.clone()),
        }
    }
}

pub(super) fn read_lease(value: Value) -> Option<LeaseRecord> {
    serde_json::from_value(value).ok()
}
