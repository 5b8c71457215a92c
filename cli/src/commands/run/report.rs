//! What is written for one line, and how it is put together from the job's outcome and its command's output.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitStatus;

use crossbeam_channel::Sender;
use parking_lot::Mutex;
use rootmesh_core::JobError;

use crate::output::Blocking;

/// What a waiting line costs besides its text, roughly.
const LINE_BYTES: usize = 512;

#[derive(Default)]
pub struct Report {
    output: Vec<u8>,
    errors: Vec<u8>,
    /// The line that says why it failed.
    pub failure: Option<String>,
}

impl Report {
    pub fn failed(line: &str, cause: impl Display) -> Report {
        Report { failure: Some(format!("error: {line}: {cause}")), ..Report::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.bytes() == LINE_BYTES
    }

    pub fn bytes(&self) -> usize {
        LINE_BYTES + self.output.len() + self.errors.len() + self.failure.as_ref().map_or(0, String::len)
    }

    pub fn write(&self) -> io::Result<()> {
        let mut out = Blocking(io::stdout().lock());
        let written = out.write_all(&self.output).and_then(|()| out.flush());
        let mut errors = Blocking(io::stderr().lock());
        let _ = self.failure.as_ref().map(|failure| writeln!(errors, "{failure}"));
        let end: &[u8] = if self.errors.last().is_none_or(|&last| last == b'\n') { b"" } else { b"\n" };
        let _ = errors.write_all(&[&self.errors, end].concat());
        written
    }
}

/// A line's place in the order, and its report; none if the mesh was shut down under it.
pub type Finished = (u64, Option<Report>);

/// How a command ended, or why it could not run.
pub type Ending = Result<ExitStatus, String>;

/// A line that is under way. A time-out is known before the command has ended, so the report waits for both.
pub struct Pending {
    place: u64,
    line: String,
    finished: Sender<Finished>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    started: u32,
    running: u32,
    /// The output and error output of the latest run.
    written: [Vec<u8>; 2],
    outcome: Option<Result<(), JobError>>,
}

impl Pending {
    pub fn new(place: u64, line: String, finished: Sender<Finished>) -> Pending {
        Pending { place, line, finished, state: Mutex::default() }
    }

    /// Runs one attempt, which fills in what the command wrote. `is_live` says whether the job is still its own, so
    /// that a run which lost its node cannot replace the output of a later one.
    pub fn attempt(&self, is_live: impl Fn() -> bool, run: impl FnOnce(&mut [Vec<u8>; 2]) -> Ending) -> Ending {
        let mut state = self.state.lock();
        if !is_live() {
            return Err("its node died".to_owned());
        }
        (state.started, state.running) = (state.started + 1, state.running + 1);
        let (number, mut written) = (state.started, Default::default());
        drop(state);
        let ending = run(&mut written);
        let mut state = self.state.lock();
        state.running -= 1;
        if number == state.started {
            state.written = written;
        }
        self.report_if_over(&mut state);
        ending
    }

    pub fn handle_outcome(&self, outcome: Result<(), JobError>) {
        let mut state = self.state.lock();
        state.outcome = Some(outcome);
        self.report_if_over(&mut state);
    }

    fn report_if_over(&self, state: &mut State) {
        let Some(outcome) = state.outcome.take_if(|_| state.running == 0) else { return };
        let cause = match outcome {
            Ok(()) => None,
            Err(JobError::ShutDown) => return drop(self.finished.send((self.place, None))),
            Err(JobError::Crashed { attempts, cause, .. }) => Some(JobError::crashed(attempts, cause).to_string()),
            Err(error) => Some(error.to_string()),
        };
        let [output, errors] = std::mem::take(&mut state.written);
        let failure = cause.and_then(|cause| Report::failed(&self.line, cause).failure);
        let _ = self.finished.send((self.place, Some(Report { output, errors, failure })));
    }
}
