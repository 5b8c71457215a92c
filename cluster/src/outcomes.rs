//! A job's one outcome is the first that the server stores for its id, whoever sends it.

use std::time::{Duration, SystemTime};

use bytes::Bytes;
use rootmesh_core::{JobError, JobId};
use serde::de::IgnoredAny;
use serde_json::json;

use crate::records::{JobRecord, ResultRecord, decode, encode};
use crate::server::{Failure, Stored, code};
use crate::session::Session;

pub(crate) type Outcome = Result<Vec<u8>, JobError>;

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

pub(crate) fn read_outcome(bytes: &Bytes) -> Outcome {
    match decode::<ResultRecord>(bytes) {
        Ok((ResultRecord { error: Some(error), .. }, _)) => Err(error),
        Ok((_, result)) => Ok(result.into()),
        Err(cause) => Err(JobError::failed(format!("the job's outcome is stored, but cannot be read: {cause}"))),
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
        if bytes.len() > self.server.max_record() {
            let (what, head) = if outcome.is_ok() { ("result", head) } else { ("error", 0) };
            let (size, limit) = (bytes.len() - head, self.server.max_record().saturating_sub(head));
            let advice = "return less, or raise the NATS server's `max_payload`";
            let problem = format!("the job's {what} of {size} bytes is past the limit of {limit}; {advice}");
            bytes = record(&Err(JobError::failed(problem))).1;
        }
        let attempt = || async {
            match self.server.store(self.names.result(id), bytes.clone(), Some(0)).await {
                Err(failure) if failure.is(code::WRONG_SEQUENCE) => Ok(false),
                answer => answer.map(|_| true),
            }
        };
        self.server.insist("store an outcome in the cluster's results stream", attempt).await
    }

    /// Ends a job with `error` unless it has ended, takes it off the queue, and tells whoever runs it.
    pub async fn withdraw(&self, id: JobId, error: JobError, fingerprint: Option<u64>) {
        self.store_outcome(id, &Err(error), fingerprint).await;
        let (jobs, subject) = (&self.names.jobs, self.names.job("*", id));
        let remove = || async {
            let Some(job) = self.server.last(jobs, &subject).await? else { return Ok(()) };
            let body = json!({ "seq": job.sequence, "no_erase": true });
            self.server.call::<IgnoredAny>(format!("STREAM.MSG.DELETE.{jobs}"), &body).await.map(drop)
        };
        if let Err(failure) = self.server.patiently(remove).await {
            log::debug!("job {id} was not taken off the queue: {failure}");
        }
        self.server.tell(self.names.subject(format!("stop.{id}")), Bytes::new()).await;
    }
}
