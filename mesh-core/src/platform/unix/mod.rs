//! Linux, macOS and other Unix systems.

mod budget;
mod census;
mod child;
mod fork;
mod group;
pub mod host;
mod launch;
mod leftovers;
mod lifeline;
mod main_thread;
mod output;
mod signals;
mod streams;

pub(crate) use census::{Errand, has_commands, has_rival};
pub(crate) use child::{Child, IDLE_LIMIT, Stop, Wiring, describe_exit, is_shortage};
pub(crate) use fork::Generation;
pub(crate) use group::{GRACE, ProcessGroup};
pub(crate) use launch::{Invocation, Launch};
pub use main_thread::anchor_main_thread;
pub(crate) use output::{Listener, Tap};
pub(crate) use signals::without_signals;
pub(crate) use streams::take_standard_streams;
