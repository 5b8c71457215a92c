//! Jobs with an idempotency key. Each submitter gets a ticket of its own, and all follow the one job.

use std::sync::Arc;

use super::accept::Overdraw;
use super::promise::Promise;
use super::ticket::{Canceller, Ticket, Typed};
use crate::mesh::error::Error;
use crate::mesh::job::JobRef;
use crate::mesh::keys::{Follower, Key};
use crate::mesh::shared::Shared;

impl Shared {
    /// Accepts `job`, unless its key stands for a job already. `fingerprint` is that of its payload.
    pub(super) fn accept_keyed(
        self: &Arc<Self>,
        job: &Typed<Vec<u8>>,
        (key, fingerprint): &(Key, u64),
        overdraw: Overdraw,
    ) -> Result<Ticket, Error> {
        let mut keys = self.keys.lock();
        if let Some(entry) = keys.get(key, self.timer.now()) {
            if entry.fingerprint != *fingerprint {
                return Err(Error::KeyReused { key: key.1.to_string() });
            }
            let (ticket, follower) = self.follow(&entry.job);
            match &entry.outcome {
                Some(outcome) => follower(outcome),
                None => entry.followers.push(follower),
            }
            return Ok(ticket);
        }
        let jobs = [Arc::clone(job) as JobRef];
        self.admit(&jobs, overdraw)?;
        let (ticket, follower) = self.follow(&jobs[0]);
        keys.insert(key.clone(), JobRef::clone(&jobs[0]), *fingerprint, follower);
        drop(keys);

        let (mesh, key) = (Arc::clone(self), key.clone());
        job.work.slot().call_back(Box::new(move |outcome| {
            let (outcome, now) = (Arc::new(outcome), mesh.timer.now());
            let followers = mesh.keys.lock().finish(key, &outcome, now, now.after(mesh.settings.keep_keys));
            followers.into_iter().for_each(|follower| follower(&outcome));
        }));
        self.launch(jobs);
        Ok(ticket)
    }

    fn follow(self: &Arc<Self>, job: &JobRef) -> (Ticket, Follower) {
        let original = Canceller { job: JobRef::clone(job), mesh: Arc::downgrade(self) };
        let (promise, ticket) = Promise::following(self, job);
        let follower: Follower = Box::new(move |outcome| {
            if let (Some(unheard), Some(mesh)) = (promise.fulfil((**outcome).clone()), original.mesh.upgrade()) {
                mesh.report_unheard(&original.job, &unheard);
            }
        });
        (ticket, follower)
    }
}
