//! A job on its way into a store, out of it, and back.

use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::listing::FailedAttempt;
use crate::mesh::error::{Error, JobError};
use crate::mesh::ids::{Epoch, JobId, JobUid};
use crate::mesh::job::{JobOptions, Payload};
use crate::mesh::settings::UNLIMITED;

const MOST_ERRORS: usize = 100;
const LONGEST_TEXT: usize = 8 << 10;

/// What a named job ends with.
pub type Outcome = Result<Vec<u8>, JobError>;

/// A schedule, in words that are the same in every process that has it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ScheduleName {
    /// The name of its handler.
    pub handler: String,
    /// Its slots.
    pub times: String,
    /// The payload of its jobs.
    pub payload: Vec<u8>,
    /// How many schedules before it, in the same mesh, agree with it in all three.
    pub twin: usize,
}

/// The slot that a periodic job stands for. A store makes one job of all that agree in everything but the epoch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Slot {
    /// Whose slot it is.
    pub schedule: ScheduleName,
    /// When it was due.
    pub time: SystemTime,
    /// Drawn anew when the clock has gone back, so that a time that comes again is another slot.
    pub round: Option<u64>,
    /// The term that submits it.
    pub epoch: Epoch,
}

/// A job to insert.
#[derive(Debug)]
pub struct NewJob {
    /// Its uid, unless its key or slot stands for a job already.
    pub uid: JobUid,
    /// The name of its handler, which this process need not have.
    pub handler: String,
    /// Its payload.
    pub payload: Payload,
    /// The store sees to `key`, `delay` and `priority`, and keeps them all.
    pub options: JobOptions,
    /// For a periodic job.
    pub slot: Option<Slot>,
    /// A secret to keep with it, for as long as its outcome is kept. A job with a key always has one.
    pub token: Option<u128>,
    /// The job that it repeats, whose `retried_as` the store sets.
    pub retry_of: Option<JobId>,
    /// For a step, which has no payload yet.
    pub inputs: Option<Inputs>,
    /// For a job that has run and failed outside the store, which only keeps it. A cluster is given none.
    pub failure: Option<Box<(JobError, History)>>,
}

/// The jobs of the same store that a step follows.
///
/// The step is waiting until all have their results, from which its payload is made. Its delay and its deadline count
/// from then. If one fails, the step fails with the same error and has no payload. An input that the store does not know
/// is [`Error::UnknownJob`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inputs {
    /// One may stand here twice.
    pub jobs: Vec<JobId>,
    /// Whether the payload is a JSON array of the results. Otherwise there is one job, and it is that job's result.
    pub is_list: bool,
}

impl Inputs {
    /// The step's payload, from the results in the order of `jobs`.
    pub fn payload(is_list: bool, results: Vec<Vec<u8>>) -> Vec<u8> {
        if is_list { [&b"["[..], &results.join(&b","[..]), b"]"].concat() } else { results.concat() }
    }
}

impl NewJob {
    /// For a job that no mesh submits.
    pub fn new(handler: &str, payload: Payload, options: &JobOptions) -> Result<NewJob, Error> {
        options.check()?;
        let (uid, token) = (JobUid::random(), options.key.as_ref().map(|_| JobUid::random().0));
        let (handler, options) = (handler.to_owned(), options.as_submitted());
        Ok(NewJob { uid, handler, payload, options, slot: None, token, retry_of: None, inputs: None, failure: None })
    }
}

/// A job that has been inserted or asked for.
#[derive(Debug)]
pub struct Watched {
    /// Its id.
    pub id: JobId,
    /// The name of its handler. It may be empty if the job has ended.
    pub handler: String,
    /// The secret that it was first inserted with.
    pub token: Option<u128>,
    /// If there is none yet, the job is now watched once more.
    pub outcome: Option<Outcome>,
    /// What is left of its deadline: see [`time_left`].
    pub time_left: Option<Duration>,
}

/// The attempts of a job that have ended.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct History {
    /// How many.
    pub attempts: u32,
    /// The last of those that failed.
    pub errors: Vec<FailedAttempt>,
}

impl History {
    pub(crate) fn record(&mut self, attempt: u32, error: &JobError) {
        if self.errors.len() == MOST_ERRORS {
            self.errors.remove(0);
        }
        self.attempts = attempt;
        self.errors.reserve_exact(1);
        self.errors.push(FailedAttempt { attempt, at: SystemTime::now(), error: error.clipped(LONGEST_TEXT) });
    }
}

/// One member's having one job. The store numbers them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Hold(pub u64);

/// A job that a store gives its host to run. The host settles each hold once.
#[derive(Debug)]
pub struct Held {
    /// What to settle.
    pub hold: Hold,
    /// Its id.
    pub id: JobId,
    /// Its uid.
    pub uid: JobUid,
    /// The name of one of the host's handlers.
    pub handler: String,
    /// Its payload.
    pub payload: Payload,
    /// As they were inserted.
    pub options: JobOptions,
    /// The time and the epoch of its [`Slot`].
    pub slot: Option<(SystemTime, Epoch)>,
    /// When it was inserted.
    pub accepted: SystemTime,
    /// As it was last settled.
    pub history: History,
    /// How many processes have died under it. The first death counts for every job that the process held, and a later
    /// one only for those that it had [begun](super::Store::begin).
    pub deaths: u32,
}

/// How a hold ends.
#[derive(Debug)]
pub enum End {
    /// This is the job's outcome, unless it has one. A failed job is kept whole.
    Done(Outcome, History),
    /// The job is given out again at this time, and holds nothing meanwhile.
    Retry(SystemTime, History),
    /// The job is given out again at once, at no cost in attempts or deaths.
    HandBack,
    /// The store had taken the job back, so there is nothing to write.
    Forget,
}

/// A secret that nobody can guess.
pub(crate) fn new_token() -> u128 {
    JobUid::random().0
}

/// `wait` after `time`, or a century after it if that is less.
pub fn later(time: SystemTime, wait: Duration) -> SystemTime {
    time + wait.min(UNLIMITED)
}

/// What is left now of the deadline of a job that was accepted at that time.
pub fn time_left(options: &JobOptions, accepted: SystemTime) -> Option<Duration> {
    let allowed = options.deadline?.saturating_add(options.delay.unwrap_or_default());
    Some(allowed.saturating_sub(accepted.elapsed().unwrap_or_default()))
}
