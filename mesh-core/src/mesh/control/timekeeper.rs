//! The mesh's one timer thread. It serves resends, deadlines and back-off, and in the end takes the mesh down.

use std::sync::Arc;

use super::membership;
use super::shutdown;
use super::stuck;
use super::supervisor::STAFF_STACK;
use super::watchdog::Watchdog;
use crate::mesh::dispatch::{Here, Seat, outcome, routing};
use crate::mesh::error::{Error, JobError};
use crate::mesh::job::JobRef;
use crate::mesh::observe::Departure;
use crate::mesh::state::{Alarm, Shared};

pub(crate) fn start_timer(shared: &Arc<Shared>) -> Result<(), Error> {
    let mesh = Arc::clone(shared);
    let body = move || Here::enter(&mesh, Seat::Timer, || keep_time(&mesh));
    shared.roster.spawn("rm-timer".to_owned(), STAFF_STACK, Arc::default(), body)
}

pub(crate) fn keep_time(shared: &Arc<Shared>) {
    let mut watchdog = Watchdog::default();
    while !shutdown::has_drained(shared) {
        shared.timer.sleep();
        let now = shared.timer.now();
        while let Some((alarm, job)) = shared.timer.take_due(now) {
            match alarm {
                Alarm::Watch => watchdog.look(shared, now),
                _ => handle_alarm(shared, alarm, job),
            }
        }
    }
    shutdown::tear_down(shared);
}

pub(crate) fn handle_alarm(shared: &Shared, alarm: Alarm, job: Option<JobRef>) {
    match (alarm, job) {
        (Alarm::Deadline(_), Some(job)) => _ = outcome::abort(shared, &job, JobError::TimedOut),
        (Alarm::Release(_), Some(job)) => routing::route(shared, [job]),
        (Alarm::Overrun(_, attempt), Some(job)) => outcome::overrun(shared, &job, attempt),
        (Alarm::Stuck(job, attempt), _) => stuck::abandon_if_running(shared, (job, attempt)),
        (Alarm::Evict(dead), _) => stuck::evict(shared, |(_, attempt)| attempt.holder() == dead),
        (Alarm::Depart(leaving), _) => {
            let node = shared.registry.read().living(leaving).filter(|node| node.has_left()).cloned();
            node.iter().for_each(|node| membership::bury_own(shared, node, Departure::Drained));
        }
        (Alarm::Rate(handler), _) => {
            let next = shared.handlers.get(handler).cap.as_ref().and_then(|cap| cap.handle_alarm());
            routing::route_each(shared, next.into_iter().collect());
        }
        (Alarm::Task(number), _) => shared.timer.take_task(number).into_iter().for_each(|task| task()),
        (Alarm::Reelection(epoch), _) => membership::change(shared, |registry| registry.office.try_again(epoch)),
        // Only a job whose holder is dead is sent again: a slow job is not a lost one.
        (Alarm::Resend(dead), _) => {
            let lost = shared.intake.unfinished_where(|job| job.claim().holder() == dead);
            routing::recover(shared, dead, lost.into_iter(), true);
        }
        (Alarm::Election(epoch), _) => {
            let cause = format!("it had not ended after {:?}", shared.settings.election_timeout);
            membership::change(shared, |registry| registry.office.fail(epoch, cause));
        }
        _ => {}
    }
}
