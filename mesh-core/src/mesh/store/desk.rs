//! Where a mesh hands its store jobs, and gets tickets for them.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::feeder::Feeder;
use super::followers::{self, Followed};
use super::holdings::Needed;
use super::records::{History, NewJob, Watched};
use super::reply::Reply;
use super::session::Session;
use crate::mesh::dispatch::outcome;
use crate::mesh::error::{Error, JobError};
use crate::mesh::ids::{JobId, JobUid};
use crate::mesh::job::{Follows, JobOptions, JobRef, Payload, follower};
use crate::mesh::state::{Shared, Volume};

pub(crate) struct Desk {
    pub(super) session: Arc<Session>,
    pub(super) feeder: Arc<Feeder>,
    /// The jobs on their way to the store. `None` once the mesh has shut down.
    sending: Mutex<Option<Volume>>,
}

/// What a ticket follows.
struct Stored {
    desk: Weak<Desk>,
    id: JobId,
    handler: Arc<str>,
    submission: Option<Submission>,
}

/// Marks the ticket of a job's submitter. While it lives, the job's heritage is kept.
struct Submission {
    heir: Option<(Weak<Session>, JobUid)>,
    is_step: bool,
}

impl Drop for Submission {
    fn drop(&mut self) {
        if let Some((session, uid)) = self.heir.as_ref().and_then(|(session, uid)| Some((session.upgrade()?, uid))) {
            let heritage = session.heritages.lock().remove(uid);
            drop(heritage);
        }
    }
}

impl Follows for Stored {
    fn handle_cancelled(&self) {
        if let Some(desk) = self.desk.upgrade() {
            desk.session.store.withdraw(self.id, JobError::Cancelled, Reply::new(drop));
        }
    }

    fn handle_dropped(&self, unheard: Option<JobError>) {
        let Some(desk) = self.desk.upgrade() else { return };
        match (unheard, desk.session.shared.upgrade()) {
            (Some(JobError::ShutDown | JobError::Kept), _) | (_, None) => {}
            (Some(error), Some(shared)) if self.submission.is_some() => {
                outcome::report_unheard(&shared, self.id, &self.handler, &error);
            }
            (_, Some(shared)) => desk.forget_if_unwanted(&shared, self.id),
        }
    }

    fn handler(&self) -> Option<&str> {
        Some(&self.handler)
    }

    fn stored(&self) -> Option<(JobId, Arc<str>)> {
        Some((self.id, Arc::clone(&self.handler)))
    }

    fn is_stored_step(&self) -> bool {
        self.submission.as_ref().is_some_and(|submission| submission.is_step)
    }

    fn handle_awaited(&self, begun: bool) {
        if let Some(desk) = self.desk.upgrade()
            && let Some(shared) = desk.session.shared.upgrade()
        {
            desk.feeder.handle_awaited(
                &shared,
                Needed::of(&shared, self.id, &self.handler, self.is_stored_step()),
                begun,
            );
        }
    }
}

impl Desk {
    pub(super) fn new(session: Arc<Session>, feeder: Arc<Feeder>) -> Desk {
        Desk { session, feeder, sending: Mutex::new(Some(Volume::default())) }
    }

    /// Refuses a job for which the tickets that are out, or the payloads on their way, leave no room.
    pub fn check_room(&self, shared: &Shared, bytes: usize) -> Result<(), Error> {
        let sending = self.sending.lock().ok_or(Error::ShutDown)?;
        let jobs = sending.jobs + self.session.followers.lock().len() as u64;
        shared.intake.bounds.check(Volume { jobs, ..sending }, bytes as u64)
    }

    /// Inserts jobs that share their options.
    pub fn submit(self: &Arc<Self>, jobs: Vec<(NewJob, Reply<Followed>)>) {
        let Some(epoch) = jobs.first().and_then(|(job, _)| job.options.fence) else { return self.insert(jobs) };
        let desk = Arc::clone(self);
        self.session.learn_epoch(Reply::new(move |learnt| {
            let current = desk.session.mandate.epoch();
            match learnt.and(if epoch < current { Err(Error::Fenced { epoch, current }) } else { Ok(()) }) {
                Ok(()) => desk.insert(jobs),
                Err(refusal) => jobs.into_iter().for_each(|(_, reply)| reply.send(Err(refusal.clone()))),
            }
        }));
    }

    fn insert(self: &Arc<Self>, jobs: Vec<(NewJob, Reply<Followed>)>) {
        let volume = |job: &NewJob| Volume { jobs: 1, bytes: job.payload.len() as u64 };
        if self
            .sending
            .lock()
            .as_mut()
            .map(|sending| jobs.iter().for_each(|(job, _)| *sending += volume(job)))
            .is_none()
        {
            return;
        }
        let jobs = jobs.into_iter().map(|(mut job, reply)| {
            let heir = job.options.heritage.take().map(|heritage| {
                self.session.heritages.lock().insert(job.uid, heritage);
                (Arc::downgrade(&self.session), job.uid)
            });
            let submission = Submission { heir, is_step: job.inputs.is_some() };
            let (desk, volume) = (Arc::clone(self), volume(&job));
            let reply = Reply::new(move |watched: Result<Watched, Error>| {
                let followed = watched.map(|watched| desk.follow(watched, Some(submission)));
                desk.sending.lock().iter_mut().for_each(|sending| *sending -= volume);
                reply.send(followed);
            });
            (job, reply)
        });
        self.session.store.insert(jobs.collect());
    }

    /// Has the store keep a job that has failed outside it, unless it has no room.
    pub(super) fn keep_failure(self: &Arc<Self>, shared: &Shared, job: &JobRef, error: &JobError, history: History) {
        let Some(payload) = job.work.payload().filter(|payload| self.check_room(shared, payload.len()).is_ok()) else {
            return;
        };
        let job = NewJob {
            uid: shared.uids.of(job.id()),
            handler: shared.handlers.get(job.handler).name.to_string(),
            payload: Payload::from_owner(payload),
            options: job.options.as_deref().map(JobOptions::as_submitted).unwrap_or_default(),
            slot: None,
            token: None,
            retry_of: None,
            inputs: None,
            failure: Some(Box::new((error.clone(), history))),
        };
        // Its own ticket has heard of the failure.
        let hush =
            |kept: Result<Followed, Error>| kept.iter().for_each(|it| it.ticket.work.slot().call_back(Box::new(drop)));
        self.insert(vec![(job, Reply::new(hush))]);
    }

    pub fn collect(self: &Arc<Self>, id: JobId, reply: Reply<Followed>) {
        let desk = Arc::clone(self);
        self.session.store.watch(id, Reply::new(move |job| reply.send(job.map(|job| desk.follow(job, None)))));
    }

    fn follow(self: &Arc<Self>, job: Watched, submission: Option<Submission>) -> Followed {
        let Watched { id, handler, token, outcome, time_left } = job;
        let (handler, is_submitters) = (Arc::<str>::from(handler), submission.is_some());
        let ticket = follower(id, Stored { desk: Arc::downgrade(self), id, handler: Arc::clone(&handler), submission });
        let mut followers = self.session.followers.lock();
        let shared = self.session.shared.upgrade().filter(|_| self.sending.lock().is_some());
        let Some(shared) = shared.filter(|_| outcome.is_none()) else {
            return Followed { ticket: followers::ended(ticket, outcome.unwrap_or(Err(self.farewell()))), token };
        };
        let following = followers.entry(id).or_default();
        following.tickets.push(Arc::clone(&ticket));
        (following.handler, following.watches) = (handler, following.watches + 1);
        following.reports |= is_submitters && self.session.abilities.cluster.is_some();
        if let (None, Some(left)) = (following.expiry, time_left) {
            let session = Arc::downgrade(&self.session);
            following.expiry = Some(shared.timer.set_task(left, move || expire(&session, id)));
        }
        Followed { ticket, token }
    }

    /// A job that no ticket follows costs this process nothing, unless its failure must be reported from here.
    fn forget_if_unwanted(&self, shared: &Shared, id: JobId) {
        let mut followers = self.session.followers.lock();
        let Some(following) = followers.get_mut(&id) else { return };
        following.prune();
        if following.tickets.is_empty() && !following.reports {
            let following = followers.remove(&id).unwrap_or_default();
            drop(followers);
            following.expiry.into_iter().for_each(|task| shared.timer.cancel_task(task));
            (0..following.watches).for_each(|_| self.session.store.unwatch(id));
        }
    }

    /// Ends the tickets that are out. Their jobs go on, and can be collected.
    pub(super) fn close(&self, shared: &Arc<Shared>) {
        self.sending.lock().take();
        let followers = std::mem::take(&mut *self.session.followers.lock());
        for (id, mut following) in followers {
            following.reports = false;
            following.finish(shared, id, Err(self.farewell()));
        }
    }

    /// In a cluster the job may well be running elsewhere, so there only this member's end is told.
    fn farewell(&self) -> JobError {
        if self.session.abilities.cluster.is_some() { JobError::ShutDown } else { JobError::Kept }
    }
}

/// The stored outcome holds if the store can be asked. If it cannot, the tickets must still end.
fn expire(session: &Weak<Session>, id: JobId) {
    let Some(session) = session.upgrade() else { return };
    let store = Arc::clone(&session.store);
    let end_anyway = move |ended: Result<bool, Error>| {
        if ended.is_err() {
            session.handle_finished(id, Err(JobError::TimedOut));
        }
    };
    store.withdraw(id, JobError::TimedOut, Reply::new(end_anyway));
}
