//! Resets signals through the C library. All of it may run between `fork` and `exec`.

use std::ptr;

use libc::c_int;

use crate::platform::unix::signals::SIGNALS;

pub fn reset_action(signal: c_int) {
    // SAFETY: the default action needs no handler.
    if unsafe { libc::signal(signal, libc::SIG_DFL) } == libc::SIG_ERR {
        // Linux's C libraries refuse the few that they use themselves, though `posix_spawn` may leave those ignored.
        #[cfg(target_os = "linux")]
        crate::platform::unix::signals::reset_action_in_kernel(signal);
    }
}

pub(super) fn reset_all_actions() {
    (1..=SIGNALS).for_each(reset_action);
}

pub fn unblock_all() {
    // SAFETY: a set is plain bits, and each pointer is to a local one.
    unsafe {
        let mut none = std::mem::zeroed();
        libc::sigemptyset(&mut none);
        libc::pthread_sigmask(libc::SIG_SETMASK, &none, ptr::null_mut());
    }
}
