//! What a cluster stores and sends. A record is one line of JSON that holds its version, and then any raw bytes.

use std::time::{Duration, SystemTime};

use bytes::Bytes;
use rootmesh_core::{Epoch, JobError, JobId, JobOptions, JobUid};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::status::Member;

const VERSION: u64 = 1;

/// Followed by the payload. The handler and the id are in the subject.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct JobRecord {
    #[serde(skip_serializing_if = "is_default")]
    pub options: JobOptions,
    /// Of a keyed job's key and payload.
    #[serde(skip_serializing_if = "is_default")]
    pub fingerprint: Option<u64>,
    #[serde(skip_serializing_if = "is_default")]
    pub slot: Option<Slot>,
    /// Whether a job of this id may have finished before, so that a worker must look for an outcome first.
    #[serde(skip_serializing_if = "is_default")]
    pub repeat: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub uid: Option<JobUid>,
    /// For the handler to see. Among the options, the mesh that runs the job would keep it too.
    #[serde(skip_serializing_if = "is_default")]
    pub key: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Slot {
    #[serde(with = "humantime_serde")]
    pub time: SystemTime,
    pub epoch: Epoch,
}

/// Followed by the result, unless there is an error.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ResultRecord {
    #[serde(skip_serializing_if = "is_default")]
    pub error: Option<JobError>,
    #[serde(skip_serializing_if = "is_default")]
    pub fingerprint: Option<u64>,
}

/// Jobs whose results have reached a ticket.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ReceiptRecord {
    /// The first and the last of each run of ids.
    runs: Vec<(u64, u64)>,
}

impl ReceiptRecord {
    pub fn of(ids: &[JobId]) -> ReceiptRecord {
        let mut ids = ids.to_vec();
        ids.sort();
        let runs = ids.chunk_by(|earlier, later| later.0 - earlier.0 <= 1);
        ReceiptRecord { runs: runs.map(|run| (run[0].0, run[run.len() - 1].0)).collect() }
    }

    pub fn ids(&self) -> impl Iterator<Item = JobId> {
        self.runs.iter().flat_map(|&(first, last)| first..=last).map(JobId)
    }
}

/// How many processes have died while running a job, if the one that now holds it never comes back.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct CrashRecord {
    pub crashes: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct LeaseRecord {
    /// `None` once it has been handed back.
    pub holder: Option<String>,
    /// In the write that wins the lease, the least that the epoch may be. It is then that write's revision, if higher.
    pub epoch: Epoch,
    pub winning: bool,
    /// The holder's own setting, which is what others must wait.
    #[serde(with = "humantime_serde")]
    pub lease: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ScheduleRecord {
    /// The last slot, or when the schedule was first seen.
    #[serde(with = "humantime_serde")]
    pub served_until: SystemTime,
    /// Whether the job of that slot may still have to be queued.
    pub owed: bool,
    /// Drawn anew when the clock has gone back, so that a slot that comes again is another job.
    #[serde(default, skip_serializing_if = "is_default")]
    pub round: Option<u64>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct MemberRecord {
    pub member: Member,
    /// Zero when it leaves.
    #[serde(with = "humantime_serde")]
    pub valid_for: Duration,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u64,
    #[serde(flatten)]
    record: T,
}

pub(crate) fn encode(record: &impl Serialize, rest: &[u8]) -> Bytes {
    let mut bytes = Vec::with_capacity(64 + rest.len());
    serde_json::to_writer(&mut bytes, &Versioned { version: VERSION, record }).expect("records are plain data");
    bytes.push(b'\n');
    bytes.extend_from_slice(rest);
    bytes.into()
}

/// The record and the bytes after it, or why it cannot be read.
pub(crate) fn decode<T: DeserializeOwned>(bytes: &Bytes) -> Result<(T, Bytes), String> {
    let end = bytes.iter().position(|&byte| byte == b'\n').ok_or("it is malformed: it has no first line")?;
    let version = match serde_json::from_slice(&bytes[..end]) {
        Ok(Versioned { version: VERSION, record }) => return Ok((record, bytes.slice(end + 1..))),
        Ok(Versioned { version, .. }) => version,
        Err(cause) => match serde_json::from_slice(&bytes[..end]) {
            Ok(Versioned { version, record: () }) if version != VERSION => version,
            _ => return Err(format!("it is malformed: {cause}")),
        },
    };
    Err(format!("its format is version {version}, and this process reads version {VERSION}; upgrade it"))
}

#[cfg(test)]
mod tests {
    use std::time::UNIX_EPOCH;

    use super::*;

    fn is_stored_as<T: Serialize + DeserializeOwned + PartialEq + std::fmt::Debug>(name: &str, record: T, rest: &str) {
        let path = format!("{}/fixtures/{name}-v1.record", env!("CARGO_MANIFEST_DIR"));
        let sample = Bytes::from(std::fs::read(path).unwrap());
        assert_eq!(encode(&record, rest.as_bytes()), sample);
        assert_eq!(decode(&sample), Ok((record, Bytes::from(rest.to_owned()))));
    }

    #[test]
    fn every_record_is_written_and_read_as_its_committed_sample() {
        let (time, epoch, seconds) = (UNIX_EPOCH + Duration::from_secs(86_400), Epoch(13), Duration::from_secs);
        let options = JobOptions::new().deadline(seconds(90)).attempts(2).fence(epoch);
        let slot = Some(Slot { time, epoch });
        let job = JobRecord { options, fingerprint: Some(u64::MAX), slot, repeat: true, uid: None, key: None };
        is_stored_as("job", job, "two\nlines\n");
        let (uid, key) = (Some(JobUid(7)), Some("order 7".to_owned()));
        is_stored_as("keyed-job", JobRecord { uid, key, ..JobRecord::default() }, "");
        is_stored_as("receipt", ReceiptRecord::of(&[9, 4, 3, 5, 4].map(JobId)), "");
        is_stored_as("repeated-schedule", ScheduleRecord { served_until: time, owed: false, round: Some(5) }, "");
        is_stored_as("result", ResultRecord::default(), "done\n");
        is_stored_as("error", ResultRecord { error: Some(JobError::crashed(3, "oops")), fingerprint: Some(7) }, "");
        is_stored_as("crash", CrashRecord { crashes: 2 }, "");
        is_stored_as(
            "lease",
            LeaseRecord { holder: Some("a-1".into()), epoch, winning: false, lease: seconds(20) },
            "",
        );
        is_stored_as("schedule", ScheduleRecord { served_until: time, owed: true, round: None }, "");
        let member = Member { id: "a-1".into(), handlers: vec!["echo".into()], workers: 4, jobs: 1 };
        is_stored_as("member", MemberRecord { member, valid_for: seconds(6) }, "");
    }

    #[test]
    fn a_newer_record_is_told_from_a_malformed_one() {
        let problem = |text: &'static str| decode::<JobRecord>(&Bytes::from(text)).unwrap_err();
        for newer in ["{\"version\":2}\n", "{\"version\":2,\"options\":[]}\n"] {
            assert!(problem(newer).contains("version 2"));
        }
        for malformed in ["", "junk\n", "{}\n", "{\"version\":1,\"options\":{\"colour\":1}}\n"] {
            assert!(problem(malformed).contains("malformed"));
        }
    }
}
