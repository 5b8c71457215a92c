//! The frames between a host and a worker process.
//!
//! A request is a 4-byte little-endian length and the payload. A reply is a status byte, such a length, and the result
//! or the error's text.
//!
//! A worker that first writes [`GREETING`] gets each job's [`Identity`] after its request, framed like one.

use serde::{Deserialize, Serialize};

use crate::mesh::ids::{JobId, JobUid};
use crate::mesh::job::Job;

/// The variable in which a child finds the protocol's version.
pub(super) const VERSION_VARIABLE: &str = "ROOTMESH_WORKER";
pub(super) const VERSION: &str = "1";
/// It is set if the host understands [`GREETING`].
pub(super) const IDENTITY_VARIABLE: &str = "ROOTMESH_WORKER_IDENTITY";

pub(super) const RESULT: u8 = 0;
pub(super) const ERROR: u8 = 1;
pub(super) const REPLY_HEAD: usize = 5;
pub(super) const GREETING: [u8; REPLY_HEAD] = [2, 0, 0, 0, 0];

/// Which job a request is for. It travels as JSON.
#[derive(Serialize, Deserialize)]
pub(super) struct Identity {
    pub id: JobId,
    pub uid: JobUid,
    pub key: Option<String>,
    pub attempt: u32,
}

impl Identity {
    pub fn frame(job: &Job<'_>) -> Vec<u8> {
        let identity =
            Identity { id: job.id(), uid: job.uid(), key: job.key().map(str::to_owned), attempt: job.attempt() };
        let json = serde_json::to_vec(&identity).expect("numbers and strings can be written");
        [&(json.len() as u32).to_le_bytes(), &*json].concat()
    }
}

/// If `bytes` begins as the greeting does, whether all of that is there.
pub(super) fn is_greeting(bytes: &[u8]) -> Option<bool> {
    bytes.iter().zip(GREETING).all(|(&byte, expected)| byte == expected).then_some(bytes.len() >= GREETING.len())
}

/// Whether `bytes` is one whole reply, or else how it breaks the framing. A bad head is seen before its body is read.
pub(super) fn is_whole_reply(bytes: &[u8], max_result: usize) -> Result<bool, String> {
    if let Some(status) = bytes.first().filter(|&&status| status > ERROR) {
        return Err(format!("began a reply with the byte {status}, not 0 or 1; does it print to standard output?"));
    }
    let Some(([_, length @ ..], body)) = bytes.split_first_chunk::<REPLY_HEAD>() else { return Ok(false) };
    match u32::from_le_bytes(*length) as usize {
        length if length > max_result => {
            Err(format!("announced a reply of {length} bytes, past the `max_payload` of {max_result}"))
        }
        length if body.len() > length => Err(format!("wrote {} bytes after its reply", body.len() - length)),
        length => Ok(body.len() == length),
    }
}
