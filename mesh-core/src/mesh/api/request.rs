//! The one way to submit a task's job with options.

use std::borrow::{Borrow, Cow};
use std::fmt;
use std::marker::PhantomData;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::group::Group;
use super::handle::Mesh;
use super::json::encode_input;
use super::steps::Sources;
use super::task::Task;
use super::task_ticket::TaskTicket;
use crate::mesh::error::Error;
use crate::mesh::ids::{Epoch, JobId};
use crate::mesh::job::{JobOptions, Priority};

enum Source {
    Input(Result<Vec<u8>, Error>),
    Jobs(Sources),
}

/// A job of a [`Task`] that is about to be submitted. Set its options, and then call `submit`, `try_submit` or
/// `submit_async`.
#[must_use = "nothing is submitted until `submit`, `try_submit` or `submit_async` is called"]
pub struct JobRequest<'m, Out> {
    mesh: &'m Mesh,
    task: &'static str,
    source: Source,
    options: Option<JobOptions>,
    output: PhantomData<fn() -> Out>,
}

impl Mesh {
    /// A job of `task` with this input.
    pub fn job<In: Borrow<Input>, Input: Serialize + ?Sized, Out>(
        &self,
        task: Task<In, Out>,
        input: &Input,
    ) -> JobRequest<'_, Out> {
        self.request(task.name(), Source::Input(encode_input(input)))
    }

    /// A job of `task` whose input is the output of another job. It holds no thread until that is there. If that job
    /// fails, this one fails with the same error and does not run.
    ///
    /// With a store, the workflow outlives the process. A job can follow only those that were submitted before it, so
    /// none can wait for itself.
    ///
    /// ```
    /// use rootmesh_core::{Mesh, Task};
    ///
    /// const DOUBLE: Task<u64, u64> = Task::new("double");
    /// const SUM: Task<Vec<u64>, u64> = Task::new("sum");
    ///
    /// let mesh = Mesh::builder().task(DOUBLE.run(|n, _| Ok(2 * n))).task(SUM.run(|all, _| Ok(all.iter().sum()))).start()?;
    /// let parts = [mesh.job(DOUBLE, &1).submit()?, mesh.job(DOUBLE, &2).submit()?];
    /// let sum = mesh.after_all(parts, SUM).submit()?;
    /// assert_eq!(mesh.after(sum, DOUBLE).submit()?.wait()?, 12);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn after<In, Out>(&self, job: TaskTicket<In>, task: Task<In, Out>) -> JobRequest<'_, Out> {
        self.request(task.name(), Source::Jobs(Sources { tickets: vec![job.ticket], is_list: false }))
    }

    /// As [`Mesh::after`], for the outputs of many jobs, in their order.
    pub fn after_all<In, Out>(
        &self,
        jobs: impl IntoIterator<Item = TaskTicket<In>>,
        task: Task<Vec<In>, Out>,
    ) -> JobRequest<'_, Out> {
        let tickets = jobs.into_iter().map(|job| job.ticket).collect();
        self.request(task.name(), Source::Jobs(Sources { tickets, is_list: true }))
    }

    /// As [`Mesh::collect`], for a job of `task`. A job of another task is refused.
    pub fn collect_task<In, Out: DeserializeOwned>(
        &self,
        task: Task<In, Out>,
        id: JobId,
    ) -> Result<TaskTicket<Out>, Error> {
        let ticket = self.collect(id)?;
        match ticket.share().work.follows().and_then(|job| job.handler().map(str::to_owned)) {
            Some(other) if other != task.name() => Err(Error::OtherTask { id, task: task.name(), other }),
            _ => Ok(TaskTicket::new(ticket)),
        }
    }

    fn request<Out>(&self, task: &'static str, source: Source) -> JobRequest<'_, Out> {
        JobRequest { mesh: self, task, source, options: None, output: PhantomData }
    }
}

macro_rules! setters {
    ($($name:ident: $kind:ty,)*) => {$(
        #[doc = concat!("As [`JobOptions::", stringify!($name), "()`].")]
        pub fn $name(mut self, $name: $kind) -> Self {
            self.options = Some(self.options.unwrap_or_default().$name($name));
            self
        }
    )*};
}

impl<'m, Out: DeserializeOwned> JobRequest<'m, Out> {
    setters! {
        key: impl Into<String>,
        group: &Group,
        delay: Duration,
        priority: Priority,
        deadline: Duration,
        timeout: Duration,
        attempts: u32,
        backoff: Duration,
        max_backoff: Duration,
        jitter: bool,
        retry_on_error: bool,
        retry_on_timeout: bool,
        fence: Epoch,
    }

    /// As [`Mesh::submit`].
    pub fn submit(self) -> Result<TaskTicket<Out>, Error> {
        let (mesh, task, source) = self.into_parts();
        let ticket = match source {
            Source::Input(input) => mesh.submit(task, input?),
            Source::Jobs(jobs) => mesh.submit_after(task, jobs, true),
        };
        ticket.map(TaskTicket::new)
    }

    /// As [`Mesh::try_submit`].
    pub fn try_submit(self) -> Result<TaskTicket<Out>, Error> {
        let (mesh, task, source) = self.into_parts();
        let ticket = match source {
            Source::Input(input) => mesh.try_submit(task, input?)?,
            Source::Jobs(jobs) => mesh.submit_after(task, jobs, false)?,
        };
        Ok(TaskTicket::new(ticket))
    }

    /// As [`Mesh::submit_async`].
    pub async fn submit_async(self) -> Result<TaskTicket<Out>, Error> {
        let (mesh, task, source) = self.into_parts();
        let ticket = match source {
            Source::Input(input) => mesh.submit_async(task, input?).await?,
            Source::Jobs(jobs) => mesh.submit_after_async(task, jobs).await?,
        };
        Ok(TaskTicket::new(ticket))
    }

    fn into_parts(self) -> (Cow<'m, Mesh>, &'static str, Source) {
        let mesh = self.options.map_or(Cow::Borrowed(self.mesh), |options| Cow::Owned(self.mesh.with(options)));
        (mesh, self.task, self.source)
    }
}

impl<Out> fmt::Debug for JobRequest<'_, Out> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JobRequest").field("task", &self.task).field("options", &self.options).finish_non_exhaustive()
    }
}
