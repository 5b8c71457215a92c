//! Keeps a child from inheriting anything by accident: a signal mask or action, descriptor, terminal or raised limit.

use rustix::io::Errno;

use super::signals::{reset_all_actions, unblock_all};
use crate::platform::unix::inheritance::{leave_terminal, restore_file_limit};

/// Runs in the child, just before `exec`. It makes only system calls, and neither allocates nor locks.
pub(super) fn disinherit() -> Result<(), Errno> {
    leave_terminal()?;
    close_fds::set_fds_cloexec(libc::STDERR_FILENO + 1, &[]);
    restore_file_limit()?;
    reset_all_actions();
    unblock_all();
    Ok(())
}
