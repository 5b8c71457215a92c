//! The leader task that serves a store's schedules.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use crossbeam_channel::{Receiver, Sender, unbounded};
use parking_lot::Mutex;
use serde_json::Value;

use super::desk::Desk;
use super::followers::{self, Followed};
use super::records::{NewJob, ScheduleName, Slot};
use super::reply::{Answer, Reply};
use super::seam::{Register, Revision};
use super::slots::{ScheduleRecord, Slots, Step};
use crate::mesh::error::{Error, JobError, StoreError};
use crate::mesh::ids::{Epoch, JobId, JobUid};
use crate::mesh::job::JobOptions;
use crate::mesh::leadership::{Planner, Schedule, Term, time_until};

struct Entry {
    name: ScheduleName,
    options: JobOptions,
    slots: Mutex<Slots>,
}

impl Entry {
    fn job(&self, time: SystemTime, round: Option<u64>, epoch: Epoch) -> NewJob {
        NewJob {
            uid: JobUid::random(),
            handler: self.name.handler.clone(),
            payload: self.name.payload.clone().into(),
            options: self.options.clone(),
            slot: Some(Slot { schedule: self.name.clone(), time, round, epoch }),
            token: None,
            retry_of: None,
            inputs: None,
            failure: None,
        }
    }

    fn register(&self) -> Register {
        Register::Schedule(self.name.clone())
    }
}

/// A job that has ended, and the place of its schedule.
type Finished = (usize, JobId);

pub(super) struct Timetable {
    desk: Arc<Desk>,
    entries: Vec<Entry>,
    finished: (Sender<Finished>, Receiver<Finished>),
    /// One term's task at a time takes the steps.
    serving: Mutex<()>,
}

impl Timetable {
    /// Refuses a schedule whose jobs the store would refuse.
    pub fn new(desk: Arc<Desk>, schedules: Vec<(String, Schedule)>) -> Result<Timetable, Error> {
        let mut entries: Vec<Entry> = Vec::new();
        for (handler, schedule) in schedules {
            let mut name =
                ScheduleName { handler, times: schedule.times(), payload: schedule.payload.clone(), twin: 0 };
            while entries.iter().any(|other| other.name == name) {
                name.twin += 1;
            }
            let (options, planner) = (schedule.options.clone(), Planner::new(schedule, SystemTime::now()));
            let entry = Entry { name, options, slots: Mutex::new(Slots::new(planner)) };
            desk.session.store.check(&entry.job(SystemTime::now(), None, Epoch(u64::MAX)))?;
            entries.push(entry);
        }
        Ok(Timetable { desk, entries, finished: unbounded(), serving: Mutex::new(()) })
    }

    pub fn lead(&self, term: &Term) {
        let _serving = self.serving.lock();
        self.entries.iter().for_each(|entry| entry.slots.lock().restart(term.epoch()));
        while !term.has_ended() {
            for (place, job) in self.finished.1.try_iter() {
                self.entries[place].slots.lock().handle_finished(job, SystemTime::now());
            }
            let pauses = self.entries.iter().enumerate().map(|(place, entry)| {
                let slots = &mut *entry.slots.lock();
                self.step(place, slots, term).unwrap_or_else(|cause| {
                    if !term.has_ended() {
                        log::warn!("the schedule of {} is held up: {cause}", entry.name.handler);
                    }
                    slots.restart(term.epoch());
                    self.desk.session.abilities.lease / 10
                })
            });
            let news = || (term.has_ended() || !self.finished.1.is_empty()).then_some(());
            term.changed.wait_for(pauses.min().unwrap_or(Duration::MAX), news);
        }
    }

    /// Takes steps until a slot has been paid or there is nothing to do, and returns the time until the next.
    fn step(&self, place: usize, slots: &mut Slots, term: &Term) -> Result<Duration, Error> {
        let (entry, store, leads) = (&self.entries[place], &self.desk.session.store, || !term.has_ended());
        let mut has_inserted = false;
        while leads() {
            match slots.poll_step(SystemTime::now()) {
                Step::Read => slots.handle_read(self.read(entry, leads)?, SystemTime::now()),
                Step::Write { record, after } => {
                    let value = serde_json::to_value(record).map_err(StoreError::unavailable)?;
                    let written =
                        Answer::to(|reply| store.swap(&entry.register(), after, value, reply)).wait_while(leads)?;
                    slots.handle_written(written.ok_or(StoreError::unavailable("another member has written it"))?);
                    if has_inserted {
                        break;
                    }
                }
                Step::Watch(id) => match self.follow(place, slots, term, |reply| self.desk.collect(id, reply)) {
                    Err(Error::UnknownJob { .. }) => slots.handle_job(id, false),
                    followed => followed?,
                },
                Step::Insert { time, round } => {
                    if std::mem::take(&mut slots.has_skipped) {
                        let cause = "that came while it had no leader, or an earlier run was unfinished";
                        log::warn!("the schedule of {} skips slots {cause}", entry.name.handler);
                    }
                    let job = entry.job(time, round, term.epoch());
                    self.follow(place, slots, term, |reply| self.desk.submit(vec![(job, reply)]))?;
                    has_inserted = true;
                }
                Step::Sleep { until } => return Ok(time_until(until)),
            }
        }
        Ok(Duration::ZERO)
    }

    fn follow(
        &self,
        place: usize,
        slots: &mut Slots,
        term: &Term,
        ask: impl FnOnce(Reply<Followed>),
    ) -> Result<(), Error> {
        let Followed { ticket, .. } = Answer::to(ask).wait_while(|| !term.has_ended())?;
        let (id, is_unfinished) = (ticket.id(), !ticket.is_done());
        let (shared, handler) = (self.desk.session.shared.clone(), Arc::from(&*self.entries[place].name.handler));
        let (finished, changed) = (self.finished.0.clone(), Arc::clone(&term.changed));
        // A job that an earlier leader has left, and that has ended, was that leader's to report.
        let is_ours = is_unfinished || matches!(slots.poll_step(SystemTime::now()), Step::Insert { .. });
        slots.handle_job(id, is_unfinished);
        ticket.work.slot().call_back(Box::new(move |outcome| {
            if is_unfinished && finished.send((place, id)).is_ok() {
                changed.notify();
            }
            match (outcome, shared.upgrade()) {
                (Err(JobError::ShutDown | JobError::Kept), _) => {}
                (Err(error), Some(shared)) if is_ours => followers::report(&shared, id, handler, error),
                _ => {}
            }
        }));
        Ok(())
    }

    /// Writing over a record that cannot be read, such as a newer version's, could run its slots again.
    fn read(&self, entry: &Entry, wanted: impl FnMut() -> bool) -> Result<Option<(Revision, ScheduleRecord)>, Error> {
        let stored = Answer::to(|reply| self.desk.session.store.read(&entry.register(), reply)).wait_while(wanted)?;
        let decode =
            |(revision, value): (Revision, Value)| serde_json::from_value(value).map(|record| (revision, record));
        let unreadable = |_| StoreError::unavailable("its record cannot be read; is it from a newer version?").into();
        stored.map(decode).transpose().map_err(unreadable)
    }

    pub fn last_slot(&self, place: usize, schedule: &Schedule) -> Result<Option<SystemTime>, Error> {
        let served = self.read(&self.entries[place], || true)?.map(|(_, record)| record.served_until);
        // Until its first slot, a record has the time when it was made.
        Ok(served.filter(|&time| schedule.first_after(time - Duration::from_nanos(1)) == Some(time)))
    }

    /// Warns of each schedule that the leader of `epoch` has not taken up.
    pub fn warn_of_strays(&self, leader: &str, epoch: Epoch, mut wanted: impl FnMut() -> bool) -> Result<(), Error> {
        for entry in &self.entries {
            if self
                .read(entry, &mut wanted)?
                .is_none_or(|(_, record)| record.epoch.is_some_and(|served| served < epoch))
            {
                let ScheduleName { handler, times, .. } = &entry.name;
                log::warn!(
                    "the schedule of {handler} ({times}) does not run, because the leader {leader} lacks it; \
                     give every member the same schedules"
                );
            }
        }
        Ok(())
    }
}
