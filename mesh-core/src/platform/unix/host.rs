//! What a program that owns its process does for its children. It is no part of the public API, and a mesh calls none
//! of it but [`without_signals`].

use std::io;

use rustix::process::{Resource, Rlimit, Signal, getrlimit, kill_process_group, setrlimit};

use super::census::{STARTING, census};
use super::inheritance::FIRST_FILE_LIMIT;
pub use super::signals::{is_ignored, without_signals};
use super::way;

/// Undoes what a parent may have left: blocked signals, and an ignored `SIGCHLD`, which loses every exit status. Call it
/// before any thread starts.
pub fn reset_signals() {
    way::reset_action(libc::SIGCHLD);
    way::unblock_all();
}

/// Raises the limit on open files towards `wanted`, and returns the limit. Children still get the first one, since a
/// program that uses `select` breaks under a higher.
pub fn allow_open_files(wanted: u64) -> io::Result<u64> {
    let limits = getrlimit(Resource::Nofile);
    let (current, allowed) = (limits.current.unwrap_or(u64::MAX), wanted.min(limits.maximum.unwrap_or(u64::MAX)));
    if current < allowed {
        FIRST_FILE_LIMIT.get_or_init(|| limits);
        setrlimit(Resource::Nofile, Rlimit { current: Some(allowed), ..limits })?;
    }
    Ok(current.max(allowed))
}

/// Stops every child's group as Ctrl-Z would, runs `body`, and lets them go on. Meanwhile no child starts.
pub fn with_children_stopped(body: impl FnOnce()) {
    let _none_starts = STARTING.write();
    let signal_all = |signal| census().groups.iter().for_each(|&(leader, _)| _ = kill_process_group(leader, signal));
    signal_all(Signal::TSTP);
    body();
    signal_all(Signal::CONT);
}

/// Reaps the dead orphans that process 1 inherits. Call it on the main thread, to which the kernel gives them; it
/// leaves the children of other threads alone. Only on Linux can a host be process 1.
pub fn reap_orphans() {
    #[cfg(target_os = "linux")]
    {
        use rustix::process::{WaitOptions, wait};
        let options = WaitOptions::NOHANG | WaitOptions::from_bits_retain(libc::__WNOTHREAD as u32);
        while let Ok(Some(_)) = wait(options) {}
    }
}
