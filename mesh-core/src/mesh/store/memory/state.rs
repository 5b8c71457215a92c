//! The jobs that a store in memory holds, and their changes. It calls no host, but says which calls are to follow.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::hash::BuildHasher;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use serde_json::Value;

use crate::mesh::error::{Error, JobError};
use crate::mesh::ids::{Epoch, JobId};
use crate::mesh::job::{JobOptions, Payload, Priority};
use crate::mesh::settings::Settings;
use crate::mesh::store::archive::{Archive, Claims, Row};
use crate::mesh::store::listing::{JobState, StoredJob};
use crate::mesh::store::records::{Held, History, Hold, Inputs, NewJob, Outcome, Watched, later, time_left};
use crate::mesh::store::seam::{Host, Register, Revision};

/// What a host's timer may be ahead of the system's clock.
pub(super) const TICK: Duration = Duration::from_millis(1);

/// Calls to make once the lock is released.
pub(super) type Calls = Vec<Box<dyn FnOnce()>>;

pub(super) struct Unfinished {
    priority: Priority,
    pub due: SystemTime,
    slot: Option<(SystemTime, Epoch)>,
    /// The number of the member that holds it.
    pub holder: Option<usize>,
    /// For a step that still waits: its inputs, and the results that have come.
    step: Option<(Inputs, HashMap<JobId, Vec<u8>>)>,
    /// That of a member, for each watch.
    pub watchers: Vec<usize>,
}

pub(super) struct State {
    pub archive: Archive,
    pub unfinished: BTreeMap<JobId, Unfinished>,
    last_id: JobId,
    pub registers: HashMap<Register, (Revision, Value)>,
    /// `None` for those that have detached.
    pub hosts: Vec<Option<Arc<dyn Host>>>,
    /// Whether a thread is giving out jobs, and whether it must then look again.
    pub feeding: Option<bool>,
}

impl State {
    pub fn new() -> State {
        let (unfinished, last_id, registers, hosts, feeding) = Default::default();
        State { archive: Archive::new(&Settings::default()), unfinished, last_id, registers, hosts, feeding }
    }

    pub fn insert(&mut self, job: NewJob, calls: &mut Calls) -> Result<JobId, Error> {
        let NewJob { uid, handler, payload, options, slot, token, retry_of, inputs, failure } = job;
        let ended =
            inputs.iter().flat_map(|inputs| &inputs.jobs).map(|&input| Ok((input, self.archive.get(input)?.outcome())));
        let ended: Vec<(JobId, Option<Outcome>)> = ended.collect::<Result<_, Error>>()?;
        let slot_key = slot.as_ref().map(|slot| format!("\0{:?}", (&slot.schedule, slot.time, slot.round)));
        let key = options.key.clone().or(slot_key).map(|key| (Arc::from(&*handler), Arc::from(key)));
        let claims = Claims { key: key.map(|key| (key, self.archive.hasher.hash_one(&*payload))), token };
        if let Some(id) = self.archive.look_up(&claims, Instant::now())? {
            return Ok(id);
        }
        self.last_id.0 += 1;
        let (now, slot) = (SystemTime::now(), slot.map(|slot| (slot.time, slot.epoch)));
        let (priority, due) = (options.priority.unwrap_or_default(), later(now, options.delay.unwrap_or_default()));
        let mut row = Row::new(handler.into(), uid, Some(Arc::new(JobOptions { retry_of, ..options })), Some(now));
        (row.payload, row.claims) = (inputs.is_none().then(|| Arc::from(&*payload)), Some(Box::new(claims)));
        self.archive.open(self.last_id, row);
        let (id, step) = (self.last_id, inputs.map(|inputs| (inputs, HashMap::new())));
        self.unfinished.insert(id, Unfinished { priority, due, slot, holder: None, step, watchers: Vec::new() });
        let ended = ended.into_iter().filter_map(|(input, outcome)| Some((input, outcome?)));
        if let Some(error) = self.feed_step(id, ended, calls) {
            self.finish(id, Err(error), None, calls);
        }
        if let Some((error, history)) = failure.map(|failure| *failure) {
            self.finish(id, Err(error), Some(history), calls);
        }
        Ok(id)
    }

    /// Gives a step the outcomes of some of its inputs, and returns the error that it must end with.
    fn feed_step(
        &mut self,
        id: JobId,
        ended: impl Iterator<Item = (JobId, Outcome)>,
        calls: &mut Calls,
    ) -> Option<JobError> {
        let job = self.unfinished.get_mut(&id)?;
        let (inputs, results) = job.step.as_mut()?;
        for (input, outcome) in ended {
            match outcome {
                Ok(result) => drop(results.insert(input, result)),
                Err(error) => return Some(error),
            }
        }
        let results = inputs.jobs.iter().map(|input| results.get(input).cloned()).collect::<Option<_>>()?;
        let (row, now) = (self.archive.get_mut(id)?, SystemTime::now());
        (row.payload, row.accepted) = (Some(Inputs::payload(inputs.is_list, results).into()), Some(now));
        let delay = row.options.as_ref().and_then(|options| options.delay);
        (job.step, job.due) = (None, later(now, delay.unwrap_or_default()));
        for (host, delay) in self.hosts.iter().flatten().filter_map(|host| Some((Arc::clone(host), delay?))) {
            calls.push(Box::new(move || host.wake_after(delay + TICK)));
        }
        None
    }

    /// Ends a job, and then each step that must fail with it. Without a history, the job is being withdrawn.
    pub fn finish(&mut self, id: JobId, outcome: Outcome, mut history: Option<History>, calls: &mut Calls) -> bool {
        let was_unfinished = self.unfinished.contains_key(&id);
        let mut ending = vec![(id, outcome)];
        while let Some((id, outcome)) = ending.pop().filter(|_| was_unfinished) {
            self.end(id, &outcome, history.take(), calls);
            let follows = |job: &Unfinished| job.step.as_ref().is_some_and(|(inputs, _)| inputs.jobs.contains(&id));
            let steps: Vec<JobId> =
                self.unfinished.iter().filter(|(_, job)| follows(job)).map(|(&step, _)| step).collect();
            for step in steps {
                ending.extend(
                    self.feed_step(step, [(id, outcome.clone())].into_iter(), calls).map(|error| (step, Err(error))),
                );
            }
        }
        was_unfinished
    }

    /// The job as it is now. It is not watched yet.
    pub fn look_at(&self, id: JobId) -> Result<Watched, Error> {
        let row = self.archive.get(id)?;
        let token = row.claims.as_ref().and_then(|claims| claims.token);
        let began = row.accepted.filter(|_| row.payload.is_some());
        let time_left = row.options.as_ref().zip(began).and_then(|(options, time)| time_left(options, time));
        Ok(Watched { id, handler: row.handler.to_string(), token, outcome: row.outcome(), time_left })
    }

    fn end(&mut self, id: JobId, outcome: &Outcome, history: Option<History>, calls: &mut Calls) {
        let Some(mut job) = self.unfinished.remove(&id) else { return };
        if let Some(host) = job.holder.filter(|_| history.is_none()).and_then(|holder| self.hosts[holder].clone()) {
            calls.push(Box::new(move || host.handle_withdrawn(id)));
        }
        if let Some((row, history)) = self.archive.get_mut(id).zip(history) {
            row.history = history;
        }
        self.archive.end(id, outcome, Instant::now());
        job.watchers.sort();
        job.watchers.dedup();
        for host in job.watchers.into_iter().filter_map(|watcher| self.hosts[watcher].clone()) {
            let outcome = outcome.clone();
            calls.push(Box::new(move || host.handle_finished(id, outcome)));
        }
    }

    /// The best of the ready jobs that are `wanted`.
    pub fn claim(&mut self, member: usize, wanted: impl Fn(JobId, &str) -> bool, awaited: &[JobId]) -> Option<Held> {
        let (now, archive) = (SystemTime::now(), &self.archive);
        let ready =
            self.unfinished.iter_mut().filter(|(_, job)| job.holder.is_none() && job.step.is_none() && job.due <= now);
        let ready = ready.filter_map(|(&id, job)| Some((id, job, archive.get(id).ok()?)));
        let (id, job, row) = ready
            .filter(|(id, _, row)| wanted(*id, &row.handler))
            .min_by_key(|(id, job, _)| (!awaited.contains(id), Reverse(job.priority), *id))?;
        job.holder = Some(member);
        Some(Held {
            hold: Hold(id.0),
            id,
            uid: row.uid,
            handler: row.handler.to_string(),
            payload: Payload::from_owner(row.payload.clone()?),
            options: row.options.as_deref()?.as_submitted(),
            slot: job.slot,
            accepted: row.accepted?,
            history: row.history.clone(),
            deaths: 0,
        })
    }

    pub fn describe(&self, mut job: StoredJob) -> StoredJob {
        job.due = self.unfinished.get(&job.id).filter(|_| job.state == JobState::Scheduled).map(|job| job.due);
        job
    }

    pub fn state_of(&self, id: JobId) -> Option<JobState> {
        Some(match self.unfinished.get(&id)? {
            job if job.holder.is_some() => JobState::Running,
            job if job.step.is_none() && job.due > SystemTime::now() => JobState::Scheduled,
            _ => JobState::Waiting,
        })
    }
}
