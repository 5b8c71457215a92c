//! Failed jobs, whole, in a stream of their own that drops its oldest to make room.
//!
//! A payload may fill a message by itself, so it has its own. That is written first, and so is the first to go.

use std::sync::atomic::Ordering;

use bytes::Bytes;
use rootmesh_core::JobId;

use crate::job::Job;
use crate::names::escape;
use crate::records::{PayloadRecord, ResultRecord, decode, encode, encode_within};
use crate::server::{Failure, Stored};
use crate::session::Session;

/// What the stream counts for a message beyond its bytes.
const OVERHEAD: usize = 256;

impl Session {
    /// A job that cannot be kept must still get its outcome, so a refusal is only logged.
    pub async fn keep_failed(&self, job: &Job, record: ResultRecord) {
        let Session { server, names, .. } = self;
        let room = usize::try_from(self.failed_bytes.load(Ordering::Relaxed)).unwrap_or(usize::MAX);
        let room = room.saturating_sub(2 * OVERHEAD);
        let payload = encode(&PayloadRecord { uid: job.record.uid }, &job.payload);
        let (Ok(token), Ok(account)) =
            (escape(&job.handler), encode_within(record, &[], server.max_record().min(room)))
        else {
            return;
        };
        let payload = (payload.len() + account.len() <= room).then(|| (names.failed_payload(job.id), payload));
        for (subject, bytes) in payload.into_iter().chain([(names.failed_job(&token, job.id), account)]) {
            if let Err(failure) = server.patiently(|| server.store(subject.clone(), bytes.clone(), None)).await {
                server.complaints.note(format!("failed job {} is not kept whole: {failure}", job.id));
            }
        }
    }

    /// For a job that has turned out to have a result.
    pub async fn forget_failed(&self, id: JobId) {
        if let Ok(Some(kept)) = self.find_failed(id).await {
            let _ = self.server.delete(&self.names.failed, kept.sequence).await;
        }
    }

    pub async fn find_failed(&self, id: JobId) -> Result<Option<Stored>, Failure> {
        self.server.last(&self.names.failed, &self.names.failed_job("*", id)).await
    }

    /// The payload of the job that has this record. An earlier job with the same key had the same id.
    pub async fn failed_payload(&self, id: JobId, of: &ResultRecord) -> Result<Option<Bytes>, Failure> {
        let stored = self.server.last(&self.names.failed, &self.names.failed_payload(id)).await?;
        let kept = stored.and_then(|stored| decode::<PayloadRecord>(&stored.bytes).ok());
        Ok(kept.filter(|(record, _)| record.uid == of.uid()).map(|(_, payload)| payload))
    }
}
