//! Runs the jobs that a store gives this mesh, and tells the store how each attempt ended.
//!
//! A job that has seen a process die may have killed it, or only shared it with a job that did. So its last chance is
//! taken with no other job of the store beside it.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;

use super::followers::Follower;
use super::held::{end_of, is_stop_signal, options_of};
use super::holdings::{Holding, Holdings, Needed};
use super::limiter::Limiter;
use super::records::{End, Held, Hold};
use super::reply::Reply;
use super::seam::Room;
use super::session::Session;
use crate::mesh::dispatch::{outcome, routing};
use crate::mesh::error::JobError;
use crate::mesh::ids::{Holder, JobId};
use crate::mesh::job::{Header, JobRef};
use crate::mesh::state::{CLEAN_UP_TIME, Runs, Shared, Wait};
use crate::mesh::sync::Signal;

/// A service manager signals every process at once, so a child may die of it before its host has heard.
const STOP_SIGNAL_LEAD: Duration = Duration::from_millis(500);

#[derive(Default)]
struct State {
    holdings: Holdings,
    /// What a stop signal seems to have ended, until it is clear whether the host is stopping too.
    doubtful: HashMap<Hold, (JobId, u16, End)>,
    /// Holds that are gone from `holdings`, and that the store has yet to hear of.
    settling: usize,
    expects_stop: bool,
}

pub(super) struct Feeder {
    session: Arc<Session>,
    me: Weak<Feeder>,
    /// By handler.
    limiters: HashMap<u16, Arc<Limiter>>,
    state: Mutex<State>,
    settled: Signal,
}

impl Feeder {
    pub fn new(shared: &Shared, session: Arc<Session>) -> Arc<Feeder> {
        Arc::new_cyclic(|me: &Weak<Feeder>| {
            let limited =
                shared.handlers.iter().zip(0..=u16::MAX).filter(|(entry, _)| entry.handler.has_shared_limits());
            let limiters = limited.map(|(entry, number)| {
                let feeder = me.clone();
                let start = move |job| {
                    if let Some(feeder) = feeder.upgrade() {
                        feeder.handle_allowed(job);
                    }
                };
                (number, Limiter::new(&session, &entry.name, &entry.handler, start))
            });
            Feeder {
                limiters: limiters.collect(),
                session,
                me: me.clone(),
                state: Mutex::default(),
                settled: Signal::default(),
            }
        })
    }

    pub fn room(&self, shared: &Shared) -> Room {
        self.state.lock().holdings.room(shared, &self.session.abilities)
    }

    /// A worker has begun to wait for a job of the store, or with `false` has stopped.
    pub fn handle_awaited(&self, shared: &Shared, entry: Needed, begun: bool) {
        let mut state = self.state.lock();
        if !begun {
            let at = state.holdings.awaited.iter().position(|other| *other == entry);
            return at.into_iter().for_each(|at| _ = state.holdings.awaited.swap_remove(at));
        }
        state.holdings.awaited.push(entry);
        let concerned =
            state.holdings.by_hold.iter().filter(|(_, holding)| holding.id == entry.id || holding.wait.is_none());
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
        state.holdings.add(&job, handler);
        if job.deaths >= self.session.abilities.max_crashes {
            drop(state);
            let error = JobError::crashed(job.deaths, "the process that ran it died, or lost its store, each time");
            return self.settle(job.hold, End::Done(Err(error), job.history));
        }
        state.holdings.gate.push_back(job);
        drop(state);
        self.open_gate();
    }

    pub fn handle_withdrawn(&self, shared: &Shared, id: JobId) {
        let (mut state, mut concerned) = (self.state.lock(), Vec::new());
        for (&hold, holding) in state.holdings.by_hold.iter_mut().filter(|(_, holding)| holding.id == id) {
            holding.is_withdrawn = true;
            concerned.push((hold, holding.job.clone(), holding.is_limited));
        }
        drop(state);
        for (hold, job, is_limited) in concerned {
            match job {
                Some(job) => _ = outcome::abort(shared, &job, JobError::Cancelled),
                None if is_limited => self.settle(hold, End::Forget),
                None => {}
            }
        }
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
        let hand_back = |wanted: fn(&Holding) -> bool| {
            let state = self.state.lock();
            let holds: Vec<Hold> =
                state.holdings.by_hold.iter().filter(|(_, holding)| wanted(holding)).map(|(&hold, _)| hold).collect();
            drop(state);
            holds.into_iter().for_each(|hold| self.settle(hold, End::HandBack));
        };
        let gate = std::mem::take(&mut self.state.lock().holdings.gate);
        drop(gate);
        hand_back(|holding| holding.job.is_none());
        let is_empty = |state: &State| state.holdings.by_hold.is_empty() && state.settling == 0;
        self.settled.wait_for(CLEAN_UP_TIME, || is_empty(&self.state.lock()).then_some(()));
        hand_back(|_| true);
        self.limiters.values().for_each(|limiter| limiter.close());
    }

    fn open_gate(&self) {
        let is_last_chance = |job: &Held| job.deaths > 0 && job.deaths + 1 == self.session.abilities.max_crashes;
        loop {
            let mut state = self.state.lock();
            let holdings = &mut state.holdings;
            let Some(first) = holdings.gate.front() else { return };
            let is_quiet = holdings.by_hold.len() == holdings.gate.len();
            let at = if holdings.alone.is_none() && (is_quiet || !is_last_chance(first)) {
                Some(0)
            } else {
                let needed = self.session.shared.upgrade().map(|shared| holdings.needed(&shared)).unwrap_or_default();
                let may_be_input = holdings.lacks_step(&needed);
                holdings.gate.iter().position(|job| may_be_input || needed.iter().any(|needed| needed.id == job.id))
            };
            let Some(job) = at.and_then(|at| holdings.gate.remove(at)) else { return };
            holdings.alone = holdings.alone.or(Some(job.hold).filter(|_| is_last_chance(&job)));
            let limiter = holdings.by_hold.get(&job.hold).and_then(|holding| self.limiters.get(&holding.handler));
            holdings.set_limited(job.hold, limiter.is_some());
            drop(state);
            match limiter {
                Some(limiter) => limiter.handle_job(job),
                None => self.begin(job),
            }
        }
    }

    fn handle_allowed(&self, job: Held) {
        self.state.lock().holdings.set_limited(job.hold, false);
        self.begin(job);
        self.session.store.wake();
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
        let Some(handler) = self.state.lock().holdings.by_hold.get(&hold).map(|holding| holding.handler) else {
            return;
        };
        let mut options = options_of(&held, shared.handlers.get(handler).options.as_deref());
        options.heritage = self.session.heritages.lock().get(&held.uid).cloned();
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
        let job: Follower = crate::mesh::job::record(header, payload);
        let jobs = [Arc::clone(&job) as JobRef];
        let mut state = self.state.lock();
        let is_needed = !state.holdings.needed(&shared).is_empty();
        let holding = state.holdings.by_hold.get_mut(&hold).filter(|holding| !holding.is_withdrawn);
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
        let Some(Holding { id, handler, job: Some(job), is_awaited, wait, .. }) = state.holdings.by_hold.get_mut(&hold)
        else {
            return;
        };
        if wait.is_none() {
            shared.waits.begin(wait.insert(Wait {
                job: JobRef::clone(job),
                runs: Runs::Here,
                counts: false,
                node: Holder::NOBODY,
            }));
        }
        let is_newly_awaited = !*is_awaited && state.holdings.awaited.iter().any(|other| other.id == *id);
        let Some(cap) = shared.handlers.get(*handler).cap.as_ref().filter(|_| is_newly_awaited) else { return };
        *is_awaited = true;
        let next = cap.set_awaited(job, true);
        drop(guard);
        routing::route_each(shared, next.into_iter().collect());
    }

    fn settle(&self, hold: Hold, end: End) {
        let mut state = self.state.lock();
        let Some(Holding { id, handler, job, is_withdrawn, is_awaited, wait, .. }) = state.holdings.remove(hold) else {
            return;
        };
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
        self.limiters.get(&handler).into_iter().for_each(|limiter| limiter.handle_settled(hold));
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
