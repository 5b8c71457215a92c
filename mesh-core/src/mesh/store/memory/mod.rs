//! A store in memory that several meshes of one process can share. It is the simplest that passes the stores' suite.

mod state;

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;
use serde_json::Value;
use state::{Calls, State, TICK};

use super::archive::{Archive, Row};
use super::listing::{Filter, JobState, Page, StoredJob};
use super::records::{End, Hold, NewJob, Watched, later};
use super::reply::Reply;
use super::seam::{Abilities, Host, Register, Revision, Status, Store};
use crate::mesh::error::{Error, JobError};
use crate::mesh::ids::JobId;
use crate::mesh::observe::Member;

const LEASE: Duration = Duration::from_secs(20);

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
        Memory { state: Arc::new(Mutex::new(State::new())), member: OnceLock::new() }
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
