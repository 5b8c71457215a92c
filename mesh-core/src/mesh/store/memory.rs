//! A store in memory that several meshes of one process can share. It is the simplest that passes the stores' suite.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::hash::BuildHasher;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;
use serde_json::Value;

use super::archive::{Archive, Claims, Row};
use super::listing::{Filter, JobState, Page, StoredJob};
use super::records::{End, Held, History, Hold, Inputs, NewJob, Outcome, Watched, later, time_left};
use super::reply::Reply;
use super::seam::{Abilities, Host, Register, Revision, Status, Store};
use crate::mesh::error::{Error, JobError};
use crate::mesh::ids::{Epoch, JobId};
use crate::mesh::job::{JobOptions, Payload, Priority};
use crate::mesh::observe::Member;
use crate::mesh::settings::Settings;

const LEASE: Duration = Duration::from_secs(20);
/// What a host's timer may be ahead of the system's clock.
const TICK: Duration = Duration::from_millis(1);

/// Calls to make once the lock is released.
type Calls = Vec<Box<dyn FnOnce()>>;

struct Unfinished {
    priority: Priority,
    due: SystemTime,
    slot: Option<(SystemTime, Epoch)>,
    /// The number of the member that holds it.
    holder: Option<usize>,
    /// For a step that still waits: its inputs, and the results that have come.
    step: Option<(Inputs, HashMap<JobId, Vec<u8>>)>,
    /// That of a member, for each watch.
    watchers: Vec<usize>,
}

struct State {
    archive: Archive,
    unfinished: BTreeMap<JobId, Unfinished>,
    last_id: JobId,
    registers: HashMap<Register, (Revision, Value)>,
    /// `None` for those that have detached.
    hosts: Vec<Option<Arc<dyn Host>>>,
    /// Whether a thread is giving out jobs, and whether it must then look again.
    feeding: Option<bool>,
}

/// One mesh's handle to the store. Give each mesh a clone.
pub struct Memory {
    state: Arc<Mutex<State>>,
    member: OnceLock<usize>,
}

impl Clone for Memory {
    fn clone(&self) -> Memory {
        Memory { state: Arc::clone(&self.state), member: OnceLock::new() }
    }
}

impl Default for Memory {
    fn default() -> Memory {
        let (unfinished, last_id, registers, hosts, feeding) = Default::default();
        let state =
            State { archive: Archive::new(&Settings::default()), unfinished, last_id, registers, hosts, feeding };
        Memory { state: Arc::new(Mutex::new(state)), member: OnceLock::new() }
    }
}

impl State {
    fn insert(&mut self, job: NewJob, calls: &mut Calls) -> Result<JobId, Error> {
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
    fn finish(&mut self, id: JobId, outcome: Outcome, mut history: Option<History>, calls: &mut Calls) -> bool {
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
    fn look_at(&self, id: JobId) -> Result<Watched, Error> {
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
    fn claim(&mut self, member: usize, wanted: impl Fn(JobId, &str) -> bool, awaited: &[JobId]) -> Option<Held> {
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

    fn describe(&self, mut job: StoredJob) -> StoredJob {
        job.due = self.unfinished.get(&job.id).filter(|_| job.state == JobState::Scheduled).map(|job| job.due);
        job
    }

    fn state_of(&self, id: JobId) -> Option<JobState> {
        Some(match self.unfinished.get(&id)? {
            job if job.holder.is_some() => JobState::Running,
            job if job.step.is_none() && job.due > SystemTime::now() => JobState::Scheduled,
            _ => JobState::Waiting,
        })
    }
}

impl Memory {
    fn me(&self) -> usize {
        *self.member.get().expect("a store is attached before it is used")
    }

    fn edit<T>(&self, edit: impl FnOnce(&mut State, &mut Calls) -> T) -> T {
        let mut calls = Calls::new();
        let value = edit(&mut self.state.lock(), &mut calls);
        calls.into_iter().for_each(|call| call());
        value
    }

    fn hosts(&self) -> Vec<(usize, Arc<dyn Host>)> {
        self.state.lock().hosts.iter().cloned().enumerate().filter_map(|(at, host)| Some((at, host?))).collect()
    }

    /// The watch begins after the reply, so that no outcome overtakes it.
    fn reply_and_watch(&self, job: Result<Watched, Error>, reply: Reply<Watched>) {
        let open = job.as_ref().ok().filter(|job| job.outcome.is_none()).map(|job| job.id);
        reply.send(job);
        let Some(id) = open else { return };
        self.edit(|state, calls| match (state.unfinished.get_mut(&id), state.hosts[self.me()].clone()) {
            (Some(job), _) => job.watchers.push(self.me()),
            (None, Some(host)) => {
                let outcome = state.archive.get(id).ok().and_then(Row::outcome).unwrap_or(Err(JobError::ResultGone));
                calls.push(Box::new(move || host.handle_finished(id, outcome)));
            }
            (None, None) => {}
        });
    }

    fn feed(&self, member: usize, host: &dyn Host) {
        loop {
            let room = host.room();
            let wanted = |id, handler: &str| {
                let place = host.handlers().iter().position(|name| name == handler);
                place.is_some_and(|place| room.awaited.contains(&id) || room.jobs.min(room.by_handler[place]) > 0)
            };
            let Some(job) = self.state.lock().claim(member, wanted, &room.awaited) else { return };
            host.handle_job(job);
        }
    }

    fn wake_all_at(&self, due: SystemTime) {
        if let Ok(wait) = due.duration_since(SystemTime::now()) {
            self.hosts().iter().for_each(|(_, host)| host.wake_after(wait + TICK));
        }
    }
}

impl Store for Memory {
    fn attach(&self, host: Arc<dyn Host>) -> Result<Abilities, Error> {
        let (member, due) = self.edit(|state, _| {
            if state.hosts.is_empty() {
                state.archive = Archive::new(host.settings());
            }
            state.hosts.push(Some(host));
            (state.hosts.len() - 1, state.unfinished.values().map(|job| job.due).collect::<Vec<_>>())
        });
        self.member.get_or_init(|| member);
        due.into_iter().for_each(|due| self.wake_all_at(due));
        let (member, cluster, lease) = (member.to_string(), None, LEASE);
        Ok(Abilities {
            member,
            cluster,
            runs_jobs: true,
            children_stay_local: false,
            has_steps: true,
            lease,
            max_crashes: 1,
            prefetch: 0,
        })
    }

    fn insert(&self, jobs: Vec<(NewJob, Reply<Watched>)>) {
        for (job, reply) in jobs {
            let delay = job.options.delay;
            self.reply_and_watch(
                self.edit(|state, calls| state.insert(job, calls).and_then(|id| state.look_at(id))),
                reply,
            );
            delay.into_iter().for_each(|delay| self.wake_all_at(later(SystemTime::now(), delay)));
        }
        self.wake();
    }

    fn watch(&self, id: JobId, reply: Reply<Watched>) {
        self.reply_and_watch(self.edit(|state, _| state.look_at(id)), reply);
    }

    fn unwatch(&self, id: JobId) {
        if let Some(job) = self.state.lock().unfinished.get_mut(&id)
            && let Some(at) = job.watchers.iter().position(|&watcher| watcher == self.me())
        {
            job.watchers.swap_remove(at);
        }
    }

    fn wake(&self) {
        let mut is_mine = self.edit(|state, _| state.feeding.replace(true).is_none());
        while is_mine {
            self.state.lock().feeding = Some(false);
            self.hosts().iter().for_each(|(member, host)| self.feed(*member, &**host));
            is_mine = self.edit(|state, _| state.feeding.take_if(|again| !*again).is_none());
        }
    }

    fn begin(&self, _: Hold, reply: Reply<()>) {
        reply.send(Ok(()));
    }

    fn settle(&self, hold: Hold, end: End) {
        let id = JobId(hold.0);
        let (due, history) = match end {
            End::Done(outcome, history) => {
                self.edit(|state, calls| state.finish(id, outcome, Some(history), calls));
                return self.wake();
            }
            End::Retry(due, history) => (due, Some(history)),
            End::HandBack | End::Forget => (SystemTime::now(), None),
        };
        self.edit(|state, _| {
            if let Some((job, row)) = state.unfinished.get_mut(&id).zip(state.archive.get_mut(id)) {
                (job.holder, job.due) = (None, due);
                history.into_iter().for_each(|history| row.history = history);
            }
        });
        self.wake_all_at(due);
        self.wake();
    }

    fn withdraw(&self, id: JobId, why: JobError, reply: Reply<bool>) {
        let end = |state: &mut State, calls: &mut Calls| {
            state.archive.get(id)?;
            Ok(state.finish(id, Err(why), None, calls))
        };
        reply.send(self.edit(end));
    }

    fn find(&self, id: JobId, reply: Reply<StoredJob>) {
        reply.send(self.edit(|state, _| {
            state.archive.expire(Instant::now());
            let row = state.archive.get(id)?;
            let job = state.describe(row.describe(id, row.final_state().or(state.state_of(id)).unwrap_or_default()));
            Ok(StoredJob { payload: row.payload.as_deref().map(Vec::from), ..job })
        }));
    }

    fn list(&self, filter: Filter, reply: Reply<Page>) {
        reply.send(self.edit(|state, _| {
            state.archive.expire(Instant::now());
            let (mut jobs, mut rest) = (Vec::new(), Some(filter.below()?));
            while let Some(below) = rest {
                rest = state.archive.gather(&mut jobs, &filter, below, |id| state.state_of(id));
            }
            Ok(Page::of(jobs.into_iter().map(|job| state.describe(job)).collect(), filter.limit))
        }));
    }

    fn read(&self, register: &Register, reply: Reply<Option<(Revision, Value)>>) {
        reply.send(Ok(self.edit(|state, _| state.registers.get(register).cloned())));
    }

    fn swap(&self, register: &Register, after: Revision, value: Value, reply: Reply<Option<Revision>>) {
        let written = self.edit(|state, _| {
            let is_unchanged = state.registers.get(register).map_or(0, |(revision, _)| *revision) == after;
            is_unchanged
                .then(|| state.registers.insert(register.clone(), (after + 1, value.clone())))
                .map(|_| after + 1)
        });
        if written.is_some() && *register == Register::Pauses {
            self.hosts().iter().for_each(|(_, host)| host.handle_pauses(&value));
        }
        reply.send(Ok(written));
    }

    fn status(&self) -> Status {
        let members = self.hosts().into_iter().map(|(member, host)| {
            let (id, room) = (member.to_string(), host.room());
            Member { id, handlers: host.handlers().to_vec(), workers: room.workers, jobs: room.held }
        });
        let mut status = Status { members: members.collect(), connected: true, ..Status::default() };
        let state = self.state.lock();
        for (id, row) in state.unfinished.keys().filter_map(|&id| Some((id, state.archive.get(id).ok()?))) {
            *status.backlog.entry(row.handler.to_string()).or_default() += 1;
            let is_ready = row.payload.is_some() && state.state_of(id) == Some(JobState::Waiting);
            if let Some(accepted) = row.accepted.filter(|_| is_ready) {
                let delay = row.options.as_ref().and_then(|options| options.delay).unwrap_or_default();
                status.oldest.entry(row.handler.to_string()).or_insert(later(accepted, delay));
            }
        }
        status
    }

    fn detach(&self) {
        self.state.lock().hosts[self.me()] = None;
        self.hosts().iter().for_each(|(_, host)| host.handle_vacancy());
    }
}
