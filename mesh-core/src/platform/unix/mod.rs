//! Linux and macOS.
//!
//! `way` starts a child, tells of its exit, and ends its group with the host. `linux` does that with calls that only
//! Linux has, and needs a kernel from 5.3 on. `portable` does it with those that macOS has too, at the price of a
//! second process and a thread for each child. `--cfg rootmesh_portable` picks it on Linux, so that it can be tested there.

mod census;
mod command;
mod fork;
mod group;
pub mod host;
mod inheritance;
#[cfg(all(target_os = "linux", not(rootmesh_portable)))]
mod linux;
mod main_thread;
mod pipes;
#[cfg(any(not(target_os = "linux"), rootmesh_portable))]
mod portable;
mod process;
mod signals;
mod streams;
mod table;

#[cfg(all(target_os = "linux", not(rootmesh_portable)))]
use linux as way;
#[cfg(any(not(target_os = "linux"), rootmesh_portable))]
use portable as way;

pub(super) use census::{Private as End, any_errand};
pub(crate) use fork::Generation;
pub(super) use group::Group;
pub(crate) use inheritance::{CAN_LIMIT_MEMORY, is_same_variable};
pub use main_thread::anchor_main_thread;
pub(super) use pipes::{Inlet, Outlet};
pub(super) use process::{Process, start, wait_for_news};
pub(crate) use process::{describe_exit, is_crash, is_shortage};
pub(crate) use signals::without_signals;
pub(crate) use streams::take_standard_streams;
