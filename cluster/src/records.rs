//! What a cluster stores and sends. A record is one line of JSON that holds its version, and then any raw bytes.

use std::time::{Duration, SystemTime};

use bytes::Bytes;
use rootmesh_core::store::{History, Member};
use rootmesh_core::{Epoch, JobError, JobId, JobOptions, JobUid};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const VERSION: u64 = 1;
const USUAL_START: &[u8] = br#"{"version":1,""#;
/// Room for the first line of most records.
const USUAL_HEAD: usize = 192;

/// Followed by the payload. The handler and the id are in the subject.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct JobRecord {
    #[serde(skip_serializing_if = "is_default")]
    pub options: JobOptions,
    /// A digest of a keyed job's key and payload, or else 64 bits of its token, if it has one. It is copied to the outcome,
    /// and serves as the token: whoever can work it out could also submit the job again, and be given it.
    #[serde(skip_serializing_if = "is_default")]
    pub fingerprint: Option<u64>,
    #[serde(skip_serializing_if = "is_default")]
    pub slot: Option<Slot>,
    /// Whether a job of this id may have finished before, so that a worker must look for an outcome first.
    #[serde(skip_serializing_if = "is_default")]
    pub repeat: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub uid: Option<JobUid>,
    /// Among the options, a member that does not know this field would keep the key in its own mesh too.
    #[serde(skip_serializing_if = "is_default")]
    pub key: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub retry_of: Option<JobId>,
    /// Among the options, a member that does not know this field would set the job aside. So would any later one.
    #[serde(skip_serializing_if = "is_default")]
    pub jitter: Option<bool>,
}

impl JobRecord {
    /// Keeps only those among `options` that every member can read.
    pub fn with(mut options: JobOptions) -> JobRecord {
        JobRecord { key: options.key.take(), jitter: options.jitter.take(), options, ..JobRecord::default() }
    }

    /// Undoes [`JobRecord::with`].
    pub fn gather_options(&mut self) {
        (self.options.key, self.options.jitter) = (self.key.take(), self.jitter.take());
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Slot {
    #[serde(with = "humantime_serde")]
    pub time: SystemTime,
    pub epoch: Epoch,
}

/// Followed by the result, unless there is an error. A failed job is kept as one of these too.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ResultRecord {
    #[serde(skip_serializing_if = "is_default")]
    pub error: Option<JobError>,
    #[serde(skip_serializing_if = "is_default")]
    pub fingerprint: Option<u64>,
    /// Whether the job had a result, which has made room. The error then says so.
    #[serde(skip_serializing_if = "is_default")]
    pub gone: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub job: Option<Account>,
}

impl ResultRecord {
    pub fn uid(&self) -> Option<JobUid> {
        self.job.as_ref()?.uid
    }
}

/// What a list shows of a job.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Account {
    pub handler: String,
    pub uid: Option<JobUid>,
    #[serde(with = "humantime_serde")]
    pub accepted: SystemTime,
    #[serde(default, skip_serializing_if = "is_default")]
    pub options: JobOptions,
    #[serde(default, skip_serializing_if = "is_default")]
    pub retry_of: Option<JobId>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub history: History,
}

/// Followed by the payload of a failed job.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct PayloadRecord {
    pub uid: Option<JobUid>,
}

/// The job that repeats the failed job with this uid.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct RetryRecord {
    pub uid: Option<JobUid>,
    pub job: JobId,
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

/// How an unfinished job stands.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Note {
    /// How many processes have died under it, if the one that now holds it never comes back.
    pub crashes: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub history: History,
    /// When it may run, if no process holds it.
    #[serde(default, skip_serializing_if = "is_default", with = "humantime_serde")]
    pub due: Option<SystemTime>,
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
    let mut bytes = Vec::with_capacity(USUAL_HEAD + rest.len());
    serde_json::to_writer(&mut bytes, &Versioned { version: VERSION, record }).expect("records are plain data");
    bytes.push(b'\n');
    bytes.extend_from_slice(rest);
    bytes.into()
}

/// Leaves out the job's oldest errors, and then all of its account, to stay within `most` bytes. Fails with the least size.
pub(crate) fn encode_within(mut record: ResultRecord, result: &[u8], most: usize) -> Result<Bytes, usize> {
    loop {
        let bytes = encode(&record, result);
        match &mut record.job {
            _ if bytes.len() <= most => return Ok(bytes),
            Some(job) if !job.history.errors.is_empty() => drop(job.history.errors.remove(0)),
            Some(_) => record.job = None,
            None => return Err(bytes.len()),
        }
    }
}

/// The record and the bytes after it, or why it cannot be read.
pub(crate) fn decode<T: DeserializeOwned>(bytes: &Bytes) -> Result<(T, Bytes), String> {
    let end = memchr::memchr(b'\n', bytes).ok_or("it is malformed: it has no first line")?;
    // With the version in its usual place, the other fields need not be buffered while it is looked for.
    if let Some(fields) = bytes[..end].strip_prefix(USUAL_START)
        && let Ok(record) = serde_json::from_slice(&[b"{\"", fields].concat())
    {
        return Ok((record, bytes.slice(end + 1..)));
    }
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
        let job = JobRecord { options, fingerprint: Some(u64::MAX), slot, repeat: true, ..JobRecord::default() };
        is_stored_as("job", job, "two\nlines\n");
        let (uid, key) = (Some(JobUid(7)), Some("order 7".to_owned()));
        is_stored_as("keyed-job", JobRecord { uid, key, ..JobRecord::default() }, "");
        is_stored_as("receipt", ReceiptRecord::of(&[9, 4, 3, 5, 4].map(JobId)), "");
        is_stored_as("result", ResultRecord::default(), "done\n");
        let (error, fingerprint) = (Some(JobError::crashed(3, "oops")), Some(7));
        is_stored_as("error", ResultRecord { error, fingerprint, ..ResultRecord::default() }, "");
        is_stored_as("crash", Note { crashes: 2, ..Note::default() }, "");
        let history = History { attempts: 1, errors: Vec::new() };
        is_stored_as("note", Note { crashes: 0, history: history.clone(), due: Some(time) }, "");
        let (options, retry_of) = (JobOptions::new().key("k"), Some(JobId(5)));
        let job = Some(Account { handler: "echo".into(), uid, accepted: time, options, retry_of, history });
        is_stored_as("account", ResultRecord { job, ..ResultRecord::default() }, "done\n");
        is_stored_as("payload", PayloadRecord { uid }, "bytes\n");
        is_stored_as("retry", RetryRecord { uid, job: JobId(5) }, "");
        let member = Member { id: "a-1".into(), handlers: vec!["echo".into()], workers: 4, jobs: 1 };
        is_stored_as("member", MemberRecord { member, valid_for: seconds(6) }, "");
    }

    #[test]
    fn options_that_the_first_release_refuses_stand_beside_the_others() {
        let options = JobOptions::new().attempts(2).jitter(false).key("k");
        let bytes = encode(&JobRecord::with(options.clone()), &[]);
        assert_eq!(bytes, "{\"version\":1,\"options\":{\"attempts\":2},\"key\":\"k\",\"jitter\":false}\n");
        let (mut record, _) = decode::<JobRecord>(&bytes).unwrap();
        record.gather_options();
        assert_eq!(record.options, options);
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
