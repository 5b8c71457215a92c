//! Which job repeats a failed one. That is noted beside the failed jobs, and later, so it is kept for as long as they are.

use futures_util::future::try_join_all;
use rootmesh_core::{JobId, JobState, StoredJob};

use crate::records::{ResultRecord, RetryRecord, decode, encode};
use crate::server::Failure;
use crate::session::Session;

const READS_AT_ONCE: usize = 64;

impl Session {
    /// The retry is queued whatever becomes of this, and for `keep_results` its key prevents a second. So a refusal is only
    /// logged.
    pub async fn note_retry(&self, failed: JobId, job: JobId) {
        let Session { server, names, .. } = self;
        let note = || async {
            let Some(kept) = self.find_failed(failed).await? else { return Ok(0) };
            let uid = decode::<ResultRecord>(&kept.bytes).ok().and_then(|(record, _)| record.uid());
            server.store(names.retried(failed), encode(&RetryRecord { uid, job }, &[]), None).await
        };
        if let Err(failure) = server.patiently(note).await {
            server.complaints.note(format!("the retry of job {failed} is not noted: {failure}"));
        }
    }

    pub async fn add_retries(&self, jobs: &mut [StoredJob]) -> Result<(), Failure> {
        for some in jobs.chunks_mut(READS_AT_ONCE) {
            try_join_all(some.iter_mut().map(|job| self.add_retry(job))).await?;
        }
        Ok(())
    }

    pub async fn add_retry(&self, job: &mut StoredJob) -> Result<(), Failure> {
        if job.state == JobState::Failed {
            let stored = self.server.last(&self.names.failed, &self.names.retried(job.id)).await?;
            let record = stored.and_then(|stored| decode::<RetryRecord>(&stored.bytes).ok());
            // An earlier job with the same key had the same id.
            job.retried_as = record.filter(|(record, _)| record.uid == job.uid).map(|(record, _)| record.job);
        }
        Ok(())
    }
}
