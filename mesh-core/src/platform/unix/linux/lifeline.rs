//! Has the kernel kill a process group when the host ends, `kill -9` included.
//!
//! The host holds both ends of a pipe, each set to send `SIGKILL` to the group when the other closes.
//! `PR_SET_PDEATHSIG` would spare grandchildren.

use std::io;
use std::os::fd::{AsFd, AsRawFd};

use rustix::io::Errno;
use rustix::process::Pid;

use crate::platform::unix::census::Private;

/// From the kernel's `asm-generic/fcntl.h`; the `libc` crate lacks it for glibc.
const F_SETSIG: libc::c_int = 10;

pub struct Lifeline([Private; 2]);

impl Lifeline {
    pub fn new() -> io::Result<Lifeline> {
        let lifeline = Lifeline(Private::pipe()?);
        lifeline.control(F_SETSIG, libc::SIGKILL)?;
        lifeline.control(libc::F_SETFL, libc::O_ASYNC)?;
        Ok(lifeline)
    }

    /// The kernel remembers the group and not its number, so a stranger who gets that number later is safe.
    pub fn tie(&self, leader: Pid) -> Result<(), Errno> {
        self.control(libc::F_SETOWN, -leader.as_raw_nonzero().get())
    }

    fn control(&self, command: libc::c_int, argument: libc::c_int) -> Result<(), Errno> {
        for end in &self.0 {
            // SAFETY: the descriptor is open and ours, and each command used here takes an integer.
            if unsafe { libc::fcntl(end.as_fd().as_raw_fd(), command, argument) } == -1 {
                return Err(Errno::from_io_error(&io::Error::last_os_error()).unwrap_or(Errno::INVAL));
            }
        }
        Ok(())
    }
}
