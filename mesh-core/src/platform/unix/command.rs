//! Starts a child through the standard library, which forks.

use std::io;
use std::os::fd::BorrowedFd;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use rustix::io::Errno;
use rustix::process::Pid;

/// Starts `command` as the leader of a new group. `prepare` stays with the command, so if that is started again after a
/// failure, it runs twice.
///
/// # Safety
/// `prepare` runs between `fork` and `exec`. It must make only system calls, and neither allocate nor lock.
pub(super) unsafe fn start_command(
    command: &mut Command,
    streams: [BorrowedFd<'_>; 3],
    prepare: impl Fn() -> Result<(), Errno> + Send + Sync + 'static,
) -> io::Result<Pid> {
    let [input, output, errors] = streams.map(|stream| stream.try_clone_to_owned());
    command.stdin(input?).stdout(output?).stderr(errors?).process_group(0);
    // SAFETY: the caller vouches for it.
    unsafe { command.pre_exec(move || Ok(prepare()?)) };
    let child = command.spawn();
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    Ok(Pid::from_child(&child?))
}
