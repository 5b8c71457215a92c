//! What a task sees of its job.

use std::fmt;
use std::future::{pending, poll_fn};
use std::sync::{Arc, OnceLock};
use std::time::{Instant, SystemTime};

use super::handle::Mesh;
use crate::mesh::dispatch::{Running, Vigil};
use crate::mesh::handlers::{deadline_from_host, tell_host};
use crate::mesh::ids::{Epoch, JobId, JobUid};
use crate::mesh::job::Job;
use crate::mesh::observe::Progress;
use crate::mesh::state::{Alarm, Moment};

#[derive(Clone)]
enum Source {
    /// With the end of its attempt's `timeout`.
    Live(Arc<Running>, Option<Instant>),
    Test(Box<Pretence>),
}

#[derive(Clone)]
struct Pretence {
    uid: JobUid,
    key: Option<String>,
    attempt: u32,
    is_cancelled: bool,
    mesh: Arc<OnceLock<Mesh>>,
}

/// The job that a [task](crate::Task) is running. It is a cheap handle that a future can own.
#[derive(Clone)]
pub struct JobContext(Source);

impl JobContext {
    pub(super) fn of(run: Arc<Running>) -> JobContext {
        let overrun = run.job.option(|options| options.timeout).and_then(|timeout| Instant::now().checked_add(timeout));
        JobContext(Source::Live(run, overrun))
    }

    /// The context of a first attempt that belongs to no mesh, to call a task's function in a unit test.
    pub fn for_test() -> JobContext {
        let pretence =
            Pretence { uid: JobUid::random(), key: None, attempt: 1, is_cancelled: false, mesh: Arc::default() };
        JobContext(Source::Test(Box::new(pretence)))
    }

    /// For a [test's](JobContext::for_test) context: it is that of this attempt.
    pub fn with_attempt(self, attempt: u32) -> JobContext {
        self.pretend(|pretence| pretence.attempt = attempt)
    }

    /// For a [test's](JobContext::for_test) context: its job has this key.
    pub fn with_key(self, key: impl Into<String>) -> JobContext {
        self.pretend(|pretence| pretence.key = Some(key.into()))
    }

    /// For a [test's](JobContext::for_test) context: its job has been cancelled.
    pub fn with_cancellation(self) -> JobContext {
        self.pretend(|pretence| pretence.is_cancelled = true)
    }

    /// For a [test's](JobContext::for_test) context: this is its mesh. Otherwise it gets one that has no handlers.
    pub fn with_mesh(self, mesh: Mesh) -> JobContext {
        self.pretend(|pretence| pretence.mesh = Arc::new(mesh.into()))
    }

    fn pretend(mut self, change: impl FnOnce(&mut Pretence)) -> JobContext {
        if let Source::Test(pretence) = &mut self.0 {
            change(pretence);
        }
        self
    }

    fn run(&self) -> Result<&Arc<Running>, &Pretence> {
        match &self.0 {
            Source::Live(run, _) => Ok(run),
            Source::Test(pretence) => Err(pretence),
        }
    }

    /// As [`Job::id`].
    pub fn id(&self) -> JobId {
        self.run().map_or(JobId(1), |run| run.job.known_as())
    }

    /// As [`Job::uid`].
    pub fn uid(&self) -> JobUid {
        self.run().map_or_else(|pretence| pretence.uid, |run| run.job.uid(&run.shared.uids))
    }

    /// As [`Job::key`].
    pub fn key(&self) -> Option<&str> {
        self.run().map_or_else(|pretence| pretence.key.as_deref(), |run| run.job.options.as_deref()?.own_key())
    }

    /// As [`Job::attempt`].
    pub fn attempt(&self) -> u32 {
        self.run().map_or_else(|pretence| pretence.attempt, |run| run.claim.attempt())
    }

    /// As [`Job::fence`].
    pub fn fence(&self) -> Option<Epoch> {
        self.run().ok()?.job.epoch()
    }

    /// As [`Job::slot`].
    pub fn slot(&self) -> Option<SystemTime> {
        self.run().ok()?.job.option(|options| options.slot).map(|slot| slot.time)
    }

    /// When this attempt is stopped: at the end of its `timeout` or at the job's `deadline`, whichever comes first.
    pub fn deadline(&self) -> Option<Instant> {
        let Source::Live(run, overrun) = &self.0 else { return None };
        Moment::deadline_of(&run.job).and_then(|due| run.shared.timer.instant_of(due)).into_iter().chain(*overrun).min()
    }

    /// As [`Job::is_cancelled`]. It is true too once the attempt has ended.
    pub fn is_cancelled(&self) -> bool {
        self.run().map_or_else(|pretence| pretence.is_cancelled, |run| run.is_cancelled())
    }

    /// Resolves once [`JobContext::is_cancelled`] is true. An async task's own future is dropped then, so this is for
    /// what the task has spawned, or for a future that a blocking task runs.
    pub async fn cancelled(&self) {
        match self.run() {
            Ok(run) => {
                let mut vigil = Vigil::new(run);
                poll_fn(|context| vigil.poll_cancelled(context)).await;
            }
            Err(pretence) if pretence.is_cancelled => {}
            Err(_) => pending().await,
        }
    }

    /// Says how far the job has got, for [`Ticket::progress`](crate::Ticket::progress) and [`Mesh::find`] to show.
    pub fn progress(&self, done: u64, total: u64) {
        if let Ok(run) = self.run() {
            run.shared.progress.set(&run.job, run.claim, Progress { done, total });
        }
    }

    /// The job's mesh. What is submitted through it is this job's child. This handle does not keep the mesh alive.
    ///
    /// # Panics
    /// In a [test's](JobContext::for_test) context, if it has no mesh and none can be started.
    pub fn mesh(&self) -> Mesh {
        let start = || Mesh::builder().start().expect("a test's mesh starts");
        self.run().map_or_else(
            |pretence| pretence.mesh.get_or_init(start).clone(),
            |run| Mesh::inside(&run.shared, Some(Arc::clone(run))),
        )
    }
}

impl fmt::Debug for JobContext {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "JobContext(job {}, attempt {})", self.id(), self.attempt())
    }
}

impl Job<'_> {
    /// As [`JobContext::progress`]. It counts only on the job's own thread, and in a worker process only with
    /// [`extended_frames`](crate::Program::extended_frames).
    pub fn progress(&self, done: u64, total: u64) {
        match Running::behind(self) {
            Some(run) => run.shared.progress.set(&run.job, run.claim, Progress { done, total }),
            None => tell_host(Progress { done, total }),
        }
    }

    /// As [`JobContext::deadline`]. It is known wherever [`Job::progress`] counts.
    pub fn deadline(&self) -> Option<Instant> {
        let Some(Running { shared, job, claim, .. }) = Running::behind(self) else { return deadline_from_host() };
        let (timer, alarm) = (&shared.timer, Alarm::Overrun(job.id(), claim));
        // An alarm that is gone has rung.
        let overrun =
            job.option(|options| options.timeout).map(|time| timer.due_within(time, alarm).unwrap_or(timer.now()));
        timer.instant_of(Moment::deadline_of(&job).into_iter().chain(overrun).min()?)
    }
}
