//! The thread that takes the steps of the lease, and begins and ends this mesh's terms.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant, UNIX_EPOCH};

use parking_lot::Mutex;

use super::lease::{Lease, Step};
use super::reply::Answer;
use super::seam::Register;
use super::session::{Session, read_lease};
use super::timetable::Timetable;
use crate::mesh::control::supervisor::start_leader_tasks;
use crate::mesh::error::{Error, StoreError};
use crate::mesh::ids::Epoch;
use crate::mesh::leadership::Term;
use crate::mesh::state::Shared;

/// How long leader tasks get to return before the lease is handed back.
const GRACE: Duration = Duration::from_secs(1);
/// How long handing it back may take.
const FAREWELL: Duration = Duration::from_secs(2);
/// How long a new leader has to take up its schedules, before a follower warns of those that it has not.
const TIME_TO_TAKE_UP: Duration = Duration::from_secs(3);

pub(super) struct Candidate {
    session: Arc<Session>,
    pub lease: Mutex<Lease>,
    pub has_hint: AtomicBool,
    pub has_left: AtomicBool,
}

impl Candidate {
    /// Reads the lease once, so that the mesh knows the epoch from the start.
    pub fn new(session: Arc<Session>, stands: bool) -> Result<Candidate, Error> {
        let lease = Lease::new(session.abilities.member.clone(), session.abilities.lease, stands, Instant::now());
        let candidate = Candidate { session, lease: Mutex::new(lease), has_hint: false.into(), has_left: false.into() };
        candidate.take(Step::Read, || true).map(|()| candidate)
    }

    pub fn run(&self, shared: &Arc<Shared>, timetable: &Timetable) {
        let (mandate, mut term) = (&self.session.mandate, None);
        let (mut has_warned, mut unchecked) = (false, None::<(Epoch, Option<Instant>)>);
        while !mandate.is_closed() {
            self.follow_lease(shared, &mut term);
            match self.poll_step() {
                Step::Sleep { until } => {
                    let is_over = || term.as_ref().is_some_and(Term::has_ended);
                    let news = || (mandate.is_closed() || self.has_hint.load(SeqCst) || is_over()).then_some(());
                    shared.changed.wait_for(until.saturating_duration_since(Instant::now()), news);
                    self.check_schedules(timetable, &mut unchecked);
                }
                step => match self.take(step, || !mandate.is_closed() && self.outlasts(term.as_ref())) {
                    Err(cause) if cause != Error::ShutDown && !std::mem::replace(&mut has_warned, true) => {
                        log::warn!("the lease is held up: {cause}");
                    }
                    taken => has_warned &= taken.is_err(),
                },
            }
        }
        self.hand_back(shared);
        self.has_left.store(true, SeqCst);
        shared.changed.notify();
    }

    /// Wakes the tasks of a term that has lapsed while the store was silent. The answer is still wanted.
    fn outlasts(&self, term: Option<&Term>) -> bool {
        term.into_iter().filter(|term| term.has_ended()).for_each(Term::end);
        true
    }

    fn poll_step(&self) -> Step {
        let holder = self.lease.lock().holder().map(str::to_owned);
        let has_died = holder.is_some_and(|holder| self.session.store.has_died(&holder));
        let (mut lease, now) = (self.lease.lock(), Instant::now());
        if self.has_hint.swap(false, SeqCst) {
            lease.handle_hint(now);
        }
        if has_died {
            lease.handle_holder_died(now);
        }
        lease.poll_step(now, UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64)
    }

    fn take(&self, step: Step, wanted: impl FnMut() -> bool) -> Result<(), Error> {
        let store = &self.session.store;
        let taken = match step {
            Step::Read => Answer::to(|reply| store.read(&Register::Lease, reply)).wait_while(wanted).map(|stored| {
                let (revision, value) = stored.unwrap_or_default();
                self.lease.lock().handle_read(revision, read_lease(value), Instant::now());
                true
            }),
            Step::Write { record, after } => {
                let value = serde_json::to_value(record).map_err(StoreError::unavailable)?;
                let written = Answer::to(|reply| store.swap(&Register::Lease, after, value, reply)).wait_while(wanted);
                written.map(|revision| {
                    revision.map(|revision| self.lease.lock().handle_written(revision, Instant::now())).is_some()
                })
            }
            Step::Sleep { .. } | Step::Stop => Ok(true),
        };
        if taken != Ok(true) {
            self.lease.lock().handle_failure(Instant::now());
        }
        taken.map(drop)
    }

    /// Makes the mesh's term that of the lease.
    fn follow_lease(&self, shared: &Arc<Shared>, term: &mut Option<Term>) {
        let Session { mandate, abilities, .. } = &*self.session;
        let mut lease = self.lease.lock();
        let (held, seen) = (lease.term(Instant::now()), lease.epoch());
        let is_held = |term: &Term| !term.has_ended() && held.is_some_and(|(epoch, _)| epoch == term.epoch());
        if let Some(ended) = term.take_if(|term| !is_held(term)) {
            if held.is_some_and(|(epoch, _)| epoch == ended.epoch()) {
                lease.handle_term_ended();
            }
            drop(lease);
            ended.end();
            log::warn!("{} no longer leads: epoch {} has ended", abilities.member, ended.epoch());
            return self.follow_lease(shared, term);
        }
        drop(lease);
        match (held, &term) {
            (Some((_, until)), Some(term)) => term.extend(until),
            (Some((epoch, until)), None) => {
                *term = mandate.begin(epoch, until, &shared.changed);
                let Some(term) = term else { return self.lease.lock().handle_term_ended() };
                log::info!("{} leads in epoch {epoch}", abilities.member);
                start_leader_tasks(shared, term);
            }
            (None, _) => mandate.handle_epoch(seen),
        }
    }

    /// Once in each term of another member. `unchecked` has that epoch, and when to look.
    fn check_schedules(&self, timetable: &Timetable, unchecked: &mut Option<(Epoch, Option<Instant>)>) {
        let (lease, now) = (self.lease.lock(), Instant::now());
        let Some(leader) = lease.leader(now).filter(|&leader| leader != self.session.abilities.member) else { return };
        let (leader, epoch) = (leader.to_owned(), lease.epoch());
        drop(lease);
        unchecked.take_if(|(checked, _)| *checked != epoch);
        let (_, due) = unchecked.get_or_insert((epoch, Some(now + TIME_TO_TAKE_UP)));
        if due.is_some_and(|due| due <= now) {
            let is_open = || !self.session.mandate.is_closed();
            *due = timetable.warn_of_strays(&leader, epoch, is_open).err().map(|_| now + TIME_TO_TAKE_UP);
        }
    }

    fn hand_back(&self, shared: &Shared) {
        shared.changed.wait_for(GRACE, || (!self.session.mandate.runs_tasks()).then_some(()));
        let end = Instant::now() + FAREWELL;
        self.lease.lock().handle_leaving(Instant::now());
        // Reading, writing, and once more both.
        for _ in 0..4 {
            let step = self.poll_step();
            if matches!(step, Step::Stop | Step::Sleep { .. }) || !self.session.store.status().connected {
                return;
            }
            let _ = self.take(step, || Instant::now() < end);
        }
    }
}
