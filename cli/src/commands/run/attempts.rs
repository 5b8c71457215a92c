//! Has the mesh run a task once, and says how that ended.

use std::io;
use std::sync::Arc;

use crossbeam_channel::Sender;
use parking_lot::Mutex;
use rootmesh_core::{Canceller, Error, Job, JobError, Mesh, Program};

use super::chaos::Chaos;
use super::command::Command;
use super::output::{Capture, Channel};
use super::task::Task;

/// The name of the handler of `--worker`.
pub const WORKER: &str = "worker";
/// What the job log has for a time-out in GNU parallel, and for a command that could not start in a shell.
const TIMED_OUT: (i32, i32) = (-1, SIGTERM);
const SIGTERM: i32 = 15;
const NOT_STARTED: i32 = 127;

pub enum Ending {
    Succeeded,
    Failed(Failure),
    /// We ended it, to halt.
    Stopped,
    /// The mesh was shut down under it.
    Interrupted,
}

pub struct Failure {
    pub cause: String,
    pub status: i32,
    pub signal: i32,
}

pub struct Runner {
    /// With the options of each job.
    pub mesh: Mesh,
    pub has_worker: bool,
    pub chaos: Option<Arc<Chaos>>,
    /// Hears of each task's end, by its number.
    pub endings: Sender<(u64, Ending)>,
}

impl Runner {
    pub fn start(&self, task: &Task, command: &Command, capture: &Arc<Mutex<Capture>>) -> Result<Canceller, Error> {
        let (number, endings, capture) = (task.number, self.endings.clone(), Arc::clone(capture));
        if self.has_worker {
            let ticket = self.mesh.submit(WORKER, task.joined_by(b'\t'))?;
            let canceller = ticket.canceller();
            ticket.on_done(move |reply| {
                let outcome = reply.map(|reply| capture.lock().take_reply(&reply));
                let _ = endings.send((number, ending_of(outcome, 1)));
            });
            return Ok(canceller);
        }
        let pending = Arc::new(Pending { number, endings, capture, state: Mutex::default() });
        let (own, chaos) = (Arc::clone(&pending), self.chaos.clone());
        let (program, name) = (command.program(), command.words[0].to_string_lossy().into_owned());
        let ticket = self.mesh.submit_fn(move |job| {
            if let Some(chaos) = &chaos {
                chaos.handle_start(job);
            }
            own.attempt(job, &program, &name);
        })?;
        let (id, canceller, chaos) = (ticket.id(), ticket.canceller(), self.chaos.clone());
        ticket.on_done(move |outcome| {
            if let Some(chaos) = chaos {
                chaos.handle_done(id);
            }
            let mut state = pending.state.lock();
            state.outcome = Some(outcome);
            pending.report_if_over(&mut state);
        });
        Ok(canceller)
    }
}

/// `status` is that of a job that failed by its own account.
fn ending_of(outcome: Result<(), JobError>, status: i32) -> Ending {
    let (cause, (status, signal)) = match outcome {
        Ok(()) => return Ending::Succeeded,
        Err(JobError::Cancelled) => return Ending::Stopped,
        Err(JobError::ShutDown) => return Ending::Interrupted,
        // Its error output is shown apart.
        Err(JobError::Crashed { attempts, cause, signal, exit_code, .. }) => {
            let status = exit_code.filter(|&code| code != 0).unwrap_or(signal.is_none().into());
            (JobError::crashed(attempts, cause), (status, signal.unwrap_or(0)))
        }
        Err(JobError::TimedOut) => (JobError::TimedOut, TIMED_OUT),
        Err(error) => (error, (status, 0)),
    };
    Ending::Failed(Failure { cause: cause.to_string(), status, signal })
}

/// A command that is under way. A time-out is known before the command has ended, so its ending waits for both.
struct Pending {
    number: u64,
    endings: Sender<(u64, Ending)>,
    /// Its lock may be held for as long as our reader takes, so the outcome never waits for it.
    capture: Arc<Mutex<Capture>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    running: u32,
    status: Option<i32>,
    outcome: Option<Result<(), JobError>>,
}

impl Pending {
    fn attempt(&self, job: &Job<'_>, program: &Program, name: &str) {
        // A run that has lost its node must not replace the output of a later one, nor begin after the ending.
        let (mut capture, mut state) = (self.capture.lock(), self.state.lock());
        if job.is_cancelled() {
            return;
        }
        state.running += 1;
        drop(state);
        let run = capture.begin();
        drop(capture);
        let status = run
            .ok_or_else(no_room)
            .and_then(|run| job.run_program(program, Channel::BOTH.map(|channel| self.tap(run, channel))));
        let mut state = self.state.lock();
        // So the mesh, and with it the trace, knows that the line has failed.
        match status.map(|status| status.code()) {
            Ok(Some(0) | None) => {}
            Ok(Some(code)) => {
                state.status = Some(code);
                job.fail(format!("exited with status {code}"));
            }
            Err(cause) => job.fail(format!("{}: {cause}", name.escape_debug())),
        }
        state.running -= 1;
        self.report_if_over(&mut state);
    }

    fn tap(&self, run: u64, channel: Channel) -> Tap {
        let capture = Arc::clone(&self.capture);
        Box::new(move |bytes| if capture.lock().take(run, channel, bytes) { Ok(()) } else { Err(no_room()) })
    }

    fn report_if_over(&self, state: &mut State) {
        if let Some(outcome) = state.outcome.take_if(|_| state.running == 0) {
            let _ = self.endings.send((self.number, ending_of(outcome, state.status.unwrap_or(NOT_STARTED))));
        }
    }
}

type Tap = Box<dyn FnMut(&[u8]) -> io::Result<()> + Send>;

/// The capture has the cause.
fn no_room() -> io::Error {
    io::Error::other("its output cannot be written")
}
