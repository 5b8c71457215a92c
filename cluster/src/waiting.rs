//! The jobs that the host watches, and how it hears of their outcomes.
//!
//! The server repeats each outcome to its subscribers as it stores it. That costs no consumer for each submitter, but a
//! repeat can be missed, so a sweep asks after the jobs that have been watched for a while.

use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Unbounded};
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::future::join_all;
use parking_lot::Mutex;
use rootmesh_core::store::{Reply, Watched};
use rootmesh_core::{JobError, JobId};
use tokio::task::AbortHandle;
use tokio::time::{sleep, timeout};

use crate::error::Error;
use crate::names::id_in;
use crate::outcomes::{Whereabouts, glance_at_outcome};
use crate::session::Session;

const SWEEP_EVERY: Duration = Duration::from_secs(1);
/// Jobs asked after at once.
const SWEEP_SIZE: usize = 32;
const LOST: &str = "the NATS server accepted the job, but no longer has it or its outcome";

#[derive(Default)]
struct Waiter {
    /// Requests that may become watches. An outcome can overtake their replies, and then waits for them in `early`.
    claims: usize,
    early: Option<Bytes>,
    watches: usize,
    /// Of the job that is watched, and since when that is known to be queued.
    fingerprint: Option<u128>,
    since: Option<Instant>,
    /// Its own subscription, if it is outside this process's blocks.
    listener: Option<AbortHandle>,
}

impl Drop for Waiter {
    fn drop(&mut self) {
        self.listener.iter().for_each(AbortHandle::abort);
    }
}

/// Keeps a job's outcome from being missed while the job is being sent or looked for.
pub(crate) struct Claim<'a> {
    waiting: &'a Waiting,
    pub id: JobId,
}

impl Claim<'_> {
    /// Gives the reply, and watches the job from then on.
    pub fn watch(self, job: Watched, reply: Reply<Watched>) {
        let (waiting, id, fingerprint) = (self.waiting, self.id, job.token);
        // The claim ends as the watch begins.
        std::mem::forget(self);
        let begin = |waiter: &mut Waiter| {
            if waiter.fingerprint != fingerprint && std::mem::take(&mut waiter.watches) > 0 {
                return None;
            }
            (waiter.claims, waiter.watches, waiter.fingerprint) = (waiter.claims - 1, waiter.watches + 1, fingerprint);
            waiter.since.get_or_insert_with(Instant::now);
            Some(waiter.early.clone())
        };
        let early = loop {
            match waiting.edit(id, begin) {
                Some(early) => break early,
                // The server has lost a keyed job, and its key has gone to another payload.
                None => waiting.session.host.handle_finished(id, Err(JobError::failed(LOST))),
            }
        };
        reply.send(Ok(job));
        if let Some(outcome) = early {
            waiting.deliver(id, &outcome);
        }
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.waiting.edit(self.id, |waiter| waiter.claims -= 1);
    }
}

pub(crate) struct Waiting {
    session: Arc<Session>,
    waiters: Mutex<BTreeMap<JobId, Waiter>>,
}

impl Waiting {
    pub fn new(session: Arc<Session>) -> Waiting {
        Waiting { session, waiters: Mutex::default() }
    }

    /// A waiter is there for as long as it has a claim or a watch.
    fn edit<T>(&self, id: JobId, edit: impl FnOnce(&mut Waiter) -> T) -> T {
        let mut waiters = self.waiters.lock();
        let waiter = waiters.entry(id).or_default();
        let value = edit(waiter);
        if waiter.claims + waiter.watches == 0 {
            waiters.remove(&id);
        }
        value
    }

    /// For a job of a block that this process listens to.
    pub fn claim(&self, id: JobId) -> Claim<'_> {
        self.edit(id, |waiter| waiter.claims += 1);
        Claim { waiting: self, id }
    }

    /// For any job.
    pub async fn follow<'a>(self: &'a Arc<Self>, id: JobId) -> Result<Claim<'a>, Error> {
        let claim = self.claim(id);
        if self.edit(id, |waiter| waiter.listener.is_none()) {
            let listener = self.listen(self.session.names.done(id)).await?;
            self.edit(id, |waiter| _ = waiter.listener.get_or_insert_with(|| tokio::spawn(listener).abort_handle()));
        }
        Ok(claim)
    }

    pub fn unwatch(&self, id: JobId) {
        self.edit(id, |waiter| waiter.watches = waiter.watches.saturating_sub(1));
    }

    /// Subscribes to outcomes, and returns the task that delivers them.
    pub async fn listen(self: &Arc<Self>, subject: String) -> Result<impl Future<Output = ()> + use<>, Error> {
        let mut outcomes = self.session.server.subscribe(subject).await?;
        let waiting = Arc::clone(self);
        Ok(async move {
            while let Some(message) = outcomes.next().await {
                if let Some(id) = id_in(&message.subject) {
                    waiting.deliver(id, &message.payload);
                }
            }
        })
    }

    /// Returns whether the job was watched.
    fn deliver(&self, id: JobId, bytes: &Bytes) -> bool {
        let watched = self.edit(id, |waiter| {
            (waiter.early, waiter.since) = ((waiter.claims > 0).then(|| bytes.clone()), None);
            (std::mem::take(&mut waiter.watches) > 0).then_some(waiter.fingerprint)
        });
        let Some(fingerprint) = watched else { return false };
        let (outcome, stored) = glance_at_outcome(bytes);
        let is_foreign = fingerprint.zip(stored).is_some_and(|(own, its)| own != u128::from(its));
        self.session.host.handle_finished(id, if is_foreign { Err(JobError::failed(LOST)) } else { outcome });
        true
    }

    /// Jobs finish roughly in order, so a missed outcome soon belongs to one of the oldest. In case it does not, the
    /// others take turns. As long as the sweep finds something, it goes on without a pause.
    pub async fn sweep(self: Arc<Self>) {
        let (mut turn, mut sought) = (JobId(0), JobId(0));
        loop {
            sleep(SWEEP_EVERY).await;
            while self.look_after(self.older_than(SWEEP_EVERY, JobId(0), SWEEP_SIZE)).await {}
            loop {
                let ids = self.older_than(SWEEP_EVERY, turn, SWEEP_SIZE);
                turn = ids.get(SWEEP_SIZE - 1).copied().unwrap_or(JobId(0));
                if !self.look_after(ids).await {
                    break;
                }
            }
            while self.seek_next(&mut sought).await {}
        }
    }

    fn older_than(&self, age: Duration, after: JobId, most: usize) -> Vec<JobId> {
        let is_old = |waiter: &Waiter| waiter.since.is_some_and(|since| since.elapsed() >= age);
        let waiters = self.waiters.lock();
        let old = waiters.range((Excluded(after), Unbounded)).filter(|(_, waiter)| is_old(waiter));
        old.take(most).map(|(&id, _)| id).collect()
    }

    /// Looks in the queue for the next job after `sought` that has waited long, and returns true if it was lost. Jobs
    /// take turns, as a look fetches the payload.
    async fn seek_next(&self, sought: &mut JobId) -> bool {
        let session = &self.session;
        let next = |after| self.older_than(session.settings.ack_wait, after, 1).pop();
        let Some(id) = next(*sought).or_else(|| next(JobId(0))) else { return false };
        *sought = id;
        if !matches!(session.locate(id).await, Ok(Whereabouts::Nowhere)) {
            return false;
        }
        let _ = timeout(session.server.timeout, session.end_unknown(id, JobError::failed(LOST))).await;
        self.look(id).await
    }

    async fn look_after(&self, jobs: Vec<JobId>) -> bool {
        join_all(jobs.into_iter().map(|id| self.look(id))).await.contains(&true)
    }

    /// Returns whether the job's outcome had been missed.
    async fn look(&self, id: JobId) -> bool {
        matches!(self.session.find_outcome(id).await, Ok(Some(outcome)) if self.deliver(id, &outcome.bytes))
    }
}
