//! The inputs and outputs of tasks, as JSON.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::mesh::error::Error;
use crate::mesh::leadership::Schedule;

const SHORT: usize = 120;

/// A short text gets a block of its own size. It is held for as long as its job waits, and freed by another thread, which
/// the allocator lets free a small block without a lock.
pub(super) fn encode(value: &(impl Serialize + ?Sized)) -> serde_json::Result<Vec<u8>> {
    serde_json::to_vec(value).map(|bytes| if bytes.len() <= SHORT { bytes.as_slice().into() } else { bytes })
}

pub(super) fn encode_input(input: &(impl Serialize + ?Sized)) -> Result<Vec<u8>, Error> {
    encode(input).map_err(|cause| Error::setting("input", format!("it cannot be written as JSON: {cause}")))
}

/// No bytes at all stand for `null`, so a task that takes `()` needs no payload. An error names the field.
pub(super) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    let bytes = if bytes.is_empty() { b"null" } else { bytes };
    // Keeping track of the path costs time, so that is done only on a second reading.
    serde_json::from_slice(bytes).map_err(|cause| {
        let again = serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_slice(bytes));
        again.err().map_or_else(|| cause.to_string(), |cause| cause.to_string())
    })
}

impl Schedule {
    /// The input of each job, for the schedule of a [`Task`](crate::Task).
    pub fn input(self, input: &(impl Serialize + ?Sized)) -> Result<Schedule, Error> {
        Ok(self.payload(encode_input(input)?))
    }
}
