//! Resets signals straight in the kernel. This runs in a child that shares our memory, where a sanitizer's wrapper would
//! change what it has noted of the host.

use crate::platform::unix::signals::SIGNALS;
pub use crate::platform::unix::signals::reset_action_in_kernel as reset_action;

pub(super) fn reset_all_actions() {
    (1..=SIGNALS).for_each(reset_action);
}

pub fn unblock_all() {
    // SAFETY: the kernel reads the eight bytes of an empty set.
    unsafe { libc::syscall(libc::SYS_rt_sigprocmask, libc::SIG_SETMASK, &0u64, 0usize, SIGNALS as usize / 8) };
}
