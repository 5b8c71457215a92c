//! A job's one outcome is the first that the server stores for its id, whoever sends it.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use bytes::Bytes;
use futures_util::FutureExt;
use futures_util::future::Either;
use rootmesh_core::store::{History, Outcome};
use rootmesh_core::{JobError, JobId};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::job::Job;
use crate::records::{ResultRecord, decode, encode, encode_within};
use crate::server::{Failure, Stored, code};
use crate::session::Session;
use crate::writes::Setback;

/// What a stream counts for an outcome beyond its record: its subject, its headers and the server's own fields.
const OVERHEAD: u64 = 256;
/// How long an outcome may wait for room before that is a problem. Receipts come within that time.
const ROOM_COMES_WITHIN: Duration = Duration::from_secs(2);

/// Where a job is.
pub(crate) enum Whereabouts {
    Finished(Stored),
    Queued(Stored),
    Nowhere,
}

/// The outcome, and the rest of its record.
pub(crate) fn read_outcome(bytes: &Bytes) -> (Outcome, ResultRecord) {
    match decode::<ResultRecord>(bytes) {
        Ok((record, _)) if record.gone => (Err(JobError::ResultGone), record),
        Ok((mut record, result)) => (record.error.take().map_or_else(|| Ok(result.into()), Err), record),
        Err(cause) => {
            let error = JobError::failed(format!("the job's outcome is stored, but cannot be read: {cause}"));
            (Err(error), ResultRecord::default())
        }
    }
}

/// The outcome and its fingerprint. A result is read without its job's account.
pub(crate) fn glance_at_outcome(bytes: &Bytes) -> (Outcome, Option<u64>) {
    #[derive(Deserialize)]
    struct Glance {
        error: Option<IgnoredAny>,
        fingerprint: Option<u64>,
        gone: Option<bool>,
    }
    if let Ok((Glance { error: None, fingerprint, gone: None }, result)) = decode(bytes) {
        return (Ok(result.into()), fingerprint);
    }
    let (outcome, record) = read_outcome(bytes);
    (outcome, record.fingerprint)
}

impl Session {
    pub async fn find_outcome(&self, id: JobId) -> Result<Option<Stored>, Failure> {
        self.server.last(&self.names.results, &self.names.result(id)).await
    }

    /// A job leaves the queue only once its outcome is stored, so the queue is read first.
    pub async fn locate(&self, id: JobId) -> Result<Whereabouts, Failure> {
        let queued = self.server.last(&self.names.jobs, &self.names.job("*", id)).await?;
        Ok(match (self.find_outcome(id).await?, queued) {
            (Some(outcome), _) => Whereabouts::Finished(outcome),
            (None, Some(job)) => Whereabouts::Queued(job),
            (None, None) => {
                let marker = self.server.last(&self.names.failed, &self.names.spare_marker(id)).await?;
                let is_fresh = |marker: &Stored| marker.time.elapsed().unwrap_or_default() < self.note_life();
                marker.filter(is_fresh).map_or(Whereabouts::Nowhere, Whereabouts::Finished)
            }
        })
    }

    /// The most bytes that an outcome's record may have, and how to raise that.
    pub fn max_outcome(&self) -> (usize, &'static str) {
        let stream = usize::try_from(self.result_bytes.load(Ordering::Relaxed).saturating_sub(OVERHEAD));
        std::cmp::min(
            (self.server.max_record(), "the NATS server's `max_payload`"),
            (stream.unwrap_or(usize::MAX), "`max_bytes` of the stream of results"),
        )
    }

    /// Returns once the job has an outcome on the server: true if it is this one.
    pub async fn end(&self, job: &Job, outcome: Outcome, history: History) -> bool {
        let (has_notes, (most, bound)) = (!history.errors.is_empty(), self.max_outcome());
        let too_large = |what: &str, size: usize, head: usize| {
            let limit = most.saturating_sub(head);
            let problem =
                format!("the job's {what} of {size} bytes is past the limit of {limit}; return less, or raise {bound}");
            log::warn!("job {} of {} failed in this process: {problem}", job.id, job.handler);
            JobError::failed(problem)
        };
        let fitted = outcome.and_then(|result| {
            let bytes = encode_within(job.ending(history.clone()), &result, most);
            bytes.map_err(|size| too_large("result", result.len(), size - result.len()))
        });
        let is_first = match fitted {
            Ok(bytes) => self.store_outcome(job.id, bytes, None).await,
            Err(error) => {
                let brief = |error| ResultRecord { error: Some(error), ..job.ending(History::default()) };
                let error = match encode_within(brief(error.clone()), &[], most) {
                    Ok(_) => error,
                    Err(size) => too_large("error", size, 0),
                };
                Box::pin(self.fail(job, error, history)).await
            }
        };
        if has_notes {
            Box::pin(self.drop_notes(job.id, u64::MAX)).await;
        }
        is_first
    }

    /// The job is kept first, so that whoever hears of its failure finds it. That is put right if another outcome wins.
    async fn fail(&self, job: &Job, error: JobError, history: History) -> bool {
        let record = |error, history| ResultRecord { error: Some(error), ..job.ending(history) };
        self.keep_failed(job, record(error.clone(), history.clone())).await;
        let brief = record(error, History { attempts: history.attempts, errors: Vec::new() });
        let bytes = encode_within(brief.clone(), &[], self.max_outcome().0).unwrap_or_else(|_| encode(&brief, &[]));
        if self.store_outcome(job.id, bytes, None).await {
            return true;
        }
        match self.find_outcome(job.id).await.ok().flatten().map(|stored| read_outcome(&stored.bytes).0) {
            Some(Ok(_) | Err(JobError::ResultGone)) => self.forget_failed(job.id).await,
            Some(Err(winner)) => self.keep_failed(job, record(winner, history)).await,
            None => {}
        }
        false
    }

    /// For a job that is lost, or cannot be read.
    pub async fn end_unknown(&self, id: JobId, error: JobError) -> bool {
        self.store_outcome(id, encode(&ResultRecord { error: Some(error), ..ResultRecord::default() }, &[]), None).await
    }

    pub async fn store_outcome(&self, id: JobId, bytes: Bytes, setback: Option<Setback>) -> bool {
        let action = "store an outcome in the cluster's results stream";
        self.store_among_results(action, &self.names.result(id), bytes, Some(0), setback).await.is_some()
    }

    /// Keeps trying, and has room made. `None` if the subject's last message is not `after`.
    pub async fn store_among_results(
        &self,
        action: &str,
        subject: &str,
        bytes: Bytes,
        after: Option<u64>,
        mut setback: Option<Setback>,
    ) -> Option<u64> {
        let start = Instant::now();
        let attempt = || {
            let tried = match setback.take() {
                Some(setback) => Either::Left(setback.replay()),
                None => Either::Right(self.server.store(subject.to_owned(), bytes.clone(), after)),
            };
            tried.map(|stored| match stored {
                Ok(sequence) => Ok(Some(sequence)),
                Err(failure) if failure.is(code::WRONG_SEQUENCE) => Ok(None),
                Err(failure) => {
                    self.handle_refusal(&failure, start.elapsed());
                    Err(failure)
                }
            })
        };
        self.server.insist(action, attempt).await
    }

    fn handle_refusal(&self, failure: &Failure, waited: Duration) {
        let is_full = failure.is(code::STORE_FAILED) && failure.to_string().contains("maximum bytes");
        if is_full {
            self.wants_room.store(true, Ordering::Relaxed);
            self.server.trouble.notify_one();
        }
        if !failure.may_pass() && (!is_full || waited >= ROOM_COMES_WITHIN) {
            let why =
                if is_full { self.results_are_full() } else { failure.clone().during("store results").to_string() };
            *self.refusal.lock() = Some((why, Instant::now()));
        }
    }

    /// Ends a job with `error`, takes it off the queue, and tells whoever runs it. False if it had ended, and `None` if
    /// there is no such job.
    pub async fn withdraw(&self, id: JobId, error: JobError) -> Option<bool> {
        let Session { server, names, .. } = self;
        let queued = match server.insist("look for a job", || self.locate(id)).await {
            Whereabouts::Finished(_) => return Some(false),
            Whereabouts::Nowhere => {
                return server.insist("look for a job", || self.find_failed(id)).await.map(|_| false);
            }
            Whereabouts::Queued(queued) => queued,
        };
        let is_first = match Job::read(&queued.subject, queued.time, &queued.bytes) {
            Ok(job) => {
                let note = server.insist("read a job's attempts", || self.read_note(id)).await;
                self.end(&job, Err(error), note.map(|(note, _)| note.history).unwrap_or_default()).await
            }
            Err(_) => self.end_unknown(id, error).await,
        };
        let remove = || async {
            let Some(job) = server.last(&names.jobs, &queued.subject).await? else { return Ok(()) };
            server.delete(&names.jobs, job.sequence).await
        };
        if let Err(failure) = server.patiently(remove).await {
            log::debug!("job {id} was not taken off the queue: {failure}");
        }
        server.tell(names.subject(format!("stop.{id}")), Bytes::new()).await;
        Some(is_first)
    }
}
