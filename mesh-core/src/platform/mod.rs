//! All that depends on the operating system: forks, signals, child processes and standard streams.
//!
//! `unix` and `windows` offer the same names, and `system` is the one that is built.

#![allow(unsafe_code)]

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
use unix as system;
#[cfg(windows)]
use windows as system;

pub(crate) use system::{
    Child, Errand, GRACE, Generation, IDLE_LIMIT, Invocation, Launch, Listener, ProcessGroup, Stop, Tap, Wiring,
    describe_exit, has_commands, has_rival, is_shortage, take_standard_streams, without_signals,
};
pub use system::{anchor_main_thread, host};
