//! How far running jobs say that they have got.

use std::collections::HashMap;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::mesh::ids::JobId;
use crate::mesh::job::{Claim, JobRef};

/// Below this length the table is never swept.
const SHORT: usize = 64;

/// How far a running job has got, in units of its own choosing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    /// What it has done.
    pub done: u64,
    /// What there is to do in all.
    pub total: u64,
}

#[derive(Default)]
struct State {
    /// By whether the job is a store's, and the id that its submitter knows.
    reports: HashMap<(bool, JobId), (JobRef, Claim, Progress)>,
    live_at_last_sweep: usize,
}

/// A report holds only while its attempt is the live one, so nobody has to take it out.
#[derive(Default)]
pub(crate) struct Reports(Mutex<State>);

impl Reports {
    pub fn set(&self, job: &JobRef, attempt: Claim, progress: Progress) {
        let state = &mut *self.0.lock();
        if state.reports.len() > SHORT + 2 * state.live_at_last_sweep {
            state.reports.retain(|_, (job, attempt, _)| job.claim() == *attempt);
            state.live_at_last_sweep = state.reports.len();
        }
        if job.claim() == attempt {
            state.reports.insert((job.label().is_some(), job.known_as()), (JobRef::clone(job), attempt, progress));
        }
    }

    pub fn get(&self, is_stored: bool, id: JobId) -> Option<Progress> {
        let state = self.0.lock();
        state.reports.get(&(is_stored, id)).filter(|(job, attempt, _)| job.claim() == *attempt).map(|report| report.2)
    }
}
