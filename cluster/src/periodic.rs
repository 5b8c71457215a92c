//! The leader's schedules.
//!
//! A slot is first stored as owed, then queued under an id that is derived from it, then stored as paid. A successor
//! queues a slot that is still owed, and the id makes that the same job. Each write is conditional, and a successor
//! begins with one, so a former leader can claim no further slot.

use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use parking_lot::Mutex;
use rootmesh_core::outside::Planner;
use rootmesh_core::{JobId, Term, Ticket};
use tokio::time::sleep;

use crate::error::Error;
use crate::ids::{derived_id, digest, new_uid, random};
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
    /// What this process last stored, for when the store has gone back.
    last: Mutex<Option<ScheduleRecord>>,
}

impl Periodic {
    pub fn all(schedules: Vec<(String, Planner)>, submitter: &Submitter) -> Result<Vec<Periodic>, Error> {
        let mut all: Vec<Periodic> = Vec::new();
        for (handler, planner) in schedules {
            let (payload, options) = planner.job();
            check_options(options)?;
            let slot = Some(Slot { time: SystemTime::now(), epoch: rootmesh_core::Epoch(u64::MAX) });
            let mut record = JobRecord { options: options.clone(), slot, uid: Some(new_uid()), ..JobRecord::default() };
            submitter.check_size(&mut record, payload)?;
            let stem = format!("slot.{:016x}.", digest(&[handler.as_bytes(), planner.slots().as_bytes(), payload]));
            let twins = all.iter().filter(|other| other.key.starts_with(&stem)).count();
            all.push(Periodic {
                handler: handler.into(),
                planner,
                key: format!("{stem}{twins}"),
                last: Mutex::default(),
            });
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
        // Writing over a newer process's record could run its slots again.
        let stored = stored.map(|stored| decode::<ScheduleRecord>(&stored.bytes)).transpose();
        let stored = stored.map_err(|cause| Error::Server { action: format!("give a readable {subject}"), cause })?;
        let mut record = match (stored, *self.last.lock()) {
            (Some((stored, _)), Some(last))
                if stored.round == last.round && stored.served_until < last.served_until =>
            {
                last
            }
            (Some((stored, _)), _) => stored,
            (None, last) => {
                last.unwrap_or(ScheduleRecord { served_until: SystemTime::now(), owed: false, round: None })
            }
        };
        let store = async |record: ScheduleRecord, after: u64| {
            let stored = session.server.store(subject.clone(), encode(&record, &[]), Some(after)).await;
            let revision = stored.map_err(|failure| failure.during("store a schedule's slot"))?;
            *self.last.lock() = Some(record);
            Ok::<_, Error>(revision)
        };
        if term.has_ended() {
            return Ok(());
        }
        revision = store(record, revision).await?;

        let mut running = FuturesUnordered::new();
        match submitter.is_queued(self.id(&record)).await? {
            true => running.push(outcome_of(submitter.collect(self.id(&record)).await?)),
            false if record.owed => running.push(outcome_of(self.submit(submitter, term, &record).await?)),
            false => {}
        }
        let mut planner = self.planner.resume(record.served_until, running.len());
        while !term.has_ended() {
            if record.owed {
                record.owed = false;
                revision = store(record, revision).await?;
                continue;
            }
            if let Some(time) = planner.poll_slot(SystemTime::now()) {
                if time <= record.served_until {
                    record.round = Some(random());
                } else if self.planner.resume(record.served_until, 0).next_due() != Some(time) {
                    log::warn!(
                        "the schedule of {} skips slots that came while it had no leader, or an earlier run was unfinished",
                        self.handler
                    );
                }
                record = ScheduleRecord { served_until: time, owed: true, ..record };
                revision = store(record, revision).await?;
                running.push(outcome_of(self.submit(submitter, term, &record).await?));
                continue;
            }
            let pause = planner
                .next_due()
                .map_or(LONGEST_SLEEP, |due| due.duration_since(SystemTime::now()).unwrap_or_default());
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

    /// The id of the job of the record's last slot.
    fn id(&self, record: &ScheduleRecord) -> JobId {
        let (key, slot) = (self.key.as_bytes(), record.served_until.duration_since(UNIX_EPOCH).unwrap_or_default());
        match record.round {
            None => derived_id(&[key, &slot.as_nanos().to_le_bytes()]),
            Some(round) => derived_id(&[key, &slot.as_nanos().to_le_bytes(), &round.to_le_bytes()]),
        }
    }

    async fn submit(&self, submitter: &Submitter, term: &Term, last: &ScheduleRecord) -> Result<Ticket, Error> {
        let (payload, options) = self.planner.job();
        let slot = Some(Slot { time: last.served_until, epoch: term.epoch() });
        let record = JobRecord { options: options.clone(), slot, uid: Some(new_uid()), ..JobRecord::default() };
        submitter.submit_once(self.id(last), &self.handler, record, payload, &self.key).await
    }
}
