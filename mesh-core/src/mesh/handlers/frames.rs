//! The frames between a host and a worker process.
//!
//! A request is a 4-byte little-endian length and the payload. A reply is a status byte, such a length, and the result
//! or the error's text.

/// The variable in which a child finds the protocol's version.
pub(super) const VERSION_VARIABLE: &str = "ROOTMESH_WORKER";
pub(super) const VERSION: &str = "1";

pub(super) const RESULT: u8 = 0;
pub(super) const ERROR: u8 = 1;
pub(super) const REPLY_HEAD: usize = 5;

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
