//! A named handler and its settings.

use std::any::Any;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::command;
use super::lookout::Lookout;
use super::program::Program;
use super::rate::Rate;
use crate::mesh::error::{Error, HandlerError, JobError};
use crate::mesh::job::{Job, JobOptions, with_causes};

/// What one worker keeps for one handler between jobs.
pub(crate) type WorkerState = Option<Box<dyn Any>>;

type Code = Box<dyn Fn(&mut WorkerState, &Job<'_>) -> Result<Vec<u8>, JobError> + Send + Sync>;
type Load = Box<dyn Fn(&mut WorkerState) -> Result<(), JobError> + Send + Sync>;

/// What runs the jobs submitted under one name: bytes in, bytes out.
///
/// A function runs on a worker's thread. A panic there is survived, but a segfault ends the host, and a thread that
/// hangs cannot be killed. A [command](Handler::command) or a [process](Handler::process) can do both with no harm.
///
/// ```
/// use rootmesh_core::{Handler, JobOptions, Mesh, Program};
///
/// let sort = Handler::command(Program::new("sort")).max_running(2).options(JobOptions::new().attempts(1));
/// let mesh = Mesh::builder().add_handler("sort", sort).start()?;
/// assert_eq!(mesh.submit("sort", "b\na\n")?.wait()?, b"a\nb\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Handler {
    code: Code,
    pub(crate) keeps_state: bool,
    pub(crate) options: Option<JobOptions>,
    pub(crate) max_running: Option<usize>,
    pub(crate) global_max_running: Option<usize>,
    pub(crate) rate: Option<Rate>,
    /// Whether its code hands each attempt to a future.
    pub(crate) is_async: bool,
    /// Whether its code says when an attempt's `timeout` begins to count.
    pub(crate) starts_own_clock: bool,
    pub(crate) lookout: Option<Lookout>,
    /// Builds a worker's state ahead of its first job.
    pub(super) load: Option<Load>,
    /// Ends what it keeps for all workers, at the shutdown.
    pub(crate) close: Option<Box<dyn Fn() + Send + Sync>>,
    pub(super) processes: Option<usize>,
    /// Why no mesh can start with it.
    pub(super) problem: Option<Error>,
}

impl Handler {
    pub(crate) fn of(
        keeps_state: bool,
        code: impl Fn(&mut WorkerState, &Job<'_>) -> Result<Vec<u8>, JobError> + Send + Sync + 'static,
    ) -> Handler {
        let (options, max_running, global_max_running, rate) = Default::default();
        let (starts_own_clock, load, close, processes, problem) = Default::default();
        Handler {
            code: Box::new(code),
            keeps_state,
            options,
            max_running,
            global_max_running,
            rate,
            is_async: false,
            starts_own_clock,
            lookout: None,
            load,
            close,
            processes,
            problem,
        }
    }

    /// A function.
    pub fn new(function: impl Fn(&Job<'_>) -> Result<Vec<u8>, HandlerError> + Send + Sync + 'static) -> Handler {
        Handler::of(false, move |_, job| function(job).map_err(own_error))
    }

    /// A function with state for each worker, such as a decoder or a connection.
    ///
    /// `build` runs on a worker's thread before its first job of this handler, and so again after a crash. The state
    /// stays on that thread and is dropped there. If `build` fails, so does the job, and the next job tries again.
    pub fn with_state<S: 'static>(
        build: impl Fn() -> Result<S, HandlerError> + Send + Sync + 'static,
        function: impl Fn(&mut S, &Job<'_>) -> Result<Vec<u8>, HandlerError> + Send + Sync + 'static,
    ) -> Handler {
        let build = Arc::new(move || build().map_err(own_error));
        let early = Arc::clone(&build);
        let handler = Handler::of(true, move |kept, job| function(state_in(kept, &*build)?, job).map_err(own_error));
        Handler { load: Some(Box::new(move |kept| state_in(kept, &*early).map(drop))), ..handler }
    }

    /// A child process for each job, which gets the payload on standard input and answers on standard output.
    ///
    /// An exit status other than 0 is the job's own error, and death by a signal is a crash.
    pub fn command(program: Program) -> Handler {
        let (problem, program) = (program.check_settings(false).err(), program.for_handler());
        Handler { problem, ..Handler::of(false, move |_, job| command::run(&program, job)) }
    }

    /// The options of its jobs, wherever they set none of their own.
    pub fn options(mut self, options: JobOptions) -> Handler {
        self.options = Some(options);
        self
    }

    /// At most this many of its jobs run at once. The others wait without holding a worker. A run counts until its code
    /// returns, or for `abandon_after` past its cancellation. While it waits for a job, it lends its place to the jobs
    /// that workers wait for.
    pub fn max_running(mut self, jobs: usize) -> Handler {
        self.max_running = Some(jobs);
        self
    }

    /// At most this many of its jobs run at once in all the processes of a [store](crate::Builder::store) together. The
    /// others wait without holding a worker. Such a job must not wait for another of the same handler.
    pub fn global_max_running(mut self, jobs: usize) -> Handler {
        self.global_max_running = Some(jobs);
        self
    }

    /// At most this many of its attempts start in any `period`: with a [store](crate::Builder::store), in all of its
    /// processes together. The others wait without holding a worker.
    pub fn rate(mut self, starts: usize, period: Duration) -> Handler {
        self.rate = Some(Rate { starts, period });
        self
    }

    /// Whether the members of a store must agree before one of its jobs starts.
    pub(crate) fn has_shared_limits(&self) -> bool {
        self.global_max_running.is_some() || self.rate.is_some()
    }

    /// How many of its jobs may run at once in this process.
    pub(crate) fn most_running(&self) -> Option<usize> {
        self.max_running.into_iter().chain(self.global_max_running).chain(self.processes).min()
    }

    #[inline]
    pub(crate) fn call(&self, state: &mut WorkerState, job: &Job<'_>) -> Result<Vec<u8>, JobError> {
        let result = (self.code)(state, job)?;
        if result.len() > job.run.max_result { Err(command::too_large(job.run.max_result)) } else { Ok(result) }
    }
}

impl fmt::Debug for Handler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Handler");
        fields.field("options", &self.options).field("max_running", &self.max_running).finish_non_exhaustive()
    }
}

pub(super) fn state_in<S: 'static, E>(
    kept: &mut WorkerState,
    build: impl FnOnce() -> Result<S, E>,
) -> Result<&mut S, E> {
    if kept.is_none() {
        *kept = Some(Box::new(build()?));
    }
    Ok(kept.as_mut().and_then(|state| state.downcast_mut()).expect("a worker keeps each handler's state apart"))
}

fn own_error(error: HandlerError) -> JobError {
    JobError::failed(with_causes(&error))
}
