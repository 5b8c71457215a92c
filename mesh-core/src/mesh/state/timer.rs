//! The alarms of a mesh, in the order that they are due. With none set, the timer thread sleeps for good.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant, SystemTime};

use crate::mesh::ids::{Epoch, Holder, JobId};
use crate::mesh::job::{Claim, Header, JobRef};
use crate::mesh::sync::{Condvar, Mutex, Ordering};

/// How often the watchdog looks at a mesh that has work.
const WATCH_EVERY: Duration = Duration::from_secs(1);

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
    /// This holder died `abandon_after` ago, and its runs have had their time to stop.
    Evict(Holder),
    /// This leaving node has seen its last future end, or its last worker has had its time to drop its state.
    Depart(Holder),
    /// The pause after this failed election is over.
    Reelection(Epoch),
    /// It is time for the watchdog to look.
    Watch,
    /// The election has taken too long.
    Election(Epoch),
    /// The rate of this handler allows another start.
    Rate(u16),
    /// The task of this number is due.
    Task(u64),
    /// The time for draining is over.
    Shutdown,
}

type Task = Box<dyn FnOnce() + Send>;

/// What cancels a task.
#[derive(Clone, Copy)]
pub(crate) struct TaskKey(Moment, u64);

#[derive(Default)]
struct State {
    tasks: BTreeMap<u64, Task>,
    last_task: u64,
    alarms: BTreeMap<(Moment, Alarm), Option<JobRef>>,
    /// When the sleeping timer thread will wake by itself. Setting a later alarm need not disturb it.
    wakes_at: Option<Moment>,
    /// The steps that wait for the jobs that they follow.
    steps: BTreeSet<JobId>,
    poked: bool,
    /// The one alarm of the elections.
    election: Option<(Moment, Alarm)>,
    /// When each job that is delayed or backing off is due.
    releases: BTreeMap<JobId, Moment>,
}

impl State {
    fn remove(&mut self, due: Moment, alarm: Alarm) -> Option<Option<JobRef>> {
        let job = self.alarms.remove(&(due, alarm))?;
        if let Alarm::Release(job) = alarm {
            self.releases.remove(&job);
        }
        Some(job)
    }
}

pub(crate) struct Timer {
    start: Instant,
    state: Mutex<State>,
    changed: Condvar,
    /// Whether an [`Alarm::Watch`] is set. A model checker need not see it.
    watching: AtomicBool,
}

impl Timer {
    pub fn new() -> Timer {
        Timer { start: Instant::now(), state: Mutex::default(), changed: Condvar::new(), watching: false.into() }
    }

    pub fn now(&self) -> Moment {
        Moment(0).after(self.start.elapsed())
    }

    pub fn set(&self, due: Moment, alarm: Alarm, job: Option<&JobRef>) {
        let mut state = self.state.lock();
        state.alarms.insert((due, alarm), job.cloned());
        if let Alarm::Release(job) = alarm {
            state.releases.insert(job, due);
        }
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

    /// Makes this the one alarm of the elections, unless it is so already.
    pub fn set_for_election(&self, wanted: Option<(Duration, Alarm)>) {
        let before = self.state.lock().election;
        if before.map(|(_, alarm)| alarm) != wanted.map(|(_, alarm)| alarm) {
            before.into_iter().for_each(|(due, alarm)| self.unset(due, alarm));
            let after = wanted.map(|(wait, alarm)| (self.set_after(wait, alarm, None), alarm));
            self.state.lock().election = after;
        }
    }

    /// Has the timer's thread run `task` after `wait`. It must not block.
    pub fn set_task(&self, wait: Duration, task: impl FnOnce() + Send + 'static) -> TaskKey {
        let mut state = self.state.lock();
        state.last_task += 1;
        let number = state.last_task;
        state.tasks.insert(number, Box::new(task));
        drop(state);
        TaskKey(self.set_after(wait, Alarm::Task(number), None), number)
    }

    pub fn cancel_task(&self, TaskKey(due, number): TaskKey) {
        self.unset(due, Alarm::Task(number));
        self.take_task(number);
    }

    pub fn take_task(&self, number: u64) -> Option<Task> {
        self.state.lock().tasks.remove(&number)
    }

    /// When each job that is delayed or backing off is due.
    pub fn release_times(&self) -> BTreeMap<JobId, Moment> {
        self.state.lock().releases.clone()
    }

    /// When `alarm` is due, if that is within `wait` from now.
    pub fn due_within(&self, wait: Duration, alarm: Alarm) -> Option<Moment> {
        let state = self.state.lock();
        let mut latest_first = state.alarms.range(..=(self.now().after(wait), alarm)).rev();
        latest_first.find(|((_, other), _)| *other == alarm).map(|((due, _), _)| *due)
    }

    pub fn instant_of(&self, moment: Moment) -> Option<Instant> {
        self.start.checked_add(moment.since(Moment(0)))
    }

    pub fn on_the_clock(&self, moment: Moment) -> SystemTime {
        let now = self.now();
        SystemTime::now() + moment.since(now) - now.since(moment)
    }

    pub fn hold_step(&self, job: JobId) {
        self.state.lock().steps.insert(job);
    }

    /// Returns whether it was held.
    pub fn free_step(&self, job: JobId) -> bool {
        self.state.lock().steps.remove(&job)
    }

    pub fn steps(&self) -> u64 {
        self.state.lock().steps.len() as u64
    }

    /// For a job that has ended while it waited.
    pub fn unset_release(&self, job: JobId) {
        let mut state = self.state.lock();
        state.steps.remove(&job);
        if let Some(&due) = state.releases.get(&job) {
            state.remove(due, Alarm::Release(job));
        }
    }

    /// The jobs that are delayed or backing off.
    pub fn releases(&self) -> u64 {
        self.state.lock().releases.len() as u64
    }

    /// Has the watchdog look soon. Whoever gives the mesh work calls this afterwards.
    #[inline]
    pub fn keep_watch(&self) {
        if !self.watching.load(Ordering::SeqCst) && !self.watching.swap(true, Ordering::SeqCst) {
            self.set_after(WATCH_EVERY, Alarm::Watch, None);
        }
    }

    /// The watchdog calls this before it looks for work, so that it either sees new work or is called again.
    pub fn end_watch(&self) {
        self.watching.store(false, Ordering::SeqCst);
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
        state.releases.len() as u64 >= jobs && late.count() as u64 >= jobs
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
