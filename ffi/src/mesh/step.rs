//! What follows a ticket, and how it hears of the outcome.

use std::sync::Arc;

use parking_lot::Mutex;
use rootmesh_core::{Gate, Job, JobError, Promise};

use super::job::Cause;

#[derive(Default)]
struct State {
    /// Gone once the step has been set off, or has failed with an input.
    gate: Option<Gate>,
    /// The inputs that have yet to succeed.
    missing: usize,
    has_run: bool,
    cause: Option<Arc<Cause>>,
}

/// What a function job shares with its ticket and its inputs. No user's destructor runs under its lock.
#[derive(Default)]
pub(crate) struct Step(Mutex<State>);

impl Step {
    pub fn failed(cause: Option<Arc<Cause>>) -> Step {
        Step(Mutex::new(State { cause, ..State::default() }))
    }

    /// Keeps `gate` shut until so many inputs, one at least, have succeeded.
    pub fn hold(&self, gate: Gate, inputs: usize) {
        let mut state = self.0.lock();
        (state.gate, state.missing) = (Some(gate), inputs);
    }

    /// Returns whether this run is the first.
    pub fn note_run(&self) -> bool {
        !std::mem::replace(&mut self.0.lock().has_run, true)
    }

    /// Keeps the cause of a failed run. That is checked under the lock, so a run on a dead node never overwrites the
    /// cause of a later one.
    pub fn note_failure(&self, job: &Job<'_>, mut cause: Option<Arc<Cause>>) {
        let mut state = self.0.lock();
        if !job.is_cancelled() {
            std::mem::swap(&mut state.cause, &mut cause);
        }
        drop(state);
    }

    pub fn cause(&self) -> Option<Arc<Cause>> {
        self.0.lock().cause.clone()
    }
}

/// A job that waits for a ticket's outcome.
pub(crate) enum Follower {
    Function(Arc<Step>),
    Named(Promise),
}

impl Follower {
    pub fn handle_result(self, result: &[u8]) {
        match self {
            Follower::Named(promise) => _ = promise.fulfil(Ok(result.to_vec())),
            Follower::Function(step) => {
                let mut state = step.0.lock();
                state.missing -= 1;
                let gate = if state.missing == 0 { state.gate.take() } else { None };
                drop(state);
                gate.into_iter().for_each(Gate::open);
            }
        }
    }

    pub fn handle_failure(self, error: &JobError, cause: Option<Arc<Cause>>) {
        match self {
            Follower::Named(promise) => _ = promise.fulfil(Err(error.clone())),
            Follower::Function(step) => {
                let mut state = step.0.lock();
                let Some(gate) = state.gate.take() else { return };
                state.cause = cause;
                drop(state);
                gate.fail(error.clone());
            }
        }
    }
}
