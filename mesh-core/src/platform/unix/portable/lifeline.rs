//! Has a guard kill a process group when the host ends, `kill -9` included.
//!
//! The guard is a shell that reads a pipe from the host: first the group's number, which the child writes before it
//! becomes its program, and then the pipe's end. A plain fork would do too, but would keep a copy of the host's memory.
//! It has a group of its own, so that no signal to the host's or the child's reaches it, and the child's can be seen
//! to be empty. It is the host's own child, and the host reaps it.

use std::io::{self, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::process::Command;

use rustix::io::{Errno, retry_on_intr};
use rustix::process::{Pid, Signal, WaitOptions, getpid, kill_process, waitpid};

use super::disinherit::disinherit;
use crate::platform::unix::census::{Private, SPARED};
use crate::platform::unix::command::start_command;

const GUARD: &str = r#"while read -r line; do group=$line; done; [ -z "$group" ] || kill -s KILL -- "-$group""#;

pub struct Lifeline {
    guard: Pid,
    /// The guard's end and ours. While we hold the first, no write raises `SIGPIPE`.
    pipe: [Private; 2],
}

impl Lifeline {
    pub fn new() -> io::Result<Lifeline> {
        let (pipe, nothing) = (Private::pipe()?, Private::nothing()?);
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", GUARD, "rootmesh-guard"]).env_clear().current_dir("/");
        // SAFETY: `disinherit` may run between `fork` and `exec`.
        match unsafe { start_command(&mut shell, [&pipe[0], &nothing, &nothing].map(AsFd::as_fd), disinherit) } {
            Ok(guard) => Ok(Lifeline { guard, pipe }),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                Err(io::Error::other("/bin/sh is missing, which is needed to end a child with its host"))
            }
            Err(error) => Err(error),
        }
    }

    /// A process that `start` forks can call [`tie_own_group`].
    pub(super) fn offered_to<T>(&self, start: impl FnOnce() -> T) -> T {
        SPARED.set(Some(self.pipe[1].as_fd().as_raw_fd()));
        let started = start();
        SPARED.set(None);
        started
    }
}

/// Runs in the child, before `exec` closes its copy of our end. So the guard has the number before it can see the
/// pipe end, whenever the host dies. It neither allocates nor locks.
pub(super) fn tie_own_group() -> Result<(), Errno> {
    // SAFETY: the fork has left it open.
    let pipe = unsafe { BorrowedFd::borrow_raw(SPARED.get().ok_or(Errno::BADF)?) };
    let mut line = io::Cursor::new([0; 16]);
    writeln!(line, "{}", getpid().as_raw_nonzero()).map_err(|_| Errno::INVAL)?;
    retry_on_intr(|| rustix::io::write(pipe, &line.get_ref()[..line.position() as usize])).map(drop)
}

impl Drop for Lifeline {
    /// The guard goes before the pipe ends, since the group's number may be a stranger's by now.
    fn drop(&mut self) {
        let _ = kill_process(self.guard, Signal::KILL);
        let _ = retry_on_intr(|| waitpid(Some(self.guard), WaitOptions::empty()));
    }
}
