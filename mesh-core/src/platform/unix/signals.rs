//! Signal masks and actions. Nothing here installs a handler.

use std::ptr;

use libc::{c_int, sigset_t};

/// Those that a thread brings on itself, and a profiler's ticks, which are meant for whichever thread runs.
const SYNCHRONOUS: [c_int; 11] = [
    libc::SIGABRT,
    libc::SIGBUS,
    libc::SIGFPE,
    libc::SIGILL,
    libc::SIGPIPE,
    libc::SIGPROF,
    libc::SIGSEGV,
    libc::SIGSYS,
    libc::SIGTRAP,
    libc::SIGVTALRM,
    libc::SIGXFSZ,
];
/// The kernel's set of signals has this many bits.
pub(super) const SIGNALS: c_int = if cfg!(target_os = "linux") { 64 } else { 32 };

/// Runs `body` with asynchronous signals blocked. A thread that it starts keeps them so, and never takes a signal that
/// is meant for the host.
pub fn without_signals<T>(body: impl FnOnce() -> T) -> T {
    blocking_all_but(&SYNCHRONOUS, body)
}

pub(super) fn blocking_all_but<T>(spared: &[c_int], body: impl FnOnce() -> T) -> T {
    struct Restore(sigset_t);
    impl Drop for Restore {
        fn drop(&mut self) {
            // SAFETY: the set is one that the same call gave us.
            unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, ptr::null_mut()) };
        }
    }
    // SAFETY: a set is plain bits, and each pointer is to a local one.
    let _restore = unsafe {
        let (mut blocked, mut before) = (std::mem::zeroed(), std::mem::zeroed());
        libc::sigfillset(&mut blocked);
        for &signal in spared {
            libc::sigdelset(&mut blocked, signal);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, &blocked, &mut before);
        Restore(before)
    };
    body()
}

#[cfg(target_os = "linux")]
pub fn reset_action_in_kernel(signal: c_int) {
    let default_action = [0u64; 4];
    // SAFETY: zeros are `SIG_DFL` with no flags, in every layout of the kernel's structure.
    unsafe { libc::syscall(libc::SYS_rt_sigaction, signal, &default_action, 0usize, SIGNALS as usize / 8) };
}

/// Whether the process ignores `signal`, as it does `SIGHUP` under `nohup`.
pub fn is_ignored(signal: c_int) -> bool {
    // SAFETY: with no new action, the call only fills in the local one, for which zeros are valid.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}
