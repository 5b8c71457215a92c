//! What a mesh keeps of the jobs that never leave it: their keys, their outcomes and their failures.
//!
//! Such a job runs as any other does. It touches the archive when it is submitted only if its outcome is to be kept,
//! and otherwise only if it fails.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Weak};
use std::time::{Instant, SystemTime};

use parking_lot::{Mutex, MutexGuard};

use super::archive::{Archive, Claims, Key, Row};
use super::followers::{self, Followed, Follower, Followers, Following};
use super::listing::{Filter, JobState, Page, StoredJob};
use super::records::{History, Outcome, new_token};
use crate::mesh::dispatch::{outcome, routing};
use crate::mesh::error::{Error, JobError};
use crate::mesh::handlers::CLOSURES;
use crate::mesh::ids::JobId;
use crate::mesh::job::{Follows, Header, JobRef, follower};
use crate::mesh::settings::Settings;
use crate::mesh::state::{Moment, Shared};

/// The locks are taken in this order, and before the intake's.
pub(crate) struct Local {
    archive: Mutex<Archive>,
    followers: Followers,
    /// Of the unfinished jobs that have had a failed attempt.
    histories: Mutex<HashMap<JobId, History>>,
    hasher: RandomState,
}

/// What it takes to have a job's outcome kept.
pub(crate) struct Request {
    key: Option<(Key, u64)>,
    token: u128,
}

struct Original {
    mesh: Weak<Shared>,
    handler: Arc<str>,
    job: Option<JobRef>,
}

impl Follows for Original {
    fn handle_cancelled(&self) {
        if let Some((mesh, job)) = self.mesh.upgrade().zip(self.job.as_ref()) {
            outcome::abort(&mesh, job, JobError::Cancelled);
        }
    }

    fn handle_dropped(&self, unheard: Option<JobError>) {
        if let (Some(mesh), Some(job), Some(error)) = (self.mesh.upgrade(), &self.job, unheard) {
            outcome::report_unheard(&mesh, job.id(), &self.handler, &error);
        }
    }

    fn handler(&self) -> Option<&str> {
        Some(&self.handler)
    }

    fn original(&self) -> Option<JobRef> {
        self.job.clone()
    }
}

impl Local {
    pub fn new(settings: &Settings) -> Local {
        let (archive, (followers, histories)) = (Archive::new(settings), Default::default());
        Local { hasher: archive.hasher.clone(), archive: Mutex::new(archive), followers, histories }
    }

    pub fn request(&self, handler: &Arc<str>, key: Option<&str>, payload: &[u8]) -> Request {
        let key = key.map(|key| ((Arc::clone(handler), key.into()), self.hasher.hash_one(payload)));
        Request { key, token: new_token() }
    }

    /// Has `job` admitted and launched, unless its key stands for a job already.
    pub fn keep(
        self: &Arc<Self>,
        shared: &Arc<Shared>,
        job: &Follower,
        request: &Request,
        admit: impl FnOnce(&[JobRef]) -> Result<usize, Error>,
    ) -> Result<Followed, Error> {
        let claims = Claims { key: request.key.clone(), token: Some(request.token) };
        let mut archive = self.archive.lock();
        if let Some(id) = archive.look_up(&claims, Instant::now())? {
            return self.follow(shared, &archive, id);
        }
        let jobs = [Arc::clone(job) as JobRef];
        admit(&jobs)?;
        let (id, mut row) = (job.id(), row_of(shared, job));
        (row.claims, row.accepted) = (Some(Box::new(claims)), Some(SystemTime::now()));
        let (handler, original) = (Arc::clone(&row.handler), Some(JobRef::clone(&jobs[0])));
        archive.open(id, row);
        self.followers.lock().insert(id, Following { handler, original, reports: true, ..Following::default() });
        let followed = self.follow(shared, &archive, id);
        drop(archive);

        let (local, mesh) = (Arc::clone(self), Arc::clone(shared));
        job.work.slot().call_back(Box::new(move |outcome| local.finish(&mesh, id, outcome)));
        routing::launch(shared, jobs);
        followed
    }

    pub fn collect(&self, shared: &Arc<Shared>, id: JobId) -> Result<Followed, Error> {
        let mut archive = self.archive.lock();
        archive.expire(Instant::now());
        self.follow(shared, &archive, id).map_err(|unknown| match unfinished(shared, id) {
            Some(_) => Error::OutcomeNotKept { id },
            None => unknown,
        })
    }

    fn follow(&self, shared: &Arc<Shared>, archive: &Archive, id: JobId) -> Result<Followed, Error> {
        let (row, mut followers) = (archive.get(id)?, self.followers.lock());
        let following = followers.get_mut(&id);
        let job = following.as_ref().and_then(|following| following.original.clone());
        let ticket = follower(id, Original { mesh: Arc::downgrade(shared), handler: Arc::clone(&row.handler), job });
        let ticket = match following {
            Some(following) => {
                following.prune();
                following.tickets.push(Arc::clone(&ticket));
                ticket
            }
            None => followers::ended(ticket, row.outcome().ok_or(Error::OutcomeNotKept { id })?),
        };
        Ok(Followed { ticket, token: row.claims.as_ref().and_then(|claims| claims.token) })
    }

    fn finish(&self, shared: &Arc<Shared>, id: JobId, outcome: Outcome) {
        let mut archive = self.archive.lock();
        if let Some(row) = archive.get_mut(id).filter(|_| outcome.is_ok()) {
            row.history.attempts += 1;
        }
        archive.end(id, &outcome, Instant::now());
        let following = self.followers.lock().remove(&id);
        drop(archive);
        following.map(|following| following.finish(shared, id, outcome));
    }

    /// For an attempt that another will follow.
    pub fn handle_failed_attempt(&self, job: &Header, attempt: u32, error: &JobError) {
        let mut histories = self.histories.lock();
        // Whoever has ended it may have taken its history already.
        if !job.is_done() {
            histories.entry(job.id()).or_default().record(attempt, error);
        }
    }

    /// For a job that has succeeded after failed attempts.
    pub fn handle_recovery(&self, job: &Header) {
        let history = self.histories.lock().remove(&job.id());
        if let Some((row, history)) = self.archive.lock().get_mut(job.id()).zip(history) {
            row.history = history;
        }
    }

    /// The attempts of a job that has just failed.
    pub fn history_of(&self, job: &Header, attempt: Option<u32>, error: &JobError) -> History {
        let mut history = self.histories.lock().get(&job.id()).cloned().unwrap_or_default();
        attempt.into_iter().for_each(|attempt| history.record(attempt, error));
        history
    }

    /// For a job that has failed, before its payload is freed. `attempt` is the one that `error` ended, if any.
    pub fn handle_failure(&self, shared: &Shared, job: &JobRef, attempt: Option<u32>, error: &JobError) {
        let mut history = self.histories.lock().remove(&job.id()).unwrap_or_default();
        // Nobody can look at a mesh that is gone, nor run a closure again.
        if *error == JobError::ShutDown || (job.handler == CLOSURES && *error == JobError::Cancelled) {
            return;
        }
        attempt.into_iter().for_each(|attempt| history.record(attempt, error));
        let payload = (job.bytes as usize <= shared.settings.max_failed_bytes).then(|| job.work.payload()).flatten();
        let mut archive = self.archive.lock();
        match archive.get_mut(job.id()) {
            // Its callback ends it.
            Some(row) => (row.history, row.payload) = (history, payload),
            None => {
                let mut row = row_of(shared, job);
                (row.history, row.payload) = (history, payload);
                archive.open(job.id(), row);
                archive.end(job.id(), &Err(error.clone()), Instant::now());
            }
        }
    }

    pub fn find(&self, shared: &Shared, id: JobId) -> Result<StoredJob, Error> {
        if let Some(job) = unfinished(shared, id) {
            let found = self.describe(shared, &job, &shared.timer.release_times());
            let payload = job.work.payload().as_deref().map(Vec::from);
            if !job.is_done() {
                return Ok(StoredJob { payload, ..found });
            }
            // It may have ended while its payload was being read, and so have been unable to free it.
            job.work.release();
        }
        let mut archive = self.archive.lock();
        archive.expire(Instant::now());
        let row = archive.get(id)?;
        let job = row.describe(id, row.final_state().unwrap_or(JobState::Running));
        Ok(StoredJob { payload: row.payload.as_deref().map(Vec::from), ..job })
    }

    pub fn list(&self, shared: &Shared, filter: &Filter) -> Result<Page, Error> {
        let (below, releases) = (filter.below()?, shared.timer.release_times());
        let is_wanted = |job: &JobRef| {
            job.id() < below
                && is_open(job)
                && filter.admits(state_of(job, &releases), &shared.handlers.get(job.handler).name)
        };
        let has_ended = filter.state.is_some_and(JobState::has_ended);
        let open = shared.intake.newest_where(if has_ended { 0 } else { filter.limit + 1 }, is_wanted);
        self.archive.lock().expire(Instant::now());
        let (mut jobs, mut rest) = (Vec::new(), Some(below));
        while let Some(below) = rest {
            let archive = self.archive.lock();
            rest = archive.gather(&mut jobs, filter, below, |_| None);
            // Jobs that end take this lock.
            MutexGuard::unlock_fair(archive);
        }
        jobs.extend(open.iter().map(|job| self.describe(shared, job, &releases)));
        Ok(Page::of(jobs, filter.limit))
    }

    pub fn cancel(&self, shared: &Shared, id: JobId) -> Result<bool, Error> {
        match unfinished(shared, id) {
            Some(job) => Ok(outcome::abort(shared, &job, JobError::Cancelled)),
            None => self.archive.lock().get(id).map(|_| false),
        }
    }

    fn describe(&self, shared: &Shared, job: &JobRef, releases: &BTreeMap<JobId, Moment>) -> StoredJob {
        let mut row = row_of(shared, job);
        row.history = self.histories.lock().get(&job.id()).cloned().unwrap_or_default();
        row.accepted = self.archive.lock().get(job.id()).map_or(row.accepted, |kept| kept.accepted);
        let due = releases.get(&job.id()).map(|&due| shared.timer.on_the_clock(due));
        StoredJob { due, ..row.describe(job.id(), state_of(job, releases)) }
    }
}

fn is_open(job: &JobRef) -> bool {
    !job.is_done() && job.label().is_none()
}

fn unfinished(shared: &Shared, id: JobId) -> Option<JobRef> {
    shared.intake.find(id).filter(is_open)
}

fn state_of(job: &JobRef, releases: &BTreeMap<JobId, Moment>) -> JobState {
    match job.claim().is_running() {
        true => JobState::Running,
        false if releases.contains_key(&job.id()) => JobState::Scheduled,
        false => JobState::Waiting,
    }
}

fn row_of(shared: &Shared, job: &Header) -> Row {
    let accepted = Some(Moment::acceptance_of(job)).filter(|&moment| moment != Moment(0));
    let accepted = accepted.map(|moment| shared.timer.on_the_clock(moment));
    Row::new(
        Arc::clone(&shared.handlers.get(job.handler).name),
        shared.uids.of(job.id()),
        job.options.clone(),
        accepted,
    )
}
