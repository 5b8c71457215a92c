//! A job's one outcome is the first that the server stores for its id, whoever sends it.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant, SystemTime};

use bytes::Bytes;
use rootmesh_core::{JobError, JobId};

use crate::records::{JobRecord, ResultRecord, decode, encode};
use crate::server::{Failure, Stored, code};
use crate::session::Session;

pub(crate) type Outcome = Result<Vec<u8>, JobError>;

/// What a stream counts for an outcome beyond its record: its subject, its headers and the server's own fields.
const OVERHEAD: u64 = 256;
/// How long an outcome may wait for room before that is a problem. Receipts come within that time.
const ROOM_COMES_WITHIN: Duration = Duration::from_secs(2);

/// Where a job is.
pub(crate) enum Whereabouts {
    Finished(Bytes),
    Queued(Stored),
    Nowhere,
}

/// What is left of a deadline, by this machine's clock and the server's stamp on the job.
pub(crate) fn time_left(accepted: SystemTime, deadline: Duration) -> Duration {
    deadline.saturating_sub(accepted.elapsed().unwrap_or_default())
}

impl Whereabouts {
    pub fn time_left(&self) -> Option<Duration> {
        let Whereabouts::Queued(job) = self else { return None };
        Some(time_left(job.time, decode::<JobRecord>(&job.bytes).ok()?.0.options.deadline?))
    }

    pub fn fingerprint(&self) -> Option<u64> {
        match self {
            Whereabouts::Finished(bytes) => decode::<ResultRecord>(bytes).ok()?.0.fingerprint,
            Whereabouts::Queued(job) => decode::<JobRecord>(&job.bytes).ok()?.0.fingerprint,
            Whereabouts::Nowhere => None,
        }
    }
}

/// The outcome, and the fingerprint of the job that had it.
pub(crate) fn read_outcome(bytes: &Bytes) -> (Outcome, Option<u64>) {
    match decode::<ResultRecord>(bytes) {
        Ok((ResultRecord { error, fingerprint }, result)) => {
            (error.map_or_else(|| Ok(result.into()), Err), fingerprint)
        }
        Err(cause) => {
            (Err(JobError::failed(format!("the job's outcome is stored, but cannot be read: {cause}"))), None)
        }
    }
}

impl Session {
    pub async fn find_outcome(&self, id: JobId) -> Result<Option<Bytes>, Failure> {
        Ok(self.server.last(&self.names.results, &self.names.result(id)).await?.map(|stored| stored.bytes))
    }

    /// A job leaves the queue only once its outcome is stored, so the queue is read first.
    pub async fn locate(&self, id: JobId) -> Result<Whereabouts, Failure> {
        let queued = self.server.last(&self.names.jobs, &self.names.job("*", id)).await?;
        Ok(match (self.find_outcome(id).await?, queued) {
            (Some(outcome), _) => Whereabouts::Finished(outcome),
            (None, Some(job)) => Whereabouts::Queued(job),
            (None, None) => Whereabouts::Nowhere,
        })
    }

    /// Returns once the job has an outcome on the server: true if it is this one.
    pub async fn store_outcome(&self, id: JobId, outcome: &Outcome, fingerprint: Option<u64>) -> bool {
        let record = |outcome: &Outcome| {
            let result = outcome.as_deref().unwrap_or_default();
            let bytes = encode(&ResultRecord { error: outcome.as_ref().err().cloned(), fingerprint }, result);
            (bytes.len() - result.len(), bytes)
        };
        let (head, mut bytes) = record(outcome);
        let stream = usize::try_from(self.result_bytes.load(Ordering::Relaxed).saturating_sub(OVERHEAD));
        let (most, advice) = std::cmp::min(
            (self.server.max_record(), "return less, or raise the NATS server's `max_payload`"),
            (stream.unwrap_or(usize::MAX), "return less, or raise `max_bytes` of the stream of results"),
        );
        if bytes.len() > most {
            let (what, head) = if outcome.is_ok() { ("result", head) } else { ("error", 0) };
            let (size, limit) = (bytes.len() - head, most.saturating_sub(head));
            let problem = format!("the job's {what} of {size} bytes is past the limit of {limit}; {advice}");
            bytes = record(&Err(JobError::failed(problem))).1;
        }
        let start = Instant::now();
        let attempt = || async {
            match self.server.store(self.names.result(id), bytes.clone(), Some(0)).await {
                Ok(_) => Ok(true),
                Err(failure) if failure.is(code::WRONG_SEQUENCE) => Ok(false),
                Err(failure) => {
                    self.handle_refusal(&failure, start.elapsed());
                    Err(failure)
                }
            }
        };
        self.server.insist("store an outcome in the cluster's results stream", attempt).await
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

    /// Ends a job with `error` unless it has ended, takes it off the queue, and tells whoever runs it.
    pub async fn withdraw(&self, id: JobId, error: JobError, fingerprint: Option<u64>) {
        self.store_outcome(id, &Err(error), fingerprint).await;
        let (jobs, subject) = (&self.names.jobs, self.names.job("*", id));
        let remove = || async {
            let Some(job) = self.server.last(jobs, &subject).await? else { return Ok(()) };
            self.server.delete(jobs, job.sequence).await
        };
        if let Err(failure) = self.server.patiently(remove).await {
            log::debug!("job {id} was not taken off the queue: {failure}");
        }
        self.server.tell(self.names.subject(format!("stop.{id}")), Bytes::new()).await;
    }
}
