//! What a mesh and its store ask of each other.
//!
//! A store has its own threads, if it needs any. No call either way blocks, but for `attach` and `detach`. Either side
//! may call the other from inside a call or a [`Reply`], so neither calls while it holds a lock.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde_json::Value;

use super::listing::{Filter, Page, StoredJob};
use super::records::{End, Held, Hold, NewJob, Outcome, ScheduleName, Watched};
use super::reply::Reply;
use crate::mesh::error::{Error, JobError};
use crate::mesh::ids::JobId;
use crate::mesh::observe::Member;
use crate::mesh::settings::Settings;

/// Keeps named jobs outside a mesh, for the meshes that are attached to it. See [`Builder::store`](crate::Builder::store).
///
/// Its methods are no part of the public API.
pub trait Store: Any + Send + Sync {
    /// Called once, before anything else. The host has no room until the first [`Store::wake`].
    #[doc(hidden)]
    fn attach(&self, host: Arc<dyn Host>) -> Result<Abilities, Error>;

    /// Refuses a job that [`Store::insert`] would always refuse.
    #[doc(hidden)]
    fn check(&self, _job: &NewJob) -> Result<(), Error> {
        Ok(())
    }

    /// Replies once a job is safely stored, or with the job that its key or slot stands for. The same key with another
    /// payload is [`Error::KeyReused`]. A job's reply comes before [`Host::handle_finished`] is called for it.
    #[doc(hidden)]
    fn insert(&self, jobs: Vec<(NewJob, Reply<Watched>)>);

    /// As [`Store::insert`], for a job that is there, or else [`Error::UnknownJob`].
    #[doc(hidden)]
    fn watch(&self, id: JobId, reply: Reply<Watched>);

    /// Takes back one watch of a job. Its outcome ends them all.
    #[doc(hidden)]
    fn unwatch(&self, id: JobId);

    /// A hint that the result of a job has reached a ticket.
    #[doc(hidden)]
    fn handle_delivered(&self, _id: JobId) {}

    /// The host may have more room, or is closing. A store also looks at the room after each [`Store::settle`], and a
    /// few times a second while it has jobs that did not fit.
    #[doc(hidden)]
    fn wake(&self);

    /// Notes that a job that has seen a death is about to run, so that the next death counts against it.
    #[doc(hidden)]
    fn begin(&self, hold: Hold, reply: Reply<()>);

    /// Ends a hold. The store keeps trying until that is written, and takes no more jobs while too much is unwritten.
    #[doc(hidden)]
    fn settle(&self, hold: Hold, end: End);

    /// Makes `why` the outcome of a job and tells its holder. Replies false if it had an outcome already.
    #[doc(hidden)]
    fn withdraw(&self, id: JobId, why: JobError, reply: Reply<bool>);

    /// One job with its payload, or else [`Error::UnknownJob`].
    #[doc(hidden)]
    fn find(&self, id: JobId, reply: Reply<StoredJob>);

    /// A page of jobs without their payloads.
    #[doc(hidden)]
    fn list(&self, filter: Filter, reply: Reply<Page>);

    /// The latest revision of a register, and its value: a JSON object, or null if it cannot be read.
    #[doc(hidden)]
    fn read(&self, register: &Register, reply: Reply<Option<(Revision, Value)>>);

    /// Writes a register, and replies `None` if its revision is no longer `after`. It is tried once, and after an error
    /// it may yet have been written.
    #[doc(hidden)]
    fn swap(&self, register: &Register, after: Revision, value: Value, reply: Reply<Option<Revision>>);

    /// Whether a member is known to have died, so that its lease need not be waited for.
    #[doc(hidden)]
    fn has_died(&self, _member: &str) -> bool {
        false
    }

    /// How the store stands, as last heard.
    #[doc(hidden)]
    fn status(&self) -> Status;

    /// Its own metrics, each with its name and its help.
    #[doc(hidden)]
    fn gauges(&self) -> Vec<(&'static str, &'static str, u64)> {
        Vec::new()
    }

    /// Finishes the writes that are under way, for a few seconds at most, and stops. Every reply has been sent or
    /// dropped when it returns, and later ones are dropped.
    #[doc(hidden)]
    fn detach(&self);
}

/// A mesh, as its store sees it.
pub trait Host: Send + Sync {
    /// The names of its handlers, sorted.
    fn handlers(&self) -> &[String];

    /// For `keep_keys`, `keep_failed` and their bounds.
    fn settings(&self) -> &Settings;

    /// What it can take beyond the jobs that it has been given.
    fn room(&self) -> Room;

    /// Gives it a job to run.
    fn handle_job(&self, job: Held);

    /// A job that it holds has got its outcome elsewhere. It stops the job, and settles with [`End::Forget`].
    fn handle_withdrawn(&self, id: JobId);

    /// A job that is watched has its outcome.
    fn handle_finished(&self, id: JobId, outcome: Outcome);

    /// A hint that the lease has been handed back, or that its holder has died.
    fn handle_vacancy(&self);

    /// The value of [`Register::Pauses`], soon after each change by any member. An old or repeated one does no harm.
    fn handle_pauses(&self, value: &Value);

    /// Has [`Store::wake`] called after this time.
    fn wake_after(&self, wait: Duration);
}

/// What a host can take.
#[derive(Clone, Debug, Default)]
pub struct Room {
    /// Jobs in all.
    pub jobs: usize,
    /// Jobs of each of [`Host::handlers`].
    pub by_handler: Vec<usize>,
    /// The places there of the handlers that are paused. They have no room, and none of their jobs is claimed ahead.
    pub paused: Vec<usize>,
    /// Jobs that its workers wait for, and that it does not hold. It takes these first, and whatever its room.
    pub awaited: Vec<JobId>,
    /// How many jobs it can run at once.
    pub workers: usize,
    /// The store's jobs that it holds.
    pub held: usize,
    /// Its ready and running jobs that are not the store's. They do not lessen `jobs`.
    pub own: usize,
    /// Whether it is shutting down. It then has room only while a worker waits for a job.
    pub is_closing: bool,
}

/// What a store asks of its host.
#[derive(Clone, Debug)]
pub struct Abilities {
    /// This member's id, which no other has had.
    pub member: String,
    /// The cluster's name, if the members may be on other machines. Those go on while this one is down.
    pub cluster: Option<String>,
    /// False if the mesh is only to submit and collect. It then has no nodes, and never leads.
    pub runs_jobs: bool,
    /// Whether what is submitted to [`Mesh::current`](crate::Mesh::current) stays in the process.
    pub children_stay_local: bool,
    /// Whether it takes jobs that [follow others](NewJob::inputs).
    pub has_steps: bool,
    /// How long a silent leader is waited for.
    pub lease: Duration,
    /// The deaths that end a job.
    pub max_crashes: u32,
    /// Jobs to hold beyond one for each worker.
    pub prefetch: usize,
}

/// How a store stands.
#[derive(Clone, Debug, Default)]
pub struct Status {
    /// The live members that run jobs, this one included, by id.
    pub members: Vec<Member>,
    /// The unfinished jobs of each handler.
    pub backlog: BTreeMap<String, u64>,
    /// For each handler with waiting jobs, when the first of them was accepted and its delay had passed.
    pub oldest: BTreeMap<String, SystemTime>,
    /// Whether it can be reached.
    pub connected: bool,
    /// Why no job could be stored and run now.
    pub problem: Option<String>,
    /// Jobs that this member could not read.
    pub set_aside: u64,
}

/// A value that members write on condition that it has not changed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Register {
    /// Who leads.
    Lease,
    /// How far a schedule has got.
    Schedule(ScheduleName),
    /// What the members use of the limits of the handler with this name.
    Limits(String),
    /// Which handlers are paused.
    Pauses,
}

/// Rises with each write of a register. It is 0 before the first.
pub type Revision = u64;
