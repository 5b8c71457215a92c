//! A job as the queue holds it.

use std::time::{Duration, SystemTime};

use bytes::Bytes;
use rootmesh_core::store::{History, later, time_left};
use rootmesh_core::{JobId, JobOptions};

use crate::ids::implied_uid;
use crate::names::{id_in, unescape};
use crate::records::{Account, JobRecord, ResultRecord, decode};

pub(crate) struct Job {
    pub id: JobId,
    pub handler: String,
    /// The server's stamp.
    pub accepted: SystemTime,
    /// With its uid, and with all its options in one place.
    pub record: JobRecord,
    pub payload: Bytes,
}

impl Job {
    /// Fails with why it cannot be read.
    pub fn read(subject: &str, accepted: SystemTime, bytes: &Bytes) -> Result<Job, String> {
        let id = id_in(subject).ok_or("its subject ends in no job id")?;
        let handler = subject.rsplit('.').nth(1).and_then(unescape).ok_or("its subject names no handler")?;
        let (mut record, payload) = decode::<JobRecord>(bytes)?;
        record.uid.get_or_insert_with(|| implied_uid(subject, accepted));
        record.gather_options();
        Ok(Job { id, handler, accepted, record, payload })
    }

    pub fn options(&self) -> &JobOptions {
        &self.record.options
    }

    /// When its delay ends, if it has one.
    pub fn first_due(&self) -> Option<SystemTime> {
        self.options().delay.filter(|delay| !delay.is_zero()).map(|delay| later(self.accepted, delay))
    }

    pub fn time_left(&self) -> Option<Duration> {
        time_left(self.options(), self.accepted)
    }

    pub fn account(&self, history: History) -> Account {
        let (handler, accepted, options) = (self.handler.clone(), self.accepted, self.options().clone());
        Account { handler, uid: self.record.uid, accepted, options, retry_of: self.record.retry_of, history }
    }

    /// The record of its outcome, but for any error.
    pub fn ending(&self, history: History) -> ResultRecord {
        ResultRecord {
            fingerprint: self.record.fingerprint,
            job: Some(self.account(history)),
            ..ResultRecord::default()
        }
    }
}
