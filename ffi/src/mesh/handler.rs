//! Handlers with settings of their own: functions with state, commands and worker processes.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::sync::Arc;
use std::time::Duration;

use rootmesh_core::{Handler, HandlerError, Job, JobOptions, Program, serve_as_worker};

use super::job::{NO_STATE, rootmesh_job, rootmesh_job_fn, run};
use super::options::rootmesh_options;
use crate::arguments::{Text, UserData, change, duration, free, give_handle, need, rootmesh_destructor};
use crate::status::{Answer, Failure, guard, rootmesh_status};

/// Builds one worker's state, on that worker's thread, before the first `job` that it runs for the handler. If it fails
/// it must leave nothing to destroy; that job then fails, and the next one tries again.
pub type rootmesh_state_fn =
    Option<extern "C" fn(job: &mut rootmesh_job, user_data: *mut c_void, state: &mut *mut c_void) -> rootmesh_status>;

#[derive(Clone)]
struct Function {
    code: extern "C" fn(&mut rootmesh_job, *mut c_void) -> rootmesh_status,
    data: Arc<UserData>,
    build_state: rootmesh_state_fn,
    destroy_state: rootmesh_destructor,
}

/// One worker's state. It keeps the handler's user data alive, since it may point into that.
type State = Option<(UserData, Arc<UserData>)>;

impl Function {
    #[inline]
    fn call(&self, state: *mut c_void, job: &Job<'_>) -> Result<Vec<u8>, HandlerError> {
        Ok(run(job, state, |job| (self.code)(job, self.data.pointer()))?.into_vec())
    }

    fn into_handler(self) -> Handler {
        let Some(build) = self.build_state else { return Handler::new(move |job| self.call(NO_STATE, job)) };
        let call = move |kept: &mut State, job: &Job<'_>| {
            let (state, _) = match kept {
                Some(built) => built,
                None => {
                    let mut state = NO_STATE;
                    run(job, NO_STATE, |job| build(job, self.data.pointer(), &mut state))?;
                    kept.insert((UserData::new(state, self.destroy_state), Arc::clone(&self.data)))
                }
            };
            self.call(state.pointer(), job)
        };
        Handler::with_state(|| Ok(None), call)
    }
}

#[derive(Clone)]
enum Kind {
    Function(Function),
    Command(Program),
    Process(Program),
}

/// What runs the jobs of one name, with its settings. rootmesh_config_attach_handler takes a copy.
#[derive(Clone)]
pub struct rootmesh_handler {
    kind: Kind,
    options: Option<JobOptions>,
    max_running: Option<usize>,
    global_max_running: Option<usize>,
    rate: Option<(usize, Duration)>,
}

impl rootmesh_handler {
    fn of(kind: Kind) -> rootmesh_handler {
        rootmesh_handler { kind, options: None, max_running: None, global_max_running: None, rate: None }
    }

    pub(super) fn function(function: rootmesh_job_fn, data: UserData) -> Answer<rootmesh_handler> {
        let (code, data) = (need(function, "function")?, Arc::new(data));
        Ok(Self::of(Kind::Function(Function { code, data, build_state: None, destroy_state: None })))
    }

    pub(super) fn check(&self) -> Answer {
        match &self.kind {
            Kind::Function(_) => Ok(()),
            Kind::Command(program) | Kind::Process(program) => Ok(program.check()?),
        }
    }

    pub(super) fn build(&self) -> Handler {
        let handler = match self.kind.clone() {
            Kind::Function(function) => function.into_handler(),
            Kind::Command(program) => Handler::command(program),
            Kind::Process(program) => Handler::process(program),
        };
        let handler = self.options.clone().into_iter().fold(handler, Handler::options);
        let handler = self.global_max_running.into_iter().fold(handler, Handler::global_max_running);
        let handler = self.rate.into_iter().fold(handler, |handler, (starts, period)| handler.rate(starts, period));
        self.max_running.into_iter().fold(handler, Handler::max_running)
    }

    pub(super) fn change_program(&mut self, with: impl FnOnce(Program) -> Answer<Program>) -> Answer {
        let (Kind::Command(program) | Kind::Process(program)) = &mut self.kind else {
            return Err(Failure::invalid("this setting is for a command or process handler, not for a function"));
        };
        *program = with(program.clone())?;
        Ok(())
    }
}

/// # Safety
/// `argv` is null, or an array of strings that ends with a null pointer.
unsafe fn program(argv: *const *const c_char) -> Answer<Program> {
    need((!argv.is_null()).then_some(()), "argv")?;
    // SAFETY: the caller's promise; nothing past the null pointer is read, and `Text` is laid out as a string pointer.
    let mut words = (0..).map(|at| unsafe { &*argv.add(at).cast::<Text>() }).take_while(|word| !word.is_null());
    let path = need(words.next(), "argv[0]")?.native("argv[0]")?;
    Ok(Program::new(path).args(words.map(|word| word.native("argv")).collect::<Answer<Vec<_>>>()?))
}

/// A handler that runs `function` on a worker's thread.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_handler_function(
    function: rootmesh_job_fn,
    user_data: *mut c_void,
    destructor: rootmesh_destructor,
    handler: Option<&mut MaybeUninit<*mut rootmesh_handler>>,
) -> rootmesh_status {
    let data = UserData::new(user_data, destructor);
    give_handle(handler, "handler", || rootmesh_handler::function(function, data))
}

/// A handler that starts a child process for each job, which reads the payload on standard input and writes the result
/// on standard output. `argv` ends with NULL, as for execvp. No shell is involved.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootmesh_handler_command(
    argv: *const *const c_char,
    handler: Option<&mut MaybeUninit<*mut rootmesh_handler>>,
) -> rootmesh_status {
    // SAFETY: the header requires such an array.
    give_handle(handler, "handler", || Ok(rootmesh_handler::of(Kind::Command(unsafe { program(argv) }?))))
}

/// A handler that keeps a child process running for each worker, such as one that calls rootmesh_worker_main. A child
/// that dies or hangs past a time-out is replaced. `argv` ends with NULL. A missing program is refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootmesh_handler_process(
    argv: *const *const c_char,
    handler: Option<&mut MaybeUninit<*mut rootmesh_handler>>,
) -> rootmesh_status {
    // SAFETY: the header requires such an array.
    give_handle(handler, "handler", || Ok(rootmesh_handler::of(Kind::Process(unsafe { program(argv) }?))))
}

/// Frees a handler. The configs that it was attached to keep their copies.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_handler_free(handler: Option<Box<rootmesh_handler>>) {
    free(handler);
}

/// Gives a function handler state for each worker, which rootmesh_job_state returns. A state stays on its worker's
/// thread, is built anew after a crash, and goes to `destroy` (which may be NULL) on that thread.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_handler_set_state(
    handler: Option<&mut rootmesh_handler>,
    build: rootmesh_state_fn,
    destroy: rootmesh_destructor,
) -> rootmesh_status {
    change(handler, "handler", |handler| {
        let Kind::Function(function) = &mut handler.kind else {
            return Err(Failure::invalid("only a function handler has state; a child process keeps its own"));
        };
        (function.build_state, function.destroy_state) = (Some(need(build, "build")?), destroy);
        Ok(())
    })
}

/// The options of its jobs, wherever they set none of their own.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_handler_set_options(
    handler: Option<&mut rootmesh_handler>,
    options: Option<&rootmesh_options>,
) -> rootmesh_status {
    change(handler, "handler", |handler| need(options, "options").map(|it| handler.options = Some(it.job.clone())))
}

/// At most this many of its jobs run at once. The others wait without holding a worker.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_handler_set_max_running(
    handler: Option<&mut rootmesh_handler>,
    jobs: usize,
) -> rootmesh_status {
    change(handler, "handler", |handler| {
        handler.max_running = Some(jobs);
        Ok(())
    })
}

/// At most this many of its jobs run at once in all the processes of a store together. The others wait without holding
/// a worker. Such a job must not wait for another of the same handler.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_handler_set_global_max_running(
    handler: Option<&mut rootmesh_handler>,
    jobs: usize,
) -> rootmesh_status {
    change(handler, "handler", |handler| {
        handler.global_max_running = Some(jobs);
        Ok(())
    })
}

/// At most `starts` of its attempts start in any `period`: with a store, in all of its processes together. The others
/// wait without holding a worker.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_handler_set_rate(
    handler: Option<&mut rootmesh_handler>,
    starts: usize,
    period: u64,
) -> rootmesh_status {
    change(handler, "handler", |handler| {
        handler.rate = Some((starts, duration(period)));
        Ok(())
    })
}

/// Makes this process the child of a process handler: it runs `function` for each request, on this thread, until its
/// input ends. Call it from `main`, and exit when it returns. From the call on, whatever the program prints goes to
/// standard error and cannot spoil the replies. Load libraries before the call. A job has the host's id, uid, key and
/// attempt here, and its node is 0. With rootmesh_handler_set_extended_frames, rootmesh_job_deadline,
/// rootmesh_job_progress and rootmesh_job_fail_permanently work too.
///
/// It fails if no mesh started this process, if a request is cut short, or after rootmesh_job_crash.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_worker_main(function: rootmesh_job_fn, user_data: *mut c_void) -> rootmesh_status {
    guard(|| {
        let handler = rootmesh_handler::function(function, UserData::new(user_data, None))?;
        serve_as_worker(handler.build()).map_err(Failure::invalid)
    })
}
