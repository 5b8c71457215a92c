//! Keeps a leak checker's report clean in a host whose `main` is not Rust.

use std::cell::Cell;
use std::sync::OnceLock;
use std::thread::{self, Thread};

/// There the standard library never frees the main thread's handle, and keeps only a pointer into its middle, which
/// Valgrind reports as possibly lost. Called on the main thread, this keeps a pointer to its start.
#[inline]
pub fn anchor_main_thread() {
    static MAIN: OnceLock<Thread> = OnceLock::new();
    thread_local!(static ASKED: Cell<bool> = const { Cell::new(false) });
    if !ASKED.replace(true) && is_main_thread() {
        MAIN.get_or_init(thread::current);
    }
}

#[cfg(target_os = "linux")]
fn is_main_thread() -> bool {
    // SAFETY: this system call takes no arguments and cannot fail.
    unsafe { libc::syscall(libc::SYS_gettid) == std::process::id() as libc::c_long }
}

#[cfg(target_os = "macos")]
fn is_main_thread() -> bool {
    // SAFETY: it takes no arguments and cannot fail.
    unsafe { libc::pthread_main_np() == 1 }
}
