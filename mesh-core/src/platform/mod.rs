//! All that depends on the operating system: forks, signals, child processes and standard streams.
//!
//! `unix` and `windows` offer the same names, and `system` is the one that is built. They build on `launch` and
//! `leftovers`. The other files here build on `system`, and say once how a child is talked to and ended.

#![allow(unsafe_code)]

mod budget;
mod child;
mod files;
mod group;
mod launch;
mod leftovers;
mod library;
mod output;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
use unix as system;
#[cfg(windows)]
use windows as system;

pub(crate) use child::{Child, IDLE_LIMIT, Stop, Wiring};
pub(crate) use group::{GRACE, ProcessGroup, has_commands, has_rival};
pub(crate) use launch::{Errand, Invocation, Launch};
pub(crate) use output::{Listener, Tap};
pub use system::anchor_main_thread;
pub(crate) use system::{
    CAN_LIMIT_MEMORY, Generation, describe_exit, is_crash, is_same_variable, is_shortage, take_standard_streams,
    without_signals,
};

/// What the other crates of Rootmesh need of the system. It is no part of the public API.
pub mod host {
    pub use super::files::*;
    pub use super::library::stay_loaded;
    pub use super::system::host::*;
}
