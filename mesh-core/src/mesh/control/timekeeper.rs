//! The mesh's one timer thread. It serves resends, deadlines and back-off, and in the end takes the mesh down.

use std::sync::Arc;

use super::supervisor::STAFF_STACK;
use crate::mesh::dispatch::{Here, Seat};
use crate::mesh::error::{Error, JobError};
use crate::mesh::ids::JobId;
use crate::mesh::job::{Claim, JobRef};
use crate::mesh::shared::Shared;
use crate::mesh::sync::Ordering;
use crate::mesh::timer::Alarm;

pub(crate) fn start_timer(shared: &Arc<Shared>) -> Result<(), Error> {
    let mesh = Arc::clone(shared);
    let body = move || Here::enter(&mesh, Seat::Staff, || keep_time(&mesh));
    shared.roster.spawn("rm-timer".to_owned(), STAFF_STACK, Arc::default(), body)
}

pub(super) fn keep_time(shared: &Shared) {
    while !shared.has_drained() {
        shared.timer.sleep();
        let now = shared.timer.now();
        while let Some((alarm, job)) = shared.timer.take_due(now) {
            shared.handle_alarm(alarm, job);
        }
    }
    shared.tear_down();
}

impl Shared {
    pub fn handle_alarm(&self, alarm: Alarm, job: Option<JobRef>) {
        match (alarm, job) {
            (Alarm::Deadline(_), Some(job)) => _ = self.abort(&job, JobError::TimedOut),
            (Alarm::Release(_), Some(job)) => self.route([job]),
            (Alarm::Overrun(_, attempt), Some(job)) => self.overrun(&job, attempt),
            (Alarm::Stuck(job, attempt), _) => self.abandon_if_stuck(job, attempt),
            // Only a job whose holder is dead is sent again: a slow job is not a lost one.
            (Alarm::Resend(dead), _) => {
                let lost = self.intake.unfinished_where(|job| job.claim().holder() == dead);
                self.recover(dead, lost.into_iter(), true);
            }
            (Alarm::Election(epoch), _) => {
                let cause = format!("it had not ended after {:?}", self.settings.election_timeout);
                self.change(|registry| registry.office.fail(epoch, cause));
            }
            _ => {}
        }
    }

    fn abandon_if_stuck(&self, job: JobId, attempt: Claim) {
        let Some(node) = self.registry.read().living(attempt.holder()).cloned() else { return };
        if node.life.is_ending_child_of(job) {
            let pause = self.settings.abandon_after.max(std::time::Duration::from_millis(10));
            self.timer.set_after(pause, Alarm::Stuck(job, attempt), None);
            return;
        }
        let workers = node.workers.lock().clone();
        let number = u64::from(attempt.attempt());
        let stuck = workers
            .iter()
            .find(|worker| worker.duty.task() == job.0 && worker.attempt.load(Ordering::Relaxed) == number);
        let Some(worker) = stuck else { return };
        if self.roster.abandoned() >= self.settings.max_abandoned {
            return log::error!(
                "job {job} ignores its cancellation, but `max_abandoned` workers are abandoned already"
            );
        }
        log::warn!("job {job} ignores its cancellation; its worker on node {} is abandoned and replaced", node.id);
        self.tallies.abandoned.add(1);
        node.replace(worker);
        worker.duty.abandon();
        worker.sleeper.nudge();
    }
}
