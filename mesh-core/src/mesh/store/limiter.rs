//! Holds a handler's jobs back until the store's members agree that they may start.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant, UNIX_EPOCH};

use parking_lot::Mutex;
use serde_json::Value;

use super::limits::{Limits, Plan};
use super::records::{Held, Hold};
use super::reply::Reply;
use super::seam::{Register, Revision};
use super::session::Session;
use crate::mesh::error::Error;
use crate::mesh::handlers::Handler;
use crate::mesh::state::TaskKey;
use crate::mesh::sync::Signal;

const TRY_AGAIN_AFTER: Duration = Duration::from_millis(250);
/// How long a member that leaves tries to give its places back.
const FAREWELL: Duration = Duration::from_secs(1);

struct State {
    limits: Limits,
    waiting: VecDeque<Held>,
    running: Vec<Hold>,
    /// Whether a round of reading and writing is under way, and whether another must follow it.
    round: Option<bool>,
    alarm: Option<TaskKey>,
}

pub(super) struct Limiter {
    session: Arc<Session>,
    register: Register,
    state: Mutex<State>,
    rested: Signal,
    start: Box<dyn Fn(Held) + Send + Sync>,
}

impl Limiter {
    pub fn new(
        session: &Arc<Session>,
        name: &str,
        handler: &Handler,
        start: impl Fn(Held) + Send + Sync + 'static,
    ) -> Arc<Limiter> {
        let abilities = &session.abilities;
        let limits = Limits::new(abilities.member.clone(), handler.global_max_running, handler.rate, abilities.lease);
        let state =
            Mutex::new(State { limits, waiting: VecDeque::new(), running: Vec::new(), round: None, alarm: None });
        let (session, register) = (Arc::clone(session), Register::Limits(name.to_owned()));
        Arc::new(Limiter { session, register, state, rested: Signal::default(), start: Box::new(start) })
    }

    pub fn handle_job(self: &Arc<Self>, job: Held) {
        self.state.lock().waiting.push_back(job);
        self.begin_round();
    }

    /// For a job that has run, and for one that need wait no longer.
    pub fn handle_settled(self: &Arc<Self>, hold: Hold) {
        let mut state = self.state.lock();
        state.running.retain(|&other| other != hold);
        let job = state.waiting.iter().position(|job| job.hold == hold).and_then(|at| state.waiting.remove(at));
        drop((state, job));
        self.begin_round();
    }

    pub fn close(&self) {
        self.rested.wait_for(FAREWELL, || self.state.lock().round.is_none().then_some(()));
    }

    fn begin_round(self: &Arc<Self>) {
        let mut state = self.state.lock();
        let is_under_way = state.round.is_some();
        state.round = Some(is_under_way);
        drop(state);
        if !is_under_way {
            self.read();
        }
    }

    fn read(self: &Arc<Self>) {
        let me = Arc::clone(self);
        self.session.store.read(&self.register, Reply::new(move |stored| me.handle_read(stored)));
    }

    fn handle_read(self: Arc<Self>, stored: Result<Option<(Revision, Value)>, Error>) {
        let (revision, value) = match stored {
            Ok(stored) => stored.unwrap_or_default(),
            Err(_) => return self.end_round(0, Some(TRY_AGAIN_AFTER)),
        };
        let (record, store) = (serde_json::from_value(value).unwrap_or_default(), &self.session.store);
        let time = (Instant::now(), UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64);
        let mut state = self.state.lock();
        let jobs = (state.running.len(), state.waiting.len());
        let Plan { record, starts, next } = state.limits.plan(record, jobs, |member| store.has_died(member), time);
        drop(state);
        let Some(value) = record.and_then(|record| serde_json::to_value(record).ok()) else {
            return self.end_round(0, next);
        };
        let me = Arc::clone(&self);
        let written = move |written| match written {
            Ok(Some(_)) => me.end_round(starts, next),
            Ok(None) => me.read(),
            Err(_) => me.end_round(0, Some(TRY_AGAIN_AFTER)),
        };
        store.swap(&self.register, revision, value, Reply::new(written));
    }

    fn end_round(self: &Arc<Self>, starts: usize, next: Option<Duration>) {
        let mut state = self.state.lock();
        let jobs: Vec<Held> = (0..starts).map_while(|_| state.waiting.pop_front()).collect();
        state.running.extend(jobs.iter().map(|job| job.hold));
        if let Some(shared) = self.session.shared.upgrade() {
            let me = Arc::downgrade(self);
            let alarm = next
                .map(|wait| shared.timer.set_task(wait, move || me.upgrade().iter().for_each(Limiter::begin_round)));
            std::mem::replace(&mut state.alarm, alarm).into_iter().for_each(|alarm| shared.timer.cancel_task(alarm));
        }
        let again = state.round.take() == Some(true);
        drop(state);
        jobs.into_iter().for_each(&self.start);
        if again {
            self.begin_round();
        }
        self.rested.notify();
    }
}
