//! The alarms of a mesh, in the order that they are due. With none set, the timer thread sleeps for good.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::ids::{Epoch, Holder, JobId};
use super::job::{Claim, Header, JobRef};
use super::sync::{Condvar, Mutex, Ordering};

/// Nanoseconds since the mesh started.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Moment(pub u64);

impl Moment {
    pub fn after(self, wait: Duration) -> Moment {
        Moment(self.0.saturating_add(u64::try_from(wait.as_nanos()).unwrap_or(u64::MAX)))
    }

    /// When the delay of a job that has been launched is over.
    #[inline]
    pub fn release_of(job: &Header) -> Option<Moment> {
        job.option(|options| options.delay).map(|delay| Moment::acceptance_of(job).after(delay))
    }

    #[inline]
    pub fn deadline_of(job: &Header) -> Option<Moment> {
        let deadline = job.option(|options| options.deadline)?;
        Some(Moment::release_of(job).unwrap_or_else(|| Moment::acceptance_of(job)).after(deadline))
    }

    /// Zero if the job is not being timed.
    #[inline]
    pub fn acceptance_of(job: &Header) -> Moment {
        Moment(job.accepted.load(Ordering::Relaxed))
    }

    pub fn since(self, earlier: Moment) -> Duration {
        Duration::from_nanos(self.0.saturating_sub(earlier.0))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Alarm {
    /// The job's deadline has passed.
    Deadline(JobId),
    /// The job's delay or back-off is over.
    Release(JobId),
    /// This attempt has run for too long.
    Overrun(JobId, Claim),
    /// The job was told to stop a while ago. Has it?
    Stuck(JobId, Claim),
    /// This holder died a while ago.
    Resend(Holder),
    /// The election has taken too long.
    Election(Epoch),
    /// The time for draining is over.
    Shutdown,
}

#[derive(Default)]
struct State {
    alarms: BTreeMap<(Moment, Alarm), Option<JobRef>>,
    /// When the sleeping timer thread will wake by itself. Setting a later alarm need not disturb it.
    wakes_at: Option<Moment>,
    poked: bool,
    /// How many of the alarms are releases. A draining mesh asks after every job.
    releases: u64,
}

impl State {
    fn remove(&mut self, due: Moment, alarm: Alarm) -> Option<Option<JobRef>> {
        let job = self.alarms.remove(&(due, alarm))?;
        self.releases -= u64::from(matches!(alarm, Alarm::Release(_)));
        Some(job)
    }
}

pub(crate) struct Timer {
    start: Instant,
    state: Mutex<State>,
    changed: Condvar,
}

impl Timer {
    pub fn new() -> Timer {
        Timer { start: Instant::now(), state: Mutex::default(), changed: Condvar::new() }
    }

    pub fn now(&self) -> Moment {
        Moment(0).after(self.start.elapsed())
    }

    pub fn set(&self, due: Moment, alarm: Alarm, job: Option<&JobRef>) {
        let mut state = self.state.lock();
        let is_new = state.alarms.insert((due, alarm), job.cloned()).is_none();
        state.releases += u64::from(is_new && matches!(alarm, Alarm::Release(_)));
        if state.wakes_at.is_none_or(|wakes_at| due < wakes_at) {
            state.wakes_at = Some(due);
            self.changed.notify_one();
        }
    }

    pub fn set_after(&self, wait: Duration, alarm: Alarm, job: Option<&JobRef>) -> Moment {
        let due = self.now().after(wait);
        self.set(due, alarm, job);
        due
    }

    pub fn unset(&self, due: Moment, alarm: Alarm) {
        self.state.lock().remove(due, alarm);
    }

    /// Makes [`Timer::sleep`] return, to look at the state of the mesh and at the alarms again.
    pub fn poke(&self) {
        self.state.lock().poked = true;
        self.changed.notify_one();
    }

    /// Removes the earliest alarm, if it is due at `now`.
    pub fn take_due(&self, now: Moment) -> Option<(Alarm, Option<JobRef>)> {
        let mut state = self.state.lock();
        let &(due, alarm) = state.alarms.keys().next().filter(|(due, _)| *due <= now)?;
        Some((alarm, state.remove(due, alarm)?))
    }

    /// Whether `jobs` or more unfinished jobs have a delay or back-off that ends after `moment`.
    pub fn releases_after(&self, moment: Moment, jobs: u64) -> bool {
        let state = self.state.lock();
        let late = state.alarms.range((moment, Alarm::Shutdown)..).filter(|((_, alarm), job)| {
            matches!(alarm, Alarm::Release(_)) && job.as_ref().is_some_and(|job| !job.is_done())
        });
        state.releases >= jobs && late.count() as u64 >= jobs
    }

    /// Blocks until an alarm may be due, or until a poke.
    pub fn sleep(&self) {
        let mut state = self.state.lock();
        state.wakes_at = state.alarms.first_key_value().map(|((due, _), _)| *due);
        match state.wakes_at {
            _ if state.poked => {}
            Some(due) => _ = self.changed.wait_for(&mut state, due.since(self.now())),
            None => self.changed.wait(&mut state),
        }
        state.poked = false;
    }
}
