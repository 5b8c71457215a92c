//! A child's process group, which dies when it is dropped or when the host does.
//!
//! The host holds both ends of a pipe, each set to send `SIGKILL` to the group when the other closes. So the kernel
//! kills the whole group however the host ends, `kill -9` included. `PR_SET_PDEATHSIG` would spare grandchildren, and
//! would need a `fork` of the whole host for each child.

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::AsRawFd;

use rustix::process::{Pid, Signal, kill_process_group};

/// From the kernel's `asm-generic/fcntl.h`; the `libc` crate lacks it for glibc.
const F_SETSIG: libc::c_int = 10;

pub(crate) struct ProcessGroup {
    leader: Option<Pid>,
    lifeline: (PipeReader, PipeWriter),
}

impl ProcessGroup {
    /// Does beforehand all that can be done, so that a new child is loose for as short a time as possible.
    pub fn prepare() -> io::Result<ProcessGroup> {
        let group = ProcessGroup { leader: None, lifeline: io::pipe()? };
        group.control(F_SETSIG, libc::SIGKILL)?;
        group.control(libc::F_SETFL, libc::O_ASYNC)?;
        Ok(group)
    }

    /// Takes charge of the group of `leader`. That child must not be reaped until this is dropped, or the group's
    /// number could pass to a stranger.
    pub fn adopt(&mut self, leader: Pid) -> io::Result<()> {
        self.leader = Some(leader);
        self.control(libc::F_SETOWN, -leader.as_raw_nonzero().get())
    }

    fn control(&self, command: libc::c_int, argument: libc::c_int) -> io::Result<()> {
        for end in [self.lifeline.0.as_raw_fd(), self.lifeline.1.as_raw_fd()] {
            // SAFETY: the descriptor is open and ours, and each command used here takes an integer.
            if unsafe { libc::fcntl(end, command, argument) } == -1 {
                return Err(io::Error::last_os_error());
            }
        }
        Ok(())
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        if let Some(leader) = self.leader {
            // Either fails only if there is nothing left to kill. The second is for a child that left its group.
            let _ = kill_process_group(leader, Signal::KILL);
            let _ = rustix::process::kill_process(leader, Signal::KILL);
        }
    }
}
