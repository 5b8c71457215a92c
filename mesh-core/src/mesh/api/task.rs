//! Typed tasks: a handler's name with the types of its input and its output, which travel as JSON.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::builder::Builder;
use super::context::JobContext;
use super::json::{self, decode};
use crate::mesh::dispatch::{Here, Running, take_off};
use crate::mesh::error::JobError;
use crate::mesh::handlers::Handler;
use crate::mesh::job::{Job, JobOptions, TaskError};

/// The name of a handler that takes an `In` and gives an `Out`. Both travel as JSON, so a job can as well come over HTTP
/// or from C, or be run by a worker process.
///
/// ```
/// use rootmesh_core::{Mesh, Task};
///
/// const LENGTH: Task<String, usize> = Task::new("length");
///
/// let mesh = Mesh::builder().task(LENGTH.run(|word, _job| Ok(word.len()))).start()?;
/// assert_eq!(mesh.job(LENGTH, "mesh").submit()?.wait()?, 4);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Task<In, Out> {
    name: &'static str,
    types: PhantomData<fn(In) -> Out>,
}

impl<In, Out> Task<In, Out> {
    /// The task of the handler called `name`.
    pub const fn new(name: &'static str) -> Task<In, Out> {
        Task { name, types: PhantomData }
    }

    /// Its handler's name.
    pub const fn name(self) -> &'static str {
        self.name
    }
}

impl<In: DeserializeOwned + 'static, Out: Serialize + 'static> Task<In, Out> {
    /// Has a function run the task on a worker's thread.
    pub fn run(
        self,
        function: impl Fn(In, &JobContext) -> Result<Out, TaskError> + Send + Sync + 'static,
    ) -> TaskHandler {
        self.handled_by(false, move |job, _, run, input| {
            let output = function(input, &JobContext::of(Arc::clone(&run)));
            if Arc::strong_count(&run) > 1 {
                job.run.has_bystanders.store(true, Ordering::Relaxed);
            }
            output.and_then(|output| encode(&output)).map_err(|error| fail(job, error))
        })
    }

    /// Has a future run the task, on the runtime of [`Builder::spawner`]. It holds no worker, and it is dropped when its
    /// job is cancelled, a time limit passes or its node dies. Without a spawner, the start fails.
    pub fn run_async<F>(self, function: impl Fn(In, JobContext) -> F + Send + Sync + 'static) -> TaskHandler
    where
        In: Send,
        F: Future<Output = Result<Out, TaskError>> + Send + 'static,
    {
        let function = Arc::new(function);
        self.handled_by(true, move |job, here, run, input| {
            let (function, context) = (Arc::clone(&function), JobContext::of(Arc::clone(&run)));
            take_off(job, here, run, move || function(input, context), encode);
            Err(JobError::Taken)
        })
    }

    fn handled_by(
        self,
        is_async: bool,
        code: impl Fn(&Job<'_>, &Here, Arc<Running>, In) -> Result<Vec<u8>, JobError> + Send + Sync + 'static,
    ) -> TaskHandler {
        let mut handler = Handler::of(false, move |_, job| {
            let unreadable =
                |cause| fail(job, TaskError::permanent(format!("the input of {} is wrong: {cause}", self.name)));
            let input = decode(job.payload()).map_err(unreadable)?;
            let here = Here::get().expect("a task runs on a worker");
            code(job, &here, Arc::new(Running::of(&here).expect("a worker has its job")), input)
        });
        handler.is_async = is_async;
        TaskHandler { name: self.name, handler }
    }
}

fn encode(output: &impl Serialize) -> Result<Vec<u8>, TaskError> {
    json::encode(output).map_err(|cause| TaskError::permanent(format!("its output is no JSON: {cause}")))
}

/// The error that is returned is dropped for the one that is recorded.
fn fail(job: &Job<'_>, error: TaskError) -> JobError {
    job.fail_as(error);
    JobError::Taken
}

impl<In, Out> Clone for Task<In, Out> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<In, Out> Copy for Task<In, Out> {}

impl<In, Out> fmt::Debug for Task<In, Out> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Task({:?})", self.name)
    }
}

/// So a task can stand wherever a builder takes a handler's name.
impl<In, Out> From<Task<In, Out>> for String {
    fn from(task: Task<In, Out>) -> String {
        task.name.to_owned()
    }
}

/// What runs a [`Task`], for [`Builder::task`].
#[derive(Debug)]
#[must_use]
pub struct TaskHandler {
    name: &'static str,
    pub(crate) handler: Handler,
}

impl TaskHandler {
    /// As [`Handler::options`].
    pub fn options(self, options: JobOptions) -> TaskHandler {
        TaskHandler { handler: self.handler.options(options), ..self }
    }

    /// As [`Handler::max_running`]. An async job keeps its place while it awaits, so it must not await its own task.
    pub fn max_running(self, jobs: usize) -> TaskHandler {
        TaskHandler { handler: self.handler.max_running(jobs), ..self }
    }

    /// As [`Handler::global_max_running`].
    pub fn global_max_running(self, jobs: usize) -> TaskHandler {
        TaskHandler { handler: self.handler.global_max_running(jobs), ..self }
    }

    /// As [`Handler::rate`].
    pub fn rate(self, starts: usize, period: Duration) -> TaskHandler {
        TaskHandler { handler: self.handler.rate(starts, period), ..self }
    }
}

impl Builder {
    /// Adds the handler of a task.
    pub fn task(self, task: TaskHandler) -> Builder {
        self.add_handler(task.name, task.handler)
    }
}
