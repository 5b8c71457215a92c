//! Starts a child with `fork`, since `posix_spawn` cannot take its terminal or set its limits.

use std::io;
use std::os::fd::BorrowedFd;
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::process::Pid;

use super::disinherit::disinherit;
use super::lifeline::{Lifeline, tie_own_group};
use crate::platform::launch::Launch;
use crate::platform::unix::command::start_command;
use crate::platform::unix::inheritance::limit_memory;

/// Starts the child as the leader of a new group, which it ties to `lifeline`.
pub fn launch(launch: &mut Launch<'_>, streams: [BorrowedFd<'_>; 3], lifeline: &Lifeline) -> io::Result<Pid> {
    let max_memory = launch.max_memory();
    let prepare = move || {
        tie_own_group()?;
        disinherit()?;
        max_memory.map_or(Ok(()), limit_memory)
    };
    // SAFETY: `prepare` makes only system calls, and neither allocates nor locks.
    let start = |command: &mut Command| lifeline.offered_to(|| unsafe { start_command(command, streams, prepare) });
    match launch {
        Launch::Invocation(invocation) => start(invocation.command(invocation.file)?.arg0(invocation.words[0])),
        Launch::Command(command) => start(command),
    }
}
