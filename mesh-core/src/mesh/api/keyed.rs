//! Jobs with an idempotency key. Each submitter gets a ticket of its own, and all follow the one job.

use std::sync::Arc;

use super::accept;
use super::accept::Overdraw;
use super::promise::Promise;
use super::ticket::{Canceller, Ticket, Typed};
use crate::mesh::dispatch::{outcome, routing};
use crate::mesh::error::Error;
use crate::mesh::job::JobRef;
use crate::mesh::state::{Follower, Key, Shared};

/// Accepts `job`, unless its key stands for a job already. `fingerprint` is that of its payload.
pub(super) fn accept_keyed(
    shared: &Arc<Shared>,
    job: &Typed<Vec<u8>>,
    (key, fingerprint): &(Key, u64),
    overdraw: Overdraw,
) -> Result<Ticket, Error> {
    let mut keys = shared.keys.lock();
    if let Some(entry) = keys.get(key, shared.timer.now()) {
        if entry.fingerprint != *fingerprint {
            return Err(Error::KeyReused { key: key.1.to_string() });
        }
        let (ticket, follower) = follow(shared, &entry.job);
        match &entry.outcome {
            Some(outcome) => follower(outcome),
            None => entry.followers.push(follower),
        }
        return Ok(ticket);
    }
    let jobs = [Arc::clone(job) as JobRef];
    accept::admit(shared, &jobs, overdraw)?;
    let (ticket, follower) = follow(shared, &jobs[0]);
    keys.insert(key.clone(), JobRef::clone(&jobs[0]), *fingerprint, follower);
    drop(keys);

    let (mesh, key) = (Arc::clone(shared), key.clone());
    job.work.slot().call_back(Box::new(move |outcome| {
        let (outcome, now) = (Arc::new(outcome), mesh.timer.now());
        let followers = mesh.keys.lock().finish(key, &outcome, now, now.after(mesh.settings.keep_keys));
        followers.into_iter().for_each(|follower| follower(&outcome));
    }));
    routing::launch(shared, jobs);
    Ok(ticket)
}

fn follow(shared: &Arc<Shared>, job: &JobRef) -> (Ticket, Follower) {
    let original = Canceller { job: JobRef::clone(job), mesh: Arc::downgrade(shared) };
    let (promise, ticket) = Promise::following(shared, job);
    let follower: Follower = Box::new(move |outcome| {
        if let (Some(unheard), Some(mesh)) = (promise.fulfil((**outcome).clone()), original.mesh.upgrade()) {
            outcome::report_unheard(&mesh, &original.job, &unheard);
        }
    });
    (ticket, follower)
}
