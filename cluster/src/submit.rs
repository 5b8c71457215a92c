//! Puts jobs on the queue, and watches those that are there.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use futures_util::future::Either;
use parking_lot::Mutex;
use rootmesh_core::store::{NewJob, Reply, Watched};
use rootmesh_core::{Error as MeshError, JobId, Priority};
use tokio::time::Instant;

use crate::error::Error;
use crate::ids::{block_of, derived_id, digest, draw_ids};
use crate::job::Job;
use crate::layout;
use crate::names::escape;
use crate::outcomes::{Whereabouts, read_outcome};
use crate::records::{JobRecord, Slot, encode};
use crate::registers::{schedule_key, slot_id};
use crate::server::{Failure, code};
use crate::session::Session;
use crate::waiting::{Claim, Waiting};
use crate::writes::Setback;

/// No record's first line is this long, even with a key that is all escapes.
const LONGEST_HEAD: usize = 8192;

pub(crate) struct Submitter {
    pub session: Arc<Session>,
    pub waiting: Arc<Waiting>,
    known: Mutex<HashSet<String>>,
    ids: tokio::sync::Mutex<Range<u64>>,
}

/// A job that the cluster has.
pub(crate) struct Found<'a> {
    pub claim: Claim<'a>,
    pub job: Watched,
}

impl Submitter {
    pub fn new(session: Arc<Session>, waiting: Arc<Waiting>, known: Vec<String>) -> Submitter {
        Submitter { session, waiting, known: Mutex::new(HashSet::from_iter(known)), ids: tokio::sync::Mutex::new(0..0) }
    }

    /// The record of a job, unless the cluster can never take it.
    pub fn record_of(&self, job: &NewJob) -> Result<JobRecord, Error> {
        if job.options.priority.is_some_and(|priority| priority != Priority::Normal) {
            return Err(Error::Unsupported { option: "priority", reason: "each handler's queue is served in order" });
        }
        let digest =
            job.options.key.as_ref().map(|key| digest(&[job.handler.as_bytes(), key.as_bytes(), &job.payload]));
        let mut record = JobRecord {
            fingerprint: digest.or(job.token.map(|token| (token ^ (token >> 64)) as u64)),
            slot: job.slot.as_ref().map(|slot| Slot { time: slot.time, epoch: slot.epoch }),
            // It must still fit when it is sent again.
            repeat: true,
            uid: Some(job.uid),
            retry_of: job.retry_of,
            ..JobRecord::with(job.options.clone())
        };
        let (bytes, max_record) = (job.payload.len(), self.session.server.max_record());
        if bytes + LONGEST_HEAD > max_record {
            let limit = max_record.saturating_sub(encode(&record, &[]).len());
            if bytes > limit {
                return Err(Error::PayloadTooLarge { bytes, limit });
            }
        }
        record.repeat = record.key.is_some() || record.slot.is_some();
        Ok(record)
    }

    /// The server would take a job for any name, and keep it for ever.
    pub async fn check_handler(&self, handler: &str) -> Result<(), Error> {
        if self.known.lock().contains(handler) {
            return Ok(());
        }
        let known = Box::pin(layout::handlers(&self.session.server, &self.session.names)).await?;
        self.known.lock().extend(known.iter().cloned());
        if known.iter().any(|name| name == handler) {
            return Ok(());
        }
        Err(MeshError::UnknownHandler { name: handler.to_owned(), known }.into())
    }

    pub async fn insert(&self, job: &NewJob) -> Result<Found<'_>, Error> {
        let mut record = self.record_of(job)?;
        self.check_handler(&job.handler).await?;
        let keyed = job.options.key.as_ref().map(|key| derived_id(&[b"key", job.handler.as_bytes(), key.as_bytes()]));
        let slot = job.slot.as_ref().map(|slot| slot_id(&schedule_key(&slot.schedule), slot.time, slot.round));
        if let Some(id) = keyed.or(slot) {
            let found = Box::pin(self.insert_once(id, job, record)).await?;
            if let Some(failed) = job.retry_of {
                Box::pin(self.session.note_retry(failed, id)).await;
            }
            return Ok(found);
        }
        let id = self.next_id().await?;
        let claim = self.waiting.claim(id);
        self.send(&job.handler, id, &mut record, &job.payload, None).await?;
        Ok(Found { claim, job: just_sent(id, job, record.fingerprint) })
    }

    /// Goes on with a job whose first try has failed.
    pub async fn insert_again<'a>(&self, job: &NewJob, claim: Claim<'a>, setback: Setback) -> Result<Found<'a>, Error> {
        let id = claim.id;
        // The server that it comes back to may take less than the one that it was sent to.
        let mut record = self.record_of(job).map_err(|cause| Error::Unconfirmed { id, cause: cause.to_string() })?;
        self.send(&job.handler, id, &mut record, &job.payload, Some(setback)).await?;
        Ok(Found { claim, job: just_sent(id, job, record.fingerprint) })
    }

    /// Sends the job with this id, unless the cluster has it or its outcome already.
    async fn insert_once(&self, id: JobId, new: &NewJob, mut record: JobRecord) -> Result<Found<'_>, Error> {
        let claim = self.waiting.follow(id).await?;
        let mut found = self.look_at(id).await?;
        if found.is_none() {
            self.send(&new.handler, id, &mut record, &new.payload, None).await?;
            // Another job with this id may have been queued, or even finished, just before.
            found = self.look_at(id).await.map_err(|cause| Error::Unconfirmed { id, cause: cause.to_string() })?;
        }
        let job = found.unwrap_or_else(|| just_sent(id, new, record.fingerprint));
        let token = record.fingerprint.map(u128::from);
        if let Some(key) = record.key.filter(|_| job.token.is_some() && job.token != token) {
            return Err(MeshError::KeyReused { key }.into());
        }
        Ok(Found { claim, job: Watched { handler: new.handler.clone(), token, ..job } })
    }

    pub async fn watch(&self, id: JobId, reply: Reply<Watched>) {
        let found = async {
            let claim = self.waiting.follow(id).await?;
            if let Some(job) = self.look_at(id).await? {
                return Ok(Found { claim, job });
            }
            let kept = self.session.server.patiently(|| self.session.find_failed(id)).await;
            let kept = kept.map_err(|failure| failure.during(format!("look for job {id}")))?;
            let job = with_outcome(id, &kept.ok_or(Error::UnknownJob { id })?.bytes);
            Ok(Found { claim, job })
        };
        self.reply(found.await, reply);
    }

    pub fn reply(&self, found: Result<Found<'_>, Error>, reply: Reply<Watched>) {
        match found {
            Ok(Found { claim, job }) if job.outcome.is_none() => claim.watch(job, reply),
            Ok(Found { job, .. }) => {
                if job.outcome.as_ref().is_some_and(Result::is_ok) {
                    self.session.note_delivered(job.id);
                }
                reply.send(Ok(job));
            }
            Err(error) => reply.send(Err(error.into())),
        }
    }

    /// The job, if it is in the queue or has its outcome.
    async fn look_at(&self, id: JobId) -> Result<Option<Watched>, Error> {
        let found = self.session.server.patiently(|| self.session.locate(id)).await;
        Ok(match found.map_err(|failure| failure.during(format!("look for job {id}")))? {
            Whereabouts::Nowhere => None,
            Whereabouts::Finished(outcome) => Some(with_outcome(id, &outcome.bytes)),
            Whereabouts::Queued(queued) => {
                // One that cannot be read gets its outcome when it is set aside.
                let job = Job::read(&queued.subject, queued.time, &queued.bytes).ok();
                let time_left = job.as_ref().and_then(Job::time_left);
                let (handler, record) = job.map(|job| (job.handler, job.record)).unwrap_or_default();
                Some(Watched { id, handler, token: record.fingerprint.map(u128::from), outcome: None, time_left })
            }
        })
    }

    /// A job is sent again only on condition that the queue does not hold it. It may have left the queue by then, so it
    /// is marked as a repeat.
    async fn send(
        &self,
        handler: &str,
        id: JobId,
        record: &mut JobRecord,
        payload: &[u8],
        mut setback: Option<Setback>,
    ) -> Result<(), Error> {
        let Session { server, names, .. } = &*self.session;
        let subject = names.job(&escape(handler)?, id);
        let (mut tries, began) = (0, setback.as_ref().map_or_else(Instant::now, |setback| setback.began));
        let attempt = || {
            let sent = match setback.take() {
                Some(setback) => Either::Left(setback.replay()),
                None => {
                    Either::Right(server.store(subject.clone(), encode(record, payload), record.repeat.then_some(0)))
                }
            };
            (record.repeat, tries) = (true, tries + 1);
            sent
        };
        match server.patiently_since(began, attempt).await {
            Ok(_) => Ok(()),
            Err(failure) if failure.is(code::WRONG_SEQUENCE) => Ok(()),
            // An earlier try may have been stored, whatever became of the last.
            Err(failure) if tries > 1 || failure.may_pass() => {
                Err(Error::Unconfirmed { id, cause: failure.to_string() })
            }
            Err(Failure::Refused { code: code::STORE_FAILED, description }) => {
                Err(Error::QueueFull { stream: names.jobs.clone(), cause: description })
            }
            Err(failure) => Err(failure.during("queue a job")),
        }
    }

    pub async fn next_id(&self) -> Result<JobId, Error> {
        match self.ids.try_lock().ok().and_then(|mut ids| ids.next()) {
            Some(id) => Ok(JobId(id)),
            None => Box::pin(self.begin_block()).await,
        }
    }

    async fn begin_block(&self) -> Result<JobId, Error> {
        let Session { names, settings, .. } = &*self.session;
        let ids = tokio::time::timeout(settings.server_timeout, self.ids.lock()).await;
        let mut ids = ids.map_err(|cause| Failure::Silent(cause.to_string()).during("take a subscription"))?;
        if ids.is_empty() {
            let drawn = draw_ids();
            let block = block_of(JobId(drawn.start));
            tokio::spawn(self.waiting.listen(names.subject(format!("done.{block}.*"))).await?);
            *ids = drawn;
        }
        ids.start += 1;
        Ok(JobId(ids.start - 1))
    }
}

pub(crate) fn just_sent(id: JobId, job: &NewJob, fingerprint: Option<u64>) -> Watched {
    let time_left = job.options.deadline.map(|time| time.saturating_add(job.options.delay.unwrap_or_default()));
    Watched { id, handler: job.handler.clone(), token: fingerprint.map(u128::from), outcome: None, time_left }
}

fn with_outcome(id: JobId, bytes: &bytes::Bytes) -> Watched {
    let (outcome, record) = read_outcome(bytes);
    let (token, handler) = (record.fingerprint.map(u128::from), record.job.map(|job| job.handler).unwrap_or_default());
    Watched { id, handler, token, outcome: Some(outcome), time_left: None }
}
