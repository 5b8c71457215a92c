//! The bytes that a named job carries.

use std::fmt;
use std::ops::Deref;

/// A named job's input. A `Vec` or `String` is moved in, a slice is copied, and [`Payload::from_owner`] takes any buffer.
pub struct Payload(Bytes);

enum Bytes {
    Owned(Vec<u8>),
    Foreign(Box<dyn AsRef<[u8]> + Send + Sync>),
}

impl Payload {
    /// Takes `owner` without copying its bytes, and drops it once the job has its outcome and has stopped running.
    pub fn from_owner(owner: impl AsRef<[u8]> + Send + Sync + 'static) -> Payload {
        Payload(Bytes::Foreign(Box::new(owner)))
    }
}

impl Deref for Payload {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match &self.0 {
            Bytes::Owned(bytes) => bytes,
            Bytes::Foreign(owner) => (**owner).as_ref(),
        }
    }
}

impl fmt::Debug for Payload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Payload({} bytes)", self.len())
    }
}

impl<T: Into<Vec<u8>>> From<T> for Payload {
    fn from(bytes: T) -> Payload {
        Payload(Bytes::Owned(bytes.into()))
    }
}
