//! The jobs that a worker has run one straight after another, and what it makes of their speed.

use std::time::{Duration, Instant};

use crate::mesh::sync;

/// More than a submitter needs for one job. So a lot that has gathered for this long per job is larger than the last.
const GATHER_PER_JOB: Duration = Duration::from_nanos(1500);

#[derive(Default)]
pub(super) struct Streak {
    jobs: u32,
    /// Only a streak that follows another is timed, so that a lone job touches no clock.
    began: Option<Instant>,
}

impl Streak {
    #[inline]
    pub fn count_job(&mut self) {
        self.jobs = self.jobs.saturating_add(1);
    }

    /// Whether its jobs were so short that one worker is faster at them than two.
    pub fn is_brisk(&self) -> bool {
        sync::are_brisk(self.jobs, self.began)
    }

    /// Leaves the pending lists alone for a moment, and begins the next streak.
    ///
    /// A worker that outruns its submitter would otherwise take each job singly, and slow that submitter down by snatching
    /// its cache lines. After a lone job it does not pause, and after a streak for [`sync::GATHER`] at most.
    pub fn let_jobs_gather(&mut self) {
        let jobs = std::mem::take(self).jobs;
        let pause = (GATHER_PER_JOB * jobs).min(sync::GATHER);
        if jobs > 1 && !pause.is_zero() {
            let start = Instant::now();
            while start.elapsed() < pause {
                sync::spin_loop();
            }
            self.began = Some(start + pause);
        }
    }
}
