//! What holds a step back until its inputs are there.

use std::sync::Weak;

use crate::mesh::dispatch::{cascade, outcome, routing};
use crate::mesh::error::JobError;
use crate::mesh::ids::JobId;
use crate::mesh::job::JobRef;
use crate::mesh::state::Shared;

/// Sets off one step, or ends it. Dropping it unused ends the step as cancelled.
#[doc(hidden)]
pub struct Gate {
    mesh: Weak<Shared>,
    step: Option<JobRef>,
}

impl Gate {
    /// `step` has been submitted. If its key stood for another job, or its group was cancelled, it has no id.
    pub(super) fn new(mesh: Weak<Shared>, step: JobRef) -> Gate {
        Gate { mesh, step: Some(step).filter(|step| step.id() != JobId(0)) }
    }

    /// Lets the step run.
    pub fn open(mut self) {
        if let Some((mesh, step)) = self.mesh.upgrade().zip(self.step.take()) {
            routing::launch_step(&mesh, &step);
        }
    }

    /// Ends the step with `error`.
    pub fn fail(mut self, error: JobError) {
        self.end(error);
    }

    fn end(&mut self, error: JobError) {
        if let Some((mesh, step)) = self.mesh.upgrade().zip(self.step.take()).filter(|(_, step)| !step.is_done()) {
            cascade(move || _ = outcome::abort(&mesh, &step, error));
        }
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        self.end(JobError::Cancelled);
    }
}
