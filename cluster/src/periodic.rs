//! The leader's schedules.
//!
//! A slot is first stored as owed, then queued under an id that is derived from it, then stored as paid. A successor
//! queues a slot that is still owed, and the id makes that the same job. Each write is conditional, and a successor
//! begins with one, so a former leader can claim no further slot.

use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use rootmesh_core::outside::Planner;
use rootmesh_core::{JobId, Term, Ticket};
use tokio::time::sleep;

use crate::error::Error;
use crate::names::{derived_id, digest};
use crate::outcomes::Outcome;
use crate::records::{JobRecord, ScheduleRecord, Slot, decode, encode};
use crate::submit::{Submitter, check_options};

/// Slots are in the system's time, which can be set while a task sleeps.
const LONGEST_SLEEP: Duration = Duration::from_secs(60);

async fn outcome_of(ticket: Ticket) -> (JobId, Outcome) {
    (ticket.id(), ticket.await)
}

pub(crate) struct Periodic {
    handler: Arc<str>,
    planner: Planner,
    /// The same in every process with this handler, slots and payload.
    key: String,
}

impl Periodic {
    pub fn all(schedules: Vec<(String, Planner)>, submitter: &Submitter) -> Result<Vec<Periodic>, Error> {
        let mut all: Vec<Periodic> = Vec::new();
        for (handler, planner) in schedules {
            let (payload, options) = planner.job();
            check_options(options)?;
            let slot = Some(Slot { time: SystemTime::now(), epoch: rootmesh_core::Epoch(u64::MAX) });
            submitter.check_size(&mut JobRecord { options: options.clone(), slot, ..JobRecord::default() }, payload)?;
            let stem = format!("slot.{:016x}.", digest(&[handler.as_bytes(), planner.slots().as_bytes(), payload]));
            let twins = all.iter().filter(|other| other.key.starts_with(&stem)).count();
            all.push(Periodic { handler: handler.into(), planner, key: format!("{stem}{twins}") });
        }
        Ok(all)
    }

    /// After any failure it starts again from what is stored.
    pub async fn lead(&self, submitter: &Submitter, term: &Term) {
        while let Err(cause) = self.serve(submitter, term).await {
            log::warn!("the schedule of {} is held up: {cause}", self.handler);
            sleep(submitter.session.settings.lease / 10).await;
        }
    }

    async fn serve(&self, submitter: &Submitter, term: &Term) -> Result<(), Error> {
        let session = &*submitter.session;
        let subject = session.names.key(&self.key);
        let stored = session.server.last(&session.names.lead, &subject).await;
        let stored = stored.map_err(|failure| failure.during("read a schedule"))?;
        let mut revision = stored.as_ref().map_or(0, |stored| stored.sequence);
        let mut record = match stored {
            // Writing over a newer process's record could run its slots again.
            Some(stored) => decode(&stored.bytes)
                .map(|(record, _)| record)
                .map_err(|cause| Error::Server { action: format!("give a readable {subject}"), cause })?,
            None => ScheduleRecord { served_until: SystemTime::now(), owed: false },
        };
        let store = |record: ScheduleRecord, after: u64| {
            let stored = session.server.store(subject.clone(), encode(&record, &[]), Some(after));
            async move { stored.await.map_err(|failure| failure.during("store a schedule's slot")) }
        };
        if term.has_ended() {
            return Ok(());
        }
        revision = store(record, revision).await?;

        let mut running = FuturesUnordered::new();
        match submitter.is_queued(self.id(record.served_until)).await? {
            true => running.push(outcome_of(submitter.collect(self.id(record.served_until)).await?)),
            false if record.owed => running.push(outcome_of(self.submit(submitter, term, record.served_until).await?)),
            false => {}
        }
        let mut planner = self.planner.resume(record.served_until, running.len());
        while !term.has_ended() {
            if record.owed {
                record.owed = false;
                revision = store(record, revision).await?;
                continue;
            }
            let due = planner.next_due();
            if let Some(time) = planner.poll_slot(SystemTime::now()) {
                if self.planner.resume(record.served_until, 0).next_due() != Some(time) {
                    log::warn!(
                        "the schedule of {} skips slots that came while it had no leader, or an earlier run was unfinished",
                        self.handler
                    );
                }
                record = ScheduleRecord { served_until: time, owed: true };
                revision = store(record, revision).await?;
                running.push(outcome_of(self.submit(submitter, term, time).await?));
                continue;
            }
            let pause = due.map_or(LONGEST_SLEEP, |due| due.duration_since(SystemTime::now()).unwrap_or_default());
            tokio::select! {
                            () = sleep(pause.min(LONGEST_SLEEP)) => {}
                            Some((id, outcome)) = running.next() => {
                                planner.handle_finished(SystemTime::now());
                                if let Err(error) = outcome {
            submitter.waiting.report(id, &self.handler, error);
            }
                            }
                        }
        }
        Ok(())
    }

    fn id(&self, slot: SystemTime) -> JobId {
        let nanoseconds = slot.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
        derived_id(&[self.key.as_bytes(), &nanoseconds.to_le_bytes()])
    }

    async fn submit(&self, submitter: &Submitter, term: &Term, time: SystemTime) -> Result<Ticket, Error> {
        let (payload, options) = self.planner.job();
        let slot = Some(Slot { time, epoch: term.epoch() });
        let record = JobRecord { options: options.clone(), slot, ..JobRecord::default() };
        submitter.submit_once(self.id(time), &self.handler, record, payload, &self.key).await
    }
}
