//! The mesh's one timer thread. It serves resends, deadlines and back-off, and in the end takes the mesh down.

use std::sync::Arc;

use super::stuck;
use super::supervisor::STAFF_STACK;
use super::watchdog::Watchdog;
use crate::mesh::dispatch::{Here, Seat};
use crate::mesh::error::{Error, JobError};
use crate::mesh::job::JobRef;
use crate::mesh::observe::Departure;
use crate::mesh::shared::Shared;
use crate::mesh::timer::Alarm;

pub(crate) fn start_timer(shared: &Arc<Shared>) -> Result<(), Error> {
    let mesh = Arc::clone(shared);
    let body = move || Here::enter(&mesh, Seat::Timer, || keep_time(&mesh));
    shared.roster.spawn("rm-timer".to_owned(), STAFF_STACK, Arc::default(), body)
}

pub(super) fn keep_time(shared: &Shared) {
    let mut watchdog = Watchdog::default();
    while !shared.has_drained() {
        shared.timer.sleep();
        let now = shared.timer.now();
        while let Some((alarm, job)) = shared.timer.take_due(now) {
            match alarm {
                Alarm::Watch => watchdog.look(shared, now),
                _ => shared.handle_alarm(alarm, job),
            }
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
            (Alarm::Stuck(job, attempt), _) => stuck::abandon_if_running(self, (job, attempt)),
            (Alarm::Evict(dead), _) => stuck::evict(self, |(_, attempt)| attempt.holder() == dead),
            (Alarm::Depart(leaving), _) => {
                let node = self.registry.read().living(leaving).cloned();
                node.iter().for_each(|node| self.bury_own(node, Departure::Drained));
            }
            (Alarm::Reelection(epoch), _) => self.change(|registry| registry.office.try_again(epoch)),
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
}
