//! Our ends of a child's pipes. Neither a read nor a write ever blocks.

use std::io::{self, IoSlice};

use rustix::buffer::spare_capacity;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::{Errno, ioctl_fionbio, ioctl_fionread, retry_on_intr};

use super::census::Private;
use super::way;

/// A pipe from a child.
pub(in crate::platform) struct Outlet(pub(super) Private);

impl Outlet {
    /// With the child's end.
    pub fn new() -> io::Result<(Outlet, Private)> {
        let [ours, theirs] = Private::pipe()?;
        ioctl_fionbio(&ours, true)?;
        Ok((Outlet(ours), theirs))
    }

    /// Reads once into the spare capacity, and returns whether more may come.
    pub fn read(&self, bytes: &mut Vec<u8>) -> io::Result<bool> {
        match rustix::io::read(&self.0, spare_capacity(bytes)) {
            Ok(count) => Ok(count > 0),
            Err(Errno::AGAIN | Errno::INTR) => Ok(true),
            Err(error) => Err(error.into()),
        }
    }

    pub fn unread(&self) -> io::Result<u64> {
        Ok(ioctl_fionread(&self.0)?)
    }

    /// Waits until either has bytes or has ended, and returns whether only this one has.
    pub fn is_ready_before(&self, other: &Outlet) -> bool {
        let mut entries = [self, other].map(|outlet| PollFd::new(&outlet.0, PollFlags::IN));
        retry_on_intr(|| poll(&mut entries, None)).is_ok() && entries[1].revents().is_empty()
    }
}

/// A pipe to a child.
pub(in crate::platform) struct Inlet {
    /// While we hold it, no write raises `SIGPIPE`, which would end a C host.
    pub(super) theirs: Private,
    pub(super) ours: Private,
}

impl Inlet {
    /// Any pipe here can tell what is unread and give it back, which a child that stays needs.
    pub fn new(_child_stays: bool) -> io::Result<Inlet> {
        let [theirs, ours] = Private::pipe()?;
        ioctl_fionbio(&ours, true)?;
        Ok(Inlet { theirs, ours })
    }

    /// Returns how many bytes there was room for.
    pub fn write(&mut self, input: &[IoSlice<'_>]) -> io::Result<usize> {
        match rustix::io::writev(&self.ours, input) {
            Err(Errno::AGAIN | Errno::INTR) => Ok(0),
            written => Ok(written?),
        }
    }

    /// Whether closing it now loses nothing that was written.
    pub fn is_flushed(&self) -> bool {
        true
    }

    pub fn unread(&self) -> u64 {
        ioctl_fionread(&self.theirs).unwrap_or(0)
    }

    /// Takes these bytes out again, which are all that were ever written. If the child has read any, the pipe is closed.
    pub fn take_back(self, bytes: usize) -> Option<Inlet> {
        let Inlet { theirs, ours } = self;
        way::take_back(&theirs, ours, bytes).map(|ours| Inlet { theirs, ours })
    }
}
