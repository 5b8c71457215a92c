//! Which results have reached a ticket, so that they can give way when the stream of results fills up.
//!
//! A submitter stores a receipt for many results at once, among the results, with which it expires. Any process that
//! finds the stream nearly full drops what the oldest receipts name. A job with a key or a token leaves a small outcome that says so,
//! as those must hold.

use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use rootmesh_core::{JobError, JobId};

use crate::records::{ReceiptRecord, ResultRecord, decode, encode};
use crate::server::{Failure, code};
use crate::session::{Phase, Session};

const STORE_EVERY: Duration = Duration::from_secs(1);
const IDS_PER_RECEIPT: usize = 1024;
/// Ids that are remembered while no receipt can be stored. The results of later ones stay until they expire.
const MAX_UNSTORED: usize = 1 << 20;
/// Each look fetches a whole result.
const DROPS_AT_ONCE: usize = 4;
const DROPPED: &str = "the job's result was delivered, and has since been dropped to make room";

impl Session {
    pub fn note_delivered(&self, id: JobId) {
        let mut delivered = self.delivered.lock();
        if delivered.len() < MAX_UNSTORED {
            delivered.push_back(id);
        }
    }

    /// Stores receipts until the process stops.
    pub async fn give_receipts(&self) {
        loop {
            tokio::select! {
                () = tokio::time::sleep(STORE_EVERY) => self.store_receipts().await,
                () = self.reaches(Phase::Stopping) => return,
            }
        }
    }

    pub async fn store_receipts(&self) {
        loop {
            let ids: Vec<JobId> = self.delivered.lock().iter().copied().take(IDS_PER_RECEIPT).collect();
            if ids.is_empty() {
                return;
            }
            let receipt = encode(&ReceiptRecord::of(&ids), &[]);
            let stored = match self.server.store(self.names.receipts(), receipt, None).await {
                // With no room even for the receipt, older results go first, and then these.
                Err(failure) if failure.is(code::STORE_FAILED) => match self.redeem_oldest_receipt().await {
                    Ok(true) => continue,
                    _ => self.drop_results(ids.iter().copied(), u64::MAX).await,
                },
                answer => answer.map(drop),
            };
            match stored {
                Ok(()) => drop(self.delivered.lock().drain(..ids.len())),
                Err(failure) => return log::debug!("a receipt for results is not stored yet: {failure}"),
            }
        }
    }

    /// Drops the results that the oldest receipt names. Returns false if there is none.
    pub async fn redeem_oldest_receipt(&self) -> Result<bool, Failure> {
        let Session { server, names, .. } = self;
        let Some(receipt) = server.first(&names.results, &names.receipts()).await? else { return Ok(false) };
        if let Ok((record, _)) = decode::<ReceiptRecord>(&receipt.bytes) {
            self.drop_results(record.ids().take(IDS_PER_RECEIPT), receipt.sequence).await?;
        }
        server.delete(&names.results, receipt.sequence).await.map(|()| true)
    }

    async fn drop_results(&self, ids: impl Iterator<Item = JobId>, before: u64) -> Result<(), Failure> {
        let advice = "raise its `max_bytes` to keep them for `keep_results`";
        self.server.complaints.note(format!(
            "the stream {} is nearly full, so results that have been delivered are dropped; {advice}",
            self.names.results
        ));
        let mut ids = Vec::from_iter(ids);
        ids.sort();
        ids.dedup();
        stream::iter(ids).map(Ok).try_for_each_concurrent(DROPS_AT_ONCE, |id| self.drop_result(id, before)).await
    }

    /// A result that is not `before` its receipt belongs to a later job with the same key.
    async fn drop_result(&self, id: JobId, before: u64) -> Result<(), Failure> {
        let (Session { server, names, .. }, subject) = (self, self.names.result(id));
        let Some(result) = server.first(&names.results, &subject).await? else { return Ok(()) };
        let Ok((ResultRecord { error: None, fingerprint, .. }, _)) = decode(&result.bytes) else {
            return Ok(());
        };
        if result.sequence >= before {
            return Ok(());
        }
        if fingerprint.is_some() {
            let marker = encode(
                &ResultRecord { error: Some(JobError::failed(DROPPED)), fingerprint, gone: true, job: None },
                &[],
            );
            if marker.len() >= result.bytes.len() {
                return Ok(());
            }
            match server.store(subject.clone(), marker.clone(), Some(result.sequence)).await {
                // The key must never be without an outcome, so another stream has the marker while room is made for it.
                Err(failure) if failure.is(code::STORE_FAILED) => {
                    server.store(names.spare_marker(id), marker.clone(), None).await?;
                    server.delete(&names.results, result.sequence).await?;
                    let _ = server.store(subject, marker, Some(0)).await;
                    return Ok(());
                }
                Err(failure) if !failure.is(code::WRONG_SEQUENCE) => return Err(failure),
                _ => {}
            }
        }
        server.delete(&names.results, result.sequence).await
    }
}
