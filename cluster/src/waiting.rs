//! The tickets that this process has given out, and how they get their outcomes.
//!
//! The server repeats each outcome to its subscribers as it stores it. That costs no consumer for each submitter, but a
//! repeat can be missed, so a sweep asks after the tickets that have waited for a while.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::Bound::{Excluded, Unbounded};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use futures_util::future::join_all;
use parking_lot::Mutex;
use rootmesh_core::outside::Outside;
use rootmesh_core::{JobError, JobId, Promise, Ticket};
use tokio::runtime::Handle;
use tokio::task::AbortHandle;
use tokio::time::{sleep, timeout};
use tokio_util::task::TaskTracker;

use crate::error::Error;
use crate::names::id_in;
use crate::outcomes::{Outcome, Whereabouts, read_outcome};
use crate::session::Session;

const SWEEP_EVERY: Duration = Duration::from_secs(1);
/// Tickets asked after at once.
const SWEEP_SIZE: usize = 32;
const LOST: &str = "the NATS server accepted the job, but no longer has it or its outcome";

/// Hands an outcome to its tickets. That runs users' callbacks, so it is done on a thread that keeps no lease alive.
pub(crate) type Delivery = Box<dyn FnOnce() + Send>;

/// Who follows a job.
#[derive(Clone)]
pub(crate) struct Interest {
    pub id: JobId,
    pub handler: Arc<str>,
    pub fingerprint: Option<u64>,
}

struct Waiter {
    handler: Arc<str>,
    /// Each with the fingerprint of the job that it is for.
    promises: Vec<(Promise, Option<u64>)>,
    /// How many of those were for submissions that were refused.
    dismissed: usize,
    /// Since when the job is known to be queued.
    accepted: Option<Instant>,
    /// Its deadlines and its own subscription, if any.
    tasks: Vec<AbortHandle>,
}

pub(crate) struct Waiting {
    session: Arc<Session>,
    waiters: Mutex<BTreeMap<JobId, Waiter>>,
    deliveries: Mutex<Option<mpsc::Sender<Delivery>>>,
    runtime: Handle,
    /// Cancellations on their way to the server, which leaving waits for.
    pub withdrawals: TaskTracker,
}

impl Waiting {
    pub fn new(session: Arc<Session>, deliveries: mpsc::Sender<Delivery>) -> Waiting {
        let (deliveries, runtime) = (Mutex::new(Some(deliveries)), Handle::current());
        Waiting { session, waiters: Mutex::default(), deliveries, runtime, withdrawals: TaskTracker::new() }
    }

    /// Gives out a ticket. This comes before the job is sent, as its outcome may overtake the server's confirmation.
    pub fn enlist(self: &Arc<Self>, interest: &Interest) -> Ticket {
        let (waiting, id, fingerprint) = (Arc::downgrade(self), interest.id, interest.fingerprint);
        let (promise, ticket) = Promise::new(id, move || {
            if let Some(waiting) = waiting.upgrade() {
                waiting.withdraw(id, JobError::Cancelled, fingerprint);
            }
        });
        let handler = Arc::clone(&interest.handler);
        let mut waiters = self.waiters.lock();
        let waiter = waiters.entry(id).or_insert(Waiter {
            handler,
            promises: Vec::new(),
            dismissed: 0,
            accepted: None,
            tasks: Vec::new(),
        });
        waiter.promises.push((promise, fingerprint));
        ticket
    }

    /// Forgets a ticket whose job was not accepted. Any promise left over for it goes with the other tickets'.
    pub fn dismiss(&self, id: JobId) {
        if let Entry::Occupied(waiter) = self.waiters.lock().entry(id).and_modify(|waiter| waiter.dismissed += 1)
            && waiter.get().promises.len() == waiter.get().dismissed
        {
            waiter.remove().tasks.iter().for_each(AbortHandle::abort);
        }
    }

    pub fn handle_accepted(self: &Arc<Self>, interest: &Interest, deadline: Option<Duration>) {
        let Interest { id, fingerprint, .. } = *interest;
        let earlier = self.waiters.lock().get_mut(&id).map(|waiter| {
            let earlier = waiter.accepted;
            waiter.accepted.get_or_insert_with(Instant::now);
            earlier
        });
        let (Some(None), Some(deadline)) = (earlier, deadline) else { return };
        let waiting = Arc::clone(self);
        self.attach(id, async move {
            sleep(deadline).await;
            let Waiting { session, .. } = &*waiting;
            let withdrawal = waiting.withdraw(id, JobError::TimedOut, fingerprint);
            // The stored outcome holds if the server can be asked. If not, the ticket must still end.
            let stored = timeout(session.server.timeout, async {
                let _ = withdrawal.await;
                session.find_outcome(id).await.ok()?
            });
            let stored = stored.await.ok().flatten();
            waiting.deliver(id, stored.as_ref().map_or((Err(JobError::TimedOut), None), read_outcome));
        });
    }

    fn withdraw(&self, id: JobId, error: JobError, fingerprint: Option<u64>) -> tokio::task::JoinHandle<()> {
        let session = Arc::clone(&self.session);
        self.withdrawals.spawn_on(async move { session.withdraw(id, error, fingerprint).await }, &self.runtime)
    }

    /// Runs `task` until the job has its outcome.
    fn attach(&self, id: JobId, task: impl Future<Output = ()> + Send + 'static) {
        self.waiters.lock().entry(id).and_modify(|waiter| waiter.tasks.push(tokio::spawn(task).abort_handle()));
    }

    /// Subscribes to outcomes, and returns the task that delivers them.
    pub async fn listen(self: &Arc<Self>, subject: String) -> Result<impl Future<Output = ()> + use<>, Error> {
        let mut outcomes = self.session.server.subscribe(subject).await?;
        let waiting = Arc::clone(self);
        Ok(async move {
            while let Some(message) = outcomes.next().await {
                if let Some(id) = id_in(&message.subject) {
                    waiting.deliver(id, read_outcome(&message.payload));
                }
            }
        })
    }

    /// Gives out a ticket for a job outside this process's blocks.
    pub async fn follow(self: &Arc<Self>, interest: &Interest) -> Result<Ticket, Error> {
        // Only this thread removes waiters, so one that is there still listens after `enlist`.
        if self.waiters.lock().contains_key(&interest.id) {
            return Ok(self.enlist(interest));
        }
        let listener = self.listen(self.session.names.done(interest.id)).await?;
        let ticket = self.enlist(interest);
        self.attach(interest.id, listener);
        Ok(ticket)
    }

    /// If the server has lost a keyed job, its key may since have gone to another payload, whose outcome this is.
    pub fn deliver(&self, id: JobId, (outcome, fingerprint): (Outcome, Option<u64>)) {
        let Some(Waiter { handler, promises, tasks, .. }) = self.waiters.lock().remove(&id) else { return };
        tasks.iter().for_each(AbortHandle::abort);
        let is_foreign = move |own: Option<u64>| own.zip(fingerprint).is_some_and(|(own, its)| own != its);
        if outcome.is_ok() && promises.iter().any(|(promise, own)| promise.is_awaited() && !is_foreign(*own)) {
            self.session.note_delivered(id);
        }
        let local = self.session.local.clone();
        self.post(move || {
            let tickets = promises.len();
            let fulfil = |((promise, own), outcome): ((Promise, _), _)| {
                promise.fulfil(if is_foreign(own) { Err(JobError::failed(LOST)) } else { outcome })
            };
            let unheard: Vec<_> =
                promises.into_iter().zip(std::iter::repeat_n(outcome, tickets)).filter_map(fulfil).collect();
            if unheard.len() == tickets {
                report_unheard(local.as_deref(), id, &handler, &unheard[0]);
            }
        });
    }

    /// Reports the failure of a job whose ticket no user holds.
    pub fn report(&self, id: JobId, handler: &Arc<str>, error: JobError) {
        let (local, handler) = (self.session.local.clone(), Arc::clone(handler));
        self.post(move || report_unheard(local.as_deref(), id, &handler, &error));
    }

    fn post(&self, delivery: impl FnOnce() + Send + 'static) {
        self.deliveries.lock().as_ref().map(|deliveries| deliveries.send(Box::new(delivery)));
    }

    /// Ends every ticket as shut down. The jobs go on, and can be collected.
    pub fn close(&self) {
        let ids: Vec<_> = self.waiters.lock().keys().copied().collect();
        ids.into_iter().for_each(|id| self.deliver(id, (Err(JobError::ShutDown), None)));
        self.deliveries.lock().take();
    }

    /// Jobs finish roughly in order, so a missed outcome soon belongs to one of the oldest tickets. In case it does not,
    /// the others take turns. As long as the sweep finds something, it goes on without a pause.
    pub async fn sweep(self: Arc<Self>) {
        let (mut turn, mut sought) = (JobId(0), JobId(0));
        loop {
            sleep(SWEEP_EVERY).await;
            while self.look_after(self.overdue_after(JobId(0))).await {}
            loop {
                let ids = self.overdue_after(turn);
                turn = ids.get(SWEEP_SIZE - 1).copied().unwrap_or(JobId(0));
                if !self.look_after(ids).await {
                    break;
                }
            }
            while self.seek_next(&mut sought).await {}
        }
    }

    fn overdue_after(&self, start: JobId) -> Vec<JobId> {
        let waiters = self.waiters.lock();
        let ages = waiters
            .range((Excluded(start), Unbounded))
            .filter_map(|(&id, waiter)| Some((id, waiter.accepted?.elapsed())));
        ages.filter(|&(_, age)| age >= SWEEP_EVERY).take(SWEEP_SIZE).map(|(id, _)| id).collect()
    }

    /// Looks in the queue for the next job after `sought` that has waited long, and returns true if it was lost. Jobs
    /// take turns, as a look fetches the payload.
    async fn seek_next(&self, sought: &mut JobId) -> bool {
        let session = &self.session;
        let is_old = |waiter: &Waiter| waiter.accepted.is_some_and(|since| since.elapsed() > session.settings.ack_wait);
        let next = {
            let waiters = self.waiters.lock();
            let mut turns = waiters.range((Excluded(*sought), Unbounded)).chain(waiters.range(..=*sought));
            turns.find(|(_, waiter)| is_old(waiter)).map(|(&id, _)| id)
        };
        let Some(id) = next else { return false };
        *sought = id;
        if !matches!(session.locate(id).await, Ok(Whereabouts::Nowhere)) {
            return false;
        }
        let _ = timeout(session.server.timeout, session.store_outcome(id, &Err(JobError::failed(LOST)), None)).await;
        let Ok(Some(bytes)) = session.find_outcome(id).await else { return false };
        self.deliver(id, read_outcome(&bytes));
        true
    }

    /// Returns whether any outcome had been missed.
    async fn look_after(&self, jobs: Vec<JobId>) -> bool {
        let session = &self.session;
        let looks = jobs.into_iter().map(|id| async move {
            let Ok(Some(bytes)) = session.find_outcome(id).await else { return false };
            let was_missed = self.waiters.lock().contains_key(&id);
            self.deliver(id, read_outcome(&bytes));
            was_missed
        });
        join_all(looks).await.contains(&true)
    }
}

fn report_unheard(local: Option<&Outside>, id: JobId, handler: &str, error: &JobError) {
    let is_news = !matches!(error, JobError::Cancelled | JobError::ShutDown);
    if is_news && !local.is_some_and(|local| local.report_failure(id, handler, error)) {
        log::warn!("job {id} of {handler} failed, and nobody waits for it: {error}");
    }
}
