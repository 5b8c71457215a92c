//! The submitting side: it accepts jobs up to the bounds, and knows every one that is unfinished.
//!
//! Submitters count what comes in and workers count what is done, each on a cache line of their own. A submitter looks
//! at the workers' count only when its last look says that the mesh is full.

use std::ops::Range;

use event_listener::{Event, EventListener};

use super::bounds::{Bounds, Volume};
use super::registry::Root;
use super::timer::Moment;
use crate::mesh::error::Error;
use crate::mesh::ids::{Holder, JobId};
use crate::mesh::job::{JobList, JobRef};
use crate::mesh::node::Column;
use crate::mesh::settings::Settings;
use crate::mesh::sync::{AtomicBool, AtomicU64, AtomicUsize, CachePadded, Latch, LatchGuard, Ordering::SeqCst};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Phase {
    #[default]
    Open,
    /// Until `end`, accepted jobs may finish, and may submit the children that they need for that. A delay or back-off
    /// that ends after `horizon` is not waited for.
    Draining {
        end: Moment,
        horizon: Moment,
    },
    Closed,
}

/// Who submits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pass {
    Host,
    /// A job or callback, on one of the mesh's own threads.
    Insider,
    /// An insider that may exceed the bounds, because to wait for room could be to wait for itself.
    Overdraft,
}

#[derive(Default)]
struct State {
    phase: Phase,
    accepted: Volume,
    seen_done: Volume,
    /// In the order of their ids.
    unfinished: JobList,
    by_handler: Vec<u64>,
    /// How many of the accepted were later attempts of a store's jobs.
    repeats: u64,
    /// A copy of `root_group`, or nothing while the mesh starts or has no leaf. A leaf that has gone since has closed its
    /// list.
    roots: Vec<Root>,
}

impl State {
    #[inline]
    fn enter(&mut self, job: &JobRef) {
        self.accepted += Volume { jobs: 1, bytes: job.bytes.into() };
        job.set_id(JobId(self.accepted.jobs));
        self.unfinished.log(JobRef::clone(job), |job| !job.is_done());
    }

    #[cold]
    fn sweep(&self, column: &Column, leaf: Holder) {
        column.sweep(|ids| self.unfinished.among(ids).any(|job| job.claim().holder() == leaf));
    }
}

/// Jobs that have just been accepted. Until this is dropped the intake stays locked, so no other thread knows of them.
pub(crate) struct Entrance<'a> {
    state: LatchGuard<'a, State>,
    pub admitted: usize,
}

impl Entrance<'_> {
    #[inline]
    pub fn roots(&self) -> &[Root] {
        &self.state.roots
    }

    /// As [`Intake::record`].
    #[inline]
    pub fn record(&self, column: &Column, leaf: Holder, jobs: &[JobRef]) {
        if column.record(jobs) {
            self.state.sweep(column, leaf);
        }
    }
}

#[derive(Default)]
struct Done {
    jobs: AtomicU64,
    bytes: AtomicU64,
}

pub(crate) struct Intake {
    pub bounds: Bounds,
    state: CachePadded<Latch<State>>,
    done: CachePadded<Done>,
    /// A waiter counts itself and then looks for room; a finisher makes room and then looks for waiters. Both use
    /// `SeqCst`, so one of them sees the other. The same goes for `draining`.
    waiters: AtomicUsize,
    draining: AtomicBool,
    room: Event,
    ended: Event,
}

impl Intake {
    pub fn new(settings: &Settings, handlers: usize) -> Intake {
        let (done, waiters, draining, room, ended) = Default::default();
        let state = CachePadded::new(Latch::new(State { by_handler: vec![0; handlers], ..State::default() }));
        Intake { bounds: Bounds::of(settings), state, done, waiters, draining, room, ended }
    }

    /// Accepts as many of `jobs` as there is room for, and gives them their ids. That is at least one.
    #[inline]
    pub fn admit(&self, jobs: &[JobRef], pass: impl Fn() -> Pass) -> Result<Entrance<'_>, Error> {
        let mut state = self.state.lock();
        if state.phase != Phase::Open && (state.phase == Phase::Closed || pass() == Pass::Host) {
            return Err(Error::ShutDown);
        }
        for (admitted, job) in jobs.iter().enumerate() {
            if self.full(&state, job).is_some() {
                state.seen_done = Volume { bytes: self.done.bytes.load(SeqCst), jobs: self.done.jobs.load(SeqCst) };
                match self.full(&state, job) {
                    Some(_) if admitted > 0 => return Ok(Entrance { state, admitted }),
                    Some((limit, value)) if pass() != Pass::Overdraft => return Err(Error::Full { limit, value }),
                    _ => {}
                }
            }
            state.enter(job);
            state.by_handler[usize::from(job.handler)] += 1;
        }
        Ok(Entrance { state, admitted: jobs.len() })
    }

    /// As [`Intake::admit`], if it can tell at a glance that `job` is welcome.
    #[inline]
    pub fn admit_if_open(&self, job: &JobRef) -> Option<Entrance<'_>> {
        let mut state = self.state.lock();
        if state.phase != Phase::Open || self.full(&state, job).is_some() {
            return None;
        }
        state.enter(job);
        state.by_handler[usize::from(job.handler)] += 1;
        Some(Entrance { state, admitted: 1 })
    }

    /// Called under the registry's lock, after each change.
    pub fn publish(&self, roots: Vec<Root>) {
        let stale = std::mem::replace(&mut self.state.lock().roots, roots);
        drop(stale);
    }

    /// Records jobs that `leaf` has just been made the holder of. See [`Column::record`].
    #[inline]
    pub fn record(&self, column: &Column, leaf: Holder, jobs: &[JobRef]) {
        if column.record(jobs) {
            self.state.lock().sweep(column, leaf);
        }
    }

    pub fn held_among(&self, ids: impl Iterator<Item = Range<JobId>>, holder: Holder) -> Vec<JobRef> {
        let state = self.state.lock();
        ids.flat_map(|ids| state.unfinished.among(ids)).filter(|job| job.claim().holder() == holder).cloned().collect()
    }

    pub fn runs_any_on(&self, node: Holder) -> bool {
        self.state.lock().unfinished.iter().map(|job| job.claim()).any(|it| it.is_running() && it.holder() == node)
    }

    /// Accepts a job that the store has given out, whatever the bounds. A draining mesh takes it only if it `is_needed`.
    pub fn admit_held(&self, job: &JobRef, is_repeat: bool, is_needed: bool) -> bool {
        let mut state = self.state.lock();
        let admits = state.phase == Phase::Open || (is_needed && state.phase != Phase::Closed);
        if admits {
            state.enter(job);
            state.repeats += u64::from(is_repeat);
        }
        admits
    }

    /// The bound that `job` would break, as far as this side has seen.
    #[inline]
    fn full(&self, state: &State, job: &JobRef) -> Option<(&'static str, usize)> {
        let mut unfinished = state.accepted;
        unfinished -= state.seen_done;
        self.bounds.broken(unfinished, job.bytes.into())
    }

    /// Gives back the room of a job that is done. Returns whether the mesh is draining.
    #[inline]
    pub fn discharge(&self, bytes: u32) -> bool {
        if bytes > 0 {
            self.done.bytes.fetch_add(u64::from(bytes), SeqCst);
        }
        self.done.jobs.fetch_add(1, SeqCst);
        if self.waiters.load(SeqCst) > 0 {
            self.room.notify(1);
            self.ended.notify(usize::MAX);
        }
        self.is_draining()
    }

    #[inline]
    pub fn is_draining(&self) -> bool {
        self.draining.load(SeqCst)
    }

    /// Joins the queue for room. Listen, try again, and only then wait.
    pub fn queue_up(&self) -> RoomWaiter<'_> {
        self.waiters.fetch_add(1, SeqCst);
        RoomWaiter(self)
    }

    pub fn submitted(&self) -> u64 {
        self.state.lock().accepted.jobs
    }

    pub fn first_submissions(&self) -> u64 {
        let state = self.state.lock();
        state.accepted.jobs - state.repeats
    }

    /// The jobs that each handler has been given, but for a store's.
    pub fn submitted_by_handler(&self) -> Vec<u64> {
        self.state.lock().by_handler.clone()
    }

    /// It may have ended.
    pub fn find(&self, id: JobId) -> Option<JobRef> {
        self.state.lock().unfinished.find(id).cloned()
    }

    pub fn newest_where(&self, most: usize, wanted: impl Fn(&JobRef) -> bool) -> Vec<JobRef> {
        self.state.lock().unfinished.iter().rev().filter(|job| wanted(job)).take(most).cloned().collect()
    }

    pub fn unfinished(&self) -> u64 {
        let state = self.state.lock();
        state.accepted.jobs - self.done.jobs.load(SeqCst)
    }

    pub fn unfinished_where(&self, wanted: impl Fn(&JobRef) -> bool) -> Vec<JobRef> {
        self.state.lock().unfinished.iter().filter(|job| wanted(job)).cloned().collect()
    }

    /// Oldest first. Some may have ended.
    pub fn visit_unfinished(&self, visit: impl FnMut(&JobRef)) {
        self.state.lock().unfinished.iter().for_each(visit);
    }

    pub fn phase(&self) -> Phase {
        self.state.lock().phase
    }

    /// Stops taking the host's jobs. A second call can only bring the end nearer.
    pub fn drain_until(&self, end: Moment, horizon: Moment) {
        let mut state = self.state.lock();
        state.phase = match state.phase {
            Phase::Open => Phase::Draining { end, horizon },
            Phase::Draining { end: earlier, horizon: nearer } => {
                Phase::Draining { end: end.min(earlier), horizon: horizon.min(nearer) }
            }
            Phase::Closed => Phase::Closed,
        };
        drop(state);
        self.draining.store(true, SeqCst);
        self.room.notify(usize::MAX);
    }

    /// Stops taking any job, and gives up all that it has accepted.
    pub fn close(&self) -> impl Iterator<Item = JobRef> + use<> {
        let mut state = self.state.lock();
        state.phase = Phase::Closed;
        let jobs = state.unfinished.take();
        drop(state);
        self.room.notify(usize::MAX);
        jobs.into_iter()
    }
}

/// One submitter's place in the queue for room. Waiters are woken one at a time: each, as it goes, wakes the next.
pub(crate) struct RoomWaiter<'a>(&'a Intake);

impl RoomWaiter<'_> {
    /// For the end of any job, whoever else waits.
    pub fn listen_to_all(&self) -> EventListener {
        self.0.ended.listen()
    }

    pub fn listen(&self) -> EventListener {
        self.0.room.listen()
    }
}

impl Drop for RoomWaiter<'_> {
    fn drop(&mut self) {
        self.0.waiters.fetch_sub(1, SeqCst);
        self.0.room.notify(1);
    }
}
