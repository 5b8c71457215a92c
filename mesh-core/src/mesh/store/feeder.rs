//! Runs the jobs that a store gives this mesh, and tells the store how each attempt ended.
//!
//! A job that has seen a process die may have killed it, or only shared it with a job that did. So its last chance is
//! taken with no other job of the store beside it.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;

use super::followers::Follower;
use super::held::{end_of, is_stop_signal, options_of};
use super::records::{End, Held, Hold};
use super::reply::Reply;
use super::seam::Room;
use super::session::Session;
use crate::mesh::dispatch::{outcome, routing};
use crate::mesh::error::JobError;
use crate::mesh::ids::{Holder, JobId};
use crate::mesh::job::{Header, JobRef, Task};
use crate::mesh::state::{CLEAN_UP_TIME, Runs, Shared, Wait};
use crate::mesh::sync::Signal;

/// A service manager signals every process at once, so a child may die of it before its host has heard.
const STOP_SIGNAL_LEAD: Duration = Duration::from_millis(500);

struct Holding {
    id: JobId,
    handler: u16,
    /// Its record in this mesh, once it is launched.
    job: Option<JobRef>,
    is_withdrawn: bool,
    /// Whether its cap has been told that a worker waits for it.
    is_awaited: bool,
    /// What lets stand-ins take it, however many threads wait.
    wait: Option<Wait>,
}

#[derive(Default)]
struct State {
    holdings: HashMap<Hold, Holding>,
    /// How many of them each handler has.
    counts: HashMap<u16, usize>,
    /// A job on its last chance that waits for the others to end, and those that came after it.
    gate: VecDeque<Held>,
    alone: Option<Hold>,
    /// The jobs that workers wait for, each with its handler if this mesh has it.
    awaited: Vec<(JobId, Option<u16>)>,
    /// What a stop signal seems to have ended, until it is clear whether the host is stopping too.
    doubtful: HashMap<Hold, (JobId, u16, End)>,
    /// Holds that are gone from `holdings`, and that the store has yet to hear of.
    settling: usize,
    expects_stop: bool,
}

impl State {
    /// The awaited jobs that this mesh could run and does not hold, with their handlers.
    fn missing(&self) -> Vec<(JobId, u16)> {
        if self.awaited.is_empty() {
            return Vec::new();
        }
        let held: HashSet<JobId> = self.holdings.values().map(|holding| holding.id).collect();
        self.awaited
            .iter()
            .filter(|(id, _)| !held.contains(id))
            .filter_map(|&(id, handler)| Some((id, handler?)))
            .collect()
    }
}

pub(super) struct Feeder {
    session: Arc<Session>,
    me: Weak<Feeder>,
    state: Mutex<State>,
    settled: Signal,
}

impl Feeder {
    pub fn new(session: Arc<Session>) -> Arc<Feeder> {
        Arc::new_cyclic(|me| Feeder { session, me: me.clone(), state: Mutex::default(), settled: Signal::default() })
    }

    pub fn room(&self, shared: &Shared) -> Room {
        let registry = shared.registry.read();
        let workers: usize = registry.root_group.iter().flat_map(|root| &root.leaves).map(|leaf| leaf.strength()).sum();
        drop(registry);
        let ready = shared.intake.unfinished().saturating_sub(shared.timer.releases()) as usize;
        let (state, is_closing) = (self.state.lock(), shared.intake.is_draining());
        let (held, missing) = (state.holdings.len(), if workers > 0 { state.missing() } else { Vec::new() });
        let most = (workers + self.session.abilities.prefetch).min(shared.settings.max_jobs + missing.len());
        let jobs = match state.alone.is_some() || !state.gate.is_empty() || workers == 0 {
            true => 0,
            false if is_closing => most.saturating_sub(held).min(missing.len()),
            false => most.saturating_sub(held),
        };
        // More of the same might each block a thread too. A cluster cannot pick a job, so it must take them to get on.
        let is_crowded = shared.waits.is_at_bound() && self.session.abilities.cluster.is_none();
        let by_handler = shared.handlers.iter().zip(0..).skip(1).map(|(entry, number)| {
            let count = state.counts.get(&number).copied().unwrap_or(0);
            let cap = match entry.handler.max_running.unwrap_or(usize::MAX) {
                _ if is_closing => 0,
                _ if is_crowded => 1,
                cap => cap,
            };
            cap.saturating_sub(count).max(missing.iter().filter(|(_, handler)| *handler == number).count())
        });
        let (by_handler, awaited) = (by_handler.collect(), missing.iter().map(|(id, _)| *id).collect());
        Room { jobs, by_handler, awaited, workers, held, own: ready.saturating_sub(held), is_closing }
    }

    /// A worker has begun to wait for a job of the store, or with `false` has stopped.
    pub fn handle_awaited(&self, shared: &Shared, id: JobId, handler: &str, begun: bool) {
        let entry = (id, shared.handlers.find(handler).ok());
        let mut state = self.state.lock();
        if !begun {
            let at = state.awaited.iter().position(|other| *other == entry);
            return at.into_iter().for_each(|at| _ = state.awaited.swap_remove(at));
        }
        state.awaited.push(entry);
        let concerned = state.holdings.iter().filter(|(_, holding)| holding.id == id || holding.wait.is_none());
        let holds: Vec<Hold> = concerned.map(|(&hold, _)| hold).collect();
        drop(state);
        holds.into_iter().for_each(|hold| self.hurry(shared, hold));
        self.open_gate();
        self.session.store.wake();
    }

    pub fn handle_job(&self, shared: &Shared, job: Held) {
        let Ok(handler) = shared.handlers.find(&job.handler) else {
            return self.session.store.settle(job.hold, End::HandBack);
        };
        let mut state = self.state.lock();
        state.holdings.insert(
            job.hold,
            Holding { id: job.id, handler, job: None, is_withdrawn: false, is_awaited: false, wait: None },
        );
        *state.counts.entry(handler).or_default() += 1;
        if job.deaths >= self.session.abilities.max_crashes {
            drop(state);
            let error = JobError::crashed(job.deaths, "the process that ran it died, or lost its store, each time");
            return self.settle(job.hold, End::Done(Err(error), job.history));
        }
        state.gate.push_back(job);
        drop(state);
        self.open_gate();
    }

    pub fn handle_withdrawn(&self, shared: &Shared, id: JobId) {
        let mut state = self.state.lock();
        let holdings = state.holdings.values_mut().filter(|holding| holding.id == id);
        let jobs: Vec<_> = holdings
            .filter_map(|holding| {
                holding.is_withdrawn = true;
                holding.job.clone()
            })
            .collect();
        drop(state);
        jobs.iter().for_each(|job| _ = outcome::abort(shared, job, JobError::Cancelled));
    }

    /// From now on, a job that a stop signal ends is handed back.
    pub fn expect_stop(&self) {
        let mut state = self.state.lock();
        state.expects_stop = true;
        let doubtful = std::mem::take(&mut state.doubtful);
        drop(state);
        doubtful.into_keys().for_each(|hold| self.session.store.settle(hold, End::HandBack));
    }

    /// Hands back every job that is left, once the mesh has ended them all.
    pub fn close(&self) {
        let gate = std::mem::take(&mut self.state.lock().gate);
        gate.into_iter().for_each(|job| self.settle(job.hold, End::HandBack));
        let is_empty = |state: &State| state.holdings.is_empty() && state.settling == 0;
        self.settled.wait_for(CLEAN_UP_TIME, || is_empty(&self.state.lock()).then_some(()));
        let left: Vec<Hold> = self.state.lock().holdings.keys().copied().collect();
        left.into_iter().for_each(|hold| self.settle(hold, End::HandBack));
    }

    fn open_gate(&self) {
        let is_last_chance = |job: &Held| job.deaths > 0 && job.deaths + 1 == self.session.abilities.max_crashes;
        loop {
            let mut state = self.state.lock();
            let is_quiet = state.holdings.len() == state.gate.len();
            let is_next = |job: &Held| state.alone.is_none() && (is_quiet || !is_last_chance(job));
            let awaited = || state.gate.iter().position(|job| state.awaited.iter().any(|(id, _)| *id == job.id));
            let at = if state.gate.front().is_some_and(is_next) { Some(0) } else { awaited() };
            let Some(job) = at.and_then(|at| state.gate.remove(at)) else { return };
            state.alone = state.alone.or(Some(job.hold).filter(|_| is_last_chance(&job)));
            drop(state);
            self.begin(job);
        }
    }

    fn begin(&self, job: Held) {
        match job.deaths {
            0 => self.check_fence(job),
            _ => self.session.store.begin(job.hold, self.then(job, Feeder::check_fence)),
        }
    }

    fn check_fence(&self, job: Held) {
        match job.options.fence {
            None => self.launch(job),
            Some(_) => self.session.learn_epoch(self.then(job, Feeder::launch)),
        }
    }

    fn then(&self, job: Held, next: fn(&Feeder, Held)) -> Reply<()> {
        let feeder = self.me.clone();
        Reply::new(move |answer| match (feeder.upgrade(), answer) {
            (Some(feeder), Ok(())) => next(&feeder, job),
            (Some(feeder), Err(_)) => feeder.settle(job.hold, End::HandBack),
            (None, _) => {}
        })
    }

    fn launch(&self, held: Held) {
        let Some(shared) = self.session.shared.upgrade() else { return };
        let (hold, bytes, limit) = (held.hold, held.payload.len(), shared.settings.max_payload);
        let Some(handler) = self.state.lock().holdings.get(&hold).map(|holding| holding.handler) else { return };
        let options = options_of(&held, shared.handlers.get(handler).options.as_deref());
        let Held { payload, history, .. } = held;
        if options.deadline.is_some_and(|left| left.is_zero()) {
            return self.settle(hold, End::Done(Err(JobError::TimedOut), history));
        } else if bytes > limit {
            let refusal =
                format!("its payload of {bytes} bytes is past the `max_payload` of {limit} where it was to run");
            return self.settle(hold, End::Done(Err(JobError::failed(refusal)), history));
        }
        let (options, spent) = (Arc::new(options), history.attempts);
        let header = Header::new(handler, bytes as u32, Some(Arc::clone(&options))).with_spent(spent);
        let job: Follower = Task::record(header, payload);
        let jobs = [Arc::clone(&job) as JobRef];
        let mut state = self.state.lock();
        let is_needed = !state.awaited.is_empty();
        let holding = state.holdings.get_mut(&hold).filter(|holding| !holding.is_withdrawn);
        let Some(holding) = holding.filter(|_| shared.intake.admit_held(&jobs[0], spent > 0, is_needed)) else {
            drop(state);
            return self.settle(hold, End::HandBack);
        };
        holding.job = Some(JobRef::clone(&jobs[0]));
        drop(state);
        let feeder = self.me.clone();
        job.work.slot().call_back(Box::new(move |outcome| {
            if let Some(feeder) = feeder.upgrade() {
                feeder.settle(hold, end_of(outcome, &options, history));
            }
        }));
        if is_needed {
            self.hurry(&shared, hold);
        }
        routing::launch(&shared, jobs);
    }

    /// While workers wait for the store's jobs, any of those may stand in their way, so stand-ins take them all. One that
    /// is itself awaited may also have the place that its waiter has under a cap.
    fn hurry(&self, shared: &Shared, hold: Hold) {
        let mut guard = self.state.lock();
        let state = &mut *guard;
        let Some(Holding { id, handler, job: Some(job), is_awaited, wait, .. }) = state.holdings.get_mut(&hold) else {
            return;
        };
        if wait.is_none() {
            shared.waits.begin(wait.insert(Wait { job: JobRef::clone(job), runs: Runs::Here, node: Holder::NOBODY }));
        }
        let is_newly_awaited = !*is_awaited && state.awaited.iter().any(|(other, _)| other == id);
        let Some(cap) = shared.handlers.get(*handler).cap.as_ref().filter(|_| is_newly_awaited) else { return };
        *is_awaited = true;
        let next = cap.set_awaited(job, true);
        drop(guard);
        routing::route_each(shared, next.into_iter().collect());
    }

    fn settle(&self, hold: Hold, end: End) {
        let mut state = self.state.lock();
        let Some(Holding { id, handler, job, is_withdrawn, is_awaited, wait }) = state.holdings.remove(&hold) else {
            return;
        };
        state.counts.entry(handler).and_modify(|count| *count -= 1);
        state.alone.take_if(|alone| *alone == hold);
        state.settling += 1;
        let end = match end {
            _ if is_withdrawn => Some(End::Forget),
            end if !is_stop_signal(&end) => Some(end),
            _ if state.expects_stop => Some(End::HandBack),
            end => {
                state.doubtful.insert(hold, (id, handler, end));
                None
            }
        };
        drop(state);
        if let Some(shared) = self.session.shared.upgrade() {
            wait.iter().for_each(|wait| shared.waits.end(wait));
            if let Some((job, cap)) = job.filter(|_| is_awaited).zip(shared.handlers.get(handler).cap.as_ref()) {
                cap.set_awaited(&job, false);
            }
            if end.is_none() {
                let feeder = self.me.clone();
                shared
                    .timer
                    .set_task(STOP_SIGNAL_LEAD, move || feeder.upgrade().iter().for_each(|me| me.end_doubt(hold)));
            }
        }
        self.open_gate();
        match end {
            Some(end) => self.tell_store(hold, id, handler, end),
            None => self.session.store.wake(),
        }
        self.state.lock().settling -= 1;
        self.settled.notify();
    }

    fn end_doubt(&self, hold: Hold) {
        let doubtful = self.state.lock().doubtful.remove(&hold);
        doubtful.into_iter().for_each(|(id, handler, end)| self.tell_store(hold, id, handler, end));
    }

    fn tell_store(&self, hold: Hold, id: JobId, handler: u16, end: End) {
        if let End::Done(Err(error), _) = &end {
            self.session.report_failure(id, handler, error);
        }
        self.session.store.settle(hold, end);
    }
}
