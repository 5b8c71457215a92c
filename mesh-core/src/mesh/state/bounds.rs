//! How many unfinished jobs, and how many bytes of them, a mesh takes.

use std::ops::{AddAssign, SubAssign};

use crate::mesh::error::Error;
use crate::mesh::settings::Settings;

#[derive(Clone, Copy, Default)]
pub(crate) struct Volume {
    pub jobs: u64,
    pub bytes: u64,
}

impl AddAssign for Volume {
    fn add_assign(&mut self, more: Volume) {
        (self.jobs, self.bytes) = (self.jobs + more.jobs, self.bytes + more.bytes);
    }
}

impl SubAssign for Volume {
    fn sub_assign(&mut self, less: Volume) {
        (self.jobs, self.bytes) = (self.jobs - less.jobs, self.bytes - less.bytes);
    }
}

/// What fills a mesh.
pub(crate) struct Bounds {
    max_jobs: usize,
    max_bytes: usize,
}

impl Bounds {
    pub fn of(settings: &Settings) -> Bounds {
        Bounds { max_jobs: settings.max_jobs, max_bytes: settings.max_bytes }
    }

    /// The bound that one more job of `bytes` would break.
    #[inline]
    pub fn broken(&self, unfinished: Volume, bytes: u64) -> Option<(&'static str, usize)> {
        if unfinished.jobs >= self.max_jobs as u64 {
            return Some(("max_jobs", self.max_jobs));
        }
        (unfinished.bytes + bytes > self.max_bytes as u64).then_some(("max_bytes", self.max_bytes))
    }

    pub fn check(&self, unfinished: Volume, bytes: u64) -> Result<(), Error> {
        self.broken(unfinished, bytes).map_or(Ok(()), |(limit, value)| Err(Error::Full { limit, value }))
    }
}
