//! What a child gets of the host's terminal, limits and variables.
//!
//! Whatever here runs between `fork` and `exec` makes only system calls, and neither allocates nor locks.

use std::ffi::OsStr;
use std::sync::OnceLock;

use rustix::fs::{Mode, OFlags, open};
use rustix::io::Errno;
use rustix::ioctl::{NoArg, Opcode, ioctl};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// macOS has no limit that counts what a process allocates.
pub(crate) const CAN_LIMIT_MEMORY: bool = cfg!(target_os = "linux");

/// The limit on open files before we raised it.
pub(super) static FIRST_FILE_LIMIT: OnceLock<Rlimit> = OnceLock::new();

pub(crate) fn is_same_variable(one: &OsStr, other: &OsStr) -> bool {
    one == other
}

/// A group in the background that reads its terminal is stopped for good. With no terminal, a prompt fails instead. A
/// new session would do too, but the scheduler would then weigh each child as much as the whole host, whatever `nice`.
pub(super) fn leave_terminal() -> Result<(), Errno> {
    match open(c"/dev/tty", OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty()) {
        Ok(terminal) => {
            // SAFETY: this request takes no argument.
            let _ = unsafe { ioctl(terminal, NoArg::<{ libc::TIOCNOTTY as Opcode }>::new()) };
            Ok(())
        }
        Err(error @ (Errno::MFILE | Errno::NFILE)) => Err(error),
        Err(_) => Ok(()),
    }
}

pub(super) fn restore_file_limit() -> Result<(), Errno> {
    FIRST_FILE_LIMIT.get().map_or(Ok(()), |&limits| setrlimit(Resource::Nofile, limits))
}

/// Unlike the limit on addresses, this one spares the ranges that runtimes only reserve.
pub(super) fn limit_memory(bytes: u64) -> Result<(), Errno> {
    let bytes = Some(bytes.min(getrlimit(Resource::Data).current.unwrap_or(u64::MAX)));
    setrlimit(Resource::Data, Rlimit { current: bytes, maximum: bytes })
}
