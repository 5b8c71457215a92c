//! Tells of a child's exit through a pidfd.

use std::io;

use rustix::process::{Pid, PidfdFlags, pidfd_open};

use crate::platform::unix::census::Private;

/// What must be got before a child starts, to hear of its exit.
pub struct Vigil;

impl Vigil {
    pub fn new() -> io::Result<Vigil> {
        Ok(Vigil)
    }

    /// `spare` has kept a place for the new descriptor.
    pub(in crate::platform::unix) fn begin(self, child: Pid, spare: Private) -> io::Result<Exit> {
        Ok(Exit { signal: spare.replace(|| Ok(pidfd_open(child, PidfdFlags::empty())?))? })
    }
}

pub struct Exit {
    /// It is readable once the child has exited.
    pub(in crate::platform::unix) signal: Private,
}

impl Exit {
    /// Only a descriptor was needed, so nothing is left to wait for.
    pub fn finish(&mut self) {}
}
