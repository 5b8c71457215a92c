//! The frames between a host and a worker process.
//!
//! A request is a 4-byte little-endian length and the payload. A reply is a status byte, such a length, and the result
//! or the error's text.
//!
//! A worker that first writes [`GREETING`] gets each job's [`Identity`] after its request, framed like one.
//!
//! In the extended frames, version 2, every request is followed so, and a reply may also be a permanent error. Any number
//! of reports of progress may come before it, framed like replies.

use std::time::{Instant, SystemTime};

use serde::{Deserialize, Serialize};

use crate::mesh::ids::{JobId, JobUid};
use crate::mesh::job::Job;
use crate::mesh::observe::Progress;

/// The variable in which a child finds the protocol's version.
pub(super) const VERSION_VARIABLE: &str = "ROOTMESH_WORKER";
pub(super) const VERSION: &str = "1";
pub(super) const EXTENDED_VERSION: &str = "2";
/// It is set if the host understands [`GREETING`].
pub(super) const IDENTITY_VARIABLE: &str = "ROOTMESH_WORKER_IDENTITY";

pub(super) const RESULT: u8 = 0;
pub(super) const ERROR: u8 = 1;
pub(super) const PERMANENT_ERROR: u8 = 3;
pub(super) const PROGRESS: u8 = 4;
const PROGRESS_BYTES: usize = 16;
pub(super) const REPLY_HEAD: usize = 5;
pub(super) const GREETING: [u8; REPLY_HEAD] = [2, 0, 0, 0, 0];

/// Which job a request is for. It travels as JSON.
#[derive(Serialize, Deserialize)]
pub(super) struct Identity {
    pub id: JobId,
    pub uid: JobUid,
    pub key: Option<String>,
    pub attempt: u32,
    /// Only in the extended frames: when the attempt is stopped, if ever, in seconds since 1970.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deadline: Option<Option<f64>>,
}

impl Identity {
    pub fn frame(job: &Job<'_>, deadline: Option<Option<Instant>>) -> Vec<u8> {
        let on_the_clock = |due: Instant| {
            let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
            (now + due.saturating_duration_since(Instant::now())).as_secs_f64()
        };
        let (key, deadline) = (job.key().map(str::to_owned), deadline.map(|due| due.map(on_the_clock)));
        let identity = Identity { id: job.id(), uid: job.uid(), key, attempt: job.attempt(), deadline };
        let json = serde_json::to_vec(&identity).expect("numbers and strings can be written");
        [&(json.len() as u32).to_le_bytes(), &*json].concat()
    }
}

/// If `bytes` begins as the greeting does, whether all of that is there.
pub(super) fn is_greeting(bytes: &[u8]) -> Option<bool> {
    bytes.iter().zip(GREETING).all(|(&byte, expected)| byte == expected).then_some(bytes.len() >= GREETING.len())
}

pub(super) fn progress_body(Progress { done, total }: Progress) -> Vec<u8> {
    [done, total].map(u64::to_le_bytes).concat()
}

/// Takes the whole reports of progress off the front of `bytes`, and returns the last.
pub(super) fn take_progress(bytes: &mut Vec<u8>) -> Option<Progress> {
    const HEAD: [u8; REPLY_HEAD] = [PROGRESS, PROGRESS_BYTES as u8, 0, 0, 0];
    let reports = bytes.as_chunks::<{ REPLY_HEAD + PROGRESS_BYTES }>().0.iter();
    let (before, last) = reports.take_while(|report| report.starts_with(&HEAD)).enumerate().last()?;
    let &[done, total] = last[REPLY_HEAD..].as_chunks().0 else { return None };
    bytes.drain(..(before + 1) * (REPLY_HEAD + PROGRESS_BYTES));
    Some(Progress { done: u64::from_le_bytes(done), total: u64::from_le_bytes(total) })
}

/// Whether `bytes` is one whole reply or begins with a whole report, or else how it breaks the framing. A bad head is
/// seen before its body is read.
pub(super) fn is_whole_frame(bytes: &[u8], max_result: usize, is_extended: bool) -> Result<bool, String> {
    match bytes.first() {
        None | Some(&(RESULT | ERROR)) => {}
        Some(&(PERMANENT_ERROR | PROGRESS)) if is_extended => {}
        Some(status @ &(PERMANENT_ERROR | PROGRESS)) => {
            return Err(format!("began a reply with the byte {status}, which needs `extended_frames`"));
        }
        Some(status) => {
            let known = if is_extended { "0, 1, 3 or 4" } else { "0 or 1" };
            return Err(format!(
                "began a reply with the byte {status}, not {known}; does it print to standard output?"
            ));
        }
    }
    let Some((&[status, length @ ..], body)) = bytes.split_first_chunk::<REPLY_HEAD>() else { return Ok(false) };
    match u32::from_le_bytes(length) as usize {
        PROGRESS_BYTES if status == PROGRESS => Ok(body.len() >= PROGRESS_BYTES),
        length if status == PROGRESS => Err(format!("reported progress in {length} bytes, not {PROGRESS_BYTES}")),
        length if length > max_result => {
            Err(format!("announced a reply of {length} bytes, past the `max_payload` of {max_result}"))
        }
        length if body.len() > length => Err(format!("wrote {} bytes after its reply", body.len() - length)),
        length => Ok(body.len() == length),
    }
}
